//! What the pager shows and what each key does to it, with no terminal.

use std::ops::RangeInclusive;

use super::viewport::Viewport;
use crate::base::words::counted;
use crate::terminal::comments::{Comments, Line, place};
use crate::terminal::entry::Entry;
use crate::terminal::frame::Focus;
use crate::terminal::keys::Key;
use crate::terminal::look::{ACCENT, FAINT, Look, WARY};
use crate::terminal::screen::{Page, Screen};

const HELP: [(&str, &str); 9] = [
    ("↑ ↓  j k", "a line"),
    ("Space  b", "a page; d and u for half"),
    ("g  G", "the start, the end"),
    ("Tab  ⇧Tab", "the next file or section, the previous; also ] and ["),
    ("/  n  N", "search, the next match, the previous"),
    ("c", "comment on this line, or change its comment"),
    ("v", "select lines from here, to comment on them together"),
    ("Alt-Enter", "a new line in a comment"),
    ("q", "go to the decision"),
];

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Stay,
    Leave,
}

/// What stands under the page.
enum Mode {
    Reading,
    /// Until the next key.
    Notice(&'static str),
    Help,
    Searching(Entry),
    Commenting(Vec<Line>, Entry),
}

pub struct View<'a> {
    screen: &'a Screen<'a>,
    look: Look,
    height: usize,
    page: Page,
    viewport: Viewport,
    mode: Mode,
    /// The row at which a selection began.
    anchor: Option<usize>,
    /// In lower case.
    sought: String,
    comment_count: usize,
}

impl<'a> View<'a> {
    pub fn new(screen: &'a Screen<'a>, look: Look, height: usize) -> Self {
        let (page, viewport, mode) = (screen.page(beside_the_cursor(look)), Viewport::default(), Mode::Reading);
        let mut view =
            Self { screen, look, height, page, viewport, mode, anchor: None, sought: String::new(), comment_count: 0 };
        view.place_cursor(0);
        view
    }

    pub fn is_commenting(&self) -> bool {
        matches!(self.mode, Mode::Commenting(..))
    }

    /// Follows the size of the window.
    pub fn fit(&mut self, look: Look, height: usize, comments: &Comments) {
        let is_rewrapped = look.width != self.look.width;
        (self.look, self.height) = (look, height);
        if is_rewrapped { self.lay_out(comments) } else { self.place_cursor(self.viewport.cursor()) }
    }

    pub fn press(&mut self, key: &Key, comments: &mut Comments) -> Step {
        if *key == Key::Redraw {
            return Step::Stay;
        }
        match (std::mem::replace(&mut self.mode, Mode::Reading), key) {
            (Mode::Reading | Mode::Notice(_), _) => return self.read(key, comments),
            (Mode::Help, _) | (_, Key::Escape) => {}
            (Mode::Searching(entry), Key::Enter) => {
                self.sought = entry.text().to_lowercase();
                self.find(true);
            }
            (Mode::Commenting(lines, entry), Key::Enter) => {
                comments.set(lines, entry.text());
                self.lay_out(comments);
            }
            (mut mode, _) => {
                if let Mode::Searching(entry) | Mode::Commenting(_, entry) = &mut mode {
                    entry.press(key);
                }
                self.mode = mode;
            }
        }
        Step::Stay
    }

    /// Every row of the window.
    pub fn render(&self) -> (Vec<String>, Focus) {
        let (footer, focus) = self.footer();
        let mut rows: Vec<_> = self.viewport.rows().map(|index| self.row(index)).collect();
        rows.resize(self.height.saturating_sub(footer.len()), String::new());
        let focus = Focus { row: rows.len() + focus.row, ..focus };
        (rows.iter().chain(&footer).take(self.height).map(|row| self.look.cut(row)).collect(), focus)
    }

