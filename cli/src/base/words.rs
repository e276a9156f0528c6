//! The words that every front end has for the same things.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use xmd_actors::questions::{ActionKind, Question};
use xmd_actors::report::{BranchCommit, ChangeKind, ChangedFile};
use xmd_actors::state::{LoggedRun, Undo};
use xmd_actors::workflow::Cost;
use xmd_actors::{Detail, visible};

use super::stderr::rendered;

/// Untrusted text made visible, with no line breaks or tabs.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', "\\n").replace('\t', " ")
}

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub const OUT_OF_REQUESTS: &str = "The agent has used its eight information requests, and wants to read more.";
pub const ANOTHER_ROUND: &str = "Start another round, with eight more?";

pub fn verb(kind: ActionKind) -> &'static str {
    match kind {
        ActionKind::Write => "write",
        ActionKind::Edit => "edit",
        ActionKind::Move => "move",
        ActionKind::Delete => "delete",
        ActionKind::Command => "run",
        ActionKind::Fetch => "fetch",
        ActionKind::Question => "ask",
        ActionKind::Prompt => "prompt",
        ActionKind::GeneratedWrite => "apply",
        ActionKind::Replan => "replan",
        _ => "do",
    }
}

pub fn committed(commit: &BranchCommit) -> String {
    format!("committed as {} on the branch {}", commit.id.get(..10).unwrap_or(&commit.id), visible(&commit.branch))
}

pub fn cost(cost: Cost) -> String {
    let turns = counted((cost.turns + cost.earlier_turns) as usize, "turn");
    let earlier = (cost.earlier_turns > 0).then(|| format!(" ({} before this command)", cost.earlier_turns));
    let requests = counted(cost.requests as usize, "information request");
    let tokens = cost.usage.map(|usage| format!(", {} tokens in and {} out", usage.input_tokens, usage.output_tokens));
    format!("Used {turns}{}, {requests}{}\n", earlier.unwrap_or_default(), tokens.unwrap_or_default())
}

/// The warnings of a draft that is approved with nobody to see its review.
pub fn unseen_warnings(question: &Question) -> Option<String> {
    // One that unhides files is not approved, and the failure has its warnings.
    let review = question.review.as_ref().filter(|review| review.can_approve() && !review.unhides_files())?;
    (!review.diagnostics.is_empty()).then(|| rendered(&review.diagnostics).trim_end().to_owned())
}

/// What `--verbose` shows. Quoted text has a margin, so that none of it can pass for progress.
pub fn detail(detail: &Detail) -> String {
    let quoted = |text: &str| visible(text).lines().map(|line| format!("\n  | {line}")).collect::<String>();
    match detail {
        Detail::Request(request, Ok(result)) => {
            format!("Request:{}\nResult:{}", quoted(request), quoted(&json!(result).to_string()))
        }
        Detail::Request(request, Err(refusal)) => {
            format!("Request:{}\nRefusal:{}", quoted(request), quoted(&json!({"refusal": refusal}).to_string()))
        }
        Detail::Draft(draft) => format!("Draft:{}", quoted(draft)),
        Detail::Diagnostics(diagnostics) if diagnostics.is_empty() => "The check found no problems.".into(),
        Detail::Diagnostics(diagnostics) => rendered(diagnostics).trim_end().to_owned(),
        _ => String::new(),
    }
}

/// How to speak of an undo, or of a redo.
pub struct UndoVerbs {
    pub command: &'static str,
    pub title: &'static str,
    pub done: &'static str,
    pub opposite: &'static str,
}

impl UndoVerbs {
    pub fn of(undo: &Undo) -> Self {
        match undo.is_redo() {
            true => Self { command: "redo", title: "Redo", done: "redone", opposite: "undo" },
            false => Self { command: "undo", title: "Undo", done: "undone", opposite: "redo" },
        }
    }
}

/// Lists what the undo will do, and what it cannot.
pub fn undo(undo: &Undo) -> String {
    let line = |file: &ChangedFile| {
        let verb = match file.change {
            ChangeKind::Created => "bring back",
            ChangeKind::Deleted => "remove",
            _ => "restore",
        };
        format!("  {verb:<11}{}\n", one_line(&file.path))
    };
    let during_commands = undo.changes_during_commands();
    let paths: HashSet<_> = during_commands.iter().map(|file| &file.path).collect();
    let mut text = String::new();
    if !undo.is_empty() {
        text += &format!("To {} {}:\n", UndoVerbs::of(undo).command, undo.subject());
    }
    text.extend(undo.changes().iter().filter(|file| !paths.contains(&file.path)).map(line));
    text.extend(undo.head().map(|head| format!("  move HEAD  to {}\n", one_line(&head))));
    text.extend(undo.restores_index().then_some("  restore    what was staged\n"));
    if !during_commands.is_empty() {
        text += "What changed while its commands ran:\n";
        text.extend(during_commands.iter().map(line));
    }
    let limits: String = undo.limits().iter().map(|limit| format!("\n  {}", one_line(limit))).collect();
    if !limits.is_empty() {
        text += &format!("This cannot be taken back:{limits}\n");
    }
    text
}

/// What to say once it has been applied. `prefix` is what comes before a command's name in this front end.
pub fn after_undo(undo: &Undo, prefix: &str) -> String {
    let UndoVerbs { done, opposite, .. } = UndoVerbs::of(undo);
    let count = undo.changes().len() + usize::from(undo.head().is_some() || undo.restores_index());
    format!("{} {done}. `{prefix}{opposite}` takes that back", counted(count, "change"))
}

pub const EMPTY_LOG: &str = "no run has changed this project";

/// A line for each run, with its first few files below it.
pub fn log(runs: &[LoggedRun]) -> String {
    const LISTED_FILES: usize = 5;
    let width = runs.iter().map(|run| run.number.to_string().len()).max().unwrap_or_default();
    let mut text = String::new();
    for run in runs {
        let age = ago((UNIX_EPOCH + Duration::from_secs(run.time)).elapsed().unwrap_or_default());
        let mut status = run.status.to_string();
        status.extend(run.fixes.map(|fixed| format!(", fixes {fixed}")));
        status.extend(run.undone.then_some(", undone"));
        status.extend((!run.has_checkpoint).then_some(", no checkpoint"));
        let task = one_line(run.task.as_deref().unwrap_or_default());
        text += format!("{:>width$}  {age}  {task} ({status})", run.number).trim_end();
        for file in run.changes.iter().take(LISTED_FILES) {
            text += &format!("\n{:width$}  {:<9}{}", "", file.change, one_line(&file.path));
        }
        if run.changes.len() > LISTED_FILES {
            text += &format!("\n{:width$}  and {} more", "", run.changes.len() - LISTED_FILES);
        }
        text.push('\n');
    }
    text
}

pub fn ago(time: Duration) -> String {
    match time.as_secs() as usize / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => counted(minutes, "minute") + " ago",
        minutes @ 60..1440 => counted(minutes / 60, "hour") + " ago",
        minutes => counted(minutes / 1440, "day") + " ago",
    }
}
