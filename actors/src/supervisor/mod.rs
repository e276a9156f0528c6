//! The Supervisor: one for each invocation. It holds the budgets, the timers, the children and the first cause of
//! ending. Its handlers never wait, so it can always take a cancellation.

mod ending;
mod scope;

use std::collections::HashMap;
use std::sync::Arc;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, WrapFuture};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Span;
use xmd_runtime::effect::{Effect, Id, Outcome};
use xmd_runtime::plan::Ledger;

use self::ending::Dismissals;
use crate::agent::Agent;
use crate::child::{Child, Perform, Reason, misdirected};
use crate::evaluator::{Evaluator, Root, Workspace};
use crate::events::Events;
use crate::executor::Executor;
use crate::host::Shared;
use crate::job::Outside;
use crate::journal::{Journal, JournalHandle};
use crate::reader::Reader;
use crate::turnstile::Turnstile;
use crate::{Failure, Finished, Job};

/// What the Host gives a Supervisor, and gets back when it has published its outcome.
pub struct Appointment {
    pub publish: oneshot::Sender<Result<Finished, Failure>>,
    pub slot: OwnedSemaphorePermit,
    pub alive: TaskTrackerToken,
}

/// The root Evaluator has found the workspace. It says so before it asks for any effect.
pub struct Located(pub Arc<Workspace>);

impl Message for Located {
    type Result = ();
}

pub struct Supervisor {
    shared: Arc<Shared>,
    turnstile: Turnstile,
    outside: Outside,
    events: Events,
    span: Span,
    workspace: Option<Arc<Workspace>>,
    /// In order of starting, each Agent with its conversation. The Journal and a request's children are not among them.
    children: Vec<(Option<Id>, Child)>,
    reader: Option<Addr<Reader>>,
    executor: Option<Addr<Executor>>,
    agents: HashMap<Id, Addr<Agent>>,
    ledgers: HashMap<Id, Ledger>,
    dismissals: Dismissals,
}

impl Actor for Supervisor {
    type Context = Context<Self>;
}

impl Supervisor {
    pub fn begin(
        job: Job,
        shared: Arc<Shared>,
        turnstile: Turnstile,
        events: Events,
        cancel: CancellationToken,
        appointment: Appointment,
        context: &mut Context<Self>,
    ) -> Self {
        let (outside, timeout) = (job.outside.clone(), job.timeout);
        let (journal_child, journal) =
            Child::start("Journal", |work| Journal::new(work, shared.slow_work.clone(), job.stores.clone()));
        let journal = JournalHandle(journal);
        let (evaluator, evaluated) = Evaluator::start(shared.slow_work.clone(), |workers| {
            let (supervisor, journal, events, shared) =
                (context.address(), journal.clone(), events.clone(), shared.clone());
            Root { supervisor, journal, events, shared, workers }.run(job)
        });
        let supervisor = Self {
            shared,
            turnstile,
            outside,
            events,
            span: Span::current(),
            workspace: None,
            children: vec![(None, evaluator)],
            reader: None,
            executor: None,
            agents: HashMap::new(),
            ledgers: HashMap::new(),
            dismissals: Dismissals::default(),
        };
        let first_cause = async move {
            tokio::select! {
                biased;
                () = cancel.cancelled() => (Err(Failure::Cancelled), None),
                closing = evaluated => closing.unwrap_or_else(|failure| (Err(failure), None)),
                () = tokio::time::sleep(timeout.unwrap_or_default()), if timeout.is_some() => (Err(Failure::TimedOut), None),
            }
        };
        context.spawn(first_cause.into_actor(&supervisor).map(move |closing, supervisor, context| {
            supervisor.end(closing, (journal_child, journal), appointment, context);
        }));
        supervisor
    }

    fn reader(&mut self, workspace: Arc<Workspace>) -> &Addr<Reader> {
        self.reader.get_or_insert_with(|| {
            adopt(&mut self.children, None, Child::start("Reader", |work| Reader::new(work, workspace)))
        })
    }

    fn executor(&mut self, workspace: Arc<Workspace>) -> &Addr<Executor> {
        let start = |work| Executor::new(work, workspace, self.outside.terminal.clone());
        self.executor.get_or_insert_with(|| adopt(&mut self.children, None, Child::start("Executor", start)))
    }

    fn agent(&mut self, conversation: Id, workspace: Arc<Workspace>) -> &Addr<Agent> {
        let start =
            |work| Agent::new(work, self.outside.clone(), workspace, self.events.clone(), self.turnstile.clone());
        self.agents
            .entry(conversation)
            .or_insert_with(|| adopt(&mut self.children, Some(conversation), Child::start("Agent", start)))
    }
}

fn adopt<A: Actor>(
    children: &mut Vec<(Option<Id>, Child)>,
    conversation: Option<Id>,
    (child, address): (Child, Addr<A>),
) -> Addr<A> {
    children.push((conversation, child));
    address
}

impl Handler<Located> for Supervisor {
    type Result = ();

    fn handle(&mut self, Located(workspace): Located, _: &mut Context<Self>) {
        self.workspace = Some(workspace);
    }
}

impl Handler<Perform> for Supervisor {
    type Result = ();

    fn handle(&mut self, Perform { effect, reply, span }: Perform, _: &mut Context<Self>) {
        let _invocation = self.span.clone().entered();
        // Once the ending has begun, no child may be started: nobody would tear it down.
        let Some(workspace) = self.workspace.clone().filter(|_| !self.dismissals.is_ending()) else {
            return drop(reply.send(Err(Failure::Cancelled.into())));
        };
        match effect {
            Effect::Spend { plan, budget } => {
                drop(reply.send(Ok(Outcome::Spent(self.ledgers.entry(plan).or_default().spend(budget)))))
            }
            Effect::EndPlan(plan) => {
                self.ledgers.remove(&plan);
                drop(reply.send(Ok(Outcome::DONE)));
            }
            Effect::Scope(scope) => self.open_scope(scope, workspace, reply),
            Effect::Turn(ref turn) => self.agent(turn.conversation, workspace).do_send(Perform { effect, reply, span }),
            Effect::EndConversation(conversation) => {
                self.agents.remove(&conversation);
                let agent = self.children.extract_if(.., |(of, _)| *of == Some(conversation)).map(|(_, child)| child);
                self.dismissals.after(async { (Reason::Done, Ok(Outcome::DONE)) }, agent.collect(), reply);
            }
            Effect::Read { .. } => self.reader(workspace).do_send(Perform { effect, reply, span }),
            Effect::Change { .. }
            | Effect::Fetch(_)
            | Effect::TempDir(_)
            | Effect::Start(_)
            | Effect::NextOutput(_)
            | Effect::Release(_) => {
                self.executor(workspace).do_send(Perform { effect, reply, span });
            }
            _ => drop(reply.send(Err(misdirected("Supervisor")))),
        }
    }
}
