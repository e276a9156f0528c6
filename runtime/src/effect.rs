//! The one seam between evaluation and the world. `history` gives each effect its serialised form.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::check::Report;
use crate::eval::shell;
use crate::event::Event;
use crate::failure::{Failure, Fault};
use crate::files::{LineRange, Patterns, Search, Terms, WorkspacePath};
use crate::generated::{Evaluation, Limits, Observation, Selection};
use crate::plan::Budget;
use crate::question::{Answer, Question};
use crate::vocabulary::Vocabulary;

/// Whatever answers effects: the actors, or the recorder around them.
#[async_trait(?Send)]
pub trait World {
    async fn perform(&self, effect: Effect) -> Result<Outcome, Fault>;
}

impl dyn World + '_ {
    /// Performs an effect whose outcome is known to hold a `T`.
    pub async fn get<T: TryFrom<Outcome, Error = Failure>>(&self, effect: Effect) -> Result<T, Fault> {
        Ok(self.perform(effect).await?.try_into()?)
    }
}

/// Names a Plan, conversation, command or temporary directory within one run.
pub type Id = u32;

/// The `<TempDir>` in which an effect happens. `None` is the workspace.
pub type Directory = Option<Arc<Path>>;

#[derive(Debug)]
pub enum Effect {
    Report(Event),
    Vocabulary,
    /// `selection` is set in generated text.
    Syntax {
        names: Option<Vec<String>>,
        selection: Option<Selection>,
    },
    Read {
        read: Read,
        terms: Terms,
        directory: Directory,
    },
    Change {
        change: Change,
        terms: Terms,
        directory: Directory,
    },
    /// Notes that generated text is about to be evaluated in place.
    Admit {
        text: Arc<str>,
        selection: Selection,
    },
    Scope(Scope),
    /// Opens or closes a stretch of authorship, which is always gated. Stretches nest.
    Authoring(bool),
    BeginPlan {
        plan: Id,
        prompt: Arc<str>,
        selection: Selection,
    },
    Spend {
        plan: Id,
        budget: Budget,
    },
    EndPlan(Id),
    Turn(Turn),
    EndConversation(Id),
    Check(Arc<str>),
    /// `given` is an answer from `<Answers>`, which only needs validating.
    Ask {
        question: Box<Question>,
        given: Option<serde_json::Value>,
    },
    Fetch(Fetch),
    TempDir(Id),
    Start(Box<Command>),
    NextOutput(Id),
    /// Ends a command or removes a temporary directory.
    Release(Id),
    /// Asks how this JavaScript went last time, if a history has it next.
    Recall {
        code: Arc<str>,
    },
    /// Notes how JavaScript went in a way that could differ next time.
    Vary {
        code: Arc<str>,
        variation: Variation,
    },
}

#[derive(Debug, Clone)]
pub enum Read {
    File(WorkspacePath, Option<LineRange>),
    Glob(Patterns),
    Grep(Search),
}

#[derive(Debug)]
pub enum Change {
    Write(WorkspacePath, String),
    Delete(WorkspacePath),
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandMode {
    Printed,
    /// Nobody reads its standard output.
    Silent,
    /// Its status is bound, so no status is a failure.
    Captured,
    Daemon,
}

/// Declares [`Outcome`], and lets each variant's payload be taken out of it by its type.
macro_rules! outcomes {
    ($($(#[$doc:meta])* $variant:ident($payload:ty),)*) => {
        #[derive(Debug, Clone, Serialize)]
        #[serde(untagged)]
        pub enum Outcome {
            $($(#[$doc])* $variant($payload),)*
        }

        $(impl TryFrom<Outcome> for $payload {
            type Error = Failure;

            fn try_from(outcome: Outcome) -> Result<Self, Failure> {
                match outcome {
                    Outcome::$variant(payload) => Ok(payload),
                    _ => Err(Failure::Unexpected(concat!("an effect did not end as ", stringify!($variant)).into())),
                }
            }
        })*
    };
}

outcomes! {
    Done(()),
    Text(Arc<str>),
    Observed(Arc<Observation>),
    Evaluated(Arc<Evaluation>),
    Checked(Report),
    Answered(Answer),
    Fetched(Response),
    Output(CommandOutput),
    /// The count so far, or `None` if the budget was already spent.
    Spent(Option<u32>),
    Vocabulary(Arc<Vocabulary>),
    Recalled(Option<Variation>),
}

impl Outcome {
    pub const DONE: Self = Self::Done(());
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Debug, Clone, Serialize)]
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
