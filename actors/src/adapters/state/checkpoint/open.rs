//! The checkpoint of a run that is going on. What a step may change is on the disk before the step begins.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use tokio_util::sync::CancellationToken;
use xmd_runtime::protocol::ChangedFile;

use super::super::durable::{self, Lock};
use super::super::name::Name;
use super::super::{FailedRun, Result, State, StateError, now, prune};
use super::node::{self, Change, Changes, Node};
use super::record::{Commands, End, LogLine, Record, Start, Work};
use super::scan::{Rules, Scanner};
use super::snapshot::{Snapshot, Stored};
use super::{Place, Undo, git};

/// As many as the system follows.
const MAX_LINKS: usize = 40;

/// The checkpoint that a run wants.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub state: State,
    /// Whether the run would rather not start than go on with less.
    pub is_required: bool,
    pub continues: Option<u64>,
    /// Files that the host itself writes during the run.
    pub left_out: Vec<PathBuf>,
}

pub struct OpenCheckpoint {
    state: State,
    place: Place,
    lock: Lock,
    record: Record,
    progress: Progress,
    /// The stored form of the tree in `progress`.
    stored: Stored,
    /// Why it covers less than it should.
    pub gaps: Vec<String>,
}

/// What is known of a run short of its end.
#[derive(Default)]
pub(super) struct Progress {
    /// `None` outside git.
    tree: Option<Snapshot>,
    /// What was at each path before a component first wrote to it.
    written: BTreeMap<Name, Option<Node>>,
    has_commands: bool,
    own: Vec<(u64, u64)>,
}

/// A checkpoint whose run is over. It still holds the lock, so nothing can come between the run and its undo.
pub struct Ended {
    state: State,
    place: Place,
    lock: Lock,
    record: Record,
    pub changes: Result<Vec<ChangedFile>>,
}

impl OpenCheckpoint {
    /// `directory` is canonical.
    pub fn take(wanted: &Wanted, directory: &Path, cancel: &CancellationToken) -> Result<Self> {
        wanted.state.create()?;
        let repository = crate::adapters::git::top(directory);
        let place = Place::new(&wanted.state, repository.unwrap_or(directory), directory);
        let lock = place.store.lock(&place.root, cancel).inspect_err(|error| {
            if matches!(error, StateError::Busy(_)) && !wanted.is_required {
                let _nothing_more_can_be_done = durable::write(&place.store.overlap_path(), b"");
            }
        })?;
        let _usually_absent = fs::remove_file(place.store.overlap_path());
        if let Some((last, start)) = place.store.records_in(&place.directory)?.next().transpose()?
            && matches!(start.work, Work::Undo { .. })
            && last.end()?.is_none()
        {
            return Err(StateError::UndoUnfinished(None));
        }

        let own = wanted.left_out.iter().chain([&wanted.state.path]).filter_map(|path| fs::metadata(path).ok());
        let mut progress = Progress { own: own.map(|it| (it.dev(), it.ino())).collect(), ..Progress::default() };
        let (mut stored, mut gaps) = (Stored::default(), Vec::new());
        match repository.map(|_| first_scan(&place, &progress.own, cancel)).transpose() {
            Ok(None) => {}
            Ok(Some((scanned, snapshot))) => {
                gaps.extend(not_kept(&snapshot, &place.directory));
                (stored, progress.tree) = (scanned, Some(snapshot));
            }
            Err(error @ StateError::Git(_)) if !wanted.is_required => {
                gaps.push(format!("what commands change cannot be undone, because {error}"));
            }
            Err(error) => return Err(error),
        }

        let record = place.store.new_record()?;
        if progress.tree.is_some() {
            place.store.objects.sync()?;
            durable::write_json(&record.tree_path(), &stored)?;
            durable::write_json(&place.store.latest_path(), &stored)?;
        }
        let work = Work::Run { continues: wanted.continues };
        record.write_start(&Start { directory: place.directory.clone(), time: now(), work })?;
        Ok(Self { state: wanted.state.clone(), place, lock, record, progress, stored, gaps })
    }

    pub fn number(&self) -> u64 {
        self.record.number
    }

    /// `path` starts at the working directory.
    pub fn before_write(&mut self, path: &Path, cancel: &CancellationToken) -> Result<()> {
        let Self { place, progress, record, .. } = self;
        let directory = place.root.join(place.directory.path());
        for reached in reached_by(&directory, path).iter().filter(|reached| reached.starts_with(&directory)) {
            let name = Name::new(reached.strip_prefix(&place.root).unwrap_or(reached));
            if progress.written.contains_key(&name) {
                continue;
            }
            let before = match &progress.tree {
                // A command may have changed it already.
                Some(tree) if progress.has_commands && tree.covers(&name) => tree.tree.get(&name).cloned(),
                _ => scanner(place, cancel).one(&name)?,
            };
            place.store.objects.sync()?;
            record.append(&LogLine::Write(name.clone(), before.clone()))?;
            progress.written.insert(name, before);
        }
        Ok(())
    }

    pub fn before_command(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.progress.has_commands, true) {
            true => Ok(()),
            false => self.record.append(&LogLine::Command),
        }
    }

    /// Records what the run changed. Nothing that it started may still be running.
    pub fn end(self) -> Ended {
        let Self { state, place, lock, record, progress, stored, .. } = self;
        let end = || {
            let (mut end, tree) = progress.end(&place)?;
            if place.store.overlap_path().exists() {
                end.changes.iter_mut().for_each(|(name, change)| change.shared = !progress.written.contains_key(name));
            }
            let latest = progress.tree.as_ref().zip(tree.as_ref());
            let latest = latest.map(|(first, last)| stored.advanced(first, last, &place.store.objects)).transpose()?;
            place.store.objects.sync()?;
            record.write_end(&end)?;
            let _it_only_saves_time = latest.map(|latest| durable::write_json(&place.store.latest_path(), &latest));
            Ok(node::listed(&end.changes, &place.directory))
        };
        Ended { changes: end(), state, place, lock, record }
    }
}

