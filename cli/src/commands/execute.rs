//! Runs a document for `xmd run` and `xmd plan --run`: its checkpoint, its report, and the summary at its end.

use std::io::{self, IsTerminal};
use std::path::Path;

use serde_json::json;
use xmd_actors::report::RunReport;
use xmd_actors::state::{Checkpoint, State};
use xmd_actors::{Failure, Host, Job, Rehearsal};

use super::rehearse::{self, Shown};
use crate::args::{Execution, Records, Recovery, Rehearsing};
use crate::ending::{Ending, complain, say};
use crate::follow::{Follower, Printing};
use crate::setup::Setup;
use crate::terminal::{is_attended, steps};
use crate::{advice, delivery, json};

pub struct Executing<'a> {
    pub execution: &'a Execution,
    pub recovery: &'a Recovery,
    pub records: &'a Records,
    pub rehearsing: &'a Rehearsing,
    /// Whether this run is the rehearsal, and not the real one after it.
    pub rehearses: bool,
    /// Whether it is a Plan that this command has just had approved.
    pub is_fresh_plan: bool,
    /// The checkpoint of the failed run that this one fixes.
    pub continues: Option<u64>,
}

pub struct Executed {
    /// A failure may have been reported already, ahead of the summary.
    pub outcome: Result<(), Ending>,
    /// Whether the document failed, rather than being stopped from outside.
    pub can_be_fixed: bool,
    pub report: RunReport,
    pub rehearsal: Option<Rehearsal>,
}

impl Executing<'_> {
    /// Refuses, before any work, what would fail only at the end.
    pub fn validate(&self, setup: &Setup, document: Option<&Path>) -> Result<(), Ending> {
        setup.sandbox(self.execution, Some(self.rehearsing))?;
        let Some(report) = &self.recovery.report else { return Ok(()) };
        let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let others = [document, self.records.journal.as_deref(), self.records.history.as_deref()];
        if report.is_dir()
            || report == Path::new("-")
            || others.into_iter().flatten().any(|it| place(it) == place(report))
        {
            return Err(Ending::Usage(format!("--report {}: give the report a file of its own", report.display())));
        }
        delivery::require_directory(report).map_err(Ending::Failed)
    }

    /// Gives the job its agents, its sandbox and its checkpoint.
    pub fn equip(&self, job: Job, setup: &Setup) -> Result<Job, Ending> {
        let job = setup.equip_to_execute(setup.equip(job, self.records), self.execution);
        let job = job.sandbox(setup.sandbox(self.execution, Some(self.rehearsing))?).rehearse(self.rehearses);
        Ok(job.checkpoint(self.checkpoint(setup)?))
    }

    pub async fn run(&self, job: Job, host: &Host, setup: &mut Setup) -> Result<Executed, Ending> {
        let is_watched = io::stderr().is_terminal();
        let is_confined = setup.sandbox(self.execution, Some(self.rehearsing))?.is_some();
        let is_reported = is_watched || is_confined || json::is_on() || self.is_fresh_plan;
        let mut job = self.equip(job, setup)?.report(is_reported || self.recovery.report.is_some());
        if !self.is_fresh_plan {
            job = job.approvals(State::of_user().ok());
        }

        if self.rehearses && !json::is_on() {
            complain("rehearsing on a throwaway view of the project");
        }
        let (printing, shown) = match self.rehearses && self.is_fresh_plan {
            true => (Printing::OnStderr, Shown::OnStderr),
            false => (Printing::unless_raw(self.execution.raw), Shown::OnStdout),
        };
        let mut follower = Follower::new(printing).naming_steps(self.execution.raw);
        let outcome = follower.follow(host.start(job), setup).await.map(drop);
        let report = follower.report.unwrap_or_default();
        let can_be_fixed = matches!(outcome, Err(Ending::Job(Failure::Document(_))));
        let had_nobody = matches!(outcome, Err(Ending::Job(Failure::Unanswered(_) | Failure::Document(_))))
            && setup.asker.noted.had_nobody.get().is_some();
        let rehearsal = follower.rehearsal.filter(|_| outcome.is_ok() || can_be_fixed);
        let summary = match is_watched {
            _ if self.rehearses => None,
            true => steps::summary(&report),
            false if !report.undone => None,
            false if report.not_undone.is_empty() => Some("xmd: the run's changes were undone".to_owned()),
            false => Some("xmd: the run was undone, with the limits given above".to_owned()),
        };
        let has_net = self.execution.allow_net || setup.settings.allow_net;
        let outcome = outcome.map_err(|ending| match &ending {
            Ending::Job(failure) if is_confined => {
                advice::after_confined_run(failure, &report, has_net).into_iter().fold(ending, Ending::and_then_say)
            }
            _ => ending,
        });
        let mut outcome = outcome.map_err(|ending| match ending {
            _ if had_nobody => Ending::Reported(Box::new(ending.and_then_say(advice::ANSWERING).reported()), 2),
            _ if summary.is_some() || can_be_fixed => ending.reported(),
            _ => ending,
        });
        summary.iter().for_each(|summary| say(summary));
        if let Some(rehearsal) = rehearsal.as_ref().filter(|_| !json::is_on()) {
            let shown = setup.interrupts.during(rehearse::show(rehearsal, shown, &report)).await;
            outcome = outcome.and(shown);
        }
        if let Some(path) = &self.recovery.report
            && let Err(error) = write_report(path, &report, outcome.as_ref().err().map_or(0, Ending::status))
        {
            let unwritten = Ending::Failed(format!("the report cannot be written to {}: {error}", path.display()));
            outcome = outcome.and(Err(unwritten.reported()));
        }
        Ok(Executed { outcome, can_be_fixed, report, rehearsal })
    }

    fn checkpoint(&self, setup: &Setup) -> Result<Option<Checkpoint>, Ending> {
        let Recovery { checkpoint, no_checkpoint, undo_on_failure, .. } = *self.recovery;
        let asked = if no_checkpoint { Some(false) } else { (checkpoint || undo_on_failure).then_some(true) };
        let checkpoint = match (asked.or(setup.settings.checkpoint), State::of_user()) {
            _ if self.rehearses => return Ok(None),
            (Some(true), state) => Checkpoint::required(state?),
            (None, Ok(state)) if self.is_fresh_plan || is_attended() => Checkpoint::if_possible(state),
            (None, Err(error)) if self.is_fresh_plan || is_attended() => {
                complain(&format!("this run has no checkpoint, and cannot be undone: {error}"));
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let checkpoint = checkpoint.undo_on_failure(undo_on_failure).continuing(self.continues);
        // The streams may be files in the project, which are still written to after the run has ended.
        let checkpoint = checkpoint.leaving_out("/dev/stdout").leaving_out("/dev/stderr");
        Ok(Some(self.records.journal.iter().chain(&self.records.history).fold(checkpoint, Checkpoint::leaving_out)))
    }
}

fn write_report(path: &Path, report: &RunReport, status: i32) -> io::Result<()> {
    let mut written = json!(report);
    written["status"] = status.into();
    std::fs::write(path, format!("{written:#}\n"))
}
