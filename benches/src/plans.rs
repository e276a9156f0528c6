//! An agent that times xmd from the outside, and the plans that it writes.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Barrier;
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::questions::ApproveDrafts;
use xmd_actors::{Host, Invocation, Job, async_trait};

use crate::fixtures::DRAFT;
use crate::{Result, ensure};

/// Sends one request a number of times, and then a Plan.
#[derive(Clone)]
pub struct Asker {
    request: &'static str,
    requests: usize,
    delay: Duration,
    /// Holds each request back until all conversations have theirs ready.
    together: Option<Arc<Barrier>>,
    waits: Arc<Mutex<Waits>>,
}

/// The seconds from each request to the prompt that answered it.
#[derive(Default)]
pub struct Waits {
    pub results: Vec<f64>,
    pub timeouts: Vec<f64>,
    /// The first result, as it was encoded.
    pub example: String,
}

impl Asker {
    pub fn new(request: &'static str, requests: usize) -> Self {
        Self { request, requests, delay: Duration::ZERO, together: None, waits: Arc::default() }
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn together(self, conversations: usize) -> Self {
        Self { together: Some(Arc::new(Barrier::new(conversations))), ..self }
    }

    pub fn job(&self, project: &Path) -> Job {
        plan(project, self.clone())
    }

    /// Starts that many plans at once, and waits until each is approved.
    pub async fn plan(&self, host: &Host, project: &Path, plans: usize) -> Result {
        approved((0..plans).map(|_| host.start(self.job(project))).collect()).await
    }

    pub fn take_waits(&self) -> Waits {
        std::mem::take(&mut self.waits.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn note(&self, wait: Duration, prompt: &str) -> std::result::Result<(), AgentError> {
        let answer = prompt.lines().find(|line| line.starts_with('{')).unwrap_or_default();
        let mut waits = self.waits.lock().unwrap_or_else(PoisonError::into_inner);
        if answer.starts_with(r#"{"observations":"#) {
            waits.results.push(wait.as_secs_f64());
            if waits.example.is_empty() {
                waits.example = answer.into();
            }
        } else if answer.starts_with(r#"{"refusal":{"kind":"timeout""#) {
            waits.timeouts.push(wait.as_secs_f64());
        } else {
            return Err(AgentError::Failed(format!("the request was answered with {answer}")));
        }
        Ok(())
    }
}

pub fn plan(project: &Path, agent: impl Agent + 'static) -> Job {
    Job::plan(project, "List the crates in CRATES.md").agent(Arc::new(agent)).questions(Arc::new(ApproveDrafts))
}

pub async fn approved(invocations: Vec<Invocation>) -> Result {
    for invocation in invocations {
        ensure(invocation.outcome().await?.output == DRAFT, "a plan ended with other text than its draft")?;
    }
    Ok(())
}

impl Agent for Asker {
    fn name(&self) -> &str {
        "benchmark"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        Box::new(Asking { asker: self.clone(), asked_at: None })
    }
}

struct Asking {
    asker: Asker,
    asked_at: Option<Instant>,
}

#[async_trait]
impl Conversation for Asking {
    async fn turn(&mut self, prompt: String, _: &Pulse) -> std::result::Result<Reply, AgentError> {
        let asker = &mut self.asker;
        if let Some(asked_at) = self.asked_at {
            asker.note(asked_at.elapsed(), &prompt)?;
        }
        // Counting from when the reply was due takes in the time that a busy host needs to notice it.
        let mut due = Instant::now() + asker.delay;
        if !asker.delay.is_zero() {
            tokio::time::sleep_until(due.into()).await;
        }
        let Some(left) = asker.requests.checked_sub(1) else { return Ok(Reply::new(DRAFT)) };
        if let Some(barrier) = &asker.together {
            barrier.wait().await;
            due = Instant::now();
        }
        (asker.requests, self.asked_at) = (left, Some(due));
        Ok(Reply::new(asker.request))
    }
}
