//! The methods in both directions, with their params and results. The comments here are the schema's descriptions.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use xmd_actors::agents::Usage;
use xmd_actors::questions::{Question, Review};
use xmd_actors::report::{BranchCommit, ChangedFile, RunReport};
use xmd_actors::state::LoggedRun;
use xmd_actors::workflow::Options;
use xmd_actors::{ErrorReport, Event, Preview, Rehearsal, Report};

use super::options::{
    EvaluateOptions, PlanOptions, PreviewOptions, ProgressOptions, RedoOptions, RunOptions, SourceOptions, UndoOptions,
};
use super::rpc::{Id, RpcError};
use crate::base::Ending;

pub enum Request {
    Job(Box<JobRequest>),
    Cancel(CancelParams),
}

pub enum JobRequest {
    Plan(PlanParams),
    Ask(PlanParams),
    Progress(ProgressParams),
    Run(RunParams),
    Check(SourceParams),
    Preview(PreviewParams),
    Evaluate(EvaluateParams),
    Undo(UndoParams),
    Redo(RedoParams),
    Log(LogParams),
    Doctor(DoctorParams),
}

impl Request {
    pub fn parse(method: &str, params: Option<Json>) -> Result<Self, RpcError> {
        let job = match method {
            "cancel" => return typed(params).map(Self::Cancel),
            "plan" => JobRequest::Plan(typed(params)?),
            "ask" => JobRequest::Ask(typed(params)?),
            "progress" => JobRequest::Progress(typed(params)?),
            "run" => JobRequest::Run(typed(params)?),
            "check" => JobRequest::Check(typed(params)?),
            "preview" => JobRequest::Preview(typed(params)?),
            "evaluate" => JobRequest::Evaluate(typed(params)?),
            "undo" => JobRequest::Undo(typed(params)?),
            "redo" => JobRequest::Redo(typed(params)?),
            "log" => JobRequest::Log(typed(params)?),
            "doctor" => JobRequest::Doctor(typed(params)?),
            _ => {
                let known = "plan, ask, progress, run, check, preview, evaluate, undo, redo, log, doctor and cancel";
                return Err(RpcError::unknown_method(format!("there is no method {method:?}. There are {known}")));
            }
        };
        Ok(Self::Job(Box::new(job)))
    }
}

fn typed<T: DeserializeOwned>(params: Option<Json>) -> Result<T, RpcError> {
    let params =
        params.filter(Json::is_object).ok_or_else(|| RpcError::invalid_params("`params` must be an object"))?;
    serde_path_to_error::deserialize(&params).map_err(|error| {
        // serde loses the name of a member that is flattened.
        let common = serde_path_to_error::deserialize::<_, Options>(&params["options"]);
        let cause = match common {
            Err(named) if error.path().to_string() == "options" && params["options"].is_object() => {
                format!("options.{named}")
            }
            _ => error.to_string(),
        };
        RpcError::invalid_params(format!("{cause}. `xmd schema` describes the params"))
    })
}

/// Has an agent write a Plan, or for `ask` an answer. Nothing is run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// What the Plan should do, or the question.
    pub prompt: String,
    /// A known agent or model API, in place of the one that the settings choose.
    pub agent: Option<String>,
    /// What the client takes for this job. The default is all but `turn`.
    pub handles: Option<Vec<Handled>>,
    #[serde(default)]
    pub options: PlanOptions,
}

/// Asks how far the task for a Prompt has come, if it was planned with the option `rest`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgressParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// What the task is to do.
    pub prompt: String,
    #[serde(default)]
    pub options: ProgressOptions,
}

/// Checks and runs a document, which is trusted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// The document's text.
    pub document: String,
    /// A known agent or model API, in place of the one that the settings choose.
    pub agent: Option<String>,
    /// What the client takes for this job. The default is all but `turn`.
    pub handles: Option<Vec<Handled>>,
    #[serde(default)]
    pub options: RunOptions,
}

/// A document to preview. Nothing is run or changed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// The document's text.
    pub document: String,
    #[serde(default)]
    pub options: PreviewOptions,
}

/// A document to check. Nothing is run or changed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// The document's text.
    pub document: String,
    #[serde(default)]
    pub options: SourceOptions,
}

/// Evaluates text that nobody has reviewed. It can only read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluateParams {
    /// The project's directory.
    pub cwd: PathBuf,
    /// The generated text.
    pub text: String,
    #[serde(default)]
    pub options: EvaluateOptions,
}

/// Takes back the latest run that changed something and is not undone, or the run that is named.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoParams {
    /// A directory of the project.
    pub cwd: PathBuf,
    #[serde(default)]
    pub options: UndoOptions,
}

/// Takes back the latest undo.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RedoParams {
    /// A directory of the project.
    pub cwd: PathBuf,
    #[serde(default)]
    pub options: RedoOptions,
}

/// Lists the project's runs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogParams {
    /// A directory of the project.
    pub cwd: PathBuf,
}

