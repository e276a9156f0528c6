//! A script that reads each line of `--json`, and answers on standard input.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use xmd_actors::questions::Decision;

use super::command_line::Commands;
use crate::commands::printed_by;
use crate::interfaces::scenario::{Objection, Step};
use crate::{Result, ensure};

pub fn take_steps(commands: Commands) -> Result<String> {
    let take = |(step, mut xmd): (&Step, Command)| match step {
        Step::Plan(round) => follow(xmd.args(["--json", "--answers", "-"]), &round.objections),
        Step::Ask(_) | Step::Run { .. } => follow(xmd.arg("--json"), &[]),
        Step::Log | Step::Sessions | Step::Undo | Step::Redo => printed_by(xmd.arg("--json")),
    };
    commands.into_iter().map(take).collect()
}

fn follow(xmd: &mut Command, objections: &[Objection]) -> Result<String> {
    let mut xmd = xmd.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut answers, events) = xmd.stdin.take().zip(xmd.stdout.take()).ok_or("xmd has no pipes")?;
    let mut decisions = objections.iter().map(|objection| &objection.decision);
    let mut shown = String::new();
    let mut error = Json::Null;
    for line in BufReader::new(events).lines() {
        let mut event: Json = serde_json::from_str(&line?)?;
        match event["type"].as_str() {
            Some("review") => writeln!(answers, "{}", json!(decisions.next().unwrap_or(&Decision::Approve)))?,
            Some("question") => writeln!(answers, "true")?,
            Some("output") => shown.extend(event["text"].as_str()),
            Some("finished") => {
                shown.extend(event["answer"].as_str());
                error = event["error"].take();
            }
            _ => {}
        }
    }
    ensure(xmd.wait()?.success(), &format!("xmd failed: {error}"))?;
    Ok(shown)
}
