//! What the pager shows and what each key does to it, with no terminal.

use std::ops::RangeInclusive;

use xmd_actors::questions::Part;

use super::footer;
use super::progress::{Progress, Reopening};
use super::viewport::Viewport;
use crate::base::words::counted;
use crate::terminal::comments::{Comments, Line, place};
use crate::terminal::entry::Entry;
use crate::terminal::frame::Focus;
use crate::terminal::keys::Key;
use crate::terminal::look::{ACCENT, Look, WARY};
use crate::terminal::screen::{Page, Position, SINCE_THE_LAST_REVIEW, Screen, Showing};

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Stay,
    Leave,
    /// This text is to be reviewed in place of the draft.
    Replace(String),
}

/// What stands under the page.
enum Mode {
    Reading,
    /// Until the next key.
    Notice(String),
    Help,
    Searching(Entry),
    Commenting(Vec<Line>, Entry),
}

pub struct View<'a> {
    screen: &'a Screen<'a>,
    look: Look,
    height: usize,
    showing: Showing,
    page: Page<'a>,
    /// Where the cursor was on the page that is not shown: the source, or the diffs.
    other_position: Option<Position>,
    viewport: Viewport,
    mode: Mode,
    /// The row at which a selection began.
    anchor: Option<usize>,
    /// In lower case.
    sought: String,
    comment_count: usize,
}