    fn read(&mut self, key: &Key, comments: &Comments) -> Step {
        let (cursor, page) = (self.viewport.cursor(), self.viewport.height().cast_signed());
        match key {
            Key::Escape if self.anchor.is_some() => self.anchor = None,
            Key::Char('q' | 'Q') | Key::Escape => return Step::Leave,
            Key::Char(' ') if self.viewport.shows_the_end() => return Step::Leave,
            Key::Down | Key::Enter | Key::Char('j') | Key::Ctrl('n') => self.viewport.move_to(cursor + 1),
            Key::Up | Key::Char('k') | Key::Ctrl('p') => self.viewport.move_to(cursor.saturating_sub(1)),
            Key::PageDown | Key::Char(' ' | 'f') | Key::Ctrl('f') => self.viewport.scroll(page),
            Key::PageUp | Key::Char('b') | Key::Ctrl('b') => self.viewport.scroll(-page),
            Key::Char('d') | Key::Ctrl('d') => self.viewport.scroll((page + 1) / 2),
            Key::Char('u') | Key::Ctrl('u') => self.viewport.scroll(-(page + 1) / 2),
            Key::Home | Key::Char('g') => self.viewport.move_to(0),
            Key::End | Key::Char('G') => self.viewport.move_to(usize::MAX),
            Key::Tab | Key::Char(']') => self.next_section(true),
            Key::BackTab | Key::Char('[') => self.next_section(false),
            Key::Char(letter @ ('n' | 'N')) => self.find(*letter == 'n'),
            Key::Char('/') => self.mode = Mode::Searching(Entry::default()),
            Key::Char('v' | 'V') => self.anchor = self.anchor.xor(Some(cursor)),
            Key::Char('c') => self.mode = self.comment(comments),
            Key::Char('?' | 'h') => self.mode = Mode::Help,
            Key::Char(_) => self.mode = Mode::Notice("Press q to go to the decision, or ? for the keys."),
            _ => {}
        }
        Step::Stay
    }

    fn next_section(&mut self, forward: bool) {
        let (cursor, mut starts) = (self.viewport.cursor(), self.page.sections.iter().map(|section| section.row));
        let start = if forward { starts.find(|row| *row > cursor) } else { starts.rfind(|row| *row < cursor) };
        self.viewport.jump_to(start.unwrap_or(if forward { self.page.rows.len() } else { 0 }), 0);
    }

    /// Goes round the end. With nothing to look for it goes by sections, as delta does.
    fn find(&mut self, forward: bool) {
        if self.sought.is_empty() {
            return self.next_section(forward);
        }
        let (rows, cursor) = (&self.page.rows, self.viewport.cursor());
        let holds = |text: &str| text.to_lowercase().contains(&self.sought);
        let matches = |index: &usize| match &rows[*index].line {
            // The whole line is searched, since a match may be wrapped.
            Some(line) => (*index == 0 || rows[index - 1].block != rows[*index].block) && holds(&line.text),
            None => holds(&console::strip_ansi_codes(&rows[*index].text)),
        };
        let found = match forward {
            true => (cursor + 1..rows.len()).chain(0..=cursor).find(matches),
            false => (cursor..rows.len()).chain(0..cursor).rfind(matches),
        };
        match found {
            Some(row) => self.viewport.jump_to(row, self.viewport.height() / 3),
            None => self.mode = Mode::Notice("Not found."),
        }
    }

    fn selection(&self) -> RangeInclusive<usize> {
        let cursor = self.viewport.cursor();
        let anchor = self.anchor.unwrap_or(cursor);
        anchor.min(cursor)..=anchor.max(cursor)
    }

    fn comment(&self, comments: &Comments) -> Mode {
        if !self.screen.review.can_revise {
            return Mode::Notice("This is the agent's last draft, so it takes no comments.");
        }
        let selected = self.page.rows.get(self.selection()).unwrap_or_default();
        let mut lines: Vec<_> = selected.iter().filter_map(|row| row.line.as_deref().cloned()).collect();
        lines.dedup();
        let Some(last) = lines.last().filter(|last| lines.iter().all(|line| line.file == last.file)) else {
            return Mode::Notice("A comment is about lines of the Plan, or of one file's diff.");
        };
        match comments.ending_on(last) {
            Some(old) if self.anchor.is_none() => Mode::Commenting(old.lines.clone(), Entry::holding(&old.text)),
            old => Mode::Commenting(lines, Entry::holding(old.map_or("", |old| &old.text))),
        }
    }

