//! Colours Markdown as it streams past, and never changes or holds back any of it.

use console::Style;

use super::look::{ACCENT, BAD, FAINT, GOOD, PLAIN, WARY};
use crate::base::markdown_lines::{HEAD_BYTES, Kind, Lines};

const HEADING: Style = Style::new().bold().magenta();

/// Adds colour to headings and fences.
#[derive(Default)]
pub struct Styler {
    lines: Lines,
    head: String,
    /// A command's own escape sequence may arrive in pieces, and ours must not land between them.
    has_escapes: bool,
}

impl Styler {
    /// `text` with colour. No colour is left switched on, so the output may stop anywhere.
    pub fn push(&mut self, text: &str) -> String {
        let mut styled = String::with_capacity(text.len());
        for piece in text.split_inclusive('\n') {
            let body = piece.trim_end_matches(['\r', '\n']);
            self.head.push_str(&body[..body.floor_char_boundary(HEAD_BYTES - self.head.len())]);
            self.has_escapes |= body.contains('\x1b');
            match self.lines.kind(&self.head) {
                kind @ (Kind::Heading | Kind::Fence) if !self.has_escapes && !body.is_empty() => {
                    styled.push_str(&style_of(kind).apply_to(body).force_styling(true).to_string());
                    styled.push_str(&piece[body.len()..]);
                }
                _ => styled.push_str(piece),
            }
            if piece.ends_with('\n') {
                self.lines.advance(&self.head);
                self.head.clear();
                self.has_escapes = false;
            }
        }
        styled
    }
}

pub(super) fn style_of(kind: Kind) -> Style {
    match kind {
        Kind::Heading => HEADING,
        Kind::Fence | Kind::HunkHeader => FAINT,
        Kind::Code => WARY,
        Kind::Added => GOOD,
        Kind::Removed => BAD,
        Kind::Tag => ACCENT,
        Kind::Quoted | Kind::Prose => PLAIN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENT: &str = "# Tïtle\r\n#tag\n````sh\n# comment\n```\n````\n## End";

    #[test]
    fn headings_and_fences_are_coloured_and_code_is_left_alone() {
        let expected = "\x1b[35m\x1b[1m# Tïtle\x1b[0m\r\n#tag\n\x1b[2m````sh\x1b[0m\n# comment\n```\n\
                        \x1b[2m````\x1b[0m\n\x1b[35m\x1b[1m## End\x1b[0m";
        assert_eq!(Styler::default().push(DOCUMENT), expected);
    }

    #[test]
    fn each_piece_comes_back_whole_wherever_the_text_is_cut() {
        let text = format!("{DOCUMENT}\n# {}", "é".repeat(HEAD_BYTES));
        for (cut, _) in text.char_indices() {
            let mut styler = Styler::default();
            for piece in [&text[..cut], &text[cut..]] {
                assert_eq!(console::strip_ansi_codes(&styler.push(piece)), piece);
            }
        }
    }

    #[test]
    fn a_commands_own_escape_sequence_is_never_split() {
        let mut styler = Styler::default();
        assert_eq!(styler.push("# \x1b[3") + &styler.push("1mred\n"), "# \x1b[31mred\n");
    }
}
