//! Replaces plain text.

use memchr::memmem::{Finder, find_iter};

use super::conflict::{Conflict, MAX_LISTED, listed};
use super::near_miss::{self, Extent};
use super::words::Dollar;
use crate::base::{Refusal, abridged};
use crate::files::encoding::LineEndings;

/// Replacing every `a` with a long text multiplies a file.
const MAX_RESULT_BYTES: usize = 1 << 30;

#[derive(Debug, Clone)]
pub struct Replacement {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) all: bool,
    /// Whether `old` counts only where it is no part of a longer identifier.
    pub(crate) word: bool,
    dollar: Dollar,
}

impl Replacement {
    pub fn new(old: &str, new: &str, all: bool) -> Result<Self, Refusal> {
        if old.is_empty() {
            return Err(Refusal::malformed("`old` is empty. Give the text to replace, or add lines with a hunk"));
        }
        Ok(Self { old: old.to_owned(), new: new.to_owned(), all, word: false, dollar: Dollar::Sign })
    }

    /// The same replacement, with words as the language of that file has them.
    pub(crate) fn in_file(&self, path: &str) -> Self {
        Self { dollar: Dollar::in_file(path), ..self.clone() }
    }

    /// Whether applying it to this text would find `old`.
    pub(crate) fn occurs_in(&self, text: &[u8]) -> bool {
        let endings = LineEndings::of(text);
        let old = self.old.replace('\n', self.line_ending(endings));
        self.find(&Finder::new(&old), text, 0).is_some() || self.is_hidden_by_crlf(text, endings)
    }

    /// Whoever spells out a CR means the endings as they are written.
    fn spells_endings(&self) -> bool {
        self.old.contains('\r') || self.new.contains('\r')
    }

    /// What a line break in `old` and `new` stands for.
    fn line_ending(&self, endings: LineEndings) -> &'static str {
        if self.spells_endings() || endings.are_mixed { "\n" } else { endings.commonest }
    }

    /// The first occurrence that counts, from this offset on.
    fn find(&self, old: &Finder<'_>, text: &[u8], mut from: usize) -> Option<usize> {
        loop {
            let start = from + old.find(&text[from..])?;
            let ends = [start, start + old.needle().len()];
            if !self.word || !ends.into_iter().any(|end| self.dollar.is_inside_a_word(text, end)) {
                return Some(start);
            }
            from = start + 1;
        }
    }

    pub(super) fn apply(&self, before: &[u8]) -> Result<Vec<u8>, Conflict> {
        let is_utf8 = str::from_utf8(before).is_ok();
        let is_ascii = self.old.is_ascii() && self.new.is_ascii();
        if !is_utf8 && !is_ascii {
            return Err(Conflict::not_utf8());
        }
        let endings = LineEndings::of(before);
        let [old, new] = [&self.old, &self.new].map(|text| text.replace('\n', self.line_ending(endings)));
        let finder = Finder::new(&old);
        if self.is_hidden_by_crlf(before, endings) {
            let cause =
                format!("`{}` occurs where lines end in CRLF, and the file mixes line endings", abridged(&self.old));
            return Err(Conflict::new(cause, "use hunks, which match lines whatever their ending"));
        }
        let first = self.find(&finder, before, 0).ok_or_else(|| self.explain_miss(before))?;
        let line = |at| 1 + memchr::memchr_iter(b'\n', &before[..at]).count();
        // Occurrences that overlap are as ambiguous as any others.
        let next = |at: &usize| self.find(&finder, before, at + 1);
        if !self.all && next(&first).is_some() {
            let lines: Vec<_> = std::iter::successors(Some(first), next).take(MAX_LISTED + 1).map(line).collect();
            let cause = format!("`{}` occurs more than once, at lines {}", abridged(&self.old), listed(&lines));
            return Err(Conflict::new(cause, "lengthen `old` until it is unique, or set `all`"));
        }
        let (mut after, mut from) = (Vec::with_capacity(before.len()), 0);
        while let Some(at) = self.find(&finder, before, from) {
            if !is_utf8 && may_be_inside_a_character(before, at) {
                let (old, line) = (abridged(&self.old), line(at));
                let cause = format!("it is not UTF-8, and at line {line} `{old}` may be the end of another character");
                return Err(Conflict::new(cause, "use hunks, which match whole lines, or start `old` further left"));
            }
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

    fn explain_miss(&self, file: &[u8]) -> Conflict {
        if self.word && find_iter(file, &self.old).next().is_some() {
            let cause = format!("`{}` occurs in it only as a part of longer words", abridged(&self.old));
            return Conflict::new(cause, "give the whole identifier, or leave out `word`");
        }
        let cause = format!("`{}` does not occur in it", abridged(&self.old));
        let (simple_file, simple_old) = (near_miss::simplified(file), near_miss::simplified(self.old.as_bytes()));
        if let Some(at) = Finder::new(&simple_old).find(&simple_file).filter(|_| !simple_old.trim_ascii().is_empty()) {
            let skipped = memchr::memchr_iter(b'\n', &simple_file[..at]).count();
            let lines = file.split_inclusive(|byte| *byte == b'\n').skip(skipped).take(self.old.lines().count());
            return near_miss::explain(
                &cause,
                &self.old,
                &lines.collect::<Vec<_>>().concat(),
                skipped + 1,
                Extent::AnyPart,
            );
        }
        let next_step = match self.old.contains("\\n") {
            true => "in a quoted prop `\\n` is no line break: write `old={\"a\\nb\"}`, or use hunks",
            false => "read the file again, and copy the text exactly",
        };
        near_miss::masked(&cause, &self.old).unwrap_or_else(|| Conflict::new(cause, next_step))
    }

    /// Whether `old` would occur more often if every line ended in LF.
    fn is_hidden_by_crlf(&self, file: &[u8], endings: LineEndings) -> bool {
        if !endings.are_mixed || self.spells_endings() || !self.old.contains('\n') {
            return false;
        }
        let is_kept = |at: &usize| !file[*at..].starts_with(b"\r\n");
        let with_lf: Vec<u8> = (0..file.len()).filter(is_kept).map(|at| file[at]).collect();
        find_iter(&with_lf, &self.old).count() > find_iter(file, &self.old).count()
    }
}

/// In Shift-JIS, GBK, Big5 and their like, an ASCII byte from `0` on can end a character that a high byte began.
fn may_be_inside_a_character(file: &[u8], at: usize) -> bool {
    file[at] >= b'0' && file[..at].last().is_some_and(|previous| !previous.is_ascii())
}
