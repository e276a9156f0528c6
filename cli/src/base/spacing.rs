//! Tidies the blank lines of a run's output.

use super::markdown_lines::{HEAD_BYTES, Kind, Lines};

/// Drops the blank lines that follow another, which is what elements that print nothing leave behind.
pub struct Spacing {
    /// How many line feeds the screen ends in.
    line_feeds: usize,
    /// Blanks at the start of a line, held until it is known whether anything follows them.
    indent: String,
    head: String,
    lines: Lines,
    /// A command's output is shown as it is.
    pub is_verbatim: bool,
}

impl Spacing {
    pub fn new() -> Self {
        Self { line_feeds: 2, indent: String::new(), head: String::new(), lines: Lines::default(), is_verbatim: false }
    }

    pub fn push(&mut self, text: &str) -> String {
        if self.is_verbatim {
            self.note(text);
            return text.to_owned();
        }
        let mut shown = String::new();
        for piece in text.split_inclusive('\n') {
            self.head.push_str(&piece[..piece.floor_char_boundary(HEAD_BYTES - self.head.len())]);
            let kind = piece.ends_with('\n').then(|| self.lines.advance(std::mem::take(&mut self.head).trim_end()));
            let is_blank = self.line_feeds > 0 && piece.trim().is_empty();
            match kind {
                None if is_blank => self.indent.push_str(piece),
                Some(Kind::Prose) if is_blank && self.line_feeds > 1 => self.indent.clear(),
                _ => {
                    shown.extend([&std::mem::take(&mut self.indent), piece]);
                    self.line_feeds = if is_blank { self.line_feeds + 1 } else { usize::from(kind.is_some()) };
                }
            }
        }
        shown
    }

    /// Takes note of text that reached the screen by another way.
    pub fn note(&mut self, text: &str) {
        let rest = text.trim_end_matches('\n');
        self.line_feeds = text.len() - rest.len() + if rest.is_empty() { self.line_feeds } else { 0 };
    }

    /// Whether a line of xmd's own, which is about to be printed, needs a line feed first.
    pub fn is_in_mid_line(&mut self) -> bool {
        std::mem::replace(&mut self.line_feeds, 1) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_blank_lines_go_wherever_the_text_is_cut_and_code_keeps_its_own() {
        let text = "\n\n# Title\n\n\n  \n  indented\n```\na\n\n\nb\n```\n\n\n\nEnd";
        for cut in 0..text.len() {
            let mut spacing = Spacing::new();
            let shown = spacing.push(&text[..cut]) + &spacing.push(&text[cut..]);
            assert_eq!(shown, "# Title\n\n  indented\n```\na\n\n\nb\n```\n\nEnd", "{cut}");
            assert_eq!([spacing.is_in_mid_line(), spacing.is_in_mid_line()], [true, false]);
        }
    }

    #[test]
    fn a_commands_blank_lines_stay() {
        let mut spacing = Spacing { is_verbatim: true, ..Spacing::new() };
        assert_eq!(spacing.push("a\n\n\n\nb\n"), "a\n\n\n\nb\n");
    }
}
