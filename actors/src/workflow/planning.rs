//! The steps of a task that end in an approved Plan or in an answer.

use std::future::ready;
use std::mem;
use std::sync::Arc;

use xmd_runtime::base::Failure;
use xmd_runtime::check::Approval;
use xmd_runtime::plan::{Cause, Goal, Reply, Round, require_prompt, revision_prompt};
use xmd_runtime::protocol::{Decision, Review};

use super::document::Document;
use super::error::{TaskError, blocking};
use super::opening::{Opened, Opening};
use super::outcome::Planned;
use super::policy::Policy;
use super::relay::Update;
use super::sessions::KeepSession;
use super::step::{Ended, Step};
use super::task::{Plan, Task, planned_for};
use crate::adapters::state::{Restrictions, Session, prompt_to_fix};
use crate::job::{Approvals, KeepApproval, blanked};

/// What a job that may end in an approval was started with.
struct Terms {
    approvals: Approvals,
    restrictions: Restrictions,
    session: Option<Session>,
    rehearses: bool,
    approves_unseen: bool,
    goal: Goal,
}

impl Task {
    /// Has the agent write a Plan for `prompt`, as the first round of a new task. Nothing is run.
    pub async fn plan(&mut self, prompt: impl Into<String>) -> Result<Step<'_, Planned>, TaskError> {
        self.first_round(Round::asked(prompt.into(), self.goal())).await
    }

    /// The same for a Plan that is the saved `plan`, changed as `request` says.
    pub async fn revise(&mut self, request: &str, plan: &str) -> Result<Step<'_, Planned>, TaskError> {
        self.first_round(Round { task: request.into(), ..Round::asked(revision_prompt(request, plan), Goal::Plan) })
            .await
    }

    /// Begins the next round, or else the first, for `prompt`. The agent knows what the earlier rounds did.
    pub async fn follow_up(&mut self, prompt: impl Into<String>) -> Result<Step<'_, Planned>, TaskError> {
        self.asked_round(prompt.into(), self.goal()).await
    }

    /// The same for a question. The round ends in [an answer](Planned::answer) or fails, and has no review.
    pub async fn ask(&mut self, question: impl Into<String>) -> Result<Step<'_, Planned>, TaskError> {
        self.asked_round(question.into(), Goal::Answer).await
    }

    /// Begins the round that fixes the task's failed run or rehearsal, or else the last failed run in the directory.
    pub async fn fix(&mut self, note: Option<&str>) -> Result<Step<'_, Planned>, TaskError> {
        self.later_round(Cause::Fix, note.unwrap_or_default().into(), Goal::Plan).await
    }

    /// Whether [`go_on`](Self::go_on) has anything to go on with.
    pub fn is_left_open(&self) -> bool {
        self.rounds.left_open().is_some()
    }

    /// Begins the round that follows a `<Replan />`, a failed run, or a round that ended with no Plan.
    pub async fn go_on(&mut self) -> Result<Step<'_, Planned>, TaskError> {
        let cause = self.rounds.left_open().ok_or(TaskError::NothingLeftOpen)?;
        // What a run has shown may be all that was wanted.
        let goal = if cause == Cause::Replan { Goal::PlanOrAnswer } else { Goal::Plan };
        self.later_round(cause, String::new(), goal).await
    }

    /// Goes on with kept planning, and repeats no turn.
    pub async fn resume(&mut self, session: Session) -> Result<Step<'_, Planned>, TaskError> {
        self.count_round(Cause::Asked)?;
        let opening = self.opening();
        self.write_plan(Box::pin(blocking(move || opening.resume(session))).await?).await
    }

    /// Puts a Plan that was written earlier to the reviewer, against the files as they are now. Nothing is run.
    pub fn review(&mut self, document: Document) -> Step<'_, Planned> {
        // Its lock is what the caller saves. The state directory only adds the digests of hidden files.
        let terms = Terms::under(&self.policy, self.policy.restrictions(), KeepApproval::IfPossible);
        let job = self.policy.review(document.clone(), terms.approvals.clone());
        Step::new(self.start(job, &self.policy, Vec::new()), move |ended| {
            ready(self.take_approval(ended, terms, |text| Document { text: text.into(), ..document }))
        })
    }

    /// The review at which kept planning stopped, if it stopped at one. No agent is started.
    pub async fn open_review(&self, session: Session) -> Result<Option<Review>, TaskError> {
        let (restrictions, session) = blocking(move || Ok((session.restrictions()?, session))).await?;
        let policy = self.policy.restricted(&restrictions);
        let job = policy.bare_planning(&session.prompt, Some(&session));
        let mut replay = Step::new(self.start(job, &policy, Vec::new()), |_| ready(()));
        let mut review = None;
        while let Some(update) = replay.next().await {
            if let Update::Question(question, _) = update {
                review = question.review;
                replay.cancel();
            }
        }
        replay.outcome().await;
        Ok(review)
    }

    /// A Prompt for the fix of the run or rehearsal that has just failed, for planning elsewhere.
    pub fn fix_prompt(&self) -> Option<String> {
        self.rounds.failed().map(|at| prompt_to_fix(self.rounds.record.rounds[at].clone(), None))
    }

    fn goal(&self) -> Goal {
        if self.takes_answers { Goal::PlanOrAnswer } else { Goal::Plan }
    }

    fn count_round(&mut self, cause: Cause) -> Result<(), TaskError> {
        self.rounds.count(cause, self.policy.options.yes == Some(true))
    }

    fn opening(&mut self) -> Opening {
        Opening {
            policy: self.policy.clone(),
            rounds: self.rounds.clone(),
            wanted_session: match mem::take(&mut self.next_session) {
                KeepSession::No => self.tracked_session(),
                wanted => wanted,
            },
            reads: self.writer.reads(),
        }
    }

    async fn asked_round(&mut self, words: String, goal: Goal) -> Result<Step<'_, Planned>, TaskError> {
        if self.rounds.record.rounds.is_empty() {
            return self.first_round(Round::asked(words, goal)).await;
        }
        require_words(&words)?;
        self.later_round(Cause::Asked, words, goal).await
    }

    async fn first_round(&mut self, round: Round) -> Result<Step<'_, Planned>, TaskError> {
        require_words(&round.words)?;
        self.count_round(Cause::Asked)?;
        Box::pin(self.leave_branch()).await;
        let opening = self.opening();
        let opened = match opening.wanted_session {
            KeepSession::No => opening.first(round)?,
            _ => Box::pin(blocking(move || opening.first(round))).await?,
        };
        self.write_plan(opened).await
    }

    async fn later_round(&mut self, cause: Cause, words: String, goal: Goal) -> Result<Step<'_, Planned>, TaskError> {
        self.count_round(cause)?;
        // What has changed since the earlier rounds is looked for where they worked.
        let record = &self.rounds.record;
        if let Some(branch) = self.policy.restrictions().and(record.restrictions.clone()).branch {
            Box::pin(self.enter_branch(Some(branch), &record.branch().clone())).await?;
        }
        let opening = self.opening();
        self.write_plan(Box::pin(blocking(move || opening.next(cause, words, goal))).await?).await
    }

    async fn write_plan(&mut self, opened: Opened) -> Result<Step<'_, Planned>, TaskError> {
        let Opened { mut rounds, at, prompt, follow_up, session, changed, mut notices } = opened;
        let restrictions = rounds.record.restrictions.clone();
        Box::pin(self.enter_branch(restrictions.branch.clone(), rounds.record.branch())).await?;
        notices.extend(Box::pin(self.prepare_branch_to_plan()).await?);
        if self.branch.is_some() && rounds.record.rounds[at].reply.is_none() {
            rounds.record.branch_mut().last_plan = None;
        }
        let (policy, _said_by_the_run) = self.begin_job(&restrictions).with_sandbox_settled().await?;
        let terms = Terms { session, goal: prompt.goal, ..Terms::under(&policy, restrictions, self.keeps_approvals) };
        let job = policy.planning(&prompt, terms.session.as_ref(), terms.approvals.clone())?;
        let (round, conversation) = Box::pin(self.writer.begin_round(&policy, prompt.goal, follow_up)).await?;
        // The agent knows such a file from a Plan that it is shown, and could replace it from memory.
        for path in changed {
            let mut reads = round.reads.lock();
            if !reads.has_text_of(&path) {
                reads.note_outdated(&path);
            }
        }
        let started = self.start(job.round(round, conversation), &policy, notices);

        Ok(Step::new(started, async move |ended: Ended| {
            let decisions = ended.relay.take_decisions();
            let mut planned = self.take_approval(ended, terms, |text| planned_for(&prompt, text));
            // A Prompt that has not passed the gate may hold a secret, which would then stop every later round.
            if planned.session.is_some() || planned.cost.turns + planned.cost.earlier_turns > 0 {
                self.rounds = rounds;
                if planned.answer.is_some() && prompt.goal != Goal::Answer {
                    match Box::pin(self.end_answer_on_branch()).await {
                        Ok(commit) => planned.commit = commit,
                        Err(failure) => (planned.outcome, planned.answer) = (Err(failure), None),
                    }
                }
                self.end_round(at, &planned, decisions).await;
            }
            planned
        }))
    }

    /// Takes an approved Plan as the one to run, as the `document` that is made of its text.
    fn take_approval(&mut self, ended: Ended, terms: Terms, document: impl FnOnce(String) -> Document) -> Planned {
        let Ended { outcome, relay, cost, .. } = ended;
        let Terms { approvals, restrictions, session, rehearses, approves_unseen, goal } = terms;
        let outcome = outcome.map(|finished| finished.output);
        let approved = relay.approved.get().cloned();
        let answer = outcome.as_ref().ok().filter(|_| approved.is_none()).and_then(|draft| goal.answer_in(draft));
        let answer = answer.map(str::to_owned);
        let approval = approvals.made.and_then(|made| made.get().cloned()).filter(|_| answer.is_none());
        let lock = approval.as_deref().map(Approval::lock);
        let is_confined = restrictions.sandbox || rehearses;
        let branch = restrictions.branch.clone();
        let plan = outcome.as_ref().ok().filter(|_| answer.is_none());
        let is_replayed = plan.is_some() && approved.is_none() && !approves_unseen;
        if let Some(text) = plan {
            let document = Document { lock: lock.clone(), ..document(text.clone()) };
            self.plan = Some(Arc::new(Plan { document, restrictions, session: session.clone(), approval }));
        }
        Planned {
            outcome,
            answer,
            approved,
            lock,
            is_replayed,
            rehearses,
            is_confined,
            branch,
            commit: None,
            session,
            cost,
        }
    }

    /// Notes what the round at that index came to, for the rounds after it.
    async fn end_round(&mut self, at: usize, planned: &Planned, decisions: Vec<(Decision, String)>) {
        self.rounds.record.is_tracked |= self.claim.is_some();
        if planned.approved.is_some() {
            self.rounds.record.is_unread = self.policy.options.yes == Some(true);
            self.rounds.record.check = self.policy.digest_of_check();
        }
        let rounds = &mut self.rounds.record.rounds;
        if planned.cost.turns > 0 {
            rounds[..at].iter_mut().flat_map(|round| &mut round.runs).for_each(|run| run.is_told = true);
        }
        let round = &mut rounds[at];
        for (decision, draft) in decisions {
            match decision {
                Decision::RequestChanges { feedback } => {
                    round.feedback.push(blanked(&feedback));
                    round.last_draft = planned.outcome.is_err().then(|| blanked(&draft));
                }
                Decision::Edit { .. } => round.is_edited = true,
                _ => {}
            }
        }
        match (&planned.answer, &self.plan) {
            (Some(answer), _) => round.reply = Some(Reply::Answer(answer.clone())),
            (None, Some(plan)) if planned.outcome.is_ok() => {
                round.reply = Some(Reply::Plan(plan.document.text.clone()))
            }
            (None, _) => {}
        }
        // Planning by itself leaves nothing in the state directory unless it has a session, or its task is there.
        if self.rounds.are_kept && (planned.session.is_some() || self.rounds.is_stored) {
            self.update_rounds(|rounds, directory| rounds.store(directory)).await;
        }
    }
}

impl Terms {
    fn under(policy: &Policy, restrictions: Restrictions, keeping: KeepApproval) -> Self {
        Self {
            approvals: Approvals::to_make(keeping),
            restrictions,
            session: None,
            rehearses: policy.rehearses(),
            approves_unseen: policy.options.yes == Some(true),
            goal: Goal::Plan,
        }
    }
}

fn require_words(words: &str) -> Result<(), Failure> {
    require_prompt(words).map_err(|why| Failure::Usage(why.into()))
}
