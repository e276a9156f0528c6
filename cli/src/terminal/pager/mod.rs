//! Shows a review a window at a time. Nothing is decided here.

#[cfg(test)]
mod tests;
mod view;
mod viewport;

use std::io;
use std::time::Duration;

use self::view::{Step, View};
use super::Tty;
use super::comments::Comments;
use super::keys::{Key, Keyboard};
use super::prompts::Prompts;
use super::screen::{Page, Screen};
use super::tty::{HIDE_CURSOR, SHOW_CURSOR};
use crate::base::form::Dialogue;

/// It keeps its place from one showing to the next.
pub struct Pager<'a> {
    tty: &'a Tty,
    screen: &'a Screen<'a>,
    view: Option<View<'a>>,
}

impl<'a> Pager<'a> {
    pub fn new(tty: &'a Tty, screen: &'a Screen<'a>) -> Self {
        Self { tty, screen, view: None }
    }

    /// Takes the whole window until the person leaves.
    pub fn show(&mut self, comments: &mut Comments) -> io::Result<()> {
        let tty = self.tty;
        let view = self.view.get_or_insert_with(|| View::new(self.screen, tty.look(), tty.size().0));
        let mut keyboard = Keyboard::new(tty);
        tty.discard_input()?;
        tty.use_full_screen(true)?;
        loop {
            view.fit(tty.look(), tty.size().0, comments);
            if !keyboard.has_more_within(Duration::ZERO)? {
                draw(tty, view)?;
            }
            let key = match keyboard.next()? {
                Key::Ctrl('z') => tty.suspend().map(|()| Key::Redraw)?,
                Key::Enter if view.is_commenting() && keyboard.is_in_mid_paste()? => Key::AltEnter,
                key => key,
            };
            if view.press(&key, comments) == Step::Leave {
                return tty.use_full_screen(false);
            }
        }
    }
}

fn draw(tty: &Tty, view: &View) -> io::Result<()> {
    let (rows, focus) = view.render();
    let mut text = HIDE_CURSOR.to_owned();
    for (index, row) in rows.iter().enumerate() {
        // Erasing after a full row would take its last character too.
        text += &format!("\x1b[{};1H\x1b[2K{row}", index + 1);
    }
    if let Some(column) = focus.column {
        text += &format!("\x1b[{};{}H{SHOW_CURSOR}", focus.row + 1, column + 1);
    }
    tty.write(&text)
}

/// For a terminal that cannot redraw: prints a window's worth, and waits for Enter. False if the rest is skipped.
pub fn by_lines(tty: &Tty, page: &Page) -> io::Result<bool> {
    let mut rest = &page.rows[..];
    tty.discard_input()?;
    loop {
        let (shown, later) = rest.split_at(rest.len().min(tty.size().0.saturating_sub(2).max(1)));
        tty.write(&shown.iter().map(|row| format!("{}\n", row.text)).collect::<String>())?;
        rest = later;
        if rest.is_empty() {
            return Ok(true);
        }
        tty.write(&(tty.look().cut(&format!("Enter: more, q: decide ({} rows left)", rest.len())) + "\n"))?;
        if Prompts::new(tty).line()?.trim().eq_ignore_ascii_case("q") {
            return Ok(false);
        }
    }
}
