//! Code fences: where they open and close, and whether they are executable.

use std::sync::OnceLock;

use super::{Block, Directive, Span};

pub(super) struct Fence {
    marker: char,
    length: usize,
    /// The opening line, without its newline.
    pub head: Span,
    info: Span,
}

impl Fence {
    /// The fence whose first backtick or tilde is at `at`, if that is one.
    pub fn opening_at(text: &str, at: usize) -> Option<Self> {
        let indent = text.as_bytes()[..at].iter().rev().take(4).take_while(|byte| **byte == b' ').count();
        let start = at - indent;
        if indent > 3 || !(start == 0 || text[..start].ends_with('\n')) {
            return None;
        }
        let marker = text[at..].chars().next().filter(|marker| matches!(marker, '`' | '~'))?;
        let line = text[at..].split('\n').next().unwrap_or_default();
        let info = line.trim_start_matches(marker);
        let (length, end) = (line.len() - info.len(), at + line.len());
        let opens = length >= 3 && !(marker == '`' && info.contains('`'));
        opens.then(|| Self { marker, length, head: Span::new(start, end), info: Span::new(at + length, end) })
    }

    /// The lines between the opener and the closer, and the offset after the closer's newline.
    pub fn extent(&self, text: &str) -> (Span, usize) {
        let content_start = text.len().min(self.head.end + 1);
        let (mut content_end, mut end) = (content_start, text.len());
        for line in text[content_start..].split_inclusive('\n') {
            if self.is_closed_by(line) {
                end = content_end + line.len();
                break;
            }
            content_end += line.len();
        }
        (Span::new(content_start, content_end), end)
    }

    /// The offset after the closer's newline, and the block if the fence is executable.
    pub fn finish(self, text: &str) -> (usize, Option<Block>) {
        let (content, end) = self.extent(text);
        let block = Directive::parse(text, self.info).map(|directive| Block {
            span: Span::new(self.head.start, end),
            head: self.head,
            content,
            directive,
            names: OnceLock::new(),
        });
        (end, block)
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let markers = line.trim_start_matches(' ');
        let after = markers.trim_start_matches(self.marker);
        line.len() - markers.len() <= 3 && markers.len() - after.len() >= self.length && after.trim_ascii().is_empty()
    }
}
