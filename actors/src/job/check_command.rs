//! The check command that a job is given.

use std::path::PathBuf;
use std::time::Duration;

/// Long enough for most test suites, and short enough that one that hangs does not cost an afternoon.
const DEFAULT_LIMIT: Duration = Duration::from_secs(600);

/// The person's own test command. It runs while a Plan is written: first on the project as it is, and then on the known
/// changes of each draft. Each run has a throwaway view of the project, in a sandbox with no network.
///
/// ```
/// use std::time::Duration;
///
/// use xmd_actors::{CheckCommand, Job};
///
/// let check = CheckCommand::new("make test").timeout(Duration::from_secs(120));
/// let job = Job::plan(".", "Fix the failing test").check(check);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct CheckCommand {
    pub(crate) text: String,
    pub(crate) limit: Duration,
    pub(crate) uses_overlay: bool,
    pub(crate) origin: CheckOrigin,
}

/// Who chose the command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum CheckOrigin {
    User,
    /// A clone is not trusted, so its command runs only once the person has accepted it for the directory.
    Project {
        may_ask: bool,
        /// The directory to accept it for, if the job works in a worktree of that.
        checkout: Option<PathBuf>,
    },
}

impl CheckCommand {
    /// A command line for bash. It passes if it exits with status 0.
    pub fn new(command: impl Into<String>) -> Self {
        Self { text: command.into(), limit: DEFAULT_LIMIT, uses_overlay: true, origin: CheckOrigin::User }
    }

    /// The limit for each run of it, which is ten minutes by default.
    pub fn timeout(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { limit: limit.into().unwrap_or(DEFAULT_LIMIT), ..self }
    }

    /// Whether its view is an overlay where it can be, as in [`Sandbox::overlay`](crate::Sandbox::overlay).
    pub fn overlay(self, uses_overlay: bool) -> Self {
        Self { uses_overlay, ..self }
    }
}
