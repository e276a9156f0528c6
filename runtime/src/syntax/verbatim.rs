//! Source text that stands in one passive fence between an element's tags.

use super::fence::Fence;
use super::{Element, Node, Problem, Span};

/// The lines of the fence, in which nothing is replaced, unescaped or run.
#[derive(Debug)]
pub struct Verbatim {
    pub text: String,
    /// Where those lines are in the document.
    content: Span,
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
        let first_mark = |from: usize| inside.end - document[from..inside.end].trim_start().len();
        let start = first_mark(inside.start);
        if start == inside.end {
            return Err(problem(element.tag, "but has none"));
        }
        let beside = |at| problem(Span::new(at, inside.end), "and nothing beside it");
        let fence = Fence::opening_at(document, start).ok_or_else(|| beside(start))?;
        let (content, end) = fence.extent(&document[..inside.end]);
        if first_mark(end) < inside.end {
            return Err(beside(first_mark(end)));
        }

        // As in CommonMark, the lines lose as much indentation as the fence has.
        let indent = start - fence.head.start;
        let dedented = |line: &str| line.bytes().take(indent).take_while(|byte| *byte == b' ').count();
        let text: String = content.of(document).split_inclusive('\n').map(|line| &line[dedented(line)..]).collect();
        // A document that was saved with CRLF means what it meant before.
        let text = if fence.head.of(document).ends_with('\r') { text.replace("\r\n", "\n") } else { text };
        Ok(Self { text, content })
    }

    /// Where a line of the text, counted from 0, stands in the document.
    pub fn line(&self, index: usize, document: &str) -> Span {
        let mut lines = self.content.of(document).split_inclusive('\n');
        let start = self.content.start + lines.by_ref().take(index).map(str::len).sum::<usize>();
        Span::new(start, start + lines.next().map_or(0, |line| line.trim_end().len()))
    }
}