impl Ended {
    pub fn note_failure(&self, failed: &FailedRun) -> Result<()> {
        self.record.write_failure(failed)
    }

    pub fn undo(self) -> Result<Undo> {
        Undo::of_last_run(self.place, self.lock)
    }

    pub fn prune(&self) {
        let _tried_again_after_a_later_run = prune::if_due(&self.state, Some(&self.place.store));
    }
}

impl Progress {
    /// What a run that was killed had come to.
    pub(super) fn read(place: &Place, record: &Record) -> Result<Self> {
        let tree = Stored::read(&record.tree_path(), &place.store.objects)?.map(|(_, snapshot)| snapshot);
        let mut progress = Self { tree, ..Self::default() };
        for line in record.log()? {
            match line {
                LogLine::Write(name, before) => drop(progress.written.insert(name, before)),
                LogLine::Command => progress.has_commands = true,
            }
        }
        // The kill may have fallen between the write of a new text and its rename.
        let parents: BTreeSet<_> =
            progress.written.keys().filter_map(|name| name.path().parent()).map(Name::new).collect();
        for parent in parents {
            let names = fs::read_dir(place.root.join(parent.path())).into_iter().flatten().flatten();
            let names = names.filter_map(|entry| entry.file_name().into_string().ok());
            let drafts = names.filter(|name| name.starts_with(".xmd-") && name.ends_with(".tmp"));
            for draft in drafts {
                progress.written.entry(parent.join(draft)).or_default();
            }
        }
        Ok(progress)
    }

    /// The changes from the start until now, and the tree as it is now if that had to be scanned.
    pub(super) fn end(&self, place: &Place) -> Result<(End, Option<Snapshot>)> {
        let never = CancellationToken::new();
        let scanner = scanner(place, &never);
        let (mut changes, commands, tree) = match &self.tree {
            // Whatever else has changed meanwhile is not this run's work.
            _ if !self.has_commands => (Changes::new(), Commands::None, None),
            None => (Changes::new(), Commands::NotCovered, None),
            Some(first) => {
                // A command may have removed the repository. What was ignored at the start is known all the same.
                let ignored = git::ignored(&place.root, &never).unwrap_or_default();
                let last = scanner.all(ignored, &Rules { known: first, is_end_of_run: true, own: &self.own })?;
                (first.changes_to(&last), Commands::Covered, Some(last))
            }
        };
        for (name, before) in &self.written {
            changes.insert(name.clone(), Change::new(before.clone(), scanner.one(name)?));
        }
        changes.retain(|_, change| !change.is_nothing());
        Ok((End { changes, commands }, tree))
    }
}

pub(super) fn scanner<'a>(place: &'a Place, cancel: &'a CancellationToken) -> Scanner<'a> {
    Scanner { root: &place.root, objects: &place.store.objects, cancel }
}

fn first_scan(place: &Place, own: &[(u64, u64)], cancel: &CancellationToken) -> Result<(Stored, Snapshot)> {
    let Place { store, root, .. } = place;
    let (latest, ignored) = std::thread::scope(|scope| {
        let asking = std::thread::Builder::new().spawn_scoped(scope, || git::ignored(root, cancel));
        let latest = Stored::read(&store.latest_path(), &store.objects);
        (latest, asking.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| git::ignored(root, cancel)))
    });
    // Without the last scan, every file is read again.
    let (stored, known) = latest.ok().flatten().unwrap_or_default();
    let snapshot = scanner(place, cancel).all(ignored?, &Rules { known: &known, is_end_of_run: false, own })?;
    Ok((stored.advanced(&known, &snapshot, &store.objects)?, snapshot))
}

fn not_kept(snapshot: &Snapshot, directory: &Name) -> Option<String> {
    let mut names = snapshot.tree.iter().filter(|(_, node)| matches!(node, Node::File { content: None, .. }));
    let first = names.next()?.0.shown_from(directory);
    let others = Some(names.count()).filter(|count| *count > 0).map(|count| format!(" and {count} more"));
    Some(format!(
        "the checkpoint leaves out what is too large or cannot be read: {first}{}. To silence this, have git ignore it",
        others.unwrap_or_default()
    ))
}

/// Every path at which a write, delete or rename of `written` could leave a change: the parents that it would create,
/// the last name itself, and if that is a link, wherever the link leads.
fn reached_by(directory: &Path, written: &Path) -> Vec<PathBuf> {
    let parts = |path: &Path| path.components().rev().map(|part| PathBuf::from(part.as_os_str())).collect::<Vec<_>>();
    let (mut here, mut ahead, mut reached, mut links) = (directory.to_owned(), parts(written), Vec::new(), 0);
    while let Some(part) = ahead.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(here.pop()),
            Some(Component::CurDir) | None => {}
            Some(_) => {
                here.push(part);
                if ahead.is_empty() || fs::symlink_metadata(&here).is_err() {
                    reached.push(here.clone());
                }
                if let Some(target) = fs::read_link(&here).ok().filter(|_| links < MAX_LINKS) {
                    links += 1;
                    here.pop();
                    ahead.extend(parts(&target));
                }
            }
        }
    }
    reached
}
