//! What a terminal can show, and how untrusted text is fitted to it.

use console::Style;
use xmd_actors::visible;

use crate::base::{colour_on_stderr, colour_wanted};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green();
pub const WARY: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();
pub const REMARK: Style = Style::new().magenta();

/// With less room than this behind a margin, the margin gets a row of its own.
const LEAST_ROOM: usize = 8;
const NARROW_MARGIN: &str = " ┆";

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

    pub fn of_stderr() -> Self {
        Self { colour: colour_on_stderr(), width: console::Term::stderr().size().1.into() }
    }

    pub fn paint(self, style: &Style, text: &str) -> String {
        style.apply_to(text).force_styling(self.colour && !text.is_empty()).to_string()
    }

    /// Untrusted text behind a margin: `first` on its first row and `rest`, which is no wider, on the others.
    ///
    /// Left to the terminal, a long line would go on in column one, where it could pass for xmd's own words.
    pub fn hang(self, first: &str, rest: &str, style: &Style, text: &str) -> String {
        self.hang_spans(first, rest, &[(style, text)])
    }

    /// The same for text in several styles.
    pub fn hang_spans(self, first: &str, rest: &str, spans: &[(&Style, &str)]) -> String {
        self.hang_filled(first, rest, spans, None)
    }

    /// The same, with the rest of each row in the style `fill`.
    pub fn hang_filled(self, first: &str, rest: &str, spans: &[(&Style, &str)], fill: Option<&Style>) -> String {
        let margin = console::measure_text_width(first);
        if self.is_too_narrow_for(margin) {
            let own_row = if first.trim().is_empty() { String::new() } else { self.cut(first) + "\n" };
            return own_row + &self.hang_filled(NARROW_MARGIN, NARROW_MARGIN, spans, fill);
        }
        let spans: Vec<_> = spans.iter().map(|(style, text)| (*style, spelled_out(text))).collect();
        let text: String = spans.iter().map(|(_, text)| text.as_str()).collect();
        let (mut spans, mut shown, mut at, mut span_end, mut style) = (spans.iter(), String::new(), 0, 0, &PLAIN);
        for line in text.split('\n') {
            for row in rows(line, self.room(margin)) {
                let mut painted = if shown.is_empty() { first } else { rest }.to_owned();
                let row_end = at + row.len();
                while at < row_end {
                    while span_end <= at
                        && let Some((next, text)) = spans.next()
                    {
                        (style, span_end) = (next, span_end + text.len());
                    }
                    let end = row_end.min(span_end);
                    painted += &self.paint(style, &text[at..end]);
                    at = end;
                }
                if let Some(fill) = fill {
                    let free = self.room(margin).saturating_sub(row.chars().map(columns).sum());
                    painted += &self.paint(fill, &" ".repeat(free));
                }
                shown.extend([painted.trim_end_matches(' '), "\n"]);
            }
            at += 1;
        }
        shown
    }

    /// The rows that [`Self::hang`] gives, behind a margin of that width which is not blank.
    pub fn height(self, margin: usize, text: &str) -> usize {
        let room = self.room(margin);
        // With no early exit, the bytes are tested many at a time.
        let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'));
        let mut rows = 0;
        match is_plain {
            true if text.len() <= room => rows = 1,
            true => break_line(text, room, |_| rows += 1),
            false => spelled_out(text).split('\n').for_each(|line| break_line(line, room, |_| rows += 1)),
        }
        rows + usize::from(self.is_too_narrow_for(margin))
    }

    /// The columns that text has behind a margin of that width.
    pub fn room(self, margin: usize) -> usize {
        let margin = if self.is_too_narrow_for(margin) { NARROW_MARGIN.chars().count() } else { margin };
        self.width.saturating_sub(margin)
    }

    fn is_too_narrow_for(self, margin: usize) -> bool {
        margin > NARROW_MARGIN.chars().count() && self.width < margin + LEAST_ROOM
    }

    /// A rendered row, shortened if it would wrap.
    pub fn cut(self, row: &str) -> String {
        if console::measure_text_width(row) <= self.width {
            return row.into();
        }
        console::truncate_str(row, self.width, if self.width > 0 { "…" } else { "" }).into()
    }

    /// A title in a rule of at most `length` columns. The text is already fit to show.
    pub fn rule(self, title: &str, detail: &str, length: usize) -> String {
        let detail = if detail.is_empty() { String::new() } else { format!(" · {detail}") };
        let used = console::measure_text_width(title) + console::measure_text_width(&detail) + 4;
        let rest = format!("{detail} {}", "─".repeat(self.width.min(length).saturating_sub(used)));
        self.cut(
            &[(FAINT, "── "), (STRONG, title), (FAINT, rest.trim_end())]
                .map(|(style, text)| self.paint(&style, text))
                .concat(),
        )
    }
}

/// Untrusted text made visible, with spaces for tabs.
pub fn spelled_out(text: &str) -> String {
    visible(text).replace('\t', "    ")
}

/// Makes text visible and breaks it into rows of at most `room` columns, after a space where there is one.
pub fn rows(text: &str, room: usize) -> Vec<String> {
    let mut rows = Vec::new();
    spelled_out(text).split('\n').for_each(|line| break_line(line, room, |row| rows.push(row.to_owned())));
    rows
}

/// The same for one line that is visible already.
fn break_line(line: &str, room: usize, mut take_row: impl FnMut(&str)) {
    let room = room.max(2);
    let (mut start, mut used) = (0, 0);
    let mut word = None;
    for (at, character) in line.char_indices() {
        let width = columns(character);
        while used > 0 && used + width > room {
            let (end, spent) = word.take().unwrap_or((at, used));
            take_row(&line[start..end]);
            (start, used) = (end, used - spent);
        }
        used += width;
        // A break in the first half would leave a row that looks finished.
        if character == ' ' && used > room / 2 {
            word = Some((at + 1, used));
        }
    }
    take_row(&line[start..]);
}

pub fn columns(character: char) -> usize {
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
    fn a_character_wider_than_the_room_gets_a_row() {
        assert_eq!(rows("\u{17d8}\u{17d8}", 2).concat(), "\u{17d8}\u{17d8}");
    }

    #[test]
    fn a_style_goes_on_across_a_wrapped_row_and_never_colours_the_margin() {
        let shown = Look { colour: true, width: 6 }.hang_spans("| ", "| ", &[(&PLAIN, "ab"), (&BAD, "cdef")]);
        assert_eq!(shown, "| ab\x1b[31mcd\x1b[0m\n| \x1b[31mef\x1b[0m\n");
    }

    #[test]
    fn every_row_stands_behind_the_margin() {
        let look = Look { colour: false, width: 12 };
        assert_eq!(look.hang("1 | ", "  | ", &BAD, "abcdefghij\n\x1b\r"), "1 | abcdefgh\n  | ij\n  | \\u{1b}\\r\n");
    }
}
