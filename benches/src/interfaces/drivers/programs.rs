//! Starts the drivers that are programs of their own. Each times itself, so that its start-up is left out.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::commands::printed_by;
use crate::interfaces::scenario::Scenario;
use crate::interfaces::workspace::Workspace;
use crate::probe::Probe;
use crate::usage::{Stopwatch, Time};
use crate::{Result, fixtures};

/// What such a program prints.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// From opening its host until that has closed.
    pub seconds: f64,
    /// The CPU time that it had used before.
    pub start_up: f64,
    /// The end of the text that it was shown.
    pub shown: String,
}

pub fn python(workspace: &Workspace, scenario: &Scenario) -> Result<(Time, String)> {
    let mut python = workspace.command("python3");
    python
        .env("PYTHONPATH", in_repository("cli/python"))
        .arg(in_repository("benches/src/interfaces/drivers/client.py"));
    measure(python.arg(&workspace.xmd).arg(write_steps(workspace, scenario)?))
}

pub fn node(workspace: &Workspace, scenario: &Scenario) -> Result<(Time, String)> {
    let mut node = workspace.command("node");
    node.arg(compiled().join("benches/src/interfaces/drivers/client.mjs"));
    measure(node.arg(&workspace.xmd).arg(write_steps(workspace, scenario)?))
}

pub fn rust(workspace: &Workspace, scenario: &Scenario) -> Result<(Time, String)> {
    let probe = Probe::Steps(write_steps(workspace, scenario)?);
    measure(workspace.command(std::env::current_exe()?).args(probe.arguments()))
}

pub fn compile_node_client() -> Result {
    let compiler = in_repository(".ci/node_modules/.bin/tsc");
    if !compiler.exists() {
        return Err("the Node client needs TypeScript's compiler. Run `npm ci --prefix .ci` first".into());
    }
    let mut compiler = Command::new(compiler);
    compiler.arg("--project").arg(in_repository("benches")).args(["--noEmit", "false", "--outDir"]).arg(compiled());
    printed_by(&mut compiler).map(drop)
}

fn compiled() -> PathBuf {
    fixtures::directory().join("node-client")
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn write_steps(workspace: &Workspace, scenario: &Scenario) -> Result<PathBuf> {
    workspace.write_aside("steps.json", &serde_json::to_string(scenario)?)
}

fn measure(program: &mut Command) -> Result<(Time, String)> {
    let stopwatch = Stopwatch::of_children()?;
    let outcome: Outcome = serde_json::from_str(&printed_by(program)?)?;
    Ok((Time { wall: outcome.seconds, cpu: stopwatch.read()?.cpu - outcome.start_up }, outcome.shown))
}
