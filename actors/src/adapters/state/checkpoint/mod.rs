//! Checkpoints and undo.
//!
//! Git says which files count. Their bytes go to a store of xmd's own, because git's would know neither whole modes
//! nor empty directories, and would be missing outside a repository.

mod git;
mod moved_in;
mod node;
mod objects;
mod open;
mod record;
mod restore;
mod scan;
mod snapshot;
mod store;
mod undo;
mod undo_steps;

use std::path::{Path, PathBuf};

pub(super) use self::objects::{hash, hash_of_file};
pub use self::open::{OpenCheckpoint, Wanted};
use self::record::Work;
pub(super) use self::store::Store;
pub use self::undo::Undo;
use super::name::Name;
use super::{FailedRun, Result, State, StateError, canonical};

/// A working directory, and the store that has its runs.
#[derive(Debug)]
struct Place {
    store: Store,
    root: PathBuf,
    /// From the root.
    directory: Name,
}

impl Place {
    fn new(state: &State, root: &Path, directory: &Path) -> Self {
        let directory = Name::new(directory.strip_prefix(root).unwrap_or(Path::new("")));
        Self { store: Store::of(state, root), root: root.to_owned(), directory }
    }

    /// Where the last run in `directory` is. The run may itself have made or removed the repository around it.
    fn of_last_run(state: &State, directory: &Path) -> Result<Option<Self>> {
        let (directory, mut newest) = (canonical(directory)?, None);
        if !state.exists()? {
            return Ok(None);
        }
        for place in directory.ancestors().map(|root| Self::new(state, root, &directory)) {
            let time = place.store.records_in(&place.directory)?.next().transpose()?.map(|(_, start)| start.time);
            if time > newest.as_ref().map(|(time, _)| *time) {
                newest = time.map(|time| (time, place));
            }
        }
        Ok(newest.map(|(_, place)| place))
    }
}

impl State {
    /// Works out how to take back the last run or undo in `directory`. No file changes until [`Undo::apply`].
    pub fn undo(&self, directory: impl AsRef<Path>) -> Result<Undo> {
        let place = Place::of_last_run(self, directory.as_ref())?.ok_or(StateError::NoCheckpoint)?;
        let lock = place.store.lock(&place.root, &Default::default())?;
        Undo::of_last_run(place, lock)
    }

    /// The last run in `directory` that took a checkpoint and failed.
    pub fn last_failed_run(&self, directory: impl AsRef<Path>) -> Result<Option<FailedRun>> {
        let Some(place) = Place::of_last_run(self, directory.as_ref())? else { return Ok(None) };
        let (mut is_undone, mut has_later_runs) = (false, false);
        for started in place.store.records_in(&place.directory)? {
            let (record, start) = started?;
            if let Some(mut failed) = record.failure()? {
                (failed.report.undone, failed.has_later_runs) = (is_undone, has_later_runs);
                return Ok(Some(failed));
            }
            match start.work {
                Work::Undo { .. } => is_undone ^= record.end()?.is_some(),
                Work::Run { .. } => has_later_runs = true,
            }
        }
        Ok(None)
    }
}
