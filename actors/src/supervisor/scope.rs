//! One limited scope, such as an information request: a fresh Evaluator and Reader under a deadline and a meter.

use std::sync::Arc;

use actix::Addr;
use xmd_runtime::base::{EffectError, Failure, RefusalKind};
use xmd_runtime::plan::REQUEST_LIMITS;
use xmd_runtime::protocol::{Evaluation, Scope, expiry};

use super::Supervisor;
use crate::children::{Child, Evaluator, Executor, ReadMessage, Reader, Reason, Reply, RequestWorld, ask};
use crate::job::Workspace;

impl Supervisor {
    /// `reply` is answered only once every child of the scope has acknowledged its teardown.
    pub(super) fn open_scope(&self, scope: Scope, workspace: Arc<Workspace>, reply: Reply<Arc<Evaluation>>) {
        let _request = tracing::info_span!("request").entered();
        let limits = scope.limits;
        let (reader_child, reader) = Child::start("Reader", |work| Reader::new(work, workspace.clone()));
        let start_executor = || Child::start("Executor", |work| Executor::new(work, workspace.clone(), None));
        let (executor_child, executor) = scope.selection.changes_files().then(start_executor).unzip();
        let world = RequestWorld {
            vocabulary: workspace.load_vocabulary(),
            reader: reader.recipient(),
            executor: executor.map(Addr::recipient),
        };
        let (evaluator, evaluated) =
            Evaluator::start(self.resources.slow_work.clone(), |workers| world.evaluate(scope, workers));

        let from_above = self.teardowns.ending();
        let first_cause = async move {
            tokio::select! {
                biased;
                () = from_above => (Reason::Cancelled, Err(Failure::Cancelled.into())),
                evaluated = evaluated => match evaluated.unwrap_or_else(|failure| Err(failure.into())) {
                    Ok(evaluation) => (Reason::Done, Ok(Arc::new(evaluation))),
                    Err(error) => (reason_for(&error), Err(error)),
                },
                refusal = expiry(limits) => (Reason::Timeout, Err(refusal.into())),
            }
        };
        let children = [Some(reader_child), executor_child, Some(evaluator)];
        self.teardowns.after(first_cause, children.into_iter().flatten().collect(), |outcome| reply.send(outcome));
    }

    /// Has a fresh Reader answer one message, such as the lookups for a draft's preview. Past a request's deadline the
    /// answer is empty.
    pub(super) fn read_apart<T: Default + 'static>(
        &self,
        message: impl FnOnce(Reply<T>) -> ReadMessage + 'static,
        workspace: Arc<Workspace>,
        reply: Reply<T>,
    ) {
        let (child, reader) = Child::start("Reader", |work| Reader::new(work, workspace));
        let (found, from_above) = (ask(&reader.recipient(), message), self.teardowns.ending());
        let first_cause = async move {
            tokio::select! {
                biased;
                () = from_above => (Reason::Cancelled, Err(Failure::Cancelled.into())),
                found = found => (found.as_ref().map_or_else(reason_for, |_| Reason::Done), found),
                _ = expiry(REQUEST_LIMITS) => (Reason::Timeout, Ok(T::default())),
            }
        };
        self.teardowns.after(first_cause, vec![child], |outcome| reply.send(outcome));
    }
}

fn reason_for(error: &EffectError) -> Reason {
    match error {
        EffectError::Refused(refusal) if refusal.kind == RefusalKind::Overflow => Reason::Overflow,
        EffectError::Refused(_) => Reason::Refused,
        EffectError::Terminal(_) => Reason::Failed,
    }
}
