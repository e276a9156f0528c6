//! The review as an ordinary question, and its three decisions.

use serde_json::Value as Json;

use crate::protocol::{Question, Review, review_schema};

pub(super) enum Decision<'a> {
    Approve,
    Revise(&'a str),
    Stop,
}

impl<'a> From<&'a Json> for Decision<'a> {
    fn from(answer: &'a Json) -> Self {
        match (answer["decision"].as_str(), answer["feedback"].as_str()) {
            (Some("Approve"), _) => Self::Approve,
            (Some("Request changes"), Some(feedback)) => Self::Revise(feedback),
            _ => Self::Stop,
        }
    }
}

pub(super) fn question(review: Review) -> Question {
    let problems: String = review.diagnostics.iter().map(|diagnostic| format!("\n{diagnostic}")).collect();
    let message = format!("Review draft {} of the Plan.\n\n{}\n{problems}", review.number, review.draft);
    Question { message, schema: review_schema(&review), review: Some(review), name: None }
}
