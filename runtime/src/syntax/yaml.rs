//! YAML 1.2 as JSON.
//!
//! The values are built from the parser's events, because going through serde refuses what JSON lacks: a null key, a
//! timestamp, `.inf`, a number of thirty digits.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Value as Json};

use super::{Problem, Span};
use crate::base::json;

const MAX_DEPTH: usize = 128;
/// Every copy counts, since a few aliases of aliases can stand for gigabytes.
const MAX_BYTES: usize = 16 << 20;
const BYTES_PER_NODE: usize = 128;

pub(super) fn parse(text: &str, yaml: Span) -> Result<Json, Problem> {
    let parser = Parser::new_from_str(yaml.of(text));
    let mut reader = Reader { parser, start: yaml.start, at: yaml.start, anchors: HashMap::new(), bytes: 0 };
    let value = reader.next()?.map(|event| reader.node(event, 0)).transpose()?;
    while reader.parser.peek().is_some() {
        if reader.next()?.is_some() {
            return Err(reader.invalid("a second document starts here").hint("remove the `...` line before it"));
        }
    }
    Ok(value.unwrap_or_default())
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Where the YAML starts in the document, and where its latest event does.
    start: usize,
    at: usize,
    anchors: HashMap<usize, Json>,
    bytes: usize,
}

impl<'a> Reader<'a> {
    /// The event that starts the next node, or `None` at the end of a collection or of the text.
    fn next(&mut self) -> Result<Option<Event<'a>>, Problem> {
        while let Some(parsed) = self.parser.next() {
            let (event, span) = parsed.map_err(|error| {
                self.move_to(error.marker());
                self.invalid(&error.info()).hint("quote values that hold `:`, `#` or brackets, and indent with spaces")
            })?;
            self.move_to(&span.start);
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                event if event.is_node() => return Ok(Some(event)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Json, Problem> {
        self.count(event.scalar().map_or(0, |(text, _)| text.len()), depth)?;
        let value = match &event {
            Event::Scalar { value, style, tag, .. } => scalar(value, *style, tag.as_deref()),
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(event) = self.next()? {
                    items.push(self.node(event, depth + 1)?);
                }
                Json::Array(items)
            }
            Event::MappingStart { .. } => self.mapping(depth + 1)?,
            _ => {
                let anchored = event.alias_id().and_then(|id| self.anchors.get(&id)).cloned();
                let holds_itself =
                    || self.invalid("this alias stands inside its own anchor").hint("write the value out");
                let value = anchored.ok_or_else(holds_itself)?;
                return self.count_copy(&value, depth).map(|()| value);
            }
        };
        if let Some(id) = event.anchor_id() {
            self.count_copy(&value, depth)?;
            self.anchors.insert(id, value.clone());
        }
        Ok(value)
    }

    fn mapping(&mut self, depth: usize) -> Result<Json, Problem> {
        let (mut members, mut merged) = (Map::new(), Vec::new());
        while let Some(event) = self.next()? {
            let merges = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. }))) && event.tag().is_none();
            let written = event.scalar().map(|(text, _)| text.to_owned());
            let key = self.node(event, depth)?;
            let key = written.unwrap_or_else(|| json::to_text(&key));
            if !merges && members.contains_key(&key) {
                let key = crate::base::abridged(&key);
                return Err(self.invalid(&format!("duplicate mapping key `{key}`")).hint("remove one of the two"));
            }
            match self.next()?.map(|event| self.node(event, depth)).transpose()?.unwrap_or_default() {
                Json::Array(mappings) if merges => merged.extend(mappings),
                value if merges => merged.push(value),
                value => drop(members.insert(key, value)),
            }
        }
        for mapping in merged.into_iter().filter(|mapping| !mapping.is_null()) {
            let Json::Object(mapping) = mapping else {
                return Err(self.invalid("`<<` merges mappings only").hint("quote it if it is an ordinary key"));
            };
            for (key, value) in mapping {
                members.entry(key).or_insert(value);
            }
        }
        Ok(Json::Object(json::in_property_order(members)))
    }

    fn count_copy(&mut self, value: &Json, depth: usize) -> Result<(), Problem> {
        self.count(value.as_str().map_or(0, str::len), depth)?;
        match value {
            Json::Array(items) => items.iter().try_for_each(|item| self.count_copy(item, depth + 1)),
            Json::Object(members) => members.iter().try_for_each(|(key, member)| {
                self.bytes += key.len();
                self.count_copy(member, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn count(&mut self, text_bytes: usize, depth: usize) -> Result<(), Problem> {
        self.bytes += BYTES_PER_NODE + text_bytes;
        let excess = if depth > MAX_DEPTH {
            format!("the frontmatter nests more than {MAX_DEPTH} deep")
        } else if self.bytes > MAX_BYTES {
            format!("the frontmatter takes more than {} MiB with its aliases written out", MAX_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(self.problem(excess).hint("keep such data in a file, and read it with `<File>`"))
    }

    fn move_to(&mut self, marker: &Marker) {
        self.at = self.start + marker.byte_offset().unwrap_or_default();
    }

    fn invalid(&self, why: &str) -> Problem {
        self.problem(format!("invalid YAML in frontmatter: {why}"))
    }

    fn problem(&self, message: String) -> Problem {
        Problem::new("frontmatter", Span::new(self.at, self.at + 1), message)
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Json {
    let kind = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
    let typed = match kind.as_deref() {
        Some("null" | "bool" | "int" | "float") => core_value(text),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok();
            bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(Json::String)
        }
        None if matches!(style, ScalarStyle::Plain { .. }) && tag.is_none_or(|tag| tag.original() != "!") => {
            core_value(text)
        }
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}

/// What YAML's core schema makes of a plain scalar, unless that is the same text.
fn core_value(text: &str) -> Option<Json> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Json::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        // JSON has no such numbers, so they become what JavaScript prints for them.
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => "Infinity".into(),
        "-.inf" | "-.Inf" | "-.INF" => "-Infinity".into(),
        ".nan" | ".NaN" | ".NAN" => "NaN".into(),
        _ if json::rounded_integer(text.trim_start_matches(['-', '+'])).is_some() => return None,
        // Whoever writes `12e567` means a commit and not infinity.
        _ => json::number(number(text).filter(|number| number.is_finite())?),
    })
}

fn number(text: &str) -> Option<f64> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ => return text.parse().ok(),
    };
    u128::from_str_radix(digits, radix)
        .ok()
        .filter(|number| !digits.starts_with('+') && *number <= 1 << 53)
        .map(|number| number as f64)
}
