//! Standard input as lines of bounded size. It has a thread, since a read may block for good.

use std::io::{self, BufRead, Read};

use serde_json::Value as Json;
use tokio::sync::mpsc;

use crate::base::{Ending, start_thread};

const MAX_LINE_BYTES: u64 = 64 << 20;
const HEAD_BYTES: usize = 1024;
/// How many lines may wait. After that, no more is read.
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
    start_thread(move || {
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
