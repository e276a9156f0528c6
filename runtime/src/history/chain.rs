//! Checksums that tie each line to all those before it, so that an altered or missing one shows.

use crate::base::digest;

const SUM_KEY: &str = ",\"sum\":\"";

/// The checksum of the last line of a stream.
#[derive(Debug, Clone, Default)]
pub struct Chain(String);

impl Chain {
    /// Turns a JSON object into the next line, newline included.
    pub fn seal(&mut self, object: &str) -> String {
        let members = object.strip_suffix('}').unwrap_or(object);
        self.0 = digest([self.0.as_str(), members]);
        format!("{members}{SUM_KEY}{}\"}}\n", self.0)
    }

    /// Whether `line`, without its newline, is the one that comes next.
    pub(super) fn follow(&mut self, line: &str) -> bool {
        let Some((members, sum)) = line.rsplit_once(SUM_KEY) else { return false };
        self.0 = digest([self.0.as_str(), members]);
        sum.strip_suffix("\"}") == Some(&self.0)
    }
}
