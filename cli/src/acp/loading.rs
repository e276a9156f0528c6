//! Opens a session, and brings back what was kept of it.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{ContentChunk, SessionUpdate};
use tokio::sync::mpsc;
use xmd_actors::Job;
use xmd_actors::questions::Review;
use xmd_actors::state;

use super::session::{Approved, Session};
use super::{kept, markdown, review};
use crate::asking::Asker;
use crate::ending::Ending;
use crate::setup::Setup;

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
        let approved = |kept: &state::Session| {
            let (plan, task) = (kept.plan.clone()?, kept::task(&kept.prompt).into());
            Some(Approved { plan, task, is_rehearsed: kept.is_rehearsed, kept: Some(kept.clone()) })
        };
        self.approved = plannings.iter().rev().find_map(approved);
        self.rehearses = last.is_rehearsed;
        let open_review = if last.is_closed { None } else { self.open_review(last).await? };
        self.awaits_feedback = open_review.as_ref().is_some_and(|review| review.can_revise);
        if opening == Opening::Load {
            for planning in &plannings {
                self.retell(planning).await;
            }
            if let Some(review) = &open_review {
                review::show(&self.editor, review).await;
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
        let prompt = match &planning.prompt.task {
            Some(task) => format!("(again) {task}"),
            None => planning.prompt.text.clone(),
        };
        self.editor.update(SessionUpdate::UserMessageChunk(ContentChunk::new(prompt.into()))).await;
        let ending = match (&planning.plan, planning.is_closed) {
            (Some(plan), _) => format!("**Approved Plan**\n\n{}", markdown::block("markdown", plan)),
            (None, true) => "This planning ended with no Plan.".into(),
            (None, false) => "This planning was not finished.".into(),
        };
        self.editor.say(&ending).await;
    }

    /// The review at which the history stops, if it stops at one. With no agent, the replay can spend nothing.
    async fn open_review(&self, kept: &state::Session) -> Result<Option<Review>, Ending> {
        let (person, mut questions) = mpsc::unbounded_channel();
        let job = Job::plan(self.shared.options.common.components.project_in(&self.directory)?, &kept.prompt.text)
            .profile(Setup::profile(kept.prompt.searches))
            .session(kept)
            .questions(Arc::new(Asker { person: Some(person), ..Asker::default() }));
        let invocation = self.shared.host.start(job);
        let (canceller, mut outcome) = (invocation.canceller(), Box::pin(invocation.outcome()));
        tokio::select! {
            _whatever_stopped_it_will_stop_a_continuation_too = &mut outcome => Ok(None),
            Some(request) = questions.recv() => {
                canceller.cancel();
                let _it_was_cancelled = outcome.await;
                Ok(request.question.review)
            }
        }
    }
}
