//! The smallest dialogues: a line of text, one choice, several choices.

use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::time::Duration;

use dialoguer::theme::Theme;
use dialoguer::{Input, MultiSelect, Select};

use super::look::{ACCENT, BAD, FAINT, Look, PLAIN, STRONG, colour_wanted, one_line};
use super::{Tty, screen};
use crate::unix::is_readable_within;

/// Nobody types this soon after Enter, so whatever comes was pasted with it.
const PASTE_GAP: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_millis(100);

/// What a form needs of a person. All text is untrusted.
pub trait Dialogue {
    /// Shows the question itself.
    fn introduce(&mut self, message: &str) -> io::Result<()>;
    /// Names what is asked for next.
    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()>;
    /// Says what was wrong with the last entry.
    fn complain(&mut self, problem: &str) -> io::Result<()>;
    fn line(&mut self) -> io::Result<String>;
    /// Without a `default`, a bare Enter chooses nothing.
    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize>;
    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>>;
}

/// A [`Dialogue`] at the terminal.
pub struct Prompts<'a> {
    tty: &'a Tty,
}

impl<'a> Prompts<'a> {
    pub fn new(tty: &'a Tty) -> Self {
        Self { tty }
    }

    /// Measured each time, since the window may have been resized.
    pub fn look(&self) -> Look {
        Look { colour: colour_wanted(), width: self.tty.term().size().1.into() }
    }

    pub fn write(&self, rendered: &str) -> io::Result<()> {
        if self.tty.is_abandoned() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.tty.term().write_str(rendered)
    }

    /// A line, or several if they are pasted at once.
    pub fn paragraph(&mut self) -> io::Result<String> {
        let mut text = self.line()?;
        while is_readable_within(self.tty.device(), PASTE_GAP)? {
            text.push('\n');
            text.push_str(&self.line()?);
        }
        Ok(text)
    }

