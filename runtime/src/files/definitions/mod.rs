//! Finds the definitions in a text: by its language's grammar, by its headings, or else by its indentation.

mod grammar;
mod headings;
mod indentation;
mod parsed;
mod prefix;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use self::grammar::Grammar;

/// The longest text in which definitions are looked for.
pub(super) const MAX_BYTES: usize = 8 << 20;
const MAX_NAME_BYTES: usize = 100;

/// A function, a type, a section of Markdown or the like.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Definition {
    /// After the name of the definition that it stands in, if any: `Port.depth`.
    pub name: String,
    /// Such as `function`, `class` or `heading`. One that was found by indentation is a `block`.
    pub kind: String,
    /// With the comments, attributes and decorators directly above it.
    pub lines: LineSpan,
    /// The line that its name is taken from.
    #[serde(skip)]
    pub(crate) name_line: usize,
}

/// Consecutive lines, counted from 1. In JSON it is a string that `<File lines>` takes, such as `"120-200"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct LineSpan {
    /// The first of them.
    pub first: usize,
    /// The last of them.
    pub last: usize,
}

impl LineSpan {
    pub(super) fn count(self) -> usize {
        self.last + 1 - self.first
    }
}

impl fmt::Display for LineSpan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}

impl From<LineSpan> for String {
    fn from(span: LineSpan) -> Self {
        span.to_string()
    }
}

impl TryFrom<String> for LineSpan {
    type Error = std::num::ParseIntError;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let (first, last) = written.split_once('-').unwrap_or((&written, ""));
        Ok(Self { first: first.parse()?, last: last.parse()? })
    }
}

/// In the order in which they start, an outer one before those inside it. Once `cancel` has fired they mean nothing.
pub(super) fn find(path: &str, text: &str, cancel: &CancellationToken) -> Vec<Definition> {
    find_in(path, text, None, cancel)
}

/// The same, but it may leave out those that hold none of these `lines`, which are in order.
pub(super) fn find_around(path: &str, text: &str, lines: &[usize], cancel: &CancellationToken) -> Vec<Definition> {
    find_in(path, text, Some(lines), cancel)
}

fn find_in(path: &str, text: &str, wanted: Option<&[usize]>, cancel: &CancellationToken) -> Vec<Definition> {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
    if matches!(extension.as_str(), "md" | "markdown" | "mdx") {
        return headings::find(text);
    }
    let parsed = Grammar::of(&extension, text).and_then(|grammar| parsed::find(grammar, text, wanted, cancel));
    parsed.unwrap_or_else(|| indentation::find(text))
}

/// A name on one line. It is cut between words, because the secret gate would not know the first half of a token.
fn short_name(written: &str) -> String {
    let mut name = String::new();
    for word in written.split_whitespace() {
        if name.len() + word.len() > MAX_NAME_BYTES {
            return name + "…";
        }
        if !name.is_empty() {
            name.push(' ');
        }
        name.push_str(word);
    }
    name
}
