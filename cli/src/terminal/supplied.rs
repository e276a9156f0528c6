//! Answers from a file or from standard input.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::path::Path;

use serde_json::Value as Json;
use tokio::sync::oneshot;
use xmd_actors::files::decode;

use crate::base::{Ending, input};

/// The answers of `--answers`.
pub enum Supplied {
    File {
        name: String,
        answers: VecDeque<Json>,
    },
    /// Read a line at a time, so that another program can answer as it is asked.
    Stdin {
        lines_read: usize,
    },
}

impl Supplied {
    pub async fn load(path: &Path) -> Result<Self, Ending> {
        if input::is_stdin(path) {
            return Ok(Self::Stdin { lines_read: 0 });
        }
        let name = input::name(path);
        let answers = input::json_lines(&name, &input::text(path).await?).map_err(Ending::Failed)?;
        Ok(Self::File { name, answers: answers.into_iter().map(|(_, answer)| answer).collect() })
    }

    pub async fn next(&mut self) -> Result<Json, String> {
        let ran_out = |name: &str| {
            format!("{name} has no answer left for this question. Add one line for each question, in order")
        };
        match self {
            Self::File { name, answers } => answers.pop_front().ok_or_else(|| ran_out(name)),
            Self::Stdin { lines_read } => loop {
                let line = line_of_stdin().await.map_err(|why| format!("<stdin> cannot be read: {why}"))?;
                *lines_read += 1;
                match line.trim() {
                    _ if line.is_empty() => return Err(ran_out("<stdin>")),
                    "" => {}
                    line => return input::json_line("<stdin>", *lines_read, line),
                }
            },
        }
    }
}

async fn line_of_stdin() -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let (reply, line) = oneshot::channel();
    // A thread of its own, because the host waits for its pool and this read may never end.
    std::thread::Builder::new().spawn(move || {
        let mut line = Vec::new();
        reply.send(io::stdin().lock().read_until(b'\n', &mut line).map(|_| line))
    })?;
    Ok(decode(line.await??)?)
}
