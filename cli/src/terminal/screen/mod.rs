//! Renders what a question shows, with no terminal. Only xmd's own words ever start in column one.

pub mod actions;
mod code;
mod diff;
mod files;
mod hunks;
mod marks;
mod page;
mod palette;
mod plan;
mod problems;
mod summary;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use xmd_actors::questions::{Action, Part, Review};

use self::code::Painter;
use self::files::{File, quoted};
pub use self::hunks::Sides;
pub use self::page::{Page, Position};
pub use self::palette::Palette;
use self::plan::Plan;
use self::summary::Summary;
use self::syntax::Highlighter;
use super::look::{BAD, FAINT, GOOD, Look, STRONG, WARY};
use super::styled_markdown::style_of;
use crate::base::markdown_lines::Lines;
use crate::base::words::counted;

/// The title of the section at which a revision opens.
pub const SINCE_THE_LAST_REVIEW: &str = "Since the last review";
/// What is printed cannot get its syntax colours later, so it waits this long for them.
const TIME_TO_COLOUR: Duration = Duration::from_secs(1);

/// A review with its files compared, which can be laid out at any width.
pub struct Screen<'a> {
    pub review: &'a Review,
    /// Where the Plan is for, if others are reviewed with it. It is fit to show.
    pub directory: Option<String>,
    plan: Plan,
    files: Vec<File<'a>>,
    /// The changes that may not happen, but whose effect is known if they do, by their index among those not known.
    conditional: HashMap<usize, File<'a>>,
    /// The files that come out otherwise than in the last review.
    revised: Option<Vec<File<'a>>>,
    /// The indexes of the actions that are neither in a diff nor listed as not known.
    actions: Vec<usize>,
    summary: Summary,
    painter: Painter,
}

/// Which of a review's pages is shown, and how.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Showing {
    pub source: bool,
    pub sides: Sides,
}

impl<'a> Screen<'a> {
    pub fn of(review: &'a Review) -> Self {
        let (unknown, writes) = (&review.preview.unknown, files::Writes::of(review));
        let compare = |change| File::of(change, &writes);
        let files: Vec<_> = review.preview.changes.iter().map(compare).collect();
        let conditional =
            unknown.iter().enumerate().filter_map(|(index, it)| Some((index, compare(it.change.as_ref()?))));
        let revised = review.revision.as_ref().map(|revision| revision.changes.iter().map(File::revised).collect());
        Self {
            review,
            directory: None,
            plan: Plan::of(review),
            conditional: conditional.collect(),
            revised,
            actions: actions::without_a_diff(review),
            summary: Summary::of(review, &files),
            files,
            painter: Painter::default(),
        }
    }

    pub fn in_directory(self, directory: Option<&str>) -> Self {
        Self { directory: directory.map(quoted), ..self }
    }

    pub fn coloured(mut self, palette: Palette) -> Self {
        self.painter.palette = palette;
        self
    }

    /// For a person who has just made the one difference from the last review.
    pub fn without_revision(self) -> Self {
        Self { revised: None, ..self }
    }

    pub fn highlighter(&self) -> &Highlighter {
        &self.painter.highlighter
    }

