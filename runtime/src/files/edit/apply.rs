//! Applies hunks, all or none.

use std::ops::Range;

use super::conflict::Conflict;
use super::hunks::{Patch, Role};
use super::locate::Locator;
use super::numbering::Numbering;
use crate::files::encoding::Encoding;

/// `original` is the file before earlier steps changed it, if any did.
pub(super) fn apply(patch: &Patch, original: Option<&[u8]>, before: &[u8]) -> Result<Vec<u8>, Conflict> {
    let lines = Lines::split(before);
    let original = original.map(|bytes| Encoding::take_off(bytes).map(|(_, text)| text).unwrap_or_default());
    let numbering = match &original {
        Some(text) => Numbering::since(|| Lines::split(text).contents().collect()),
        None => Numbering::unchanged(),
    };
    let locator = Locator::new(patch, lines.contents(), numbering);
    let (mut after, mut next) = (Output::for_file(before), 0);
    for (hunk, number) in patch.hunks.iter().zip(1..) {
        let start = locator.locate(hunk, next).map_err(|conflict| Conflict {
            cause: format!("hunk {number} {}", conflict.cause),
            fence_line: conflict.fence_line.or(Some(hunk.fence_line)),
            ..conflict
        })?;
        after.keep(&lines, next..start);
        next = start;
        for line in &hunk.lines {
            match line.role {
                Role::Context => after.keep(&lines, next..next + 1),
                Role::Removed => {}
                Role::Added => after.add(patch.content(line).as_bytes(), lines.neighbour_ending(next)),
            }
            next += usize::from(line.role != Role::Added);
        }
        if hunk.ends_the_file() {
            after.final_newline = !hunk.new_ends_bare;
        }
    }
    after.keep(&lines, next..lines.count());
    let says_how_it_ends = patch.hunks.iter().any(|hunk| hunk.ends_the_file());
    Ok(after.finish(says_how_it_ends, lines.neighbour_ending(lines.count())))
}

/// A file's lines. Only the last can have an empty ending.
struct Lines<'a> {
    text: &'a [u8],
    /// Where each is in the text, without its ending.
    spans: Vec<Range<usize>>,
}

impl<'a> Lines<'a> {
    /// A file with no LF at all may end its lines with CR alone.
    fn split(text: &'a [u8]) -> Self {
        let separator = if memchr::memchr(b'\n', text).is_some() { b'\n' } else { b'\r' };
        let separators = memchr::memchr_iter(separator, text);
        let (mut spans, mut start) = (Vec::with_capacity(separators.clone().count() + 1), 0);
        for at in separators {
            let end = if separator == b'\n' && text[start..at].ends_with(b"\r") { at - 1 } else { at };
            spans.push(start..end);
            start = at + 1;
        }
        spans.extend((start < text.len()).then_some(start..text.len()));
        Self { text, spans }
    }

    fn count(&self) -> usize {
        self.spans.len()
    }

    fn contents(&self) -> impl Iterator<Item = &'a [u8]> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    fn ending(&self, line: usize) -> Option<&'a [u8]> {
        let next_start = self.spans.get(line + 1).map_or(self.text.len(), |next| next.start);
        Some(&self.text[self.spans.get(line)?.end..next_start])
    }

    /// The ending for a line that goes in before line `next`: that of the line above it, or else of one nearby.
    fn neighbour_ending(&self, next: usize) -> &'a [u8] {
        let nearby = [next.checked_sub(1), Some(next), next.checked_sub(2)].into_iter().flatten();
        nearby.filter_map(|line| self.ending(line)).find(|ending| !ending.is_empty()).unwrap_or(b"\n")
    }
}

/// The new file. The last line's ending is held back, since what it should be depends on what follows.
struct Output<'a> {
    bytes: Vec<u8>,
    last: Option<Last<'a>>,
    /// Whether the file ends with a newline: as it did, unless a hunk says otherwise.
    final_newline: bool,
}

#[derive(Clone, Copy)]
enum Last<'a> {
    Kept(&'a [u8]),
    Added(&'a [u8]),
}

impl<'a> Output<'a> {
    fn for_file(before: &[u8]) -> Self {
        let separator = if before.contains(&b'\n') { b'\n' } else { b'\r' };
        let final_newline = before.last().is_none_or(|last| *last == separator);
        Self { bytes: Vec::with_capacity(before.len() + 1024), last: None, final_newline }
    }

    /// Copies a run of lines in one piece.
    fn keep(&mut self, lines: &Lines<'a>, run: Range<usize>) {
        let Some(last) = run.clone().next_back() else { return };
        let ending = lines.ending(last).unwrap_or_default();
        self.push(&lines.text[lines.spans[run.start].start..lines.spans[last].end], Last::Kept(ending), ending);
    }

    fn add(&mut self, content: &[u8], ending: &'a [u8]) {
        self.push(content, Last::Added(ending), ending);
    }

    fn push(&mut self, content: &[u8], line: Last<'a>, ending_if_none: &[u8]) {
        if let Some(Last::Kept(ending) | Last::Added(ending)) = self.last.replace(line) {
            self.bytes.extend_from_slice(if ending.is_empty() { ending_if_none } else { ending });
        }
        self.bytes.extend_from_slice(content);
    }

    fn finish(mut self, is_stated: bool, usual_ending: &[u8]) -> Vec<u8> {
        let ending: &[u8] = match self.last {
            None => b"",
            Some(Last::Kept(ending)) if !is_stated => ending,
            Some(_) if !self.final_newline => b"",
            Some(Last::Kept(b"")) => usual_ending,
            Some(Last::Kept(ending) | Last::Added(ending)) => ending,
        };
        self.bytes.extend_from_slice(ending);
        self.bytes
    }
}
