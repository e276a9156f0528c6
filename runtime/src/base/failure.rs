//! The terminal side of failure. The recoverable side is [`Refusal`], a separate type.

use std::sync::Arc;
use std::{fmt, io};

use super::{Diagnostic, Refusal};

/// Why an invocation ended without its result. No document can catch one.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The document failed its check, with every problem found, or stopped at an error as it ran.
    #[error("{}", lines(.0))]
    Document(Vec<Diagnostic>),
    /// The job cannot be run as given: a blank Prompt, bad root props, or a target that selects no single section.
    #[error("{0}")]
    Usage(String),
    /// Authorship ended in good order, but with no approved Plan.
    #[error(transparent)]
    NoPlan(#[from] NoPlan),
    /// Generated text that the host asked to evaluate was refused.
    #[error(transparent)]
    Refused(Refusal),
    /// Generated text needs a profile, or a `read` table in it, and the host installed none.
    #[error("generated text cannot be evaluated: the host installed no profile with the table that it needs")]
    MissingProfile,
    /// The agent gave no reply.
    #[error(transparent)]
    Agent(#[from] AgentError),
    /// A review got no answer, or one that is not allowed.
    #[error("{0}")]
    Unanswered(String),
    /// The files provider, or something else that the run stands on, is broken.
    #[error("{0}")]
    Provider(String),
    /// The history cannot be replayed or continued.
    #[error(transparent)]
    History(#[from] HistoryError),
    /// A journal or history could not be opened or written. The error has the kind that the store gave.
    #[error("{0}")]
    Store(Arc<io::Error>),
    /// The run had to have a checkpoint, which could not be taken or kept up, for this reason.
    #[error("the run was stopped, because its checkpoint cannot be written: {0}")]
    Checkpoint(String),
    /// The run had to be confined and could not be, or a command changed what the sandbox protects.
    #[error("{0}")]
    Sandbox(String),
    /// The check command cannot be run: there is no sandbox for it, or no such program.
    #[error("{0}")]
    CheckCommand(String),
    /// The work of a task on a branch could not be committed.
    #[error("{0}")]
    Branch(String),
    /// The secret gate found a credential, which was neither recorded, shown nor sent.
    #[error(
        "stopped: {place} holds what looks like a secret ({rule}). It was not recorded, shown or sent.\n{}",
        way_past_secret(.file.as_deref())
    )]
    #[non_exhaustive]
    Secret {
        /// The kind of credential.
        rule: String,
        /// Where it is. For a read, the path as written and the line.
        place: String,
        /// The file that a read found it in, from the working directory.
        file: Option<String>,
    },
    /// The host cancelled the invocation.
    #[error("cancelled")]
    Cancelled,
    /// The deadline of the whole invocation passed.
    #[error("the time limit passed before the work was done")]
    TimedOut,
    /// Cleanup failed or did not finish. This wins over a result, a refusal and an approval.
    #[error("{}cleanup failed: {reason}", .after.iter().map(|first| format!("{first}\nthen ")).collect::<String>())]
    #[non_exhaustive]
    Teardown {
        /// What could not be cleaned up.
        reason: String,
        /// The failure that had already ended the work, if any.
        after: Option<Box<Failure>>,
    },
    /// A panic, or another fault in xmd or in something that the host plugged in.
    #[error("unexpected failure: {0}")]
    Unexpected(String),
    /// The host's queue had no room for the job, which never started.
    #[error("the host's queue is full. Start the job again once another has ended")]
    QueueFull,
}

/// A [`Failure::Teardown`]. It is no method, so that it stays out of the hosts' API.
pub fn failed_teardown(reason: String, after: Option<Failure>) -> Failure {
    Failure::Teardown { reason, after: after.map(Box::new) }
}

/// The failure for a panic in `who`.
pub fn panicked(who: &str) -> Failure {
    Failure::Unexpected(format!("{who} panicked"))
}

