//! The ways in which bash evaluates text a second time, and the values that would run a command in each.

/// Characters that mean nothing to a shell, nor inside a string of another language.
pub const PLAIN_MARKS: &str = "_./:@%+=,-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evaluation {
    /// As a number or as a variable's name. Either may have a subscript, which is expanded.
    Arithmetic,
    /// As a word, like a prompt or the target of `>&`.
    Expansion,
    /// As the `(…)` of an array.
    ArrayLiteral,
    /// As a command, like the action of `trap`.
    Command,
    /// As what stands between quotes in such a command.
    QuotedInCommand,
}

impl Evaluation {
    pub const ALL: [Self; 5] =
        [Self::Arithmetic, Self::Expansion, Self::ArrayLiteral, Self::Command, Self::QuotedInCommand];

    /// `in_subscript` says that the script may put the text between brackets.
    pub fn could_run(self, text: &str, in_subscript: bool) -> bool {
        match self {
            Self::Arithmetic if !in_subscript => from_first_subscript(text).is_some_and(has_substitution),
            Self::Arithmetic | Self::Expansion => has_substitution(text),
            Self::ArrayLiteral => {
                text.starts_with('(') && text.ends_with(')') && text.contains(['$', '`', '[', '<', '>'])
            }
            Self::Command => {
                !text.chars().all(|character| character.is_alphanumeric() || PLAIN_MARKS.contains(character))
            }
            Self::QuotedInCommand => text.contains(['\'', '"', '\\', '$', '`']),
        }
    }

    pub fn is_command(self) -> bool {
        matches!(self, Self::Command | Self::QuotedInCommand)
    }
}

/// Whether text that is put after this would stand in a subscript.
pub fn leaves_subscript_open(text: &str) -> bool {
    text.rfind('[').is_some_and(|bracket| !is_closed_plainly(&text[bracket + 1..]))
}

fn has_substitution(text: &str) -> bool {
    // `printf` and prompts turn a numeric escape into any character.
    let is_one = |pair: &[u8]| {
        matches!(pair, [b'$', b'(' | b'{' | b'['] | [b'<' | b'>', b'('] | [b'\\', b'0'..=b'7' | b'x' | b'u' | b'\n'])
    };
    text.contains('`') || text.as_bytes().windows(2).any(is_one)
}

/// The text from the first `[` that may hold more than a plain index. Where bash would end that is not worked out.
fn from_first_subscript(text: &str) -> Option<&str> {
    let may_expand = |bracket: &usize| {
        let (before, inside) = (&text[..*bracket], &text[bracket + 1..]);
        let is_markdown_link = before.ends_with(char::is_whitespace) && inside.starts_with('`');
        !is_markdown_link && !is_closed_plainly(inside)
    };
    memchr::memchr_iter(b'[', text.as_bytes()).find(may_expand).map(|bracket| &text[bracket..])
}

/// Whether a `]` comes, outside quotes, before anything that expands.
fn is_closed_plainly(text: &str) -> bool {
    let mut quote = None;
    for byte in text.bytes() {
        match (byte, quote) {
            (b']', None) => return true,
            (b'$' | b'`' | b'\\' | b'[' | b'(', _) => return false,
            (b'\'' | b'"', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    false
}
