//! Colours Markdown as it streams past, and never changes or holds back any of it.

use console::Style;

use super::look::{ACCENT, BAD, FAINT, GOOD, PLAIN, WARY};

const HEADING: Style = Style::new().bold().magenta();
/// The start of a line settles its kind, so no more of it is kept.
const HEAD_BYTES: usize = 256;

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
                    styled.push_str(&kind.style().apply_to(body).force_styling(true).to_string());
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

/// What a line of Markdown looks like. It is a guess from the line's start, good for colour and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Heading,
    Fence,
    /// In a fence that runs.
    Code,
    Added,
    Removed,
    HunkHeader,
    /// In any other fence.
    Quoted,
    Tag,
    Prose,
}

impl Kind {
    pub(super) fn style(self) -> Style {
        match self {
            Self::Heading => HEADING,
            Self::Fence | Self::HunkHeader => FAINT,
            Self::Code => WARY,
            Self::Added => GOOD,
            Self::Removed => BAD,
            Self::Tag => ACCENT,
            Self::Quoted | Self::Prose => PLAIN,
        }
    }
}

/// Follows a document line by line, in and out of its fences.
#[derive(Default)]
pub(super) struct Lines {
    open_fence: Option<(char, usize, Contents)>,
}

/// What a fence holds.
#[derive(Clone, Copy)]
enum Contents {
    Code,
    Diff,
    Text,
}

impl Contents {
    fn of(info: &str) -> Self {
        let mut words = info.split_whitespace();
        match words.next() {
            _ if words.any(|word| matches!(word, "exec" | "eval" | "daemon")) => Self::Code,
            Some("diff" | "patch") => Self::Diff,
            _ => Self::Text,
        }
    }

    fn kind(self, line: &str) -> Kind {
        match (self, line.as_bytes()) {
            (Self::Code, _) => Kind::Code,
            (Self::Diff, [b'+', ..]) => Kind::Added,
            (Self::Diff, [b'-', ..]) => Kind::Removed,
            (Self::Diff, [b'@', b'@', ..]) => Kind::HunkHeader,
            (Self::Diff | Self::Text, _) => Kind::Quoted,
        }
    }
}

impl Lines {
    /// The kind of the next line, after which it moves on.
    pub(super) fn advance(&mut self, line: &str) -> Kind {
        let kind = self.kind(line);
        if kind == Kind::Fence {
            let opened = fence(line).filter(|_| self.open_fence.is_none());
            self.open_fence = opened.map(|(mark, length, info)| (mark, length, Contents::of(info)));
        }
        kind
    }

    fn kind(&self, line: &str) -> Kind {
        match (self.open_fence, fence(line)) {
            (Some((open, least, _)), Some((mark, length, ""))) if mark == open && length >= least => Kind::Fence,
            (Some((.., contents)), _) => contents.kind(line),
            (None, Some(_)) => Kind::Fence,
            (None, None) if is_heading(line) => Kind::Heading,
            (None, None) if is_tag(line) => Kind::Tag,
            (None, None) => Kind::Prose,
        }
    }
}

/// A fence's mark, its length and its info string.
fn fence(line: &str) -> Option<(char, usize, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let length = line.len() - info.len();
    (length >= 3 && !info.contains('`')).then_some((mark, length, info))
}

fn is_heading(line: &str) -> bool {
    let text = line.trim_start_matches('#');
    (1..=6).contains(&(line.len() - text.len())) && (text.is_empty() || text.starts_with(' '))
}

fn is_tag(line: &str) -> bool {
    let name = line.trim_start().strip_prefix('<').map(|rest| rest.trim_start_matches('/'));
    name.is_some_and(|name| name.starts_with(|first: char| first.is_ascii_uppercase()))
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
