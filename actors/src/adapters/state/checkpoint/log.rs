//! What `xmd log` says of each run.

use schemars::JsonSchema;
use serde::Serialize;
use xmd_runtime::protocol::ChangedFile;

use super::history::{Ending, Run};
use super::node;
use super::place::Place;

/// One run in a project's log.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LoggedRun {
    /// The number by which it is undone, which is its report's `checkpoint`. Undos use up numbers too.
    pub number: u64,
    /// When it began, in seconds since 1970.
    pub time: u64,
    /// The first line of its Prompt, or else its document's name. Null if that is not known.
    pub task: Option<String>,
    /// How it ended.
    pub status: RunStatus,
    /// What it changed, as far as that is known.
    pub changes: Vec<ChangedFile>,
    /// Whether it has been undone, and not redone.
    pub undone: bool,
    /// False if it was told to take no checkpoint, and so cannot be undone.
    pub has_checkpoint: bool,
    /// The failed run that it fixes, and is undone together with.
    pub fixes: Option<u64>,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunStatus {
    /// It did all that it was to do.
    Succeeded,
    /// It failed, or was interrupted.
    Failed,
    /// It has not ended yet.
    Running,
    /// Its end was not recorded.
    Killed,
    /// Its record cannot be read.
    Damaged,
}

impl std::fmt::Display for RunStatus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Running => "running",
            Self::Killed => "killed",
            Self::Damaged => "damaged",
        })
    }
}

impl LoggedRun {
    pub(super) fn of(run: &Run, place: &Place) -> Self {
        let status = match &run.ending {
            Ending::Ended(end) if end.failed || run.record.has_failure() => RunStatus::Failed,
            Ending::Ended(_) => RunStatus::Succeeded,
            Ending::Running => RunStatus::Running,
            Ending::Killed => RunStatus::Killed,
            Ending::Damaged(_) => RunStatus::Damaged,
        };
        let changes = match &run.ending {
            Ending::Ended(end) => node::listed(&end.changes, &place.directory),
            _ => Vec::new(),
        };
        Self {
            number: run.record.number,
            time: u64::try_from(run.time / 1_000_000_000).unwrap_or_default(),
            task: run.start.task.clone(),
            status,
            changes,
            undone: run.is_undone,
            has_checkpoint: !run.start.no_checkpoint,
            fixes: run.start.continues,
        }
    }
}
