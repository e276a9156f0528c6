//! The queue to standard output. It has a thread, since a write may block for good.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::{Mutex, SetOnce, mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::base::{Ending, start_thread};

/// With more than this unwritten, whoever makes lines waits, and so do their runs.
const BACKLOG_BYTES: usize = 256 << 10;
const BUFFER_BYTES: usize = 64 << 10;
/// Once every job has been torn down, a reader that has stalled gets this long for the last lines.
const LAST_READ: Duration = Duration::from_secs(2);

pub fn json_line(message: &impl Serialize) -> String {
    // Every key is a string and nothing is written to a file, so this cannot fail.
    serde_json::to_string(message).unwrap_or_default() + "\n"
}

#[derive(Clone)]
pub struct Output {
    lines: mpsc::UnboundedSender<String>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// The bytes that have been queued and not yet written.
    backlog: watch::Sender<usize>,
    /// Held by the first of those that wait for room, so that a write wakes one of them and not thousands.
    first_in_line: Mutex<()>,
    failure: SetOnce<io::ErrorKind>,
    given_up: CancellationToken,
}

impl Output {
    pub fn to_stdout() -> Result<Self, Ending> {
        let (lines, queue) = mpsc::unbounded_channel();
        let output = Self { lines, shared: Arc::default() };
        let shared = output.shared.clone();
        start_thread(move || write_lines(queue, &shared))?;
        Ok(output)
    }

    /// Queues a line, with its line feed, whatever the backlog.
    pub fn push(&self, line: String) {
        self.shared.backlog.send_modify(|bytes| *bytes += line.len());
        let _ = self.lines.send(line);
    }

    /// Waits while the reader is behind, and then queues the line.
    pub async fn send(&self, line: String) {
        tokio::select! {
            biased;
            () = self.room() => self.push(line),
            () = self.shared.given_up.cancelled() => {}
        }
    }

    /// Waits until the reader has taken most of what was sent.
    pub async fn room(&self) {
        let _place = self.shared.first_in_line.lock().await;
        self.backlog_at_most(BACKLOG_BYTES).await;
    }

    pub async fn backlog_at_most(&self, limit: usize) {
        let _ = self.shared.backlog.subscribe().wait_for(|bytes| *bytes <= limit).await;
    }

    pub async fn broken(&self) -> io::Error {
        (*self.shared.failure.wait().await).into()
    }

    /// Awaits `last_work` and then the writing. Lines that a stalled reader has no room for are dropped.
    pub async fn close_after(&self, last_work: impl Future<Output = ()>) {
        let mut last_work = std::pin::pin!(last_work);
        if tokio::time::timeout(LAST_READ, &mut last_work).await.is_err() {
            self.shared.given_up.cancel();
            last_work.await;
        }
        let _ = tokio::time::timeout(LAST_READ, self.backlog_at_most(0)).await;
    }
}

/// After a failure the queue is still emptied, so that nothing waits for it.
fn write_lines(mut queue: mpsc::UnboundedReceiver<String>, shared: &Shared) {
    let mut stdout = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let mut buffered = 0;
    while let Some(line) = queue.blocking_recv() {
        buffered += line.len();
        let flushes = queue.is_empty() || buffered >= BUFFER_BYTES;
        if !shared.failure.initialized() {
            let written =
                stdout.write_all(line.as_bytes()).and_then(|()| if flushes { stdout.flush() } else { Ok(()) });
            if let Err(error) = written {
                let _ = shared.failure.set(error.kind());
            }
        }
        if flushes {
            shared.backlog.send_modify(|bytes| *bytes -= buffered);
            buffered = 0;
        }
    }
}
