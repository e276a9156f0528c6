//! Works out what an undo must do, and whether it may.

use std::collections::BTreeSet;
use std::fs;

use tokio_util::sync::CancellationToken;
use xmd_runtime::protocol::ChangedFile;

use super::super::durable::Lock;
use super::super::name::Name;
use super::super::{Result, StateError, now};
use super::node::{self, Change, Changes, Node, is_directory, is_same};
use super::open::{Progress, scanner};
use super::record::{Commands, End, Record, Start, Work};
use super::{Place, restore};

/// An undo that is ready to be shown and applied. No run here can take a checkpoint while it exists.
#[derive(Debug)]
pub struct Undo {
    place: Place,
    _lock: Lock,
    number: u64,
    /// The changes to take back.
    done: End,
    subject: Subject,
    steps: Steps,
}

#[derive(Debug)]
enum Subject {
    Runs(usize),
    KilledRun,
    Undo,
    UnfinishedUndo(Record),
}

#[derive(Debug, Default)]
struct Steps {
    /// From what is there now to what was there before.
    changes: Changes,
    later_work: Vec<Name>,
    /// What stays as it is, and why.
    left: Vec<(Name, &'static str)>,
}

impl Undo {
    pub(super) fn of_last_run(place: Place, lock: Lock) -> Result<Self> {
        let last = place.store.records_in(&place.directory)?.next().transpose()?;
        let (record, start) = last.ok_or(StateError::NoCheckpoint)?;
        let number = record.number;
        let (subject, done) = match (start.work, record.end()?) {
            (Work::Undo { changes }, Some(_)) => (Subject::Undo, End { changes, ..End::default() }),
            (Work::Undo { changes }, None) => {
                restore::remove_drafts(&place.root, &changes);
                let changes = changes.into_iter().map(|(name, change)| (name, change.reversed())).collect();
                (Subject::UnfinishedUndo(record), End { changes, ..End::default() })
            }
            (Work::Run { continues }, Some(end)) => {
                let (count, end) = with_earlier_runs(&place, record.number, continues, end)?;
                (Subject::Runs(count), end)
            }
            (Work::Run { continues }, None) => {
                let (end, _) = Progress::read(&place, &record)?.end(&place)?;
                (Subject::KilledRun, with_earlier_runs(&place, record.number, continues, end)?.1)
            }
        };
        let steps = Steps::back_from(&done.changes, &place, matches!(subject, Subject::UnfinishedUndo(_)))?;
        Ok(Self { place, _lock: lock, number, done, subject, steps })
    }

    /// The number of the checkpoint that it goes back to, as the run's report has it.
    pub fn checkpoint(&self) -> u64 {
        self.number
    }

    /// What is undone, in words, such as "the last run".
    pub fn subject(&self) -> String {
        match self.subject {
            Subject::Runs(1) | Subject::KilledRun => "the last run".into(),
            Subject::Runs(count) => format!("the last {count} runs"),
            Subject::Undo => "the last undo".into(),
            Subject::UnfinishedUndo(_) => "what an interrupted undo left".into(),
        }
    }

    /// Whether it takes back an undo, and so makes a run's changes again.
    pub fn is_redo(&self) -> bool {
        matches!(self.subject, Subject::Undo)
    }

    /// What it will do to each path.
    pub fn changes(&self) -> Vec<ChangedFile> {
        node::listed(&self.steps.changes, &self.place.directory)
    }

    /// Whether there is nothing to apply.
    pub fn is_empty(&self) -> bool {
        self.steps.changes.is_empty() && !matches!(self.subject, Subject::UnfinishedUndo(_))
    }

    /// What it cannot take back, in words.
    pub fn limits(&self) -> Vec<String> {
        let left =
            self.steps.left.iter().map(|(name, why)| format!("{}: {why}", name.shown_from(&self.place.directory)));
        let commands = match self.done.commands {
            Commands::None => None,
            Commands::Covered => {
                Some("commits, pushes, and what commands did to ignored files or outside the repository")
            }
            Commands::NotCovered => Some("whatever commands and agents did, which is known only in a git repository"),
        };
        left.chain(commands.map(str::to_owned)).collect()
    }

    /// The error that [`apply`](Self::apply) would give unless forced.
    pub fn check(&self) -> Result<()> {
        let shown = |name: &Name| name.shown_from(&self.place.directory);
        match self.subject {
            Subject::KilledRun => Err(StateError::NoEndState),
            _ if self.steps.later_work.is_empty() => Ok(()),
            _ => Err(StateError::LaterWork(self.steps.later_work.iter().map(shown).collect())),
        }
    }

    /// Puts the files back. What it replaces is kept first, so the next undo takes this one back, forced or not.
    pub fn apply(mut self, force: bool) -> Result<()> {
        // The files may have changed while a person was reading the list.
        let is_resumed = matches!(self.subject, Subject::UnfinishedUndo(_));
        self.steps = Steps::back_from(&self.done.changes, &self.place, is_resumed)?;
        if !force {
            self.check()?;
        }
        if self.is_empty() {
            return Ok(());
        }
        let Self { place: Place { store, root, directory }, steps, .. } = &self;
        let mut wanted = steps.changes.values().filter_map(|change| change.after.as_ref()?.content());
        wanted.try_for_each(|id| store.objects.verify(id))?;
        store.objects.sync()?;

        let (record, changes) = match &self.subject {
            Subject::UnfinishedUndo(record) => (record.clone(), self.whole_of_resumed()),
            _ => (store.new_record()?, steps.changes.clone()),
        };
        record.write_start(&Start { directory: directory.clone(), time: now(), work: Work::Undo { changes } })?;
        restore::apply(root, &store.objects, &steps.changes)
            .and_then(|()| record.write_end(&End::default()))
            .map_err(|cause| StateError::UndoUnfinished(Some(Box::new(cause))))
    }

