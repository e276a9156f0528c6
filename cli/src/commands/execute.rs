//! Shows a run or a rehearsal for `xmd run` and `xmd plan --run`, and what came of it.

use std::io::{self, IsTerminal};
use std::path::Path;

use serde_json::json;
use xmd_actors::Failure;
use xmd_actors::report::RunReport;
use xmd_actors::workflow::{PlanFile, Ran, Step};

use crate::args::{Records, Recovery};
use crate::base::{Destination, Ending, advice, complain, delivery, say, words};
use crate::terminal::{Console, Printing, Reporter, rehearsal, steps};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Run,
    Rehearsal,
    /// It is shown on standard error, since standard output is kept for the real run that follows.
    RehearsalBeforeRun,
}

/// The flags that say how a run is shown.
#[derive(Clone, Copy)]
pub struct Showing<'a> {
    pub raw: bool,
    pub report_file: Option<&'a Destination>,
}

pub struct Executed {
    /// A failure may have been reported already, ahead of the summary.
    pub outcome: Result<(), Ending>,
    pub can_be_fixed: bool,
    pub has_checkpoint: bool,
    /// Whether it ended at a `<Replan />`.
    pub replans: bool,
}

impl Executed {
    /// For a front end that shows nothing of the step.
    pub fn of(ran: &Ran) -> Self {
        Self {
            outcome: ending_of(ran, None).map_or(Ok(()), Err),
            can_be_fixed: ran.can_be_fixed(),
            has_checkpoint: ran.report.as_ref().is_some_and(|report| report.checkpoint.is_some()),
            replans: ran.replans(),
        }
    }
}

/// Refuses, before any work, a `--report` that would fail only at the end.
pub fn report_file(
    recovery: &Recovery,
    records: &Records,
    document: Option<&Path>,
) -> Result<Option<Destination>, Ending> {
    let Some(report) = &recovery.report else { return Ok(None) };
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let lock = document.map(|document| PlanFile::new(document).lock_path());
    let mut others =
        [document, lock.as_deref(), records.journal.as_deref(), records.history.as_deref()].into_iter().flatten();
    if report.is_dir() || report == Path::new("-") || others.any(|other| place(other) == place(report)) {
        return Err(Ending::Usage(format!("--report {}: give the report a file of its own", report.display())));
    }
    delivery::require_directory(report).map_err(Ending::Failed)?;
    Ok(Some(Destination::before_run(report)))
}

pub async fn execute(step: Step<'_, Ran>, kind: Kind, showing: Showing<'_>, console: &mut Console<'_>) -> Executed {
    let is_for_people = console.json.is_none();
    if kind != Kind::Run && is_for_people {
        complain("rehearsing on a throwaway view of the project");
    }
    let printing =
        if kind == Kind::RehearsalBeforeRun { Printing::OnStderr } else { Printing::unless_raw(showing.raw) };
    let mut reporter = Reporter::new(printing);
    if is_for_people {
        reporter.name_steps(showing.raw);
    }
    let (ran, mut cut_short) = console.follow(step, &mut reporter).await;
    let report = ran.report.clone().unwrap_or_default();
    // The run's last scan comes after its last step. An interrupt by then has stopped nothing, and all changes stand.
    if ran.outcome.is_ok() && (report.checkpoint.is_some() || report.commit.is_some()) {
        cut_short.take_if(|ending| matches!(ending, Ending::Interrupted(_)));
    }
    if report.failure.is_some() || !report.changes.is_empty() {
        reporter.start_own_line().await;
    }
    if let Some(json) = &mut console.json {
        let printed = console.interrupts.during(json.ran(&ran)).await;
        cut_short = cut_short.or(printed.err());
    }

    let can_be_fixed = ran.can_be_fixed() && cut_short.is_none();
    let summary = if kind == Kind::Run { summary(&report, ran.was_on_branch) } else { None };
    let mut ending = ending_of(&ran, cut_short);
    if summary.is_some() || can_be_fixed {
        ending = ending.map(Ending::reported);
    }
    summary.iter().for_each(|summary| say(summary));
    if ran.was_on_branch && kind == Kind::Run && ran.outcome.is_ok() && !ran.replans() && is_for_people {
        advice::not_committed(&report).iter().for_each(|notice| complain(notice));
        complain(&report.commit.as_ref().map_or("nothing has changed, so there is no commit".into(), words::committed));
    }

    if let Some(changed) = ran.rehearsal.as_ref().filter(|_| is_for_people && (ending.is_none() || can_be_fixed)) {
        let showing = rehearsal::show(changed, &report, kind == Kind::RehearsalBeforeRun);
        ending = ending.or(console.interrupts.during(showing).await.err());
    }
    if let Some(file) = showing.report_file
        && let Err(error) = write_report(file, &report, ending.as_ref().map_or(0, Ending::status))
    {
        let unwritten = Ending::Failed(format!("the report cannot be written to {}: {error}", file.path.display()));
        ending = ending.or(Some(unwritten.reported()));
    }
    Executed { outcome: ending.map_or(Ok(()), Err), can_be_fixed, ..Executed::of(&ran) }
}

fn ending_of(ran: &Ran, cut_short: Option<Ending>) -> Option<Ending> {
    let Err(failure) = &ran.outcome else { return cut_short };
    Some(match Ending::of_step(failure.clone(), cut_short) {
        Ending::Job(failure @ (Failure::Unanswered(_) | Failure::Document(_))) if ran.lacked_answer => {
            Ending::NobodyToAsk(failure)
        }
        ending @ Ending::Job(_) => advice::after_confined_run(ran).into_iter().fold(ending, Ending::and_then_say),
        ending => ending,
    })
}

fn summary(report: &RunReport, is_on_branch: bool) -> Option<String> {
    if io::stderr().is_terminal() {
        steps::summary(report, is_on_branch)
    } else if !report.undone {
        None
    } else if is_on_branch {
        Some("xmd: the run's changes were thrown away, and not committed".into())
    } else if report.not_undone.is_empty() {
        Some("xmd: the run's changes were undone".into())
    } else {
        Some("xmd: the run was undone, with the limits given above".into())
    }
}

fn write_report(file: &Destination, report: &RunReport, status: i32) -> io::Result<()> {
    let mut written = json!(report);
    written["status"] = status.into();
    file.write(&format!("{written:#}\n"))
}
