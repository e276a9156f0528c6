//! How a child of a Supervisor does its work, and how it is torn down.
//!
//! Stopping an actix actor awaits nothing. So each child tracks its work, and acknowledges a [`Cancel`] only once that
//! work has ended and its own cleanup has run.

use std::time::Duration;

use actix::{
    Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, Recipient, WrapFuture,
};
use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use xmd_runtime::base::Failure;

use super::Reply;

/// The time that one teardown has in all.
pub const TEARDOWN: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub enum Reason {
    Done,
    Refused,
    Timeout,
    Overflow,
    Failed,
    Cancelled,
}

pub struct Cancel {
    pub reason: Reason,
    acknowledge: oneshot::Sender<Result<TornDown, String>>,
}

pub struct TornDown;

impl Message for Cancel {
    type Result = ();
}

/// The work of one child.
#[derive(Clone, Default)]
pub struct Work {
    /// Reaches work that is in the middle of a call, where no message can.
    pub token: CancellationToken,
    pub tracker: TaskTracker,
}

impl Work {
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        actix_rt::spawn(self.tracker.track_future(work.in_current_span()));
    }

    /// Does the work and sends its result. A panic in it drops `reply`, which is how the sender learns of it.
    pub fn answer<T: 'static, E: From<Failure> + 'static>(
        &self,
        reply: Reply<T, E>,
        work: impl Future<Output = Result<T, E>> + 'static,
    ) {
        let _sender = reply.span.clone().entered();
        match self.token.is_cancelled() {
            true => reply.cancel(),
            // An async block would keep room for `work` twice.
            false => self.spawn(work.map(|outcome| reply.send(outcome))),
        }
    }

    /// Cancels the work, awaits it, cleans up, acknowledges, and stops the actor, in that order.
    pub fn tear_down<A: Actor<Context = Context<A>>>(
        &self,
        cancel: Cancel,
        actor: &A,
        context: &mut Context<A>,
        cleanup: impl Future<Output = Result<(), String>> + 'static,
    ) {
        tracing::trace!(reason = ?cancel.reason, actor = std::any::type_name::<A>(), "cancel");
        self.token.cancel();
        self.tracker.close();
        let tracker = self.tracker.clone();
        let steps = async move {
            tracker.wait().await;
            let _nobody_waits_past_the_deadline = cancel.acknowledge.send(cleanup.await.map(|()| TornDown));
        };
        context.spawn(steps.into_actor(actor).map(|(), _, context| context.stop()));
    }
}

/// The Supervisor's hold on a child.
pub struct Child {
    role: &'static str,
    token: CancellationToken,
    address: Recipient<Cancel>,
}

impl Child {
    pub fn start<A: Handler<Cancel, Context = Context<A>>>(
        role: &'static str,
        actor: impl FnOnce(Work) -> A,
    ) -> (Self, Addr<A>) {
        let work = Work::default();
        let token = work.token.clone();
        let address = actor(work).start();
        (Self { role, token, address: address.clone().recipient() }, address)
    }
}

/// Cancels children in reverse order of starting, then awaits every acknowledgement. The error is the first failure.
///
/// All are told before any is awaited, so that one that is stuck cannot keep another from ending its processes.
pub async fn tear_down_all(children: Vec<Child>, reason: Reason, deadline: Instant) -> Result<(), String> {
    let tell = |child: Child| {
        let (acknowledge, acknowledgement) = oneshot::channel();
        child.token.cancel();
        child.address.do_send(Cancel { reason, acknowledge });
        (child.role, acknowledgement)
    };
    let told: Vec<_> = children.into_iter().rev().map(tell).collect();
    let mut outcome = Ok(());
    for (role, acknowledgement) in told {
        outcome = outcome.and(match timeout_at(deadline, acknowledgement).await {
            Ok(Ok(Ok(TornDown))) => Ok(()),
            Ok(Ok(Err(why))) => Err(format!("the {role} could not clean up: {why}")),
            Ok(Err(_)) => Err(format!("the {role} panicked")),
            Err(_) => Err(format!("the {role} was still busy after {} seconds", TEARDOWN.as_secs())),
        });
    }
    outcome
}
