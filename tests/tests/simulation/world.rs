//! The agent, files, reviewer and stores of one attempt. They follow a story, inject faults, and trace every call.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use fastrand::Rng;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::files::{
    AccessPolicy, CancellationToken, Excerpt, FileError, FileReader, Files, PathCollector, TextCollector, WorkspacePath,
};
use xmd_actors::questions::{Answer, Question, Questions, Unanswered};
use xmd_actors::stores::{MemoryStore, Store};
use xmd_actors::{Canceller, Refusal, async_trait};

use crate::stage::panic_quietly;
use crate::story::{GLOB, MARK, Story};
use crate::trace::{Fault, Line, Progress, Site, Step, Stream, Work};

const STALL: Duration = Duration::from_secs(60);

/// The trace of one seed.
pub struct Log {
    pub start: Instant,
    pub lines: Mutex<Vec<Line>>,
}

impl Log {
    pub fn add(&self, attempt: Option<(usize, usize)>, step: Step) {
        self.lines.lock().unwrap().push(Line { at: self.start.elapsed(), attempt, step });
    }
}

pub struct State {
    pub attempt: (usize, usize),
    pub log: Arc<Log>,
    pub story: Arc<Story>,
    pub progress: Mutex<Progress>,
    pub dice: Mutex<Rng>,
    /// The chance of a fault in each call, in thousandths.
    pub roughness: usize,
    pub fuse: Fuse,
}

/// Burns down by one with each step, so that an interruption can land anywhere in an invocation.
#[derive(Default)]
pub struct Fuse {
    pub steps: Mutex<Option<usize>>,
    /// If set, it is used in the middle of the very call that takes the last step.
    pub canceller: OnceLock<Canceller>,
    pub burnt: Notify,
}

#[derive(Clone)]
pub struct World(pub Arc<State>);

/// Ends a piece of work in the trace, be it by a return, a panic or a dropped future.
struct Ends<'a>(&'a World, Work);

impl Drop for Ends<'_> {
    fn drop(&mut self) {
        self.0.trace(Step::Ended(self.1));
    }
}

struct Failed;

impl World {
    pub fn trace(&self, step: Step) {
        let State { attempt, log, fuse, .. } = &*self.0;
        log.add(Some(*attempt), step);
        let mut steps = fuse.steps.lock().unwrap();
        if *steps == Some(0) {
            match fuse.canceller.get() {
                Some(canceller) => {
                    log.add(Some(*attempt), Step::Cancelled);
                    canceller.cancel();
                }
                None => fuse.burnt.notify_one(),
            }
        }
        *steps = steps.and_then(|steps| steps.checked_sub(1));
    }

    fn begin(&self, work: Work) -> Ends<'_> {
        self.trace(Step::Began(work));
        Ends(self, work)
    }

    fn roll(&self, sides: usize) -> usize {
        self.0.dice.lock().unwrap().usize(..sides)
    }

    /// Takes no time, a few turns of the scheduler, or up to a second. Round times make things fall due together.
    pub async fn dawdle(&self) {
        match self.roll(4) {
            0 => sleep(Duration::from_millis(250) * (1 + self.roll(4)) as u32).await,
            1 => {
                for _ in 0..=self.roll(3) {
                    tokio::task::yield_now().await;
                }
            }
            _ => {}
        }
    }

    /// Takes some time, and may then stall, panic or fail.
    async fn risk(&self, site: Site) -> Result<(), Failed> {
        self.dawdle().await;
        // Most calls go to a store, which would otherwise get most of the faults.
        if self.roll(if site == Site::Store { 4000 } else { 1000 }) >= self.0.roughness {
            return Ok(());
        }
        let fault = [Fault::Error, Fault::Panic, Fault::Stall][self.roll(3)];
        self.trace(Step::Injected(fault, site));
        match fault {
            Fault::Error => return Err(Failed),
            Fault::Panic => panic_quietly(),
            Fault::Stall if site == Site::Turn => std::future::pending().await,
            Fault::Stall => sleep(STALL).await,
        }
        Ok(())
    }

    async fn close(&self, work: Work) -> Result<(), Failed> {
        let _ends = Ends(self, work);
        self.risk(Site::Cleanup).await
    }

    fn progress(&self) -> Progress {
        *self.0.progress.lock().unwrap()
    }

    async fn begin_read(&self, path: &str) -> Result<Ends<'_>, FileError> {
        self.trace(Step::Read { turns: self.progress().turns, path: path.into() });
        let read = self.begin(Work::Read);
        self.risk(Site::Read).await?;
        Ok(read)
    }
}

