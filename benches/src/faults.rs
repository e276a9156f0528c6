//! Files, a store and an agent that go wrong, through the public traits.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role};
use xmd_actors::async_trait;
use xmd_actors::files::{CancellationToken, Excerpt, FileError, FileReader, Files, PathCollector, TextCollector};
use xmd_actors::stores::Store;

use crate::fixtures;

static CONTENT: LazyLock<String> = LazyLock::new(|| fixtures::prose(4096));

#[derive(Clone, Copy)]
pub enum ReadFault {
    /// This share of reads waits until it is cancelled.
    Stall(f64),
    Panic,
    FailedCleanup,
}

/// Answers every path with the same 4 KiB.
#[derive(Clone)]
pub struct Faulty {
    fault: ReadFault,
    reads: Arc<AtomicUsize>,
}

impl Faulty {
    pub fn new(fault: ReadFault) -> Self {
        Self { fault, reads: Arc::default() }
    }

    /// Picks reads at even intervals, so that the share is exact.
    fn is_among(&self, share: f64) -> bool {
        let earlier = self.reads.fetch_add(1, Ordering::Relaxed) as f64;
        ((earlier + 1.0) * share).floor() > (earlier * share).floor()
    }
}

impl Files for Faulty {
    fn scope(&self) -> String {
        "faulty".into()
    }

    fn reader(&self) -> Box<dyn FileReader> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl FileReader for Faulty {
    async fn read(&self, mut text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        match self.fault {
            ReadFault::Panic => panic_quietly(),
            ReadFault::Stall(share) if self.is_among(share) => {
                cancel.cancelled().await;
                Err(FileError::Cancelled)
            }
            ReadFault::Stall(_) | ReadFault::FailedCleanup => {
                let _there_is_no_more = text.push(CONTENT.as_bytes())?;
                Ok(text.finish()?)
            }
        }
    }

    async fn glob(&self, paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
        Ok(paths.finish()?)
    }

    async fn close(&self) -> Result<(), FileError> {
        match self.fault {
            ReadFault::FailedCleanup => Err(FileError::Broken("the handle is stuck".into())),
            ReadFault::Stall(_) | ReadFault::Panic => Ok(()),
        }
    }
}

/// Takes this many lines, and fails the next.
pub struct FillsUp(pub AtomicUsize);

#[async_trait]
impl Store for FillsUp {
    async fn open(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    async fn truncate(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    async fn append(&self, _: String) -> io::Result<()> {
        if self.0.fetch_sub(1, Ordering::Relaxed) == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

pub struct PanickingAgent;

impl Agent for PanickingAgent {
    fn name(&self) -> &str {
        "panicking"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        Box::new(Self)
    }
}

#[async_trait]
impl Conversation for PanickingAgent {
    async fn turn(&mut self, _: String, _: &Pulse) -> Result<Reply, AgentError> {
        panic_quietly()
    }
}

/// Skips the panic hook, so that only a panic in xmd itself is printed.
fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("a planned panic"))
}
