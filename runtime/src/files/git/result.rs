//! What a read of git's history yields.

use serde::{Deserialize, Serialize};

use crate::files::Excerpt;
use crate::secrets;

/// What a read of git's history yields. A provider gets one from its [`GitCollector`](super::GitCollector).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitResult {
    pub(crate) value: GitValue,
    /// Lines of a file that the gate must judge by that file's name and their place in it, which a patch does not show.
    pub(crate) suspect: Option<Box<Excerpt>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub(crate) enum GitValue {
    Diff(String),
    Log(Vec<Commit>),
    Show(String),
}

/// One entry of a `<Git.Log>`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Commit {
    /// In full.
    pub id: String,
    /// When its author made it, in ISO 8601.
    pub date: String,
    /// The first paragraph of its message, on one line.
    pub subject: String,
    /// The rest of its message.
    pub body: String,
    /// The files that it changed. A renamed one is there under both names.
    pub paths: Vec<String>,
    /// Its changes, if they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

impl Commit {
    /// A commit with no files yet.
    pub fn new(id: String, date: String, subject: String, body: String) -> Self {
        Self { id, date, subject, body, ..Self::default() }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.subject, &self.body].into_iter().chain(&self.paths).chain(&self.patch).map(String::as_str)
    }
}

impl GitResult {
    /// The patch, the counts or the file's text. A log has none.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            GitValue::Diff(text) | GitValue::Show(text) => Some(text),
            GitValue::Log(_) => None,
        }
    }

    /// The commits of a log.
    pub fn commits(&self) -> &[Commit] {
        if let GitValue::Log(commits) = &self.value { commits } else { &[] }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.value {
            GitValue::Diff(_) => "Git.Diff",
            GitValue::Log(_) => "Git.Log",
            GitValue::Show(_) => "Git.Show",
        }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.text().into_iter().chain(self.commits().iter().flat_map(Commit::texts))
    }
}

impl From<GitValue> for GitResult {
    fn from(value: GitValue) -> Self {
        Self { value, suspect: None }
    }
}

/// For a file as it was in a commit.
impl From<Excerpt> for GitResult {
    fn from(excerpt: Excerpt) -> Self {
        let suspect = is_suspect(&excerpt).then(|| Box::new(excerpt.clone()));
        Self { value: GitValue::Show(excerpt.text), suspect }
    }
}

pub(super) fn is_suspect(Excerpt { text, origin }: &Excerpt) -> bool {
    origin.key_material.is_some() || !matches!(secrets::scan(text, Some(&origin.path)), Ok(None))
}
