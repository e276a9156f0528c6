//! Where a run's questions go.

use async_trait::async_trait;
use xmd_runtime::protocol::{Answer, Question};

/// Answers `<Elicit>` questions and reviews.
#[async_trait]
pub trait Questions: Send + Sync {
    /// Gets one answer. The future is dropped if the invocation ends first.
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered>;
}

/// Why a question got no answer.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Unanswered(String);

impl Unanswered {
    /// `reason` gives the cause and the next step.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

/// Approves the first draft that passes its check, stops at one that keeps its problems, and answers nothing else.
#[derive(Debug, Clone, Copy, Default)]
pub struct ApproveDrafts;

#[async_trait]
impl Questions for ApproveDrafts {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        let review =
            question.review.ok_or_else(|| Unanswered::new("only reviews are answered here: give it `<Answers>`"))?;
        Ok(Answer::Value(serde_json::json!({"decision": if review.can_approve() { "Approve" } else { "Stop" }})))
    }
}
