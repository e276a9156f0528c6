//! Text that is being typed, and the keys that edit it. They are Readline's.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::frame::Focus;
use super::keys::Key;
use super::look::{ACCENT, Look, columns, rows, spelled_out};

const MARGIN: usize = 4;

#[derive(Debug, Default)]
pub struct Entry {
    text: String,
    /// A byte offset.
    cursor: usize,
    /// What was last cut, for Ctrl-Y.
    cut: String,
}

impl Entry {
    pub fn holding(text: &str) -> Self {
        Self { text: text.into(), cursor: text.len(), cut: String::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What Enter and Escape mean is the caller's to say.
    pub fn press(&mut self, key: &Key) {
        let (at, line) = (self.cursor, self.line_at(self.cursor));
        match key {
            Key::Char(character) => self.insert(character.encode_utf8(&mut [0; 4])),
            Key::Paste(text) => self.insert(text),
            Key::Tab => self.insert("\t"),
            Key::AltEnter => self.insert("\n"),
            Key::Ctrl('y') => self.insert(&self.cut.clone()),
            Key::Left | Key::Ctrl('b') => self.cursor = self.previous(),
            Key::Right | Key::Ctrl('f') => self.cursor = self.next(),
            Key::Home | Key::Ctrl('a') => self.cursor = line.start,
            Key::End | Key::Ctrl('e') => self.cursor = line.end,
            Key::WordLeft | Key::Alt('b') => self.cursor = self.word_start(char::is_alphanumeric),
            Key::WordRight | Key::Alt('f') => self.cursor = self.word_end(),
            Key::Up | Key::Ctrl('p') if line.start > 0 => self.move_to_line_at(line.start - 1),
            Key::Down | Key::Ctrl('n') if line.end < self.text.len() => self.move_to_line_at(line.end + 1),
            Key::Backspace => _ = self.remove(self.previous()..at),
            Key::Delete | Key::Ctrl('d') => _ = self.remove(at..self.next()),
            Key::Ctrl('k') => self.cut(at..line.end.max(self.next())),
            Key::Ctrl('u') => self.cut(line.start.min(self.previous())..at),
            Key::Ctrl('w') => self.cut(self.word_start(|character| !character.is_whitespace())..at),
            Key::AltBackspace => self.cut(self.word_start(char::is_alphanumeric)..at),
            Key::Alt('d') => self.cut(at..self.word_end()),
            _ => {}
        }
    }

    /// Its rows behind a prompt, and where the cursor stands among them.
    pub fn render(&self, look: Look) -> (Vec<String>, Focus) {
        // The last column is kept for the cursor.
        let room = look.width.saturating_sub(MARGIN + 1);
        let (start, prompt) = (self.line_at(self.cursor).start, look.paint(&ACCENT, "  › "));
        let all = rows(&self.text, room);
        let mut row = rows(&self.text[..start], room).len() - 1;
        let mut offset = spelled_out(&self.text[start..self.cursor]).len();
        let last = row + rows(&self.text[self.line_at(self.cursor)], room).len() - 1;
        while row < last && offset >= all[row].len() {
            offset -= all[row].len();
            row += 1;
        }
        let column = MARGIN + all[row][..offset].chars().map(columns).sum::<usize>();
        let margin = |index| if index == 0 { prompt.as_str() } else { "    " };
        let shown = all.iter().enumerate().map(|(index, text)| format!("{}{text}", margin(index))).collect();
        (shown, Focus { row, column: Some(column) })
    }

    fn insert(&mut self, text: &str) {
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    fn remove(&mut self, range: Range<usize>) -> String {
        self.cursor = range.start;
        self.text.drain(range).collect()
    }

    fn cut(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.cut = self.remove(range);
        }
    }

    fn previous(&self) -> usize {
        self.cursor - self.text[..self.cursor].graphemes(true).next_back().map_or(0, str::len)
    }

    fn next(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn word_start(&self, in_word: fn(char) -> bool) -> usize {
        let before = self.text[..self.cursor].graphemes(true).rev();
        self.cursor - word_length(before, in_word)
    }

    fn word_end(&self) -> usize {
        self.cursor + word_length(self.text[self.cursor..].graphemes(true), char::is_alphanumeric)
    }

    fn line_at(&self, at: usize) -> Range<usize> {
        let start = self.text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        start..self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    fn move_to_line_at(&mut self, at: usize) {
        let column = self.text[self.line_at(self.cursor).start..self.cursor].graphemes(true).count();
        let line = self.line_at(at);
        self.cursor = line.start + self.text[line].graphemes(true).take(column).map(str::len).sum::<usize>();
    }
}

/// The bytes up to the far end of the first word.
fn word_length<'a>(graphemes: impl Iterator<Item = &'a str>, in_word: fn(char) -> bool) -> usize {
    let mut has_begun = false;
    let taken = graphemes.take_while(|grapheme| {
        let is_inside = grapheme.starts_with(in_word);
        has_begun |= is_inside;
        is_inside || !has_begun
    });
    taken.map(str::len).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::keys::typed;

    fn after(keys: &str) -> Entry {
        let mut entry = Entry::default();
        typed(keys).iter().for_each(|key| entry.press(key));
        entry
    }

    #[test]
    fn the_usual_keys_edit() {
        for (keys, expected) in [
            ("bc\x01a\x05d", "abcd"),
            ("bc\x1b[Ha\x1b[Fd", "abcd"),
            ("one two/three \x17", "one "),
            ("one two/three\x1b\x7f", "one two/"),
            ("one two\x1bb\x0b\x01\x19 ", "two one "),
            ("one two\x1b[1;5D\x15", "two"),
            ("one two\x01\x1bf!\x1bd", "one!"),
            ("日e\u{301}👩‍🔬\x7f\x1b[D\x1b[3~", "日"),
            ("\x1b[200~one\rtwo\x1b[201~\x1b[A!\x1b[B\x01>", "one!\n>two"),
            ("one\x1b\r\x15\x15", ""),
        ] {
            assert_eq!(after(keys).text(), expected, "{keys:?}");
        }
    }

    #[test]
    fn the_cursor_follows_wide_characters_and_wrapped_rows() {
        let look = Look { colour: false, width: 11 };
        let (rows, focus) = after("a\x1b\r日本語日本\x1b[D").render(look);
        assert_eq!(rows, ["  › a", "    日本語", "    日本"]);
        assert_eq!(focus, Focus { row: 2, column: Some(6) });
    }

    #[test]
    fn the_cursor_stays_in_the_window_wherever_it_is() {
        let mut entry = Entry::holding("a\t\x1b[2J 日本語 e\u{301}\n\nlong-word and more\n");
        while entry.cursor > 0 {
            for width in 7..30 {
                let (rows, focus) = entry.render(Look { colour: false, width });
                assert!(focus.row < rows.len() && focus.column < Some(width) && !rows.concat().contains('\x1b'));
            }
            entry.press(&Key::Left);
        }
    }
}
