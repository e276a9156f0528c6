//! How a run looks at a terminal: a line for each step, and the changed files at the end.

use std::io::{self, IsTerminal};

use xmd_actors::report::{ChangeKind, ChangedFile, RunReport, RunStep, StepKind};

use super::look::{ACCENT, BAD, GOOD, Look, WARY};
use crate::base::words::{counted, one_line};

/// Whether a person is taken to be there. In a pipeline some of the streams are pipes.
pub fn is_attended() -> bool {
    io::stderr().is_terminal() || io::stdout().is_terminal()
}

pub fn line(step: &RunStep) -> String {
    let (look, mut lines) = (Look::of_stderr(), step.subject.trim().lines());
    let (first, more) = (one_line(lines.next().unwrap_or_default()), if lines.next().is_some() { " …" } else { "" });
    let line = format!("{} {first}{more}", look.paint(&ACCENT, &format!("▸ {}", step.kind)));
    console::truncate_str(&line, look.width.max(20) - 1, "…").into_owned()
}

/// `None` for a run that did nothing to any file.
pub fn summary(report: &RunReport, is_on_branch: bool) -> Option<String> {
    let look = Look::of_stderr();
    let row = |file: &ChangedFile| {
        let style = match file.change {
            ChangeKind::Created => GOOD,
            ChangeKind::Deleted => BAD,
            _ => WARY,
        };
        format!("  {}  {}\n", look.paint(&style, &format!("{:<8}", file.change)), one_line(&file.path))
    };
    let rows: String = report.changes.iter().map(row).collect();
    let has_commands =
        report.steps.iter().any(|it| matches!(it.kind, StepKind::Command | StepKind::Daemon | StepKind::Prompt));
    let last = match report {
        RunReport { undone: true, .. } if is_on_branch => "That was thrown away with its worktree, and not committed.",
        RunReport { undone: true, not_undone, .. } if !not_undone.is_empty() => {
            "That was undone, with the limits given above."
        }
        RunReport { undone: true, .. } => "The run's changes were undone.",
        RunReport { checkpoint: Some(_), .. } => "`xmd undo` takes that back.",
        _ if is_on_branch => "The checkout is as it was.",
        _ if has_commands => "Without a checkpoint, what commands changed is not known.",
        _ => "",
    };
    (!rows.is_empty()).then(|| format!("Changed {}:\n{rows}{last}", counted(report.changes.len(), "file")))
}
