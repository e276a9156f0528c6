//! The result of evaluating generated text, and its one encoding.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::base::{Meter, Refusal};
use crate::files::{
    Commit, Definition, Enclosing, Excerpt, FileOutline, GitResult, GitValue, Listed, Match, MatchCount, Search,
    Summary,
};

/// The version of the encoding below. A history recorded under another is stale.
pub const CAPTURE_FORMAT: u32 = 1;

/// What generated text found and rendered. Its compact JSON is what an agent receives and what a bound counts.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evaluation {
    /// One for each read, in order, captured or not.
    #[schemars(with = "Vec<Encoded<serde_json::Value>>")]
    pub observations: Vec<Observation>,
    /// The rendered text.
    pub output: String,
}

/// What one read found.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "Decoded")]
#[non_exhaustive]
pub enum Observation {
    /// The text of a file.
    File(Excerpt),
    /// The paths that matched.
    Glob(Vec<String>),
    /// The lines that matched.
    Grep(Vec<Match>),
    /// Documentation.
    Syntax(String),
    /// An `optional` file does not exist. It is encoded as a `File` whose value is null.
    MissingFile,
    /// The files that matched a Glob with `sizes`. It is encoded as a `Glob`.
    Sizes(Vec<FileSize>),
    /// The definitions in a file. It is encoded as a `File` whose value is a list.
    Outline(FileOutline),
    /// The files that matched a Grep with `files`. It is encoded as a `Grep`.
    Counts(Vec<MatchCount>),
    /// The definitions that matched a Grep with `enclosing`. It is encoded as a `Grep`.
    Enclosing(Vec<Enclosing>),
    /// What a `<Git.Diff>`, a `<Git.Log>` or a `<Git.Show>` found.
    Git(GitResult),
}

/// One file of a Glob with `sizes`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileSize {
    /// Relative to the workspace.
    pub path: String,
    /// Its length.
    pub bytes: u64,
}

impl FileSize {
    /// A file of that length.
    pub fn new(path: String, bytes: u64) -> Self {
        Self { path, bytes }
    }
}

impl Evaluation {
    /// Roughly its size in bytes.
    pub(crate) fn weight(&self) -> usize {
        self.output.len() + self.observations.iter().map(Observation::weight).sum::<usize>()
    }

    pub(crate) fn encoded(&self) -> String {
        // With room for syntax and escapes, most results need a single allocation.
        let mut encoded = Vec::with_capacity(self.weight() * 9 / 8 + 128);
        serde_json::to_writer(&mut encoded, self)
            .ok()
            .and_then(|()| String::from_utf8(encoded).ok())
            .unwrap_or_default()
    }
}

impl Observation {
    /// The result of `search`, from what a provider gave for it.
    #[doc(hidden)]
    pub fn of_search(search: &Search, matches: Vec<Match>) -> Self {
        if search.listed == Listed::Lines {
            return Self::Grep(matches);
        }
        let (mut files, mut definitions) = (Vec::new(), Vec::new());
        for summary in matches.into_iter().filter_map(|found| found.summary) {
            match *summary {
                Summary::File(file) => files.push(file),
                Summary::Definition(definition) => definitions.push(definition),
            }
        }
        if search.listed == Listed::Files { Self::Counts(files) } else { Self::Enclosing(definitions) }
    }

