//! The lists and quotes around a line, by CommonMark's rules, as far as they decide where a fence is.
//!
//! pulldown-cmark cannot serve here. It takes a tag for HTML, which hides the fences after it, and it reads all of the
//! text. This reads only the paragraphs that lead up to a possible fence.

use super::Span;
use super::lines::{Line, lines};

/// A blank line is matched against every open list, so their number needs a bound.
const MAX_DEPTH: usize = 64;
const TAB_STOP: usize = 4;
/// A line that is indented this far opens nothing.
pub(super) const CODE_INDENT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Container {
    Quote,
    /// A list item, whose lines are indented by `width`.
    Item {
        width: usize,
    },
}

/// What is left of a line. A tab counts up to its stop, and may be taken in part.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    /// The columns that are left of the tab before `rest`.
    pub spare: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line, spare: 0, column: 0 }
    }

    /// Takes at most that many columns of indentation, and tells how many there were.
    pub fn skip_indent(&mut self, most: usize) -> usize {
        for taken in 0..most {
            if self.spare == 0 {
                self.spare = match self.rest.as_bytes().first() {
                    Some(b' ') => 1,
                    Some(b'\t') => TAB_STOP - self.column % TAB_STOP,
                    _ => return taken,
                };
                self.rest = &self.rest[1..];
            }
            self.spare -= 1;
            self.column += 1;
        }
        most
    }

    /// Takes what continues each of the containers, and tells how many go on.
    pub fn follow(&mut self, containers: &[Container]) -> usize {
        containers.iter().take_while(|container| self.continues(**container)).count()
    }

    pub fn is_blank(self) -> bool {
        self.rest.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
    }

    fn continues(&mut self, container: Container) -> bool {
        let mut after = *self;
        let continues = match container {
            Container::Quote => after.skip_indent(CODE_INDENT) < CODE_INDENT && after.quote_marker(),
            Container::Item { width } => after.skip_indent(width) == width || after.rest.is_empty(),
        };
        if continues {
            *self = after;
        }
        continues
    }

    fn open(&mut self, interrupts_paragraph: bool) -> Option<Container> {
        let mut after = *self;
        let indent = after.skip_indent(CODE_INDENT);
        let container = if indent == CODE_INDENT || is_rule(after.rest) {
            return None;
        } else if after.quote_marker() {
            Container::Quote
        } else {
            Container::Item { width: indent + after.list_marker(interrupts_paragraph)? }
        };
        *self = after;
        Some(container)
    }

    fn quote_marker(&mut self) -> bool {
        let is_there = self.rest.starts_with('>');
        if is_there {
            self.advance(1);
            self.skip_indent(1);
        }
        is_there
    }

    /// Takes a marker with the gap after it, and gives their width.
    fn list_marker(&mut self, interrupts_paragraph: bool) -> Option<usize> {
        let marker = list_marker(self.rest)?;
        self.advance(marker.len());
        let may_start_list = marker.len() == 1 || marker[..marker.len() - 1].parse() == Ok(1);
        if interrupts_paragraph && (self.is_blank() || !may_start_list) {
            return None;
        }
        let holds_indented_code = { *self }.skip_indent(1 + CODE_INDENT) > CODE_INDENT;
        let gap = self.skip_indent(if self.is_blank() || holds_indented_code { 1 } else { CODE_INDENT });
        Some(marker.len() + gap.max(1))
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
        self.column += bytes;
    }
}

/// How a line starts.
pub(super) struct Prefix<'a> {
    /// How many of the open containers it continues.
    kept: usize,
    opened: Vec<Container>,
    /// Inside the last container.
    pub indent: usize,
    /// What follows that indentation.
    pub rest: &'a str,
}

/// Follows the containers through a text, from front to back.
pub(super) struct Containers<'a> {
    text: &'a str,
    /// The start of the first line that has not been read.
    unread: usize,
    open: Vec<Container>,
    last_line: LastLine,
}

#[derive(Clone, Copy, PartialEq)]
enum LastLine {
    Paragraph,
    /// A list marker alone, whose item a blank line ends.
    EmptyItem,
    Other,
}

