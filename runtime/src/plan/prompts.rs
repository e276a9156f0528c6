//! What the Plan writer is told. The wording is in `prompts/`, and is no part of any history's identity.

use std::sync::Arc;

use serde_json::json;

use super::{Briefing, legend};
use crate::base::{Diagnostic, Refusal, RefusalKind, fenced};
use crate::protocol::{Capability, CheckResult, Evaluation, Selection};

pub(super) fn first(prompt: &str, vocabulary: &str, briefing: &Briefing, selection: &Selection) -> String {
    let admits = |capability| selection.entries.contains(&capability);
    let conditions = [
        ("File", admits(Capability::ReadFile)),
        ("Glob", admits(Capability::Glob)),
        ("Grep", admits(Capability::Grep)),
        ("Git", admits(Capability::Git)),
        ("Syntax", admits(Capability::Syntax)),
        ("briefing", !briefing.project.is_empty()),
    ];
    let lines = include_str!("prompts/first.md").split_inclusive('\n');
    let template: String = lines.filter_map(|line| if_it_applies(line, &conditions)).collect();
    let check = briefing.check.as_ref().map(check_command);
    let project =
        (!briefing.project.is_empty()).then(|| fill(include_str!("prompts/briefing.md"), &[&briefing.project]));
    fill(&template, &[vocabulary, &project.unwrap_or_default(), &check.unwrap_or_default(), prompt])
}

pub(super) fn check_command(result: &CheckResult) -> String {
    about_check(include_str!("prompts/check_command.md"), result)
}

/// A line that starts with `[Grep]` is kept only if that condition holds, and one with `[no Grep]` only if it does not.
fn if_it_applies<'a>(mut line: &'a str, conditions: &[(&str, bool)]) -> Option<&'a str> {
    while let Some((mark, rest)) = line.strip_prefix('[').and_then(|marked| marked.split_once(']')) {
        let (name, wanted) = mark.strip_prefix("no ").map_or((mark, true), |name| (name, false));
        line = conditions.contains(&(name, wanted)).then_some(rest)?;
    }
    Some(line)
}

pub(super) fn information(request: &str, outcome: &Result<Arc<Evaluation>, Refusal>, left: u32) -> String {
    let encoded = match outcome {
        Ok(evaluation) => evaluation.encoded(),
        Err(refusal) => json!({"refusal": refusal}).to_string(),
    };
    let read_nothing = match outcome {
        Ok(evaluation) => evaluation.observations.is_empty(),
        Err(refusal) => matches!(refusal.kind, RefusalKind::Malformed | RefusalKind::Unauthorized),
    };
    let legend = outcome.as_ref().map(|evaluation| legend::of(request, evaluation)).unwrap_or_default();
    let has_title = request.lines().any(|line| line.trim_start().starts_with("# ") || line.starts_with("==="));
    let reminder = if read_nothing || has_title { include_str!("prompts/not_a_plan.md") } else { "" };
    fill(include_str!("prompts/information.md"), &[reminder, &encoded, &legend, &requests(left)])
}

/// `failure` is that of the check command, which runs only on a draft with no error.
pub(super) fn repair(diagnostics: &[Diagnostic], failure: Option<&CheckResult>, left: u32) -> String {
    if let Some(failure) = failure {
        let warnings = format!("The draft also has these warnings:\n\n{}\n\n", json!(diagnostics));
        let result = about_check(include_str!("prompts/check_result.md"), failure);
        let warnings = if diagnostics.is_empty() { "" } else { &warnings };
        return result + &fill(include_str!("prompts/check_failed.md"), &[warnings, &requests(left)]);
    }
    let has_errors = diagnostics.iter().any(Diagnostic::is_error);
    fill(
        if has_errors { include_str!("prompts/repair.md") } else { include_str!("prompts/warnings.md") },
        &[&json!(diagnostics).to_string(), &requests(left)],
    )
}

pub(super) fn revision(feedback: &str, edit: Option<&str>, diagnostics: &[Diagnostic], left: u32) -> String {
    let edit = edit.map(|edit| fill(include_str!("prompts/edited.md"), &[edit])).unwrap_or_default();
    let problems = (!diagnostics.is_empty()).then(|| format!("The check also reports:\n\n{}\n\n", json!(diagnostics)));
    fill(include_str!("prompts/revision.md"), &[&edit, feedback, &problems.unwrap_or_default(), &requests(left)])
}

pub(super) fn explain(diagnostics: &[Diagnostic]) -> String {
    fill(include_str!("prompts/explain.md"), &[&json!(diagnostics).to_string()])
}

fn about_check(template: &str, result: &CheckResult) -> String {
    fill(template, &[&json!(result.command).to_string(), &result.to_string(), &fenced(&result.output)])
}

fn requests(left: u32) -> String {
    match left {
        0 => "You have 0 information requests left: your next reply must be the Plan, or planning ends without one."
            .into(),
        1 => "You have 1 information request left.".into(),
        _ => format!("You have {left} information requests left."),
    }
}

/// Puts the values in place of the `«…»` marks, in order. A value is never searched for marks.
fn fill(template: &str, values: &[&str]) -> String {
    let mut prompt = String::with_capacity(template.len() + values.iter().map(|value| value.len()).sum::<usize>());
    let mut rest = template;
    for value in values {
        let (before, from_mark) = rest.split_once('«').unwrap_or((rest, ""));
        prompt.extend([before, value]);
        rest = from_mark.split_once('»').map_or("", |(_, after)| after);
    }
    prompt + rest
}
