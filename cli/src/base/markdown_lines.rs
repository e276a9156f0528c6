//! Tells the lines of Markdown apart as it streams past.

/// The start of a line settles its kind, so no more of it need be kept.
pub const HEAD_BYTES: usize = 256;

/// What a line of Markdown looks like. It is a guess from the line's start, good for colour and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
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

/// Follows a document line by line, in and out of its fences.
#[derive(Default)]
pub struct Lines {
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
    pub fn advance(&mut self, line: &str) -> Kind {
        let kind = self.kind(line);
        if kind == Kind::Fence {
            let opened = fence(line).filter(|_| self.open_fence.is_none());
            self.open_fence = opened.map(|(mark, length, info)| (mark, length, Contents::of(info)));
        }
        kind
    }

    pub fn kind(&self, line: &str) -> Kind {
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