impl<'a> Containers<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text, unread: start, open: Vec::new(), last_line: LastLine::Other }
    }

    /// How a line that holds a fence's marks starts, unless it does so inside something that was skipped.
    pub fn reach(&mut self, line: Line<'a>) -> Option<Prefix<'a>> {
        // Most fences stand at the margin, where it does not matter what came before.
        if line.start >= self.unread && line.text.starts_with(['`', '~']) {
            self.resume(line.start, &[]);
            return Some(Prefix { kept: 0, opened: Vec::new(), indent: 0, rest: line.text });
        }
        self.read_until(line.start);
        (line.start == self.unread).then(|| self.prefix(line.text))
    }

    /// How a later line starts, if only lines of one paragraph stand between `at` and it.
    pub fn look_ahead(&mut self, at: usize, line: Line<'a>) -> Prefix<'a> {
        self.read_through(at);
        self.prefix(line.text)
    }

    /// All the containers of a line that was just reached.
    pub fn around(&self, prefix: &Prefix<'_>) -> Vec<Container> {
        [&self.open[..prefix.kept], &prefix.opened].concat()
    }

    /// Goes on after a fence that ends at `end` and stood in those containers.
    pub fn resume(&mut self, end: usize, containers: &[Container]) {
        (self.unread, self.open, self.last_line) = (end, containers.to_vec(), LastLine::Other);
    }

    /// Passes over the lines that start inside a tag or a comment, which are no Markdown.
    pub fn skip(&mut self, span: Span) {
        if self.text.as_bytes()[span.start..span.end].iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
            self.read_through(span.start);
            self.unread = self.unread.max(Line::at(self.text, span.end).end());
            self.last_line = LastLine::Other;
        }
    }

    fn read_through(&mut self, at: usize) {
        if at >= self.unread {
            self.read_until(Line::at(self.text, at).end());
        }
    }

    fn read_until(&mut self, end: usize) {
        let Some(unread) = self.text.as_bytes().get(self.unread..end) else { return };
        // Nothing stays open across a blank line that is followed by text at the margin.
        let mut after_blanks = memchr::memmem::rfind_iter(unread, "\n\n").map(|at| self.unread + at + 2);
        let is_at_margin = |at: &usize| self.text[*at..].starts_with(|first: char| !first.is_whitespace());
        if let Some(fresh_start) = after_blanks.find(is_at_margin) {
            self.resume(fresh_start, &[]);
        }
        lines(&self.text[..end], self.unread).for_each(|line| self.read(line.text));
        self.unread = end;
    }

    fn prefix(&self, line: &'a str) -> Prefix<'a> {
        let mut cursor = Cursor::new(line);
        let ends_item = self.last_line == LastLine::EmptyItem && {
            let mut outside = cursor;
            outside.follow(&self.open[..self.open.len() - 1]);
            outside.is_blank()
        };
        let kept = cursor.follow(&self.open[..self.open.len() - usize::from(ends_item)]);
        let in_paragraph = self.last_line == LastLine::Paragraph && kept == self.open.len();
        let mut opened = Vec::new();
        while kept + opened.len() < MAX_DEPTH
            && let Some(container) = cursor.open(in_paragraph && opened.is_empty())
        {
            opened.push(container);
        }
        Prefix { kept, opened, indent: cursor.skip_indent(usize::MAX), rest: cursor.rest }
    }

    fn read(&mut self, line: &'a str) {
        let Prefix { kept, opened, indent, rest } = self.prefix(line);
        let follows_paragraph = self.last_line == LastLine::Paragraph && opened.is_empty();
        let is_text = if indent >= CODE_INDENT {
            follows_paragraph && !rest.is_empty()
        } else {
            let underlines = follows_paragraph && kept == self.open.len() && is_underline(rest);
            !(rest.is_empty() || underlines || is_heading(rest) || is_rule(rest))
        };
        self.last_line = match opened.last() {
            Some(Container::Item { .. }) if rest.is_empty() => LastLine::EmptyItem,
            _ if is_text && !is_tags(rest) => LastLine::Paragraph,
            _ => LastLine::Other,
        };
        // A paragraph goes on in its containers even if the line lacks their marks.
        if !(is_text && follows_paragraph) {
            self.open.truncate(kept);
            self.open.extend(opened);
        }
    }
}

/// Whether the character can stand between the start of a line and a fence.
pub(super) fn is_in_prefix(character: char) -> bool {
    matches!(character, ' ' | '\t' | '>' | '-' | '+' | '*' | '.' | ')' | '0'..='9')
}

/// The `-` or `12.` that the text starts with.
pub(super) fn list_marker(text: &str) -> Option<&str> {
    let digits = text.bytes().take(9).take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits == 0 { &['-', '+', '*'] } else { &['.', ')'] };
    let after = text[digits..].strip_prefix(marks)?;
    (after.is_empty() || after.starts_with([' ', '\t'])).then(|| &text[..=digits])
}

pub(super) fn is_heading(text: &str) -> bool {
    let title = text.trim_start_matches('#');
    (1..=6).contains(&(text.len() - title.len())) && (title.is_empty() || title.starts_with([' ', '\t']))
}

fn is_rule(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !matches!(byte, b' ' | b'\t'));
    let first = marks.next().filter(|first| matches!(first, b'-' | b'*' | b'_'));
    first.is_some_and(|first| marks.clone().all(|mark| mark == first) && marks.count() >= 2)
}

fn is_underline(text: &str) -> bool {
    ['=', '-'].into_iter().any(|mark| text.trim_ascii_end().trim_start_matches(mark).is_empty())
}

/// A line of tags is no paragraph, so a list can go on after it with any number.
fn is_tags(text: &str) -> bool {
    text.starts_with('<') && text.trim_ascii_end().ends_with('>')
}
