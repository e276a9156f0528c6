//! What `<File.Edit>` does to a file's bytes. Every byte outside the change is kept.

mod apply;
mod hunks;
mod locate;
mod replace;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::hunks::Patch;
pub use self::replace::Replacement;
use super::encoding::Encoding;

#[derive(Debug, Clone)]
pub enum Edit {
    Hunks(Arc<Patch>),
    Replace(Replacement),
}

/// Why a change cannot be made. It quotes the change, and never the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    pub cause: String,
    pub next_step: &'static str,
    /// The line of the fence that it is about, counted from 0.
    pub fence_line: Option<usize>,
}

impl Conflict {
    pub(super) fn new(cause: impl Into<String>, next_step: &'static str) -> Self {
        Self { cause: cause.into(), next_step, fence_line: None }
    }

    fn at(self, fence_line: usize) -> Self {
        Self { fence_line: Some(fence_line), ..self }
    }
}

impl Edit {
    pub fn apply(&self, before: &[u8]) -> Result<Vec<u8>, Conflict> {
        let binary = || Conflict::new("it holds binary data", "edit only text files, and change others with a command");
        let (encoding, content) = Encoding::take_off(before).ok_or_else(binary)?;
        let edited = match self {
            Self::Hunks(patch) => apply::apply(patch, &content)?,
            Self::Replace(replacement) => replacement.apply(&content)?,
        };
        Ok(encoding.put_on(edited))
    }
}

/// The first few of some line numbers, as a message lists them.
fn listed(lines: &[usize]) -> String {
    let shown: Vec<_> = lines.iter().take(MAX_LISTED).map(usize::to_string).collect();
    shown.join(", ") + if lines.len() > MAX_LISTED { " and more" } else { "" }
}

const MAX_LISTED: usize = 5;
