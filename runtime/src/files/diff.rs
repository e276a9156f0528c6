//! The lines in which two versions of a file differ.

mod words;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr_iter;

use super::align::{self, Replaced};
use super::encoding::Encoding;
use super::{FileChange, FileVersion};

/// A run of changed lines, with the unchanged ones around it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiffHunk {
    /// The lines that it covers in the old file, counted from 0.
    pub before: Range<usize>,
    /// The same in the new file.
    pub after: Range<usize>,
    /// Its lines, in the order of a unified diff. Each has its ending, if it has one in the file.
    pub lines: Vec<(DiffLine, String)>,
}

impl DiffHunk {
    /// The ranges of bytes in which a removed line and an added one differ, word by word. `None` if the lines are too
    /// unlike or too long for that to help a reader.
    pub fn changed_words(removed: &str, added: &str) -> Option<[Vec<Range<usize>>; 2]> {
        words::changed(removed, added)
    }
}

/// What becomes of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffLine {
    /// It stays.
    Context,
    /// It goes.
    Removed,
    /// It is new.
    Added,
}

impl FileChange {
    /// The diff as a person reads it, with `context` lines around each change, or `None` for binary data.
    ///
    /// UTF-16 is decoded, a byte order mark is left out, and bytes that are not UTF-8 become U+FFFD.
    pub fn hunks(&self, context: usize) -> Option<Vec<DiffHunk>> {
        let (before, after) = (text(&self.before)?, text(&self.after)?);
        let owned = |Hunk { before, after, lines }| {
            let lines = lines.into_iter().map(|(role, line)| (role, String::from_utf8_lossy(line).into_owned()));
            DiffHunk { before, after, lines: lines.collect() }
        };
        Some(Comparison::of(&before, &after).hunks(context).map(owned).collect())
    }

    /// How many lines are added and removed, or `None` for binary data.
    pub fn line_counts(&self) -> Option<(usize, usize)> {
        let changes = Comparison::of(&text(&self.before)?, &text(&self.after)?).changes;
        Some((
            changes.iter().map(|(_, added)| added.len()).sum(),
            changes.iter().map(|(removed, _)| removed.len()).sum(),
        ))
    }
}

impl FileVersion {
    /// This version of `original`, less its changes to these lines of that. `None` for binary data.
    pub(crate) fn with_lines_of(&self, original: &Self, lines: &Range<usize>) -> Option<Self> {
        let ((_, before), (encoding, after)) =
            (Encoding::take_off(&original.content)?, Encoding::take_off(&self.content)?);
        let comparison = Comparison::of(&before, &after);
        let (mut kept, mut copied) = (Vec::new(), 0);
        for (removed, added) in &comparison.changes {
            if removed.start <= lines.end && lines.start <= removed.end {
                kept.extend_from_slice(&comparison.after[copied..added.start]);
                kept.extend_from_slice(&comparison.before[removed.clone()]);
                copied = added.end;
            }
        }
        kept.extend_from_slice(&comparison.after[copied..]);
        Some(Self::new(self.kind, encoding.put_on(kept.concat())))
    }
}

fn text(version: &Option<FileVersion>) -> Option<Cow<'_, [u8]>> {
    Some(Encoding::take_off(version.as_ref().map_or(&[], |version| &version.content))?.1)
}

/// A [`DiffHunk`] that borrows its lines.
pub(super) struct Hunk<'a> {
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub lines: Vec<(DiffLine, &'a [u8])>,
}

pub(super) struct Comparison<'a> {
    pub before: Vec<&'a [u8]>,
    after: Vec<&'a [u8]>,
    changes: Vec<Replaced>,
}

impl<'a> Comparison<'a> {
    pub fn of(before: &'a [u8], after: &'a [u8]) -> Self {
        let (before, after) = (lines(before), lines(after));
        Self { changes: align::differences(&before, &after), before, after }
    }

    /// For two texts whose changes are known.
    pub fn with_changes([before, after]: [&'a [u8]; 2], mut changes: Vec<Replaced>) -> Self {
        let (before, after) = (lines(before), lines(after));
        // A text that was only a byte order mark has lost its one line with it.
        for (removed, added) in &mut changes {
            *removed = removed.start.min(before.len())..removed.end.min(before.len());
            *added = added.start.min(after.len())..added.end.min(after.len());
        }
        Self { before, after, changes }
    }

    /// Changes whose context would touch share a hunk.
    pub fn hunks(&self, context: usize) -> impl Iterator<Item = Hunk<'a>> {
        let are_close = move |(earlier, _): &Replaced, (later, _): &Replaced| {
            later.start - earlier.end <= context.saturating_mul(2)
        };
        self.changes.chunk_by(are_close).map(move |changes| self.hunk(changes, context))
    }

    fn hunk(&self, changes: &[Replaced], context: usize) -> Hunk<'a> {
        let (removed, added) = &changes[0];
        let lead = context.min(removed.start);
        let (old, new) = (removed.start - lead, added.start.saturating_sub(lead));
        let lines = Vec::with_capacity(2 * lead + removed.len() + added.len());
        let mut hunk = Hunk { before: old..old, after: new..new, lines };
        for (removed, added) in changes {
            hunk.push(DiffLine::Context, &self.before[hunk.before.end..removed.start]);
            hunk.push(DiffLine::Removed, &self.before[removed.clone()]);
            hunk.push(DiffLine::Added, &self.after[added.clone()]);
        }
        let rest = &self.before[hunk.before.end..];
        hunk.push(DiffLine::Context, &rest[..context.min(rest.len())]);
        hunk
    }
}

impl<'a> Hunk<'a> {
    fn push(&mut self, role: DiffLine, lines: &[&'a [u8]]) {
        self.lines.extend(lines.iter().map(|line| (role, *line)));
        if role != DiffLine::Added {
            self.before.end += lines.len();
        }
        if role != DiffLine::Removed {
            self.after.end += lines.len();
        }
    }
}

/// Each with its ending.
fn lines(text: &[u8]) -> Vec<&[u8]> {
    let (mut lines, mut start) = (Vec::with_capacity(memchr_iter(b'\n', text).count() + 1), 0);
    for end in memchr_iter(b'\n', text) {
        lines.push(&text[start..=end]);
        start = end + 1;
    }
    lines.extend((start < text.len()).then(|| &text[start..]));
    lines
}
