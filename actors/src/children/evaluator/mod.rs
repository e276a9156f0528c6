//! The Evaluator: runs one piece of `runtime` code, be it the root document or one request.

mod approval;
mod briefing;
mod check_command;
mod exposure;
mod request;
mod root;
mod root_world;
mod saved_review;

use actix::{Actor, Context, Handler};
use xmd_runtime::base::{Failure, Spawner, Workers};

use super::Reply;
use crate::children::{Cancel, Child, Work};

pub use request::RequestWorld;
pub use root::{Closing, Root};

pub struct Evaluator {
    work: Work,
}

impl Evaluator {
    /// Starts evaluating at once. Cancellation drops the evaluation, and then awaits whatever it left with the workers.
    pub fn start<T: 'static, F: Future<Output = T> + 'static>(
        slow_work: Spawner,
        evaluation: impl FnOnce(Workers) -> F,
    ) -> (Child, impl Future<Output = Result<T, Failure>> + 'static) {
        let (reply, result) = Reply::channel("the Evaluator, or something that the host plugged in,");
        let (child, _) = Child::start("Evaluator", |work| {
            let evaluation = Box::pin(evaluation(Workers::new(slow_work, work.tracker.clone())));
            let cancel = work.token.clone();
            work.answer(reply, async move { cancel.run_until_cancelled(evaluation).await.ok_or(Failure::Cancelled) });
            Self { work }
        });
        (child, result)
    }
}

impl Actor for Evaluator {
    type Context = Context<Self>;
}

impl Handler<Cancel> for Evaluator {
    type Result = ();

    fn handle(&mut self, cancel: Cancel, context: &mut Context<Self>) {
        self.work.tear_down(cancel, self, context, async { Ok(()) });
    }
}
