//! Chooses what an undo takes back, and gathers what that did.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::super::name::Name;
use super::super::{Result, StateError};
use super::history::{Ending, History, Run};
use super::moved_in::moved_in;
use super::node::{Change, Node, is_directory, is_same};
use super::objects::Objects;
use super::place::Place;
use super::progress::Progress;
use super::record::{Commands, End, Record, UndoStart};
use super::{look, restore};

/// What to take back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum UndoTarget {
    /// The latest run that changed something and is not undone.
    LastRun,
    /// The run with this number in the log.
    Run(u64),
    /// The latest undo that has not been redone. This is a redo.
    LastUndo,
}

#[derive(Debug, Default)]
pub struct Subject {
    /// The runs that are undone or redone, oldest first.
    pub runs: Vec<u64>,
    pub redoes: Option<u64>,
    /// Set if all that is left to do is to finish this undo or redo.
    pub unfinished: Option<(Record, UndoStart)>,
    /// The changes to take back.
    pub done: End,
    /// The files among them that may be the only copy.
    pub moved_in: HashSet<Name>,
    /// The files among them that later runs have changed.
    pub touched_later: HashSet<Name>,
    pub was_killed: bool,
    pub is_undone: bool,
    /// The run to name for going further back.
    pub earlier: Option<u64>,
}

pub struct Chooser<'a> {
    pub history: &'a History,
    pub place: &'a Place,
    pub objects: &'a mut Objects,
}

impl Chooser<'_> {
    pub fn choose(&mut self, target: UndoTarget) -> Result<Subject> {
        let history = self.history;
        if let Some((record, start)) = &history.unfinished {
            let is_meant = match target {
                UndoTarget::LastRun => start.redoes.is_none(),
                UndoTarget::Run(number) => start.redoes.is_none() && start.runs.contains(&number),
                UndoTarget::LastUndo => start.redoes.is_some(),
            };
            return if is_meant { Ok(self.rest_of(record, start)) } else { Err(start.unfinished(None)) };
        }
        match target {
            UndoTarget::Run(number) => self.run(history.runs.get(&number).ok_or(StateError::NoSuchRun(number))?),
            UndoTarget::LastUndo => {
                let number = *history.redoable.last().ok_or(StateError::NothingToRedo)?;
                let undo = &history.undos[&number];
                let done = undo.done.clone();
                Ok(Subject { runs: undo.runs.clone(), redoes: Some(number), done, ..Subject::default() })
            }
            UndoTarget::LastRun => {
                let mut cancelled_out = HashSet::new();
                for run in history.standing() {
                    if cancelled_out.contains(&run.record.number) {
                        continue;
                    }
                    let is_idle = history.done_by(run).is_some_and(|done| !changed_anything(done));
                    if is_idle && run.start.continues.is_none() || history.was_passed_over(run) && !self.stands(run) {
                        continue;
                    }
                    let subject = self.run(run)?;
                    // Of a killed run it is not known whether references changed.
                    let counts = if subject.was_killed { changed_files_or_head } else { changed_anything };
                    if counts(&subject.done) {
                        // Whatever came later has been passed over, and only the files themselves can object.
                        return Ok(Subject { touched_later: HashSet::new(), ..subject });
                    }
                    cancelled_out.extend(subject.runs);
                }
                Err(if history.runs.is_empty() { StateError::NoCheckpoint } else { StateError::AllUndone })
            }
        }
    }

    /// Whether any change of the run can be seen in the files, and could be taken back.
    fn stands(&self, run: &Run) -> bool {
        let stands = |(name, change): (&Name, &Change)| {
            let found = look::hashed(&self.place.root, name);
            change.nodes().all(Node::can_be_restored)
                && found.is_ok_and(|it| is_same(it.as_ref(), change.after.as_ref()))
        };
        self.history.done_by(run).is_some_and(|done| done.changes.iter().any(stands))
    }

    fn rest_of(&self, record: &Record, start: &UndoStart) -> Subject {
        restore::remove_drafts(&self.place.root, &start.changes);
        let changes = start.changes.iter().map(|(name, change)| (name.clone(), change.clone().reversed())).collect();
        Subject {
            runs: start.runs.clone(),
            redoes: start.redoes,
            unfinished: Some((record.clone(), start.clone())),
            done: End { changes, head: start.head.clone().map(|head| Box::new(head.reversed())), ..End::default() },
            ..Subject::default()
        }
    }

    /// The run without the failed runs that it fixes.
    pub fn run_alone(&mut self, number: u64) -> Result<Subject> {
        self.run_with(self.history.runs.get(&number).ok_or(StateError::NoSuchRun(number))?, BTreeSet::from([number]))
    }

    fn run(&mut self, run: &Run) -> Result<Subject> {
        self.run_with(run, self.history.joined(run.record.number))
    }

    fn run_with(&mut self, run: &Run, joined: BTreeSet<u64>) -> Result<Subject> {
        let (history, number) = (self.history, run.record.number);
        let standing = history.standing();
        let is_earlier =
            |other: &&&Run| other.latest_record() < run.latest_record() && !joined.contains(&other.record.number);
        let can_be_undone =
            |other: &&&Run| !other.start.no_checkpoint && history.done_by(other).is_some_and(is_worth_an_undo);
        let earlier = standing.iter().filter(is_earlier).find(can_be_undone).map(|other| other.record.number);
        let refusal = |why: String| Err(StateError::CannotUndo { run: number, why, earlier });
        match &run.ending {
            Ending::Running => return Err(StateError::Busy(self.place.root.clone())),
            Ending::Damaged(error) => return refusal(format!("has a record that cannot be read ({error})")),
            _ if run.start.no_checkpoint => return refusal("was made without a checkpoint".into()),
            _ => {}
        }

        let runs = joined.iter().copied().collect();
        let mut subject = Subject { runs, is_undone: run.is_undone, earlier, ..Subject::default() };
        // One redo may have made the changes of several runs.
        let parts: BTreeMap<u64, &Run> =
            joined.iter().map(|number| &history.runs[number]).map(|run| (run.latest_record(), run)).collect();
        for part in parts.into_values() {
            let done = match history.done_by(part) {
                Some(done) => done.clone(),
                None => {
                    subject.was_killed = true;
                    self.left_by_killed(&part.record)?
                }
            };
            if part.redone_by.is_none() && done.commands != Commands::None {
                subject.moved_in.extend(moved_in(&done.changes, &self.place.root, part.time));
            }
            subject.add_later(done);
        }
        subject.done.changes.retain(|_, change| !change.is_nothing());

        let later = standing.iter().filter(|other| other.latest_record() > run.latest_record());
        let later = later.filter(|other| !joined.contains(&other.record.number));
        let changes = later.filter_map(|other| history.done_by(other)).flat_map(|done| &done.changes);
        let files = changes.filter(|(_, change)| !change.nodes().all(|node| is_directory(Some(node))));
        subject.touched_later = files.map(|(name, _)| name.clone()).collect();
        Ok(subject)
    }

    fn left_by_killed(&mut self, record: &Record) -> Result<End> {
        record.release_room();
        self.objects.include(&record.packs_path())?;
        let mut progress = Progress::read(self.place, record, self.objects)?;
        Ok(progress.end(self.place, self.objects)?.0)
    }
}

