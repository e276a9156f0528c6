//! Interpolation: finding references in text, and turning JSON values into text.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::script::{identifier_length, is_identifier};
use crate::base::json;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `{meta.PATH}`.
    Meta(&'a str),
    /// `{props.PATH}`.
    Prop(&'a str),
    Binding(Reference<'a>),
}

/// `{name}` or `{name.a.b}`, as it is written.
#[derive(Debug, PartialEq, Clone, Copy)]
pub struct Reference<'a>(pub &'a str);

impl<'a> Reference<'a> {
    pub fn root(self) -> &'a str {
        &self.0[1..1 + identifier_length(&self.0[1..])]
    }

    pub fn members(self) -> impl Iterator<Item = &'a str> {
        self.0[..self.0.len() - 1].split('.').skip(1)
    }
}

/// The pieces of a document's text.
pub fn in_prose(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: true, spares_shell_variables: false }
}

/// The pieces of generated text, which has no meta and no props.
pub fn in_generated(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: false, spares_shell_variables: false }
}

/// The pieces of an `exec` block.
pub fn in_code(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: false, spares_shell_variables: true }
}

struct Pieces<'a> {
    rest: &'a str,
    reads_declarations: bool,
    spares_shell_variables: bool,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let text = self.rest;
        for brace in memchr::memchr_iter(b'{', text.as_bytes()) {
            let (before, from_brace) = text.split_at(brace);
            let (piece, taken) = if let Some(before) = before.strip_suffix('\\') {
                if before.is_empty() { (Piece::Text("{"), 2) } else { (Piece::Text(before), before.len()) }
            } else if self.spares_shell_variables && before.ends_with('$') {
                continue;
            } else if let Some(found) = self.reference(from_brace) {
                if before.is_empty() { found } else { (Piece::Text(before), brace) }
            } else {
                continue;
            };
            self.rest = &text[taken..];
            return Some(piece);
        }
        self.rest = "";
        (!text.is_empty()).then_some(Piece::Text(text))
    }
}

impl<'a> Pieces<'a> {
    /// The reference that `text` starts with, and its length.
    fn reference(&mut self, text: &'a str) -> Option<(Piece<'a>, usize)> {
        for (opening, piece) in [("{meta.", Piece::Meta as fn(_) -> _), ("{props.", Piece::Prop)] {
            if let Some(rest) = text.strip_prefix(opening).filter(|_| self.reads_declarations) {
                // With no `}` left there is no need to look for one again.
                self.reads_declarations = rest.contains('}');
                let (path, _) = rest.split_once('}').filter(|(path, _)| !path.is_empty())?;
                return Some((piece(path), opening.len() + path.len() + 1));
            }
        }
        let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
        let end = 1 + text[1..].bytes().take_while(is_in_path).count();
        let is_reference = text[end..].starts_with('}') && text[1..end].split('.').all(is_identifier);
        is_reference.then(|| (Piece::Binding(Reference(&text[..=end])), end + 1))
    }
}

enum Found<'a> {
    Value(Cow<'a, Json>),
    LastKeyMissing,
    Unreachable,
}

fn descend<'a, 'k>(root: &'a Json, keys: impl Iterator<Item = &'k str>) -> Found<'a> {
    keys.fold(Found::Value(Cow::Borrowed(root)), |found, key| {
        let member = match found {
            Found::Value(Cow::Borrowed(Json::Object(members))) => members.get(key),
            Found::Value(Cow::Borrowed(Json::Array(items))) if key == "length" => {
                return Found::Value(Cow::Owned(items.len().into()));
            }
            Found::Value(Cow::Borrowed(Json::Array(items))) => {
                key.parse().ok().and_then(|index: usize| items.get(index))
            }
            _ => return Found::Unreachable,
        };
        member.map_or(Found::LastKeyMissing, |member| Found::Value(Cow::Borrowed(member)))
    })
}

fn text_of(value: Cow<'_, Json>) -> Cow<'_, str> {
    match value {
        Cow::Borrowed(Json::String(text)) => text.into(),
        other => json::to_text(&other).into(),
    }
}

/// What `{meta.PATH}` or `{props.PATH}` stands for.
pub fn declared_text<'a>(root: &'a Json, path: &str) -> Cow<'a, str> {
    match descend(root, path.split('.')) {
        Found::Value(Cow::Borrowed(Json::Array(items))) => json::join(items, ", ").into(),
        Found::Value(value) if !value.is_null() => text_of(value),
        _ => "".into(),
    }
}

/// What a reference into `root` stands for. `None` leaves it as it is written.
pub fn bound_text<'a>(root: &'a Json, reference: Reference<'_>) -> Option<Cow<'a, str>> {
    match descend(root, reference.members()) {
        Found::Value(value) => Some(text_of(value)),
        Found::LastKeyMissing => Some("undefined".into()),
        Found::Unreachable => None,
    }
}
