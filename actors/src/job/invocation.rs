//! The handle to one started job.

use std::sync::{Arc, OnceLock};

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, panicked};
use xmd_runtime::protocol::{Evaluation, Event, RunReport};

use super::run_services::Published;
use super::{Rehearsal, events};

/// A job that has been started. Dropping it cancels the job, which is still torn down.
#[must_use = "dropping an invocation cancels it"]
pub struct Invocation {
    pub(crate) events: events::Receiver,
    pub(crate) outcome: oneshot::Receiver<Result<Finished, Failure>>,
    pub(crate) canceller: Canceller,
    pub(crate) report: Arc<OnceLock<Published>>,
}

/// The result of a job that succeeded.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Finished {
    /// For a plan, the approved source. For a run, the output that was not taken as events.
    pub output: String,
    /// For [`Job::evaluate`](crate::Job::evaluate), its result.
    pub evaluation: Option<Arc<Evaluation>>,
    /// For a document that declares `returns`, its value. The output is that value as JSON.
    pub value: Option<serde_json::Value>,
    /// Whether a run ended at a `<Replan />`, and so asks for another round.
    pub replans: bool,
}

/// Cancels an [`Invocation`] from elsewhere.
#[derive(Debug, Clone)]
pub struct Canceller(pub(crate) CancellationToken);

impl Canceller {
    /// Starts the teardown, after which the outcome is [`Failure::Cancelled`], unless the job had already ended.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Invocation {
    /// The next event, or `None` once the job has ended. A run whose output nobody reads waits. Cancel safe.
    pub async fn next_event(&mut self) -> Option<Event> {
        let event = self.events.recv().await.flatten();
        if event.is_none() {
            self.events.close();
        }
        event.map(|event_and_room| event_and_room.0)
    }

    /// What the run did, failed or not, once [`next_event`](Self::next_event) has given `None`. A job has one only if
    /// it asked for a [report](crate::Job::report) or a checkpoint, and was started.
    pub fn report(&self) -> Option<&RunReport> {
        Some(&self.report.get()?.0)
    }

    /// What a [rehearsal](crate::Job::rehearse) changed, once [`next_event`](Self::next_event) has given `None`.
    /// There is none if the job ended before its view was made, as when the document fails its check.
    pub fn rehearsal(&self) -> Option<&Rehearsal> {
        self.report.get()?.1.as_ref()
    }

    /// A handle that cancels this invocation.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Waits until the job has ended and been torn down. Unread output is collected, and other events are dropped.
    pub async fn outcome(mut self) -> Result<Finished, Failure> {
        let mut output = String::new();
        while let Some(event) = self.next_event().await {
            if let Event::Output(text) = event {
                output.push_str(&text);
            }
        }
        let finished = (&mut self.outcome).await.unwrap_or_else(|_| Err(panicked("the Supervisor")))?;
        Ok(Finished { output: output + &finished.output, ..finished })
    }
}

impl Drop for Invocation {
    fn drop(&mut self) {
        self.canceller.cancel();
    }
}
