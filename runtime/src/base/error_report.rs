//! An error as data, for hosts that are not Rust.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{AgentError, Diagnostic, Failure, HistoryError, NoPlan, RefusalKind};

/// An error as data. It is also what a [`Failure`] serialises to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ErrorReport {
    /// What went wrong. Decide by this, never by the message.
    pub code: ErrorCode,
    /// The cause and the next step, for a person.
    pub message: String,
    /// The file, if the error has a place.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// Every problem of a document or a draft. The first error among them gives the place.
    pub diagnostics: Vec<Diagnostic>,
}

impl ErrorReport {
    /// An error with no place.
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), file: None, line: None, diagnostics: Vec::new() }
    }
}

impl From<&Failure> for ErrorReport {
    fn from(failure: &Failure) -> Self {
        let mut report = Self::new(failure.code(), failure);
        match failure {
            Failure::Document(diagnostics) | Failure::NoPlan(NoPlan::Problems(diagnostics)) => {
                let first = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
                (report.file, report.line) = first.map(|first| (first.file.clone(), first.line)).unzip();
                report.diagnostics.clone_from(diagnostics);
            }
            Failure::Secret { file, .. } => report.file.clone_from(file),
            _ => {}
        }
        report
    }
}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ErrorReport::from(self).serialize(serializer)
    }
}

/// What went wrong. A code keeps its name and its meaning in every later release, which may add others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// The document failed its check, or stopped at an error as it ran.
    Document,
    /// The job cannot be run as given.
    Usage,
    /// A settings file cannot be used.
    Settings,
    /// No Plan: the review said Stop.
    Stopped,
    /// No Plan: the draft kept its problems.
    DraftProblems,
    /// No Plan: the draft failed the check command.
    CheckFailed,
    /// No Plan: the agent sent a ninth information request.
    TooManyRequests,
    /// No Plan has finished the task: too many rounds in a row asked for another.
    TooManyRounds,
    /// No Plan: a cap on tokens was reached.
    TokenCap,
    /// Generated text has bad syntax or props.
    RefusedMalformed,
    /// Generated text asked for more than it may have.
    RefusedUnauthorized,
    /// Generated text named a file that cannot be read.
    RefusedReadFailed,
    /// Generated text passed its deadline.
    RefusedTimeout,
    /// The result of generated text would pass its bound.
    RefusedOverflow,
    /// A write in generated text did not succeed.
    RefusedFailed,
    /// The host has no profile for generated text.
    MissingProfile,
    /// The agent is not installed, or cannot be set up.
    AgentUnavailable,
    /// The agent has no valid login or key.
    AgentNotLoggedIn,
    /// The agent's reply was cut off, or is too long.
    AgentCutOff,
    /// The conversation does not fit in the model's context.
    AgentContextOverflow,
    /// The Plan's writer used a tool.
    AgentUsedTool,
    /// The agent was silent for ten minutes.
    AgentSilent,
    /// The agent failed in another way.
    AgentFailed,
    /// A review got no answer, or one that is not allowed.
    Unanswered,
    /// The files provider, or something else that the run stands on, is broken.
    Provider,
    /// The history was recorded for something else.
    HistoryStale,
    /// The history was altered.
    HistoryCorrupt,
    /// The history stopped in the middle of a command.
    HistoryInterrupted,
    /// Files that the history wrote have since been put back.
    HistoryLostWrites,
    /// The history cannot be replayed for another reason.
    HistoryUnusable,
    /// A journal or history could not be opened or written.
    Store,
    /// A checkpoint was required, and could not be written.
    Checkpoint,
    /// The run could not be confined, or a command changed what the sandbox protects.
    Sandbox,
    /// The check command cannot be run.
    CheckCommand,
    /// A branch was asked for in a directory that is in no repository, or of which nothing has been committed.
    NoRepository,
    /// The branch exists, and is not the task's or already has the Plan's commit.
    BranchExists,
    /// The worktree or the commit of a branch could not be made.
    Branch,
    /// The secret gate found a credential.
    Secret,
    /// The job was cancelled.
    Cancelled,
    /// The host's queue had no room for the job.
    QueueFull,
    /// The job's time limit passed.
    TimedOut,
    /// Cleanup failed, so something of the job may still be running.
    Teardown,
    /// There is nothing to undo in the directory, or not the run that was named.
    NothingToUndo,
    /// An undo would lose later work, and must be forced.
    LaterWork,
    /// An undo stopped part of the way, and must be repeated.
    UndoUnfinished,
    /// Another run or undo is at work in the directory.
    Busy,
    /// The state directory cannot be used.
    State,
    /// Something outside the job failed, such as reading its document or writing its result.
    Failed,
    /// A fault in xmd, or in something that the host plugged in.
    Unexpected,
}

