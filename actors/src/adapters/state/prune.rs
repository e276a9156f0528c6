//! Keeps the state directory from growing without end. It never removes what another process is using.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::checkpoint::{Record, Store, sweep};
use super::{At, Result, State, durable, entries, session_folder};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LIMITS: Limits = Limits { age: Duration::from_secs(30 * DAY.as_secs()), bytes: 4 << 30 };

struct Limits {
    age: Duration,
    bytes: u64,
}

/// What fails here is tried again another time.
impl State {
    pub(crate) fn prune_if_due(&self) {
        let _ = if_due(self, None);
    }

    /// A run that has added much does not wait for the next day.
    pub(crate) fn prune_after_run(&self, store: &Store, has_grown: bool) {
        let _ = if has_grown { prune(self, Some(store), &LIMITS) } else { if_due(self, Some(store)) };
    }
}

/// `current` is the store of the run that has just ended. That run stays, however large.
pub(super) fn if_due(state: &State, current: Option<&Store>) -> Result<()> {
    let stamp = state.path.join("pruned");
    if stamp.exists() && age(&stamp) < DAY {
        return Ok(());
    }
    durable::write(&stamp, b"")?;
    prune(state, current, &LIMITS)
}

fn prune(state: &State, current: Option<&Store>, limits: &Limits) -> Result<()> {
    let old_approvals = entries(&state.path.join("approvals"))?.into_iter().filter(|path| age(path) > limits.age);
    old_approvals.for_each(|path| drop(fs::remove_file(path)));

    let mut folders = entries(&state.path.join("checkpoints"))?;
    for sessions in entries(&state.path.join("sessions"))? {
        folders.extend(entries(&sessions)?);
    }
    let is_current = |folder: &Path| current.is_some_and(|store| store.folder == folder);
    folders.sort_by_cached_key(|folder| (is_current(folder), std::cmp::Reverse(age(folder))));
    let mut total = size(&state.path);
    for folder in folders {
        let is_unwanted = total > limits.bytes || age(&folder) > limits.age;
        let store = (!folder.starts_with(state.path.join("sessions"))).then(|| Store { folder: folder.clone() });
        let packs = store.as_ref().and_then(|store| store.packs_path(state)).filter(|it| !it.starts_with(&folder));
        let measure = || size(&folder) + packs.as_deref().map_or(0, size);
        let before = measure();
        // One that is damaged must not keep the others from being pruned.
        let _tried_again_next_time = match &store {
            Some(store) => {
                remove_runs(store, is_current(&folder), is_unwanted, limits).and_then(|()| sweep(state, store))
            }
            None if is_unwanted => session_folder::remove(&folder),
            None => Ok(()),
        };
        total = total.saturating_sub(before.saturating_sub(measure()));
    }
    Ok(())
}

/// Oldest first, so that a kill cannot leave a run whose undo is gone.
fn remove_runs(store: &Store, is_current: bool, is_unwanted: bool, limits: &Limits) -> Result<()> {
    let Some(_lock) = store.try_lock()? else { return Ok(()) };
    let records = store.records()?;
    let is_in_use = store.marked_running()?.iter().any(|record| store.is_running(record));
    if is_unwanted && !is_current && !is_in_use {
        let _it_may_have_none = fs::remove_file(store.scan_path());
    }
    let is_expendable = |record: &Record| {
        let is_going_on = store.is_running(record) || !record.has_end() && record.as_undo().is_some();
        !is_going_on && (is_unwanted && !is_in_use || age(&record.folder) > limits.age)
    };
    let candidates = records.iter().skip(usize::from(is_current)).rev();
    let last_to_go = candidates.take_while(|record| is_expendable(record)).last();
    let Some(mut first_to_stay) = last_to_go.map(|record| record.number.saturating_add(1)) else { return Ok(()) };
    // What a redo replaces comes back by undoing its run, so a run stays for as long as its undo does.
    for record in &records {
        if record.number >= first_to_stay {
            first_to_stay = record.as_undo().into_iter().flat_map(|undo| undo.runs).fold(first_to_stay, u64::min);
        }
    }
    for record in records.iter().rev().take_while(|record| record.number < first_to_stay) {
        // Without its start, what a kill leaves of a record is no record.
        let _it_may_have_none = fs::remove_file(record.folder.join("start.json"));
        fs::remove_dir_all(&record.folder).at(&record.folder)?;
        store.unmark_running(record);
    }
    Ok(())
}

