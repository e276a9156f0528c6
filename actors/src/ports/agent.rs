//! What an agent is to a run: the traits that a host implements.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Notify;

use crate::sys::Confined;

pub use xmd_runtime::base::AgentError;
pub use xmd_runtime::protocol::Usage;

use super::TokenCap;
use crate::sys::limiter::Limiters;

/// The longest reply that an agent may give.
pub(crate) const MAX_REPLY_BYTES: usize = 4 << 20;

/// Something that holds conversations. One agent serves any number of invocations at once.
pub trait Agent: Send + Sync {
    /// The name that progress shows.
    fn name(&self) -> &str;

    /// Prepares a conversation without blocking. Whatever is slow or can fail waits for its first turn.
    fn converse(&self, role: Role) -> Box<dyn Conversation>;
}

/// One conversation, whose turns never overlap.
#[async_trait]
pub trait Conversation: Send {
    /// Sends a prompt and waits for the whole reply.
    ///
    /// The future is dropped on cancellation, on a timeout, and after ten minutes without a beat of `pulse`. After
    /// that, or after an error, only [`close`](Self::close) is called.
    async fn turn(&mut self, prompt: String, pulse: &Pulse) -> Result<Reply, AgentError>;

    /// Ends all that the conversation started, and waits until it is gone. An error is a teardown failure.
    async fn close(&mut self) -> Result<(), AgentError> {
        Ok(())
    }
}

/// What a conversation is for, and so what authority it has.
#[derive(Clone)]
#[non_exhaustive]
pub enum Role {
    /// Writes a Plan: no tools, no sight of the workspace, and every permission denied.
    #[non_exhaustive]
    PlanWriter {
        /// The project's directory, which the agent must neither run in nor be told of.
        checkout: PathBuf,
    },
    /// Answers `<Prompt>` with its own tools.
    #[non_exhaustive]
    Worker {
        /// Where it works. In a rehearsal this leads to the throwaway view.
        directory: PathBuf,
        /// Decides its permission requests.
        permissions: Arc<dyn Permissions>,
        /// Set in a sandbox, in which only the agents of this crate can start their processes.
        #[doc(hidden)]
        confined: Option<Confined>,
    },
}

impl Role {
    /// A [`Role::PlanWriter`], for trying an agent outside a job.
    pub fn plan_writer(checkout: impl Into<PathBuf>) -> Self {
        Self::PlanWriter { checkout: checkout.into() }
    }

    /// A [`Role::Worker`], for trying an agent outside a job.
    pub fn worker(directory: impl Into<PathBuf>, permissions: Arc<dyn Permissions>) -> Self {
        Self::Worker { directory: directory.into(), permissions, confined: None }
    }
}

/// Decides what a [`Role::Worker`] may do.
#[async_trait]
pub trait Permissions: Send + Sync {
    /// Whether the agent may go ahead, this once.
    async fn allow(&self, request: Permission) -> bool;
}

/// A tool call for which an agent asks permission.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Permission {
    /// The agent's description of the call.
    pub title: String,
    /// Whether the call only reads or searches, and can reach no hidden file. One that names a hidden file is refused
    /// before a host is asked.
    pub reads_only: bool,
    /// The files and directories that the call names. Relative ones start from the agent's directory.
    pub paths: Vec<PathBuf>,
}

impl Permission {
    /// A request with that description.
    pub fn new(title: impl Into<String>, reads_only: bool) -> Self {
        Self { title: title.into(), reads_only, paths: Vec::new() }
    }
}

/// Lets a long turn show that it is alive.
#[derive(Debug, Default)]
pub struct Pulse {
    beats: Notify,
    /// The host's. They come with the turn, so that an agent that wraps a model API passes them on unawares.
    pub(crate) limiters: Arc<Limiters>,
    /// A turn that waited in a limiter must not begin if one of these was reached meanwhile.
    pub(crate) token_caps: Vec<TokenCap>,
}

impl Pulse {
    pub(crate) fn new(limiters: Arc<Limiters>, token_caps: Vec<TokenCap>) -> Self {
        Self { beats: Notify::new(), limiters, token_caps }
    }

    /// Call whenever the agent is heard from.
    pub fn beat(&self) {
        self.beats.notify_one();
    }

    pub(crate) async fn next_beat(&self) {
        self.beats.notified().await;
    }
}

/// A complete reply.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reply {
    /// What the model said. xmd drops any reasoning that is left at its start.
    pub text: String,
    /// What this turn cost, where the agent reports it.
    pub usage: Option<Usage>,
}

impl Reply {
    /// A reply with no usage.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), usage: None }
    }
}

pub(crate) fn limit_reply(bytes: usize) -> Result<(), AgentError> {
    if bytes > MAX_REPLY_BYTES {
        let limit = MAX_REPLY_BYTES >> 20;
        return Err(AgentError::CutOff(format!("the reply is longer than {limit} MiB. Ask for less at a time")));
    }
    Ok(())
}
