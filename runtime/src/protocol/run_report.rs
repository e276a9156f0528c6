//! What a run did. These types are also stored, in the state directory, so a new field needs a default.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a run did, failed or not. Lines of its text that hold a secret are blanked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunReport {
    /// What was done, in order. Steps that a history replayed are not among them.
    pub steps: Vec<RunStep>,
    /// In order of path. What commands changed is known only with a checkpoint.
    pub changes: Vec<ChangedFile>,
    /// Why the run failed, if it did.
    pub failure: Option<RunFailure>,
    /// The run's number in the log, if it took a checkpoint.
    pub checkpoint: Option<u64>,
    /// Whether the changes were undone as soon as the run had failed.
    pub undone: bool,
    /// What that undo could not take back, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_undone: Vec<String>,
    /// If the run ended at a `<Replan />`: the end of what it printed, for the next round, with secrets masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replan: Option<String>,
    /// The commit that a run on a branch has made. There is none if it changed nothing, or ended at a `<Replan />`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<BranchCommit>,
    /// The files that a run on a branch created and git ignores. They are removed with its worktree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_committed: Vec<String>,
}

/// The commit that a task has made on its branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BranchCommit {
    /// The branch, without `refs/heads/`.
    pub branch: String,
    /// The commit's whole id.
    pub id: String,
    /// How many files it changes.
    pub files: usize,
    /// How many lines it adds.
    pub added: usize,
    /// How many lines it removes.
    pub removed: usize,
}

impl BranchCommit {
    /// That commit on that branch, with its counts.
    pub fn new(branch: impl Into<String>, id: impl Into<String>, files: usize, added: usize, removed: usize) -> Self {
        Self { branch: branch.into(), id: id.into(), files, added, removed }
    }
}

/// One thing that a run did to the world.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunStep {
    /// Counts the steps of a run from 1.
    #[serde(default)]
    pub id: usize,
    /// The line of the document that leads to it, as in its action.
    #[serde(default)]
    pub line: usize,
    /// What sort of thing.
    pub kind: StepKind,
    /// The path, command, URL or prompt. Pass it through `visible` before showing it.
    pub subject: String,
    /// A command's exit status, if it came to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    /// How long a command ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Whether it was carried out to its end, whatever a command's status.
    pub finished: bool,
}

impl RunStep {
    /// A step that is starting.
    pub fn new(kind: StepKind, subject: impl Into<String>) -> Self {
        Self { id: 0, line: 0, kind, subject: subject.into(), status: None, seconds: None, finished: false }
    }
}

/// The sorts of [`RunStep`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// Creates, replaces or edits a file.
    Write,
    /// Renames a file.
    Move,
    /// Deletes a file.
    Delete,
    /// Runs a command.
    Command,
    /// Starts a daemon.
    Daemon,
    /// Fetches a URL.
    Fetch,
    /// Prompts an agent.
    Prompt,
}

impl fmt::Display for StepKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Write => "write",
            Self::Move => "move",
            Self::Delete => "delete",
            Self::Command => "run",
            Self::Daemon => "start",
            Self::Fetch => "fetch",
            Self::Prompt => "prompt",
        })
    }
}

/// A file, link or directory that a run changed, or that an undo will.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedFile {
    /// From the working directory. A directory's ends in `/`.
    pub path: String,
    /// What happened to it.
    pub change: ChangeKind,
}

impl ChangedFile {
    /// That change to that path.
    pub fn new(path: impl Into<String>, change: ChangeKind) -> Self {
        Self { path: path.into(), change }
    }
}

/// What happened to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// There was nothing there before.
    Created,
    /// Its content, mode, target or type is another.
    Modified,
    /// There is nothing there any more.
    Deleted,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Created => "created",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        })
    }
}

/// Why and where a run failed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunFailure {
    /// The cause.
    pub message: String,
    /// The document or component, if the failure has a place.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// In characters, counted from 1.
    pub column: Option<usize>,
    /// The end of the last command's output, both streams together, if that command did not succeed.
    pub output: Option<String>,
}
