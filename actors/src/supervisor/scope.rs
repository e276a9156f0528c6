//! One limited scope, such as an information request: a fresh Evaluator and Reader under a deadline and a meter.

use std::sync::Arc;

use xmd_runtime::effect::{Outcome, Scope};
use xmd_runtime::failure::Fault;
use xmd_runtime::generated::{self, Context};

use super::Supervisor;
use crate::child::{Child, Reason, Reply};
use crate::evaluator::{Evaluator, RequestWorld, Workspace};
use crate::executor::Executor;
use crate::reader::Reader;
use crate::{Failure, RefusalKind};

impl Supervisor {
    /// `reply` is answered only once every child of the scope has acknowledged its teardown.
    pub(super) fn open_scope(&self, scope: Scope, workspace: Arc<Workspace>, reply: Reply) {
        let _request = tracing::info_span!("request").entered();
        let Scope { text, selection, limits, directory, .. } = scope;
        let (reader_child, reader) = Child::start("Reader", |work| Reader::new(work, workspace.clone()));
        let start_executor = || Child::start("Executor", |work| Executor::new(work, workspace.clone(), None));
        let (executor_child, executor) = selection.changes_files().then(start_executor).unzip();
        let world = RequestWorld { vocabulary: workspace.load_vocabulary(), reader, executor };
        let (evaluator, evaluated) = Evaluator::start(self.shared.slow_work.clone(), move |workers| async move {
            let context = Context { world: &world, workers: &workers, selection: &selection, directory: &directory };
            generated::evaluate(text, limits, context).await
        });

        let from_above = self.dismissals.ending();
        let first_cause = async move {
            tokio::select! {
                biased;
                () = from_above => (Reason::Cancelled, Err(Failure::Cancelled.into())),
                evaluated = evaluated => match evaluated.unwrap_or_else(|failure| Err(failure.into())) {
                    Ok(evaluation) => (Reason::Done, Ok(Outcome::Evaluated(Arc::new(evaluation)))),
                    Err(fault) => (reason_for(&fault), Err(fault)),
                },
                refusal = generated::expiry(limits) => (Reason::Timeout, Err(refusal.into())),
            }
        };
        let children = [Some(reader_child), executor_child, Some(evaluator)];
        self.dismissals.after(first_cause, children.into_iter().flatten().collect(), reply);
    }
}

fn reason_for(fault: &Fault) -> Reason {
    match fault {
        Fault::Refused(refusal) if refusal.kind == RefusalKind::Overflow => Reason::Overflow,
        Fault::Refused(_) => Reason::Refused,
        Fault::Terminal(_) => Reason::Failed,
    }
}
