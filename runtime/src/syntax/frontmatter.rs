//! The YAML envelope at the top of a document.

use serde_json::{Map, Value as Json};

use super::{Problem, Span};
use crate::base::json;

/// Where frontmatter is, going by the delimiters alone.
#[derive(Debug, Clone, Copy)]
pub struct Envelope {
    pub yaml: Span,
    pub body_start: usize,
}

pub fn envelope(text: &str) -> Option<Envelope> {
    let is_delimiter = |line: &str| line.trim_end_matches([' ', '\t', '\r', '\n']) == "---";
    let mut lines = text.starts_with("---").then(|| text.split_inclusive('\n'))?;
    let start = lines.next().filter(|first| is_delimiter(first))?.len();
    let mut end = start;
    for line in lines {
        if is_delimiter(line) {
            return Some(Envelope { yaml: Span::new(start, end), body_start: end + line.len() });
        }
        end += line.len();
    }
    None
}

/// The keys of the frontmatter.
pub fn parse(text: &str, yaml: Span) -> Result<Map<String, Json>, Problem> {
    // The default budgets let an alias bomb take 70 MB before it is refused.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 50_000, max_total_scalar_bytes: 4 << 20 },
    };
    let problem = |at: usize, message: String| Problem::new("frontmatter", Span::new(at, at + 1), message);
    match serde_saphyr::from_str_with_options(yaml.of(text), options).map(json::as_javascript_reads_it) {
        Ok(Json::Object(keys)) => Ok(keys),
        Ok(Json::Null) => Ok(Map::new()),
        Ok(_) => Err(problem(yaml.start, "frontmatter must be a YAML mapping".into())
            .hint("write `key: value` lines, or put something before the first `---` if it is a rule")),
        Err(error) => {
            let (line, column) =
                error.location().map_or((1, 1), |place| (place.line() as usize, place.column() as usize));
            let lines_before = yaml.of(text).split_inclusive('\n').take(line.saturating_sub(1));
            let line_start = yaml.start + lines_before.map(str::len).sum::<usize>();
            let indent: usize =
                text[line_start..yaml.end].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
            // The parser's own place counts from the envelope, and would contradict ours.
            let message = error.to_string().replace(&format!(" at line {line}, column {column}"), "");
            Err(problem(line_start + indent, format!("invalid YAML in frontmatter: {message}"))
                .hint("quote values that hold `:`, `#` or brackets, and indent with spaces"))
        }
    }
}
