//! `--json`: JSON Lines on standard output, and nothing else there.

mod lines;
pub mod schema;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use xmd_actors::questions::Question;
use xmd_actors::report::RunReport;
use xmd_actors::{Event, Finished, Rehearsal};

use self::lines::{Line, Results};
use crate::delivery;
use crate::ending::{Ending, complain, print, within};
use crate::follow::write;

/// What the last line will hold, once `--json` has been seen. There is one standard output, so there is one of these.
static RESULTS: Mutex<Option<Results>> = Mutex::new(None);

fn results() -> MutexGuard<'static, Option<Results>> {
    RESULTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn switch_on() {
    results().get_or_insert_default();
}

pub fn is_on() -> bool {
    results().is_some()
}

pub async fn event(event: &Event) -> Result<(), Ending> {
    write(tokio::io::stdout(), &line(event)).await
}

pub async fn question(Question { message, schema, review, name, .. }: Question) -> Result<(), Ending> {
    let asked = match review {
        Some(review) => Line::Review { review, schema },
        None => Line::Question { message, schema, name },
    };
    write(tokio::io::stdout(), &line(&asked)).await
}

/// Prints what a run changed, and keeps its report for the last line.
pub async fn report(report: RunReport, rehearsal: Option<Rehearsal>) -> Result<(), Ending> {
    let (files, passed, undone) = (report.changes.clone(), report.failure.is_none(), report.undone);
    results().iter_mut().for_each(|results| results.report = Some(report.clone()));
    if let Some(rehearsal) = rehearsal {
        return write(tokio::io::stdout(), &line(&Line::Rehearsed { passed, rehearsal })).await;
    }
    if files.is_empty() { Ok(()) } else { write(tokio::io::stdout(), &line(&Line::Changed { files, undone })).await }
}

/// Keeps the approved Plan, or the document's value, for the last line.
pub fn keep(finished: &Finished) {
    let Some(results) = &mut *results() else { return };
    results.value.clone_from(&finished.value);
    // A run's output has all been taken as events.
    if !finished.output.is_empty() {
        results.plan = Some(finished.output.clone());
    }
}

/// Prints the last line, if `--json` is on, and gives the exit status.
pub fn finish(ending: Option<&Ending>) -> i32 {
    let status = ending.map_or(0, Ending::status);
    let Some(results) = results().take() else { return status };
    let plan = results.plan.clone().filter(|_| results.report.is_none());
    let last = line(&Line::Finished { status, error: ending.map(Ending::error), results });
    let printed = within(ending.map_or(Duration::MAX, Ending::patience), move || print(last));
    let Err(unprinted) = printed.unwrap_or(Err(Ending::ClosedPipe)) else { return status };
    plan.iter().for_each(|plan| complain(&format!("the output was not read to its end. {}", delivery::rescue(plan))));
    if status == 0 { unprinted.report() } else { status }
}

pub fn line(message: &impl Serialize) -> String {
    // Every key is a string and nothing is written to a file, so this cannot fail.
    serde_json::to_string(message).unwrap_or_default() + "\n"
}
