//! A list in which one item is chosen, or several are marked.

use std::io;

use super::Tty;
use super::frame::{Focus, Frame};
use super::keys::Key;
use super::look::{ACCENT, FAINT, Look};

/// The items are already fit to show.
pub struct List<'a> {
    items: &'a [String],
    current: Option<usize>,
    /// Only where several can be chosen.
    marked: Option<Vec<bool>>,
}

impl<'a> List<'a> {
    /// Without a `default`, a bare Enter chooses nothing.
    pub fn choose(tty: &Tty, items: &'a [String], default: Option<usize>) -> io::Result<usize> {
        Self { items, current: default, marked: None }.ask(tty)
    }

    pub fn choose_many(tty: &Tty, items: &'a [String], marked: &[bool]) -> io::Result<Vec<usize>> {
        let mut list = Self { items, current: Some(0), marked: Some(marked.into()) };
        list.ask(tty)?;
        Ok(list.marked.iter().flatten().enumerate().filter_map(|(index, marked)| marked.then_some(index)).collect())
    }

    fn ask(&mut self, tty: &Tty) -> io::Result<usize> {
        let (mut frame, count) = (Frame::new(tty), self.items.len().max(1));
        loop {
            let row = self.current.map_or(0, |index| index + 1);
            frame.draw(&self.render(tty.look()), Focus { row, column: None })?;
            let key = frame.key()?;
            if let Some(index) = self.starting_with(&key) {
                self.current = Some(index);
                continue;
            }
            match (key, self.current, &mut self.marked) {
                (Key::Char(' '), Some(index), Some(marked)) if index < marked.len() => marked[index] ^= true,
                (Key::Enter | Key::Char(' '), Some(index), _) => return frame.erase().map(|()| index),
                (Key::Down | Key::Tab | Key::Char('j'), current, _) => {
                    self.current = Some(current.map_or(0, |index| (index + 1) % count));
                }
                (Key::Up | Key::BackTab | Key::Char('k'), current, _) => {
                    self.current = Some((current.unwrap_or(0) + count - 1) % count);
                }
                (Key::Ctrl('d'), ..) => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ => {}
            }
        }
    }

    /// The next item that starts with the key's letter.
    fn starting_with(&self, key: &Key) -> Option<usize> {
        let Key::Char(letter) = key else { return None };
        let starts = |index: &usize| {
            let first = self.items[*index].chars().find(|character| character.is_alphanumeric());
            first.is_some_and(|first| first.to_lowercase().eq(letter.to_lowercase()))
        };
        let next = self.current.map_or(0, |index| index + 1);
        (next..self.items.len()).chain(0..next).find(starts)
    }

    fn render(&self, look: Look) -> Vec<String> {
        let keys = match self.marked {
            Some(_) => "  a letter or ↑↓ to move, Space to mark, Enter when done",
            None => "  a letter or ↑↓ to move, Enter to choose",
        };
        let rows = self.items.iter().enumerate().map(|(index, item)| {
            let mark = self.marked.as_ref().map_or("", |marked| if marked[index] { "[x] " } else { "[ ] " });
            match self.current == Some(index) {
                true => look.paint(&ACCENT, &format!("  ❯ {mark}{item}")),
                false => format!("    {mark}{item}"),
            }
        });
        [look.paint(&FAINT, keys)].into_iter().chain(rows).collect()
    }
}
