//! Renders what a question shows, as pure functions. Only xmd's own words ever start in column one.

pub mod actions;
mod diff;
#[cfg(test)]
mod tests;

use xmd_actors::Diagnostic;
use xmd_actors::questions::Review;

use super::look::{BAD, FAINT, Look, PLAIN, STRONG, WARY, counted};
use super::styled_markdown::Lines;

/// Rules stop here, so that they do not dominate a wide window.
const RULE_WIDTH: usize = 100;

/// All that stands above a review's choices. What matters most comes last, where it stays on the screen.
pub fn review(review: &Review, look: Look) -> String {
    let mut screen = draft(review, look);
    if let Some(previous) = &review.previous {
        screen += &diff::render(previous, &review.draft, look);
    }
    screen += &problems(&review.diagnostics, look);
    screen += &actions::of_draft(review, look);
    screen.push('\n');
    if !review.can_approve() {
        screen += &look.hang("", "", &BAD, "This draft has errors, so it cannot be approved.");
    }
    if !review.can_revise {
        screen += &look.hang("", "", &WARY, "This is the agent's last draft. You can still edit it yourself.");
    }
    screen
}

/// The message of an ordinary question.
pub fn message(text: &str, look: Look) -> String {
    let (margin, mut lines) = (look.paint(&FAINT, "│ "), Lines::default());
    let rows = text.trim().lines().map(|line| look.hang(&margin, &margin, &lines.advance(line).style(), line));
    format!("\n{}\n", rows.collect::<String>())
}

fn draft(review: &Review, look: Look) -> String {
    let count = review.draft.lines().count();
    let digits = digits(count);
    let rest = look.paint(&FAINT, &format!("{:digits$} ┆ ", ""));
    let mut screen = heading(&format!("Draft {}", review.number), &counted(count, "line"), look);
    let mut lines = Lines::default();
    for (index, line) in review.draft.split_terminator('\n').enumerate() {
        let first = look.paint(&FAINT, &format!("{:digits$} │ ", index + 1));
        screen += &look.hang(&first, &rest, &lines.advance(line).style(), line);
    }
    screen
}

fn problems(diagnostics: &[Diagnostic], look: Look) -> String {
    if diagnostics.is_empty() {
        return String::new();
    }
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error"), (diagnostics.len() - errors, "warning")];
    let counts: Vec<_> = counts.iter().filter(|(count, _)| *count > 0).map(|(n, noun)| counted(*n, noun)).collect();
    let mut screen = heading("Problems", &counts.join(", "), look);
    for diagnostic in diagnostics {
        let style = if diagnostic.is_error() { BAD } else { WARY };
        let margin = look.paint(&style, "  ┃ ");
        for (index, line) in diagnostic.render(false).lines().enumerate() {
            screen += &look.hang(&margin, &margin, if index == 0 { &style } else { &PLAIN }, line);
        }
        screen.push('\n');
    }
    screen.pop();
    screen
}

fn heading(title: &str, detail: &str, look: Look) -> String {
    let detail = if detail.is_empty() { String::new() } else { format!(" · {detail}") };
    let rule = "─".repeat(look.width.min(RULE_WIDTH).saturating_sub(title.len() + detail.chars().count() + 4));
    let rest = look.paint(&FAINT, &format!("{detail} {rule}"));
    format!("\n{}{}{rest}\n", look.paint(&FAINT, "── "), look.paint(&STRONG, title))
}

/// The width of a column of line numbers.
fn digits(last_line: usize) -> usize {
    last_line.to_string().len().max(3)
}
