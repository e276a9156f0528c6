//! The checkpoint of a run that is going on. What a step may change is on the disk before the step begins.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use tokio_util::sync::CancellationToken;
use xmd_runtime::protocol::ChangedFile;

use super::super::name::Name;
use super::super::{FailedRun, Result, State, durable, now};
use super::head::Watched;
use super::node::{self, Node, is_same};
use super::objects::Objects;
use super::pack::{FRAME_BYTES, PackWriter};
use super::place::Place;
use super::progress::{Progress, Written};
use super::record::{Commands, End, LogLine, Record, RunStart, Start, Work};
use super::snapshot::{Snapshot, Stored};
use super::store::Running;
use super::walk::{TOO_LARGE, Walk};
use super::{look, scan};
use crate::adapters::git;

/// As many as the system follows.
const MAX_LINKS: usize = 40;
/// A run that adds more than this, or finds more packs, has the state directory pruned at once.
const NOTABLE_BYTES: u64 = 64 << 20;
const NOTABLE_PACKS: usize = 200;
const NAMED_GAPS: usize = 20;

/// The checkpoint that a run wants.
#[derive(Debug, Clone, Default)]
pub struct Wanted {
    pub continues: Option<u64>,
    /// Files that the host itself writes during the run.
    pub left_out: Vec<PathBuf>,
}

/// A run that the log knows of, with a checkpoint or without.
pub struct RecordedRun {
    place: Place,
    record: Record,
    _running: Running,
}

pub struct OpenCheckpoint {
    run: RecordedRun,
    objects: Objects,
    progress: Progress,
    /// The stored form of the tree in `progress`.
    stored: Stored,
    /// The paths that the write under way may change.
    writing: Vec<Name>,
}

/// A checkpoint whose run is over.
pub struct Ended {
    run: RecordedRun,
    pub changes: Result<Vec<ChangedFile>>,
    pub has_grown: bool,
}

impl RecordedRun {
    /// Notes a run that takes no checkpoint, so that no undo passes over it. `directory` is canonical.
    pub fn without_checkpoint(state: &State, directory: &Path, task: String) -> Result<Self> {
        state.create()?;
        let start = RunStart { continues: None, task: Some(task), no_checkpoint: true };
        Self::begin(Place::for_run(state, directory), start)
    }

    pub fn end(self, failed: bool) -> Place {
        let _the_log_shows_it_as_killed =
            self.write_end(&End { failed, commands: Commands::NotCovered, ..End::default() });
        self.place
    }

    fn begin(place: Place, start: RunStart) -> Result<Self> {
        let record = place.store.new_record()?;
        let running = place.begin(&record)?;
        record.write_start(&Start { directory: place.directory.clone(), time: now(), work: Work::Run(start) })?;
        Ok(Self { place, record, _running: running })
    }

    fn write_end(&self, end: &End) -> Result<()> {
        self.record.write_end(end)?;
        self.place.store.unmark_running(&self.record);
        Ok(())
    }
}

impl OpenCheckpoint {
    /// `directory` is canonical.
    pub fn take(state: &State, wanted: &Wanted, directory: &Path, task: String) -> Result<Self> {
        state.create()?;
        let place = Place::for_run(state, directory);
        require_no_unfinished_undo(&place)?;
        let objects = place.objects()?;
        let own = wanted.left_out.iter().chain([&state.path]).filter_map(|path| fs::metadata(path).ok());
        let progress = Progress { own: own.map(|it| (it.dev(), it.ino())).collect(), ..Progress::default() };
        let start = RunStart { continues: wanted.continues, task: Some(task), no_checkpoint: false };
        let run = RecordedRun::begin(place, start)?;
        Ok(Self { run, objects, progress, stored: Stored::default(), writing: Vec::new() })
    }

    pub fn number(&self) -> u64 {
        self.run.record.number
    }

