//! Code fences: where they open and close, and what they hold.

use super::Span;
use super::containers::{CODE_INDENT, Container, Cursor};
use super::lines::{Line, lines};

/// A run of backticks or tildes that is long enough for a fence, with the rest of its line.
#[derive(Clone, Copy)]
pub(super) struct Marks<'a> {
    run: &'a str,
    pub info: &'a str,
}

impl<'a> Marks<'a> {
    pub fn starting(line: &'a str) -> Option<Self> {
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(Self { run, info })
    }

    /// Marks of this kind and at least this long, if the rest of a line starts with them.
    fn echoed_by<'b>(self, mut line: Cursor<'b>) -> Option<Marks<'b>> {
        let echoes = line.skip_indent(CODE_INDENT) < CODE_INDENT && line.rest.starts_with(self.run);
        echoes.then(|| Marks::starting(line.rest))?
    }

    fn can_close(self) -> bool {
        self.info.trim_ascii().is_empty()
    }
}

#[derive(Debug)]
pub(super) struct Fence {
    /// The opening line, from its first mark and without its ending.
    pub head: Span,
    pub info: Span,
    /// The lines between the opener and the closer, as they are written.
    pub content: Span,
    /// After the closer's line ending.
    pub end: usize,
    pub ending: Ending,
    pub containers: Vec<Container>,
    indent: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Closer,
    /// A closer that comes after lines which stand left of the fence's list item.
    OutdentedCloser,
    Container,
    Text,
}

impl Fence {
    /// The fence that `marks` open at the end of `line`, indented that far inside those containers.
    pub fn read(text: &str, line: Line<'_>, marks: Marks<'_>, containers: Vec<Container>, indent: usize) -> Self {
        let last = lines(text, line.end()).find_map(|later| {
            let mut cursor = Cursor::new(later.text);
            if cursor.follow(&containers) < containers.len() {
                return Some((later.start, later.start, Ending::Container));
            }
            marks.echoed_by(cursor).is_some_and(Marks::can_close).then(|| (later.start, later.end(), Ending::Closer))
        });
        let (content_end, end, ending) = last.unwrap_or((text.len(), text.len(), Ending::Text));
        let info = Span::new(line.span().end - marks.info.len(), line.span().end);
        let head = Span::new(info.start - marks.run.len(), info.end);
        Self { head, info, content: Span::new(line.end(), content_end), end, ending, containers, indent }
    }

    /// CommonMark ends a fence at a line that leaves its list item, and takes the closer that follows for a new fence,
    /// which would cut a script short and hide the steps after it. So such a closer still counts.
    ///
    /// Gives the number of bytes that were read in vain.
    pub fn extend_to_outdented_closer(&mut self, text: &str, marks: Marks<'_>) -> usize {
        let next = lines(text, self.end).find_map(|line| Some((line, marks.echoed_by(Cursor::new(line.text))?)));
        match next {
            Some((line, next)) if next.can_close() => {
                (self.content.end, self.end, self.ending) = (line.start, line.end(), Ending::OutdentedCloser);
                0
            }
            _ => next.map_or(text.len(), |(line, _)| line.start) - self.end,
        }
    }

    /// The lines without the marks of their containers, less as much indentation as the fence has.
    pub fn dedented(&self, text: &str) -> Content {
        self.content_without(text, &self.containers, self.indent)
    }

    /// The same, except that a script which is written from the left margin keeps the indentation that it has.
    pub fn script(&self, text: &str) -> Content {
        let is_at_margin = |line: Line<'_>| !line.text.is_empty() && !line.text.starts_with(' ');
        let starts_at_margin = self.containers.is_empty() && self.lines(text).any(is_at_margin);
        if starts_at_margin || self.ending == Ending::OutdentedCloser {
            return self.content_without(text, &[], 0);
        }
        self.dedented(text)
    }

    fn content_without(&self, text: &str, containers: &[Container], indent: usize) -> Content {
        // In a document with other line endings, a CR inside a fence is data.
        let ends_lines_with_cr = Line::at(text, self.head.end).ending == "\r";
        let mut content = Content { text: String::new(), shifts: vec![(0, self.content.start)] };
        // Most fences have nothing to remove, and one copy is much faster than one for each line.
        if containers.is_empty() && indent == 0 && !ends_lines_with_cr {
            return Content { text: self.content.of(text).to_owned(), ..content };
        }
        for line in self.lines(text) {
            let mut cursor = Cursor::new(line.text);
            cursor.follow(containers);
            cursor.skip_indent(indent);
            content.text.extend(std::iter::repeat_n(' ', cursor.spare));
            if cursor.rest.len() < line.text.len() {
                content.shifts.push((content.text.len(), line.span().end - cursor.rest.len()));
            }
            content.text.push_str(cursor.rest);
            content.text.push_str(if ends_lines_with_cr && line.ending == "\r" { "\n" } else { line.ending });
        }
        content
    }

    fn lines<'a>(&self, text: &'a str) -> impl Iterator<Item = Line<'a>> {
        lines(&text[..self.content.end], self.content.start)
    }
}

/// What a fence holds.
#[derive(Debug, Clone)]
pub(super) struct Content {
    pub text: String,
    /// An offset in the text with the same place in the document, after each stretch that was removed.
    shifts: Vec<(usize, usize)>,
}

impl Content {
    /// Where an offset in the text stands in the document.
    pub fn place(&self, offset: usize) -> usize {
        let (in_text, in_document) = self.shifts[self.shifts.partition_point(|(at, _)| *at <= offset) - 1];
        in_document + offset - in_text
    }
}
