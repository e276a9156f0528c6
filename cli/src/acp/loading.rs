//! Opens a session, and brings back what was kept of it.

use agent_client_protocol::v1::schema::{ContentChunk, SessionUpdate};
use xmd_actors::questions::Review;
use xmd_actors::state;
use xmd_actors::workflow::Options;

use super::session::Session;
use super::{markdown, review};
use crate::base::Ending;

#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    New,
    /// The editor is told the conversation so far.
    Load,
    /// The editor still has it.
    Resume,
}

impl Session {
    /// Whether there is such a session.
    pub async fn open(&mut self, opening: Opening) -> Result<bool, Ending> {
        if opening == Opening::New {
            return Ok(true);
        }
        let plannings = self.kept_plannings().await?;
        let Some(last) = plannings.last() else { return Ok(false) };
        self.work.loaded = Some(plannings.clone());
        let open_review = if last.is_closed { None } else { self.open_review(last).await };
        self.awaits_feedback = open_review.as_ref().is_some_and(|review| review.can_revise);
        if opening == Opening::Load {
            for planning in &plannings {
                self.retell(planning).await;
            }
            if let Some(review) = &open_review {
                review::show(&self.editor, review, &self.directory).await;
            }
            if self.awaits_feedback {
                self.editor
                    .say("Your next prompt says what should change in this draft, and `/plan` starts afresh.")
                    .await;
            }
            if !last.is_closed {
                self.editor.say("`/continue` goes on from here.").await;
            }
        }
        Ok(true)
    }

    async fn retell(&self, planning: &state::Session) {
        let prompt = planning.prompt.label();
        self.editor.update(SessionUpdate::UserMessageChunk(ContentChunk::new(prompt.into()))).await;
        let ending = match (&planning.plan, planning.is_closed) {
            _ if let Some(answer) = planning.answer() => markdown::answer(answer),
            (Some(plan), _) => format!("**Approved Plan**\n\n{}", markdown::block("markdown", plan)),
            (None, true) => "This planning ended with no Plan.".into(),
            (None, false) => "This planning was not finished.".into(),
        };
        self.editor.say(&ending).await;
    }

    /// Whatever keeps this from being found will stop a continuation too, which then says what it is.
    async fn open_review(&mut self, kept: &state::Session) -> Option<Review> {
        let task = self.work.task(Options::default(), &mut self.editor).await.ok()?;
        task.open_review(kept.clone()).await.ok()?
    }
}