impl Agent for World {
    fn name(&self) -> &str {
        "simulated"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        self.trace(Step::Began(Work::Conversation));
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for World {
    async fn turn(&mut self, prompt: String, pulse: &Pulse) -> Result<Reply, AgentError> {
        let Progress { turns, reviews, .. } = self.progress();
        self.trace(Step::Prompted { turn: turns, reviews, prompt });
        let _turn = self.begin(Work::Turn);
        // A turn may take longer than ten minutes, so long as it is heard from.
        if self.roll(50) == 0 {
            for _ in 0..2 {
                sleep(Duration::from_secs(500)).await;
                pulse.beat();
            }
        }
        self.risk(Site::Turn).await?;
        self.0.progress.lock().unwrap().turns += 1;
        Ok(Reply::new(&self.0.story.replies.get(turns).ok_or(Failed)?.text))
    }

    async fn close(&mut self) -> Result<(), AgentError> {
        Ok(World::close(self, Work::Conversation).await?)
    }
}

#[async_trait]
impl Questions for World {
    async fn ask(&self, question: Question) -> Result<Answer, Unanswered> {
        self.trace(Step::Asked(question.message));
        let _review = self.begin(Work::Review);
        self.risk(Site::Review).await?;
        let reviews = self.progress().reviews;
        self.0.progress.lock().unwrap().reviews += 1;
        Ok(self.0.story.answers.get(reviews).ok_or(Failed)?.clone())
    }
}

#[async_trait]
impl Files for World {
    fn scope(&self) -> String {
        "simulated".into()
    }

    fn reader(&self) -> Box<dyn FileReader> {
        self.trace(Step::Began(Work::Reader));
        Box::new(self.clone())
    }

    async fn write(&self, _: &WorkspacePath, _: String, _: AccessPolicy) -> Result<(), FileError> {
        self.trace(Step::Wrote);
        Ok(())
    }

    async fn delete(&self, _: &WorkspacePath, _: AccessPolicy) -> Result<(), FileError> {
        self.trace(Step::Wrote);
        Ok(())
    }
}

#[async_trait]
impl FileReader for World {
    async fn read(&self, mut text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        let path = text.path().to_string();
        let _read = self.begin_read(&path).await?;
        let (directory, mark) = path.split_once('/').unwrap_or_default();
        let _ = text.push(format!("Content {MARK}{mark}.\n").as_bytes())?;
        let rest = match directory {
            "missing" => return Err(Refusal::read_failed("there is no such file").into()),
            "secret" => self.0.story.secret.clone(),
            // Past the size at which work leaves the arbiter, and small enough that three fit in one result.
            "large" => "a line of text\n".repeat(1_100),
            "huge" => "\u{1}".repeat(11_000),
            "stalled" => {
                cancel.cancelled().await;
                self.dawdle().await;
                // Half of them finish after all, too late to count.
                if self.roll(2) == 0 {
                    return Err(FileError::Cancelled);
                }
                String::new()
            }
            _ => String::new(),
        };
        let _ = text.push(rest.as_bytes())?;
        Ok(text.finish()?)
    }

    async fn glob(&self, mut paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
        let _read = self.begin_read(GLOB).await?;
        ["fine/1", "fine/2", "other/3"].into_iter().try_for_each(|path| paths.push(path))?;
        Ok(paths.finish()?)
    }

    async fn close(&self) -> Result<(), FileError> {
        Ok(World::close(self, Work::Reader).await?)
    }
}

/// A store whose bytes outlast the attempt.
pub struct Shelf {
    pub world: World,
    pub stream: Stream,
    pub bytes: Arc<MemoryStore>,
}

#[async_trait]
impl Store for Shelf {
    async fn open(&self) -> io::Result<Vec<u8>> {
        let _call = self.world.begin(Work::StoreCall(self.stream));
        self.world.risk(Site::Store).await?;
        self.world.trace(Step::Began(Work::Store(self.stream)));
        Ok(self.bytes.contents())
    }

    async fn truncate(&self, length: usize) -> io::Result<()> {
        let _call = self.world.begin(Work::StoreCall(self.stream));
        self.world.risk(Site::Store).await?;
        self.bytes.truncate(length).await
    }

    /// A failure leaves none of the line, some of it, or all of it.
    async fn append(&self, line: String) -> io::Result<()> {
        self.world.trace(Step::Offered(self.stream, line.clone()));
        let _call = self.world.begin(Work::StoreCall(self.stream));
        let cut = [0, line.len(), line.len() - 1, self.world.roll(line.len())][self.world.roll(4)];
        let (head, tail) = line.split_at(line.floor_char_boundary(cut));
        self.bytes.append(head.into()).await?;
        self.world.risk(Site::Store).await?;
        self.bytes.append(tail.into()).await?;
        self.world.trace(Step::Committed(self.stream));
        Ok(())
    }

    async fn close(&self) -> io::Result<()> {
        Ok(self.world.close(Work::Store(self.stream)).await?)
    }
}

const INJECTED: &str = "an injected failure";

impl From<Failed> for io::Error {
    fn from(_: Failed) -> Self {
        Self::other(INJECTED)
    }
}

impl From<Failed> for AgentError {
    fn from(_: Failed) -> Self {
        Self::Failed(INJECTED.into())
    }
}

impl From<Failed> for FileError {
    fn from(_: Failed) -> Self {
        Self::Broken(INJECTED.into())
    }
}

impl From<Failed> for Unanswered {
    fn from(_: Failed) -> Self {
        Self::new(INJECTED)
    }
}
