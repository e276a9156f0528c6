//! What a person wants done, step by step. It has no loop: a terminal goes round by menu, and an editor by prompt.
//!
//! The steps that plan are in `planning.rs`, and those that run in `running.rs`.

use std::future::ready;
use std::mem;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use xmd_runtime::base::Failure;
use xmd_runtime::check::Approval;
use xmd_runtime::protocol::Limits;

use super::branch::OpenBranch;
use super::document::Document;
use super::error::{TaskError, blocking};
use super::policy::Policy;
use super::relay::{CanAsk, Relay};
use super::rounds::Rounds;
use super::sessions::KeepSession;
use super::step::{Started, Step};
use super::writer::Writer;
use crate::adapters::state::{
    Claim, LoggedRun, Restrictions, Session, SessionPrompt, State, StateError, Undo, UndoTarget,
};
use crate::adapters::stores::PlanFile;
use crate::host::Host;
use crate::job::{Approvals, Finished, Job, KeepApproval, Project};

/// Plans, rehearses, runs and undoes in one directory, round after round. Each step is a job with a Supervisor of its own.
pub struct Task {
    host: Host,
    pub(super) policy: Policy,
    /// What a run or a rehearsal would execute. Planning replaces it only once another Plan is approved.
    pub(super) plan: Option<Arc<Plan>>,
    pub(super) rounds: Rounds,
    pub(super) writer: Writer,
    pub(super) branch: Option<Box<OpenBranch>>,
    can_ask: CanAsk,
    pub(super) next_session: KeepSession,
    /// Set for a task that is found by its Prompt. Each of its rounds has a session.
    pub(super) claim: Option<Box<Claim>>,
    pub(super) reports: bool,
    pub(super) takes_answers: bool,
    pub(super) keeps_approvals: KeepApproval,
    /// A journal or a history serves one job, which is the first.
    has_begun: bool,
    pub(super) has_executed: bool,
    /// The checkpoint of the last run that took one.
    pub(super) checkpoint: Option<u64>,
}

/// A document that may run, with what must hold when it does.
#[derive(Clone)]
pub(super) struct Plan {
    pub document: Document,
    /// Those that it was approved under, such as its sandbox.
    pub restrictions: Restrictions,
    pub session: Option<Session>,
    /// Set if this task saw it approved. Unlike its lock, it has the digests of hidden files.
    pub approval: Option<Arc<Approval>>,
}