/// The time since it, or anything directly in it, was changed.
fn age(path: &Path) -> Duration {
    let inside = entries(path).unwrap_or_default();
    let times =
        inside.iter().map(|path| &**path).chain([path]).filter_map(|path| fs::metadata(path).ok()?.modified().ok());
    times.max().and_then(|time| SystemTime::now().duration_since(time).ok()).unwrap_or_default()
}

fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => entries(path).unwrap_or_default().iter().map(|path| size(path)).sum(),
        found => found.map_or(0, |found| found.blocks() * 512),
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use tokio_util::sync::CancellationToken;

    use super::super::{OpenCheckpoint, StateError, Wanted};
    use super::*;

    struct Scratch {
        state: State,
        root: tempfile::TempDir,
    }

    impl Scratch {
        fn new() -> Self {
            let root = tempfile::tempdir().unwrap();
            Self { state: State::at(root.path().join("state")), root }
        }

        fn project(&self, name: &str) -> PathBuf {
            fs::create_dir_all(self.root.path().join(name)).unwrap();
            self.root.path().join(name).canonicalize().unwrap()
        }

        fn write(&self, name: &str, text: &str) -> OpenCheckpoint {
            let mut checkpoint =
                OpenCheckpoint::take(&self.state, &Wanted::default(), &self.project(name), text.into()).unwrap();
            checkpoint.before_write(Path::new("a.txt"), &CancellationToken::new()).unwrap();
            fs::write(self.project(name).join("a.txt"), text).unwrap();
            checkpoint
        }

        fn undo(&self, name: &str) -> Result<String> {
            self.state.undo(self.project(name))?.apply(false)?;
            Ok(fs::read_to_string(self.project(name).join("a.txt")).unwrap())
        }
    }

    #[test]
    fn old_or_excess_checkpoints_go_but_not_the_last_run_here_nor_one_in_progress() {
        for limits in [Limits { age: Duration::ZERO, ..LIMITS }, Limits { bytes: 0, ..LIMITS }] {
            let scratch = Scratch::new();
            for (name, text) in [("idle", "one"), ("idle", "two"), ("busy", "one")] {
                scratch.write(name, text).end(false);
            }
            ["first", "second", "third"].into_iter().for_each(|text| drop(scratch.write("here", text).end(false)));
            let (busy, here) = (scratch.write("busy", "two"), Store::of(&scratch.state, &scratch.project("here")));

            prune(&scratch.state, Some(&here), &limits).unwrap();
            busy.end(false);
            assert_eq!(here.records().unwrap().len(), 1);
            let packs = entries(&here.packs_path(&scratch.state).unwrap()).unwrap();
            assert_eq!(packs.iter().filter(|path| path.extension().is_some()).count(), 1);
            assert!(matches!(scratch.undo("idle"), Err(StateError::NoCheckpoint)));
            assert_eq!([scratch.undo("here").unwrap(), scratch.undo("busy").unwrap()], ["second", "one"]);
        }
    }

    #[test]
    fn a_run_stays_for_as_long_as_its_undo() {
        let scratch = Scratch::new();
        ["one", "two"].into_iter().for_each(|text| drop(scratch.write("here", text).end(false)));
        scratch.undo("here").unwrap();
        let here = Store::of(&scratch.state, &scratch.project("here"));
        prune(&scratch.state, Some(&here), &Limits { bytes: 0, ..LIMITS }).unwrap();
        assert_eq!(here.records().unwrap().iter().map(|record| record.number).collect::<Vec<_>>(), [3, 2]);
    }

    #[test]
    fn within_the_limits_nothing_goes() {
        let scratch = Scratch::new();
        ["one", "two"].into_iter().for_each(|text| drop(scratch.write("idle", text).end(false)));
        scratch.state.create_session(scratch.project("idle"), Some("tides"), Default::default()).unwrap();
        prune(&scratch.state, None, &LIMITS).unwrap();
        assert_eq!(scratch.undo("idle").unwrap(), "one");
        assert_eq!(scratch.state.sessions(scratch.project("idle")).unwrap().len(), 1);

        prune(&scratch.state, None, &Limits { age: Duration::ZERO, ..LIMITS }).unwrap();
        assert!(scratch.state.sessions(scratch.project("idle")).unwrap().is_empty());
    }
}
