//! What a person wants done, step by step. It has no loop: a terminal goes round by menu, and an editor by prompt.

use std::mem;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use xmd_runtime::base::Failure;
use xmd_runtime::check::Approval;
use xmd_runtime::plan::require_prompt;
use xmd_runtime::protocol::{Limits, Review};

use super::answers;
use super::document::Document;
use super::error::{TaskError, blocking};
use super::outcome::{Planned, Ran};
use super::policy::Policy;
use super::relay::{CanAsk, Relay, Update};
use super::sessions::{self, KeepSession};
use super::stage::{Fix, Plan, Stage};
use super::step::{Ended, Started, Step};
use crate::adapters::state::{
    FailedRun, LoggedRun, Restrictions, Session, SessionPrompt, State, StateError, Undo, UndoTarget, revision_prompt,
};
use crate::adapters::stores::PlanFile;
use crate::host::Host;
use crate::job::{Approvals, Finished, Job, KeepApproval, Project};

/// Plans, rehearses, runs, fixes and undoes in one directory. Each step is a job with a Supervisor of its own.
pub struct Task {
    host: Host,
    policy: Policy,
    stage: Stage,
    can_ask: CanAsk,
    next_session: KeepSession,
    reports: bool,
    keeps_approvals: KeepApproval,
    /// A journal or a history serves one job, which is the first.
    has_begun: bool,
    has_executed: bool,
    /// The checkpoint of the last run that took one.
    checkpoint: Option<u64>,
}

/// What one planning starts from.
#[derive(Default)]
struct Subject {
    prompt: SessionPrompt,
    /// Set if it has begun already.
    session: Option<Session>,
    /// What held for the Plan that this one replaces.
    restrictions: Restrictions,
    notices: Vec<String>,
}

impl Task {
    /// A task with no Plan yet, whose front end can ask anything.
    pub fn new(host: &Host, policy: Policy) -> Self {
        Self {
            host: host.clone(),
            policy,
            stage: Stage::Empty,
            can_ask: CanAsk::EVERYTHING,
            next_session: KeepSession::No,
            reports: true,
            keeps_approvals: KeepApproval::Always,
            has_begun: false,
            has_executed: false,
            checkpoint: None,
        }
    }

    /// Says which questions the front end can put to its user.
    #[must_use]
    pub fn can_ask(self, can_ask: CanAsk) -> Self {
        Self { can_ask, ..self }
    }

    /// Whether every run tells its steps and has a report, as it does by default.
    #[must_use]
    pub fn report(self, reports: bool) -> Self {
        Self { reports, ..self }
    }

    /// Says whether each approval is kept in the state directory. By default, and in a session, it always is.
    #[must_use]
    pub fn keep_approvals(self, keeps_approvals: KeepApproval) -> Self {
        Self { keeps_approvals, ..self }
    }

