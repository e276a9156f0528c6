//! Finds how far the task for a Prompt has come, so that asking for it again does only what is not done.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use xmd_runtime::base::digest;
use xmd_runtime::plan::{PastRun, Reply, Round, RunEnding};
use xmd_runtime::protocol::BranchCommit;

use super::branch::{self, Found};
use super::error::{OptionError, TaskError, blocking};
use super::outcome::Planned;
use super::rounds::Rounds;
use super::sessions::KeepSession;
use super::step::Step;
use super::task::Task;
use crate::adapters::state::{Session, State};
use crate::adapters::worktree::Checkout;

const INTERRUPTED: &str = "The run was interrupted, and may have done only some of its steps. Read the files first.";

/// How far the task for a Prompt has come in a directory.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Progress {
    /// What is left to do.
    pub stage: Stage,
    /// The name under which the task is kept, or will be.
    pub session: String,
    /// The Plan that is to run, or that finished the task.
    pub plan: Option<String>,
    /// The session that keeps that Plan.
    pub plan_session: Option<String>,
    /// Whether that Plan is to be rehearsed before it runs.
    pub rehearses: bool,
    /// Whether that Plan was approved by the option `yes`, so that nobody has read it.
    pub is_unread: bool,
    /// The commit of a finished task on a branch, unless it changed nothing.
    pub commit: Option<BranchCommit>,
}

/// What is left to do of a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// It needs a Plan: its first, the rest of one that was interrupted, or one that goes on from its last run.
    ToPlan,
    /// It has an approved Plan, of which nothing has been done.
    ToRun,
    /// Nothing.
    Done,
}

impl Task {
    /// Takes up the task that an earlier call began for this `prompt` and branch, in any process, or begins it.
    /// [`plan_rest`](Self::plan_rest) or [`run`](Self::run) then takes its next step.
    ///
    /// Until this task is dropped, such a call by any other fails as busy.
    ///
    /// A task begins anew if its planning ended with no Plan, its run has been undone, or its branch or its session has
    /// been removed.
    pub async fn progress(&mut self, prompt: &str) -> Result<Progress, TaskError> {
        let branch = self.policy.options.branch.clone();
        let name = format!("task-{}", &digest([prompt, branch.as_deref().unwrap_or_default()])[..10]);
        self.close().await?;
        let (rounds, directory, own) = (self.rounds.of_new_task(), self.policy.directory().to_owned(), name.clone());
        self.claim = None;
        let claimed = move || Ok((State::of_user()?.claim(&directory, &own)?, kept_rounds(rounds, &directory, &own)?));
        let (claim, (rounds, session)) = blocking(claimed).await?;
        let found = match &branch {
            Some(branch) => {
                let checkout = Checkout::around(self.policy.directory()).await?;
                branch::find(&checkout, branch, rounds.record.branch()).await?.0
            }
            None => Found::NoBranch,
        };
        let stage = stage_of(&rounds, session.as_ref(), &found);
        self.rounds = rounds;
        match (stage, session) {
            (None, _) => self.begin_anew(&name).await?,
            (Some(Stage::ToRun), Some(session)) => self.reopen(session).await?,
            _ => {}
        }
        self.claim = Some(Box::new(claim));

        let stage = stage.unwrap_or(Stage::ToPlan);
        let record = &self.rounds.record;
        let planned = self.rounds.last_with_plan().filter(|_| stage != Stage::ToPlan).map(|at| &record.rounds[at]);
        Ok(Progress {
            stage,
            session: name,
            plan: planned.and_then(Round::plan).map(|plan| plan.to_string()),
            plan_session: planned.and_then(|round| round.session.clone()),
            rehearses: self.policy.restricted(&record.restrictions).rehearses(),
            is_unread: record.is_unread,
            commit: record.branch().commits.last().filter(|_| stage == Stage::Done).cloned(),
        })
    }

