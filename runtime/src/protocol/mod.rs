//! What passes between evaluation and the world: effects, events, questions, profiles and budgets.

mod budget;
mod check_command;
mod effect;
mod evaluation;
mod event;
mod event_json;
mod limits;
mod preview;
mod profile;
mod question;
mod report;
mod review_schema;
mod revision;
mod run_report;
mod world;

pub use budget::{Budget, Ledger};
pub use check_command::{CheckEnding, CheckRequest, CheckResult};
pub use effect::{
    ChangeRequest, Command, CommandMode, CommandOutput, Directory, Fetch, Id, InspectRequest, ListRequest, Read,
    ReadRequest, Response, Scope, Speaker, SyntaxRequest, Turn, Variation, Write, WriteRequest,
};
pub use evaluation::{CAPTURE_FORMAT, Evaluation, FileSize, Observation};
pub use event::{Detail, Event, Phase, TestReport, Usage};
pub use limits::{Limits, expiry};
pub use preview::{FileStep, Preview, Uncertainty, UnknownChange};
pub use profile::{Capability, Profile, Selection};
pub use question::{Action, ActionKind, Answer, Decision, Foreseen, Part, Question, Review};
pub use report::Report;
pub(crate) use review_schema::review_schema;
pub use revision::Revision;
pub use run_report::{BranchCommit, ChangeKind, ChangedFile, RunFailure, RunReport, RunStep, StepKind};
pub use world::{
    AgentEffects, AskEffects, Bookkeeping, ChangeEffects, ControlEffects, EffectResult, ListEffects, LiveWorld,
    ProcessEffects, ReadEffects, WideChangeEffects, World, WriteEffects,
};
