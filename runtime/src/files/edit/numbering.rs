//! Tells whether a line number still means what it meant before earlier steps changed the file.

use std::cell::OnceCell;

use crate::files::align::differences;

pub(super) struct Numbering<'a> {
    /// The lines before those steps, if there were any.
    original: Option<Box<dyn Fn() -> Vec<&'a [u8]> + 'a>>,
    /// Comparing is slow, and is needed only for a hunk that nothing but its number can place.
    unmoved_lines: OnceCell<usize>,
}

impl<'a> Numbering<'a> {
    pub fn unchanged() -> Self {
        Self { original: None, unmoved_lines: OnceCell::new() }
    }

    pub fn since(original: impl Fn() -> Vec<&'a [u8]> + 'a) -> Self {
        Self { original: Some(Box::new(original)), unmoved_lines: OnceCell::new() }
    }

    pub fn is_unchanged(&self) -> bool {
        self.original.is_none()
    }

    /// Whether no line up to this one, counted from 1, has another number in `lines` than it had.
    pub fn holds_up_to(&self, line: usize, lines: &[&[u8]]) -> bool {
        let Some(original) = &self.original else { return true };
        let count = || {
            let first_move = differences(&original(), lines).into_iter().find(|(old, new)| old.len() != new.len());
            first_move.map_or(usize::MAX, |(old, _)| old.start)
        };
        line <= *self.unmoved_lines.get_or_init(count)
    }
}