    /// Renders the page again, and keeps the cursor on the same text.
    fn lay_out(&mut self, comments: &Comments) {
        let block = self.page.rows.get(self.viewport.cursor()).map_or(0, |row| row.block);
        self.page = self.screen.page(beside_the_cursor(self.look)).with(comments);
        (self.anchor, self.comment_count) = (None, comments.count());
        self.place_cursor(self.page.rows.partition_point(|row| row.block < block));
    }

    fn place_cursor(&mut self, row: usize) {
        self.viewport.resize(self.height.saturating_sub(self.footer().0.len()), self.page.rows.len(), row);
    }

    fn row(&self, index: usize) -> String {
        let mark = match index == self.viewport.cursor() {
            true => "❯",
            false if self.selection().contains(&index) => "▌",
            false => " ",
        };
        self.look.paint(&ACCENT.bold(), mark) + &self.page.rows[index].text
    }

    /// It leaves at least a row for the page.
    fn footer(&self) -> (Vec<String>, Focus) {
        let (look, room) = (self.look, self.height.saturating_sub(1).max(1));
        let under = |title: &str, hint: &str, entry: &Entry| {
            let (rows, focus) = entry.render(look);
            let shown = (room / 2).max(1);
            let top = (focus.row + 1).saturating_sub(shown);
            let rows = [look.rule(title, hint, look.width)].into_iter().chain(rows.into_iter().skip(top).take(shown));
            (rows.collect(), Focus { row: focus.row - top + 1, ..focus })
        };
        let (mut rows, focus): (Vec<_>, _) = match &self.mode {
            Mode::Searching(entry) => under("Search", "", entry),
            Mode::Commenting(lines, entry) => {
                under("Comment", &format!("Enter saves, Esc cancels · {}", place(lines)), entry)
            }
            Mode::Help => {
                let keys = HELP.map(|(key, does)| format!(" {} {does}", look.paint(&ACCENT, &format!("{key:11}"))));
                ([look.rule("Keys", "", look.width)].into_iter().chain(keys).collect(), Focus::default())
            }
            Mode::Notice(notice) => (self.status(look.paint(&WARY, notice)), Focus::default()),
            Mode::Reading => (self.status(self.keys()), Focus::default()),
        };
        rows.truncate(room);
        (rows, focus)
    }

    /// Where the cursor is, the summary, and `last`.
    fn status(&self, last: String) -> Vec<String> {
        let section = self.page.sections.iter().rfind(|section| section.row <= self.viewport.cursor());
        let mut position = match self.viewport.shows_the_end() {
            true => "end".to_owned(),
            false => format!("{}%", self.viewport.rows().end * 100 / self.page.rows.len().max(1)),
        };
        if self.comment_count > 0 {
            position += &format!(" · {}", counted(self.comment_count, "comment"));
        }
        let mut rows = vec![self.look.rule(&position, section.map_or("", |section| &section.title), self.look.width)];
        let summary = self.screen.summary(self.look);
        if summary.len() * 6 <= self.height {
            rows.extend(summary);
        }
        rows.push(last);
        rows
    }

    fn keys(&self) -> String {
        let keys: &[_] = match self.anchor {
            Some(_) => &[("↑↓", "select"), ("c", "comment on these lines"), ("Esc", "cancel")],
            None => &[
                ("q", "decide"),
                ("?", "keys"),
                ("Space", "page"),
                ("Tab", "next file"),
                ("c", "comment"),
                ("/", "search"),
            ],
        };
        let keys = keys
            .iter()
            .map(|(key, does)| format!("{} {}", self.look.paint(&ACCENT, key), self.look.paint(&FAINT, does)));
        keys.collect::<Vec<_>>().join("   ")
    }
}

/// The first column is the cursor's.
fn beside_the_cursor(look: Look) -> Look {
    Look { width: look.width.saturating_sub(1), ..look }
}