impl Task {
    /// A task with no Plan yet, whose front end can ask anything.
    pub fn new(host: &Host, policy: Policy) -> Self {
        Self {
            host: host.clone(),
            policy,
            plan: None,
            rounds: Rounds::default(),
            writer: Writer::new(host),
            branch: None,
            can_ask: CanAsk::EVERYTHING,
            next_session: KeepSession::No,
            claim: None,
            reports: true,
            takes_answers: false,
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

    /// Whether the rounds are kept in the state directory, where [`take_up`](Self::take_up) finds them. By default
    /// they are only once the task has a session, or has been taken up.
    #[must_use]
    pub fn keep_rounds(mut self, keeps: bool) -> Self {
        self.rounds.are_kept = keeps;
        self
    }

    /// Whether the Plan writer's conversation stays open from round to round, until the task is [closed](Self::close)
    /// or dropped. By default each round has its own, which is told what the earlier ones did.
    #[must_use]
    pub fn keep_conversation(mut self, keeps: bool) -> Self {
        self.writer.is_kept = keeps;
        self
    }

    /// Whether a draft that is only prose ends its round as [an answer](super::Planned::answer), with no review. By
    /// default only that of a question or of a `<Replan />` does.
    #[must_use]
    pub fn take_answers(self, takes_answers: bool) -> Self {
        Self { takes_answers, ..self }
    }

    /// How many rounds in a row may end at a `<Replan />`. The default is 5 with the option `yes`, and else 25.
    #[must_use]
    pub fn attempts(mut self, attempts: Option<NonZeroUsize>) -> Self {
        self.rounds.attempts = attempts;
        self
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
        self.plan = Some(Arc::new(plan));
    }

    /// Takes the approved Plan of a session as the one to rehearse and run, under the restrictions that it has kept.
    pub async fn reopen(&mut self, session: Session) -> Result<(), TaskError> {
        let text = session.plan_to_run().ok_or(TaskError::NoPlan)?.to_owned();
        let document = planned_for(&session.prompt, text);
        let read = move || {
            Ok(Arc::new(Plan {
                document,
                restrictions: session.restrictions()?,
                session: Some(session),
                approval: None,
            }))
        };
        self.plan = Some(blocking(read).await?);
        Ok(())
    }

    /// Takes the rounds of the session `name`, or of the last task in the directory, as this task's so far.
    pub async fn take_up(&mut self, name: Option<&str>) -> Result<(), TaskError> {
        let mut rounds = self.rounds.clone();
        let directory = self.policy.directory().to_owned();
        let name = name.map(str::to_owned);
        let rounds = blocking(move || rounds.take_up(&directory, name).map(|()| rounds)).await?;
        self.close().await?;
        self.rounds = rounds;
        Ok(())
    }

    /// The name by which [`take_up`](Self::take_up) finds it, once it has had a session.
    pub fn name(&self) -> Option<&str> {
        self.rounds.record.name.as_deref()
    }

    /// Whether the state directory has all of its rounds and runs, so that a later command can go on with it.
    pub fn is_kept(&self) -> bool {
        self.rounds.is_stored
    }

    /// Ends a conversation that has [stayed open](Self::keep_conversation), and waits until its processes are gone.
    /// It also removes the worktree of a task on a branch. A later step makes each anew.
    pub async fn close(&mut self) -> Result<(), Failure> {
        let closed = self.writer.close().await;
        Box::pin(self.leave_branch()).await;
        closed
    }

    /// What a run would execute now.
    pub fn document(&self) -> Option<&Document> {
        self.plan.as_ref().map(|plan| &plan.document)
    }

    /// The project in which that document finds its components.
    pub fn project(&self) -> Project {
        self.plan
            .as_ref()
            .map_or_else(|| self.policy.project(), |plan| self.policy.restricted(&plan.restrictions).project())
    }

    /// Saves the approved Plan as a new file with its lock beside it. Diagnostics then call it `path`.
    pub async fn save(&mut self, path: &Path) -> Result<(), TaskError> {
        let plan = self.plan.as_ref().ok_or(TaskError::NoPlan)?;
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
        if let Some(plan) = &mut self.plan {
            Arc::make_mut(plan).document.name = path.display().to_string();
        }
        Ok(())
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
        let started = self.start(self.policy.evaluation(text, limits), &self.policy, Vec::new());
        Step::new(started, |ended| ready(ended.outcome))
    }

    /// Changes the rounds with work that blocks, and that is given the task's directory.
    pub(super) async fn update_rounds(&mut self, work: impl FnOnce(&mut Rounds, &Path) + Send + 'static) {
        let mut rounds = self.rounds.clone();
        let directory = self.policy.directory().to_owned();
        let update = move || {
            work(&mut rounds, &directory);
            Ok(rounds)
        };
        if let Ok(rounds) = blocking(update).await {
            self.rounds = rounds;
        }
    }

    /// The policy for a job that is about to start. Only the task's first job gets the journal and the history.
    pub(super) fn begin_job(&mut self, restrictions: &Restrictions) -> Policy {
        let policy = self.policy.restricted(restrictions);
        if mem::replace(&mut self.has_begun, true) { policy.records(None, None) } else { policy }
    }

    pub(super) fn start(&self, job: Job, policy: &Policy, notices: Vec<String>) -> Started {
        let (relay, relayed) = Relay::new(policy.clone(), self.can_ask);
        let invocation = self.host.start(job.questions(relay.clone()).permissions(relay.clone()));
        Started { invocation, relay, relayed, notices, rehearses: policy.rehearses() }
    }
}

pub(super) fn planned_for(prompt: &SessionPrompt, plan: String) -> Document {
    Document { task: Some(prompt.task().into()), fixes: prompt.fixes, ..Document::new(Document::UNSAVED, plan) }
}
