//! What a job keeps beyond its outcome: a run's report and checkpoint, and a plan's session.

use std::sync::{Arc, OnceLock};

use tokio::task::spawn_blocking;
use xmd_runtime::base::{Failure, panicked};
use xmd_runtime::protocol::{Event, RunReport};

use super::{Checkpoint, Events, Finished, Job, RunLog, Task};
use crate::adapters::state::{Session, State};

/// What the host asked to have kept.
#[derive(Clone, Default)]
pub struct Keep {
    pub report: bool,
    pub checkpoint: Option<Checkpoint>,
    pub task: Option<String>,
    pub session: Option<Session>,
    pub approvals: Option<State>,
    /// Where the invocation's handle finds the report.
    pub published: Arc<OnceLock<RunReport>>,
}

/// Does the keeping for one invocation.
#[derive(Clone)]
pub struct Keeper {
    pub log: Option<Arc<RunLog>>,
    session: Option<Session>,
    published: Arc<OnceLock<RunReport>>,
    events: Events,
}

impl Keeper {
    pub fn of(job: &Job, events: &Events) -> Self {
        let Keep { report, checkpoint, task, session, published, .. } = job.keep.clone();
        let log = (report || checkpoint.is_some()).then(|| {
            let source = match &job.task {
                Task::Run { text, .. } if checkpoint.is_some() => text.clone(),
                _ => String::new(),
            };
            Arc::new(RunLog::new(events.clone(), source, task, checkpoint))
        });
        Self { log, session, published, events: events.clone() }
    }

    /// Comes after teardown, so that nothing is still changing files, and before the outcome is published.
    pub async fn end(self, outcome: Result<Finished, Failure>) -> Result<Finished, Failure> {
        if let Some(log) = &self.log {
            let report = log.end(outcome.as_ref().err().cloned()).await?;
            self.published.get_or_init(|| report);
        }
        let plan = match &outcome {
            Ok(finished) => Some(finished.output.clone()).filter(|_| self.session.is_some()),
            Err(Failure::NoPlan(_)) => None,
            Err(_) => return outcome,
        };
        if let Some(session) = self.session {
            let closed = spawn_blocking(move || session.close(plan)).await.map_err(|_| panicked("the session"));
            if let Err(error) = closed? {
                self.events.send(Event::Notice(format!("the end of the session was not recorded: {error}"))).await;
            }
        }
        outcome
    }
}