    /// The value that `as` binds.
    pub(crate) fn into_value(self) -> serde_json::Value {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => text.into(),
            Self::Glob(paths) => paths.into(),
            Self::Grep(matches) => serde_json::json!(matches),
            Self::Git(result) => serde_json::json!(result.value),
            Self::MissingFile => serde_json::Value::Null,
            Self::Sizes(files) => serde_json::json!(files),
            Self::Outline(outline) => serde_json::json!(outline.definitions),
            Self::Counts(files) => serde_json::json!(files),
            Self::Enclosing(definitions) => serde_json::json!(definitions),
        }
    }

    /// What it renders as without `as`. A list renders as nothing.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => Some(text),
            Self::Git(result) => result.text(),
            _ => None,
        }
    }

    /// Charges for its encoding. Measuring a text is several times faster than encoding it.
    pub(crate) fn charge(&self, meter: &mut Meter) -> Result<(), Refusal> {
        match self {
            Self::Git(_) => return meter.charge_encoded(self),
            Self::File(_) => meter.charge_encoded(&Self::File(Excerpt::from_nowhere(String::new()))),
            Self::Syntax(_) => meter.charge_encoded(&Self::Syntax(String::new())),
            _ => meter.charge_encoded(self),
        }?;
        meter.charge_text(self.text().unwrap_or_default())
    }

    /// Roughly its size in bytes.
    pub(crate) fn weight(&self) -> usize {
        match self {
            Self::File(Excerpt { text, .. }) | Self::Syntax(text) => text.len(),
            Self::Glob(paths) => paths.iter().map(String::len).sum(),
            Self::Grep(matches) => matches.iter().flat_map(Match::lines).map(|(_, line)| 32 + line.len()).sum(),
            Self::Git(result) => result.texts().map(str::len).sum(),
            Self::MissingFile => 0,
            Self::Outline(outline) => outline.definitions.iter().map(|found| 48 + found.name.len()).sum(),
            Self::Counts(files) => files.iter().map(|file| 24 + file.path.len()).sum(),
            Self::Enclosing(definitions) => definitions.iter().map(|found| 128 + found.text.len()).sum(),
            Self::Sizes(files) => files.iter().map(|file| file.path.len()).sum(),
        }
    }
}

/// What one read found.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Observation")]
struct Encoded<T> {
    /// `File`, `Glob`, `Grep`, `Git.Diff`, `Git.Log`, `Git.Show` or `Syntax`.
    name: &'static str,
    /// What `as` would bind.
    value: T,
}

/// Where an excerpt came from is for the gate, and is no part of a result.
impl Serialize for Observation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::File(excerpt) => Encoded { name: "File", value: &excerpt.text }.serialize(serializer),
            Self::MissingFile => Encoded { name: "File", value: () }.serialize(serializer),
            Self::Glob(value) => Encoded { name: "Glob", value }.serialize(serializer),
            Self::Sizes(value) => Encoded { name: "Glob", value }.serialize(serializer),
            Self::Grep(value) => Encoded { name: "Grep", value }.serialize(serializer),
            Self::Outline(outline) => Encoded { name: "File", value: &outline.definitions }.serialize(serializer),
            Self::Counts(value) => Encoded { name: "Grep", value }.serialize(serializer),
            Self::Enclosing(value) => Encoded { name: "Grep", value }.serialize(serializer),
            Self::Git(result) => Encoded { name: result.name(), value: &result.value }.serialize(serializer),
            Self::Syntax(value) => Encoded { name: "Syntax", value }.serialize(serializer),
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "name", content = "value")]
enum Decoded {
    File(Option<Content>),
    Glob(Listing),
    Grep(Found),
    Syntax(String),
    #[serde(rename = "Git.Diff")]
    GitDiff(String),
    #[serde(rename = "Git.Log")]
    GitLog(Vec<Commit>),
    #[serde(rename = "Git.Show")]
    GitShow(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Listing {
    Paths(Vec<String>),
    Sizes(Vec<FileSize>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Outline(Vec<Definition>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Found {
    Lines(Vec<Match>),
    Counts(Vec<MatchCount>),
    Enclosing(Vec<Enclosing>),
}

impl From<Decoded> for Observation {
    fn from(decoded: Decoded) -> Self {
        match decoded {
            Decoded::File(Some(Content::Text(text))) => Self::File(Excerpt::from_nowhere(text)),
            Decoded::File(Some(Content::Outline(definitions))) => Self::Outline(FileOutline::from_nowhere(definitions)),
            Decoded::File(None) => Self::MissingFile,
            Decoded::Glob(Listing::Paths(paths)) => Self::Glob(paths),
            Decoded::Glob(Listing::Sizes(files)) => Self::Sizes(files),
            Decoded::Grep(Found::Lines(matches)) => Self::Grep(matches),
            Decoded::Grep(Found::Counts(files)) => Self::Counts(files),
            Decoded::Grep(Found::Enclosing(definitions)) => Self::Enclosing(definitions),
            Decoded::Syntax(text) => Self::Syntax(text),
            Decoded::GitDiff(patch) => Self::Git(GitValue::Diff(patch).into()),
            Decoded::GitLog(commits) => Self::Git(GitValue::Log(commits).into()),
            Decoded::GitShow(text) => Self::Git(GitValue::Show(text).into()),
        }
    }
}
