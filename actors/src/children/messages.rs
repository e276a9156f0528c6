//! Effects as messages: one type for each group, so that an actor can be sent only what it serves.

use std::path::PathBuf;
use std::sync::Arc;

use actix::{Message, Recipient};
use tokio::sync::oneshot;
use tracing::Span;
use xmd_runtime::base::{EffectError, Failure, panicked};
use xmd_runtime::check::Outline;
use xmd_runtime::files::Lookups;
use xmd_runtime::protocol::{
    Budget, CheckResult, Command, CommandOutput, Directory, Evaluation, Fetch, Id, InspectRequest, ListRequest,
    Observation, ReadRequest, Response, Scope, Turn, Usage, WriteRequest,
};

use crate::adapters::briefing::Survey;
use crate::job::{CheckCommand, Workspace};

pub enum ReadMessage {
    Read(ReadRequest, Reply<Arc<Observation>>),
    Inspect(InspectRequest, Reply<Lookups>),
    List(ListRequest, Reply<Vec<String>>),
    Survey(Directory, Reply<Arc<Survey>>),
}

impl ReadMessage {
    pub fn cancel(self) {
        match self {
            Self::Read(_, reply) => reply.cancel(),
            Self::Inspect(_, reply) => reply.cancel(),
            Self::List(_, reply) => reply.cancel(),
            Self::Survey(_, reply) => reply.cancel(),
        }
    }
}

pub struct WriteMessage(pub WriteRequest, pub Reply<()>);

pub enum ProcessMessage {
    Start(Box<Command>, Reply<()>),
    NextOutput(Id, Reply<CommandOutput>),
    TempDir(Id, Reply<Arc<str>>),
    Release(Id, Reply<()>),
    Fetch(Fetch, Reply<Response>),
    Check(Box<CheckOrder>, Reply<CheckRun>),
}

/// One run of the check command, on a view with the known changes of `outline`.
pub struct CheckOrder {
    pub command: Arc<CheckCommand>,
    pub plan: Id,
    pub outline: Outline,
    pub directory: Directory,
}

/// How the check command went, and the hidden files that its view lacked.
pub struct CheckRun {
    pub result: CheckResult,
    pub hidden_files: Vec<PathBuf>,
}

impl ProcessMessage {
    pub fn cancel(self) {
        match self {
            Self::Start(_, reply) | Self::Release(_, reply) => reply.cancel(),
            Self::NextOutput(_, reply) => reply.cancel(),
            Self::TempDir(_, reply) => reply.cancel(),
            Self::Fetch(_, reply) => reply.cancel(),
            Self::Check(_, reply) => reply.cancel(),
        }
    }
}

pub struct TurnMessage(pub Turn, pub Reply<(Arc<str>, Option<Usage>)>);

/// What the Supervisor answers itself.
pub enum ControlMessage {
    /// The root Evaluator has found the workspace. It says so before it asks for any effect.
    Located(Arc<Workspace>),
    Scope(Scope, Reply<Arc<Evaluation>>),
    /// The lookups for the preview of a draft, which get a scope and a deadline as a request does.
    Compare(InspectRequest, Reply<Lookups>),
    /// The same for what a briefing says of the project.
    Survey(Directory, Reply<Arc<Survey>>),
    Spend(Id, Budget, Reply<Option<u32>, Failure>),
    EndPlan(Id, Reply<(), Failure>),
    EndConversation(Id, Reply<(), Failure>),
}

macro_rules! answered_by_reply {
    ($($message:ty),*) => {$(
        impl Message for $message {
            type Result = ();
        }
    )*};
}

answered_by_reply!(ReadMessage, WriteMessage, ProcessMessage, TurnMessage, ControlMessage);

/// Where the root Evaluator sends each group.
pub struct Recipients {
    pub read: Recipient<ReadMessage>,
    pub write: Recipient<WriteMessage>,
    pub process: Recipient<ProcessMessage>,
    pub turn: Recipient<TurnMessage>,
    pub control: Recipient<ControlMessage>,
}

/// The way back to whoever asked.
pub struct Reply<T, E = EffectError> {
    sender: oneshot::Sender<Result<T, E>>,
    /// The asker's, so that the work is traced as part of its invocation.
    pub span: Span,
}

impl<T, E: From<Failure>> Reply<T, E> {
    /// A reply and its answer. If the reply is dropped, the answer is that `who` panicked.
    pub fn channel(who: &'static str) -> (Self, impl Future<Output = Result<T, E>> + use<T, E>) {
        let (sender, answer) = oneshot::channel();
        let answer = async move { answer.await.unwrap_or_else(|_| Err(panicked(who).into())) };
        (Self { sender, span: Span::current() }, answer)
    }

    pub fn send(self, outcome: Result<T, E>) {
        let _the_asker_may_be_gone = self.sender.send(outcome);
    }

    pub fn cancel(self) {
        self.send(Err(Failure::Cancelled.into()));
    }
}

/// Sends a message and awaits its answer. The message is delivered even if this future is dropped.
pub fn ask<M, T, E, F>(actor: &Recipient<M>, message: F) -> impl Future<Output = Result<T, E>> + use<M, T, E, F>
where
    M: Message<Result = ()> + Send,
    E: From<Failure>,
    F: FnOnce(Reply<T, E>) -> M,
{
    let (reply, answer) = Reply::channel("an actor, or something that the host plugged in,");
    actor.do_send(message(reply));
    answer
}
