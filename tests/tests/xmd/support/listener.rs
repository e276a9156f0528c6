//! An agent that plays its replies, and a reviewer who approves. Both keep what they are sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::questions::{Answer, Decision, Question, Questions, Review, Unanswered};
use xmd_actors::{Failure, Host, Job, async_trait};

#[derive(Debug, Default)]
pub struct Heard {
    replies: VecDeque<String>,
    pub prompts: Vec<String>,
    pub reviews: Vec<Review>,
}

#[derive(Clone)]
struct Listener(Arc<Mutex<Heard>>);

/// Plays a planning job to its end. After its `replies` the agent sends a Plan that does nothing.
pub async fn listen(job: Job, replies: &[&str]) -> (Result<String, Failure>, Heard) {
    let replies = replies.iter().map(|reply| reply.to_string()).collect();
    let listener = Arc::new(Listener(Arc::new(Mutex::new(Heard { replies, ..Heard::default() }))));
    let host = Host::new().unwrap();
    let outcome = host.start(job.agent(listener.clone()).questions(listener.clone())).outcome().await;
    host.shutdown().await;
    let heard = std::mem::take(&mut *listener.0.lock().unwrap());
    (outcome.map(|finished| finished.output), heard)
}

impl Agent for Listener {
    fn name(&self) -> &str {
        "listener"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for Listener {
    async fn turn(&mut self, prompt: String, _: &Pulse) -> Result<Reply, AgentError> {
        let mut heard = self.0.lock().unwrap();
        heard.prompts.push(prompt);
        Ok(Reply::new(heard.replies.pop_front().unwrap_or_else(|| "# Done\n".into())))
    }
}

#[async_trait]
impl Questions for Listener {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        self.0.lock().unwrap().reviews.extend(question.review);
        Ok(Decision::Approve.into())
    }
}
