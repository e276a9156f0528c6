//! Answers from a file or from standard input.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::path::Path;

use serde_json::Value as Json;
use tokio::sync::oneshot;
use xmd_actors::front_end::Decoder;

use crate::base::{Ending, input};

/// The answers of `--answers`.
pub enum Supplied {
    File {
        name: String,
        answers: VecDeque<Json>,
    },
    /// Read a line at a time, so that another program can answer as it is asked.
    Stdin(Box<StdinLines>),
}

/// Standard input, as far as it has been read.
#[derive(Default)]
pub struct StdinLines {
    decoder: Decoder,
    /// The text that no line has taken yet.
    unread: String,
    is_garbled: bool,
    has_ended: bool,
    lines_read: usize,
}

impl Supplied {
    pub async fn load(path: &Path) -> Result<Self, Ending> {
        if input::is_stdin(path) {
            return Ok(Self::Stdin(Box::default()));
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
            Self::Stdin(lines) => loop {
                let line = lines.line().await.map_err(|why| format!("<stdin> cannot be read: {why}"))?;
                match line.trim() {
                    _ if line.is_empty() => return Err(ran_out("<stdin>")),
                    "" => {}
                    line => return input::json_line("<stdin>", lines.lines_read, line),
                }
            },
        }
    }
}

impl StdinLines {
    /// The next line with its ending, or nothing at the end.
    async fn line(&mut self) -> io::Result<String> {
        let mut searched = 0;
        while !self.has_ended && !self.unread[searched..].contains('\n') {
            searched = self.unread.len();
            let bytes = ready_bytes().await?;
            self.has_ended = bytes.is_empty();
            self.is_garbled |= self.decoder.push(&bytes, self.has_ended, &mut self.unread).is_some();
        }
        if self.is_garbled {
            return Err(io::Error::other("it is neither UTF-8 nor UTF-16 with a byte order mark. Send UTF-8"));
        }
        self.lines_read += 1;
        let end = self.unread.find('\n').map_or(self.unread.len(), |line_feed| line_feed + 1);
        Ok(self.unread.drain(..end).collect())
    }
}

/// Waits for at least one byte, or for the end.
async fn ready_bytes() -> io::Result<Vec<u8>> {
    let (reply, bytes) = oneshot::channel();
    // A thread of its own, because the host waits for its pool and this read may never end.
    std::thread::Builder::new().spawn(move || {
        let mut stdin = io::stdin().lock();
        let bytes = stdin.fill_buf().map(<[u8]>::to_vec);
        stdin.consume(bytes.as_ref().map_or(0, Vec::len));
        reply.send(bytes)
    })?;
    bytes.await.map_err(io::Error::other)?
}
