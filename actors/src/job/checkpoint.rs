//! The checkpoint that a run asks for, and its course from the first change to the end.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;
use xmd_runtime::protocol::RunReport;

use crate::adapters::state::{FailedRun, OpenCheckpoint, State, StateError, Wanted};

/// Asks for what [`State::undo`] and [`State::last_failed_run`] need to be kept. It is taken before the first change,
/// and covers the project's directory on disk.
#[derive(Debug, Clone)]
#[must_use]
pub struct Checkpoint {
    wanted: Wanted,
    undoes_failure: bool,
}

impl Checkpoint {
    /// If it cannot be taken, the run ends as [`Failure::Checkpoint`] before it changes anything.
    pub fn required(state: State) -> Self {
        Self {
            wanted: Wanted { state, is_required: true, continues: None, left_out: Vec::new() },
            undoes_failure: false,
        }
    }

    /// If it cannot be taken, the run says so in an [`Event::Notice`](crate::Event::Notice) and goes on.
    pub fn if_possible(state: State) -> Self {
        let mut checkpoint = Self::required(state);
        checkpoint.wanted.is_required = false;
        checkpoint
    }

    /// Whether a run that fails, or is cancelled, is undone at once.
    pub fn undo_on_failure(self, undoes_failure: bool) -> Self {
        Self { undoes_failure, ..self }
    }

    /// Joins the run to the failed one that it fixes, by that one's number, so that one undo takes back both.
    pub fn continuing(mut self, earlier: impl Into<Option<u64>>) -> Self {
        self.wanted.continues = earlier.into();
        self
    }

    /// Leaves out a file that the host itself writes while the run goes on, such as its log.
    pub fn leaving_out(mut self, path: impl Into<PathBuf>) -> Self {
        self.wanted.left_out.push(path.into());
        self
    }
}

/// Where a run stands with its checkpoint. Its methods block, and add to `notices` what the user must be told.
pub(super) enum Course {
    NotYet(Checkpoint),
    Open(Checkpoint, Box<OpenCheckpoint>),
    /// None was asked for, none could be taken, or the run is over.
    Without,
}

impl Course {
    /// Keeps what a step may change: these `paths`, or with `None` whatever a command can.
    pub fn prepare(
        &mut self,
        directory: &Path,
        paths: Option<&[String]>,
        cancel: &CancellationToken,
        notices: &mut Vec<String>,
    ) -> Result<(), Failure> {
        if let Self::NotYet(asked) = self {
            *self = match OpenCheckpoint::take(&asked.wanted, directory, cancel) {
                Ok(mut open) => {
                    notices.append(&mut open.gaps);
                    Self::Open(asked.clone(), Box::new(open))
                }
                Err(error) => {
                    notices.push(tolerated(asked, error, "this run has no checkpoint, and cannot be undone")?);
                    Self::Without
                }
            };
        }
        let Self::Open(asked, open) = self else { return Ok(()) };
        let kept = match paths {
            Some(paths) => paths.iter().try_for_each(|path| open.before_write(Path::new(path), cancel)),
            None => open.before_command(),
        };
        if let Err(error) = kept {
            notices.push(tolerated(asked, error, "the checkpoint may not cover the next step")?);
        }
        Ok(())
    }

    /// Completes `report` with what the checkpoint knows, and keeps it if the run failed.
    pub fn end(&mut self, report: &mut RunReport, task: Option<String>, plan: &str, notices: &mut Vec<String>) {
        let Self::Open(asked, open) = std::mem::replace(self, Self::Without) else { return };
        report.checkpoint = Some(open.number());
        let ended = open.end();
        match &ended.changes {
            Ok(changes) => report.changes.clone_from(changes),
            Err(error) => notices
                .push(format!("the end of the run was not recorded, so its undo will have to be forced: {error}")),
        }
        if report.failure.is_some()
            && let Err(error) = ended.note_failure(&FailedRun::new(task, plan, report.clone()))
        {
            notices.push(format!("the failure was not recorded, so `xmd fix` will not know of it: {error}"));
        }
        ended.prune();
        if report.failure.is_some() && asked.undoes_failure {
            let undone = ended.undo().and_then(|undo| {
                report.not_undone = undo.limits();
                notices.extend(report.not_undone.iter().map(|limit| format!("not undone: {limit}")));
                undo.apply(false)
            });
            report.undone =
                undone.map_err(|error| notices.push(format!("the run could not be undone: {error}"))).is_ok();
        }
    }
}

/// The notice for an error that the run goes on after.
fn tolerated(asked: &Checkpoint, error: StateError, consequence: &str) -> Result<String, Failure> {
    match error {
        StateError::Cancelled => Err(Failure::Cancelled),
        _ if asked.wanted.is_required => Err(Failure::Checkpoint(error.to_string())),
        _ => Ok(format!("{consequence}: {error}")),
    }
}
