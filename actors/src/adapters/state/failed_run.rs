//! A failed run, as its checkpoint keeps it for a fix.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xmd_runtime::plan::{Cause, PastRun, Recap, Reply, Round};
use xmd_runtime::protocol::RunReport;

use super::restrictions::Restrictions;

/// All that is needed to plan again after a failure.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedRun {
    /// The Prompt that the Plan was written for, if that is known.
    pub task: Option<String>,
    /// The source that ran.
    pub plan: String,
    /// What it did, and how it failed.
    pub report: RunReport,
    /// Whether other runs have changed the directory since.
    #[serde(skip)]
    pub has_later_runs: bool,
    /// What the log calls it.
    #[serde(skip)]
    pub(crate) logged_as: Option<String>,
    /// What held for it, and so holds for its fix.
    #[serde(default, rename = "options")]
    pub(crate) restrictions: Restrictions,
}

impl FailedRun {
    /// The run of `plan` that ended in this report.
    pub fn new(task: Option<String>, plan: impl Into<String>, report: RunReport) -> Self {
        Self {
            task,
            plan: plan.into(),
            report,
            has_later_runs: false,
            logged_as: None,
            restrictions: Restrictions::default(),
        }
    }

    /// The Prompt for a Plan that finishes the task from the files as they are now, with the user's own `note`.
    pub fn prompt(&self, note: Option<&str>) -> String {
        prompt_to_fix(self.round(), note)
    }

    pub(crate) fn prompt_after_rehearsal(&self, note: Option<&str>) -> String {
        let mut round = self.round();
        round.runs.iter_mut().for_each(|run| run.is_rehearsal = true);
        prompt_to_fix(round, note)
    }

    /// It as the first round of a task.
    pub(crate) fn round(&self) -> Round {
        let plan = Arc::new(self.plan.clone());
        let file = self.report.failure.as_ref().and_then(|failure| failure.file.as_deref());
        Round {
            words: self.task.clone().unwrap_or_default(),
            task: self
                .task
                .as_deref()
                .or(self.logged_as.as_deref())
                .or(file)
                .unwrap_or("Fix the run that failed")
                .into(),
            runs: vec![PastRun { has_later_runs: self.has_later_runs, ..PastRun::of(&plan, &self.report) }],
            reply: Some(Reply::Plan(plan)),
            ..Round::default()
        }
    }

    /// Its checkpoint, if its changes are still the last that were made here.
    pub(crate) fn standing_checkpoint(&self) -> Option<u64> {
        self.report.checkpoint.filter(|_| !self.report.undone && !self.has_later_runs)
    }
}

/// The Prompt for the fix of a round's last run, in a conversation of its own.
pub(crate) fn prompt_to_fix(failed: Round, note: Option<&str>) -> String {
    let next = Round { cause: Cause::Fix, words: note.unwrap_or_default().into(), ..Round::default() };
    Recap { earlier: &[failed], basis: Some(0), next: &next, changed: &[] }.prompt()
}
