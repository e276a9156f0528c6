//! Teardown: of some children while the invocation goes on, and at last of all of them.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use actix::{ActorContext, ActorFutureExt, AsyncContext, Context, WrapFuture};
use tokio::time::Instant;
use tracing::{Instrument, info_span};
use xmd_runtime::base::{EffectError, Failure, failed_teardown};
use xmd_runtime::protocol::EffectResult;

use super::{InvocationPermit, Supervisor};
use crate::children::{Child, Closing, JournalHandle, Reason, TEARDOWN, Work, tear_down_all};
use crate::job::Finished;

/// The teardowns that are under way, and the first one that failed.
#[derive(Clone, Default)]
pub(super) struct Teardowns {
    work: Work,
    failure: Rc<OnceCell<String>>,
}

impl Teardowns {
    pub fn is_ending(&self) -> bool {
        self.work.token.is_cancelled()
    }

    /// Resolves when the whole invocation begins to end.
    pub fn ending(&self) -> impl Future<Output = ()> + use<> {
        self.work.token.clone().cancelled_owned()
    }

    /// Waits for `cause`, tears `children` down, and only then answers. A failed teardown replaces the outcome.
    pub fn after<T: 'static>(
        &self,
        cause: impl Future<Output = (Reason, EffectResult<T>)> + 'static,
        children: Vec<Child>,
        answer: impl FnOnce(EffectResult<T>) + 'static,
    ) {
        let teardowns = self.clone();
        self.work.spawn(async move {
            let (reason, outcome) = cause.await;
            let torn_down = teardowns.tear_down(children, reason, Instant::now() + TEARDOWN).await;
            answer(match torn_down {
                Ok(()) => outcome,
                Err(why) => Err(failed_teardown(why, EffectError::split(outcome).err()).into()),
            });
        });
    }

    async fn tear_down(&self, children: Vec<Child>, reason: Reason, deadline: Instant) -> Result<(), String> {
        let torn_down = tear_down_all(children, reason, deadline).instrument(info_span!("teardown", ?reason)).await;
        torn_down.inspect_err(|why| drop(self.failure.set(why.clone())))
    }

    async fn all(
        self,
        (ending, closing): Closing,
        children: Vec<Child>,
        journal: Option<(Child, JournalHandle)>,
    ) -> Result<Finished, Failure> {
        let reason = match &ending {
            Ok(_) | Err(Failure::NoPlan(_)) => Reason::Done,
            Err(Failure::Cancelled | Failure::TimedOut) => Reason::Cancelled,
            Err(_) => Reason::Failed,
        };
        let deadline = Instant::now() + TEARDOWN;
        let _noted = self.tear_down(children, reason, deadline).await;
        self.work.tracker.wait().await;

        // The root closes only after a clean teardown, and the Journal stops last.
        let ((journal, handle), closing) = (journal.unzip(), closing.filter(|_| self.failure.get().is_none()));
        let closed = handle.zip(closing).map(|(handle, entry)| handle.submit(*entry));
        let _noted = self.tear_down(Vec::from_iter(journal), reason, deadline).await;
        match (self.failure.get(), ending, closed) {
            (Some(_), Err(reported @ Failure::Teardown { .. }), _) => Err(reported),
            (Some(why), ending, _) => Err(failed_teardown(why.clone(), ending.err())),
            (None, ending, Some(closed)) => closed.await.and(ending),
            (None, ending, None) => ending,
        }
    }
}

impl Supervisor {
    pub(super) fn end(
        &mut self,
        closing: Closing,
        journal: Option<(Child, JournalHandle)>,
        permit: InvocationPermit,
        context: &mut Context<Self>,
    ) {
        self.teardowns.work.token.cancel();
        self.teardowns.work.tracker.close();
        let children = self.children.drain(..).map(|(_, child)| child).collect();
        self.services.log.iter().for_each(|log| log.cancel.cancel());
        let (torn_down, services) = (self.teardowns.clone().all(closing, children, journal), self.services.clone());
        let ended = async move { services.end(torn_down.await).await }.instrument(self.span.clone());
        context.spawn(ended.into_actor(self).map(|outcome, supervisor, context| {
            if matches!(outcome, Err(Failure::Teardown { .. })) {
                supervisor.resources.may_be_stuck.store(true, Ordering::Relaxed);
            }
            let InvocationPermit { publish, slot, room, alive } = permit;
            // Whoever sees the outcome can start another job at once.
            drop(room);
            let _the_handle_may_be_gone = publish.send(outcome);
            supervisor.events.finish();
            drop((slot, alive));
            context.stop();
        }));
    }
}
