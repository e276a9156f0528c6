//! What may speak against a draft: the check command's result, the changes that are not known, and its diagnostics.

use xmd_actors::UnknownChange;
use xmd_actors::questions::{Action, Review};

use super::Page;
use super::actions::{self, VERB_WIDTH};
use super::files::quoted;
use crate::base::words::{counted, one_line};
use crate::terminal::look::{BAD, FAINT, PLAIN, STRONG, WARY};

/// How much of the check command's output is shown. Test runners end with their summary.
const LINES_AFTER_A_PASS: usize = 3;
const LINES_AFTER_A_FAILURE: usize = 20;

pub fn check(review: &Review, page: &mut Page<'_>) {
    let (look, Some(check)) = (page.look, &review.check) else { return };
    page.heading("Check", &check.to_string());
    page.push(&look.hang(&look.paint(&WARY, "    $ "), &look.paint(&WARY, "    ┆ "), &PLAIN, &check.command));
    let output = check.end_of_output(if check.passed() { LINES_AFTER_A_PASS } else { LINES_AFTER_A_FAILURE });
    let margin = look.paint(if check.passed() { &FAINT } else { &BAD }, "    │ ");
    output.lines().for_each(|line| page.push(&look.hang(&margin, &margin, &PLAIN, line)));
    if check.steps_left_out > 0 {
        let note = format!("it did not include {} of the Plan", counted(check.steps_left_out, "step"));
        page.push(&look.hang(&look.paint(&WARY, "  ↳ "), "    ", &WARY, &note));
    }
}

pub fn unknown(review: &Review, page: &mut Page<'_>) {
    let (look, unknown) = (page.look, &review.preview.unknown);
    let Some(digits) = unknown.iter().map(|change| change.line.to_string().len()).max() else { return };
    page.heading("Not known until it runs", &counted(unknown.len(), "change"));
    for change in unknown {
        let place = format!("  line {:<digits$}  ", change.line);
        let action = review.actions.iter().find(|action| stands_for(change, action));
        let (verb, style) = action.map_or(("change", WARY), |action| actions::verb(action.kind));
        let first = look.paint(&FAINT, &place) + &look.paint(&style.bold(), &format!("{verb:VERB_WIDTH$}"));
        let path = change.path.as_ref().map(|path| quoted(path) + "  ").unwrap_or_default();
        let spans = [(&STRONG, &*path), (&WARY, &why(change))];
        page.push(&look.hang_spans(&first, &" ".repeat(place.len() + VERB_WIDTH), &spans));
    }
}

pub fn diagnostics(review: &Review, page: &mut Page<'_>) {
    let (look, diagnostics) = (page.look, &review.diagnostics);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error"), (diagnostics.len() - errors, "warning")];
    let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(*n, noun)).collect();
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        if index == 0 {
            page.heading("Problems", &counts.join(", "))
        } else {
            page.push("\n")
        }
        let style = if diagnostic.is_error() { BAD } else { WARY };
        let margin = look.paint(&style, "  ┃ ");
        for (index, line) in diagnostic.render(false).lines().enumerate() {
            page.push(&look.hang(&margin, &margin, if index == 0 { &style } else { &PLAIN }, line));
        }
    }
}

pub fn stands_for(change: &UnknownChange, action: &Action) -> bool {
    action.kind.changes_files() && change.line == action.line && change.path.as_ref() == Some(&action.subject)
}

pub fn why(change: &UnknownChange) -> String {
    let through = change.through.as_ref().map(|name| format!("; through <{}>", one_line(name)));
    format!("{}{}", change.reason, through.unwrap_or_default())
}
