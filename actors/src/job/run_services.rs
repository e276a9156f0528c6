//! What a job has beside its document: a run's report, checkpoint and sandbox, and a plan's session.

use std::sync::{Arc, OnceLock};

use tokio::task::spawn_blocking;
use xmd_runtime::base::{Failure, NoPlan, panicked};
use xmd_runtime::protocol::{Event, RunReport};

use super::{Approvals, CheckCommand, Checkpoint, Events, Finished, Job, Rehearsal, RunLog, Sandboxing, Task};
use crate::adapters::briefing::Ticket;
use crate::adapters::sandbox::Sandbox;
use crate::adapters::state::Session;

/// Which of these the host asked for.
#[derive(Clone, Default)]
pub struct WantedServices {
    pub report: bool,
    pub checkpoint: Option<Checkpoint>,
    pub task: Option<String>,
    pub session: Option<Session>,
    pub approvals: Approvals,
    pub sandbox: Option<Sandbox>,
    pub rehearses: bool,
    pub briefs: bool,
    /// Set if the briefing may be shared with other jobs.
    pub briefing_ticket: Option<Ticket>,
    pub check: Option<Arc<CheckCommand>>,
    /// Where the invocation's handle finds the report.
    pub published: Arc<OnceLock<Published>>,
}

/// In a box, since most jobs have neither.
pub type Published = Box<(RunReport, Option<Rehearsal>)>;

/// Those of one invocation, from its start until they are closed.
#[derive(Clone)]
pub struct RunServices {
    pub log: Option<Arc<RunLog>>,
    pub sandboxing: Option<Arc<Sandboxing>>,
    session: Option<Session>,
    published: Arc<OnceLock<Published>>,
    events: Events,
}

impl RunServices {
    pub fn of(job: &Job, events: &Events) -> Self {
        let WantedServices { report, checkpoint, task, session, published, .. } = job.wanted.clone();
        let sandboxing = Sandboxing::of(job);
        let rehearses = sandboxing.as_ref().is_some_and(|sandboxing| sandboxing.rehearses());
        let checkpoint = checkpoint.filter(|_| !rehearses);
        let log = (report || rehearses || checkpoint.is_some()).then(|| {
            let (name, source) = match &job.task {
                Task::Run { name, text } if checkpoint.is_some() => (name.clone(), text.clone()),
                _ => Default::default(),
            };
            Arc::new(RunLog::new(events.clone(), name, source, task, checkpoint))
        });
        Self { log, sandboxing, session, published, events: events.clone() }
    }

    /// Comes after teardown, so that nothing is still changing files, and before the outcome is published.
    pub async fn end(self, mut outcome: Result<Finished, Failure>) -> Result<Finished, Failure> {
        let differences = match &self.sandboxing {
            Some(sandboxing) => {
                sandboxing.end(&mut outcome, self.log.iter().flat_map(|log| log.written()).collect()).await
            }
            None => None,
        };
        if let Some(notice) = self.sandboxing.as_ref().and_then(|sandboxing| sandboxing.notice()) {
            self.events.send(Event::Notice(notice)).await;
        }
        if let Some(log) = &self.log {
            // Git may have moved a branch to files that are not there, and its next commit would revert them.
            if self.sandboxing.as_ref().is_some_and(|sandboxing| sandboxing.has_lost_work()) {
                log.undo_at_the_end();
            }
            let failure = outcome.as_ref().err();
            let mut report = log.end(failure.cloned(), outcome.as_ref().is_ok_and(|finished| finished.replans)).await?;
            let rehearsal = self.sandboxing.zip(differences).map(|(sandboxing, differences)| {
                sandboxing.rehearsal(differences, &mut report, log.task.get().cloned(), failure)
            });
            self.published.get_or_init(|| Box::new((report, rehearsal)));
        }
        let plan = match &outcome {
            Ok(finished) => Some(finished.output.clone()).filter(|_| self.session.is_some()),
            Err(Failure::NoPlan(NoPlan::TokenCap(_))) => return outcome,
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