/// Asks what is installed, and what works.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DoctorParams {
    /// The directory whose settings and sandbox are tried.
    pub cwd: PathBuf,
}

/// Starts a job's teardown. The job's own response says when that is over.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelParams {
    pub job: Id,
}

/// A method that xmd calls on the client. With `turn`, the client is the agent.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Handled {
    Event,
    Review,
    Question,
    Permission,
    Turn,
}

/// An approved Plan.
#[derive(Serialize, JsonSchema)]
pub struct PlanResult {
    /// Its exact source.
    pub plan: String,
    /// The text of its lock. Give it to `run` and `preview`, or save it beside the Plan with `.lock` added to the name.
    pub lock: Option<String>,
    /// Set if the round after a `<Replan />` found nothing left to do: the agent's words. The Plan is then only prose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// The commit of the earlier runs, if that answer ended a task on a branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<BranchCommit>,
}

/// The answer to a question.
#[derive(Serialize, JsonSchema)]
pub struct AskResult {
    /// In Markdown. Nobody has reviewed it.
    pub answer: String,
}

/// What a run that succeeded did.
#[derive(Serialize, JsonSchema)]
pub struct RunResult {
    #[serde(flatten)]
    pub report: RunReport,
    /// What the document returned, if it declares `returns`.
    pub value: Option<Json>,
    /// The real diff, if the run was a rehearsal.
    pub rehearsal: Option<Rehearsal>,
}

/// What a document would do. With an error among its diagnostics or conflicts, it would not run.
#[derive(Serialize, JsonSchema)]
pub struct PreviewResult {
    #[serde(flatten)]
    pub report: Report,
    #[serde(flatten)]
    pub preview: Preview,
    /// The changes as a unified diff, with paths from the top of the repository, as `git apply` takes it.
    pub patch: String,
}

/// A project's log.
#[derive(Serialize, JsonSchema)]
pub struct LogResult {
    /// Newest first.
    pub runs: Vec<LoggedRun>,
}

/// What an undo or a redo did, or in a dry run would do.
#[derive(Serialize, JsonSchema)]
pub struct UndoResult {
    /// The number of the run. Of a failed run and its fixes, it is the last one's.
    pub checkpoint: u64,
    /// Where git's `HEAD` moves to, in words, if it moves.
    pub head: Option<String>,
    /// What happens to each path.
    pub changes: Vec<ChangedFile>,
    /// What cannot be taken back, in words.
    pub limits: Vec<String>,
}

/// Why a job failed. It has been torn down.
#[derive(Serialize, JsonSchema)]
pub struct JobFailure {
    #[serde(flatten)]
    pub error: ErrorReport,
    /// What a run did before it failed.
    pub report: Option<RunReport>,
    /// What a rehearsal changed in its view before it failed.
    pub rehearsal: Option<Rehearsal>,
    /// For a document that failed: the Prompt for a Plan that finishes its task.
    pub fix_prompt: Option<String>,
    /// For planning that failed after its approval: the Plan, of which this is the only copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<PlanResult>,
}

impl<E: Into<Ending>> From<E> for JobFailure {
    fn from(ending: E) -> Self {
        Self { error: ending.into().error(), report: None, rehearsal: None, fix_prompt: None, approved: None }
    }
}

/// What xmd calls on the client.
#[derive(Serialize)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
pub enum Call {
    Event(EventParams),
    Review(ReviewParams),
    Question(QuestionParams),
    Permission(PermissionParams),
    Turn(TurnParams),
}

/// Something happened in a job. This is a notification.
#[derive(Serialize, JsonSchema)]
pub struct EventParams {
    pub job: Id,
    pub event: Event,
}

/// Asks for the decision on a draft.
#[derive(Serialize, JsonSchema)]
pub struct ReviewParams {
    pub job: Id,
    pub review: Review,
}

/// Asks for the answer to an `<Elicit>`.
#[derive(Serialize, JsonSchema)]
pub struct QuestionParams {
    pub job: Id,
    pub question: Question,
}

/// Asks whether the agent of a `<Prompt>` may do something other than read.
#[derive(Serialize, JsonSchema)]
pub struct PermissionParams {
    pub job: Id,
    /// The agent's description of it.
    pub title: String,
}

/// Asks the client, as the agent, for its next reply.
#[derive(Serialize, JsonSchema)]
pub struct TurnParams {
    pub job: Id,
    /// The prompt follows the earlier turns of this conversation, which the client keeps until the job ends.
    pub conversation: u64,
    pub prompt: String,
    /// Where the agent of a `<Prompt>` works. It is null for a Plan's writer, which must have no tools.
    pub directory: Option<String>,
}

/// The agent's whole reply.
#[derive(Deserialize, JsonSchema)]
pub struct TurnResult {
    pub text: String,
    /// What the turn cost, if that is known.
    pub usage: Option<Usage>,
}
