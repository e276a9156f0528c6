//! Relates a draft's diffs to its source: where each belongs among the prose, and how to leave one out.

mod draft;
mod dropping;
mod hunk_text;
mod passages;
mod rewriting;
#[cfg(test)]
mod tests;

pub use self::dropping::CannotDrop;
pub use self::passages::{Passage, passages};
