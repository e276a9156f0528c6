//! Finds the moves of a draft that would take hidden files out from under the rules that hide them.

use std::collections::HashSet;

use super::outline::{Item, KnownChange, Outline};
use crate::base::{Diagnostic, RefusalKind, Severity};
use crate::files::{Change, Lookup, Lookups, WorkspacePath};
use crate::syntax::Problem;

const RULES_FILES: [&str; 2] = [".gitignore", ".xmdignore"];

/// One problem for each element that moves many files, since its author cannot have seen the hidden ones among them.
/// It names none of those. `lookups` were made with an agent's authority.
pub fn exposing_moves(outline: &Outline, lookups: &Lookups) -> Vec<Diagnostic> {
    let changes = || outline.0.iter().filter_map(|item| if let Item::Known(known) = item { Some(known) } else { None });
    let is_hidden = |path: &WorkspacePath| matches!(lookups.get(path.as_written()), Some(Lookup::Refused(refusal)) if refusal.kind == RefusalKind::Unauthorized);
    let exposes = |known: &KnownChange| match &known.change {
        Change::Move { path, to } => known.part_of.is_some() && is_hidden(path) && !is_hidden(to),
        _ => false,
    };
    let is_of_rules =
        |path: &WorkspacePath| path.as_str().rsplit('/').next().is_some_and(|it| RULES_FILES.contains(&it));
    // The new paths were judged by the rules as they are now.
    let changes_rules = changes().any(|known| known.change.paths().any(is_of_rules));
    let severity = if changes_rules { Severity::Warning } else { Severity::Error };

    let mut lines = HashSet::new();
    let exposing = changes().filter(|known| exposes(known) && lines.insert(known.line));
    let diagnostic = |known: &KnownChange| {
        let message = "this moves hidden files to where today's `.gitignore` and `.xmdignore` would not hide them";
        let hint = "in the same Plan, change the rules that name the old path so that they name the new one";
        let problem = Problem::new("unhides", known.tag, message).hint(hint);
        Diagnostic { severity, ..known.document.source.diagnostic(problem) }
    };
    exposing.map(|known| diagnostic(known)).collect()
}
