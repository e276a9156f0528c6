//! What the scanner cuts a body into. Nodes point into the text instead of copying it.

use std::sync::OnceLock;

use serde_json::Value as Json;

use super::fence::{Content, Fence};
use super::script::{self, Names};
use super::{Directive, Problem, Span};

#[derive(Debug)]
pub enum Node {
    Text(Span),
    Element(Box<Element>),
    Block(Box<Block>),
    /// Marks where a tag with an attribute failed to parse or to close. Its characters follow as text.
    Broken(Box<BrokenTag>),
}

impl Node {
    pub fn span(&self) -> Span {
        match self {
            Self::Text(span) => *span,
            Self::Element(element) => element.span,
            Self::Block(block) => block.span,
            Self::Broken(tag) => Span::new(tag.start, tag.start),
        }
    }

    pub fn element(&self) -> Option<&Element> {
        match self {
            Self::Element(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_blank(&self, text: &str) -> bool {
        matches!(self, Self::Text(span) if span.of(text).trim().is_empty())
    }
}

#[derive(Debug)]
pub struct Element {
    pub name: String,
    /// From `<` to the end of the closer.
    pub span: Span,
    /// The opening tag alone.
    pub tag: Span,
    pub attributes: Vec<Attribute>,
    /// `None` for the self-closing form.
    pub children: Option<Vec<Node>>,
    /// The passive fence that its children start with, if they do.
    pub(super) first_fence: Option<Box<Fence>>,
}

impl Element {
    /// The last attribute of that name, which is the one that counts.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().rev().find(|attribute| attribute.name == name)
    }

    pub fn quoted(&self, name: &str) -> Option<&str> {
        match &self.attribute(name)?.value {
            Written::Quoted(text) => text.as_str(),
            _ => None,
        }
    }

    pub fn literal(&self, name: &str) -> Option<&Json> {
        self.attribute(name)?.value.literal()
    }

    pub fn has_only_literals(&self) -> bool {
        self.attributes.iter().all(|attribute| attribute.value.literal().is_some())
    }

    pub fn has_spread(&self) -> bool {
        self.attributes.iter().any(|attribute| matches!(attribute.value, Written::Spread(_)))
    }

    pub fn nodes(&self) -> &[Node] {
        self.children.as_deref().unwrap_or_default()
    }

    pub fn child_elements(&self) -> impl Iterator<Item = &Element> {
        self.nodes().iter().filter_map(Node::element)
    }

    /// The text between the tags.
    pub fn inside(&self) -> Span {
        Span::new(self.tag.end, self.nodes().last().map_or(self.tag.end, |last| last.span().end))
    }

    /// The slot that this element fills when it is a direct child of a Markdown component.
    pub fn slot(&self) -> Option<&str> {
        // On `<Content>` the prop names the slot to read.
        self.literal("slot").filter(|_| self.name != "Content")?.as_str()
    }
}

#[derive(Debug)]
pub struct Attribute {
    /// Empty for a spread.
    pub name: String,
    pub span: Span,
    pub value: Written,
}

/// How a prop's value is written.
#[derive(Debug)]
pub enum Written {
    /// `k="…"`; always a string.
    Quoted(Json),
    /// A bare `k`, or `k={…}` around a literal.
    Literal(Json),
    Expression(Expression),
    Spread(Expression),
}

impl Written {
    pub fn literal(&self) -> Option<&Json> {
        match self {
            Self::Quoted(value) | Self::Literal(value) => Some(value),
            Self::Expression(_) | Self::Spread(_) => None,
        }
    }
}

/// JavaScript between a prop's braces.
#[derive(Debug)]
pub struct Expression {
    pub code: Span,
    names: OnceLock<Box<Result<Names, Problem>>>,
}

impl Expression {
    pub(super) fn new(code: Span) -> Self {
        Self { code, names: OnceLock::new() }
    }

    /// Parses on first use, which is the check's. Generated text is never parsed as JavaScript.
    pub fn names(&self, text: &str) -> &Result<Names, Problem> {
        self.names.get_or_init(|| Box::new(script::analyse_expression(text, self.code)))
    }
}

/// An `exec` or `eval` fence.
#[derive(Debug)]
pub struct Block {
    pub span: Span,
    /// The opening line.
    pub head: Span,
    /// The lines as they are written, with the marks of any list or quote. [`Block::code`] is what runs.
    pub content: Span,
    pub directive: Result<Directive, Problem>,
    code: Content,
    names: OnceLock<Result<Names, Problem>>,
}

impl Block {
    pub(super) fn new(text: &str, start: usize, fence: &Fence, directive: Result<Directive, Problem>) -> Self {
        let (span, head) = (Span::new(start, fence.end), Span::new(start, fence.head.end));
        Self { span, head, content: fence.content, directive, code: fence.script(text), names: OnceLock::new() }
    }

    pub fn code(&self) -> &str {
        &self.code.text
    }

    /// Where a stretch of the code stands in the document.
    pub fn place(&self, span: Span) -> Span {
        Span::new(self.code.place(span.start), self.code.place(span.end))
    }

    /// The names in an `eval` block, parsed on first use. Their offsets are in the code.
    pub fn names(&self) -> &Result<Names, Problem> {
        let placed = |problem: Problem| Problem { span: self.place(problem.span), ..problem };
        self.names.get_or_init(|| script::analyse_block(self.code()).map_err(placed))
    }
}

#[derive(Debug)]
pub struct BrokenTag {
    pub start: usize,
    pub name: Span,
    pub fault: super::tag::TagError,
}

impl BrokenTag {
    pub fn is_unclosed(&self) -> bool {
        matches!(self.fault, super::tag::TagError::Unclosed)
    }

    /// What to report if the name turns out to be a component's.
    pub fn problem(&self, text: &str) -> Problem {
        self.fault.problem(self.name.of(text), Span::new(self.start, self.name.end))
    }
}