    /// Stores the content of these files in one pack, which spares each of their writes a pack and its two syncs. It
    /// records nothing, so it is no harm if one is never written, or changes first.
    pub fn keep_ahead(&mut self, paths: &[String], cancel: &CancellationToken) -> Result<()> {
        let RecordedRun { place, record, .. } = &self.run;
        let mut pack = PackWriter::in_folder(&record.packs_path());
        // An undo reads them in this order. A large file would be compressed a second time before its write.
        let names: BTreeSet<_> = paths.iter().map(|path| place.directory.join(path)).collect();
        let is_small =
            |name: &&Name| fs::metadata(place.root.join(name.path())).is_ok_and(|it| it.len() <= FRAME_BYTES);
        for name in names.iter().filter(is_small) {
            self.copy_to(&mut pack, name, cancel)?;
        }
        self.objects.add(pack.finish()?);
        Ok(())
    }

    /// Keeps what is at a path that a component is about to write. `path` starts at the working directory.
    pub fn before_write(&mut self, path: &Path, cancel: &CancellationToken) -> Result<()> {
        let root = self.run.place.root.clone();
        let directory = root.join(self.run.place.directory.path());
        for reached in reached_by(&directory, path).iter().filter(|reached| reached.starts_with(&directory)) {
            let name = Name::new(reached.strip_prefix(&root).unwrap_or(reached));
            match self.progress.written.get_mut(&name) {
                Some(written) if written.commands_before.is_some() => {
                    written.compare(look::hashed(&root, &name)?.as_ref(), self.progress.commands);
                    written.commands_before = None;
                }
                Some(_) => {}
                None => self.before_first_write(&name, cancel)?,
            }
            self.writing.push(name);
        }
        Ok(())
    }

    /// Notes what the write has left, so that a later edit by someone else is not taken for the run's.
    pub fn after_write(&mut self) {
        for name in self.writing.drain(..) {
            // What cannot be looked at now is looked at again when the run ends.
            if let Some(written) = self.progress.written.get_mut(&name)
                && let Ok(found) = look::hashed(&self.run.place.root, &name)
            {
                written.change.after = found;
                written.commands_before = Some(self.progress.commands);
            }
        }
    }

    /// Keeps whatever a command could change, and says in words what it leaves out.
    pub fn before_command(&mut self, cancel: &CancellationToken) -> Result<Option<String>> {
        let commands = self.progress.commands;
        for (name, written) in self.progress.written.iter_mut().filter(|(_, it)| it.commands_before == Some(commands)) {
            written.compare(look::hashed(&self.run.place.root, name)?.as_ref(), commands);
        }
        let gap = if commands == 0 { self.before_first_command(cancel)? } else { None };
        self.progress.commands += 1;
        Ok(gap)
    }

    /// Records what the run changed. Nothing that it started may still be running.
    pub fn end(mut self, failed: bool) -> Ended {
        self.run.record.release_room();
        let changes = self.write_end(failed);
        let has_grown = self.objects.added_bytes > NOTABLE_BYTES || self.objects.pack_count() > NOTABLE_PACKS;
        Ended { run: self.run, changes, has_grown }
    }

    fn before_first_write(&mut self, name: &Name, cancel: &CancellationToken) -> Result<()> {
        let record = &self.run.record;
        let mut pack = PackWriter::in_folder(&record.packs_path());
        let found = self.copy_to(&mut pack, name, cancel)?;
        self.objects.add(pack.finish()?);
        let mut written = Written::new(found);
        // A command may have changed it already.
        if let Some(tree) = self.progress.tree.as_ref().filter(|tree| tree.covers(name)) {
            let first = tree.tree.get(name);
            written.change.edit = is_same(first, written.change.before.as_ref());
            written.change.before = first.cloned();
        }
        record.append(&LogLine::Write(name.clone(), written.change.before.clone()))?;
        self.progress.written.insert(name.clone(), written);
        Ok(())
    }

    /// What is there now. A file's content goes into the pack, unless it is stored already.
    fn copy_to(&self, pack: &mut PackWriter, name: &Name, cancel: &CancellationToken) -> Result<Option<Node>> {
        let root = &self.run.place.root;
        let mut found = look::at(root, name)?;
        if let Some(Node::File { stat, content }) = &mut found {
            let is_new = |id| !self.objects.has(id);
            *content = look::read(&root.join(name.path()), stat.size, Some((pack, &is_new)), cancel)?;
        }
        Ok(found)
    }

