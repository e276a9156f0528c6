//! The words that every front end has for the same things.

use serde_json::json;
use xmd_actors::questions::{ActionKind, Question};
use xmd_actors::report::{ChangeKind, ChangedFile};
use xmd_actors::state::Undo;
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
        _ => "do",
    }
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
    let review = question.review.as_ref().filter(|review| review.can_approve() && !review.diagnostics.is_empty())?;
    Some(rendered(&review.diagnostics).trim_end().to_owned())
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

/// Lists what the undo will do, and what it cannot.
pub fn undo(undo: &Undo) -> String {
    let line = |file: &ChangedFile| {
        let verb = match file.change {
            ChangeKind::Created => "bring back",
            ChangeKind::Deleted => "remove",
            _ => "restore",
        };
        format!("\n  {verb:<11}{}", one_line(&file.path))
    };
    let mut text = String::new();
    if !undo.is_empty() {
        text += &format!("To undo {}:{}\n", undo.subject(), undo.changes().iter().map(line).collect::<String>());
    }
    let limits: String = undo.limits().iter().map(|limit| format!("\n  {}", one_line(limit))).collect();
    if !limits.is_empty() {
        text += &format!("This cannot be taken back:{limits}\n");
    }
    text
}
