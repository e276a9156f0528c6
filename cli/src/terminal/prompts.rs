//! The smallest dialogues: a line of text, one choice, several choices.

use std::io::{self, BufRead, BufReader};

use super::entry::Entry;
use super::frame::Frame;
use super::keys::{Key, Keyboard, POLL};
use super::list::List;
use super::look::{ACCENT, BAD, FAINT, PLAIN, STRONG};
use super::{Tty, screen};
use crate::base::form::Dialogue;
use crate::base::unix::is_readable_within;
use crate::base::words::one_line;

/// How much text is asked for.
#[derive(Clone, Copy)]
enum Extent {
    /// One of several, so what follows Enter is for the next.
    Field,
    Paragraph,
}

/// A [`Dialogue`] at the terminal.
pub struct Prompts<'a> {
    tty: &'a Tty,
}

impl<'a> Prompts<'a> {
    pub fn new(tty: &'a Tty) -> Self {
        Self { tty }
    }

    /// A line, or several if they are pasted at once. `None` after Escape.
    pub fn paragraph(&mut self) -> io::Result<Option<String>> {
        if self.tty.reads_keys() {
            return self.edited(Extent::Paragraph);
        }
        let mut text = self.whole_line()?;
        while Keyboard::new(self.tty).is_in_mid_paste()? {
            text.push('\n');
            text.push_str(&self.whole_line()?);
        }
        Ok(Some(text))
    }

    fn edited(&self, extent: Extent) -> io::Result<Option<String>> {
        let (mut frame, mut entry) = (Frame::new(self.tty), Entry::default());
        loop {
            if !frame.is_behind()? {
                let (rows, focus) = entry.render(self.tty.look());
                frame.draw(&rows, focus)?;
            }
            match (frame.key()?, extent) {
                (Key::Enter, Extent::Paragraph) if frame.keyboard.is_in_mid_paste()? => entry.press(&Key::AltEnter),
                (Key::Enter, _) => break,
                (Key::Escape, Extent::Paragraph) => return frame.erase().map(|()| None),
                (Key::Ctrl('d'), _) if entry.text().is_empty() => return Err(io::ErrorKind::UnexpectedEof.into()),
                (key, _) => entry.press(&key),
            }
        }
        // A copied line usually brings its line feed along.
        let text = entry.text().trim_end_matches('\n');
        frame.erase()?;
        self.echo(text)?;
        Ok(Some(text.into()))
    }

    fn whole_line(&self) -> io::Result<String> {
        self.tty.write("  > ")?;
        // Unlike a read, this wait ends if the question is abandoned.
        while !is_readable_within(self.tty.device(), POLL)? {
            if self.tty.is_abandoned() {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        let mut line = Vec::new();
        // A byte at a time, so that no later line is read and then dropped.
        BufReader::with_capacity(1, self.tty.device()).read_until(b'\n', &mut line)?;
        if line.pop() != Some(b'\n') {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    fn echo(&self, entry: &str) -> io::Result<()> {
        let look = self.tty.look();
        self.tty.write(&look.hang(&look.paint(&FAINT, "  › "), "    ", &ACCENT, entry))
    }

    /// The items for a list that redraws itself, if each fits on a row. Cutting one could hide what it means.
    fn fitted(&self, items: &[String]) -> Option<Vec<String>> {
        let items: Vec<_> = items.iter().map(|item| one_line(item)).collect();
        (self.tty.reads_keys() && !items.is_empty() && items.iter().all(|item| item.len() + 8 < self.tty.look().width))
            .then_some(items)
    }

    /// Lists the items with numbers, and reads numbers until `accept` takes them.
    fn by_number<T>(&mut self, items: &[String], how: &str, accept: impl Fn(Vec<usize>) -> Option<T>) -> io::Result<T> {
        for (index, item) in items.iter().enumerate() {
            self.tty.write(&self.tty.look().hang(&format!("  {:>2}. ", index + 1), "      ", &PLAIN, item))?;
        }
        loop {
            self.tty.write(&format!("  {how}\n"))?;
            let index = |word: &str| word.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < items.len());
            let chosen: Option<Vec<_>> = self.line()?.replace(',', " ").split_whitespace().map(index).collect();
            if let Some(choice) = chosen.and_then(&accept) {
                return Ok(choice);
            }
        }
    }
}

impl Dialogue for Prompts<'_> {
    fn introduce(&mut self, message: &str) -> io::Result<()> {
        self.tty.write(&screen::message(message, self.tty.look()))?;
        self.tty.discard_input()
    }

    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()> {
        let look = self.tty.look();
        let mark = look.paint(&ACCENT, "? ");
        let (name, hint) = (one_line(name), one_line(hint));
        if name.len() + hint.len() + 4 < look.width {
            self.tty.write(&format!("{mark}{}  {}\n", look.paint(&STRONG, &name), look.paint(&FAINT, &hint)))?;
        } else {
            self.tty.write(&(look.hang(&mark, "  ", &STRONG, &name) + &look.hang("  ", "  ", &FAINT, &hint)))?;
        }
        description.map_or(Ok(()), |text| self.tty.write(&look.hang("  ", "  ", &PLAIN, text)))
    }

    fn complain(&mut self, problem: &str) -> io::Result<()> {
        let look = self.tty.look();
        self.tty.write(&look.hang(&look.paint(&BAD, "  ! "), "    ", &BAD, problem))
    }

    fn line(&mut self) -> io::Result<String> {
        if self.tty.reads_keys() {
            self.edited(Extent::Field).map(Option::unwrap_or_default)
        } else {
            self.whole_line()
        }
    }

    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize> {
        let Some(fitted) = self.fitted(items) else {
            let accept = |chosen: Vec<usize>| if chosen.len() > 1 { None } else { chosen.first().copied().or(default) };
            return self.by_number(items, "Type one number.", accept);
        };
        let chosen = List::choose(self.tty, &fitted, default)?;
        self.echo(&fitted[chosen])?;
        Ok(chosen)
    }

    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>> {
        let Some(fitted) = self.fitted(items) else {
            let default = || (0..items.len()).filter(|index| checked[*index]).collect();
            let accept = |chosen: Vec<usize>| Some(if chosen.is_empty() { default() } else { chosen });
            return self.by_number(items, "Type any numbers, with spaces between them.", accept);
        };
        let chosen = List::choose_many(self.tty, &fitted, checked)?;
        self.echo(&chosen.iter().map(|index| fitted[*index].as_str()).collect::<Vec<_>>().join(", "))?;
        Ok(chosen)
    }
}