impl<'a> View<'a> {
    pub fn new(screen: &'a Screen<'a>, look: Look, height: usize, progress: &mut Progress) -> Self {
        let reopening = progress.reopening.take();
        let showing = Showing { source: false, sides: reopening.as_ref().map(|it| it.sides).unwrap_or_default() };
        let mut view = Self {
            screen,
            look,
            height,
            showing,
            page: screen.page(beside_the_cursor(look), showing).with(&progress.comments),
            other_position: None,
            viewport: Viewport::default(),
            mode: Mode::Reading,
            anchor: None,
            sought: String::new(),
            comment_count: progress.comments.count(),
        };
        let revision = view.page.sections.iter().find(|section| section.title == SINCE_THE_LAST_REVIEW);
        let mut row = revision.map_or(0, |section| view.page.blocks[section.block].rows.start);
        if let Some(Reopening { position, notice, .. }) = reopening {
            (row, view.mode) = (view.page.row_at(position), Mode::Notice(notice));
        }
        view.place_cursor(0);
        view.viewport.jump_to(row, view.viewport.height() / 3);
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

    pub fn press(&mut self, key: &Key, progress: &mut Progress) -> Step {
        if *key == Key::Redraw {
            return Step::Stay;
        }
        match (std::mem::replace(&mut self.mode, Mode::Reading), key) {
            (Mode::Reading | Mode::Notice(_), _) => return self.read(key, progress),
            (Mode::Help, _) | (_, Key::Escape) => {}
            (Mode::Searching(entry), Key::Enter) => {
                self.sought = entry.text().to_lowercase();
                self.find(true);
            }
            (Mode::Commenting(lines, entry), Key::Enter) => {
                progress.comments.set(lines, entry.text());
                self.lay_out(&progress.comments);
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
        let shown = self.viewport.rows().zip(self.page.rows(self.viewport.rows()));
        let mut rows: Vec<_> = shown.map(|(index, row)| self.mark(index) + &row).collect();
        rows.resize(self.height.saturating_sub(footer.len()), String::new());
        let focus = Focus { row: rows.len() + focus.row, ..focus };
        (rows.iter().chain(&footer).take(self.height).map(|row| self.look.cut(row)).collect(), focus)
    }

    fn read(&mut self, key: &Key, progress: &mut Progress) -> Step {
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
            Key::Char('c') => self.mode = self.comment(&progress.comments),
            Key::Char(letter @ ('x' | 'X')) => {
                let dropped = self.drop(*letter == 'X', progress);
                return self.replace(dropped);
            }
            Key::Char('z') => return self.replace(progress.put_back(self.showing.sides)),
            Key::Char('s') => self.switch_page(&progress.comments),
            Key::Char('w') => {
                self.showing.sides = self.showing.sides.other(self.page.look);
                self.lay_out(&progress.comments);
            }
            Key::Char('?' | 'h') => self.mode = Mode::Help,
            Key::Char(_) => self.mode = Mode::Notice("Press q to go to the decision, or ? for the keys.".into()),
            _ => {}
        }
        Step::Stay
    }

    fn drop(&self, whole_file: bool, progress: &mut Progress) -> Result<String, String> {
        let (blocks, block) = (&self.page.blocks, self.cursor_block());
        let shown = blocks.get(block).and_then(|block| block.part.as_deref());
        let shown = shown.ok_or("To drop a hunk or a file, go to its diff in the Plan.")?;
        let part = if whole_file { Part::file(&shown.path) } else { shown.clone() };
        let goes = |other: &Part| other.path == part.path && (part.line.is_none() || other.line == part.line);
        let first = blocks[..block].iter().rposition(|above| !above.part.as_deref().is_some_and(goes));
        let position = self.page.position_of(first.map_or(0, |above| above + 1));
        progress.drop(self.screen.review, part, position, self.showing.sides)
    }

    fn replace(&mut self, draft: Result<String, String>) -> Step {
        match draft {
            Ok(draft) => return Step::Replace(draft),
            Err(why) => self.mode = Mode::Notice(why),
        }
        Step::Stay
    }

    fn switch_page(&mut self, comments: &Comments) {
        let position = self.other_position.replace(self.page.position_of(self.cursor_block()));
        self.showing.source ^= true;
        self.lay_out(comments);
        self.viewport.jump_to(position.map_or(0, |it| self.page.row_at(it)), self.viewport.height() / 3);
    }

    fn cursor_block(&self) -> usize {
        self.page.block_at(self.viewport.cursor())
    }

    fn next_section(&mut self, forward: bool) {
        let mut starts = self.page.sections.iter().map(|section| self.page.blocks[section.block].rows.start);
        let cursor = self.viewport.cursor();
        let start = if forward { starts.find(|row| *row > cursor) } else { starts.rfind(|row| *row < cursor) };
        self.viewport.jump_to(start.unwrap_or(if forward { self.page.height() } else { 0 }), 0);
    }

    /// Goes round the end. With nothing to look for it goes by sections, as delta does.
    fn find(&mut self, forward: bool) {
        if self.sought.is_empty() {
            return self.next_section(forward);
        }
        let (blocks, cursor) = (&self.page.blocks, self.cursor_block());
        let holds = |text: &str| text.to_lowercase().contains(&self.sought);
        // The whole line is searched, since a match may be wrapped.
        let matches = |index: &usize| match &blocks[*index].lines()[..] {
            [] => holds(&console::strip_ansi_codes(&blocks[*index].text())),
            lines => lines.iter().any(|line| holds(&line.text)),
        };
        let found = match forward {
            true => (cursor + 1..blocks.len()).chain(0..=cursor).find(matches),
            false => (cursor..blocks.len()).chain(0..cursor).rfind(matches),
        };
        match found {
            Some(block) => self.viewport.jump_to(blocks[block].rows.start, self.viewport.height() / 3),
            None => self.mode = Mode::Notice("Not found.".into()),
        }
    }

    fn selection(&self) -> RangeInclusive<usize> {
        let cursor = self.viewport.cursor();
        let anchor = self.anchor.unwrap_or(cursor);
        anchor.min(cursor)..=anchor.max(cursor)
    }

    fn comment(&self, comments: &Comments) -> Mode {
        if !self.screen.review.can_revise {
            return Mode::Notice("This is the agent's last draft, so it takes no comments.".into());
        }
        let (first, last) = self.selection().into_inner();
        let selected = self.page.blocks.get(self.page.block_at(first)..=self.page.block_at(last)).unwrap_or_default();
        let lines: Vec<_> = selected.iter().flat_map(|block| block.lines()).collect();
        let Some(last) = lines.last().filter(|last| lines.iter().all(|line| line.file == last.file)) else {
            return Mode::Notice("A comment is about lines of the Plan, or of one file's diff.".into());
        };
        // Of two lines side by side, either may have been given a comment while they stood one above the other.
        let old =
            if self.anchor.is_none() { lines.iter().rev().find_map(|line| comments.ending_on(line)) } else { None };
        match old.or_else(|| comments.ending_on(last)) {
            Some(old) if self.anchor.is_none() => Mode::Commenting(old.lines.clone(), Entry::holding(&old.text)),
            old => Mode::Commenting(lines, Entry::holding(old.map_or("", |old| &old.text))),
        }
    }

    /// Renders the page again, and keeps the cursor on the same text.
    fn lay_out(&mut self, comments: &Comments) {
        let position = self.page.position_of(self.cursor_block());
        self.page = self.screen.page(beside_the_cursor(self.look), self.showing).with(comments);
        (self.anchor, self.comment_count) = (None, comments.count());
        self.place_cursor(self.page.row_at(position));
    }

    fn place_cursor(&mut self, row: usize) {
        self.viewport.resize(self.height.saturating_sub(self.footer().0.len()), self.page.height(), row);
    }

    fn mark(&self, row: usize) -> String {
        let mark = match row == self.viewport.cursor() {
            true => "❯",
            false if self.selection().contains(&row) => "▌",
            false => " ",
        };
        self.look.paint(&ACCENT.bold(), mark)
    }

    /// It leaves at least a row for the page.
    fn footer(&self) -> (Vec<String>, Focus) {
        let (look, room) = (self.look, self.height.saturating_sub(1).max(1));
        let typing = |title, hint: &str, entry| footer::typing(title, hint, entry, look, (room / 2).max(1));
        let (mut rows, focus) = match &self.mode {
            Mode::Searching(entry) => typing("Search", "", entry),
            Mode::Commenting(lines, entry) => {
                typing("Comment", &format!("Enter saves, Esc cancels · {}", place(lines)), entry)
            }
            Mode::Help => (footer::help(look), Focus::default()),
            Mode::Notice(_) | Mode::Reading => (self.status(), Focus::default()),
        };
        rows.truncate(room);
        (rows, focus)
    }

    /// Where the cursor is, the summary, any notice, and the main keys.
    fn status(&self) -> Vec<String> {
        let look = self.look;
        let section = self.page.sections.iter().rfind(|section| section.block <= self.cursor_block());
        let mut position = match self.viewport.shows_the_end() {
            true => "end".to_owned(),
            false => format!("{}%", self.viewport.rows().end * 100 / self.page.height().max(1)),
        };
        if self.comment_count > 0 {
            position += &format!(" · {}", counted(self.comment_count, "comment"));
        }
        if let Some(directory) = &self.screen.directory {
            position += &format!(" · in {directory}");
        }
        let mut rows = vec![look.rule(&position, section.map_or("", |section| &section.title), look.width)];
        let summary = self.screen.summary(look);
        if summary.len() * 6 <= self.height {
            rows.extend(summary);
        }
        if let Mode::Notice(notice) = &self.mode {
            rows.extend(look.hang(&look.paint(&WARY, "! "), "  ", &WARY, notice).lines().map(String::from));
        }
        let keys = match self.anchor {
            Some(_) => footer::WHILE_SELECTING,
            None if self.showing.source => footer::IN_THE_SOURCE,
            None => footer::WHILE_READING,
        };
        rows.push(footer::keys(keys, look));
        rows
    }
}

/// The first column is the cursor's.
fn beside_the_cursor(look: Look) -> Look {
    Look { width: look.width.saturating_sub(1), ..look }
}
