//! An undo: what it takes back, and whether it may.

use std::collections::HashSet;

use xmd_runtime::protocol::ChangedFile;

use super::super::durable::Lock;
use super::super::name::Name;
use super::super::{Result, StateError, now};
use super::moved_in::moved_in;
use super::node::{self, Changes, is_same};
use super::open::Progress;
use super::record::{Commands, End, Record, Start, Work};
use super::undo_steps::Steps;
use super::{Place, restore};

/// An undo that is ready to be shown and applied. No run here can take a checkpoint while it exists.
#[derive(Debug)]
pub struct Undo {
    place: Place,
    _lock: Lock,
    number: u64,
    /// The changes to take back.
    done: End,
    /// The new files among them that the run did not make.
    moved_in: HashSet<Name>,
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

impl Undo {
    pub(super) fn of_last_run(place: Place, lock: Lock) -> Result<Self> {
        let last = place.store.records_in(&place.directory)?.next().transpose()?;
        let (record, start) = last.ok_or(StateError::NoCheckpoint)?;
        let (number, mut began) = (record.number, None);
        let (subject, done) = match (start.work, record.end()?) {
            (Work::Undo { changes }, Some(_)) => (Subject::Undo, End { changes, ..End::default() }),
            (Work::Undo { changes }, None) => {
                restore::remove_drafts(&place.root, &changes);
                let changes = changes.into_iter().map(|(name, change)| (name, change.reversed())).collect();
                (Subject::UnfinishedUndo(record), End { changes, ..End::default() })
            }
            (Work::Run { continues }, Some(end)) => {
                let runs = Runs { count: 1, began: start.time, done: end }.with_earlier(&place, number, continues)?;
                began = Some(runs.began);
                (Subject::Runs(runs.count), runs.done)
            }
            (Work::Run { continues }, None) => {
                let (end, _) = Progress::read(&place, &record)?.end(&place)?;
                let runs = Runs { count: 1, began: start.time, done: end }.with_earlier(&place, number, continues)?;
                began = Some(runs.began);
                (Subject::KilledRun, runs.done)
            }
        };
        let moved_in = began.map(|began| moved_in(&done.changes, &place.root, began)).unwrap_or_default();
        let mut undo = Self { place, _lock: lock, number, done, moved_in, subject, steps: Steps::default() };
        undo.steps = undo.steps_from_here()?;
        Ok(undo)
    }

    fn steps_from_here(&self) -> Result<Steps> {
        let is_resumed = matches!(self.subject, Subject::UnfinishedUndo(_));
        Steps::back_from(&self.done.changes, &self.moved_in, &self.place, is_resumed)
    }

    /// The number of the checkpoint that it goes back to, as the run's report has it.
    pub fn checkpoint(&self) -> u64 {
        self.number
    }

    /// This undo, unless it takes back anything but the run whose report has that checkpoint.
    pub fn of_checkpoint(self, number: u64) -> Result<Self> {
        if self.number == number { Ok(self) } else { Err(StateError::NotLast) }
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

    /// Fails if there is nothing to apply.
    pub fn require_changes(&self) -> Result<()> {
        if self.is_empty() { Err(StateError::NoChange(self.subject())) } else { Ok(()) }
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
        self.steps = self.steps_from_here()?;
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

/// A run, together with the failed runs that it fixes.
struct Runs {
    count: usize,
    began: i64,
    done: End,
}

impl Runs {
    fn with_earlier(mut self, place: &Place, mut number: u64, mut continues: Option<u64>) -> Result<Self> {
        while let Some(record) =
            continues.filter(|earlier| *earlier < number).map(|earlier| place.store.record(earlier))
        {
            let (Some(Start { work: Work::Run { continues: next }, time, .. }), Some(end)) =
                (record.start()?, record.end()?)
            else {
                break;
            };
            for (name, mut change) in end.changes {
                if let Some(later) = self.done.changes.remove(&name) {
                    change.shared |= later.shared || !is_same(change.after.as_ref(), later.before.as_ref());
                    change.after = later.after;
                }
                self.done.changes.insert(name, change);
            }
            self.done.commands = self.done.commands.max(end.commands);
            (self.count, self.began) = (self.count + 1, time);
            (number, continues) = (record.number, next);
        }
        self.done.changes.retain(|_, change| !change.is_nothing());
        Ok(self)
    }
}
