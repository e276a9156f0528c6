//! Every way in which the command ends badly: what it says, and its exit status.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use xmd_actors::state::StateError;
use xmd_actors::{Diagnostic, Failure, NoPlan, visible};

use crate::interrupt::Interrupt;
use crate::terminal::colour_on_stderr;

const SIGINT: i32 = 2;
const SIGPIPE: i32 = 13;

#[derive(Debug)]
pub enum Ending {
    Usage(String),
    Failed(String),
    Job(Failure),
    Interrupted(Interrupt),
    /// Whoever read standard output has had enough.
    ClosedPipe,
    /// What went wrong has been said.
    Status(i32),
    /// That ending, with a next step to be said after it.
    Advised(Box<Ending>, String),
}

impl From<StateError> for Ending {
    fn from(error: StateError) -> Self {
        if matches!(error, StateError::BadName(_)) { Self::usage(error) } else { Self::failed(error) }
    }
}

impl Ending {
    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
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

    /// [`report`](Self::report) for the end of the process, which after an interrupt does not wait for a stalled standard error.
    pub fn report_last(self) -> i32 {
        let (status, patience) =
            (self.status(), if self.is_interrupt() { Duration::from_secs(1) } else { Duration::MAX });
        let (said, wait) = mpsc::channel();
        let _with_no_thread_there_is_no_wait = thread::Builder::new().spawn(move || said.send(self.report()));
        wait.recv_timeout(patience).unwrap_or(status)
    }

    fn is_interrupt(&self) -> bool {
        match self {
            Self::Advised(ending, _) => ending.is_interrupt(),
            other => matches!(other, Self::Interrupted(_)),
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
            Self::Usage(message) | Self::Failed(message) => complain(message),
            Self::Interrupted(Interrupt::Deadline(limit)) => {
                complain(&format!("stopped: --timeout {limit:?} has passed"))
            }
            Self::Interrupted(Interrupt::Signal(_)) => complain("interrupted"),
            Self::ClosedPipe | Self::Status(_) => {}
        }
        self.status()
    }

    pub fn status(&self) -> i32 {
        match self {
            Self::Advised(ending, _) => ending.status(),
            Self::Usage(_) | Self::Job(Failure::Usage(_)) => 2,
            Self::Job(Failure::NoPlan(_)) => 3,
            Self::Interrupted(Interrupt::Deadline(_)) | Self::Job(Failure::TimedOut) => 124,
            Self::Interrupted(Interrupt::Signal(number)) => 128 + number,
            // With no signal to this process, that is Ctrl-C at a terminal that was lent to a command.
            Self::Job(Failure::Cancelled) => 128 + SIGINT,
            Self::ClosedPipe => 128 + SIGPIPE,
            Self::Failed(_) | Self::Job(_) => 1,
            Self::Status(status) => *status,
        }
    }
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