impl Subject {
    fn add_later(&mut self, later: End) {
        let done = &mut self.done;
        for (name, mut change) in later.changes {
            change.edit |= later.commands == Commands::None;
            if let Some(earlier) = done.changes.remove(&name) {
                change.shared |= earlier.shared || !is_same(earlier.after.as_ref(), change.before.as_ref());
                change.edit &= earlier.edit;
                change.before = earlier.before;
            }
            done.changes.insert(name, change);
        }
        done.head = match (done.head.take(), later.head) {
            (Some(first), Some(last)) => Some(Box::new(first.followed_by(*last))),
            (first, last) => first.or(last),
        };
        done.commands = done.commands.max(later.commands);
        done.refs.local |= later.refs.local;
        done.refs.remote |= later.refs.remote;
        done.refs.index |= later.refs.index;
        let skipped: BTreeSet<_> = done.skipped.drain(..).chain(later.skipped).collect();
        done.skipped.extend(skipped);
    }
}

/// Whether it can be taken back or not. An undo passes over no such run.
fn changed_anything(done: &End) -> bool {
    changed_files_or_head(done) || done.refs.local || done.refs.remote
}

fn changed_files_or_head(done: &End) -> bool {
    is_worth_an_undo(done) || !done.changes.is_empty()
}

/// A run that only made ignored files, as a build does, is not.
fn is_worth_an_undo(done: &End) -> bool {
    let is_build_product = |change: &Change| change.before.is_none() && change.after == Some(Node::Skipped);
    done.head.is_some() || done.commands == Commands::NotCovered || !done.changes.values().all(is_build_product)
}
