//! Source text that stands in one passive fence between an element's tags.

use super::fence::{Content, Ending};
use super::lines::{Line, line_start};
use super::{Element, Node, Problem, Span};

/// The lines of the fence, in which nothing is replaced, unescaped or run.
#[derive(Debug, Clone)]
pub struct Verbatim {
    pub text: String,
    content: Content,
}

impl Verbatim {
    pub fn of(element: &Element, document: &str) -> Result<Self, Problem> {
        let name = &element.name;
        let problem = |span, what: &str| {
            Problem::new("wrong-form", span, format!("`<{name}>` holds one plain code fence, {what}")).hint(
                "put the tags and the fence on lines of their own, and move all else outside the element. \
                 If the text holds a fence itself, use more backticks than that has",
            )
        };
        if let Some(Node::Block(block)) = element.nodes().iter().find(|node| matches!(node, Node::Block(_))) {
            return Err(problem(block.head, "but this one would run"));
        }
        let inside = element.inside();
        let refuse_text = |start: usize, end: usize| match first_text(document, Span::new(start, end)) {
            Some(at) => Err(problem(Span::new(at, inside.end), "and nothing beside it")),
            None => Ok(()),
        };
        let Some(fence) = &element.first_fence else {
            refuse_text(inside.start, inside.end)?;
            return Err(problem(element.tag, "but has none"));
        };
        refuse_text(inside.start, line_start(document, fence.head.start))?;
        if fence.ending == Ending::OutdentedCloser {
            return Err(problem(fence.head, "but some lines of this one stand left of its list item")
                .hint("indent every line as far as the fence, or move the element out of the list"));
        }
        refuse_text(fence.end, inside.end)?;

        let content = fence.dedented(document);
        // A document that was saved with CRLF means what it meant before.
        let has_crlf = Line::at(document, fence.head.end).ending == "\r\n";
        let text = if has_crlf { content.text.replace("\r\n", "\n") } else { content.text.clone() };
        Ok(Self { text, content })
    }

    /// Where a line of the text, counted from 0, stands in the document.
    pub fn line(&self, index: usize, document: &str) -> Span {
        let before = self.content.text.split_inclusive('\n').take(index);
        let line = Line::at(document, self.content.place(before.map(str::len).sum()));
        Span::new(line.start, line.start + line.text.trim_end().len())
    }
}

/// The first character that is neither blank nor the mark of a quote at the start of a line.
fn first_text(document: &str, span: Span) -> Option<usize> {
    let mut starts_line = document[..span.start].ends_with(['\n', '\r']);
    let found = span.of(document).find(|character: char| {
        starts_line |= matches!(character, '\n' | '\r');
        !(character.is_whitespace() || (starts_line && character == '>'))
    });
    found.map(|at| span.start + at)
}
