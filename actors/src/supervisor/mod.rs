//! The Supervisor: one for each invocation. It holds the budgets, the timers, the children and the first cause of
//! ending. Its handlers never wait, so it can always take a cancellation.

mod ending;
mod routing;
mod scope;

use std::collections::HashMap;
use std::sync::Arc;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Context, WrapFuture};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Span;
use xmd_runtime::base::Failure;
use xmd_runtime::protocol::{Id, Ledger};

use self::ending::Teardowns;
use crate::children::{AgentActor, Child, Evaluator, Executor, Journal, Reader, Root};
use crate::job::{Events, Finished, HostResources, Job, Providers, RunServices, Workspace};
use crate::sys::Pacer;

/// What the Host gives a Supervisor, and gets back when it has published its outcome.
pub struct InvocationPermit {
    pub publish: oneshot::Sender<Result<Finished, Failure>>,
    pub slot: OwnedSemaphorePermit,
    /// Its share of the bound on running and queued jobs together.
    pub room: OwnedSemaphorePermit,
    pub alive: TaskTrackerToken,
}

pub struct Supervisor {
    resources: Arc<HostResources>,
    pacer: Pacer,
    providers: Providers,
    events: Events,
    span: Span,
    workspace: Option<Arc<Workspace>>,
    /// In order of starting, each Agent with its conversation. The Journal and a request's children are not among them.
    children: Vec<(Option<Id>, Child)>,
    reader: Option<Addr<Reader>>,
    executor: Option<Addr<Executor>>,
    agents: HashMap<Id, Addr<AgentActor>>,
    ledgers: HashMap<Id, Ledger>,
    teardowns: Teardowns,
    services: RunServices,
}

impl Actor for Supervisor {
    type Context = Context<Self>;
}

impl Supervisor {
    pub fn begin(
        job: Box<Job>,
        resources: Arc<HostResources>,
        pacer: Pacer,
        events: Events,
        cancel: CancellationToken,
        permit: InvocationPermit,
        context: &mut Context<Self>,
    ) -> Self {
        let (providers, timeout, services) = (job.providers.clone(), job.timeout, RunServices::of(&job, &events));
        let journal = Journal::start_for(&job.stores, &resources.slow_work);
        let (evaluator, evaluated) = Evaluator::start(resources.slow_work.clone(), |workers| {
            let journal = journal.as_ref().map(|(_, handle)| handle.clone());
            let (events, resources) = (events.clone(), resources.clone());
            let (recipients, log) = (routing::recipients(&context.address()), services.log.clone());
            Root { recipients, journal, events, resources, workers, log, sandboxing: services.sandboxing.clone() }
                .run(job)
        });
        let supervisor = Self {
            resources,
            pacer,
            providers,
            events,
            span: Span::current(),
            workspace: None,
            children: vec![(None, evaluator)],
            reader: None,
            executor: None,
            agents: HashMap::new(),
            ledgers: HashMap::new(),
            teardowns: Teardowns::default(),
            services,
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
            supervisor.end(closing, journal, permit, context);
        }));
        supervisor
    }

    fn reader(&mut self, workspace: Arc<Workspace>) -> &Addr<Reader> {
        self.reader.get_or_insert_with(|| {
            adopt(&mut self.children, None, Child::start("Reader", |work| Reader::new(work, workspace)))
        })
    }

    fn executor(&mut self, workspace: Arc<Workspace>) -> &Addr<Executor> {
        let start = |work| Executor::new(work, workspace, self.providers.terminal.clone());
        self.executor.get_or_insert_with(|| adopt(&mut self.children, None, Child::start("Executor", start)))
    }

    fn agent(&mut self, conversation: Id, workspace: Arc<Workspace>) -> &Addr<AgentActor> {
        let start = |work| {
            let (events, pacer, limiters) = (self.events.clone(), self.pacer.clone(), self.resources.limiters.clone());
            AgentActor::new(work, self.providers.clone(), workspace, events, pacer, limiters)
        };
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
