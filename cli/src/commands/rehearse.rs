//! What `--rehearse` shows, and the choices that `xmd plan --run --rehearse` offers after it.

use std::io::{self, IsTerminal};

use serde_json::{Value as Json, json};
use xmd_actors::questions::Question;
use xmd_actors::report::RunReport;
use xmd_actors::{NoPlan, Rehearsal};

use super::diff::git_patch;
use super::fix::{self, Next};
use crate::ending::{Ending, complain};
use crate::follow::write;
use crate::json;
use crate::setup::Setup;
use crate::terminal::{Look, is_attended, one_line, patch};

/// The ignored paths that are named. A test run can leave a cache in every directory.
const NAMED: usize = 8;

/// Where a rehearsal's output and diff go.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    OnStdout,
    /// Standard output is kept for the real run that follows.
    OnStderr,
}

pub async fn show(rehearsal: &Rehearsal, shown: Shown, report: &RunReport) -> Result<(), Ending> {
    match shown {
        Shown::OnStdout => {
            write(tokio::io::stdout(), &diff(rehearsal, io::stdout().is_terminal().then(Look::of_stdout))).await?
        }
        Shown::OnStderr => {
            write(tokio::io::stderr(), &diff(rehearsal, io::stderr().is_terminal().then(Look::of_stderr))).await?
        }
    }
    write(tokio::io::stderr(), &summary(rehearsal)).await?;
    // Another program's error reaches xmd only as text, so this can be no more than advice.
    let output = report.failure.as_ref().and_then(|failure| failure.output.as_deref()).unwrap_or_default();
    if rehearsal.used_overlay && output.to_lowercase().contains("cross-device link") {
        complain("a directory cannot be renamed in an overlay. Pass --no-overlay to rehearse on a copy");
    }
    complain(&format!(
        "the rehearsal {}, and the project is untouched",
        if report.failure.is_none() { "passed" } else { "failed" }
    ));
    Ok(())
}

/// At a terminal, which has a `look`, binary files are left to the summary.
fn diff(rehearsal: &Rehearsal, look: Option<Look>) -> String {
    let changes = rehearsal.changes.iter().filter(|change| look.is_none() || change.line_counts().is_some());
    let text = git_patch(changes);
    match look {
        _ if text.is_empty() => text,
        Some(look) => format!("\n{}\n", patch::for_terminal(&text, look)),
        None => format!("\n{text}"),
    }
}

fn summary(Rehearsal { changes, not_compared, ignored, .. }: &Rehearsal) -> String {
    let mut text = patch::stat(changes, Look::of_stderr());
    for file in not_compared {
        text += &format!("Also {}, but too large or unreadable to compare: {}\n", file.change, one_line(&file.path));
    }
    if !ignored.is_empty() {
        let named: Vec<_> = ignored.iter().take(NAMED).map(|path| one_line(path)).collect();
        let more = ignored.len().checked_sub(NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        text += &format!("Also changed, where git does not look: {}{}\n", named.join(", "), more.unwrap_or_default());
    }
    text
}

/// After a failure. Only a person is asked.
pub async fn wants_fix(setup: &mut Setup) -> Result<bool, Ending> {
    let can_ask = is_attended() && setup.asker.is_a_person();
    Ok(can_ask && fix::ask_what_next(setup, "The rehearsal failed.", false).await? == Next::Fix)
}

/// Succeeds if the Plan that has passed its rehearsal is to be run for real.
pub async fn confirm(setup: &mut Setup) -> Result<(), Ending> {
    if setup.asker.approves {
        return Ok(());
    }
    let schema = json!({"type": "boolean", "title": "Run it on the project?", "default": false});
    let question = Question::new("The real run does every step again.", schema);
    if json::is_on() {
        setup.interrupts.during(json::question(question.clone())).await?;
    }
    let answer = match setup.asker.supplied.clone() {
        Some(supplied) => {
            setup.interrupts.during(async { supplied.lock().await.next().await.map_err(Ending::Failed) }).await?
        }
        None => setup.desk.ask(question, &setup.interrupts).await?,
    };
    match answer {
        Json::Bool(true) => Ok(()),
        Json::Bool(false) => {
            complain("the Plan was not run");
            let stopped = Ending::Job(NoPlan::Stopped.into());
            let status = stopped.status();
            Err(Ending::Reported(Box::new(stopped), status))
        }
        _ => Err(Ending::failed("the answer to whether the rehearsed Plan is to run must be true or false")),
    }
}
