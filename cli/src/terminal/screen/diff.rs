//! The changed lines of one file, with their numbers and their context.

use std::rc::Rc;
use std::time::Instant;

use console::Style;
use xmd_actors::files::FileChange;
use xmd_actors::front_end::{DiffHunk, DiffLine};

use super::words::{self, Marks};
use super::{Page, digits};
use crate::base::words::one_line;
use crate::terminal::comments::Line;
use crate::terminal::look::{ACCENT, BAD, FAINT, GOOD, PLAIN};

/// Both colours are set, so that they can be read on a light window and on a dark one.
const ADDED_WORDS: Style = Style::new().color256(194).on_color256(22);
const REMOVED_WORDS: Style = Style::new().color256(224).on_color256(88);

const LONGEST_DEFINITION: usize = 200;

/// Which columns of line numbers are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Old,
    New,
    Both,
}

/// All that does not depend on the window, so that a resize compares nothing again.
pub struct Diff {
    hunks: Vec<Hunk>,
    pub added: usize,
    pub removed: usize,
    /// Whether every line ends in CRLF, which is then not spelled out on each.
    pub is_crlf: bool,
}

struct Hunk {
    /// The nearest line above that looks like the start of a definition, unless the hunk begins with one.
    within: String,
    lines: Vec<DiffRow>,
}

struct DiffRow {
    role: DiffLine,
    old: usize,
    new: usize,
    text: String,
    has_ending: bool,
    marks: Marks,
}

impl Diff {
    /// `None` for binary data. Changed words are marked until the deadline.
    pub fn of(change: &FileChange, context: usize, deadline: Instant) -> Option<Self> {
        let hunks = change.hunks(context)?;
        let lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
        let count = |wanted| lines().filter(|(role, _)| *role == wanted).count();
        let mut ended = lines().filter(|(_, text)| text.ends_with('\n')).peekable();
        let is_crlf = ended.peek().is_some() && ended.all(|(_, text)| text.ends_with("\r\n"));

        let before = change.before.as_ref().and_then(|version| str::from_utf8(&version.content).ok());
        let (mut above, mut within) = (before.unwrap_or_default().lines().enumerate().peekable(), "");
        let hunk = |hunk: &DiffHunk| {
            while let Some((_, line)) = above.next_if(|(index, _)| *index < hunk.before.start) {
                if starts_definition(line) {
                    within = line;
                }
            }
            let first = hunk.lines.iter().map(|(_, text)| text).find(|text| !text.trim().is_empty());
            let within = if first.is_some_and(|first| starts_definition(first)) { "" } else { within };
            let within = one_line(&within[..within.floor_char_boundary(LONGEST_DEFINITION)]);
            Hunk { within, lines: rows(hunk, if is_crlf { "\r\n" } else { "\n" }, deadline) }
        };
        let (added, removed) = (count(DiffLine::Added), count(DiffLine::Removed));
        Some(Self { hunks: hunks.iter().map(hunk).collect(), added, removed, is_crlf })
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    /// With a `file`, its lines can be commented on.
    pub fn render(&self, page: &mut Page, numbers: Numbers, file: Option<&Rc<str>>) {
        let look = page.look;
        let last = self.hunks.last().and_then(|hunk| hunk.lines.last());
        let digits = digits(last.map_or(0, |row| row.old.max(row.new)));
        let margin = |old: Option<usize>, new: Option<usize>, sign: char, style: &Style| {
            let [old, new] = [old, new].map(|number| number.map(|it| it.to_string()).unwrap_or_default());
            let text = match numbers {
                Numbers::Old => format!("{old:>digits$} {sign} "),
                Numbers::New => format!("{new:>digits$} {sign} "),
                Numbers::Both => format!("{old:>digits$} {new:>digits$} {sign} "),
            };
            look.paint(style, &text)
        };
        for (index, hunk) in self.hunks.iter().enumerate() {
            let within = if file.is_some() { hunk.within.as_str() } else { "" };
            if index > 0 || !within.is_empty() {
                page.push(look.cut(&(margin(None, None, '@', &ACCENT) + &look.paint(&ACCENT, within))).trim_end());
            }
            for row in &hunk.lines {
                let (old, new, sign, style, marked) = match row.role {
                    DiffLine::Context => (Some(row.old), Some(row.new), ' ', PLAIN, PLAIN),
                    DiffLine::Removed => (Some(row.old), None, '-', BAD, REMOVED_WORDS),
                    DiffLine::Added => (None, Some(row.new), '+', GOOD, ADDED_WORDS),
                };
                let (bar, colour) = if row.role == DiffLine::Context { ('│', &FAINT) } else { (sign, &style) };
                let (first, rest) = (margin(old, new, bar, colour), margin(None, None, '┆', colour));
                let line = file.map(|file| Line {
                    file: Some(file.clone()),
                    number: new.unwrap_or(row.old),
                    text: format!("{sign}{}", row.text),
                });
                page.push_line(&look.hang_spans(&first, &rest, &row.spans(&style, &marked)), line);
                if !row.has_ending {
                    let margin = margin(None, None, '\\', &FAINT);
                    page.push(&look.hang(&margin, &margin, &FAINT, "No newline at end of file"));
                }
            }
        }
    }
}

impl DiffRow {
    fn spans<'a>(&'a self, style: &'a Style, marked: &'a Style) -> Vec<(&'a Style, &'a str)> {
        let (mut spans, mut at) = (Vec::new(), 0);
        for mark in &self.marks {
            spans.extend([(style, &self.text[at..mark.start]), (marked, &self.text[mark.clone()])]);
            at = mark.end;
        }
        spans.push((style, &self.text[at..]));
        spans
    }
}

/// The guess that git makes for a hunk's header.
fn starts_definition(line: &str) -> bool {
    line.starts_with(|first: char| first.is_alphabetic() || matches!(first, '_' | '$'))
}

fn rows(hunk: &DiffHunk, ending: &str, deadline: Instant) -> Vec<DiffRow> {
    let (mut old, mut new) = (hunk.before.start + 1, hunk.after.start + 1);
    let mut rows = Vec::new();
    for (role, line) in &hunk.lines {
        let text = line.strip_suffix(ending);
        let has_ending = text.is_some();
        rows.push(DiffRow {
            role: *role,
            old,
            new,
            text: text.unwrap_or(line).into(),
            has_ending,
            marks: Marks::new(),
        });
        old += usize::from(*role != DiffLine::Added);
        new += usize::from(*role != DiffLine::Removed);
    }
    for run in rows.split_mut(|row| row.role == DiffLine::Context) {
        let texts: Vec<_> = run.iter().map(|row| row.text.as_str()).collect();
        let (removed, added) = texts.split_at(run.partition_point(|row| row.role == DiffLine::Removed));
        let marks = words::changed(removed, added, deadline);
        run.iter_mut().zip(marks).for_each(|(row, marks)| row.marks = marks);
    }
    rows
}
