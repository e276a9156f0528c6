//! The steps of a task that execute its Plan.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use xmd_runtime::plan::{PastRun, RunEnding};

use super::error::{TaskError, blocking};
use super::outcome::Ran;
use super::policy::Policy;
use super::step::{Ended, Step};
use super::task::{Plan, Task};
use super::{answers, changed_files};
use crate::adapters::state::State;

impl Task {
    /// Runs the Plan in the sandbox on a throwaway view of the project. Its real run is then confined too.
    pub async fn rehearse(&mut self) -> Result<Step<'_, Ran>, TaskError> {
        let mut plan = Plan::clone(self.plan.as_ref().ok_or(TaskError::NoPlan)?);
        plan.restrictions = self.policy.restrictions().and(plan.restrictions);
        plan.restrictions.rehearse = true;
        if let Some(session) = plan.session.clone() {
            let restrictions = plan.restrictions.clone();
            blocking(move || Ok(session.restrict(restrictions)?)).await?;
        }
        self.execute(Arc::new(plan), true).await
    }

    /// Runs the Plan on the project.
    pub async fn run(&mut self) -> Result<Step<'_, Ran>, TaskError> {
        let mut plan = self.plan.clone().ok_or(TaskError::NoPlan)?;
        if plan.document.fixes.is_some() {
            // A failed run that has been undone, or followed by another, can no longer be undone with its fix.
            let directory = self.policy.directory().to_owned();
            let failed = blocking(move || Ok(State::of_user()?.last_failed_run(directory)?)).await?;
            let standing = failed.and_then(|failed| failed.standing_checkpoint());
            let document = &mut Arc::make_mut(&mut plan).document;
            document.fixes = document.fixes.filter(|fixed| standing == Some(*fixed));
        }
        self.execute(plan, false).await
    }

    async fn execute(&mut self, plan: Arc<Plan>, rehearses: bool) -> Result<Step<'_, Ran>, TaskError> {
        self.require_approval_to_fit()?;
        let branches =
            [&self.policy.options.branch, &plan.restrictions.branch, &self.rounds.record.restrictions.branch];
        let branch = branches.into_iter().find_map(Option::clone);
        Box::pin(self.enter_branch(branch, &self.rounds.record.branch().clone())).await?;
        Box::pin(self.prepare_branch_to_run(&plan.document)).await?;
        let commits = self.branch.is_some() && !rehearses;
        let policy = self.begin_job(&plan.restrictions);
        // A document with no task was written by a person, and `yes` is for the Plans that it writes.
        let policy = if plan.document.task.is_some() { policy.running_plans() } else { policy };
        let (policy, notice) = policy.with_sandbox_settled().await?;
        // A later Plan fixes the one that the answers were given for, and need not ask them all.
        if !mem::replace(&mut self.has_executed, true) {
            answers::require_questions(&policy, &plan.document).await?;
        }
        let sandbox = policy.sandbox()?;
        let job = policy.execution(plan.document.clone(), plan.approval.clone(), rehearses)?;
        if !rehearses {
            self.note_start_of_run().await;
        }
        let started =
            self.start(job.report(self.reports || sandbox.is_some() || commits), &policy, Vec::from_iter(notice));

        Ok(Step::new(started, async move |Ended { outcome, report, rehearsal, relay, .. }: Ended| {
            let mut ran = Ran {
                outcome,
                report,
                rehearsal,
                lacked_answer: relay.lacked_answer.load(Ordering::Relaxed),
                was_on_branch: self.branch.is_some(),
                was_confined: sandbox.is_some(),
                was_confined_by_default: policy.confines_unread,
                had_network: sandbox.is_none_or(|sandbox| sandbox.allows_net),
            };
            if commits {
                Box::pin(self.end_run_on_branch(&plan.document.text, &mut ran)).await;
            }
            if let Some(report) = ran.report.as_ref().filter(|report| report.checkpoint.is_some()) {
                self.checkpoint = report.checkpoint.filter(|_| !report.undone);
            }
            self.plan = Some(plan.clone());
            self.note_run(plan, &ran, &policy, rehearses).await;
            if commits && !ran.replans() {
                Box::pin(self.leave_branch()).await;
            }
            ran
        }))
    }

    /// Adds a run to the round of its Plan, which an earlier command may have planned. Any other document becomes a
    /// round only if another may follow from it, and is kept only if it asks for one.
    async fn note_run(&mut self, plan: Arc<Plan>, ran: &Ran, policy: &Policy, is_rehearsal: bool) {
        let Some(report) = &ran.report else { return };
        let can_be_fixed = ran.can_be_fixed();
        let replans = ran.replans() && !is_rehearsal;
        let looks_in_state = self.rounds.are_kept && (report.checkpoint.is_some() || replans);
        if self.rounds.record.rounds.is_empty() && !looks_in_state && !can_be_fixed && !replans {
            return;
        }
        let report = report.clone();
        let restrictions = policy.restrictions();
        let project = policy.project();
        self.update_rounds(move |rounds, directory| {
            let found = rounds.find_plan(directory, &plan.document, looks_in_state);
            let Some(at) = found.or_else(|| (can_be_fixed || replans).then(|| rounds.add_document(&plan.document)))
            else {
                return;
            };
            let mut run = PastRun { is_rehearsal, ..PastRun::of(&plan.document.text, &report) };
            run.ending = match run.ending {
                RunEnding::Failed if !can_be_fixed => RunEnding::Stopped,
                // The real run follows, and asks for the round.
                RunEnding::Replan if is_rehearsal => RunEnding::Succeeded,
                other => other,
            };
            if !is_rehearsal {
                run.left = changed_files::digests(&project, &report.changes);
            }
            rounds.record.rounds[at].add_run(run);
            rounds.record.restrictions = restrictions.and(rounds.record.restrictions.clone());
            if found.is_some() || replans {
                rounds.store(directory);
            }
        })
        .await;
    }
}
