//! An agent's process: its group, and the end of what it wrote to stderr.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::adapters::agents::quote;
use crate::sys::ProcessGroup;

/// How long a pipe is read after the leader has exited. Something that it started may hold the pipe open for ever.
pub(super) const DRAIN_TIME: Duration = Duration::from_secs(1);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub(super) struct Child {
    group: ProcessGroup,
    stderr: watch::Receiver<Vec<u8>>,
    /// Runs between turns too: a child with a full stderr pipe would stop.
    _draining: AbortOnDropHandle<()>,
}

impl Child {
    /// The leader must have all three of its streams piped.
    pub fn new(mut group: ProcessGroup) -> io::Result<Self> {
        let (tail, stderr) = watch::channel(Vec::new());
        let pipe = group.leader.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { group, stderr, _draining: AbortOnDropHandle::new(tokio::spawn(drain(pipe, tail))) })
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.group.leader.stdin.take().zip(self.group.leader.stdout.take())
    }

    /// Waits for the leader alone.
    pub async fn exited(&mut self) {
        let _reported_by_end = self.group.leader.wait().await;
    }

    pub async fn end(&mut self) -> io::Result<ExitStatus> {
        self.group.end().await
    }

    /// Runs it to its end with no input. The error completes a sentence about the command.
    pub async fn output(&mut self) -> Result<Vec<u8>, String> {
        let mut output = Vec::new();
        if let Some((stdin, stdout)) = self.take_pipes() {
            drop(stdin);
            let mut stdout = stdout.take(MAX_OUTPUT_BYTES);
            tokio::select! {
                _ = stdout.read_to_end(&mut output) => {}
                () = async { self.exited().await; sleep(DRAIN_TIME).await } => {}
            }
        }
        self.exited().await;
        match self.end().await {
            Ok(status) if status.success() => Ok(output),
            _ => Err(format!("failed {}", self.describe_exit().await)),
        }
    }

    /// Ends a child that is of no more use, and describes how it went.
    pub async fn describe_exit(&mut self) -> String {
        // Its own status says more than the signal that it is about to get.
        let _still_running = timeout(DRAIN_TIME, self.exited()).await;
        let status = self.end().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        let _still_open = timeout(DRAIN_TIME, self.stderr.wait_for(|_| false)).await.is_err();
        match quote::ending(&String::from_utf8_lossy(&self.stderr.borrow())) {
            stderr_tail if stderr_tail.is_empty() => format!("({status})"),
            stderr_tail => format!("({status}) after writing:\n  {}\n", stderr_tail.replace('\n', "\n  ")),
        }
    }
}

async fn drain(mut pipe: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut buffer = vec![0; 8 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&buffer[..length]);
            tail.drain(..tail.len().saturating_sub(quote::SCANNED_BYTES));
        });
    }
}
