//! One step of a task while it goes on: its updates, and then its outcome.

use std::pin::Pin;
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedReceiver;
use xmd_runtime::base::Failure;
use xmd_runtime::protocol::{Event, RunReport};

use super::outcome::Cost;
use super::relay::{Relay, Relayed, Update, nobody_to_ask};
use crate::job::{Canceller, Finished, Invocation, Rehearsal};

/// A step that has begun, and whose outcome is a `T`. Dropping it cancels its job, which is still torn down.
#[must_use = "dropping a step cancels it"]
pub struct Step<'task, T> {
    invocation: Invocation,
    relay: Arc<Relay>,
    relayed: UnboundedReceiver<Box<Relayed>>,
    /// A question that waits until the events before it have been taken.
    waiting: Option<Box<Relayed>>,
    /// What the task had to say before the job began, last first.
    notices: Vec<String>,
    cost: Cost,
    is_cancelled: bool,
    rehearses: bool,
    conclude: Box<dyn FnOnce(Ended) -> Concluding<'task, T> + Send + 'task>,
}

type Concluding<'task, T> = Pin<Box<dyn Future<Output = T> + Send + 'task>>;

/// A job that has been started for a step.
pub(super) struct Started {
    pub invocation: Invocation,
    pub relay: Arc<Relay>,
    pub relayed: UnboundedReceiver<Box<Relayed>>,
    pub notices: Vec<String>,
    pub rehearses: bool,
}

/// That job, once it has been torn down.
pub(super) struct Ended {
    pub outcome: Result<Finished, Failure>,
    pub report: Option<RunReport>,
    pub rehearsal: Option<Rehearsal>,
    pub relay: Arc<Relay>,
    pub cost: Cost,
}

impl<'task, T> Step<'task, T> {
    pub(super) fn new<F>(started: Started, conclude: impl FnOnce(Ended) -> F + Send + 'task) -> Self
    where
        F: Future<Output = T> + Send + 'task,
    {
        let Started { invocation, relay, relayed, mut notices, rehearses } = started;
        notices.reverse();
        Self {
            invocation,
            relay,
            relayed,
            waiting: None,
            notices,
            cost: Cost::default(),
            is_cancelled: false,
            rehearses,
            conclude: Box::new(|ended| Box::pin(conclude(ended))),
        }
    }

    /// The next update, or `None` once the job has been torn down. A step that nobody reads waits. Cancel safe.
    pub async fn next(&mut self) -> Option<Update> {
        if let Some(notice) = self.notices.pop() {
            return Some(Update::Event(Event::Notice(notice)));
        }
        loop {
            let has_caught_up = self.invocation.events.is_empty();
            match self.waiting.take_if(|_| has_caught_up).map(|relayed| *relayed) {
                Some(Relayed::Update(update, holding_job_back)) if !self.is_cancelled => {
                    drop(holding_job_back);
                    return Some(update);
                }
                Some(Relayed::Abandoned) => self.cancel(),
                _ => {}
            }
            tokio::select! {
                biased;
                event = self.invocation.next_event() => {
                    let event = event?;
                    self.cost.count(&event);
                    if !self.is_cancelled || matches!(event, Event::Notice(_) | Event::StepEnded(_)) {
                        return Some(Update::Event(event));
                    }
                }
                relayed = self.relayed.recv(), if self.waiting.is_none() => self.waiting = relayed,
            }
        }
    }

    /// Starts the teardown. The only updates after this are those that say how the step ended.
    pub fn cancel(&mut self) {
        self.is_cancelled = true;
        self.invocation.canceller().cancel();
    }

    /// A handle that starts the teardown from elsewhere, and holds no update back.
    pub fn canceller(&self) -> Canceller {
        self.invocation.canceller()
    }

    /// Whether the Plan that this step writes or runs is one that is rehearsed first.
    pub fn rehearses(&self) -> bool {
        self.rehearses
    }

    /// Waits until the job has been torn down. Unread output is collected, and questions get no answer.
    pub async fn outcome(mut self) -> T {
        let mut output = String::new();
        while let Some(update) = self.next().await {
            match update {
                Update::Event(Event::Output(text)) => output.push_str(&text),
                Update::Question(question, responder) => responder.refuse(nobody_to_ask(&question).to_string()),
                Update::Permission(_, responder) => responder.answer(false),
                Update::Event(_) | Update::Answered(_) => {}
            }
        }
        let report = self.invocation.report().cloned();
        let rehearsal = self.invocation.rehearsal().cloned();
        let outcome = self.invocation.outcome().await;
        let outcome = outcome.map(|finished| Finished { output: output + &finished.output, ..finished });
        (self.conclude)(Ended { outcome, report, rehearsal, relay: self.relay, cost: self.cost }).await
    }
}
