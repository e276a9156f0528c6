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
    /// The reference that `text` starts with, from its brace.
    pub fn starting(text: &'a str) -> Option<Self> {
        let is_in_path = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
        let end = 1 + text[1..].bytes().take_while(is_in_path).count();
        (text[end..].starts_with('}') && text[1..end].split('.').all(is_identifier)).then(|| Self(&text[..=end]))
    }

    pub fn root(self) -> &'a str {
        &self.0[1..1 + identifier_length(&self.0[1..])]
    }

    pub fn members(self) -> impl Iterator<Item = &'a str> {
        self.0[..self.0.len() - 1].split('.').skip(1)
    }
}

/// The pieces of a document's text.
pub fn in_prose(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: true, code: None }
}

/// The pieces of generated text, which has no meta and no props.
pub fn in_generated(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: false, code: None }
}

/// The pieces of an `exec` block, where `${name}` and most backslashes are the command's own.
pub fn in_code(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { rest: text, reads_declarations: false, code: Some((text, one_sided_escapes(text))) }
}

/// The offsets of the opening braces that have more backslashes before them than the brace that closes them.
///
/// Both ends of `\{4\}` are escaped, so the command reads those backslashes. In `\{print $1}` the one is meant for us.
pub fn one_sided_escapes(code: &str) -> Vec<usize> {
    let backslashes = |at: usize| at - code[..at].trim_end_matches('\\').len();
    let (mut open, mut escapes) = (Vec::new(), Vec::new());
    for at in memchr::memchr2_iter(b'{', b'}', code.as_bytes()) {
        if code.as_bytes()[at] == b'{' {
            open.push(at);
            continue;
        }
        // With a brace left over, there is no telling which belong together.
        let Some(opener) = open.pop() else { return Vec::new() };
        escapes.extend((backslashes(opener) > backslashes(at)).then_some(opener));
    }
    escapes.sort_unstable();
    if open.is_empty() { escapes } else { Vec::new() }
}

/// Whether the `\{` whose brace is at `at` keeps a reference or a `${…}` as it is.
pub fn is_needed_escape(code: &str, at: usize) -> bool {
    let before = &code[..at - 1];
    Reference::starting(&code[at..]).is_some() || (before.ends_with('$') && !before.ends_with("\\$"))
}

struct Pieces<'a> {
    rest: &'a str,
    reads_declarations: bool,
    /// All of an `exec` block, with its [`one_sided_escapes`].
    code: Option<(&'a str, Vec<usize>)>,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let text = self.rest;
        for brace in memchr::memchr_iter(b'{', text.as_bytes()) {
            let (before, from_brace) = text.split_at(brace);
            let (piece, taken) = if let Some(before) = before.strip_suffix('\\').filter(|_| self.is_escape(from_brace))
            {
                if before.is_empty() { (Piece::Text("{"), 2) } else { (Piece::Text(before), before.len()) }
            } else if self.code.is_some() && before.ends_with('$') {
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
    /// Whether a backslash before this brace is ours.
    fn is_escape(&self, from_brace: &str) -> bool {
        self.code.as_ref().is_none_or(|(code, one_sided)| {
            let at = code.len() - from_brace.len();
            is_needed_escape(code, at) || one_sided.binary_search(&at).is_ok()
        })
    }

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
        Reference::starting(text).map(|reference| (Piece::Binding(reference), reference.0.len()))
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

/// Whether the member has a text of its own, which `undefined` and `[object Object]` are not.
pub fn has_exact_text<'k>(root: &Json, keys: impl Iterator<Item = &'k str>) -> bool {
    fn holds_object(value: &Json) -> bool {
        value.is_object() || value.as_array().is_some_and(|items| items.iter().any(holds_object))
    }
    matches!(descend(root, keys), Found::Value(value) if !holds_object(&value))
}

/// Whether a reference into `root` finds a value of that kind.
pub fn member_is(root: &Json, reference: Reference<'_>, is_kind: fn(&Json) -> bool) -> bool {
    matches!(descend(root, reference.members()), Found::Value(value) if is_kind(&value))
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
