//! Finds the value that follows a name, in the usual formats of settings, source code and command lines.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::key_name::KeyName;
use super::randomness::is_generated_password;

/// Only so much of a value is judged, so that a line of nothing but keys takes linear time.
const JUDGED_BYTES: usize = 128;
/// What stands between a name and its value is no longer than this, an indent included.
const LONGEST_GAP: usize = 120;

/// The type in a declaration, with its colon.
const TYPE: &str = r":[ \t]*[\w&'<>?\[\]]+(?: str)?[ \t]+";

/// `= `, `": `, `"] = `, `: &str = `, ` => `, `>`, `" value=`, `', `, `(`, and a space.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    let assigns = format!(r#"(?:\\?["'`])?\]?[ \t]*(?:(?:{TYPE}|[Ss]tring[ \t]*)?=>?|[:?]=|:|\()"#);
    let other = r#"["'][ \t]+value[ \t]*=|["'],(?:[ \t]*"?value"?:)?|["']?>(?:<value>)?(?:<!\[CDATA\[)?|[ \t]"#;
    compile(&format!(r"^(?:{assigns}|{other})[ \t]*"))
});
/// After a name, the end of a line whose value is on the next.
static OPEN_END: LazyLock<Regex> = LazyLock::new(|| {
    compile(&format!(r#"^["']?\]?[ \t]*(?:({TYPE}=|=>|:=|[:=>])[ \t]*(?:[|>][-+]?|[(\\])?|,)?[ \t]*\r?\n"#))
});
/// After a name, all up to the quote of a default: `= env.PW || "`, `") or '`.
static FALLBACK: LazyLock<Regex> = LazyLock::new(|| {
    let assigns = format!(r#"["']?\]?[ \t]*(?:{TYPE}=|:=|=>|[:=])[ \t]*"#);
    let otherwise = r"[ \t]*(?:\|\||\?\?|\?:)=?[ \t]*|[ \t]+or[ \t]+";
    compile(&format!(r#"^(?:{assigns})?(?:[^\s;,]*(?:{otherwise}))+?["'`]"#))
});
/// The start of that next line. `value:` follows `name: DB_PASSWORD` in a list of variables.
static OWN_LINE: LazyLock<Regex> = LazyLock::new(|| compile(r#"^[ \t]*("?value"?[ \t]*[:=][ \t]*)?"#));
/// A string's prefix and quote, a variable's default, and the scheme of an HTTP header.
static OPENING: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"^(?:[bru@]?(\\?["'`]))?(\$\{\w+:-?)?(?i:(?:bearer|basic|token) +)?"#));

pub fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("it is valid")
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// A quick test, since in source code most names are followed by something else.
pub fn may_follow_name(byte: u8) -> bool {
    b" \t\r\n:=,\"'`]\\>(?|".contains(&byte)
}

/// Where a value starts, and what ends it.
pub struct Value {
    start: usize,
    /// The byte that closes it, if one opened it.
    closer: Option<u8>,
}

impl Value {
    pub fn at(text: &[u8], start: usize) -> Option<Self> {
        let opening = OPENING.captures(gap(text, start))?;
        let quote = opening.get(1).map(|quote| quote.as_bytes()[0]);
        let closer = opening.get(2).map(|_| b'}').or(quote);
        Some(Self { start: start + opening.get_match().end(), closer })
    }

    /// Where it is, if it looks generated and is a secret under such a name.
    pub fn password(&self, text: &[u8], key: KeyName) -> Option<Range<usize>> {
        let beginning = String::from_utf8_lossy(self.beginning(text));
        (key.admits(&beginning) && is_generated_password(&beginning, self.is_quoted())).then(|| self.range(text))
    }

    fn is_quoted(&self) -> bool {
        self.closer.is_some()
    }

    fn beginning<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.range(&text[..text.len().min(self.start + JUDGED_BYTES)])]
    }

    fn range(&self, text: &[u8]) -> Range<usize> {
        let rest = &text[self.start..];
        let length = match self.closer {
            Some(closer) => quoted_length(rest, closer),
            None => bare_length(rest),
        };
        self.start..self.start + length
    }
}

/// The value on the same line as the name.
pub fn value_after(text: &[u8], name: Range<usize>) -> Option<Value> {
    let separator = SEPARATOR.find(gap(text, name.end))?.as_bytes();
    let value = Value::at(text, name.end + separator.len())?;
    let is_argument = matches!(separator.trim_ascii_end().last(), Some(b'(' | b','));
    let is_path = text[name.end..].starts_with(b"::");
    (!is_path && (value.is_quoted() || !is_argument)).then_some(value)
}

/// The string that is used where the name, or what is assigned to it, has no value.
pub fn fallback_after(text: &[u8], name_end: usize) -> Option<Value> {
    let quote = name_end + FALLBACK.find(gap(text, name_end))?.end() - 1;
    Value::at(text, quote)
}

/// How a line ends whose last name has no value on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OpenEnd {
    /// With `=` or `:`, so the next line may be the value.
    Assigns,
    /// With the name, so the next line may be `value:` and the value.
    Names,
}

/// How the line ends and where the next starts, if the name that ends at `name_end` has no value on its own line.
pub fn open_end(text: &[u8], name_end: usize) -> Option<(OpenEnd, usize)> {
    let found = OPEN_END.captures(gap(text, name_end))?;
    let end = if found.get(1).is_some() { OpenEnd::Assigns } else { OpenEnd::Names };
    Some((end, name_end + found.get_match().end()))
}

/// The value that fills the line at `start`.
pub fn value_on_own_line(text: &[u8], start: usize, previous: OpenEnd) -> Option<Value> {
    let lead = OWN_LINE.captures(gap(text, start))?;
    let value = Value::at(text, start + lead.get_match().end())?;
    let beginning = value.beginning(text);
    let after = gap(text, value.start + beginning.len());
    let mut rest_of_line = after.iter().take_while(|byte| **byte != b'\n');
    // Otherwise it is the next key, or the next statement.
    let stands_alone = !beginning.ends_with(b":") && rest_of_line.all(|byte| b"\"'`,;) \t\r".contains(byte));
    let is_assigned = previous == OpenEnd::Assigns && (stands_alone || beginning.len() == JUDGED_BYTES);
    (lead.get(1).is_some() || is_assigned).then_some(value)
}

pub fn gap(text: &[u8], start: usize) -> &[u8] {
    &text[start..text.len().min(start + LONGEST_GAP)]
}

fn quoted_length(rest: &[u8], closer: u8) -> usize {
    let mut length = 0;
    while let Some(&byte) = rest.get(length).filter(|byte| ![closer, b'\n', b'\r'].contains(byte)) {
        let is_escape = byte == b'\\' && rest.get(length + 1).is_some_and(|next| *next == closer || *next == b'\\');
        length += 1 + usize::from(is_escape);
    }
    length
}

/// A password may hold any punctuation, so a mark ends it only where the next setting or a closing tag follows.
fn bare_length(rest: &[u8]) -> usize {
    let starts_setting = |after: &[u8]| {
        let name = after.iter().take(32).take_while(|byte| byte.is_ascii_alphabetic() || b" _".contains(byte)).count();
        name >= 3 && after.get(name) == Some(&b'=')
    };
    let ends_at = |at: usize| match rest[at] {
        b';' | b'&' | b',' => starts_setting(&rest[at + 1..]),
        b'<' => rest.get(at + 1) == Some(&b'/'),
        b']' => rest[at..].starts_with(b"]]>"),
        b'\\' => matches!(rest.get(at + 1), Some(b'n' | b'r' | b'"')),
        byte => byte <= b' ' || b"\"'`".contains(&byte),
    };
    let length = (0..rest.len()).find(|at| ends_at(*at)).unwrap_or(rest.len());
    rest[..length].iter().rposition(|byte| !b",;.)]}\\".contains(byte)).map_or(0, |last| last + 1)
}
