//! Every way in which the command ends badly: what it says, and its exit status.

use std::io;
use std::time::Duration;

use xmd_actors::state::StateError;
use xmd_actors::workflow::TaskError;
use xmd_actors::{ErrorCode, ErrorReport, Failure, NoPlan};

use super::advice;
use super::stderr::{complain, rendered, say};

const SIGINT: i32 = 2;
const SIGPIPE: i32 = 13;

#[derive(Debug, Clone, Copy)]
pub enum Interrupt {
    Signal(i32),
    Deadline(Duration),
}

#[derive(Debug)]
pub enum Ending {
    Usage(String),
    Failed(String),
    /// There is a checkpoint, but for this reason no undo.
    NothingToUndo(String),
    Job(Failure),
    State(StateError),
    /// A step could not begin.
    Task(TaskError),
    /// The job failed at a question that had nowhere to go, which is bad usage.
    NobodyToAsk(Failure),
    Interrupted(Interrupt),
    /// Whoever read standard output has had enough.
    ClosedPipe,
    /// What went wrong has been said.
    Status(i32),
    /// That ending has been reported.
    Reported(Box<Ending>),
    /// That ending, with a next step to be said after it.
    Advised(Box<Ending>, String),
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self::Job(failure)
    }
}

impl From<StateError> for Ending {
    fn from(error: StateError) -> Self {
        Self::State(error)
    }
}

impl From<TaskError> for Ending {
    fn from(error: TaskError) -> Self {
        match error {
            TaskError::Failed(failure) => Self::Job(failure),
            TaskError::State(error) => Self::State(error),
            other => Self::Task(other),
        }
    }
}

impl Ending {
    /// What cut a step short explains its failure, unless that says that something may still be running.
    pub fn of_step(failure: Failure, cut_short: Option<Self>) -> Self {
        match failure {
            Failure::Teardown { .. } => Self::Job(failure),
            _ => cut_short.unwrap_or(Self::Job(failure)),
        }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn nothing_to_undo(reason: &str) -> Self {
        Self::NothingToUndo(format!("nothing to undo: {reason}"))
    }

    pub fn and_then_say(self, advice: impl Into<String>) -> Self {
        Self::Advised(Box::new(self), advice.into())
    }

    pub fn of_output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("the output cannot be written: {error}")),
        }
    }

    /// Says what happened now, ahead of whatever follows.
    pub fn reported(self) -> Self {
        self.report();
        Self::Reported(Box::new(self))
    }

    /// Whether it came from outside the task, and so ends the command even where a person could go on.
    pub fn ends_command(&self) -> bool {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending) => ending.ends_command(),
            Self::Job(failure) => matches!(failure, Failure::Cancelled | Failure::Teardown { .. }),
            Self::Interrupted(_) | Self::ClosedPipe | Self::Status(_) => true,
            _ => false,
        }
    }

    /// How long the last words wait for a stream that nobody reads.
    pub fn patience(&self) -> Duration {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending) => ending.patience(),
            Self::Interrupted(_) => Duration::from_secs(1),
            _ => Duration::MAX,
        }
    }

    /// The message of its [`error`](Self::error), for someone who gave the options as flags.
    pub fn message(&self) -> String {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending) => ending.message(),
            Self::Task(TaskError::Options(error)) => error.describe(advice::flag),
            _ => self.error().message,
        }
    }

    /// What happened, as data.
    pub fn error(&self) -> ErrorReport {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending) => ending.error(),
            Self::Job(failure) | Self::NobodyToAsk(failure) => failure.into(),
            Self::State(error) => error.into(),
            Self::Task(error) => error.into(),
            Self::Usage(message) => ErrorReport::new(ErrorCode::Usage, message),
            Self::Failed(message) => ErrorReport::new(ErrorCode::Failed, message),
            Self::NothingToUndo(message) => ErrorReport::new(ErrorCode::NothingToUndo, message),
            Self::Interrupted(Interrupt::Deadline(_)) => (&Failure::TimedOut).into(),
            Self::Interrupted(Interrupt::Signal(_)) | Self::ClosedPipe => (&Failure::Cancelled).into(),
            Self::Status(_) => ErrorReport::new(ErrorCode::Failed, "the command failed, as its standard error says"),
        }
    }

    /// Says what happened, and gives the exit status.
    pub fn report(&self) -> i32 {
        match self {
            Self::Advised(ending, advice) => {
                ending.report();
                complain(advice);
            }
            Self::Job(Failure::Document(diagnostics)) => say(&rendered(diagnostics)),
            Self::Job(failure @ Failure::NoPlan(NoPlan::Problems(diagnostics))) => {
                say(&format!("{}\nxmd: {failure}", rendered(diagnostics)))
            }
            Self::Job(failure) => complain(&failure.to_string()),
            Self::State(error) => complain(&error.to_string()),
            Self::Task(_) => complain(&self.message()),
            Self::NobodyToAsk(failure) => {
                Self::Job(failure.clone()).report();
                complain(advice::ANSWERING);
            }
            Self::Usage(message) | Self::Failed(message) | Self::NothingToUndo(message) => complain(message),
            Self::Interrupted(Interrupt::Deadline(limit)) => {
                complain(&format!("stopped: --timeout {limit:?} has passed"))
            }
            Self::Interrupted(Interrupt::Signal(_)) => complain("interrupted"),
            Self::ClosedPipe | Self::Status(_) | Self::Reported(..) => {}
        }
        match self {
            Self::Job(failure) => advice::after_failure(failure).into_iter().for_each(complain),
            Self::State(error) => advice::after_state_error(error).into_iter().for_each(complain),
            _ => {}
        }
        self.status()
    }

    pub fn status(&self) -> i32 {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending) => ending.status(),
            Self::NobodyToAsk(_) => 2,
            Self::Job(Failure::NoPlan(_)) | Self::Task(TaskError::TooManyRounds(_)) => 3,
            Self::Interrupted(Interrupt::Signal(number)) => 128 + number,
            Self::ClosedPipe => 128 + SIGPIPE,
            Self::Status(status) => *status,
            _ => match self.error().code {
                ErrorCode::Usage | ErrorCode::Settings => 2,
                ErrorCode::TimedOut => 124,
                // With no signal to this process, that is Ctrl-C at a terminal that was lent to a command.
                ErrorCode::Cancelled => 128 + SIGINT,
                _ => 1,
            },
        }
    }
}
