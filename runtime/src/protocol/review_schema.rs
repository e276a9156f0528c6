//! The answers that a review allows.

use std::sync::OnceLock;

use serde_json::{Value as Json, json};

use super::Review;
use crate::base::Schema;

/// There are only four, and compiling one is a large part of the cost of a short plan.
pub(super) fn compiled(review: &Review) -> Option<&'static Schema> {
    static COMPILED: [[OnceLock<Option<Schema>>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    let slot = &COMPILED[usize::from(review.can_approve())][usize::from(review.can_revise)];
    slot.get_or_init(|| Schema::compile(&review_schema(review)).ok()).as_ref()
}

/// It offers only the decisions that are allowed, so that any other answer is invalid.
pub(crate) fn review_schema(review: &Review) -> Json {
    let offered = [("Approve", review.can_approve()), ("Request changes", review.can_revise), ("Stop", true)];
    let decisions: Vec<_> = offered.into_iter().filter_map(|(decision, allowed)| allowed.then_some(decision)).collect();
    json!({
        "type": "object",
        "properties": {"decision": {"enum": decisions}, "feedback": {"type": "string"}},
        "required": ["decision"],
        "additionalProperties": false,
        "if": {"properties": {"decision": {"const": "Request changes"}}},
        "then": {"properties": {"feedback": {"pattern": "\\S"}}, "required": ["feedback"]},
    })
}