    /// What the interrupted undo set out to do, and any later work that finishing it now replaces.
    fn whole_of_resumed(&self) -> Changes {
        let mut whole: Changes =
            self.done.changes.iter().map(|(name, it)| (name.clone(), it.clone().reversed())).collect();
        for (name, step) in &self.steps.changes {
            if !whole.contains_key(name) || self.steps.later_work.contains(name) {
                whole.insert(name.clone(), step.clone());
            }
        }
        whole
    }
}

/// The changes of a run together with those of the failed runs that it fixes, and how many runs that makes.
fn with_earlier_runs(place: &Place, mut number: u64, mut continues: Option<u64>, mut all: End) -> Result<(usize, End)> {
    let mut count = 1;
    while let Some(record) = continues.filter(|earlier| *earlier < number).map(|earlier| place.store.record(earlier)) {
        let (Some(Start { work: Work::Run { continues: next }, .. }), Some(end)) = (record.start()?, record.end()?)
        else {
            break;
        };
        for (name, mut change) in end.changes {
            if let Some(later) = all.changes.remove(&name) {
                change.shared |= later.shared || !is_same(change.after.as_ref(), later.before.as_ref());
                change.after = later.after;
            }
            all.changes.insert(name, change);
        }
        all.commands = all.commands.max(end.commands);
        (number, continues, count) = (record.number, next, count + 1);
    }
    all.changes.retain(|_, change| !change.is_nothing());
    Ok((count, all))
}

impl Steps {
    fn back_from(done: &Changes, place: &Place, is_resumed: bool) -> Result<Self> {
        let (never, mut steps) = (CancellationToken::new(), Self::default());
        let scanner = scanner(place, &never);
        let is_too_large = |node: &Option<Node>| matches!(node, Some(Node::File { content: None, .. }));
        let lost_a_large_file = done.values().any(|change| is_too_large(&change.before) && change.after.is_none());
        for (name, Change { before, after, shared }) in done {
            let why_left = match (before, after) {
                (Some(Node::Skipped), _) => Some("removed, and not in the checkpoint"),
                (None, Some(Node::Skipped)) => Some("new, but ignored by git or not a regular file"),
                _ if is_too_large(before) => Some("too large for the checkpoint, or not readable"),
                (None, _) if lost_a_large_file && is_too_large(after) => {
                    Some("new, but may hold a large file that is gone")
                }
                _ => None,
            };
            if let Some(why) = why_left {
                steps.left.push((name.clone(), why));
                continue;
            }
            let found = scanner.one(name)?;
            if is_same(found.as_ref(), before.as_ref()) {
                continue;
            } else if found.as_ref().is_some_and(|found| !found.can_be_restored()) {
                steps.left.push((name.clone(), "not a file that can be read"));
                continue;
            }
            // A directory is only ever removed when empty, so its mode is all that could be lost.
            let is_as_left = is_same(found.as_ref(), after.as_ref())
                || is_directory(found.as_ref()) && (is_resumed || is_directory(after.as_ref()))
                || is_resumed && found.is_none();
            if *shared || !is_as_left {
                steps.later_work.push(name.clone());
            }
            steps.changes.insert(name.clone(), Change::new(found, before.clone()));
        }
        steps.add_missing_parents(place)?;
        steps.spare_directories_in_use(place);
        Ok(steps)
    }

    /// Later work may have removed a file's directory, or put a link in its place that must not be written through.
    /// It may also have put the file into a directory that a joined run made, which then stays.
    fn add_missing_parents(&mut self, place: &Place) -> Result<()> {
        let restored = self.changes.iter().filter(|(_, change)| change.after.is_some());
        let parents: BTreeSet<Name> = restored.flat_map(|(name, _)| name.parents().map(Name::new)).collect();
        for parent in parents {
            let found = scanner(place, &CancellationToken::new()).one(&parent)?;
            let will_be = self.changes.get(&parent).map_or(found.as_ref(), |change| change.after.as_ref());
            if is_directory(will_be) {
                continue;
            } else if is_directory(found.as_ref()) {
                self.spare_directory(parent);
            } else {
                self.later_work.extend(found.is_some().then(|| parent.clone()));
                self.changes.insert(parent, Change::new(found, Some(Node::Directory { mode: 0o755 })));
            }
        }
        Ok(())
    }

    fn spare_directories_in_use(&mut self, place: &Place) {
        let goes = |change: &Change| is_directory(change.before.as_ref()) && !is_directory(change.after.as_ref());
        let going: Vec<Name> = self.changes.iter().filter(|(_, it)| goes(it)).map(|(name, _)| name.clone()).collect();
        for name in going.into_iter().rev() {
            let is_emptied = fs::read_dir(place.root.join(name.path())).is_ok_and(|mut entries| {
                entries.all(|entry| entry.is_ok_and(|entry| self.changes.contains_key(&name.join(entry.file_name()))))
            });
            if !is_emptied {
                self.spare_directory(name);
            }
        }
    }

    fn spare_directory(&mut self, name: Name) {
        self.changes.remove(&name);
        self.left.push((name, "a directory that holds other files"));
    }
}
