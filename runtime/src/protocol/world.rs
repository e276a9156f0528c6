//! The one seam between evaluation and the world: every effect with its answer, grouped by who serves it.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::{
    Answer, Budget, ChangeRequest, CheckRequest, CheckResult, Command, CommandOutput, Directory, Evaluation, Event,
    Fetch, Id, InspectRequest, ListRequest, Observation, Preview, Question, ReadRequest, Report, Response, Scope,
    Selection, SyntaxRequest, Turn, Usage, Variation, WriteRequest,
};
use crate::base::{EffectError, Failure};
use crate::files::{AgentReads, Lookups, WideChange};

/// The answer of an effect that can be refused.
pub type EffectResult<T> = Result<T, EffectError>;

/// All that a run can reach. The recorder makes one out of a [`LiveWorld`].
pub trait World:
    ReadEffects
    + ListEffects
    + ChangeEffects
    + WideChangeEffects
    + ProcessEffects
    + AgentEffects
    + AskEffects
    + ControlEffects
    + Bookkeeping
{
}

/// What the actors serve.
#[async_trait(?Send)]
pub trait LiveWorld:
    ReadEffects + ListEffects + WriteEffects + ProcessEffects + AgentEffects + AskEffects + ControlEffects
{
    /// What the last turn of an agent cost, if it said.
    fn last_usage(&self) -> Option<Usage>;

    /// Whether the first prompt of a Plan is to describe the project.
    fn briefs(&self) -> bool;

    /// Whether there is a check command that may run. Finding out may take a question to the person.
    async fn has_check_command(&self) -> Result<bool, Failure>;
}

/// All that a read-only request can reach.
#[async_trait(?Send)]
pub trait ReadEffects {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>>;

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>>;

    async fn inspect(&self, request: InspectRequest) -> EffectResult<Lookups>;
}

/// No request can reach this, since it lists hidden files too.
#[async_trait(?Send)]
pub trait ListEffects {
    /// The paths, sorted.
    async fn list(&self, request: ListRequest) -> EffectResult<Vec<String>>;
}

/// The recorder lists the files, and makes an ordinary change to each.
#[async_trait(?Send)]
pub trait WideChangeEffects {
    async fn change_all(&self, change: WideChange, directory: Directory) -> EffectResult<()>;
}

/// What an element asks for. The recorder works out what that comes to, and passes it on as a write.
#[async_trait(?Send)]
pub trait ChangeEffects {
    async fn change(&self, request: ChangeRequest) -> EffectResult<()>;
}

#[async_trait(?Send)]
pub trait WriteEffects {
    async fn write(&self, request: WriteRequest) -> EffectResult<()>;
}

/// Commands, HTTP and temporary directories.
#[async_trait(?Send)]
pub trait ProcessEffects {
    async fn start(&self, command: Box<Command>) -> EffectResult<()>;

    async fn next_output(&self, command: Id) -> EffectResult<CommandOutput>;

    /// Makes a temporary directory, and gives its path.
    async fn temp_dir(&self, directory: Id) -> EffectResult<Arc<str>>;

    /// Ends a command or removes a temporary directory.
    async fn release(&self, held: Id) -> EffectResult<()>;

    async fn fetch(&self, request: Fetch) -> EffectResult<Response>;
}

#[async_trait(?Send)]
pub trait AgentEffects {
    async fn turn(&self, turn: Turn) -> EffectResult<Arc<str>>;

    async fn end_conversation(&self, conversation: Id) -> Result<(), Failure>;
}

#[async_trait(?Send)]
pub trait AskEffects {
    /// `given` is an answer from `<Answers>`, which only needs validating.
    async fn ask(&self, question: Box<Question>, given: Option<Json>) -> EffectResult<Answer>;
}

/// Events, limited scopes, the check of a draft, and budgets.
#[async_trait(?Send)]
pub trait ControlEffects {
    async fn report(&self, event: Event);

    /// Says which line of the root document leads to the next steps.
    fn reach_line(&self, line: usize);

    /// Says which files the next steps are likely to change. Each change is still asked for by itself.
    fn expect_changes(&self, paths: Vec<String>);

    async fn scope(&self, scope: Scope) -> EffectResult<Arc<Evaluation>>;

    async fn check(&self, draft: Arc<str>) -> EffectResult<Report>;

    /// Compares a draft that passed its check with the files, reading only what a request could.
    async fn preview(&self, draft: Arc<str>, reads: AgentReads, directory: &Directory) -> EffectResult<Preview>;

    /// What the first prompt for this Prompt says of the project. It may be empty.
    async fn briefing(&self, prompt: Arc<str>, directory: &Directory) -> EffectResult<Arc<str>>;

    /// Runs the person's check command on a throwaway view, if there is such a command.
    async fn run_check_command(&self, request: CheckRequest) -> EffectResult<Option<CheckResult>>;

    /// Fails if the document was approved, and would now make another change. `own_changes` are the files that a
    /// continued history has changed itself.
    async fn require_approved_change(&self, own_changes: HashSet<String>) -> Result<(), Failure>;

    /// Gives the count so far, or `None` if the budget was already spent.
    async fn spend(&self, plan: Id, budget: Budget) -> Result<Option<u32>, Failure>;

    async fn end_plan(&self, plan: Id) -> Result<(), Failure>;
}

/// What only the recorder needs to hear of. None of it touches the world.
#[async_trait(?Send)]
pub trait Bookkeeping {
    /// Opens a stretch of authorship, which is always gated. Stretches nest.
    fn enter_authorship(&self);

    fn leave_authorship(&self);

    async fn note_plan(&self, prompt: Arc<str>, selection: &Selection) -> EffectResult<()>;

    /// Notes that generated text is about to be evaluated in place.
    async fn note_generated(&self, text: Arc<str>, selection: &Selection) -> EffectResult<()>;

    /// Whether a history still answers the effects.
    fn is_replaying(&self) -> bool;

    /// The own path of each file that the run's elements have changed, in a replay too.
    fn changed_files(&self) -> HashSet<String>;

    /// Whether a history has the answer to a question next.
    fn is_answer_next(&self) -> bool;

    /// How this JavaScript went last time, if a history has it next.
    fn recall(&self, code: &str) -> Option<Variation>;

    /// Notes how JavaScript went in a way that could differ next time.
    async fn note_variation(&self, code: &str, variation: Variation) -> EffectResult<()>;
}
