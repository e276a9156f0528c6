//! What a run asks of a person: an `<Elicit>`, or the review of a draft.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CheckResult, Preview, Revision, review_schema};
use crate::base::{Diagnostic, Schema};

/// A question. Its text comes from documents and models, so pass it through `visible` before showing it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Question {
    /// What is asked. For a review it holds the draft.
    pub message: String,
    /// The JSON Schema (draft-07) that the answer must pass.
    pub schema: serde_json::Value,
    /// Present when the question is the review of a draft.
    pub review: Option<Review>,
    /// The `as` of its `<Elicit>`.
    pub name: Option<String>,
}

impl Question {
    /// An ordinary question.
    pub fn new(message: impl Into<String>, schema: serde_json::Value) -> Self {
        Self { message: message.into(), schema, review: None, name: None }
    }

    /// Checks an answer against the schema, and says in words what is wrong with it.
    pub fn validate(&self, answer: &serde_json::Value) -> Result<(), String> {
        match self.review.as_ref().and_then(review_schema::compiled).filter(|compiled| compiled.json == self.schema) {
            Some(compiled) => compiled.validate(answer),
            None => Schema::compile(&self.schema)?.validate(answer),
        }
    }
}

/// A question that a document is sure to ask, as it is known before the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Foreseen<'a> {
    /// An `<Elicit>`, with its `as`.
    Elicit(Option<&'a str>),
    /// The review of a `<Plan>`.
    Review,
}

/// A draft under review. Its answer is a [`Decision`].
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    /// The exact source.
    pub draft: String,
    /// Which draft this is, counted from 1.
    pub number: u32,
    /// The text that the last review of this Plan showed.
    pub previous: Option<String>,
    /// How its effect differs from that of `previous`, unless one of them has errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    /// Why the part that the last answer named was not dropped. The draft is then the same as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_dropped: Option<String>,
    /// What the check found. Any error rules out approval.
    pub diagnostics: Vec<Diagnostic>,
    /// What the draft will do when it runs, in document order.
    pub actions: Vec<Action>,
    /// What it will do to each file. Its conflicts are among the diagnostics too.
    pub preview: Preview,
    /// False for the last draft that the budget allows.
    pub can_revise: bool,
    /// How the check command went on the draft's known changes, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckResult>,
}

impl Review {
    /// Makes it the review that comes after `last`.
    #[doc(hidden)]
    pub fn follow(&mut self, last: Option<&Self>) {
        self.previous = last.map(|last| last.draft.clone());
        self.revision = last.and_then(|last| Revision::between(last, self));
    }

    /// Whether the draft passed its check.
    pub fn can_approve(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether the check command ran on it and did not pass. Only a person may approve it then.
    pub fn failed_check_command(&self) -> bool {
        self.check.as_ref().is_some_and(|check| !check.passed())
    }

    /// Whether it would show hidden files to the agent of a later round. Only a person may approve it then.
    pub fn unhides_files(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == Preview::UNHIDES)
    }

    /// Whether it may not be approved unread, for either of those reasons.
    pub fn needs_a_person(&self) -> bool {
        self.failed_check_command() || self.unhides_files()
    }
}

/// One thing that a document does to the world outside it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    /// What sort of thing.
    pub kind: ActionKind,
    /// The path, URL, command or message as it is written. It may span lines.
    pub subject: String,
    /// Whether some of the subject is known only at run time.
    pub computed: bool,
    /// The line of the document that leads to it.
    pub line: usize,
    /// The project's component in which it stands, if not in the document itself.
    pub through: Option<String>,
    /// What else a reviewer should know, in words, such as that it is repeated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The sorts of [`Action`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ActionKind {
    /// Writes a file.
    Write,
    /// Deletes a file.
    Delete,
    /// Runs a command.
    Command,
    /// Fetches a URL.
    Fetch,
    /// Asks the person a question.
    Question,
    /// Prompts an agent, which has tools of its own.
    Prompt,
    /// Evaluates generated text that may write or delete files.
    GeneratedWrite,
    /// Edits a file.
    Edit,
    /// Renames a file.
    Move,
    /// Ends the run, and gives what it printed to the Plan's writer for another round.
    Replan,
}

impl ActionKind {
    /// Whether a [`Preview`] accounts for it.
    pub fn changes_files(self) -> bool {
        match self {
            Self::Write | Self::Edit | Self::Move | Self::Delete | Self::GeneratedWrite => true,
            Self::Command | Self::Fetch | Self::Question | Self::Prompt | Self::Replan => false,
        }
    }
}

impl Action {
    /// An action that stands in the document itself, with nothing computed.
    pub fn new(kind: ActionKind, subject: impl Into<String>, line: usize) -> Self {
        Self { kind, subject: subject.into(), computed: false, line, through: None, notes: Vec::new() }
    }
}

/// The answer to a [`Question`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// A value that passes the question's schema.
    Value(serde_json::Value),
    /// For a review only: the person's own text, to be checked and reviewed in place of the draft.
    Edited(String),
    /// For a review only: a part to leave out. It is recorded as the edit that it comes to.
    Dropped(Part),
}

/// What a reviewer decides. It converts into an [`Answer`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision")]
#[non_exhaustive]
pub enum Decision {
    /// Allowed only for a draft with no error.
    Approve,
    /// Has the agent write another draft. Allowed only while the review can revise.
    #[serde(rename = "Request changes")]
    RequestChanges {
        /// What should change. It may not be blank.
        feedback: String,
    },
    /// Has this text checked and reviewed in place of the draft.
    Edit {
        /// The whole new text.
        draft: String,
    },
    /// Has the draft checked and reviewed without this part. If it cannot be left out, the same draft is reviewed
    /// again, and `not_dropped` says why.
    Drop {
        /// The file or the hunk.
        part: Part,
    },
    /// Ends planning with no Plan.
    Stop,
}

/// What a draft does to one file, or one hunk of that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Part {
    /// The `path` of one of the preview's changes.
    pub path: String,
    /// For a hunk: any of its lines, with three of context, counted from 1 in the file as it is now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Part {
    /// The unchanged lines on each side of a hunk. Changes whose context would touch are one hunk.
    pub const CONTEXT_LINES: usize = 3;

    /// All that is done to the file.
    pub fn file(path: impl Into<String>) -> Self {
        Self { path: path.into(), line: None }
    }

    /// The hunk that covers this line.
    pub fn hunk(path: impl Into<String>, line: usize) -> Self {
        Self { path: path.into(), line: Some(line) }
    }
}

impl Answer {
    /// The decision that it stands for, as the answer to a review.
    pub fn decision(&self) -> Option<Decision> {
        match self {
            Self::Value(value) => Decision::deserialize(value).ok(),
            Self::Edited(draft) => Some(Decision::Edit { draft: draft.clone() }),
            Self::Dropped(part) => Some(Decision::Drop { part: part.clone() }),
        }
    }
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Edit { draft } => Self::Edited(draft),
            Decision::Drop { part } => Self::Dropped(part),
            other => Self::Value(serde_json::json!(other)),
        }
    }
}
