//! From a failed run to the next Plan: `xmd fix`, and the choice that `xmd plan --run` offers.

use serde_json::json;
use xmd_actors::questions::Question;
use xmd_actors::state::{FailedRun, SessionPrompt, State};

use super::planner::{Planner, Subject};
use super::undo;
use crate::args::Fix;
use crate::ending::{Ending, complain};
use crate::setup::Setup;

pub async fn fix(Fix { note, planning }: Fix) -> Result<(), Ending> {
    let failed = State::of_user()?.last_failed_run(".")?.ok_or_else(|| {
        Ending::failed("nothing to fix: no run in this directory failed with a checkpoint. Away from a terminal, pass --checkpoint")
    })?;
    let planner = Planner::new(&planning).await?;
    complain(&format!("planning again from {}", subject(&failed)));
    planner.plan(Subject::Prompt(prompt(&failed, note.as_deref()))).await
}

/// Progress names no content, but it must be plain which failure this is, since later runs may have come.
pub fn subject(failed: &FailedRun) -> String {
    let place = failed.report.failure.as_ref().and_then(|failure| failure.file.as_ref().zip(failure.line));
    let place = place.map(|(file, line)| format!(" at {file}:{line}")).unwrap_or_default();
    let age = if failed.has_later_runs { ", which was not the last run here" } else { "" };
    format!("the run that failed{place}{age}")
}

pub fn prompt(failed: &FailedRun, note: Option<&str>) -> SessionPrompt {
    let mut prompt = SessionPrompt::default();
    (prompt.text, prompt.task) = (failed.prompt(note), failed.task.clone());
    prompt
}

#[derive(PartialEq)]
pub enum Next {
    Fix,
    Undo,
    Leave,
}

pub async fn ask_what_next(setup: &mut Setup, failure: &str, can_undo: bool) -> Result<Next, Ending> {
    let choices = [
        Some(("Fix", "plan again from this failure")),
        can_undo.then_some(("Undo", "put the files back as they were")),
        Some(("Leave", "end with the files as they are")),
    ];
    let choices = choices
        .into_iter()
        .flatten()
        .map(|(name, effect)| json!({"const": name, "title": format!("{name:<6} {effect}")}));
    let question = Question::new(failure, json!({"title": "What next?", "oneOf": choices.collect::<Vec<_>>()}));
    Ok(match setup.desk.ask(question, &setup.interrupts).await?.as_str() {
        Some("Fix") => Next::Fix,
        Some("Undo") => Next::Undo,
        _ => Next::Leave,
    })
}

/// Undoes the run with that checkpoint, and no other that came after it while the choice was open.
pub fn undo_run(checkpoint: Option<u64>) -> Result<(), Ending> {
    let undo = State::of_user()?.undo(".")?;
    if Some(undo.checkpoint()) != checkpoint {
        return Err(Ending::failed("nothing was undone, because another run or undo has come since this one"));
    }
    undo::show(&undo)?;
    undo::apply(undo, false)
}
