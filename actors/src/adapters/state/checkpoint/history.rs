//! Reads a project's records in order, to learn which runs stand and which undos can be redone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::super::name::Name;
use super::super::{Result, StateError};
use super::record::{End, Record, RunStart, Start, UndoStart, Work};
use super::store::Store;

#[derive(Debug, Default)]
pub struct History {
    pub runs: BTreeMap<u64, Run>,
    /// The undos and redos that have ended.
    pub undos: BTreeMap<u64, Reversal>,
    /// The undos that have not been redone, oldest first.
    pub redoable: Vec<u64>,
    pub unfinished: Option<(Record, UndoStart)>,
}

#[derive(Debug)]
pub struct Run {
    pub record: Record,
    pub directory: Name,
    pub time: i64,
    pub start: RunStart,
    pub ending: Ending,
    pub is_undone: bool,
    /// The last redo that made its changes again.
    pub redone_by: Option<u64>,
}

#[derive(Debug)]
pub enum Ending {
    Ended(End),
    Running,
    Killed,
    Damaged(StateError),
}

#[derive(Debug)]
pub struct Reversal {
    pub runs: Vec<u64>,
    pub is_redo: bool,
    pub done: End,
}

impl Run {
    /// The number of the record that made its changes last.
    pub fn latest_record(&self) -> u64 {
        self.redone_by.unwrap_or(self.record.number)
    }
}

impl History {
    pub fn read(store: &Store) -> Result<Self> {
        let mut history = Self::default();
        let mut last_in = HashMap::new();
        for record in store.records()?.into_iter().rev() {
            // Asked before the end is read, because a run writes that before it stops running.
            let is_running = store.is_running(&record);
            let start = match record.start() {
                Ok(Some(start)) => start,
                Ok(None) => continue,
                Err(error) => {
                    history.add_run(record, Name::default(), 0, RunStart::default(), Ending::Damaged(error));
                    continue;
                }
            };
            let Start { directory, time, work } = start;
            let previous = last_in.insert(directory.clone(), record.number);
            match (work, record.end()) {
                (Work::Run(start), end) => {
                    let unended = if is_running { Ending::Running } else { Ending::Killed };
                    let ending = end.map_or_else(Ending::Damaged, |end| end.map_or(unended, Ending::Ended));
                    history.add_run(record, directory, time, start, ending);
                }
                (Work::Undo(start), Ok(None)) => history.unfinished = Some((record, history.explicit(start, previous))),
                // That it has ended is all that matters of a damaged end.
                (Work::Undo(start), end) => {
                    history.add_undo(record.number, history.explicit(start, previous), end.ok().flatten());
                }
            }
        }
        Ok(history)
    }

    /// The run with those that one undo takes back together with it: the failed runs that it fixes.
    pub fn joined(&self, number: u64) -> BTreeSet<u64> {
        let (mut joined, mut ahead) = (BTreeSet::from([number]), vec![number]);
        while let Some(run) = ahead.pop().and_then(|number| self.runs.get(&number)).filter(|run| !run.is_undone) {
            let redone_with = run.redone_by.iter().flat_map(|redo| &self.undos[redo].runs);
            for other in redone_with.chain(&run.start.continues) {
                let stands = |run: &Run| !run.is_undone && matches!(run.ending, Ending::Ended(_) | Ending::Killed);
                if self.runs.get(other).is_some_and(stands) && joined.insert(*other) {
                    ahead.push(*other);
                }
            }
        }
        joined
    }

    /// The runs that are not undone, the one whose changes were made last first.
    pub fn standing(&self) -> Vec<&Run> {
        let mut runs: Vec<_> = self.runs.values().rev().filter(|run| !run.is_undone).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.latest_record()));
        runs
    }

    /// What the run did when its changes were last made, if that is known.
    pub fn done_by<'a>(&'a self, run: &'a Run) -> Option<&'a End> {
        match (run.redone_by, &run.ending) {
            (Some(redo), _) => Some(&self.undos[&redo].done),
            (None, Ending::Ended(end)) => Some(end),
            (None, _) => None,
        }
    }

    /// Whether an earlier run has been undone since this one, which shows that the user means to leave it.
    pub fn was_passed_over(&self, run: &Run) -> bool {
        let mut later = self.undos.range(run.latest_record()..).map(|(_, undo)| undo);
        later.any(|undo| !undo.is_redo && undo.runs.iter().all(|undone| *undone < run.record.number))
    }

    fn add_run(&mut self, record: Record, directory: Name, time: i64, start: RunStart, ending: Ending) {
        let run = Run { record, directory, time, start, ending, is_undone: false, redone_by: None };
        self.runs.insert(run.record.number, run);
    }

    fn add_undo(&mut self, number: u64, UndoStart { changes, runs, redoes, head }: UndoStart, end: Option<End>) {
        let done = End { changes, head: end.and_then(|end| end.head).or(head), ..End::default() };
        let did_something = !done.changes.is_empty() || done.head.is_some();
        for run in &runs {
            if let Some(run) = self.runs.get_mut(run) {
                run.is_undone = redoes.is_none();
                run.redone_by = (redoes.is_some() && did_something).then_some(number);
            }
        }
        match redoes {
            Some(undo) => self.redoable.retain(|other| *other != undo),
            None => self.redoable.push(number),
        }
        self.undos.insert(number, Reversal { runs, is_redo: redoes.is_some(), done });
    }

    /// In format 1 an undo does not say what it takes back, since that was always the record before it.
    fn explicit(&self, mut start: UndoStart, previous: Option<u64>) -> UndoStart {
        if let Some(previous) = previous.filter(|_| start.runs.is_empty() && start.redoes.is_none()) {
            (start.runs, start.redoes) = match self.undos.get(&previous) {
                Some(undo) => (undo.runs.clone(), (!undo.is_redo).then_some(previous)),
                None => (self.joined(previous).into_iter().collect(), None),
            };
        }
        start
    }
}