fn way_past_secret(file: Option<&str>) -> String {
    let Some(file) = file else { return "Take it out, and run the command again".to_owned() };
    let mut pattern = String::from("/");
    for character in file.chars() {
        if matches!(character, '\\' | '*' | '?' | '[' | '{' | '}' | ' ') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    format!(
        "Take it out, or hide the file from the agent: add the line `{pattern}` to .xmdignore in the working directory. \
         Then run the command again"
    )
}

fn lines(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

/// The orderly ways in which authorship ends without a Plan.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NoPlan {
    /// The review said Stop to a draft that passed its check.
    #[error("no Plan: stopped at review")]
    Stopped,
    /// The review said Stop to a draft that kept these problems.
    #[error("no Plan: the draft still has problems")]
    Problems(Vec<Diagnostic>),
    /// The review said Stop to a draft that failed the check command.
    #[error("no Plan: with the draft's changes, the check command {outcome}. Its output ends:\n\n{output}")]
    #[non_exhaustive]
    CheckFailed {
        /// How it ended, in words.
        outcome: String,
        /// The last lines that it printed.
        output: String,
    },
    /// The agent sent a ninth information request.
    #[error("no Plan: the agent asked for information a ninth time. Name the files that matter in the Prompt")]
    TooManyRequests,
    /// The tenth draft still had problems. This is the agent's explanation, as inert text.
    #[error("no Plan: the tenth draft still has problems. The agent explains:\n\n{0}")]
    Explained(String),
    /// Another turn was needed, and a cap of this many tokens had been reached. A history stays open, to be continued.
    #[error("no Plan: the cap of {0} tokens has been reached. Raise it, or ask for less")]
    TokenCap(u64),
}

/// Why an agent gave no reply. Each message says what to do next, and none holds a key.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// It is not installed, or cannot be set up as its role requires.
    #[error("{0}")]
    Unavailable(String),
    /// It has no valid login or key.
    #[error("{0}")]
    NotLoggedIn(String),
    /// The reply was cut off, or is too long.
    #[error("{0}")]
    CutOff(String),
    /// The conversation does not fit in the model's context, or the server has dropped a part of it.
    #[error("{0}")]
    ContextOverflow(String),
    /// A Plan writer reported a completed tool call.
    #[error("the agent used a tool although it was given none, so planning has stopped. Choose another agent")]
    UsedTool,
    /// The turn was silent for too long.
    #[error("the agent was silent for ten minutes. Check its connection and try again")]
    Silent,
    /// Any other failure.
    #[error("{0}")]
    Failed(String),
}

/// Why a history cannot be used. It is left as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// It was recorded under another identity.
    #[error("the history is stale: {0} has changed since it was recorded. Undo that change, or start a new history")]
    Stale(Identity),
    /// The record on this line, counted from 1, is altered, or one before it is missing.
    #[error("the history is corrupt at line {0}: a record was altered or removed. Restore it, or start a new history")]
    Corrupt(usize),
    /// It is a journal, which is write-only.
    #[error("that file is a journal, which is never replayed. Give the history a file of its own")]
    Journal,
    /// It has this later format version.
    #[error("the history has format {0}, which is newer than this xmd reads. Upgrade xmd")]
    NewerFormat(u64),
    /// This command started, and the history does not say that it ended.
    #[error(
        "the last run stopped while this command was running, so it may have done some or all of its work, or still be \
         at it:\n\n{0}\n\n\
         Check what it did, then retry it"
    )]
    Interrupted(String),
    /// The run stopped while a temporary directory was in use.
    #[error("the last run stopped while a <TempDir> was in use, and its files are gone. Start a new history")]
    TempDirGone,
    /// These files, which the earlier run wrote, have since been put back or removed.
    #[error(
        "the last run changed files that have since been put back or removed: {}. Going on would report work that is \
         gone. Start a new history, or force this one to go on without repeating it",
        .0.join(", ")
    )]
    LostWrites(Vec<String>),
    /// A command printed more than a history keeps.
    #[error("a command printed more than 16 MiB, so its output is not replayable. Start a new history")]
    NotReplayable,
}

/// The six things that must be unchanged before anything in a history is reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// The document, its components, its props, the Prompt and generated text.
    Source,
    /// The `allow` selection and the entries that it resolved to.
    SelectedAuthority,
    /// The vocabulary: the project's components with their props, and the built-ins.
    LexicalReference,
    /// What the files provider states; for the disk, the working directory.
    FilesystemScope,
    /// The version of the result encoding.
    CaptureFormat,
    /// The deadline and byte bound around generated text.
    Bounds,
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Source => "the source (the document, its components, its props or the Prompt)",
            Self::SelectedAuthority => "the selected authority (what generated text may do, such as searching)",
            Self::LexicalReference => "the lexical reference (the components in the vocabulary, or their props)",
            Self::FilesystemScope => "the filesystem scope (the working directory)",
            Self::CaptureFormat => "the capture format (the encoding of results)",
            Self::Bounds => "one of the bounds (the deadline or byte bound of a request)",
        })
    }
}

/// Either side, for the code that passes both on.
#[derive(Debug, Clone)]
pub enum EffectError {
    Refused(Refusal),
    Terminal(Failure),
}

impl EffectError {
    /// For an effect that is never refused.
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Refused(refusal) => Failure::Refused(refusal),
            Self::Terminal(failure) => failure,
        }
    }

    /// Sets the terminal side apart, for `?`.
    pub fn split<T>(result: Result<T, Self>) -> Result<Result<T, Refusal>, Failure> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Refused(refusal)) => Ok(Err(refusal)),
            Err(Self::Terminal(failure)) => Err(failure),
        }
    }
}

impl From<Refusal> for EffectError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Failure> for EffectError {
    fn from(failure: Failure) -> Self {
        Self::Terminal(failure)
    }
}
