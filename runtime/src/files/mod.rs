//! What a read or a change asks for, and the rules that hold whichever provider answers it.
//!
//! A provider only finds bytes and names. It hands them to a collector, which decodes, selects and meters them.

mod agent_reads;
mod align;
mod change;
mod change_digest;
mod definitions;
mod diff;
mod edit;
mod enclosing;
mod encoding;
mod file_outline;
mod file_search;
mod git;
mod git_patch;
mod glob;
mod hunk_place;
mod line_reader;
mod lines;
mod lookup;
mod match_collector;
mod name;
mod packages;
mod path;
mod path_collector;
mod patterns;
mod search;
mod selector;
mod text_collector;
mod tree;
mod wide;

pub use agent_reads::{AgentReads, SharedReads};
pub use change::{FileChange, FileKind, FileVersion};
pub use definitions::{Definition, LineSpan};
pub use diff::{DiffHunk, DiffLine};
pub use edit::{Conflict, Edit, Patch, Replacement};
pub use enclosing::Enclosing;
pub use encoding::Encoding;
pub use file_outline::FileOutline;
pub(crate) use git::GitValue;
pub use git::{Commit, FileDiff, GitCollector, GitQuery, GitResult, Revision};
pub use git_patch::ObjectFormat;
pub use lines::LineRange;
pub use lookup::{FileEntry, Lookup, Lookups, Presence, total_bytes};
pub(crate) use match_collector::Summary;
pub use match_collector::{Match, MatchCollector, MatchContext, MatchCount};
pub use name::{name_as_text, name_bytes};
pub use packages::PACKAGE_DIRECTORIES;
pub use path::{WorkspacePath, nearest_paths};
pub use path_collector::PathCollector;
pub use patterns::{Patterns, literal_pattern};
pub use search::{Listed, Search};
pub use text_collector::{Excerpt, TextCollector};
pub(crate) use text_collector::{Length, Origin};
pub use tree::{Change, Obstacle, TextSource, Tree};
pub use wide::WideChange;

use crate::base::{Meter, Refusal};
pub use crate::base::{NotText, decode};
use crate::secrets::KeyBlocks;

/// A collector that several threads can fill, each with a fork of its own.
pub trait Fork {
    /// An empty collector for the same request.
    #[must_use]
    fn fork(&self) -> Self;

    /// Takes all that a fork holds, and leaves it ready for more. On an overflow the walk should stop.
    fn join(&mut self, fork: &mut Self) -> Result<(), Refusal>;
}

/// What one read or change may reach, and how large its result may be.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AccessPolicy {
    /// What the result may still take. The collector charges its own copy.
    pub(crate) meter: Meter,
    /// It comes from generated text, so hidden files are out of its reach and passwords are masked.
    pub generated: bool,
}

impl AccessPolicy {
    /// The same policy with that many bytes for the result, for trying a provider outside a job.
    #[must_use]
    pub fn bounded(self, bytes: usize) -> Self {
        Self { meter: Meter::new(Some(bytes)), ..self }
    }

    /// The same policy with no bound on the result.
    #[must_use]
    pub fn unbounded(self) -> Self {
        Self { meter: Meter::default(), ..self }
    }
}

/// The start of a line that key-block tracking looks at.
const LINE_HEAD: usize = 4096;

/// The numbers, counted from 1, of those of the next `lines` of a text that lie inside a private-key block.
fn key_lines(lines: &[u8], keys: &mut KeyBlocks) -> Vec<usize> {
    if keys.can_skip(lines) {
        return Vec::new();
    }
    let mut is_key_material = |line: &[u8]| keys.is_key_material(line[..line.len().min(LINE_HEAD)].trim_ascii_end());
    let numbered = (1..).zip(lines.split_inclusive(|byte| *byte == b'\n'));
    numbered.filter(|(_, line)| is_key_material(line)).map(|(number, _)| number).collect()
}

/// Quotes a part of a request, cut short so that a hostile one cannot swell its own refusal.
fn quoted(written: &str) -> String {
    format!("`{}`", crate::base::abridged(written))
}

#[cfg(test)]
mod masking_tests;
#[cfg(test)]
mod search_tests;
#[cfg(test)]
mod tests;
