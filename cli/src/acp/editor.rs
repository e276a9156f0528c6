//! One session's side of the conversation: prompts in, and updates, questions and responses out.

use std::time::Duration;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentChunk, PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SessionId, SessionNotification, SessionUpdate, StopReason, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use agent_client_protocol::{Client, Error, ErrorCode, JsonRpcRequest};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use xmd_actors::{Failure, visible};

use super::features::Features;
use super::inquiry::Inquiries;
use super::prompt::{Inquiry, Prompt};
use super::{diffs, markdown};
use crate::base::Ending;
use crate::wire::Output;

pub const CANCELLED: Ending = Ending::Job(Failure::Cancelled);

/// A prompt that has yet to be answered.
pub struct Turn {
    pub prompt: Prompt,
    /// What the person typed, without attachments.
    pub words: String,
    /// Whether it comes from an editor that may allow every request without showing it.
    pub may_approve_unseen: bool,
    pub response: oneshot::Sender<Result<StopReason, Error>>,
    pub cancel: CancellationToken,
}

pub struct Editor {
    pub id: SessionId,
    pub features: Features,
    connection: ConnectionTo<Client>,
    output: Output,
    inbox: mpsc::Receiver<Turn>,
    close: CancellationToken,
    turn: Option<Turn>,
    /// A command that came in place of a reply. Its turn begins once the work that asked has been torn down.
    deferred: Option<Turn>,
    time_limit: Option<Duration>,
    turn_began: Instant,
    inquiries: Inquiries,
}

impl Editor {
    pub fn new(
        id: SessionId,
        connection: ConnectionTo<Client>,
        output: Output,
        inbox: mpsc::Receiver<Turn>,
        close: CancellationToken,
        features: Features,
        inquiries: Inquiries,
    ) -> Self {
        let (turn, deferred, time_limit, turn_began) = (None, None, None, Instant::now());
        Self { id, features, connection, output, inbox, close, turn, deferred, time_limit, turn_began, inquiries }
    }

    /// Waits for the next prompt. `None` once the session is closed.
    pub async fn begin_turn(&mut self) -> Option<Prompt> {
        let turn = match self.deferred.take() {
            Some(turn) => turn,
            None => tokio::select! {
                // One that is waiting is still owed its response.
                biased;
                turn = self.inbox.recv() => turn?,
                () = self.close.cancelled() => return None,
            },
        };
        self.turn_began = Instant::now();
        Some(self.turn.insert(turn).prompt.clone())
    }

    pub async fn end_turn(&mut self, outcome: Result<(), Ending>) {
        let has_leftovers =
            outcome.as_ref().is_err_and(|ending| matches!(ending, Ending::Job(Failure::Teardown { .. })));
        let response = match &outcome {
            Err(ending) if has_leftovers => Err(error_of(ending)),
            _ if self.is_cancelled() => Ok(StopReason::Cancelled),
            Err(Ending::Job(Failure::Cancelled)) => Ok(StopReason::Cancelled),
            Err(ending) => Err(error_of(ending)),
            Ok(()) => Ok(StopReason::EndTurn),
        };
        match (self.turn.take(), response) {
            (Some(turn), response) => {
                turn.cancel.cancel();
                let _ = turn.response.send(response);
            }
            (None, Err(error)) => self.say(&markdown::text(&error.message)).await,
            (None, Ok(_)) => {}
        }
    }

    /// Says that, ends the turn, and gives the next prompt with its attachments. A command other than an inquiry
    /// cancels the work that asked.
    ///
    /// A cancel of this turn does not: agent-shell sends one after every rejection, to get back to its prompt.
    pub async fn reply_to(&mut self, markdown: &str) -> Result<String, Ending> {
        let text = |prompt| if let Prompt::Text(text) = prompt { Some(text) } else { None };
        self.next_prompt(markdown, "The work that was waiting for your answer has been cancelled.", text).await
    }

    /// The same for whichever prompts `accept` takes. `if_cancelled` is said before any other command is carried out.
    pub async fn next_prompt<T>(
        &mut self,
        markdown: &str,
        if_cancelled: &str,
        accept: impl FnOnce(Prompt) -> Option<T>,
    ) -> Result<T, Ending> {
        self.say(markdown).await;
        self.end_turn(Ok(())).await;
        let mut prompt = self.begin_turn().await.ok_or(CANCELLED)?;
        while let Prompt::Inquiry(inquiry) = prompt {
            let outcome = self.answer(inquiry).await;
            self.say(markdown).await;
            self.end_turn(outcome).await;
            prompt = self.begin_turn().await.ok_or(CANCELLED)?;
        }
        // These two are meant to leave the work, or to take it up again.
        let is_expected = matches!(prompt, Prompt::Plan { .. } | Prompt::Continue);
        if let Some(accepted) = accept(prompt) {
            return Ok(accepted);
        }
        if !is_expected {
            self.say(if_cancelled).await;
        }
        self.deferred = self.turn.take();
        Err(CANCELLED)
    }

    pub async fn answer(&self, inquiry: Inquiry) -> Result<(), Ending> {
        self.say(&self.inquiries.answer(inquiry).await?).await;
        Ok(())
    }

    /// The same for a question, whose answer is the prompt's words alone.
    pub async fn answer_to(&mut self, markdown: &str) -> Result<String, Ending> {
        self.require_not_cancelled()?;
        let whole = self.reply_to(markdown).await?;
        let words = self.turn.as_ref().map(|turn| turn.words.clone());
        // A file that is mentioned with no words is itself the answer.
        Ok(words.filter(|words| !words.is_empty()).unwrap_or(whole))
    }

