//! Checkpoints, the log of runs, undo and redo.
//!
//! Each run, undo and redo is a numbered record of what it changed, and none is ever rewritten: going back is a new
//! record. The bytes go to a store of xmd's own, because git's would know neither whole modes nor empty directories,
//! and would be missing outside a repository.

mod head;
mod history;
mod id;
mod log;
mod look;
mod moved_in;
mod node;
mod objects;
mod open;
mod pack;
mod parallel;
mod place;
mod progress;
mod record;
mod restore;
mod scan;
mod snapshot;
mod store;
mod subject;
mod sweep;
mod undo;
mod undo_steps;
mod walk;

use std::path::Path;

use self::history::History;
pub(super) use self::id::{hash, hash_of_file};
pub use self::log::{LoggedRun, RunStatus};
pub use self::open::{OpenCheckpoint, RecordedRun, Wanted};
use self::place::Place;
pub(super) use self::record::Record;
pub use self::store::Store;
pub use self::subject::UndoTarget;
pub(super) use self::sweep::sweep;
pub use self::undo::Undo;
use super::{FailedRun, Result, State, StateError, canonical};

impl State {
    /// The runs of the project that `directory` is in, newest first. Paths start from `directory`.
    pub fn log(&self, directory: impl AsRef<Path>) -> Result<Vec<LoggedRun>> {
        let Some(place) = Place::of_last_run(self, directory.as_ref())? else { return Ok(Vec::new()) };
        Ok(History::read(&place.store)?.runs.values().rev().map(|run| LoggedRun::of(run, &place)).collect())
    }

    /// Works out how to take back the project's [last run](UndoTarget::LastRun). No file changes until [`Undo::apply`].
    pub fn undo(&self, directory: impl AsRef<Path>) -> Result<Undo> {
        self.take_back(directory, UndoTarget::LastRun)
    }

    /// The same for any run, or for the last undo.
    pub fn take_back(&self, directory: impl AsRef<Path>, target: UndoTarget) -> Result<Undo> {
        let nothing = if target == UndoTarget::LastUndo { StateError::NothingToRedo } else { StateError::NoCheckpoint };
        Undo::of(Place::of_last_run(self, directory.as_ref())?.ok_or(nothing)?, target)
    }

    /// The last run in `directory` that took a checkpoint and failed.
    pub fn last_failed_run(&self, directory: impl AsRef<Path>) -> Result<Option<FailedRun>> {
        let Some(place) = Place::of_last_run(self, directory.as_ref())? else { return Ok(None) };
        let history = History::read(&place.store)?;
        let mut has_later_runs = false;
        for run in history.runs.values().rev().filter(|run| run.directory == place.directory) {
            if let Some(mut failed) = run.record.failure()? {
                failed.report.undone = run.is_undone;
                failed.has_later_runs = has_later_runs;
                failed.logged_as.clone_from(&run.start.task);
                return Ok(Some(failed));
            }
            has_later_runs |= !run.is_undone;
        }
        Ok(None)
    }

    /// Why what commands change in `directory` could not be undone, if that is so.
    pub(crate) fn why_commands_are_not_covered(&self, directory: &Path) -> Option<&'static str> {
        open::why_commands_are_not_covered(self, &canonical(directory).ok()?)
    }
}
