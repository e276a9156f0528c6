//! Replaces plain text.

use memchr::memmem::{Finder, find_iter};

use super::{Conflict, MAX_LISTED, listed};
use crate::base::{Refusal, abridged};

/// Replacing every `a` with a long text multiplies a file.
const MAX_RESULT_BYTES: usize = 1 << 30;

#[derive(Debug, Clone)]
pub struct Replacement {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) all: bool,
}

impl Replacement {
    pub fn new(old: &str, new: &str, all: bool) -> Result<Self, Refusal> {
        if old.is_empty() {
            return Err(Refusal::malformed("`old` is empty. Give the text to replace, or add lines with a hunk"));
        }
        Ok(Self { old: old.to_owned(), new: new.to_owned(), all })
    }

    pub(super) fn apply(&self, before: &[u8]) -> Result<Vec<u8>, Conflict> {
        // Whoever spells out a CR means the endings as they are written.
        let is_literal = self.old.contains('\r') || self.new.contains('\r');
        let ending = if is_literal { Some("\n") } else { line_ending(before) };
        let [old, new] = [&self.old, &self.new].map(|text| text.replace('\n', ending.unwrap_or("\n")));
        let finder = Finder::new(&old);
        if ending.is_none() && self.is_hidden_by_crlf(before) {
            let cause =
                format!("`{}` occurs where lines end in CRLF, and the file mixes line endings", abridged(&self.old));
            return Err(Conflict::new(cause, "use hunks, which match lines whatever their ending"));
        }
        let Some(first) = finder.find(before) else {
            let next_step = "read the file again, and copy the text exactly. In a quoted prop `\\n` is no line break";
            return Err(Conflict::new(format!("`{}` does not occur in it", abridged(&self.old)), next_step));
        };
        // Occurrences that overlap are as ambiguous as any others.
        let next = |at: &usize| Some(at + 1 + finder.find(&before[at + 1..])?);
        if !self.all && next(&first).is_some() {
            let line = |at| 1 + memchr::memchr_iter(b'\n', &before[..at]).count();
            let lines: Vec<_> = std::iter::successors(Some(first), next).take(MAX_LISTED + 1).map(line).collect();
            let cause = format!("`{}` occurs more than once, at lines {}", abridged(&self.old), listed(&lines));
            return Err(Conflict::new(cause, "lengthen `old` until it is unique, or set `all`"));
        }
        let (mut after, mut from) = (Vec::with_capacity(before.len()), 0);
        for at in finder.find_iter(before) {
            after.extend_from_slice(&before[from..at]);
            after.extend_from_slice(new.as_bytes());
            from = at + old.len();
            if after.len() > MAX_RESULT_BYTES {
                return Err(Conflict::new("it would grow past 1 GiB", "make that change with a command"));
            }
        }
        after.extend_from_slice(&before[from..]);
        Ok(after)
    }

    /// Whether `old` would occur more often if every line ended in LF.
    fn is_hidden_by_crlf(&self, file: &[u8]) -> bool {
        if !self.old.contains('\n') {
            return false;
        }
        let is_kept = |at: &usize| !file[*at..].starts_with(b"\r\n");
        let with_lf: Vec<u8> = (0..file.len()).filter(is_kept).map(|at| file[at]).collect();
        find_iter(&with_lf, &self.old).count() > find_iter(file, &self.old).count()
    }
}

/// `None` if the file mixes LF and CRLF.
fn line_ending(file: &[u8]) -> Option<&'static str> {
    match (memchr::memchr_iter(b'\n', file).count(), find_iter(file, "\r\n").count()) {
        (0, _) if file.contains(&b'\r') => Some("\r"),
        (_, 0) => Some("\n"),
        (newlines, pairs) => (newlines == pairs).then_some("\r\n"),
    }
}