    /// Replaces the policy for the steps to come. A Plan keeps the sandbox that it was approved or rehearsed with.
    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
    }

    /// Says where the next planning is kept. Later ones are not, unless this is called again.
    pub fn keep_session(&mut self, session: KeepSession) {
        self.next_session = session;
    }

    /// Takes a document that was written elsewhere as the one to rehearse and run.
    pub fn open(&mut self, document: Document) {
        let plan = Plan { document, restrictions: Restrictions::default(), session: None, approval: None };
        self.stage = Stage::Approved(Arc::new(plan));
    }

    /// Takes the approved Plan of a session as the one to rehearse and run, under the restrictions that it has kept.
    pub async fn reopen(&mut self, session: Session) -> Result<(), TaskError> {
        let text = session.plan.clone().ok_or(TaskError::NoPlan)?;
        let document = planned_for(&session.prompt, text);
        let read = move || {
            Ok(Arc::new(Plan {
                document,
                restrictions: session.restrictions()?,
                session: Some(session),
                approval: None,
            }))
        };
        self.stage = Stage::Approved(blocking(read).await?);
        Ok(())
    }

    /// What a run would execute now.
    pub fn document(&self) -> Option<&Document> {
        self.stage.next().execute.map(|plan| &plan.document)
    }

    /// The project in which that document finds its components.
    pub fn project(&self) -> Project {
        self.stage
            .next()
            .execute
            .map_or_else(|| self.policy.project(), |plan| self.policy.restricted(&plan.restrictions).project())
    }

    /// Has the agent write a Plan for `prompt`. Nothing is run.
    pub async fn plan(&mut self, prompt: impl Into<String>) -> Result<Step<'_, Planned>, TaskError> {
        let prompt = self.prompt(prompt.into(), None);
        self.write_plan(Subject { prompt, ..Subject::default() }).await
    }

    /// Has the agent change a saved Plan as `request` says.
    pub async fn revise(&mut self, request: &str, plan: &str) -> Result<Step<'_, Planned>, TaskError> {
        let prompt = self.prompt(revision_prompt(request, plan), Some(request.into()));
        self.write_plan(Subject { prompt, ..Subject::default() }).await
    }

    /// Goes on with kept planning, and repeats no turn.
    pub async fn resume(&mut self, session: Session) -> Result<Step<'_, Planned>, TaskError> {
        self.write_plan(Subject { prompt: session.prompt.clone(), session: Some(session), ..Subject::default() }).await
    }

    /// Puts a Plan that was written earlier to the reviewer, against the files as they are now. Nothing is run.
    pub fn review(&mut self, document: Document) -> Step<'_, Planned> {
        // Its lock is what the caller saves. The state directory only adds the digests of hidden files.
        let approvals = Approvals::to_make(KeepApproval::IfPossible);
        let made = approvals.made.clone();
        let started = self.start(self.policy.review(document.clone(), approvals), &self.policy, Vec::new());
        let rehearses = self.policy.rehearses();
        let restrictions = self.policy.restrictions();
        let is_confined = restrictions.sandbox || rehearses;

        Step::new(started, move |Ended { outcome, relay, cost, .. }| {
            let outcome = outcome.map(|finished| finished.output);
            let approval = made.and_then(|made| made.get().cloned());
            let lock = approval.as_deref().map(Approval::lock);
            if let Ok(text) = &outcome {
                let document = Document { text: text.clone(), lock: lock.clone(), ..document };
                self.stage = Stage::Approved(Arc::new(Plan { document, restrictions, session: None, approval }));
            }
            let approved = relay.approved.get().cloned();
            Planned { outcome, approved, lock, is_replayed: false, rehearses, is_confined, session: None, cost }
        })
    }

    /// Saves the approved Plan as a new file with its lock beside it. Diagnostics then call it `path`.
    pub async fn save(&mut self, path: &Path) -> Result<(), TaskError> {
        let plan = self.stage.next().execute.ok_or(TaskError::NoPlan)?;
        let (document, is_reopened) = (plan.document.clone(), plan.session.is_some() && plan.approval.is_none());
        let directory = self.policy.directory().to_owned();
        let file = PlanFile::new(self.policy.path(path)).approved_in(&directory);
        blocking(move || {
            let recalled =
                || Approvals::recalled(State::of_user().ok().as_ref(), &directory.canonicalize().ok()?, &document.text);
            let lock = if is_reopened { recalled().as_ref().map(Approval::lock) } else { document.lock.clone() };
            Ok(file.create(&document.text, lock.as_deref())?)
        })
        .await?;
        if let Stage::Approved(plan) = &mut self.stage {
            Arc::make_mut(plan).document.name = path.display().to_string();
        }
        Ok(())
    }

    /// The review at which kept planning stopped, if it stopped at one. No agent is started.
    pub async fn open_review(&self, session: Session) -> Result<Option<Review>, TaskError> {
        let (restrictions, session) = blocking(move || Ok((session.restrictions()?, session))).await?;
        let policy = self.policy.restricted(&restrictions);
        let job = policy.bare_planning(&session.prompt, Some(&session));
        let mut replay = Step::new(self.start(job, &policy, Vec::new()), drop);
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

    /// Plans again from the task's failed run or rehearsal, or else from the last failed run in the directory.
    pub async fn fix(&mut self, note: Option<&str>) -> Result<Step<'_, Planned>, TaskError> {
        let subject = match self.stage.next().fix {
            Fix::Rehearsal(plan, rehearsal) => Subject {
                prompt: SessionPrompt {
                    fixes: plan.document.fixes,
                    ..self.prompt(
                        rehearsal.fix_prompt(note).unwrap_or_default(),
                        plan.document.task.clone().or_else(|| Some(plan.document.name.clone())),
                    )
                },
                session: None,
                restrictions: plan.restrictions.clone(),
                notices: vec!["planning again from the rehearsal that failed".into()],
            },
            Fix::Run(plan, own) => {
                // Only the state directory knows whether the run has been undone or followed by others since.
                let is_own = |stored: &FailedRun| stored.report.checkpoint == own.report.checkpoint;
                let stored = if own.report.checkpoint.is_some() { self.stored_failure().await? } else { None };
                let mut subject = self.fix_of(stored.filter(is_own).as_ref().unwrap_or(own), note);
                subject.restrictions = plan.restrictions.clone();
                subject.prompt.fixes = subject.prompt.fixes.or(plan.document.fixes);
                subject
            }
            Fix::StoredRun => self.fix_of(&self.stored_failure().await?.ok_or(TaskError::NothingToFix)?, note),
        };
        self.write_plan(subject).await
    }

    /// The Prompt that [`fix`](Self::fix) would give for the step that has just failed, for planning elsewhere.
    pub fn fix_prompt(&self) -> Option<String> {
        match self.stage.next().fix {
            Fix::Rehearsal(_, rehearsal) => rehearsal.fix_prompt(None),
            Fix::Run(_, failed) => Some(failed.prompt(None)),
            Fix::StoredRun => None,
        }
    }

    /// Runs the Plan in the sandbox on a throwaway view of the project. Its real run is then confined too.
    pub async fn rehearse(&mut self) -> Result<Step<'_, Ran>, TaskError> {
        let mut plan = Plan::clone(self.stage.next().execute.ok_or(TaskError::NoPlan)?);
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
        let mut plan = self.stage.next().execute.ok_or(TaskError::NoPlan)?.clone();
        if plan.document.fixes.is_some() {
            // A failed run that has been undone, or followed by another, can no longer be undone with its fix.
            let standing = self.stored_failure().await?.and_then(|failed| failed.standing_checkpoint());
            let document = &mut Arc::make_mut(&mut plan).document;
            document.fixes = document.fixes.filter(|fixed| standing == Some(*fixed));
        }
        self.execute(plan, false).await
    }

    /// Whether a run of this task has a checkpoint to go back to.
    pub fn can_undo(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// Works out how to take back the task's last run, with the failed runs that it fixed. No file
    /// changes until [`Undo::apply`].
    pub async fn undo(&self) -> Result<Undo, TaskError> {
        self.take_back(UndoTarget::Run(self.checkpoint.ok_or(StateError::NoCheckpoint)?)).await
    }

    /// The same for any run of the project, or for its last undo.
    pub async fn take_back(&self, target: UndoTarget) -> Result<Undo, TaskError> {
        let directory = self.policy.directory().to_owned();
        blocking(move || Ok(State::of_user()?.take_back(directory, target)?)).await
    }

    /// The runs of the project, newest first.
    pub async fn log(&self) -> Result<Vec<LoggedRun>, TaskError> {
        let directory = self.policy.directory().to_owned();
        blocking(move || Ok(State::of_user()?.log(directory)?)).await
    }

    /// Evaluates text that nobody has reviewed. It can only read, and sees what the Plan's writer would.
    pub fn evaluate(&self, text: &str, limits: Limits) -> Step<'static, Result<Finished, Failure>> {
        Step::new(self.start(self.policy.evaluation(text, limits), &self.policy, Vec::new()), |ended| ended.outcome)
    }

    fn prompt(&self, text: String, task: Option<String>) -> SessionPrompt {
        SessionPrompt { text, task, searches: self.policy.searches(), fixes: None }
    }

    async fn stored_failure(&self) -> Result<Option<FailedRun>, TaskError> {
        let directory = self.policy.directory().to_owned();
        blocking(move || Ok(State::of_user()?.last_failed_run(directory)?)).await
    }

    fn fix_of(&self, failed: &FailedRun, note: Option<&str>) -> Subject {
        // Progress names no content, but it must be plain which failure this is, since later runs may have come.
        let place = failed.report.failure.as_ref().and_then(|failure| failure.file.as_ref().zip(failure.line));
        let place = place.map(|(file, line)| format!(" at {file}:{line}")).unwrap_or_default();
        let age = if failed.has_later_runs { ", which was not the last run here" } else { "" };
        Subject {
            prompt: SessionPrompt {
                fixes: failed.standing_checkpoint(),
                ..self.prompt(failed.prompt(note), Some(failed.title()))
            },
            session: None,
            restrictions: failed.restrictions.clone(),
            notices: vec![format!("planning again from the run that failed{place}{age}")],
        }
    }

    async fn write_plan(&mut self, mut subject: Subject) -> Result<Step<'_, Planned>, TaskError> {
        require_prompt(&subject.prompt.text).map_err(|why| Failure::Usage(why.into()))?;
        subject.restrictions = self.policy.restrictions().and(subject.restrictions);
        let wanted = mem::take(&mut self.next_session);
        if subject.session.is_some() || wanted != KeepSession::No {
            let policy = self.policy.clone();
            subject = Box::pin(blocking(move || subject.with_session(&wanted, &policy))).await?;
        }

        let Subject { prompt, session, restrictions, notices } = subject;
        let policy = self.begin_job(&restrictions);
        let approvals = Approvals::to_make(self.keeps_approvals);
        let made = approvals.made.clone();
        let job = policy.planning(&prompt, session.as_ref(), approvals)?;
        let started = self.start(job, &policy, notices);
        let rehearses = policy.rehearses();
        let approves = policy.options.yes == Some(true);
        let is_confined = restrictions.sandbox || rehearses;

        Ok(Step::new(started, move |Ended { outcome, relay, cost, .. }| {
            let outcome = outcome.map(|finished| finished.output);
            let approval = made.and_then(|made| made.get().cloned());
            let lock = approval.as_deref().map(Approval::lock);
            if let Ok(text) = &outcome {
                let document = Document { lock: lock.clone(), ..planned_for(&prompt, text.clone()) };
                let plan = Plan { document, restrictions, session: session.clone(), approval };
                self.stage = Stage::Approved(Arc::new(plan));
            }
            let approved = relay.approved.get().cloned();
            let is_replayed = outcome.is_ok() && approved.is_none() && !approves;
            Planned { outcome, approved, lock, is_replayed, rehearses, is_confined, session, cost }
        }))
    }

    async fn execute(&mut self, plan: Arc<Plan>, rehearses: bool) -> Result<Step<'_, Ran>, TaskError> {
        let policy = self.begin_job(&plan.restrictions);
        // A later Plan fixes the one that the answers were given for, and need not ask them all.
        if !mem::replace(&mut self.has_executed, true) {
            answers::require_questions(&policy, &plan.document).await?;
        }
        let sandbox = policy.sandbox()?;
        let job = policy.execution(plan.document.clone(), plan.approval.clone(), rehearses)?;
        let started = self.start(job.report(self.reports || sandbox.is_some()), &policy, Vec::new());

        Ok(Step::new(started, move |Ended { outcome, report, rehearsal, relay, .. }| {
            let ran = Ran {
                outcome,
                report,
                rehearsal,
                lacked_answer: relay.lacked_answer.load(Ordering::Relaxed),
                was_confined: sandbox.is_some(),
                had_network: sandbox.is_none_or(|sandbox| sandbox.allows_net),
            };
            if let Some(report) = ran.report.as_ref().filter(|report| report.checkpoint.is_some()) {
                self.checkpoint = report.checkpoint.filter(|_| !report.undone);
            }
            self.stage = match (&ran.rehearsal, &ran.report) {
                (Some(rehearsal), _) if ran.can_be_fixed() => Stage::RehearsalFailed(plan, Box::new(rehearsal.clone())),
                (None, Some(report)) if ran.can_be_fixed() => {
                    let failed = FailedRun::new(plan.document.task.clone(), &plan.document.text, report.clone());
                    Stage::RunFailed(plan, Box::new(failed))
                }
                _ => Stage::Approved(plan),
            };
            ran
        }))
    }

    /// The policy for a job that is about to start. Only the task's first job gets the journal and the history.
    fn begin_job(&mut self, restrictions: &Restrictions) -> Policy {
        let policy = self.policy.restricted(restrictions);
        if mem::replace(&mut self.has_begun, true) { policy.records(None, None) } else { policy }
    }

    fn start(&self, job: Job, policy: &Policy, notices: Vec<String>) -> Started {
        let (relay, relayed) = Relay::new(policy.clone(), self.can_ask);
        let invocation = self.host.start(job.questions(relay.clone()).permissions(relay.clone()));
        Started { invocation, relay, relayed, notices, rehearses: policy.rehearses() }
    }
}

fn planned_for(prompt: &SessionPrompt, plan: String) -> Document {
    Document { task: Some(prompt.task().into()), fixes: prompt.fixes, ..Document::new(Document::UNSAVED, plan) }
}

impl Subject {
    /// Opens or begins its session, which then has its restrictions. This blocks.
    fn with_session(mut self, wanted: &KeepSession, policy: &Policy) -> Result<Self, TaskError> {
        if self.session.is_none() {
            self.session = sessions::open(wanted, policy.directory(), &self.prompt, &mut self.notices)?;
        }
        if let Some(session) = &self.session {
            self.prompt = session.prompt.clone();
            self.restrictions = session.restrict(self.restrictions)?;
        }
        Ok(self)
    }
}