    /// Waits for the person to start typing. Unlike a read, this ends if the question is abandoned.
    fn prompt(&self, mark: &str) -> io::Result<()> {
        self.write(mark)?;
        while !is_readable_within(self.tty.device(), POLL)? {
            if self.tty.is_abandoned() {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        Ok(())
    }

    fn whole_line(&self) -> io::Result<String> {
        self.prompt("  > ")?;
        let mut line = Vec::new();
        // A byte at a time, so that no later line is read and then dropped.
        BufReader::with_capacity(1, self.tty.device()).read_until(b'\n', &mut line)?;
        if line.pop() != Some(b'\n') {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    fn echo(&self, entry: &str) -> io::Result<()> {
        let look = self.look();
        self.write(&look.hang(&look.paint(&FAINT, "  › "), "    ", &ACCENT, entry))
    }

    /// The items for a list that redraws itself, if each fits on a row. Cutting one could hide what it means.
    fn fitted(&self, items: &[String]) -> Option<Vec<String>> {
        let items: Vec<_> = items.iter().map(|item| one_line(item)).collect();
        (self.tty.reads_keys() && items.iter().all(|item| item.len() + 8 < self.look().width)).then_some(items)
    }

    /// Lists the items with numbers, and reads numbers until `accept` takes them.
    fn by_number<T>(&mut self, items: &[String], how: &str, accept: impl Fn(Vec<usize>) -> Option<T>) -> io::Result<T> {
        for (index, item) in items.iter().enumerate() {
            self.write(&self.look().hang(&format!("  {:>2}. ", index + 1), "      ", &PLAIN, item))?;
        }
        loop {
            self.write(&format!("  {how}\n"))?;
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
        self.write(&screen::message(message, self.look()))?;
        self.tty.discard_input()
    }

    fn label(&mut self, name: &str, hint: &str, description: Option<&str>) -> io::Result<()> {
        let look = self.look();
        let mark = look.paint(&ACCENT, "? ");
        let (name, hint) = (one_line(name), one_line(hint));
        if name.len() + hint.len() + 4 < look.width {
            self.write(&format!("{mark}{}  {}\n", look.paint(&STRONG, &name), look.paint(&FAINT, &hint)))?;
        } else {
            self.write(&(look.hang(&mark, "  ", &STRONG, &name) + &look.hang("  ", "  ", &FAINT, &hint)))?;
        }
        description.map_or(Ok(()), |text| self.write(&look.hang("  ", "  ", &PLAIN, text)))
    }

    fn complain(&mut self, problem: &str) -> io::Result<()> {
        let look = self.look();
        self.write(&look.hang(&look.paint(&BAD, "  ! "), "    ", &BAD, problem))
    }

    fn line(&mut self) -> io::Result<String> {
        if !self.tty.reads_keys() {
            return self.whole_line();
        }
        let (look, term) = (self.look(), self.tty.term());
        self.prompt(&look.paint(&ACCENT, "  › "))?;
        term.clear_line()?;
        let entry: String = Input::with_theme(&look).allow_empty(true).report(false).interact_text_on(term)?;
        // dialoguer clears only the last row of an entry that wrapped.
        term.move_cursor_up((console::measure_text_width(&entry) + 3) / look.width)?;
        term.clear_to_end_of_screen()?;
        self.echo(&entry)?;
        Ok(entry)
    }

    fn choose(&mut self, items: &[String], default: Option<usize>) -> io::Result<usize> {
        let Some(fitted) = self.fitted(items) else {
            let accept = |chosen: Vec<usize>| if chosen.len() > 1 { None } else { chosen.first().copied().or(default) };
            return self.by_number(items, "Type one number.", accept);
        };
        let look = self.look();
        let list = Select::with_theme(&look).with_prompt("↑↓ to move, Enter to choose").items(&fitted).report(false);
        let chosen = default.into_iter().fold(list, Select::default).interact_on(self.tty.term())?;
        self.echo(&fitted[chosen])?;
        Ok(chosen)
    }

    fn choose_many(&mut self, items: &[String], checked: &[bool]) -> io::Result<Vec<usize>> {
        let Some(fitted) = self.fitted(items) else {
            let default = || (0..items.len()).filter(|index| checked[*index]).collect();
            let accept = |chosen: Vec<usize>| Some(if chosen.is_empty() { default() } else { chosen });
            return self.by_number(items, "Type any numbers, with spaces between them.", accept);
        };
        let look = self.look();
        let list = MultiSelect::with_theme(&look).with_prompt("↑↓ to move, Space to mark, Enter when done");
        let chosen = list.items(&fitted).defaults(checked).report(false).interact_on(self.tty.term())?;
        self.echo(&chosen.iter().map(|index| fitted[*index].as_str()).collect::<Vec<_>>().join(", "))?;
        Ok(chosen)
    }
}

impl Theme for Look {
    fn format_prompt(&self, out: &mut dyn fmt::Write, keys: &str) -> fmt::Result {
        write!(out, "  {}", self.paint(&FAINT, &console::truncate_str(keys, self.width.saturating_sub(3), "…")))
    }

    fn format_input_prompt(&self, out: &mut dyn fmt::Write, _: &str, _: Option<&str>) -> fmt::Result {
        out.write_str(&self.paint(&ACCENT, "  › "))
    }

    fn format_select_prompt_item(&self, out: &mut dyn fmt::Write, text: &str, active: bool) -> fmt::Result {
        if active { out.write_str(&self.paint(&ACCENT, &format!("  ❯ {text}"))) } else { write!(out, "    {text}") }
    }

    fn format_multi_select_prompt_item(
        &self,
        out: &mut dyn fmt::Write,
        text: &str,
        checked: bool,
        active: bool,
    ) -> fmt::Result {
        self.format_select_prompt_item(out, &format!("[{}] {text}", if checked { 'x' } else { ' ' }), active)
    }
}
