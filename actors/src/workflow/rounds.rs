//! The rounds of a task so far, and their copy in the state directory.

use std::num::NonZeroUsize;
use std::path::Path;

use xmd_runtime::plan::{Cause, Goal, PastRun, Reply, Round, RunEnding};

use super::document::Document;
use super::error::TaskError;
use crate::adapters::state::{FailedRun, State, TaskRecord};

const ATTEMPTS_UNSEEN: usize = 5;
/// An editor or a program may say yes to everything, so asking would not stop an agent that always wants another round.
const ATTEMPTS_REVIEWED: usize = 25;

#[derive(Clone, Default)]
pub(super) struct Rounds {
    pub record: TaskRecord,
    pub are_kept: bool,
    /// Whether the state directory has the record as it was after the last step.
    pub is_stored: bool,
    /// Whether they have been taken up from the state directory, and no round has begun since.
    pub are_taken_up: bool,
    pub attempts: Option<NonZeroUsize>,
    /// How many rounds this process has begun since the person last asked for one, that one included.
    in_a_row: usize,
}

impl Rounds {
    /// No rounds, with the same settings.
    pub fn of_new_task(&self) -> Self {
        Self { record: TaskRecord::default(), is_stored: false, are_taken_up: false, ..*self }
    }

    /// The index of the last round that has a Plan.
    pub fn last_with_plan(&self) -> Option<usize> {
        self.record.rounds.iter().rposition(|round| round.plan().is_some())
    }

    /// That round, if its last run or rehearsal failed.
    pub fn failed(&self) -> Option<usize> {
        self.last_with_plan().filter(|at| self.last_run(*at).is_some_and(|run| run.ending == RunEnding::Failed))
    }

    /// Why a round would begin with no words from the person, if the last ones left a reason.
    pub fn left_open(&self) -> Option<Cause> {
        let untold = self.last_with_plan().and_then(|at| self.last_run(at)).filter(|run| !run.is_told);
        match untold.map(|run| run.ending) {
            Some(RunEnding::Replan) => Some(Cause::Replan),
            Some(RunEnding::Failed) => Some(Cause::Fix),
            _ => self.record.rounds.last()?.reply.is_none().then_some(Cause::Again),
        }
    }

    pub fn last_run(&self, at: usize) -> Option<&PastRun> {
        self.record.rounds[at].runs.last()
    }

    /// Counts a round that begins for this cause. After a refusal the count starts anew, since a person must then ask.
    pub fn count(&mut self, cause: Cause, approves_unseen: bool) -> Result<(), TaskError> {
        let limit = match (cause, self.attempts) {
            (Cause::Asked | Cause::Fix, _) => {
                self.in_a_row = 1;
                return Ok(());
            }
            (Cause::Replan, Some(attempts)) => attempts.get(),
            (Cause::Replan, None) if approves_unseen => ATTEMPTS_UNSEEN,
            (Cause::Replan | Cause::Again, _) => ATTEMPTS_REVIEWED,
        };
        if self.in_a_row >= limit {
            self.in_a_row = 0;
            return Err(TaskError::TooManyRounds(limit));
        }
        self.in_a_row += 1;
        Ok(())
    }

    /// Adds a round, and gives its index.
    pub fn add(&mut self, round: Round) -> usize {
        self.record.add(Round { id: fastrand::u32(1..), ..round });
        self.record.rounds.len() - 1
    }

    fn index_of_plan(record: &TaskRecord, text: &str) -> Option<usize> {
        record.rounds.iter().rposition(|round| round.plan().is_some_and(|plan| plan.trim_end() == text.trim_end()))
    }
}

/// These block.
impl Rounds {
    pub fn take_up(&mut self, directory: &Path, name: Option<String>) -> Result<(), TaskError> {
        let state = State::of_user()?;
        let found = match &name {
            Some(name) => state.task(directory, name)?,
            None => match (state.last_task(directory)?, state.sessions(directory)?.first()) {
                (None, Some(session)) => state.task(directory, &session.name)?,
                (last, _) => last,
            },
        };
        self.adopt(found.filter(|record| !record.rounds.is_empty()).ok_or(TaskError::NothingToContinue(name))?);
        self.are_kept = true;
        self.are_taken_up = true;
        Ok(())
    }

    pub fn adopt(&mut self, record: TaskRecord) {
        *self = Self { record, is_stored: true, ..self.of_new_task() };
    }

    /// The round of a failed run that the state directory has: one of this task, or of the last task in `directory`,
    /// which is then taken up. Otherwise the run becomes a round of this task.
    pub fn find_failed(&mut self, directory: &Path, failed: &FailedRun) -> usize {
        let is_its_round = |round: &Round| {
            let is_its_run = |run: &PastRun| run.checkpoint == failed.report.checkpoint && !run.failure.is_empty();
            round.runs.iter().any(is_its_run)
        };
        let found = self.find(directory, |record| record.rounds.iter().rposition(is_its_round));
        self.record.restrictions = failed.restrictions.clone().and(self.record.restrictions.clone());
        found.unwrap_or_else(|| self.add(failed.round()))
    }

    /// The same for the round whose Plan is this document, if there is one.
    pub fn find_plan(&mut self, directory: &Path, document: &Document, looks_in_state: bool) -> Option<usize> {
        let index = |record: &TaskRecord| Self::index_of_plan(record, &document.text);
        if looks_in_state { self.find(directory, index) } else { index(&self.record) }
    }

    /// Makes a round of a document that was written elsewhere.
    pub fn add_document(&mut self, document: &Document) -> usize {
        self.add(Round {
            task: document.task.clone().unwrap_or_else(|| document.name.clone()),
            fixes: document.fixes,
            reply: Some(Reply::Plan(document.text.clone())),
            ..Round::asked(document.task.clone().unwrap_or_default(), Goal::Plan)
        })
    }

    fn find(&mut self, directory: &Path, index: impl Fn(&TaskRecord) -> Option<usize>) -> Option<usize> {
        if !self.record.rounds.is_empty() {
            return index(&self.record);
        }
        // A record that cannot be read must not stop a run or a fix, neither of which needs it.
        let last = State::of_user().ok()?.last_task(directory).ok()??;
        let at = index(&last)?;
        self.adopt(last);
        Some(at)
    }

    /// Learns from the log of runs which of the task's have been undone, or followed by runs that are not the task's.
    pub fn follow_log(&mut self, directory: &Path) -> Result<(), TaskError> {
        let runs = self.record.rounds.iter_mut().flat_map(|round| &mut round.runs);
        let runs: Vec<_> = runs.filter(|run| run.checkpoint.is_some()).collect();
        if runs.is_empty() {
            return Ok(());
        }
        let log = State::of_user()?.log(directory)?;
        let is_own = |number| runs.iter().any(|run| run.checkpoint == Some(number));
        let last_other = log.iter().find(|logged| !logged.undone && !is_own(logged.number)).map(|logged| logged.number);
        for run in runs {
            let logged = log.iter().find(|logged| Some(logged.number) == run.checkpoint);
            run.is_undone = logged.map_or(run.is_undone, |logged| logged.undone);
            run.has_later_runs = last_other > run.checkpoint;
        }
        Ok(())
    }

    /// The step has been taken by now, so a record that cannot be written fails nothing.
    pub fn store(&mut self, directory: &Path) {
        self.is_stored =
            self.are_kept && State::of_user().and_then(|state| state.keep_task(directory, &self.record)).is_ok();
    }
}
