//! Renders what a question shows, with no terminal. Only xmd's own words ever start in column one.

pub mod actions;
mod diff;
mod files;
mod page;
mod summary;
#[cfg(test)]
mod tests;
mod words;

use std::time::{Duration, Instant};

use xmd_actors::UnknownChange;
use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::{Action, Review};

use self::actions::VERB_WIDTH;
use self::diff::{Diff, Numbers};
use self::files::{File, quoted};
pub use self::page::Page;
use self::summary::Summary;
use super::comments::Line;
use super::look::{BAD, FAINT, Look, PLAIN, STRONG, WARY};
use super::styled_markdown::style_of;
use crate::base::markdown_lines::Lines;
use crate::base::words::{counted, one_line};

/// For a whole review. Past it, lines are still shown as changed, but their words are not marked.
const TIME_TO_MARK_WORDS: Duration = Duration::from_secs(1);
const REVISION_CONTEXT_LINES: usize = 2;

/// A review with its files compared, which can be laid out at any width.
pub struct Screen<'a> {
    pub review: &'a Review,
    revision: Option<Diff>,
    files: Vec<File<'a>>,
    /// The changes that may not happen, but whose effect is known if they do.
    conditional: Vec<(&'a UnknownChange, File<'a>)>,
    /// The actions that are neither in a diff nor listed as not known.
    actions: Vec<&'a Action>,
    summary: Summary,
}

impl<'a> Screen<'a> {
    pub fn of(review: &'a Review) -> Self {
        let (deadline, unknown) = (Instant::now() + TIME_TO_MARK_WORDS, &review.preview.unknown);
        let compare = |change| File::of(change, &review.actions, deadline);
        let files: Vec<_> = review.preview.changes.iter().map(compare).collect();
        let conditional = unknown.iter().filter_map(|it| Some((it, compare(it.change.as_ref()?)))).collect();
        let is_shown = |action: &Action| {
            unknown.iter().any(|change| stands_for(change, action))
                || (action.kind.changes_files() && files.iter().any(|file| file.shows(action)))
        };
        let actions = review.actions.iter().filter(|action| !is_shown(action)).collect();
        let revision = review.previous.as_ref().and_then(|previous| revision(previous, &review.draft, deadline));
        Self { review, revision, summary: Summary::of(review, &files), files, conditional, actions }
    }

    /// All that stands above the summary. What matters most comes last, where it stays on the screen.
    pub fn page(&self, look: Look) -> Page {
        let mut page = Page::new(look);
        self.draft(&mut page);
        if let Some(diff) = &self.revision {
            let counts = format!("{} added, {} removed", diff.added, diff.removed);
            page.heading("Changes since the last review", if diff.is_empty() { "none" } else { &counts });
            diff.render(&mut page, Numbers::New, None);
        }
        self.files.iter().for_each(|file| file.render(&mut page, None));
        for (unknown, file) in &self.conditional {
            file.render(&mut page, Some(&format!("line {} of the Plan: {}", unknown.line, why(unknown))));
        }
        self.rest(&mut page);
        page
    }

    /// Whether the page takes at most so many rows. A large diff is not laid out only to be measured.
    pub fn fits(&self, look: Look, rows: usize) -> bool {
        let changed_lines: usize = self.files.iter().map(File::counts).map(|(added, removed)| added + removed).sum();
        changed_lines <= rows && self.page(look).rows.len() <= rows
    }

    /// What stays at the terminal once the pager has closed: the page without the Plan, and with a row for each diff.
    pub fn outline(&self, look: Look) -> Page {
        let mut page = Page::new(look);
        page.heading(&format!("Draft {}", self.review.number), &counted(self.review.draft.lines().count(), "line"));
        File::list(&self.files, &mut page);
        self.rest(&mut page);
        page
    }

    pub fn summary(&self, look: Look) -> Vec<String> {
        self.summary.rows(look)
    }

    fn draft(&self, page: &mut Page) {
        let (look, count) = (page.look, self.review.draft.lines().count());
        let digits = digits(count);
        let rest = look.paint(&FAINT, &format!("{:digits$} ┆ ", ""));
        page.heading(&format!("Draft {}", self.review.number), &counted(count, "line"));
        let mut lines = Lines::default();
        for line in Line::of_plan(&self.review.draft) {
            let first = look.paint(&FAINT, &format!("{:digits$} │ ", line.number));
            page.push_line(&look.hang(&first, &rest, &style_of(lines.advance(&line.text)), &line.text), Some(line));
        }
    }

    fn rest(&self, page: &mut Page) {
        let look = page.look;
        self.unknown(page);
        self.problems(page);
        actions::of_draft(self.review, &self.actions, page);
        page.push("\n");
        if !self.review.can_approve() {
            page.push(&look.hang("", "", &BAD, "This draft has errors, so it cannot be approved."));
        }
        // The review of a saved Plan has no agent, and its draft is the first.
        if !self.review.can_revise && self.review.number != 1 {
            page.push(&look.hang("", "", &WARY, "This is the agent's last draft. You can still edit it yourself."));
        }
    }

    fn unknown(&self, page: &mut Page) {
        let (look, unknown) = (page.look, &self.review.preview.unknown);
        let Some(digits) = unknown.iter().map(|change| change.line.to_string().len()).max() else { return };
        page.heading("Not known until it runs", &counted(unknown.len(), "change"));
        for change in unknown {
            let place = format!("  line {:<digits$}  ", change.line);
            let action = self.review.actions.iter().find(|action| stands_for(change, action));
            let (verb, style) = action.map_or(("change", WARY), |action| actions::verb(action.kind));
            let first = look.paint(&FAINT, &place) + &look.paint(&style.bold(), &format!("{verb:VERB_WIDTH$}"));
            let path = change.path.as_ref().map(|path| quoted(path) + "  ").unwrap_or_default();
            let spans = [(&STRONG, &*path), (&WARY, &why(change))];
            page.push(&look.hang_spans(&first, &" ".repeat(place.len() + VERB_WIDTH), &spans));
        }
    }

    fn problems(&self, page: &mut Page) {
        let (look, diagnostics) = (page.look, &self.review.diagnostics);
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
}

/// The message of an ordinary question.
pub fn message(text: &str, look: Look) -> String {
    let (margin, mut lines) = (look.paint(&FAINT, "│ "), Lines::default());
    let rows = text.trim().lines().map(|line| look.hang(&margin, &margin, &style_of(lines.advance(line)), line));
    format!("\n{}\n", rows.collect::<String>())
}

fn revision(previous: &str, draft: &str, deadline: Instant) -> Option<Diff> {
    // Spelled out first, so that no draft counts as binary. A last line feed is no change.
    let [before, after] = [previous, draft].map(|text| {
        let text = xmd_actors::visible(text.strip_suffix('\n').unwrap_or(text)) + "\n";
        Some(FileVersion::new(FileKind::Regular, text.as_bytes()))
    });
    Diff::of(&FileChange::new("", before, after), REVISION_CONTEXT_LINES, deadline)
}

fn stands_for(change: &UnknownChange, action: &Action) -> bool {
    action.kind.changes_files() && change.line == action.line && change.path.as_ref() == Some(&action.subject)
}

fn why(change: &UnknownChange) -> String {
    let through = change.through.as_ref().map(|name| format!("; through <{}>", one_line(name)));
    format!("{}{}", change.reason, through.unwrap_or_default())
}

/// The width of a column of line numbers.
fn digits(last_line: usize) -> usize {
    last_line.to_string().len().max(3)
}
