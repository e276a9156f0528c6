//! Follows one job to its end: shows its events, asks its questions, and passes on a cancel.

use std::path::Path;
use std::sync::Arc;

use agent_client_protocol::v1::schema::ToolKind;
use futures_util::FutureExt;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::task::unconstrained;
use xmd_actors::questions::{Action, Answer, Decision, Question, Review};
use xmd_actors::report::RunReport;
use xmd_actors::{Event, Failure, Finished, Host, Invocation, Job, Rehearsal};

use super::activity::Activity;
use super::editor::{Editor, tool_call};
use super::review::{self, Approval};
use super::{chat, form, markdown};
use crate::asking::{Asker, Request};
use crate::ending::Ending;

pub struct Follower<'a> {
    editor: &'a mut Editor,
    directory: &'a Path,
    activity: Activity<'a>,
    offered: &'a [Approval],
    /// The answer to the first review, which was shown when the session was loaded.
    pub feedback: Option<String>,
    /// The last draft that was approved, and for what.
    pub approved: Option<(String, Approval)>,
    pub report: Option<RunReport>,
    pub rehearsal: Option<Rehearsal>,
}

impl<'a> Follower<'a> {
    pub fn of_planning(editor: &'a mut Editor, directory: &'a Path, offered: &'a [Approval]) -> Self {
        Self { offered, ..Self::of_run(editor, directory, &[]) }
    }

    pub fn of_run(editor: &'a mut Editor, directory: &'a Path, actions: &[Action]) -> Self {
        let (activity, offered) = (Activity::new(directory, actions), &[Approval::Return]);
        Self { editor, directory, activity, offered, feedback: None, approved: None, report: None, rehearsal: None }
    }

    /// Returns only once the job has been torn down. `permissions` are what its `<Prompt>` agents ask for.
    pub async fn follow(
        &mut self,
        job: Job,
        host: &Host,
        permissions: &mut UnboundedReceiver<Request>,
    ) -> Result<Finished, Ending> {
        self.editor.require_not_cancelled()?;
        let (person, mut questions) = mpsc::unbounded_channel();
        // The `yes` of the settings is left out. At a terminal it prints a Plan, but here it would run one unseen.
        let asker = Asker { person: Some(person), ..Asker::default() };
        let mut invocation = host.start(job.questions(Arc::new(asker)));
        // A question that is dropped fails its element, which a document could catch and go on.
        let mut asked = None;
        let stopped = loop {
            let handled = tokio::select! {
                biased;
                ending = self.editor.stopped() => Err(ending),
                event = invocation.next_event() => match event {
                    Some(event) => {
                        self.activity.show(event, self.editor).await;
                        continue;
                    }
                    None => break None,
                },
                Some(request) = questions.recv() => {
                    self.catch_up(&mut invocation).await;
                    let answer = self.ask(&asked.insert(request).question).await;
                    answer.map(|answer| reply(asked.take(), answer))
                }
                Some(request) = permissions.recv() => {
                    let is_allowed = self.permit(asked.insert(request)).await;
                    is_allowed.map(|is_allowed| reply(asked.take(), Answer::Value(is_allowed.into())))
                }
                () = self.activity.due() => {
                    self.activity.refresh(self.editor).await;
                    continue;
                }
            };
            if let Err(ending) = handled {
                break Some(ending);
            }
        };
        invocation.canceller().cancel();
        while let Some(event) = invocation.next_event().await {
            // Updates no longer wait for the editor, so output must not pile up.
            if !matches!(event, Event::Output(_) | Event::Stderr(_)) {
                self.activity.show(event, self.editor).await;
            }
        }
        (self.report, self.rehearsal) = (invocation.report().cloned(), invocation.rehearsal().cloned());
        let outcome = match (invocation.outcome().await, stopped) {
            (Ok(finished), _) => Ok(finished),
            (Err(failure @ Failure::Teardown { .. }), _) | (Err(failure), None) => Err(Ending::Job(failure)),
            (Err(_), Some(ending)) => Err(ending),
        };
        self.activity.end(outcome.is_ok(), self.editor).await;
        outcome
    }

    /// Shows what came before a question, and had not arrived when the events were last looked at.
    async fn catch_up(&mut self, invocation: &mut Invocation) {
        while let Some(Some(event)) = unconstrained(invocation.next_event()).now_or_never() {
            self.activity.show(event, self.editor).await;
        }
    }

    async fn ask(&mut self, question: &Question) -> Result<Answer, Ending> {
        let value = match &question.review {
            Some(review) => return self.review(review).await.map(Answer::from),
            None if self.editor.shows.forms => form::ask(self.editor, question).await?,
            None => chat::ask(self.editor, question).await?,
        };
        self.activity.entries.note_answer(self.editor).await;
        Ok(Answer::Value(value))
    }

    async fn review(&mut self, review: &Review) -> Result<Decision, Ending> {
        if let Some(feedback) = self.feedback.take().filter(|_| review.can_revise) {
            return Ok(Decision::RequestChanges { feedback });
        }
        review::show(self.editor, review).await;
        match review::approval(self.editor, review, self.offered, self.directory).await? {
            Some(approval) => {
                self.approved = Some((review.draft.clone(), approval));
                Ok(Decision::Approve)
            }
            None => review::after_rejection(self.editor, review).await,
        }
    }

    async fn permit(&self, Request { question, reply, .. }: &mut Request) -> Result<bool, Ending> {
        let call = tool_call(ToolKind::Other, markdown::first_line(&question.message))
            .content(vec![markdown::block("text", &question.message).into()]);
        let id = call.tool_call_id.clone();
        let is_allowed = tokio::select! {
            is_allowed = self.editor.choose(call, review::yes_or_no("Allow", "Deny")) => is_allowed?,
            () = reply.closed() => false,
        };
        self.editor.end_call(&id, is_allowed).await;
        Ok(is_allowed)
    }
}

fn reply(request: Option<Request>, answer: Answer) {
    let _the_job_may_be_gone = request.map(|request| request.reply.send(Ok(answer)));
}
