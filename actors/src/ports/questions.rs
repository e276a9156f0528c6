//! Where a run's questions go.

use async_trait::async_trait;
use xmd_runtime::protocol::{Answer, Decision, Foreseen, Question};

/// Answers `<Elicit>` questions and reviews.
#[async_trait]
pub trait Questions: Send + Sync {
    /// Gets one answer. The future is dropped if the invocation ends first.
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered>;

    /// Whether there is any way to answer it. If not, a run that is sure to ask it is refused before its first step.
    fn can_answer(&self, _question: Foreseen<'_>) -> bool {
        true
    }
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

/// Approves the first draft that passes its check, stops at one that keeps its problems or fails the check command, and
/// answers nothing else.
#[derive(Debug, Clone, Copy, Default)]
pub struct ApproveDrafts;

#[async_trait]
impl Questions for ApproveDrafts {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        let review =
            question.review.ok_or_else(|| Unanswered::new("only reviews are answered here: give it `<Answers>`"))?;
        let is_sound = review.can_approve() && !review.needs_a_person();
        Ok(if is_sound { Decision::Approve } else { Decision::Stop }.into())
    }

    fn can_answer(&self, question: Foreseen<'_>) -> bool {
        question == Foreseen::Review
    }
}
