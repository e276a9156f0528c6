//! The checkpoint that a run asks for, from the run's first change to its end.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;
use xmd_runtime::protocol::RunReport;

use crate::adapters::state::{
    FailedRun, OpenCheckpoint, RecordedRun, Restrictions, State, StateError, Undo, UndoTarget, Wanted,
};

/// Asks for what [`State::undo`], [`State::log`] and [`State::last_failed_run`] need to be kept. It is taken before the
/// first change, and covers the project's directory on disk.
#[derive(Debug, Clone)]
#[must_use]
pub struct Checkpoint {
    /// A place that is missing is no error until the run would change something.
    state: Result<State, StateError>,
    wanted: Wanted,
    need: Need,
    undoes_failure: bool,
    /// Kept with a failure, for its fix.
    pub(crate) restrictions: Restrictions,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Need {
    Required,
    IfPossible,
    Declined,
}

impl Checkpoint {
    /// If it cannot be taken, the run ends as [`Failure::Checkpoint`] before the step that it would not cover.
    pub fn required(state: State) -> Self {
        Self::in_state(Ok(state))
    }

    /// One that is required, in the user's own state directory.
    pub(crate) fn in_state_of_user() -> Self {
        Self::in_state(State::of_user())
    }

    fn in_state(state: Result<State, StateError>) -> Self {
        Self {
            state,
            wanted: Wanted::default(),
            need: Need::Required,
            undoes_failure: false,
            restrictions: Restrictions::default(),
        }
    }

    /// If it cannot be taken, the run says so in an [`Event::Notice`](crate::Event::Notice) and goes on.
    pub fn if_possible(state: State) -> Self {
        Self { need: Need::IfPossible, ..Self::required(state) }
    }

    /// Takes none, but notes the run in the log if it can, so that no undo passes over it in silence.
    pub fn declined(state: State) -> Self {
        Self { need: Need::Declined, ..Self::required(state) }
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

    pub(super) fn is_declined(&self) -> bool {
        self.need == Need::Declined
    }

    /// The notice for an error that the run goes on after.
    fn tolerate(&self, error: StateError, consequence: &str) -> Result<String, Failure> {
        match error {
            StateError::Cancelled => Err(Failure::Cancelled),
            _ if self.need == Need::Required => Err(Failure::Checkpoint(error.to_string())),
            _ => Ok(format!("{consequence}: {error}")),
        }
    }
}

/// Where a run stands with its checkpoint. Its methods block, and add to `notices` what the user must be told.
pub(super) enum CheckpointStage {
    NotYet(Checkpoint),
    Open(Checkpoint, Box<OpenCheckpoint>),
    /// The run has none, and the log says so.
    Noted(Box<RecordedRun>),
    /// None was asked for, none could be taken, or the run is over.
    Without,
}

impl CheckpointStage {
    /// Takes the checkpoint, unless that has been done. `task` is what the log calls the run.
    pub fn begin(
        &mut self,
        directory: &Path,
        task: impl Fn() -> String,
        notices: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let Self::NotYet(asked) = self else { return Ok(()) };
        if !asked.is_declined() {
            match asked.state.clone().and_then(|state| OpenCheckpoint::take(&state, &asked.wanted, directory, task())) {
                Ok(open) => {
                    *self = Self::Open(asked.clone(), Box::new(open));
                    return Ok(());
                }
                Err(error) => notices.push(asked.tolerate(error, "this run has no checkpoint, and cannot be undone")?),
            }
        }
        // Declining is the way to run where nothing can be stored, so a note that cannot be written is no error.
        let noted = asked.state.clone().and_then(|state| RecordedRun::without_checkpoint(&state, directory, task()));
        *self = noted.map_or(Self::Without, |run| Self::Noted(Box::new(run)));
        Ok(())
    }

    /// Copies the files that the next steps are likely to change.
    pub fn keep_ahead(&mut self, paths: &[String], cancel: &CancellationToken) {
        if let Self::Open(_, open) = self {
            let _each_step_keeps_what_is_still_missing = open.keep_ahead(paths, cancel);
        }
    }

    /// Keeps what a step may change: these `paths`, or with `None` whatever a command can.
    pub fn prepare(
        &mut self,
        paths: Option<&[String]>,
        cancel: &CancellationToken,
        notices: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let Self::Open(asked, open) = self else { return Ok(()) };
        let kept = match paths {
            Some(paths) => paths.iter().try_for_each(|path| open.before_write(Path::new(path), cancel)),
            None => open.before_command(cancel).map(|gap| notices.extend(gap)),
        };
        if let Err(error) = kept {
            notices.push(asked.tolerate(error, "the checkpoint may not cover the next step")?);
        }
        Ok(())
    }

    pub fn undo_on_failure(&mut self) {
        if let Self::Open(asked, _) = self {
            asked.undoes_failure = true;
        }
    }

    pub fn after_write(&mut self) {
        if let Self::Open(_, open) = self {
            open.after_write();
        }
    }

    /// Completes `report` with what the checkpoint knows, and keeps it if the run failed.
    pub fn end(&mut self, report: &mut RunReport, task: Option<String>, plan: &str, notices: &mut Vec<String>) {
        let has_failed = report.failure.is_some();
        let (asked, open) = match std::mem::replace(self, Self::Without) {
            Self::Open(asked, open) => (asked, open),
            Self::Noted(run) => {
                let place = run.end(has_failed);
                return place.state.prune_after_run(&place.store, false);
            }
            Self::NotYet(_) | Self::Without => return,
        };
        let number = open.number();
        report.checkpoint = Some(number);
        let ended = open.end(has_failed);
        match &ended.changes {
            Ok(changes) => report.changes.clone_from(changes),
            Err(error) => notices
                .push(format!("the end of the run was not recorded, so its undo will have to be forced: {error}")),
        }
        let failed =
            || FailedRun { restrictions: asked.restrictions.clone(), ..FailedRun::new(task, plan, report.clone()) };
        if has_failed && let Err(error) = ended.note_failure(&failed()) {
            notices.push(format!("the failure was not recorded, so `xmd fix` will not know of it: {error}"));
        }
        let has_grown = ended.has_grown;
        let place = ended.close();
        if has_failed && asked.undoes_failure {
            let undone = Undo::of(place.clone(), UndoTarget::Run(number)).and_then(|undo| {
                report.not_undone = undo.limits();
                notices.extend(report.not_undone.iter().map(|limit| format!("not undone: {limit}")));
                undo.apply(false)
            });
            report.undone =
                undone.map_err(|error| notices.push(format!("the run could not be undone: {error}"))).is_ok();
        }
        place.state.prune_after_run(&place.store, has_grown);
    }
}
