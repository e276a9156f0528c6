//! The interfaces. Each driver takes the steps of a scenario as its user would, and gives the text that it was shown.

mod command_line;
mod editor;
mod json;
mod library;
mod programs;
mod terminal;

use std::fmt;

use clap::ValueEnum;

pub use self::library::through_library;
use super::scenario::{Scenario, Step};
use super::workspace::Workspace;
use crate::Result;
use crate::usage::{Stopwatch, Time};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Interface {
    Terminal,
    Json,
    Python,
    Node,
    Acp,
    Rust,
}

impl Interface {
    pub fn install(self) -> Result {
        if self == Self::Node { programs::compile_node_client() } else { Ok(()) }
    }

    pub fn offers(self, Scenario { steps, options, .. }: &Scenario) -> bool {
        match self {
            Self::Terminal | Self::Rust => true,
            Self::Json => !steps.iter().any(|step| matches!(step, Step::Undo | Step::Redo) || step.drops()),
            Self::Python | Self::Node => !steps.iter().any(|step| matches!(step, Step::Sessions)),
            Self::Acp => options.branch.is_none() && options.history.is_none(),
        }
    }

    /// Gives the time, and the text that was shown.
    pub fn take_steps(self, workspace: &Workspace, scenario: &Scenario) -> Result<(Time, String)> {
        let commands = || command_line::commands(workspace, &scenario.steps, &scenario.options);
        match self {
            Self::Terminal => timed(commands()?, terminal::take_steps),
            Self::Json => timed(commands()?, json::take_steps),
            Self::Acp => timed(editor::command(workspace, scenario)?, |xmd| editor::take_steps(xmd, scenario)),
            Self::Python => programs::python(workspace, scenario),
            Self::Node => programs::node(workspace, scenario),
            Self::Rust => programs::rust(workspace, scenario),
        }
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Terminal => "Terminal",
            Self::Json => "`--json`",
            Self::Python => "Python",
            Self::Node => "Node",
            Self::Acp => "`acp`",
            Self::Rust => "Rust",
        })
    }
}

pub fn take_earlier_steps(workspace: &Workspace, scenario: &Scenario) -> Result {
    json::take_steps(command_line::commands(workspace, &scenario.earlier, &scenario.options)?).map(drop)
}

/// The CPU time is that of xmd and its commands, without the driver's.
fn timed<T>(prepared: T, work: impl FnOnce(T) -> Result<String>) -> Result<(Time, String)> {
    let stopwatch = Stopwatch::of_children()?;
    let shown = work(prepared)?;
    Ok((stopwatch.read()?, shown))
}
