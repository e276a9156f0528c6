//! Shows a review a window at a time. Nothing is approved here.

mod footer;
mod progress;
#[cfg(test)]
mod tests;
mod view;
mod viewport;

use std::io;
use std::time::Duration;

pub use self::progress::Progress;
use self::view::{Step, View};
use super::Tty;
use super::keys::{Key, Keyboard};
use super::prompts::Prompts;
use super::screen::{Page, Screen};
use super::tty::{HIDE_CURSOR, SHOW_CURSOR};
use crate::base::form::Dialogue;

/// How often the pager looks for syntax colours that were not ready when it drew.
const COLOUR_POLL: Duration = Duration::from_millis(3);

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

    /// Takes the whole window until the person leaves. Gives the new draft if they drop a part or put one back.
    pub fn show(&mut self, progress: &mut Progress) -> io::Result<Option<String>> {
        let (tty, highlighter) = (self.tty, self.screen.highlighter());
        let view = self.view.get_or_insert_with(|| View::new(self.screen, tty.look(), tty.size().0, progress));
        let mut keyboard = Keyboard::new(tty);
        tty.discard_input()?;
        tty.use_full_screen(true)?;
        loop {
            view.fit(tty.look(), tty.size().0, &progress.comments);
            if !keyboard.has_more_within(Duration::ZERO)? {
                draw(tty, view)?;
            }
            let key = loop {
                if !highlighter.is_busy() {
                    break keyboard.next()?;
                } else if let Some(key) = keyboard.next_within(COLOUR_POLL)? {
                    break key;
                } else if highlighter.receive(Duration::ZERO) {
                    break Key::Redraw;
                }
            };
            let key = match key {
                Key::Ctrl('z') => tty.suspend().map(|()| Key::Redraw)?,
                Key::Enter if view.is_commenting() && keyboard.is_in_mid_paste()? => Key::AltEnter,
                key => key,
            };
            match view.press(&key, progress) {
                Step::Stay => {}
                Step::Leave => return tty.use_full_screen(false).map(|()| None),
                Step::Replace(draft) => return tty.use_full_screen(false).map(|()| Some(draft)),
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
    let mut shown = 0;
    tty.discard_input()?;
    loop {
        let end = page.height().min(shown + tty.size().0.saturating_sub(2).max(1));
        tty.write(&page.rows(shown..end).iter().map(|row| format!("{row}\n")).collect::<String>())?;
        shown = end;
        if shown == page.height() {
            return Ok(true);
        }
        tty.write(&(tty.look().cut(&format!("Enter: more, q: decide ({} rows left)", page.height() - shown)) + "\n"))?;
        if Prompts::new(tty).line()?.trim().eq_ignore_ascii_case("q") {
            return Ok(false);
        }
    }
}
