//! Keeps the state directory from growing without end. It never removes what another process is using.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::checkpoint::Store;
use super::{At, Result, State, durable, entries, session};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LIMITS: Limits = Limits { age: Duration::from_secs(30 * DAY.as_secs()), bytes: 4 << 30 };
/// A run that adds more than this does not wait for the next day.
const NOTABLE_BYTES: u64 = 64 << 20;

struct Limits {
    age: Duration,
    bytes: u64,
}

/// `held` is the store whose lock the caller has. Its last run stays, however large.
pub(super) fn if_due(state: &State, held: Option<&Store>) -> Result<()> {
    let stamp = state.path.join("pruned");
    let has_grown = held.is_some_and(|store| store.objects.added_bytes() > NOTABLE_BYTES);
    if !has_grown && stamp.exists() && age(&stamp) < DAY {
        return Ok(());
    }
    durable::write(&stamp, b"")?;
    prune(state, held, &LIMITS)
}

fn prune(state: &State, held: Option<&Store>, limits: &Limits) -> Result<()> {
    let old_approvals = entries(&state.path.join("approvals"))?.into_iter().filter(|path| age(path) > limits.age);
    old_approvals.for_each(|path| drop(fs::remove_file(path)));

    let mut folders = entries(&state.path.join("checkpoints"))?;
    for sessions in entries(&state.path.join("sessions"))? {
        folders.extend(entries(&sessions)?);
    }
    folders.retain(|folder| held.is_none_or(|held| held.folder != *folder));
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(age(folder)));
    let mut total = size(&state.path);
    for folder in folders {
        let (before, is_unwanted) = (size(&folder), total > limits.bytes || age(&folder) > limits.age);
        // One that is damaged must not keep the others from being pruned.
        let _tried_again_next_time = match (folder.starts_with(state.path.join("sessions")), is_unwanted) {
            (true, true) => session::remove(&folder),
            (true, false) => Ok(()),
            (false, _) => prune_other(&Store::in_folder(folder.clone()), is_unwanted, limits),
        };
        total = total.saturating_sub(before.saturating_sub(size(&folder)));
    }
    held.map_or(Ok(()), |store| remove_runs(store, 1, |run| total > limits.bytes || age(run) > limits.age))
}

fn prune_other(store: &Store, is_unwanted: bool, limits: &Limits) -> Result<()> {
    let Some(_lock) = store.try_lock()? else { return Ok(()) };
    if is_unwanted {
        let _it_may_have_none = fs::remove_file(store.latest_path());
    }
    remove_runs(store, 0, |run| is_unwanted || age(run) > limits.age)
}

/// Oldest first, so that a kill cannot leave an older run looking like the last one.
fn remove_runs(store: &Store, spared: usize, is_unwanted: impl Fn(&Path) -> bool) -> Result<()> {
    for record in store.records()?.iter().skip(spared).rev().take_while(|record| is_unwanted(&record.folder)) {
        // Without its start, what a kill leaves of a record is no record.
        let _it_may_have_none = fs::remove_file(record.folder.join("start.json"));
        fs::remove_dir_all(&record.folder).at(&record.folder)?;
    }
    store.sweep()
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
            let wanted = Wanted { state: self.state.clone(), is_required: true, continues: None, left_out: vec![] };
            let mut checkpoint = OpenCheckpoint::take(&wanted, &self.project(name), &CancellationToken::new()).unwrap();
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
                scratch.write(name, text).end();
            }
            ["first", "second", "third"].into_iter().for_each(|text| drop(scratch.write("here", text).end()));
            let (busy, here) = (scratch.write("busy", "two"), Store::of(&scratch.state, &scratch.project("here")));

            prune(&scratch.state, Some(&here), &limits).unwrap();
            busy.end();
            assert_eq!(entries(&here.objects.folder).unwrap().len(), 2);
            assert!(matches!(scratch.undo("idle"), Err(StateError::NoCheckpoint)));
            assert_eq!([scratch.undo("here").unwrap(), scratch.undo("busy").unwrap()], ["second", "one"]);
        }
    }

    #[test]
    fn within_the_limits_nothing_goes() {
        let scratch = Scratch::new();
        ["one", "two"].into_iter().for_each(|text| drop(scratch.write("idle", text).end()));
        scratch.state.create_session(scratch.project("idle"), Some("tides"), Default::default()).unwrap();
        prune(&scratch.state, None, &LIMITS).unwrap();
        assert_eq!(scratch.undo("idle").unwrap(), "one");
        assert_eq!(scratch.state.sessions(scratch.project("idle")).unwrap().len(), 1);

        prune(&scratch.state, None, &Limits { age: Duration::ZERO, ..LIMITS }).unwrap();
        assert!(scratch.state.sessions(scratch.project("idle")).unwrap().is_empty());
    }
}