impl Failure {
    /// Its stable code.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Document(_) => ErrorCode::Document,
            Self::Usage(_) => ErrorCode::Usage,
            Self::NoPlan(ending) => match ending {
                NoPlan::Stopped => ErrorCode::Stopped,
                NoPlan::Problems(_) | NoPlan::Explained(_) => ErrorCode::DraftProblems,
                NoPlan::CheckFailed { .. } => ErrorCode::CheckFailed,
                NoPlan::TooManyRequests => ErrorCode::TooManyRequests,
                NoPlan::TokenCap(_) => ErrorCode::TokenCap,
            },
            Self::Refused(refusal) => match refusal.kind {
                RefusalKind::Malformed => ErrorCode::RefusedMalformed,
                RefusalKind::Unauthorized => ErrorCode::RefusedUnauthorized,
                RefusalKind::ReadFailed => ErrorCode::RefusedReadFailed,
                RefusalKind::Timeout => ErrorCode::RefusedTimeout,
                RefusalKind::Overflow => ErrorCode::RefusedOverflow,
                RefusalKind::Failed => ErrorCode::RefusedFailed,
            },
            Self::QueueFull => ErrorCode::QueueFull,
            Self::MissingProfile => ErrorCode::MissingProfile,
            Self::Agent(error) => match error {
                AgentError::Unavailable(_) => ErrorCode::AgentUnavailable,
                AgentError::NotLoggedIn(_) => ErrorCode::AgentNotLoggedIn,
                AgentError::CutOff(_) => ErrorCode::AgentCutOff,
                AgentError::ContextOverflow(_) => ErrorCode::AgentContextOverflow,
                AgentError::UsedTool => ErrorCode::AgentUsedTool,
                AgentError::Silent => ErrorCode::AgentSilent,
                AgentError::Failed(_) => ErrorCode::AgentFailed,
            },
            Self::Unanswered(_) => ErrorCode::Unanswered,
            Self::Provider(_) => ErrorCode::Provider,
            Self::History(error) => match error {
                HistoryError::Stale(_) => ErrorCode::HistoryStale,
                HistoryError::Corrupt(_) => ErrorCode::HistoryCorrupt,
                HistoryError::Interrupted(_) => ErrorCode::HistoryInterrupted,
                HistoryError::LostWrites(_) => ErrorCode::HistoryLostWrites,
                HistoryError::Journal
                | HistoryError::NewerFormat(_)
                | HistoryError::TempDirGone
                | HistoryError::NotReplayable => ErrorCode::HistoryUnusable,
            },
            Self::Store(_) => ErrorCode::Store,
            Self::Checkpoint(_) => ErrorCode::Checkpoint,
            Self::Sandbox(_) => ErrorCode::Sandbox,
            Self::CheckCommand(_) => ErrorCode::CheckCommand,
            Self::Branch(_) => ErrorCode::Branch,
            Self::Secret { .. } => ErrorCode::Secret,
            Self::Cancelled => ErrorCode::Cancelled,
            Self::TimedOut => ErrorCode::TimedOut,
            Self::Teardown { .. } => ErrorCode::Teardown,
            Self::Unexpected(_) => ErrorCode::Unexpected,
        }
    }
}
