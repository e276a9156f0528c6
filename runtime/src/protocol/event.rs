//! What an invocation tells its host while it runs.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, Evaluation, RunStep};
use crate::base::{Diagnostic, Refusal};

/// Something that happened in an invocation. Events arrive in order. Each serialises to an object with a `type`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of the rendered document.
    Output(String),
    /// The next piece of a command's standard error.
    Stderr(String),
    /// The check found something that does not stop the run.
    Warning(Box<Diagnostic>),
    /// The history holds earlier work. The events that follow repeat it, but it is not done again.
    Replaying,
    /// Planning is about to do this. A document with an embedded `<Plan>` reports no phases.
    Phase(Phase),
    /// Content that has cleared the secret gate and been committed. Only a verbose job reports it.
    Detail(Detail),
    /// An agent finished a turn, at this cost if it says.
    Turn(Option<Usage>),
    /// A `<Test>` ended.
    Test(Box<TestReport>),
    /// A history replayed an agent's turn, which cost this if that was recorded.
    ReplayedTurn(Option<Usage>),
    /// The run is taking its checkpoint, which the first time in a large repository takes a moment.
    Checkpointing,
    /// A run is about to do this. Only a job with a report or a checkpoint tells its steps.
    Step(Box<RunStep>),
    /// The last step has ended.
    StepEnded(Box<RunStep>),
    /// Something that the user should be told about the checkpoint or the session. The job goes on.
    Notice(String),
}

/// A stage of planning, with its count from 1. It holds no content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The agent is working on this draft.
    Drafting(u32),
    /// This information request is being answered.
    Request(u32),
    /// This draft is being checked.
    Checking(u32),
    /// The agent is making this repair to the current draft.
    Repairing(u32),
    /// This draft is with its reviewer.
    Reviewing(u32),
    /// The agent is saying why no draft passed.
    Explaining,
    /// The check command is running on the project as it is.
    TestingProject,
    /// The check command is running on the changes of this draft.
    TestingDraft(u32),
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, count, budget) = match *self {
            Self::Drafting(count) => ("Writing draft", count, Budget::Drafts),
            Self::Request(count) => ("Information request", count, Budget::Requests),
            Self::Checking(count) => ("Checking draft", count, Budget::Drafts),
            Self::Repairing(count) => ("Repair", count, Budget::Repairs),
            Self::Reviewing(count) => ("Reviewing draft", count, Budget::Drafts),
            Self::TestingDraft(count) => ("Running the check command on draft", count, Budget::Drafts),
            Self::TestingProject => return formatter.write_str("Running the check command on the project as it is"),
            Self::Explaining => return formatter.write_str("Asking why no draft passed its check"),
        };
        write!(formatter, "{name} {count} of {}", budget.limit())
    }
}

/// The content of a stage of planning. Pass it through `visible` before showing it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Detail {
    /// An information request, and its result or refusal.
    Request(Arc<str>, Result<Arc<Evaluation>, Refusal>),
    /// A draft.
    Draft(Arc<str>),
    /// What the check of the last draft found.
    Diagnostics(Vec<Diagnostic>),
}

/// Tokens used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read by the model, cached ones included.
    pub input_tokens: u64,
    /// Tokens written by the model.
    pub output_tokens: u64,
}

impl Usage {
    /// Usage with those counts.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens }
    }
}

/// How a `<Test>` went.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TestReport {
    /// Its `name`, or else its line.
    pub name: String,
    /// What stopped it, if it failed.
    pub failure: Option<Diagnostic>,
}
