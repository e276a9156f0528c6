//! What a terminal can show, and how untrusted text is fitted to it.

use std::env;
use std::io::{self, IsTerminal};

use console::Style;
use xmd_actors::visible;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green();
pub const WARY: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();

/// Whether text for stderr should be coloured.
pub fn colour_on_stderr() -> bool {
    io::stderr().is_terminal() && colour_wanted()
}

pub fn colour_wanted() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && cursor_moves()
}

/// Whether the terminal obeys escape sequences.
pub fn cursor_moves() -> bool {
    env::var_os("TERM").is_some_and(|name| !name.is_empty() && name != "dumb")
}

/// The terminal, as far as rendering needs to know it.
#[derive(Debug, Clone, Copy)]
pub struct Look {
    pub colour: bool,
    pub width: usize,
}

impl Look {
    /// Standard output, where a pipe or a file gets no colour and no broken lines.
    pub fn of_stdout() -> Self {
        match console::Term::stdout().size_checked() {
            Some((_, columns)) => Self { colour: colour_wanted(), width: columns.into() },
            None => Self { colour: false, width: usize::MAX },
        }
    }

    pub fn paint(self, style: &Style, text: &str) -> String {
        style.apply_to(text).force_styling(self.colour && !text.is_empty()).to_string()
    }

    /// Untrusted text behind a margin: `first` on its first row and `rest`, which is no wider, on the others.
    ///
    /// Left to the terminal, a long line would go on in column one, where it could pass for xmd's own words.
    pub fn hang(self, first: &str, rest: &str, style: &Style, text: &str) -> String {
        let room = self.width.saturating_sub(console::measure_text_width(first));
        let mut shown = String::new();
        for (index, row) in rows(text, room).iter().enumerate() {
            let margin = if index == 0 { first } else { rest };
            shown.push_str(format!("{margin}{}", self.paint(style, row)).trim_end_matches(' '));
            shown.push('\n');
        }
        shown
    }
}

/// Untrusted text made visible, with no line breaks or tabs.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', "\\n").replace('\t', " ")
}

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Makes text visible and breaks it into rows of at most `room` columns, after a space where there is one.
pub fn rows(text: &str, room: usize) -> Vec<String> {
    let room = room.max(2);
    let mut rows = Vec::new();
    for line in visible(text).replace('\t', "    ").split('\n') {
        let (mut start, mut used) = (0, 0);
        let mut word = None;
        for (at, character) in line.char_indices() {
            let width = columns(character);
            while used + width > room {
                let (end, spent) = word.take().unwrap_or((at, used));
                rows.push(line[start..end].to_owned());
                (start, used) = (end, used - spent);
            }
            used += width;
            // A break in the first half would leave a row that looks finished.
            if character == ' ' && used > room / 2 {
                word = Some((at + 1, used));
            }
        }
        rows.push(line[start..].to_owned());
    }
    rows
}

fn columns(character: char) -> usize {
    match character {
        // The emoji selector has no width of its own, but widens the character before it.
        ' '..='~' | '\u{fe0f}' => 1,
        _ => console::measure_text_width(character.encode_utf8(&mut [0; 4])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_break_after_a_word_or_else_at_the_edge() {
        assert_eq!(rows("one two three\n\nabcdefghijk", 9), ["one two ", "three", "", "abcdefghi", "jk"]);
    }

    #[test]
    fn rows_lose_nothing_and_fit_at_every_width() {
        let text = "日本語 の text,  with e\u{301} and    a-very-long-word 🦀🦀🦀 ";
        for room in 2..60 {
            let rows = rows(text, room);
            assert_eq!(rows.concat(), text);
            assert!(rows.iter().all(|row| console::measure_text_width(row) <= room), "{room}: {rows:?}");
        }
    }

    #[test]
    fn every_row_stands_behind_the_margin() {
        let look = Look { colour: false, width: 12 };
        assert_eq!(look.hang("1 | ", "  | ", &BAD, "abcdefghij\n\x1b\r"), "1 | abcdefgh\n  | ij\n  | \\u{1b}\\r\n");
    }
}
