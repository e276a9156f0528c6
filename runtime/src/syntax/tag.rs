//! Reads one tag with its attributes.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::brackets::{self, MAX_BRACKET_DEPTH, Unclosed};
use super::extent::Extents;
use super::{Attribute, BrokenTag, Expression, Problem, Span, Written, literal};

pub(super) enum Reading {
    Text,
    Opener(Opener),
    Closer {
        name: Span,
        end: usize,
    },
    /// It began like a tag. `broken` is set if it had an attribute, and so was probably meant as one.
    Failed {
        reached: usize,
        broken: Option<BrokenTag>,
    },
}

pub(super) struct Opener {
    pub tag: Span,
    pub attributes: Vec<Attribute>,
    pub self_closing: bool,
}

/// Why a tag is broken.
#[derive(Debug, Clone, Copy)]
pub enum TagError {
    Unclosed,
    Unfinished,
    UnquotedValue,
    UnendedString,
    UnendedExpression,
    TooDeep,
}

impl TagError {
    pub(super) fn problem(self, name: &str, span: Span) -> Problem {
        let broken = |what: &str| Problem::new("broken-tag", span, format!("`<{name}>` {what}"));
        match self {
            Self::Unclosed => broken("is never closed").hint(format!(
                "end it with `</{name}>` outside any code span or fence, or write `/>` if it has no content"
            )),
            Self::Unfinished => {
                broken("is not a well-formed tag").hint("end the tag with `>` or `/>`, after its props")
            }
            Self::UnquotedValue => broken("has a value without quotes").hint("write `name=\"text\"` or `name={value}`"),
            Self::UnendedString => broken("has a string that never ends").hint("add the closing quote"),
            Self::UnendedExpression => broken("has an expression that never ends")
                .hint("balance its brackets and quotes, then close it with `}`"),
            Self::TooDeep => Problem::new("limit", span, format!("brackets nest more than {MAX_BRACKET_DEPTH} deep"))
                .hint("build the value in steps"),
        }
    }
}

/// The name of the tag that opens at `start`.
pub(super) fn name_at(text: &str, start: usize) -> Span {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_');
    Span::new(start, start + text.as_bytes()[start..].iter().take_while(is_in_name).count())
}

/// Reads what follows the `<` at `start`.
pub(super) fn read(text: &str, start: usize, extents: &mut Extents) -> Reading {
    let is_closer = text[start..].starts_with("</");
    let name_start = start + 1 + usize::from(is_closer);
    if !text.as_bytes().get(name_start).is_some_and(u8::is_ascii_uppercase) {
        return Reading::Text;
    }
    let name = name_at(text, name_start);
    let mut reader = Reader { text, at: name.end, extents, saw_value: false };
    if is_closer {
        reader.skip_whitespace();
        return if reader.eat(">") { Reading::Closer { name, end: reader.at } } else { Reading::Text };
    }
    match reader.attributes() {
        Ok((attributes, self_closing)) => {
            let attributes = without_overridden(attributes);
            Reading::Opener(Opener { tag: Span::new(start, reader.at), attributes, self_closing })
        }
        Err(fault) => {
            Reading::Failed { reached: reader.at, broken: reader.saw_value.then_some(BrokenTag { start, name, fault }) }
        }
    }
}

/// The last of a repeated name wins, so an earlier literal is neither checked nor passed. Expressions still run.
fn without_overridden(mut attributes: Vec<Attribute>) -> Vec<Attribute> {
    if attributes.len() > 1 {
        let mut later = HashSet::new();
        attributes.reverse();
        attributes.retain(|attribute| later.insert(attribute.name.clone()) || attribute.value.literal().is_none());
        attributes.reverse();
    }
    // Spare room would double the memory of a document that is mostly elements.
    attributes.shrink_to_fit();
    attributes
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    extents: &'a mut Extents,
    /// Bare words after a name are as likely prose, as in `a <Plan of action`.
    saw_value: bool,
}

impl Reader<'_> {
    fn attributes(&mut self) -> Result<(Vec<Attribute>, bool), TagError> {
        let mut attributes = Vec::new();
        loop {
            self.skip_whitespace();
            if self.eat("/>") {
                return Ok((attributes, true));
            }
            if self.eat(">") {
                return Ok((attributes, false));
            }
            let start = self.at;
            let (name, value) = if self.eat("{") { (String::new(), self.spread()?) } else { self.named()? };
            attributes.push(Attribute { name, span: Span::new(start, self.at), value });
        }
    }

    fn spread(&mut self) -> Result<Written, TagError> {
        self.skip_whitespace();
        if !self.eat("...") {
            return Err(TagError::Unfinished);
        }
        self.saw_value = true;
        self.expression().map(Written::Spread)
    }

    fn named(&mut self) -> Result<(String, Written), TagError> {
        let rest = &self.text[self.at..];
        let length =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count();
        if length == 0 {
            return Err(TagError::Unfinished);
        }
        self.at += length;
        let name_end = self.at;
        self.skip_whitespace();
        if !self.eat("=") {
            self.at = name_end;
            return Ok((rest[..length].to_owned(), Written::Literal(Json::Bool(true))));
        }
        self.saw_value = true;
        self.skip_whitespace();
        let value = match self.text.as_bytes().get(self.at) {
            Some(quote @ (b'"' | b'\'')) => self.quoted(*quote)?,
            Some(b'{') => self.braced()?,
            _ => return Err(TagError::UnquotedValue),
        };
        Ok((rest[..length].to_owned(), value))
    }

    fn quoted(&mut self, quote: u8) -> Result<Written, TagError> {
        let start = self.at + 1;
        let Some(end) = brackets::closing_quote(self.text.as_bytes(), start, quote) else {
            self.at = self.text.len();
            return Err(TagError::UnendedString);
        };
        self.at = end + 1;
        Ok(Written::Quoted(self.text[start..end].into()))
    }

    fn braced(&mut self) -> Result<Written, TagError> {
        self.at += 1;
        let expression = self.expression()?;
        Ok(literal::parse(expression.code.of(self.text)).map_or(Written::Expression(expression), Written::Literal))
    }

    fn expression(&mut self) -> Result<Expression, TagError> {
        let start = self.at;
        let (stop, ending) = self.extents.closing_brace(self.text, start);
        self.at = stop;
        ending.map_err(|unclosed| match unclosed {
            Unclosed::NoEnd => TagError::UnendedExpression,
            Unclosed::TooDeep => TagError::TooDeep,
        })?;
        self.at += 1;
        Ok(Expression::new(Span::new(start, stop)))
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.text[self.at..].starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn skip_whitespace(&mut self) {
        self.at = self.text.len() - self.text[self.at..].trim_start().len();
    }
}
