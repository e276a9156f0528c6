//! Applies hunks, all or none.

use super::Conflict;
use super::hunks::{Patch, Role};
use super::locate::Locator;

/// A line of the file. Only the last can have an empty ending.
#[derive(Clone, Copy)]
struct Line<'a> {
    content: &'a [u8],
    ending: &'a [u8],
}

pub(super) fn apply(patch: &Patch, before: &[u8]) -> Result<Vec<u8>, Conflict> {
    let lines = split(before);
    let sought = patch.hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| patch.content(line).as_bytes());
    let locator = Locator::new(lines.iter().map(|line| line.content), sought);
    let (mut after, mut next) = (Output::for_file(before), 0);
    for (hunk, number) in patch.hunks.iter().zip(1..) {
        let start = locator.locate(patch, hunk, next).map_err(|conflict| Conflict {
            cause: format!("hunk {number} {}", conflict.cause),
            fence_line: conflict.fence_line.or(Some(hunk.fence_line)),
            ..conflict
        })?;
        lines[next..start].iter().for_each(|line| after.keep(*line));
        next = start;
        for line in &hunk.lines {
            match line.role {
                Role::Context => after.keep(lines[next]),
                Role::Removed => {}
                Role::Added => after.add(patch.content(line).as_bytes(), neighbour_ending(&lines, next)),
            }
            next += usize::from(line.role != Role::Added);
        }
        if hunk.ends_the_file() {
            after.final_newline = !hunk.new_ends_bare;
        }
    }
    lines[next..].iter().for_each(|line| after.keep(*line));
    let says_how_it_ends = patch.hunks.iter().any(|hunk| hunk.ends_the_file());
    Ok(after.finish(says_how_it_ends, neighbour_ending(&lines, lines.len())))
}

/// A file with no LF at all may end its lines with CR alone.
fn split(text: &[u8]) -> Vec<Line<'_>> {
    let separator = if memchr::memchr(b'\n', text).is_some() { b'\n' } else { b'\r' };
    let (mut lines, mut start) = (Vec::new(), 0);
    for at in memchr::memchr_iter(separator, text) {
        let end = if separator == b'\n' && text[start..at].ends_with(b"\r") { at - 1 } else { at };
        lines.push(Line { content: &text[start..end], ending: &text[end..=at] });
        start = at + 1;
    }
    lines.extend((start < text.len()).then(|| Line { content: &text[start..], ending: b"" }));
    lines
}

/// The ending for a line that goes in before `lines[next]`: that of the line above it, or else of one nearby.
fn neighbour_ending<'a>(lines: &[Line<'a>], next: usize) -> &'a [u8] {
    let nearby = [next.checked_sub(1), Some(next), next.checked_sub(2)].into_iter().flatten();
    nearby.filter_map(|at| lines.get(at)).map(|line| line.ending).find(|ending| !ending.is_empty()).unwrap_or(b"\n")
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

    fn keep(&mut self, line: Line<'a>) {
        self.push(line.content, Last::Kept(line.ending), line.ending);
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