    /// The planning that [`progress`](Self::progress) has found to be next. It repeats no turn.
    pub async fn plan_rest(&mut self, prompt: &str) -> Result<Step<'_, Planned>, TaskError> {
        let Some(last) = self.rounds.record.rounds.last() else { return self.plan(prompt).await };
        let name = last.session.clone().filter(|_| last.reply.is_none());
        let directory = self.policy.directory().to_owned();
        let session = blocking(move || session_named(&directory, name.as_deref())).await?;
        match session.filter(can_resume) {
            Some(session) => self.resume(session).await,
            None => self.go_on().await,
        }
    }

    /// Where the next planning is kept, unless the caller has said.
    pub(super) fn tracked_session(&self) -> KeepSession {
        self.claim.as_ref().map_or(KeepSession::No, |claim| KeepSession::Named(claim.name.clone()))
    }

    /// Refuses a kept Plan whose approval gives less than the options now lead the user to expect.
    pub(super) fn require_approval_to_fit(&self) -> Result<(), OptionError> {
        let (record, options) = (&self.rounds.record, &self.policy.options);
        let is_kept = record.is_tracked && (self.claim.is_some() || self.rounds.are_taken_up);
        if is_kept && record.is_unread && options.yes != Some(true) && options.unread != Some(true) {
            Err(OptionError::ApprovedUnseen)
        } else if is_kept && self.policy.asks_for_other_check(record.check.as_deref()) {
            Err(OptionError::ApprovedUnchecked(record.name.clone().unwrap_or_default()))
        } else {
            Ok(())
        }
    }

    /// A run in the project that is killed must not be taken for one that never began.
    pub(super) async fn note_start_of_run(&mut self) {
        let is_tracked = self.rounds.record.is_tracked && self.branch.is_none();
        if let Some(at) = self.rounds.last_with_plan().filter(|_| is_tracked) {
            self.update_rounds(move |rounds, directory| {
                let mut started = rounds.clone();
                let steps = "(not known)".into();
                started.record.rounds[at].add_run(PastRun { ending: RunEnding::Stopped, steps, ..PastRun::default() });
                started.store(directory);
            })
            .await;
        }
    }

    async fn begin_anew(&mut self, name: &str) -> Result<(), TaskError> {
        self.rounds = self.rounds.of_new_task();
        let (directory, name) = (self.policy.directory().to_owned(), name.to_owned());
        blocking(move || Ok(State::of_user()?.rounds(directory, &name)?.into_iter().try_for_each(Session::remove)?))
            .await
    }
}

/// The rounds of the task `name`, with the session of the last one. This blocks.
fn kept_rounds(mut rounds: Rounds, directory: &Path, name: &str) -> Result<(Rounds, Option<Session>), TaskError> {
    rounds.are_kept = true;
    // Only its first session knows what has run, so the task ends when that is removed.
    if session_named(directory, Some(name))?.is_none() {
        return Ok((rounds, None));
    }
    let Some(record) = State::of_user()?.task(directory, name)? else { return Ok((rounds, None)) };
    rounds.adopt(record);
    rounds.follow_log(directory)?;
    let last = rounds.record.rounds.last_mut();
    let session = session_named(directory, last.as_ref().and_then(|last| last.session.as_deref()))?;
    // Running the Plan again would repeat its steps, so the agent is asked for the rest, as after a failure.
    if let Some(run) = last.and_then(|last| last.runs.last_mut())
        && run.ending == RunEnding::Stopped
        && !(run.is_rehearsal || run.is_undone || run.steps.is_empty())
    {
        run.ending = RunEnding::Failed;
        run.failure = INTERRUPTED.into();
    }
    Ok((rounds, session))
}

fn session_named(directory: &Path, name: Option<&str>) -> Result<Option<Session>, TaskError> {
    name.map_or(Ok(None), |name| Ok(State::of_user()?.session(directory, name)?))
}

/// One that has its Plan was killed before the task's rounds were stored, and only replays.
fn can_resume(session: &Session) -> bool {
    !session.is_closed || session.plan.is_some()
}

/// `None` if nothing of these rounds is of use any more.
fn stage_of(rounds: &Rounds, session: Option<&Session>, found: &Found) -> Option<Stage> {
    let last = rounds.record.rounds.last()?;
    let branch = rounds.record.branch();
    let is_last_plan = |plan: &str| branch.last_plan == Some(digest([plan]));
    let is_branch_deleted = *found == Found::NoBranch && !branch.commits.is_empty();
    let done = (!is_branch_deleted).then_some(Stage::Done);
    let plan = match &last.reply {
        None if session.is_some_and(can_resume) || rounds.last_with_plan().is_some() => return Some(Stage::ToPlan),
        None => return None,
        Some(Reply::Answer(_)) => return done,
        Some(Reply::Plan(plan)) => plan,
    };
    if matches!(found, Found::LastCommit(_)) && is_last_plan(plan) {
        return Some(Stage::Done);
    }
    match last.runs.last() {
        Some(PastRun { ending: RunEnding::Failed | RunEnding::Replan, .. }) => Some(Stage::ToPlan),
        Some(run @ PastRun { ending: RunEnding::Succeeded, is_rehearsal: false, .. }) => {
            done.filter(|_| !run.is_undone)
        }
        _ => session.map(|_| Stage::ToRun),
    }
}
