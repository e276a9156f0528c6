//! Everything that a host can plug in, writing to one log. Faults are chosen by the name of the file or the reply.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::{Instant, sleep};
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::files::{CancellationToken, Excerpt, FileError, FileReader, Files, PathCollector, TextCollector};
use xmd_actors::questions::{Answer, ApproveDrafts, Question, Questions, Unanswered};
use xmd_actors::stores::{MemoryStore, Store};
use xmd_actors::{Canceller, Refusal, async_trait};

#[derive(Default)]
pub struct Stage {
    pub files: BTreeMap<String, String>,
    pub scope: String,
    pub replies: Mutex<VecDeque<String>>,
    /// With none, drafts that pass are approved.
    pub answers: Option<Mutex<VecDeque<Answer>>>,
    pub store: Arc<MemoryStore>,
    /// The append that fails, counted from 0, and whether half of its line is written first.
    pub failing_append: Option<(usize, bool)>,
    pub canceller: OnceLock<Canceller>,
    pub log: Mutex<Vec<(String, Instant)>>,
    pub prompts: Mutex<Vec<String>>,
    pub questions: Mutex<Vec<Question>>,
}

#[derive(Clone)]
pub struct Fake(pub Arc<Stage>);

impl Fake {
    fn note(&self, what: impl Into<String>) {
        self.0.log.lock().unwrap().push((what.into(), Instant::now()));
    }
}

impl Files for Fake {
    fn scope(&self) -> String {
        self.0.scope.clone()
    }

    fn reader(&self) -> Box<dyn FileReader> {
        // The briefing takes no time, so that the rest happens at the same times with it and without.
        let is_for_briefing = self.0.log.lock().unwrap().last().is_some_and(|(what, _)| what == "commit plan_started");
        let closing = Duration::from_secs(if is_for_briefing { 0 } else { 1 });
        self.note("reader opened");
        Box::new(Reader { fake: self.clone(), closing, sticky: AtomicBool::new(false) })
    }
}

struct Reader {
    fake: Fake,
    closing: Duration,
    sticky: AtomicBool,
}

#[async_trait]
impl FileReader for Reader {
    async fn read(&self, mut text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        let path = text.path().to_string();
        self.fake.note(format!("read {path}"));
        match path.as_str() {
            "sticky" => self.sticky.store(true, Ordering::SeqCst),
            "panics" => std::panic::resume_unwind(Box::new("a reader's panic")),
            "breaks" => return Err(FileError::Broken("the disk is on fire".into())),
            "slow" => sleep(Duration::from_secs(3600)).await,
            "stalls" | "cancels" => {
                if path == "cancels" {
                    self.fake.0.canceller.wait().cancel();
                }
                cancel.cancelled().await;
                sleep(Duration::from_secs(1)).await;
                self.fake.note("read stopped");
                return Err(FileError::Cancelled);
            }
            _ => {}
        }
        let content = self.fake.0.files.get(&path).ok_or_else(|| Refusal::read_failed("there is no such file"))?;
        let _that_was_all = text.push(content.as_bytes())?;
        Ok(text.finish()?)
    }

    async fn glob(&self, mut paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
        self.fake.note("glob");
        self.fake.0.files.keys().try_for_each(|path| paths.push(path))?;
        Ok(paths.finish()?)
    }

    async fn close(&self) -> Result<(), FileError> {
        sleep(self.closing).await;
        self.fake.note("reader closed");
        if self.sticky.load(Ordering::SeqCst) { Err(FileError::Broken("a handle is stuck".into())) } else { Ok(()) }
    }
}

impl Agent for Fake {
    fn name(&self) -> &str {
        "fake"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        self.note("agent opened");
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for Fake {
    async fn turn(&mut self, prompt: String, _: &Pulse) -> Result<Reply, AgentError> {
        self.note("turn");
        self.0.prompts.lock().unwrap().push(prompt);
        let reply = self.0.replies.lock().unwrap().pop_front();
        match reply.ok_or_else(|| AgentError::Failed("no reply is left".into()))? {
            reply if reply == "silence" => std::future::pending().await,
            reply => Ok(Reply::new(reply)),
        }
    }

    async fn close(&mut self) -> Result<(), AgentError> {
        self.note("agent closed");
        let lingers = self.0.replies.lock().unwrap().front().is_some_and(|next| next == "lingers");
        if lingers { Err(AgentError::Failed("a process lives on".into())) } else { Ok(()) }
    }
}

#[async_trait]
impl Questions for Fake {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        self.note("question");
        self.0.questions.lock().unwrap().push(question.clone());
        let Some(answers) = &self.0.answers else { return ApproveDrafts.ask(question).await };
        answers.lock().unwrap().pop_front().ok_or_else(|| Unanswered::new("no answer is left"))
    }
}

#[async_trait]
impl Store for Fake {
    async fn open(&self) -> io::Result<Vec<u8>> {
        self.0.store.open().await
    }

    async fn truncate(&self, length: usize) -> io::Result<()> {
        self.0.store.truncate(length).await
    }

    async fn append(&self, line: String) -> io::Result<()> {
        sleep(Duration::from_millis(1)).await;
        let lines = self.0.store.contents().iter().filter(|byte| **byte == b'\n').count();
        if let Some((_, tears)) = self.0.failing_append.filter(|(number, _)| *number == lines) {
            self.0
                .store
                .append(line[..if tears { line.floor_char_boundary(line.len() / 2) } else { 0 }].into())
                .await?;
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.note(format!("commit {}", serde_json::from_str::<Json>(&line)?["type"].as_str().unwrap()));
        self.0.store.append(line).await
    }

    async fn close(&self) -> io::Result<()> {
        self.0.store.close().await
    }
}
