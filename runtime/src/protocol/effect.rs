//! What each effect asks for, and what it is answered with. `history` gives each its recorded form.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Limits, Selection};
use crate::files::{
    AccessPolicy, Change, FileChange, GitQuery, LineRange, Patterns, Search, WideChange, WorkspacePath,
};
use crate::shell;

/// Names a Plan, conversation, command or temporary directory within one run.
pub type Id = u32;

/// The `<TempDir>` in which an effect happens. `None` is the workspace.
pub type Directory = Option<Arc<Path>>;

#[derive(Debug)]
pub struct ReadRequest {
    pub read: Read,
    pub access: AccessPolicy,
    pub directory: Directory,
}

#[derive(Debug, Clone)]
pub enum Read {
    File { path: WorkspacePath, lines: Option<LineRange>, optional: bool },
    Outline { path: WorkspacePath, lines: Option<LineRange>, optional: bool },
    Glob { patterns: Patterns, sizes: bool },
    Grep(Search),
    Git(Box<GitQuery>),
}

#[derive(Debug)]
pub struct SyntaxRequest {
    pub names: Option<Vec<String>>,
    /// Set in generated text.
    pub selection: Option<Selection>,
    /// If so, the components in hidden files are left out.
    pub is_for_agent: bool,
}

#[derive(Debug, Clone)]
pub struct ChangeRequest {
    pub change: Change,
    pub access: AccessPolicy,
    pub directory: Directory,
}

/// Asks which paths a wide change comes to, with a document's own authority.
#[derive(Debug)]
pub struct ListRequest {
    pub change: WideChange,
    /// Files that earlier steps will have written by then. They are listed too, unless the change leaves out what git
    /// ignores and git would ignore them.
    pub planned: Vec<String>,
    pub directory: Directory,
}

/// Asks what is at some paths, in order to change them or to compare them. It is never recorded.
#[derive(Debug)]
pub struct InspectRequest {
    pub paths: Vec<WorkspacePath>,
    /// How much content to read in all. Past that, files are only measured.
    pub max_bytes: u64,
    /// Whether to make do with a read and a glob where the provider cannot inspect.
    pub is_essential: bool,
    pub access: AccessPolicy,
    pub directory: Directory,
}

impl InspectRequest {
    /// What a preview or a change reads at most.
    pub const MAX_BYTES: u64 = 256 << 20;

    /// With a document's own authority, in the workspace.
    pub fn new(paths: Vec<WorkspacePath>, max_bytes: u64) -> Self {
        Self { paths, max_bytes, is_essential: false, access: AccessPolicy::default(), directory: None }
    }
}

/// A change as the files provider gets it.
#[derive(Debug)]
pub struct WriteRequest {
    /// As the element has it, for messages.
    pub path: WorkspacePath,
    pub write: Write,
    pub access: AccessPolicy,
    pub directory: Directory,
}

#[derive(Debug)]
pub enum Write {
    Exactly(FileChange),
    /// Replaces whatever is there, where that is not known.
    Text(Arc<str>),
    /// Removes whatever is there, likewise.
    Removal,
    /// Moves a directory, all of whose entries have been moved, to this path.
    EmptyDirectory(WorkspacePath),
}

/// Generated text to evaluate as a child coroutine, under limits. Only its closed outcome is ever seen.
#[derive(Debug)]
pub struct Scope {
    /// The Plan whose information request this is, if any.
    pub plan: Option<Id>,
    pub text: Arc<str>,
    pub selection: Selection,
    pub limits: Limits,
    pub directory: Directory,
}

#[derive(Debug)]
pub struct Turn {
    pub conversation: Id,
    pub speaker: Speaker,
    pub prompt: String,
    /// For the first turn of a later round: what is said instead, if the last round's conversation can go on.
    pub follow_up: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Speaker {
    PlanWriter,
    Worker { agent: Option<String>, directory: Directory, timeout: Option<Duration> },
}

#[derive(Debug)]
pub struct Fetch {
    pub url: String,
    pub head_only: bool,
    /// Whether a status outside 200-299 is a refusal, which a history tries again, and not a result.
    pub must_succeed: bool,
    pub headers: Vec<(String, String)>,
    pub timeout: Option<Duration>,
}

#[derive(Debug, Clone)]
pub struct Command {
    pub id: Id,
    pub language: String,
    /// The block with its values in place, for people and for histories. It is never run.
    pub code: String,
    pub invocation: shell::Command,
    pub directory: Directory,
    pub timeout: Option<Duration>,
    pub mode: CommandMode,
    /// Whether output that is not UTF-8 is refused, because it goes on to a file, a path or a command.
    pub needs_exact_output: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandMode {
    Printed,
    /// Nobody reads its standard output.
    Silent,
    /// Its status is bound, so no status is a failure.
    Captured,
    Daemon,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Debug, Clone)]
pub enum CommandOutput {
    Stdout(String),
    Stderr(String),
    /// The last. A command that a signal ended has the status 128 + N.
    Exit(i32),
}

/// What JavaScript took from outside its source and bindings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Variation {
    /// Clock readings and random seeds in order, each with how often it came in a row.
    pub draws: Vec<(f64, u64)>,
    pub timed_out: bool,
}