    /// Limits each turn, so that the time between two prompts does not count.
    pub fn limit_turns(&mut self, limit: Option<Duration>) {
        self.time_limit = limit;
    }

    pub fn may_approve_unseen(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.may_approve_unseen)
    }

    pub fn is_in_turn(&self) -> bool {
        self.turn.is_some()
    }

    pub fn require_not_cancelled(&self) -> Result<(), Ending> {
        if self.is_cancelled() { Err(CANCELLED) } else { Ok(()) }
    }

    fn is_cancelled(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.cancel.is_cancelled())
    }

    /// Waits until the work of this turn has to stop, and says why.
    pub fn stopped(&self) -> impl Future<Output = Ending> + use<> {
        let cancel = self.turn.as_ref().map_or(&self.close, |turn| &turn.cancel).clone();

        let deadline = self.turn.as_ref().and(self.time_limit).and_then(|limit| self.turn_began.checked_add(limit));
        async move {
            tokio::select! {
                () = cancel.cancelled() => CANCELLED,

                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => Ending::Job(Failure::TimedOut),
            }
        }
    }

    /// Waits while the editor is not reading, unless the work has to stop: teardown must not wait for a reader.
    pub async fn update(&self, update: SessionUpdate) {
        let _ = self.connection.send_notification(SessionNotification::new(self.id.clone(), update));
        // A message is counted only once the connection has had its turn to pass it on.
        tokio::task::yield_now().await;
        tokio::select! {
            () = self.output.room() => {}
            _ = self.stopped() => {}
        }
    }

    /// Adds to the agent's message.
    pub async fn write(&self, markdown: String) {
        self.update(SessionUpdate::AgentMessageChunk(ContentChunk::new(markdown.into()))).await;
    }

    /// Adds a block of its own to the agent's message.
    pub async fn say(&self, markdown: &str) {
        self.write(format!("\n\n{}\n\n", markdown.trim_end())).await;
    }

    /// Adds a call whose content the person has to see. Unless the editor is known to draw that, the message has it too.
    pub async fn show_call(&self, call: ToolCall) {
        if !self.features.draws_requests {
            self.say(&diffs::as_markdown(&call.content)).await;
        }
        self.update(SessionUpdate::ToolCall(call)).await;
    }

    pub async fn end_call(&self, id: &ToolCallId, has_succeeded: bool) {
        self.set_status(id, if has_succeeded { ToolCallStatus::Completed } else { ToolCallStatus::Failed }).await;
    }

    async fn set_status(&self, id: &ToolCallId, status: ToolCallStatus) {
        let update = ToolCallUpdate::new(id.clone(), ToolCallUpdateFields::new().status(status));
        self.update(SessionUpdate::ToolCallUpdate(update)).await;
    }

    pub async fn request<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response, Ending> {
        self.require_not_cancelled()?;
        let answer = tokio::select! {
            // An answer that came before a cancel still counts.
            biased;
            answer = self.connection.send_request(request).block_task() => answer,
            ending = self.stopped() => return Err(ending),
        };
        answer.map_err(|error| match self.connection.is_incoming_closed() {
            true => CANCELLED,
            false => unanswered(format!("the editor gave no answer that can be used: {}", error.message)),
        })
    }

    /// Asks permission for a call, and gives the value beside the chosen option. The caller ends a call that got an answer.
    pub async fn choose<T>(&self, call: ToolCall, choices: Vec<(PermissionOption, T)>) -> Result<T, Ending> {
        let id = call.tool_call_id.clone();
        self.show_call(call.clone()).await;
        // A new call leaves out this status, which is the default. avante draws its buttons only once it is told.
        self.set_status(&id, ToolCallStatus::Pending).await;
        let options = choices.iter().map(|(option, _)| option.clone()).collect();
        let answer = self.request(RequestPermissionRequest::new(self.id.clone(), call.into(), options)).await;
        let chosen = answer.and_then(|answer| match answer.outcome {
            RequestPermissionOutcome::Selected(selected) => {
                match choices.into_iter().find(|(option, _)| option.option_id == selected.option_id) {
                    Some((option, value)) if option.kind == PermissionOptionKind::RejectOnce => Ok(value),
                    // A cancel that follows an approval takes it back.
                    Some((_, value)) => self.require_not_cancelled().map(|()| value),
                    None => {
                        Err(unanswered(format!("the editor chose `{}`, which was not offered", selected.option_id)))
                    }
                }
            }
            _ => Err(CANCELLED),
        });
        if chosen.is_err() {
            self.end_call(&id, false).await;
        }
        chosen
    }
}

/// A tool call whose id is new even in a session that was loaded.
pub fn tool_call(kind: ToolKind, title: impl Into<String>) -> ToolCall {
    ToolCall::new(format!("call-{:016x}", fastrand::u64(..)), title).kind(kind)
}

pub fn unanswered(why: impl Into<String>) -> Ending {
    Ending::Job(Failure::Unanswered(why.into()))
}

/// The error's `data` is what `--json` has as its `error`.
pub fn error_of(ending: &Ending) -> Error {
    let report = ending.error();
    let code = match report.code {
        xmd_actors::ErrorCode::Usage => ErrorCode::INVALID_PARAMS,
        xmd_actors::ErrorCode::AgentNotLoggedIn => ErrorCode::AUTH_REQUIRED,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    Error::new(code, visible(&report.message)).data(json!(report))
}
