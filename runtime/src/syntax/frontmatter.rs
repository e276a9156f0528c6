//! The YAML envelope at the top of a document.

use serde_json::{Map, Value as Json};

use super::lines::{Line, lines};
use super::{Problem, Span, yaml};

/// Where frontmatter is, going by the delimiters alone.
#[derive(Debug, Clone, Copy)]
pub struct Envelope {
    pub yaml: Span,
    pub body_start: usize,
}

pub fn envelope(text: &str) -> Option<Envelope> {
    let is_delimiter = |line: &Line<'_>| line.text.trim_end_matches([' ', '\t']) == "---";
    let mut lines = text.starts_with("---").then(|| lines(text, 0))?;
    let (opener, closer) = (lines.next().filter(is_delimiter)?, lines.find(is_delimiter)?);
    Some(Envelope { yaml: Span::new(opener.end(), closer.start), body_start: closer.end() })
}

/// The keys of the frontmatter.
pub fn parse(text: &str, span: Span) -> Result<Map<String, Json>, Problem> {
    match yaml::parse(text, span)? {
        Json::Object(keys) => Ok(keys),
        Json::Null => Ok(Map::new()),
        _ => Err(Problem::new(
            "frontmatter",
            Span::new(span.start, span.start + 1),
            "frontmatter must be a YAML mapping",
        )
        .hint("write `key: value` lines, or put something before the first `---` if it is a rule")),
    }
}
