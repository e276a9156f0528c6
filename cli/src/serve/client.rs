//! The client as a job sees it: its reviewer, the one who answers its questions, and perhaps its agent.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::sync::{mpsc, oneshot};
use xmd_actors::agents::{Agent, AgentError, Conversation, Permission, Permissions, Pulse, Reply, Role};
use xmd_actors::async_trait;
use xmd_actors::questions::{Answer, ApproveDrafts, Decision, Foreseen, Question, Questions, Unanswered};

use super::methods::{Call, Handled, PermissionParams, QuestionParams, ReviewParams, TurnParams, TurnResult};
use super::rpc::{self, Id, RpcError};
use crate::stdio::Output;

type Answering = oneshot::Sender<Result<Json, String>>;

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

    pub async fn request(&self, (call, answering): (Call, Answering)) -> OpenRequest {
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

    /// Passes a response on. One that comes after its job has ended is no fault of the client's.
    pub fn settle(&self, id: &Id, answer: Result<Json, String>) -> Result<(), RpcError> {
        let mut requests = self.requests();
        match id {
            Id::Number(id) if (1..=requests.last_id).contains(id) => {
                let _nobody_may_be_waiting = requests.open.remove(id).map(|answering| answering.send(answer));
                Ok(())
            }
            _ => Err(RpcError::invalid_request(format!("xmd has sent no request with the id {id}"))),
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

/// A job's requests, which go out through the task that follows it, so that they keep their place among its events.
pub type Calls = mpsc::UnboundedReceiver<(Call, Answering)>;

#[derive(Clone)]
pub struct JobClient {
    job: Id,
    handles: Arc<[Handled]>,
    /// Whether the first draft that passes its check is approved unseen.
    approves: bool,
    calls: mpsc::UnboundedSender<(Call, Answering)>,
    conversations: Arc<AtomicU64>,
}

impl JobClient {
    pub fn new(job: Id, handles: Option<Vec<Handled>>, approves: bool) -> (Self, Calls) {
        let all_but_turns = || vec![Handled::Event, Handled::Review, Handled::Question, Handled::Permission];
        let (handles, (calls, receiver)) = (handles.unwrap_or_else(all_but_turns).into(), mpsc::unbounded_channel());
        (Self { job, handles, approves, calls, conversations: Arc::default() }, receiver)
    }

    pub fn handles(&self, method: Handled) -> bool {
        self.handles.contains(&method)
    }

    async fn call<T: DeserializeOwned>(&self, call: Call) -> Result<T, String> {
        let (answering, answer) = oneshot::channel();
        let _then_the_answer_fails = self.calls.send((call, answering));
        let answer = answer.await.map_err(|_| "the client is gone")?;
        let answer = answer.map_err(|why| format!("the client gave no answer: {why}"))?;
        serde_json::from_value(answer)
            .map_err(|error| format!("the client's answer does not fit: {error}. `xmd schema` describes it"))
    }
}

/// serde passes over a `draft` beside an approval, which would approve another text than the reviewer meant.
fn decision(answer: Json) -> Result<Decision, String> {
    let forms = r#"{"decision": …} with "Approve", "Stop", "Request changes" and `feedback`, or "Edit" and a `draft`"#;
    let unfit = |cause: &dyn Display| format!("the client's answer does not fit: {cause}. Give {forms}");
    let members = answer.as_object().ok_or_else(|| unfit(&"it is no object"))?;
    let decision = Decision::deserialize(&answer).map_err(|error| unfit(&error))?;
    let understood = json!(decision);
    match members.iter().find(|(name, value)| !value.is_null() && understood.get(name).is_none()) {
        Some((name, _)) => Err(unfit(&format!("that decision has no member {name:?}"))),
        None => Ok(decision),
    }
}

#[async_trait]
impl Questions for JobClient {
    async fn ask(&self, mut question: Question) -> Result<Answer, Unanswered> {
        if self.approves && question.review.is_some() {
            return ApproveDrafts.ask(question).await;
        }
        let job = self.job.clone();
        let answer = match question.review.take() {
            Some(review) if self.handles(Handled::Review) => {
                self.call(Call::Review(ReviewParams { job, review })).await.and_then(decision).map(Answer::from)
            }
            None if self.handles(Handled::Question) => {
                self.call(Call::Question(QuestionParams { job, question })).await.map(Answer::Value)
            }
            Some(_) => Err("nobody can review the draft. Have the client handle `review`".into()),
            None => Err("nobody can be asked. Have the client handle `question`".into()),
        };
        answer.map_err(Unanswered::new)
    }

    fn can_answer(&self, question: Foreseen<'_>) -> bool {
        match question {
            Foreseen::Review => self.approves || self.handles(Handled::Review),
            _ => self.handles(Handled::Question),
        }
    }
}

#[async_trait]
impl Permissions for JobClient {
    async fn allow(&self, Permission { title, reads_only, .. }: Permission) -> bool {
        let call = Call::Permission(PermissionParams { job: self.job.clone(), title });
        reads_only || (self.handles(Handled::Permission) && self.call(call).await == Ok(true))
    }
}

impl Agent for JobClient {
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
    client: JobClient,
    number: u64,
    directory: Option<String>,
}

#[async_trait]
impl Conversation for ClientConversation {
    async fn turn(&mut self, prompt: &str, _pulse: &Pulse) -> Result<Reply, AgentError> {
        let (job, directory) = (self.client.job.clone(), self.directory.clone());
        let call = Call::Turn(TurnParams { job, conversation: self.number, prompt: prompt.to_owned(), directory });
        let TurnResult { text, usage } = self.client.call(call).await.map_err(AgentError::Failed)?;
        let mut reply = Reply::new(text);
        reply.usage = usage;
        Ok(reply)
    }
}
