//! Steps and options as the words of a command line.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value as Json, json};
use xmd_actors::workflow::Options;

use crate::Result;
use crate::interfaces::scenario::Step;
use crate::interfaces::workspace::Workspace;

/// Each step with the command that takes it.
pub type Commands<'a> = Vec<(&'a Step, Command)>;

pub fn commands<'a>(workspace: &Workspace, steps: &'a [Step], options: &Options) -> Result<Commands<'a>> {
    let command = |(number, step): (usize, &'a Step)| {
        let mut xmd = workspace.command(&workspace.xmd);
        match step {
            Step::Plan(round) => xmd.args(["plan", &round.prompt, "--run"]),
            Step::Ask(round) => xmd.args(["ask", &round.prompt]),
            Step::Run { path } => xmd.args(["run", path]),
            Step::Undo => xmd.args(["undo", "--yes"]),
            Step::Redo => xmd.args(["redo", "--yes"]),
            Step::Log => xmd.arg("log"),
            Step::Sessions => xmd.arg("sessions"),
        };
        if let Step::Plan(round) | Step::Ask(round) = step {
            xmd.args(["--session", &round.session]).args(round.follows_up.then_some("--continue"));
            xmd.arg("--agent-script").arg(script(workspace, number, &round.replies)?);
        }
        xmd.args(flags(options));
        Ok((step, xmd))
    };
    steps.iter().enumerate().map(command).collect()
}

pub fn script<'a>(
    workspace: &Workspace,
    number: usize,
    replies: impl IntoIterator<Item = &'a String>,
) -> Result<PathBuf> {
    let lines: String = replies.into_iter().map(|reply| format!("{}\n", json!({"reply": reply}))).collect();
    workspace.write_aside(&format!("script{number}.jsonl"), &lines)
}

pub fn flags(options: &Options) -> Vec<String> {
    let flag = |(name, value): (&String, &Json)| match value.as_str() {
        Some(text) => format!("--{name}={text}"),
        None => format!("--{name}"),
    };
    json!(options).as_object().into_iter().flatten().map(flag).collect()
}
