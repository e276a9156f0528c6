//! Text that no document authored: admitted whole, then evaluated under the host's profile.

mod admission;
mod advice;
mod evaluator;

pub use admission::{Admitted, admit};
pub use evaluator::{Context, evaluate};

#[cfg(test)]
mod tests;
