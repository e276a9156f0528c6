//! Text that no document authored: admitted whole, then evaluated under the host's profile.

mod admission;
mod evaluation;
mod evaluator;
mod limits;
mod profile;

pub use admission::{Admitted, admit};
pub use evaluation::{CAPTURE_FORMAT, Evaluation, Observation};
pub use evaluator::{Context, evaluate};
pub use limits::{Limits, expiry};
pub use profile::{Capability, Profile, Selection};

#[cfg(test)]
mod tests;
