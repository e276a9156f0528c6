//! Finds the `}` that ends a prop's expression.
//!
//! The JavaScript parser recurses, so it may only see text of known length. A [`Walk`] finds that length without
//! recursion, and leaves to the parser the one thing that it cannot tell: what a `/` after a bracket starts.

use super::brackets::{Unclosed, Walk};
use super::{Span, script};

/// The search for the ends of the expressions in one text.
pub(super) struct Extents {
    /// After the last `}`. No expression can end later, which spares a search to the end for each one that tries.
    tail: usize,
    asks_parser: bool,
    /// The bytes read so far that will be read again.
    pub reread: usize,
}

impl Extents {
    pub fn of(text: &str, asks_parser: bool) -> Self {
        Self { tail: memchr::memrchr(b'}', text.as_bytes()).map_or(0, |last| last + 1), asks_parser, reread: 0 }
    }

    /// The offset of the closing brace, or the offset reached and what went wrong.
    pub fn closing_brace(&mut self, text: &str, start: usize) -> (usize, Result<(), Unclosed>) {
        let text = &text[..self.tail.max(start)];
        let parses = |(end, ending): &(usize, Result<(), Unclosed>)| {
            ending.is_ok() && script::analyse_expression(text, Span::new(start, *end)).is_ok()
        };
        let mut dividing = Walk::new(text, start, false);
        let usual = dividing.run();
        if !dividing.guessed || !self.asks_parser || parses(&usual) {
            return usual;
        }
        let unusual = Walk::new(text, start, true).run();
        self.reread += usual.0.abs_diff(unusual.0);
        if parses(&unusual) { unusual } else { usual }
    }
}
