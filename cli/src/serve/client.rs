//! The client as a job sees it: its reviewer, the one who answers its questions, and perhaps its agent.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::sync::{mpsc, oneshot};
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::async_trait;
use xmd_actors::questions::{Answer, Decision, Question};
use xmd_actors::workflow::Responder;

use super::methods::{Call, PermissionParams, QuestionParams, ReviewParams, TurnParams, TurnResult};
use super::rpc::{self, Id};
use crate::wire::Output;

/// Takes the client's result, or says why there is none.
type Answering = Box<dyn FnOnce(Result<Json, String>) + Send>;
/// A request that has yet to be sent.
pub type Asking = (Call, Answering);

#[derive(Clone)]
pub struct Client {
    output: Output,
    requests: Arc<Mutex<Requests>>,
}

#[derive(Default)]
struct Requests {
    last_id: i64,
    open: HashMap<i64, Answering>,
}

/// A request that the client has been sent. Dropping it forgets it.
pub struct OpenRequest(i64, Client);

impl Client {
    pub fn new(output: Output) -> Self {
        Self { output, requests: Arc::default() }
    }

    pub async fn send(&self, line: String) {
        self.output.send(line).await;
    }

    pub async fn request(&self, (call, answering): Asking) -> OpenRequest {
        let id = {
            let mut requests = self.requests();
            let id = requests.last_id + 1;
            requests.last_id = id;
            requests.open.insert(id, answering);
            id
        };
        let open = OpenRequest(id, self.clone());
        self.send(rpc::call(Some(id), call)).await;
        open
    }

    /// Passes a response on, if its job still waits for it.
    pub fn settle(&self, id: &Id, answer: Result<Json, String>) {
        if let Id::Number(id) = id
            && let Some(answering) = self.requests().open.remove(id)
        {
            answering(answer.map_err(|why| format!("the client gave no answer: {why}")));
        }
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.1.requests().open.remove(&self.0);
    }
}

pub fn question(job: Id, mut question: Question, responder: Responder<Answer>) -> Asking {
    let is_review = question.review.is_some();
    let call = match question.review.take() {
        Some(review) => Call::Review(ReviewParams { job, review }),
        None => Call::Question(QuestionParams { job, question }),
    };
    let answering = move |answer: Result<Json, String>| {
        let answer = if is_review { answer.and_then(decision).map(Answer::from) } else { answer.map(Answer::Value) };
        match answer {
            Ok(answer) => responder.answer(answer),
            Err(why) => responder.refuse(why),
        }
    };
    (call, Box::new(answering))
}

pub fn permission(job: Id, title: String, responder: Responder<bool>) -> Asking {
    let answering = move |answer| responder.answer(answer == Ok(Json::Bool(true)));
    (Call::Permission(PermissionParams { job, title }), Box::new(answering))
}

/// serde passes over a `draft` beside an approval, which would approve another text than the reviewer meant.
fn decision(answer: Json) -> Result<Decision, String> {
    let forms = r#"{"decision": …} with "Approve", "Stop", "Request changes" and `feedback`, "Edit" and a `draft`, or "Drop" and a `part`"#;
    let unfit = |cause: &dyn Display| format!("the client's answer does not fit: {cause}. Give {forms}");
    let members = answer.as_object().ok_or_else(|| unfit(&"it is no object"))?;
    let decision = Decision::deserialize(&answer).map_err(|error| unfit(&error))?;
    let understood = json!(decision);
    match members.iter().find(|(name, value)| !value.is_null() && understood.get(name).is_none()) {
        Some((name, _)) => Err(unfit(&format!("that decision has no member {name:?}"))),
        None => Ok(decision),
    }
}

/// The client as the agent of one job.
#[derive(Clone)]
pub struct ClientAgent {
    job: Id,
    /// Turns go out through the task that follows the job, so that they keep their place among its events.
    turns: mpsc::UnboundedSender<Asking>,
    conversations: Arc<AtomicU64>,
}

impl ClientAgent {
    pub fn new(job: Id) -> (Self, mpsc::UnboundedReceiver<Asking>) {
        let (turns, receiver) = mpsc::unbounded_channel();
        (Self { job, turns, conversations: Arc::default() }, receiver)
    }

    async fn call(&self, turn: TurnParams) -> Result<TurnResult, String> {
        let (answering, answer) = oneshot::channel();
        let _ = self.turns.send((Call::Turn(turn), Box::new(|result| drop(answering.send(result)))));
        serde_json::from_value(answer.await.map_err(|_| "the client is gone")??)
            .map_err(|error| format!("the client's answer does not fit: {error}. `xmd schema` describes it"))
    }
}

impl Agent for ClientAgent {
    fn name(&self) -> &str {
        "the client"
    }

    fn converse(&self, role: Role) -> Box<dyn Conversation> {
        let directory = match role {
            Role::Worker { directory, .. } => Some(directory.to_string_lossy().into_owned()),
            _ => None,
        };
        let number = self.conversations.fetch_add(1, Ordering::Relaxed) + 1;
        Box::new(ClientConversation { client: self.clone(), number, directory })
    }
}

struct ClientConversation {
    client: ClientAgent,
    number: u64,
    directory: Option<String>,
}

#[async_trait]
impl Conversation for ClientConversation {
    async fn turn(&mut self, prompt: String, _pulse: &Pulse) -> Result<Reply, AgentError> {
        let job = self.client.job.clone();
        let turn = TurnParams { job, conversation: self.number, prompt, directory: self.directory.clone() };
        let TurnResult { text, usage } = self.client.call(turn).await.map_err(AgentError::Failed)?;
        let mut reply = Reply::new(text);
        reply.usage = usage;
        Ok(reply)
    }
}
