//! Rows at the end of the output that are drawn again after each key.

use std::io;
use std::time::Duration;

use super::Tty;
use super::keys::{Key, Keyboard};
use super::tty::{HIDE_CURSOR, SHOW_CURSOR};

/// The row that must stay in the window, and the column of the cursor if it shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Focus {
    pub row: usize,
    pub column: Option<usize>,
}

pub struct Frame<'a> {
    tty: &'a Tty,
    pub keyboard: Keyboard<'a>,
    /// How far below the first row the cursor stands, once something is drawn.
    cursor_row: Option<usize>,
}

impl<'a> Frame<'a> {
    pub fn new(tty: &'a Tty) -> Self {
        Self { tty, keyboard: Keyboard::new(tty), cursor_row: None }
    }

    /// Whether to leave the drawing until the keys that are waiting have been taken, as in a long paste.
    pub fn is_behind(&self) -> io::Result<bool> {
        Ok(self.cursor_row.is_some() && self.keyboard.has_more_within(Duration::ZERO)?)
    }

    /// Replaces what was drawn before. Rows are cut to the window, since one that wrapped could not be erased.
    pub fn draw(&mut self, rows: &[String], focus: Focus) -> io::Result<()> {
        let (height, look) = (self.tty.size().0, self.tty.look());
        let top = (focus.row + 1).saturating_sub(height);
        let shown: Vec<_> = rows.iter().skip(top).take(height).map(|row| look.cut(row)).collect();
        // A hidden cursor waits on the first row, the one place that is still known after a resize rewraps the rest.
        let row = focus.column.map_or(0, |_| focus.row - top);
        let mut text = format!("{HIDE_CURSOR}{}{}", self.erasure(), shown.join("\n"));
        text += &up(shown.len().saturating_sub(row + 1));
        if let Some(column) = focus.column {
            text += &format!("\x1b[{}G{SHOW_CURSOR}", column + 1);
        }
        self.cursor_row = Some(row);
        self.tty.write(&text)
    }

    /// The next key. Ctrl-Z is dealt with here.
    pub fn key(&mut self) -> io::Result<Key> {
        match self.keyboard.next()? {
            Key::Ctrl('z') => self.erase().and_then(|()| self.tty.suspend()).map(|()| Key::Redraw),
            key => Ok(key),
        }
    }

    pub fn erase(&mut self) -> io::Result<()> {
        let erasure = self.erasure();
        self.tty.write(&(erasure + SHOW_CURSOR))
    }

    /// Erasing from the top left corner would make tmux keep a copy of the window, so the first row goes by itself.
    fn erasure(&mut self) -> String {
        self.cursor_row.take().map(|row| format!("{}\x1b[2K\x1b[C\x1b[J\r", up(row))).unwrap_or_default()
    }
}

fn up(rows: usize) -> String {
    if rows == 0 { "\r".into() } else { format!("\r\x1b[{rows}A") }
}
