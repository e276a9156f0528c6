//! Code spans, which hide tags as far as the end of their paragraph.

use std::collections::HashMap;

use super::containers::{CODE_INDENT, Containers, is_heading, list_marker};
use super::fence::Marks;
use super::lines::{Line, line_start, lines};

/// Remembers the backtick runs of the current paragraph, so that a run with no partner costs no second search.
#[derive(Default)]
pub(super) struct CodeSpans {
    paragraph_end: usize,
    last_run_by_length: HashMap<usize, usize>,
}

impl CodeSpans {
    /// The offset after the span that opens at `at`, or after the backticks alone if nothing closes them.
    pub fn skip<'a>(&mut self, text: &'a str, at: usize, containers: &mut Containers<'a>) -> usize {
        if at >= self.paragraph_end {
            self.paragraph_end = paragraph_end(text, at, containers);
            self.last_run_by_length = runs(text, at, self.paragraph_end).map(|(at, length)| (length, at)).collect();
        }
        let mut runs = runs(text, at, self.paragraph_end);
        let length = runs.next().map_or(1, |(_, length)| length);
        let has_partner = self.last_run_by_length.get(&length).is_some_and(|last| *last > at);
        let partner = has_partner.then(|| runs.find(|(_, other)| *other == length)).flatten();
        partner.map_or(at, |(start, _)| start) + length
    }
}

/// Each run of backticks, as its offset and length.
fn runs(text: &str, mut at: usize, end: usize) -> impl Iterator<Item = (usize, usize)> {
    let bytes = &text.as_bytes()[..end];
    std::iter::from_fn(move || {
        let start = at + memchr::memchr(b'`', &bytes[at..])?;
        let length = bytes[start..].iter().take_while(|byte| **byte == b'`').count();
        at = start + length;
        Some((start, length))
    })
}

fn paragraph_end<'a>(text: &'a str, at: usize, containers: &mut Containers<'a>) -> usize {
    let first = Line::at(text, line_start(text, at));
    if is_heading(first.text) {
        return first.end();
    }
    let ends_paragraph = |line: &Line<'a>| {
        if line.text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic) {
            return false;
        }
        let content = line.text.trim_start_matches(|character: char| character.is_whitespace() || character == '>');
        content.is_empty()
            || is_heading(line.text)
            || list_marker(content).is_some()
            || (Marks::starting(content).is_some() && containers.look_ahead(at, *line).indent < CODE_INDENT)
    };
    lines(text, first.end()).find(ends_paragraph).map_or(text.len(), |line| line.start)
}
