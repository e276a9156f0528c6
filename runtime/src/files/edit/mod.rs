//! What an edit or a replacement does to a file's bytes. Every byte outside the change is kept.

mod apply;
mod conflict;
mod header;
mod hunks;
mod line_index;
mod locate;
mod near_miss;
mod numbering;
mod replace;
mod rewrite;
mod scope;
#[cfg(test)]
mod tests;
mod words;

use std::sync::Arc;

pub use self::conflict::Conflict;
pub use self::hunks::Patch;
use self::hunks::Role;
pub use self::replace::Replacement;
pub(super) use self::rewrite::rewrite;
use super::encoding::Encoding;

#[derive(Debug, Clone)]
pub enum Edit {
    Hunks(Arc<Patch>),
    Replace(Replacement),
}

impl Edit {
    pub fn apply(&self, before: &[u8]) -> Result<Vec<u8>, Conflict> {
        self.apply_since(before, before)
    }

    /// `original` is what the file held before any earlier step changed it. A hunk's line number is counted there.
    pub fn apply_since(&self, original: &[u8], before: &[u8]) -> Result<Vec<u8>, Conflict> {
        let binary = || Conflict::new("it holds binary data", "edit only text files, and change others with a command");
        let (encoding, content) = Encoding::take_off(before).ok_or_else(binary)?;
        let edited = match self {
            Self::Hunks(patch) => apply_hunks(patch, (original != before).then_some(original), &content)?,
            Self::Replace(replacement) => replacement.apply(&content)?,
        };
        Ok(encoding.put_on(edited))
    }
}

/// ASCII is the same in UTF-8 and in the older encodings. Other text goes into a file that is not all UTF-8 only
/// beside whole lines that show that part of it to be UTF-8.
fn apply_hunks(patch: &Patch, original: Option<&[u8]>, content: &[u8]) -> Result<Vec<u8>, Conflict> {
    let is_ascii = |line: &hunks::Line| patch.content(line).is_ascii();
    let is_all_ascii = patch.hunks.iter().flat_map(|hunk| &hunk.lines).all(is_ascii);
    if is_all_ascii || str::from_utf8(content).is_ok() {
        return apply::apply(patch, original, content);
    }
    let is_safe = |hunk: &hunks::Hunk| {
        hunk.lines.iter().all(is_ascii) || hunk.lines.iter().any(|line| line.role != Role::Added && !is_ascii(line))
    };
    let applied = patch.hunks.iter().all(is_safe).then(|| apply::apply(patch, original, content).ok());
    applied.flatten().ok_or_else(Conflict::not_utf8)
}
