//! Lines as CommonMark has them: each ends with LF, CRLF or a CR alone.

use super::Span;

#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    pub start: usize,
    pub text: &'a str,
    /// Empty only on the last line.
    pub ending: &'a str,
}

impl<'a> Line<'a> {
    /// The line from `start` on.
    pub fn at(text: &'a str, start: usize) -> Self {
        let rest = &text[start..];
        let (text, rest) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len()));
        Self { start, text, ending: &rest[..if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) }] }
    }

    pub fn span(self) -> Span {
        Span::new(self.start, self.start + self.text.len())
    }

    /// Where the next line starts.
    pub fn end(self) -> usize {
        self.span().end + self.ending.len()
    }
}

pub(super) fn lines(text: &str, start: usize) -> impl Iterator<Item = Line<'_>> {
    let line_at = move |start| (start < text.len()).then(|| Line::at(text, start));
    std::iter::successors(line_at(start), move |line| line_at(line.end()))
}

/// Where the line that holds `at` starts.
pub(super) fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// Whether the byte at `at` is the last of a line's ending.
pub(super) fn ends_line(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
}
