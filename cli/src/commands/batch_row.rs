//! What a batch says of each of its tasks. The comments here are the schema's descriptions.

use std::ops::Not;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;
use xmd_actors::ErrorCode;
use xmd_actors::agents::Usage;
use xmd_actors::questions::{CheckEnding, Review};
use xmd_actors::report::{BranchCommit, RunReport};
use xmd_actors::workflow::Cost;

use crate::base::{Ending, complain, delivery};

/// How a task of a batch ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "BatchStatus")]
pub enum Status {
    /// Its Plan has run, or the agent found nothing left to do.
    Done,
    /// It has a Plan, which the batch was not to run.
    Approved,
    /// It ended in good order, but with no Plan to run.
    Stopped,
    /// It failed, or was interrupted.
    Failed,
}

/// The line that `--batch` and `--each` print for a task when it ends.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BatchRow")]
pub struct Row {
    /// The `id` or the number of its line, or its directory as `--each` was given it.
    pub id: Json,
    pub status: Status,
    /// The last Plan that was approved.
    pub plan: Option<String>,
    /// The text of that Plan's lock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<String>,
    /// The information requests of all its rounds.
    pub requests: u32,
    /// The cause and the next step, for a person.
    pub error: Option<String>,
    /// What went wrong. Decide by this, never by `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<ErrorCode>,
    #[serde(flatten)]
    pub task: Option<Box<TaskRow>>,
    /// What is shown on standard error beside it.
    #[serde(skip)]
    pub details: Vec<String>,
}

/// What a row also has under `--each` or `--run`.
#[derive(Default, Serialize, JsonSchema)]
pub struct TaskRow {
    /// The task's directory.
    pub directory: String,
    /// The name under which the task is kept there.
    pub session: Option<String>,
    /// Whether an earlier command had done all that was asked.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub earlier: bool,
    /// The commit on its branch, if it made one.
    pub commit: Option<BranchCommit>,
    /// How many files it changed, or its Plan would.
    pub files: Option<usize>,
    /// How many lines it added and removed, if that is known.
    pub lines: Option<Lines>,
    /// How the check command went on its last draft.
    pub check: Option<CheckEnding>,
    /// The tokens of its planning, if the agent reports them.
    pub usage: Option<Usage>,
    /// The end of what its failed command printed.
    pub output: Option<String>,
    /// What else the person should know.
    pub notes: Vec<String>,
    /// A command to look at the task or to take it back.
    pub next: Option<String>,
}

/// Counts of lines.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Lines {
    pub added: usize,
    pub removed: usize,
}

impl Row {
    pub fn new(id: Json) -> Self {
        let (plan, lock, error, code, task, details) = Default::default();
        Self { id, status: Status::Approved, plan, lock, requests: 0, error, code, task, details }
    }

    pub fn end_with(&mut self, ending: &Ending) {
        self.status = if ending.status() == 3 { Status::Stopped } else { Status::Failed };
        self.error = Some(ending.message());
        self.code = Some(ending.error().code);
    }

    pub fn is_unchanged(&self) -> bool {
        self.status == Status::Done && self.task.as_ref().is_some_and(|it| it.commit.is_none() && it.files == Some(0))
    }

    pub fn add_cost(&mut self, cost: Cost) {
        self.requests += cost.requests;
        if let (Some(task), Some(usage)) = (&mut self.task, cost.usage) {
            let total = task.usage.get_or_insert_default();
            total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
            total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
        }
    }

    /// For a row that could not be printed. A Plan with a session is kept there.
    pub fn rescue(&self) {
        if let Some(plan) = self.plan.as_ref().filter(|_| self.task.is_none()) {
            complain(&format!("plan {} was not printed. {}", self.id, delivery::rescue(plan, self.lock.as_deref())));
        }
    }
}

impl TaskRow {
    pub fn note_review(&mut self, review: &Review) {
        self.check = review.check.as_ref().map(|check| check.ending);
        let mut lines = Lines::default();
        for (added, removed) in review.preview.changes.iter().filter_map(|change| change.line_counts()) {
            lines.added += added;
            lines.removed += removed;
        }
        self.files = Some(review.preview.changes.len());
        self.lines = Some(lines);
    }

    pub fn note_commit(&mut self, commit: BranchCommit) {
        self.files = Some(commit.files);
        self.lines = Some(Lines { added: commit.added, removed: commit.removed });
        self.commit = Some(commit);
    }

    pub fn note_output(&mut self, report: &RunReport) {
        self.output = report.failure.as_ref().and_then(|failure| failure.output.clone());
    }
}
