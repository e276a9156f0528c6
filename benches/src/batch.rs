//! Very many plans at once in the `xmd` binary itself.

use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::commands::printed_and_peak_bytes;
use crate::fixtures::{self, DRAFT, SMALL_REQUEST};
use crate::report::{self, KIB, bytes, seconds};
use crate::usage::{Stopwatch, Time};
use crate::{Result, ensure};

const REQUESTS: usize = 8;
const TURN_SECONDS: usize = 20;

pub fn batch(xmd: &Path, plans: usize) -> Result {
    report::heading(&format!(
        "batch: `xmd plan --batch`, {plans} plans at once, {REQUESTS} requests each, {TURN_SECONDS} s a turn, \
         against the agent's delay"
    ));
    let (Time { wall, cpu }, peak_bytes) = measure(&xmd.canonicalize()?, plans)?;
    report::ratio("wall time", wall, ((REQUESTS + 1) * TURN_SECONDS) as f64, seconds, 1.15);
    report::at_most("peak memory a plan", peak_bytes / plans as f64, bytes, 23.0 * KIB);
    report::figure("CPU time a plan", cpu / plans as f64, seconds);
    Ok(())
}

fn measure(xmd: &Path, plans: usize) -> Result<(Time, f64)> {
    let turn = |reply| format!("{}\n", json!({"reply": reply, "delay_ms": TURN_SECONDS * 1000}));
    let script = fixtures::document("script.jsonl", &(turn(SMALL_REQUEST).repeat(REQUESTS) + &turn(DRAFT)))?;
    let line = |number| format!("{}\n", json!({"prompt": format!("List the crates in CRATES-{number}.md")}));
    let lines = fixtures::document("batch.jsonl", &(0..plans).map(line).collect::<String>())?;
    let mut command = Command::new(xmd);
    command.args(["plan", "--yes", "--jobs", &plans.to_string()]).current_dir(fixtures::project()?);
    command.arg("--batch").arg(lines).arg("--agent-script").arg(script);

    let stopwatch = Stopwatch::of_children()?;
    let (rows, peak_bytes) = printed_and_peak_bytes(&command)?;
    let time = stopwatch.read()?;
    let is_right = |row: &Json| row["plan"] == DRAFT && row["requests"] == REQUESTS;
    let approved = rows.lines().flat_map(serde_json::from_str).filter(is_right).count();
    ensure(approved == plans, "plans were lost")?;
    Ok((time, peak_bytes))
}
