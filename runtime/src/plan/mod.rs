//! The rules of authorship, with no effects: classifying replies, the budgets, the next step and its prompt.

mod authorship;
mod briefing;
mod classifier;
mod commit_message;
mod goal;
mod legend;
mod parts;
mod prompts;
mod reasoning;
mod recap;
mod review;
mod round;
mod slips;

use std::time::Duration;

use crate::protocol::Limits;

pub(crate) use authorship::{Authorship, Input, Step, Work};
pub(crate) use briefing::Briefing;
pub use classifier::{Class, classify};
pub use commit_message::commit_message;
pub use goal::{Goal, RoundSettings};
pub use parts::{CannotDrop, Passage, passages};
pub use reasoning::without_reasoning;
pub use recap::{Recap, revision_prompt};
pub use review::question as review_question;
pub use round::{Cause, PastRun, Reply, Round, RunEnding};
pub use slips::slips;

/// What `<Plan>` wraps around each information request.
pub const REQUEST_LIMITS: Limits = Limits::NONE.deadline(REQUEST_DEADLINE).bounded_result(65_536);

/// It also holds for comparing a draft with the files.
pub const REQUEST_DEADLINE: Duration = Duration::from_secs(10);

/// The document that `xmd plan` runs.
pub const ROOT_DOCUMENT: &str = "<Plan>{props.prompt}</Plan>";

/// Refuses a Prompt that says nothing.
pub fn require_prompt(prompt: &str) -> Result<(), &'static str> {
    if prompt.trim().is_empty() { Err("the Prompt is blank: say what the Plan should do") } else { Ok(()) }
}

#[cfg(test)]
mod tests;
