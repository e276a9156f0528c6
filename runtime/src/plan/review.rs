//! The review as an ordinary question.

use crate::protocol::{Question, Review, review_schema};

/// The question that puts a draft to its reviewer.
pub fn question(review: Review) -> Question {
    let problems: String = review.diagnostics.iter().map(|diagnostic| format!("\n{diagnostic}")).collect();
    let message = format!("Review draft {} of the Plan.\n\n{}\n{problems}", review.number, review.draft);
    Question { message, schema: review_schema(&review), review: Some(review), name: None }
}
