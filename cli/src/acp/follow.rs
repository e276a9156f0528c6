//! Follows one step to its end: shows its events, asks its questions, and passes on a cancel.

use std::path::Path;

use agent_client_protocol::v1::schema::ToolKind;
use xmd_actors::agents::Permission;
use xmd_actors::questions::{Action, Answer, Decision, Question, Review};
use xmd_actors::workflow::{Responder, Step, Update};

use super::activity::Activity;
use super::editor::{Editor, tool_call};
use super::review::{self, Approval};
use super::{chat, form, markdown};
use crate::base::Ending;

pub struct Follower<'a> {
    editor: &'a mut Editor,
    directory: &'a Path,
    activity: Activity<'a>,
    offered: &'a [Approval],
    /// The answer to the first review, which was shown when the session was loaded.
    feedback: Option<String>,
    /// What the last draft that was approved was approved for.
    pub approval: Option<Approval>,
}

impl<'a> Follower<'a> {
    pub fn of_planning(
        editor: &'a mut Editor,
        directory: &'a Path,
        offered: &'a [Approval],
        feedback: Option<String>,
    ) -> Self {
        Self { offered, feedback, ..Self::of_run(editor, directory, &[]) }
    }

    pub fn of_run(editor: &'a mut Editor, directory: &'a Path, actions: &[Action]) -> Self {
        let activity = Activity::new(directory, actions);
        Self { editor, directory, activity, offered: &[Approval::Return], feedback: None, approval: None }
    }

    /// Returns only once the step has been torn down. Beside its outcome is what cut it short, if anything did.
    pub async fn follow<T>(&mut self, mut step: Step<'_, T>, has_succeeded: fn(&T) -> bool) -> (T, Option<Ending>) {
        let mut cut_short = None;
        loop {
            let taken = tokio::select! {
                biased;
                ending = self.editor.stopped(), if cut_short.is_none() => Err(ending),
                update = step.next() => match update {
                    Some(update) => self.take(update).await,
                    None => break,
                },
                () = self.activity.due() => {
                    self.activity.refresh(self.editor).await;
                    Ok(())
                }
            };
            if let Err(ending) = taken {
                cut_short.get_or_insert(ending);
                step.cancel();
            }
        }
        let outcome = step.outcome().await;
        self.activity.end(has_succeeded(&outcome), self.editor).await;
        (outcome, cut_short)
    }

    async fn take(&mut self, update: Update) -> Result<(), Ending> {
        match update {
            Update::Event(event) => self.activity.show(event, self.editor).await,
            Update::Question(question, responder) => responder.answer(self.ask(&question).await?),
            Update::Permission(request, responder) => self.permit(request, responder).await?,
            _ => {}
        }
        Ok(())
    }

    async fn ask(&mut self, question: &Question) -> Result<Answer, Ending> {
        let value = match &question.review {
            Some(review) => return self.review(review).await.map(Answer::from),
            None if self.editor.features.forms => form::ask(self.editor, question).await?,
            None => chat::ask(self.editor, question).await?,
        };
        self.activity.entries.note_answer(self.editor).await;
        Ok(Answer::Value(value))
    }

    async fn review(&mut self, review: &Review) -> Result<Decision, Ending> {
        if let Some(feedback) = self.feedback.take().filter(|_| review.can_revise) {
            return Ok(Decision::RequestChanges { feedback });
        }
        match review::approval(self.editor, review, self.offered, self.directory).await? {
            Some(approval) => {
                self.approval = Some(approval);
                Ok(Decision::Approve)
            }
            None => review::after_rejection(self.editor, review).await,
        }
    }

    async fn permit(&self, request: Permission, mut responder: Responder<bool>) -> Result<(), Ending> {
        let message = format!("The agent asks for permission: {}", request.title);
        let call = tool_call(ToolKind::Other, markdown::first_line(&message))
            .content(vec![markdown::block("text", &message).into()]);
        let id = call.tool_call_id.clone();
        let is_allowed = tokio::select! {
            is_allowed = self.editor.choose(call, review::yes_or_no("Allow", "Deny")) => is_allowed?,
            () = responder.withdrawn() => false,
        };
        self.editor.end_call(&id, is_allowed).await;
        responder.answer(is_allowed);
        Ok(())
    }
}
