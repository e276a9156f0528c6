//! A client of the Agent Client Protocol: one child process for each conversation.

mod child;
mod connection;
mod isolation;
mod launch;
mod listener;
mod probe;
mod recipe;
mod reply;
mod routing;
mod session;
mod setup;
#[cfg(test)]
mod tests;
mod trust;
mod user_file;

use std::sync::Arc;

use async_trait::async_trait;

use self::launch::AgentProcess;
use self::session::Session;
use super::Options;
use crate::ports::{Agent, AgentError, Conversation, Pulse, Reply, Role};

pub(super) use self::recipe::Recipe;

pub(super) struct AcpAgent {
    recipe: Arc<Recipe>,
    options: Options,
}

impl AcpAgent {
    pub fn new(recipe: Recipe, options: &Options) -> Result<Self, AgentError> {
        recipe.check(options)?;
        Ok(Self { recipe: Arc::new(recipe), options: options.clone() })
    }
}

impl Agent for AcpAgent {
    fn name(&self) -> &str {
        &self.recipe.name
    }

    fn converse(&self, role: Role) -> Box<dyn Conversation> {
        let process = AgentProcess::new(Arc::clone(&self.recipe), self.options.clone(), role);
        Box::new(AcpConversation { session: None, process })
    }
}

struct AcpConversation {
    /// Holds only pipes. Whatever must be cleaned up is in `process` before anything is awaited.
    session: Option<Session>,
    process: AgentProcess,
}

#[async_trait]
impl Conversation for AcpConversation {
    async fn turn(&mut self, prompt: String, pulse: &Pulse) -> Result<Reply, AgentError> {
        let session = match &mut self.session {
            Some(session) => session,
            unopened => unopened.insert(Session::open(&mut self.process, pulse).await?),
        };
        session.prompt(&prompt, self.process.child()?, pulse).await
    }

    async fn close(&mut self) -> Result<(), AgentError> {
        // Some agents stop when their input ends, and others only on a signal.
        self.session = None;
        self.process.clean_up().await
    }
}
