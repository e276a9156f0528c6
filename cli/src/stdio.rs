//! Standard input and output as lines of bounded size, for a server. Each has a thread, since either may block for good.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::thread;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::sync::mpsc;
use xmd_actors::files::CancellationToken;

use crate::ending::Ending;

const MAX_LINE_BYTES: u64 = 64 << 20;
const HEAD_BYTES: usize = 1024;
/// How many lines may wait in either direction. After that, whoever makes them waits.
const WAITING_LINES: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("the message is longer than {} MiB, and was not read. Send less at a time", MAX_LINE_BYTES >> 20)]
pub struct TooLong {
    /// Its start, which may say whose it was.
    pub head: Vec<u8>,
}

pub type Line = Result<Vec<u8>, TooLong>;

/// The lines that are not blank, until the input ends or fails.
pub fn read_lines() -> Result<mpsc::Receiver<Line>, Ending> {
    let (sender, lines) = mpsc::channel(WAITING_LINES);
    start(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(line)) = read_line(&mut stdin) {
            let is_blank = line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty());
            if !is_blank && sender.blocking_send(line).is_err() {
                break;
            }
        }
    })?;
    Ok(lines)
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    match input.take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)? as u64 {
        0 => Ok(None),
        length if length <= MAX_LINE_BYTES || line.ends_with(b"\n") => Ok(Some(Ok(line))),
        _ => input.skip_until(b'\n').map(|_| Some(Err(TooLong { head: line[..HEAD_BYTES].to_vec() }))),
    }
}

/// The members that stand before the payload of a message that cannot be parsed, or null. With the id among them,
/// whoever waits for that message can be told.
pub fn envelope(line: &[u8]) -> Json {
    let head = String::from_utf8_lossy(&line[..line.len().min(HEAD_BYTES)]);
    let before = |payload: &str| {
        let members = head.split_once(&format!("\"{payload}\""))?.0.trim_end().strip_suffix(',')?;
        serde_json::from_str::<Json>(&format!("{members}}}")).ok()
    };
    let request = before("params").filter(|envelope| envelope["method"].is_string());
    let has_id = |envelope: &Json| envelope["id"].is_string() || envelope["id"].is_i64();
    request.or_else(|| before("result")).filter(has_id).unwrap_or_default()
}

/// The thread that writes. It ends once every [`Output`] is gone, or the output fails.
pub struct Writer {
    ended: CancellationToken,
    given_up: CancellationToken,
}

#[derive(Clone)]
pub struct Output {
    lines: mpsc::Sender<String>,
    given_up: CancellationToken,
}

impl Writer {
    pub fn start() -> Result<(Self, Output), Ending> {
        let (lines, waiting) = mpsc::channel(WAITING_LINES);
        let (ended, given_up) = (CancellationToken::new(), CancellationToken::new());
        let while_writing = ended.clone().drop_guard();
        start(move || drop((write_lines(waiting), while_writing)))?;
        Ok((Self { ended, given_up: given_up.clone() }, Output { lines, given_up }))
    }

    /// While there is an [`Output`], only a failure ends the thread.
    pub async fn failed(&self) {
        self.ended.cancelled().await;
    }

    /// Awaits `work`, which must drop the last [`Output`], and then the writing. After `patience`, lines that the
    /// reader has no room for are dropped.
    pub async fn give_up_after(self, patience: Duration, work: impl Future<Output = ()>) {
        let mut work = std::pin::pin!(work);
        if tokio::time::timeout(patience, &mut work).await.is_err() {
            self.given_up.cancel();
            work.await;
        }
        let _the_reader_may_have_stalled = tokio::time::timeout(patience, self.ended.cancelled()).await;
    }
}

impl Output {
    /// Waits while the reader is behind.
    pub async fn send(&self, line: String) {
        tokio::select! {
            biased;
            _a_failure_is_seen_by_the_writer = self.lines.send(line) => {}
            () = self.given_up.cancelled() => {}
        }
    }
}

fn write_lines(mut waiting: mpsc::Receiver<String>) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    while let Some(line) = waiting.blocking_recv() {
        stdout.write_all(line.as_bytes())?;
        if waiting.is_empty() {
            stdout.flush()?;
        }
    }
    Ok(())
}

fn start(work: impl FnOnce() + Send + 'static) -> Result<(), Ending> {
    let started = thread::Builder::new().spawn(work);
    started.map(drop).map_err(|error| Ending::Failed(format!("xmd could not start its threads: {error}")))
}