    fn before_first_command(&mut self, cancel: &CancellationToken) -> Result<Option<String>> {
        let Self { run: RecordedRun { place, record, .. }, objects, progress, .. } = self;
        // Without the last scan, every file is read again.
        let (stored, known) = Stored::read(&place.store.scan_path(), objects).ok().flatten().unwrap_or_default();
        let walk = Walk { root: &place.root, known: &known, is_end_of_run: false, own: &progress.own, cancel };
        let gap = match scan::first(&walk, objects, &record.packs_path())? {
            Some(scanned) => {
                self.stored = stored.advanced(&known, &scanned.snapshot, objects)?;
                durable::write_json(&record.tree_path(), &self.stored)?;
                progress.tree = Some(scanned.snapshot);
                progress.skipped = scanned.skipped;
                describe_gaps(&scanned.gaps, place)
            }
            None => Some(format!("what commands change cannot be undone here: {TOO_LARGE}")),
        };
        progress.repository = Watched::begin(&place.root);
        if let Some(repository) = &progress.repository {
            record.append(&LogLine::Head(repository.head.clone()))?;
        }
        record.reserve_room();
        record.append(&LogLine::Command)?;
        Ok(gap)
    }

    fn write_end(&mut self, failed: bool) -> Result<Vec<ChangedFile>> {
        let Self { run, objects, progress, stored, .. } = self;
        let (mut end, last) = progress.end(&run.place, objects)?;
        end.failed = failed;
        if run.record.overlap_path().exists() {
            end.changes.values_mut().for_each(|change| change.shared |= !change.edit);
        }
        // The run's own packs go with its end, and with them the copies of hidden files that it did not change.
        let own_packs = run.record.packs_path();
        objects.rescue(&end.objects().collect(), |pack| pack.starts_with(&own_packs))?;
        run.write_end(&end)?;
        if let Some((first, last)) = progress.tree.as_ref().zip(last) {
            let scan = stored.advanced(first, &last, objects);
            let _it_only_saves_time = scan.and_then(|scan| durable::write_json(&run.place.store.scan_path(), &scan));
        }
        Ok(node::listed(&end.changes, &run.place.directory))
    }
}

impl Ended {
    pub fn note_failure(&self, failed: &FailedRun) -> Result<()> {
        self.run.record.write_failure(failed)
    }

    /// The run no longer counts as going on.
    pub fn close(self) -> Place {
        self.run.place
    }
}

/// Why what commands change in this canonical directory could not be undone, if that is so.
pub fn why_commands_are_not_covered(state: &State, directory: &Path) -> Option<&'static str> {
    if git::top(directory).is_some() {
        return None;
    }
    let own: Vec<_> = fs::metadata(&state.path).map(|it| (it.dev(), it.ino())).into_iter().collect();
    let (known, cancel) = (Snapshot::default(), CancellationToken::new());
    let walk = Walk { root: directory, known: &known, is_end_of_run: false, own: &own, cancel: &cancel };
    matches!(walk.list(), Ok(None)).then_some(TOO_LARGE)
}

/// A tree that is half undone is no state to go back to.
fn require_no_unfinished_undo(place: &Place) -> Result<()> {
    let store = &place.store;
    for record in store.marked_running()?.iter().chain(store.records()?.first()) {
        if !store.is_running(record)
            && !record.has_end()
            && let Some(undo) = record.as_undo()
        {
            return Err(undo.unfinished(None));
        }
    }
    Ok(())
}

fn describe_gaps(gaps: &[Name], place: &Place) -> Option<String> {
    let mut names: Vec<_> = gaps.iter().take(NAMED_GAPS).map(|name| place.shown(name)).collect();
    names.extend((gaps.len() > NAMED_GAPS).then(|| format!("and {} more", gaps.len() - NAMED_GAPS)));
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!(
        "the checkpoint leaves out what is too large or cannot be read: {names}. To silence this, have git ignore it"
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
