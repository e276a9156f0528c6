//! The lines in which two versions of a file differ.

use std::borrow::Cow;
use std::ops::Range;

use imara_diff::sources::byte_lines;

use super::encoding::Encoding;
use super::{FileChange, FileVersion, align};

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
        fn text(version: &Option<FileVersion>) -> Option<Cow<'_, [u8]>> {
            Some(Encoding::take_off(version.as_ref().map_or(&[], |version| &version.content))?.1)
        }
        Some(hunks(&text(&self.before)?, &text(&self.after)?, context))
    }

    /// How many lines are added and removed, or `None` for binary data.
    pub fn line_counts(&self) -> Option<(usize, usize)> {
        let hunks = self.hunks(0)?;
        Some((hunks.iter().map(|hunk| hunk.after.len()).sum(), hunks.iter().map(|hunk| hunk.before.len()).sum()))
    }
}

pub(super) fn hunks(before: &[u8], after: &[u8], context: usize) -> Vec<DiffHunk> {
    let (before, after): (Vec<_>, Vec<_>) = (byte_lines(before).collect(), byte_lines(after).collect());
    let lines = |role, lines: &[&[u8]]| -> Vec<_> {
        lines.iter().map(|line| (role, String::from_utf8_lossy(line).into_owned())).collect()
    };
    let mut changes = align::differences(&before, &after).into_iter().peekable();

    let (mut hunks, mut open) = (Vec::new(), None::<DiffHunk>);
    while let Some((removed, added)) = changes.next() {
        let lead = context.min(removed.start);
        let (old, new) = (removed.start - lead, added.start.saturating_sub(lead));
        let mut hunk = open.take().unwrap_or(DiffHunk { before: old..old, after: new..new, lines: Vec::new() });
        hunk.lines.extend(lines(DiffLine::Context, &before[hunk.before.end..removed.start]));
        hunk.lines.extend(lines(DiffLine::Removed, &before[removed.clone()]));
        hunk.lines.extend(lines(DiffLine::Added, &after[added.clone()]));
        (hunk.before.end, hunk.after.end) = (removed.end, added.end);
        if changes.peek().is_some_and(|(next, _)| next.start - removed.end <= context.saturating_mul(2)) {
            open = Some(hunk);
            continue;
        }
        let trail = context.min(before.len() - removed.end);
        hunk.lines.extend(lines(DiffLine::Context, &before[removed.end..removed.end + trail]));
        (hunk.before.end, hunk.after.end) = (removed.end + trail, added.end + trail);
        hunks.push(hunk);
    }
    hunks
}
