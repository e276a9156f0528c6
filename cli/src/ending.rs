//! Every way in which the command ends badly: what it says, and its exit status.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use xmd_actors::state::StateError;
use xmd_actors::{Diagnostic, ErrorCode, ErrorReport, Failure, NoPlan, SettingsError, visible};

use crate::interrupt::Interrupt;
use crate::terminal::colour_on_stderr;
use crate::{advice, json};

const SIGINT: i32 = 2;
const SIGPIPE: i32 = 13;

#[derive(Debug)]
pub enum Ending {
    Usage(String),
    Failed(String),
    /// There is a checkpoint, but for this reason no undo.
    NothingToUndo(String),
    Job(Failure),
    State(StateError),
    Settings(SettingsError),
    Interrupted(Interrupt),
    /// Whoever read standard output has had enough.
    ClosedPipe,
    /// What went wrong has been said.
    Status(i32),
    /// That ending has been reported, and has this status.
    Reported(Box<Ending>, i32),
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

impl Ending {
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
        let status = self.report();
        Self::Reported(Box::new(self), status)
    }

    /// How long the last words wait for a stream that nobody reads.
    pub fn patience(&self) -> Duration {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending, _) => ending.patience(),
            Self::Interrupted(_) => Duration::from_secs(1),
            _ => Duration::MAX,
        }
    }

    /// What happened, as data.
    pub fn error(&self) -> ErrorReport {
        match self {
            Self::Advised(ending, _) | Self::Reported(ending, _) => ending.error(),
            Self::Job(failure) => failure.into(),
            Self::State(error) => error.into(),
            Self::Settings(error) => error.into(),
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
            Self::Settings(error) => complain(&error.to_string()),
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
            Self::Advised(ending, _) => ending.status(),
            Self::Usage(_) | Self::Settings(_) | Self::Job(Failure::Usage(_)) | Self::State(StateError::BadName(_)) => {
                2
            }
            Self::Job(Failure::NoPlan(_)) => 3,
            Self::Interrupted(Interrupt::Deadline(_)) | Self::Job(Failure::TimedOut) => 124,
            Self::Interrupted(Interrupt::Signal(number)) => 128 + number,
            // With no signal to this process, that is Ctrl-C at a terminal that was lent to a command.
            Self::Job(Failure::Cancelled) => 128 + SIGINT,
            Self::ClosedPipe => 128 + SIGPIPE,
            Self::Failed(_) | Self::NothingToUndo(_) | Self::Job(_) | Self::State(_) => 1,
            Self::Status(status) | Self::Reported(_, status) => *status,
        }
    }
}

/// Ends the process, having said why.
pub fn exit(ending: Option<Ending>) -> ! {
    let status = json::finish(ending.as_ref());
    if let Some(ending) = ending {
        within(ending.patience(), move || ending.report());
    }
    std::process::exit(status)
}

/// Does work that may block for good, and waits that long for it.
pub fn within<T: Send + 'static>(patience: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, wait) = mpsc::channel();
    thread::Builder::new().spawn(move || done.send(work())).ok()?;
    wait.recv_timeout(patience).ok()
}

pub fn rendered(diagnostics: &[Diagnostic]) -> String {
    let colour = colour_on_stderr();
    diagnostics.iter().map(|diagnostic| diagnostic.render(colour) + "\n").collect::<Vec<_>>().join("\n")
}

/// Prints a line on standard error. If that is closed there is nobody left to tell.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", text.trim_end());
}

pub fn complain(message: &str) {
    say(&format!("xmd: {}", visible(message)));
}

/// Prints on standard output, for the commands that have nothing running.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Ending> {
    let mut stdout = io::stdout();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(Ending::of_output)
}