    /// All that stands above the summary.
    pub fn page(&self, look: Look, showing: Showing) -> Page<'_> {
        let mut page = Page::new(look);
        if showing.source {
            let lines = counted(self.review.draft.lines().count(), "line");
            page.heading(&format!("The source of draft {}", self.review.number), &lines);
            self.source(&mut page);
            return page;
        }
        self.head(&mut page);
        self.revision(&mut page, showing.sides);
        self.plan(&mut page, showing.sides);
        self.rest(&mut page, |action| !self.plan.shows_command(action));
        page
    }

    /// A page as text to print, with its syntax colours.
    pub fn printed(&self, page: &Page<'_>) -> String {
        let text = page.text();
        if self.highlighter().receive(TIME_TO_COLOUR) { page.text() } else { text }
    }

    /// Whether the page takes at most so many rows. A large diff is not laid out only to be measured.
    pub fn fits(&self, look: Look, rows: usize) -> bool {
        let least: usize = self.files.iter().map(File::counts).map(|(added, removed)| added.max(removed)).sum();
        least <= rows && self.page(look, Showing::default()).height() <= rows
    }

    /// What stays at the terminal once the pager has closed: the page without the prose and the diffs.
    pub fn outline(&self, look: Look) -> Page<'_> {
        let mut page = Page::new(look);
        self.head(&mut page);
        self.rest(&mut page, |_| true);
        page
    }

    pub fn summary(&self, look: Look) -> Vec<String> {
        self.summary.rows(look)
    }

    /// Each file, and each hunk of those that have several.
    pub fn parts(&self) -> Vec<Part> {
        self.files.iter().flat_map(File::parts).collect()
    }

    fn head(&self, page: &mut Page<'_>) {
        let (look, title) = (page.look, format!("Draft {}", self.review.number));
        let mut spans = vec![(STRONG, title.clone())];
        spans.extend(self.directory.iter().map(|directory| (STRONG, format!(" in {directory}"))));
        if let Some(check) = &self.review.check {
            let style = if check.passed() { GOOD } else { BAD };
            spans.extend([(FAINT, " · ".into()), (style.bold(), format!("the check {check}"))]);
        }
        let spans: Vec<_> = spans.iter().map(|(style, text)| (style, text.as_str())).collect();
        page.heading_from(&title, &look.hang_spans(&look.paint(&FAINT, "── "), "   ", &spans));
        self.plan.title(page);
        for (file, row) in self.files.iter().zip(File::list(&self.files, look)) {
            page.part = Some(Rc::new(Part::file(file.path())));
            page.push(&row);
        }
        page.part = None;
    }

    fn revision<'s>(&'s self, page: &mut Page<'s>, sides: Sides) {
        let (Some(files), Some(revision)) = (&self.revised, &self.review.revision) else { return };
        let actions = revision.added.len() + revision.removed.len();
        let counts = [(files.len(), "file"), (actions, "other action")].into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
        let detail = match counts.is_empty() {
            false => counts.join(", "),
            true if self.review.previous.as_ref() == Some(&self.review.draft) => "nothing has changed".into(),
            // That may be JavaScript or a condition, and not only prose.
            true => "only its other text differs".into(),
        };
        page.heading(SINCE_THE_LAST_REVIEW, &detail);
        actions::of_revision(revision, page);
        for file in files {
            file.heading(page, None);
            file.hunks(page, file.layout(&self.painter, page.look, sides), None, true, false);
        }
        page.heading("The whole Plan", "");
    }

    fn rest(&self, page: &mut Page<'_>, lists: impl Fn(usize) -> bool) {
        let (look, review) = (page.look, self.review);
        let listed = self.actions.iter().filter(|index| lists(**index));
        let actions: Vec<&Action> = listed.map(|index| &review.actions[*index]).collect();
        actions::of_draft(review, &actions, page);
        problems::unknown(review, page);
        problems::check(review, page);
        problems::diagnostics(review, page);
        page.separate();
        if !review.can_approve() {
            page.push(&look.hang("", "", &BAD, "This draft has errors, so it cannot be approved."));
        }
        // The review of a saved Plan has no agent, and its draft is the first.
        if !review.can_revise && review.number != 1 {
            page.push(&look.hang("", "", &WARY, "This is the agent's last draft. You can still edit it yourself."));
        }
    }
}

/// "the changes to a.txt", "the hunk at line 3 of a.txt".
pub fn described(part: &Part) -> String {
    match part.line {
        Some(line) => format!("the hunk at line {line} of {}", quoted(&part.path)),
        None => format!("the changes to {}", quoted(&part.path)),
    }
}

/// The message of an ordinary question.
pub fn message(text: &str, look: Look) -> String {
    let (margin, mut lines) = (look.paint(&FAINT, "│ "), Lines::default());
    let rows = text.trim().lines().map(|line| look.hang(&margin, &margin, &style_of(lines.advance(line)), line));
    format!("\n{}\n", rows.collect::<String>())
}

/// The width of a column of line numbers.
fn digits(last_line: usize) -> usize {
    last_line.max(100).ilog10() as usize + 1
}
