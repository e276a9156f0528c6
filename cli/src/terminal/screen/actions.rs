//! The list of what a document does: its commands, and its other actions.

use std::collections::HashSet;

use console::Style;
use xmd_actors::Report;
use xmd_actors::questions::{Action, ActionKind, Review, Revision};

use super::Page;
use super::problems::stands_for;
use crate::base::words;
use crate::base::words::{counted, one_line};
use crate::terminal::look::{ACCENT, BAD, FAINT, GOOD, Look, PLAIN, WARY, rows};

/// One long script must not push the other actions off the screen.
const ROWS_PER_ACTION: usize = 6;
pub(super) const VERB_WIDTH: usize = 8;

/// The indexes of the actions that are neither in a diff nor listed as not known.
pub(super) fn without_a_diff(review: &Review) -> Vec<usize> {
    let preview = &review.preview;
    let mut with_a_diff: HashSet<_> = preview.changes.iter().map(|change| change.path.as_str()).collect();
    let mut lines_without = HashSet::new();
    for step in preview.steps.iter().rev() {
        if with_a_diff.contains(step.path.as_str()) {
            with_a_diff.extend(step.moved_from.as_deref());
        } else {
            lines_without.insert(step.line);
        }
    }
    let lines: HashSet<_> = preview.steps.iter().map(|step| step.line).collect();
    let is_shown = |action: &Action| {
        // A line with a component may stand for many actions, and no diff shows one in a temporary directory.
        let is_plain = !action.computed && (action.through.is_none() || action.notes.is_empty());
        let is_known = is_plain && lines.contains(&action.line) && !lines_without.contains(&action.line);
        (action.kind.changes_files() && is_known) || preview.unknown.iter().any(|change| stands_for(change, action))
    };
    (0..review.actions.len()).filter(|index| !is_shown(&review.actions[*index])).collect()
}

/// The actions that have gone since the last review, and those that are new.
pub(super) fn of_revision(revision: &Revision, page: &mut Page) {
    let look = page.look;
    for (actions, word, style) in [(&revision.removed, "no longer", BAD), (&revision.added, "now", GOOD)] {
        for action in actions {
            let first = look.paint(&style.clone().bold(), &format!("  {word:9} {:VERB_WIDTH$}", verb(action.kind).0));
            page.push(&look.hang(&first, &" ".repeat(12 + VERB_WIDTH), &PLAIN, action.subject.trim()));
        }
    }
}

/// The `actions` of a draft that its diffs do not show.
pub(super) fn of_draft(review: &Review, actions: &[&Action], page: &mut Page) {
    if actions.is_empty() && !review.actions.is_empty() && review.can_approve() {
        return;
    }
    let title = match actions.iter().filter(|action| action.kind == ActionKind::Command).count() {
        0 => "Actions",
        commands if commands == actions.len() => "Commands",
        _ => "Commands and other actions",
    };
    page.heading(title, "");
    list(actions, review.can_approve(), ROWS_PER_ACTION, page);
}

/// The list by itself, with nothing cut.
pub fn of_document(name: &str, report: &Report, look: Look) -> String {
    let (mut page, actions) = (Page::new(look), Vec::from_iter(&report.actions));
    let count = if actions.is_empty() { String::new() } else { counted(actions.len(), "action") };
    page.heading(&format!("What {} will do", one_line(name)), &count);
    list(&actions, report.passed(), usize::MAX, &mut page);
    format!("\n{}", page.text())
}

fn list(actions: &[&Action], passed: bool, max_rows: usize, page: &mut Page) {
    let look = page.look;
    let digits = actions.iter().map(|action| action.line.to_string().len()).max().unwrap_or(0);
    actions.iter().for_each(|action| page.push(&entry(action, digits, max_rows, look)));
    if !passed {
        let unsure = "Until the errors are fixed, the check may miss some of what it does.";
        page.push(&look.hang("  ", "  ", &WARY, unsure));
    } else if actions.is_empty() {
        let nothing =
            "Nothing but read and print: it changes no file, runs no command, fetches no URL and asks no one.";
        page.push(&look.hang("  ", "  ", &PLAIN, nothing));
    }
}

fn entry(action: &Action, digits: usize, max_rows: usize, look: Look) -> String {
    let (verb, style) = verb(action.kind);
    let place = format!("  line {:<digits$}  ", action.line);
    let indent = " ".repeat(place.len() + VERB_WIDTH);
    let first = look.paint(&FAINT, &place) + &look.paint(&style.bold(), &format!("{verb:VERB_WIDTH$}"));
    let mut subject = rows(action.subject.trim(), look.room(indent.len()));
    let mut notes = Vec::new();
    // A component's text is not in the draft, so this is the only place where it can be read.
    if action.through.is_none() && subject.len().saturating_sub(max_rows) > 1 {
        notes.push(format!("{} in the draft", counted(subject.len() - max_rows, "more row")));
        subject.truncate(max_rows);
    }
    notes.extend(self::notes(action));
    let mut entry = look.hang(&first, &indent, &PLAIN, &subject.join("\n"));
    if !notes.is_empty() {
        // The arrow stands left of where a subject can reach.
        entry += &look.hang(&format!("{}{} ", &indent[2..], look.paint(&WARY, "↳")), &indent, &WARY, &notes.join("; "));
    }
    entry
}

/// What an action's subject does not say.
pub(super) fn notes(action: &Action) -> Vec<String> {
    let mut notes = Vec::new();
    if action.kind == ActionKind::GeneratedWrite {
        notes.push("generated text, which may write or delete files".into());
    }
    if action.computed {
        notes.push("computed when it runs".into());
    }
    notes.extend(action.through.iter().map(|component| format!("through <{}>", one_line(component))));
    notes.extend(action.notes.iter().map(|note| one_line(note)));
    notes
}

pub(super) fn verb(kind: ActionKind) -> (&'static str, Style) {
    let style = match kind {
        ActionKind::Delete | ActionKind::GeneratedWrite => BAD,
        ActionKind::Question => ACCENT,
        _ => WARY,
    };
    (words::verb(kind), style)
}
