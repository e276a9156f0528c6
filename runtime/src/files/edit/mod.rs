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
        if !self.is_ascii() && str::from_utf8(&content).is_err() {
            let cause = "it is not UTF-8, and the edit has other characters than ASCII";
            return Err(Conflict::new(cause, "keep the edit to ASCII, or convert the file first, as with `iconv`"));
        }
        let edited = match self {
            Self::Hunks(patch) => apply::apply(patch, &content)?,
            Self::Replace(replacement) => replacement.apply(&content)?,
        };
        Ok(encoding.put_on(edited))
    }

    /// Such text is the same in UTF-8 and in the older encodings.
    fn is_ascii(&self) -> bool {
        match self {
            Self::Hunks(patch) => {
                patch.hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| patch.content(line).is_ascii())
            }
            Self::Replace(Replacement { old, new, .. }) => old.is_ascii() && new.is_ascii(),
        }
    }
}

/// The first few of some line numbers, as a message lists them.
fn listed(lines: &[usize]) -> String {
    let shown: Vec<_> = lines.iter().take(MAX_LISTED).map(usize::to_string).collect();
    shown.join(", ") + if lines.len() > MAX_LISTED { " and more" } else { "" }
}

const MAX_LISTED: usize = 5;
