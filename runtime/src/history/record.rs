//! A record: one step of a run, as a typed request and how it ended.

use serde::{Deserialize, Serialize};

use super::format::{self, Request};
use super::gate::{self, Inspect};
use crate::base::{Failure, Refusal};
use crate::protocol::Selection;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Step<R: Request> {
    coroutine: String,
    seq: usize,
    pub request: R,
    #[serde(flatten)]
    pub ending: Ending<R::Result>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending<T> {
    Result(T),
    Refusal(Refusal),
}

impl<R: Request> Step<R> {
    pub fn new(seq: usize, request: R, outcome: Result<R::Result, Refusal>) -> Self {
        let coroutine = if R::IS_CHILD_COROUTINE { format!("root/{seq}") } else { "root".into() };
        Self { coroutine, seq, request, ending: outcome.map_or_else(Ending::Refusal, Ending::Result) }
    }

    pub fn outcome(&self) -> Result<&R::Result, &Refusal> {
        match &self.ending {
            Ending::Result(result) => Ok(result),
            Ending::Refusal(refusal) => Err(refusal),
        }
    }
}

/// What can be asked of a step of any kind.
pub(super) trait AnyStep {
    fn seq(&self) -> usize;
    fn is_refusal(&self) -> bool;
    fn authority(&self) -> Option<&Selection>;
    fn weight(&self) -> usize;
    /// Takes it through the secret gate.
    fn inspect(&self) -> Result<(), Failure>;
}

impl<R: Request> AnyStep for Step<R> {
    fn seq(&self) -> usize {
        self.seq
    }

    fn is_refusal(&self) -> bool {
        self.outcome().is_err()
    }

    fn authority(&self) -> Option<&Selection> {
        self.request.authority()
    }

    fn weight(&self) -> usize {
        self.request.weight() + self.outcome().map_or(0, Inspect::weight)
    }

    fn inspect(&self) -> Result<(), Failure> {
        gate::serialised(&self.request, R::PLACES.request)?;
        match &self.ending {
            Ending::Result(result) => result.inspect(R::PLACES.result),
            Ending::Refusal(refusal) => gate::text(&refusal.message, "an error message"),
        }
    }
}

/// A request whose steps are a variant of [`Record`].
pub(super) trait Recorded: Request {
    fn into_record(step: Step<Self>) -> Record;
    fn in_record(record: &Record) -> Option<&Step<Self>>;
}

macro_rules! records {
    ($($kind:ident),*) => {
        /// Each variant is named after its request in [`format`], and gives a line its `type`.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub(super) enum Record {
            $($kind(Step<format::$kind>),)*
        }

        impl Record {
            pub fn step(&self) -> &dyn AnyStep {
                match self {
                    $(Self::$kind(step) => step,)*
                }
            }
        }

        $(impl Recorded for format::$kind {
            fn into_record(step: Step<Self>) -> Record {
                Record::$kind(step)
            }

            fn in_record(record: &Record) -> Option<&Step<Self>> {
                if let Record::$kind(step) = record { Some(step) } else { None }
            }
        })*
    };
}

records! {
    PlanStarted, Briefing, PlanInformation, AgentTurn, Usage, Check, Preview, CheckCommand, Answer, Generated, Evaluation,
    Syntax, FileRead, FileOutline, Glob, Grep, GitRead,
    FileList, ChangeStarted, FileWrite, FileDelete, FileEdit, FileCreate, FileMove, FilesSeen,
    Fetch, TempDir, CommandStarted, Command, Daemon, Release,
    Script, Retry, Close
}
