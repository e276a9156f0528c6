//! Reads JSON values in JavaScript's spelling, without the engine.
//!
//! Whatever is accepted has exactly the value that the engine would give it. The rest is left to the engine, or, in
//! generated text, refused.

use serde_json::{Map, Value as Json};

use super::brackets::MAX_BRACKET_DEPTH;
use super::script::identifier_length;
use crate::base::json;

/// The value of `code`, if all of it is one literal.
pub fn parse(code: &str) -> Option<Json> {
    let mut parser = Parser { rest: code };
    let value = parser.value(0)?;
    parser.skip_trivia();
    parser.rest.is_empty().then_some(value)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Option<Json> {
        self.skip_trivia();
        match self.rest.chars().next()? {
            '[' | '{' if depth == MAX_BRACKET_DEPTH => None,
            '[' => self.list("]", |parser| parser.value(depth + 1)).map(Json::Array),
            '{' => {
                let members: Map<_, _> = self.list("}", |parser| parser.member(depth + 1))?.into_iter().collect();
                Some(Json::Object(json::in_property_order(members)))
            }
            '"' | '\'' | '`' => self.string().map(Json::String),
            '-' => {
                self.take(1);
                // JSON has no negative zero.
                self.number().filter(|number| *number != 0.0).map(|number| json::number(-number))
            }
            '0'..='9' | '.' => self.number().map(json::number),
            _ => match self.take(identifier_length(self.rest)) {
                "true" => Some(Json::Bool(true)),
                "false" => Some(Json::Bool(false)),
                "null" => Some(Json::Null),
                _ => None,
            },
        }
    }

    fn list<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.take(1);
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(",") {
                return self.eat(closer).then_some(items);
            }
        }
        Some(items)
    }

    fn member(&mut self, depth: usize) -> Option<(String, Json)> {
        self.skip_trivia();
        let key = match self.rest.chars().next()? {
            '"' | '\'' => self.string()?,
            '0'..='9' => json::number_text(self.number()?),
            _ => Some(self.take(identifier_length(self.rest))).filter(|key| !key.is_empty())?.to_owned(),
        };
        // That key sets the prototype instead of a member.
        (key != "__proto__" && self.eat(":")).then_some(())?;
        Some((key, self.value(depth)?))
    }

    fn number(&mut self) -> Option<f64> {
        let bytes = self.rest.as_bytes();
        let radix = match bytes {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            [b'0', b'0'..=b'9' | b'_', ..] => return None,
            [b'0'..=b'9' | b'.', ..] => 10,
            _ => return None,
        };
        let is_in_number = |at: &usize| match bytes[*at] {
            b'+' | b'-' => radix == 10 && matches!(bytes[*at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
        };
        let written = self.take((0..bytes.len()).take_while(is_in_number).count());
        let is_digit = |character: char| character.is_digit(radix);
        let separates_digits =
            |(at, _): (usize, &str)| written[..at].ends_with(is_digit) && written[at + 1..].starts_with(is_digit);
        written.match_indices('_').all(separates_digits).then_some(())?;
        let digits = written.replace('_', "");
        let number =
            if radix == 10 { digits.parse().ok()? } else { u64::from_str_radix(&digits[2..], radix).ok()? as f64 };
        Some(number).filter(|number: &f64| number.is_finite())
    }

    fn string(&mut self) -> Option<String> {
        let quote = self.next()?;
        let mut text = String::new();
        loop {
            match self.next()? {
                character if character == quote => return Some(text),
                '\\' => text.extend(self.escape()?),
                '\n' | '\r' if quote != '`' => return None,
                '$' if quote == '`' && self.rest.starts_with('{') => return None,
                '\r' => text.extend((!self.rest.starts_with('\n')).then_some('\n')),
                character => text.push(character),
            }
        }
    }

    /// What follows a backslash. An escaped line break stands for nothing.
    fn escape(&mut self) -> Option<Option<char>> {
        Some(Some(match self.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'b' => '\u{8}',
            'f' => '\u{c}',
            'v' => '\u{b}',
            '0' if !self.rest.starts_with(|next: char| next.is_ascii_digit()) => '\0',
            '0'..='9' => return None,
            'x' => char::from_u32(self.hexadecimal(2)?)?,
            'u' => self.unicode_escape()?,
            '\r' => {
                self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
                return Some(None);
            }
            '\n' | '\u{2028}' | '\u{2029}' => return Some(None),
            other => other,
        }))
    }

    fn unicode_escape(&mut self) -> Option<char> {
        if let Some(rest) = self.rest.strip_prefix('{') {
            self.rest = rest;
            let code = self.hexadecimal(rest.find('}')?)?;
            self.take(1);
            return char::from_u32(code);
        }
        let first = self.hexadecimal(4)?;
        char::from_u32(first).or_else(|| {
            self.rest = self.rest.strip_prefix("\\u")?;
            char::decode_utf16([first as u16, self.hexadecimal(4)? as u16]).next()?.ok()
        })
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        self.rest.get(..length)?.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(())?;
        u32::from_str_radix(self.take(length), 16).ok()
    }

    fn skip_trivia(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
            let after_comment = match self.rest.as_bytes() {
                [b'/', b'/', ..] => self.rest.split_once(['\n', '\r', '\u{2028}', '\u{2029}']),
                [b'/', b'*', ..] => self.rest[2..].split_once("*/"),
                _ => None,
            };
            let Some((_, rest)) = after_comment else { return };
            self.rest = rest;
        }
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.skip_trivia();
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.take(character.len_utf8());
        Some(character)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}
