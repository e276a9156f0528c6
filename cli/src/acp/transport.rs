//! Lines on standard input and output. The protocol's crate bounds neither a message nor its queues, so this does.

use std::io;
use std::sync::Arc;

use agent_client_protocol::{Agent, ConnectTo, Error, ErrorCode, Lines};
use futures_util::{sink, stream};
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::sync::{SetOnce, mpsc, watch};

use crate::ending::Ending;
use crate::stdio::{self, Line, envelope};

/// With more than this unwritten, sessions wait, and with them their runs.
const SESSION_BACKLOG: usize = 256 << 10;
/// With more than this, input waits too. It is far higher, so that a cancel still gets through to a waiting session.
const INPUT_BACKLOG: usize = 32 << 20;

/// The queue to standard output.
#[derive(Clone)]
pub struct Output {
    lines: mpsc::UnboundedSender<String>,
    /// The bytes in the queue.
    backlog: watch::Sender<usize>,
    failure: Arc<SetOnce<io::ErrorKind>>,
}

impl Output {
    pub fn to_stdout() -> Self {
        let (lines, mut queue) = mpsc::unbounded_channel::<String>();
        let output = Self { lines, backlog: watch::Sender::new(0), failure: Arc::default() };
        let (backlog, failure, mut stdout) = (output.backlog.clone(), output.failure.clone(), tokio::io::stdout());
        tokio::spawn(async move {
            // After a failure the queue is still emptied, so that nothing waits for it.
            while let Some(line) = queue.recv().await {
                if !failure.initialized()
                    && let Err(error) = stdout.write_all(line.as_bytes()).await.and(stdout.flush().await)
                {
                    let _this_is_the_first = failure.set(error.kind());
                }
                backlog.send_modify(|bytes| *bytes -= line.len());
            }
        });
        output
    }

    /// Waits until the editor has read most of what was sent.
    pub async fn room(&self) {
        // A message is counted only once the connection has had its turn to pass it on.
        tokio::task::yield_now().await;
        self.at_most(SESSION_BACKLOG).await;
    }

    pub async fn flushed(&self) {
        self.at_most(0).await;
    }

    pub async fn broken(&self) -> io::Error {
        (*self.failure.wait().await).into()
    }

    async fn at_most(&self, limit: usize) {
        let mut backlog = self.backlog.subscribe();
        let _we_hold_the_sender = backlog.wait_for(|bytes| *bytes <= limit).await;
    }

    fn push(&self, line: String) {
        self.backlog.send_modify(|bytes| *bytes += line.len() + 1);
        let _the_writer_outlives_every_sender = self.lines.send(line + "\n");
    }
}

pub fn over_stdio(output: &Output) -> Result<impl ConnectTo<Agent> + use<>, Ending> {
    let outgoing = sink::unfold(output.clone(), |output, line| async move {
        output.push(line);
        Ok(output)
    });
    let incoming = stream::unfold((stdio::read_lines()?, output.clone()), |(mut input, output)| async move {
        Some((Ok(next_message(&mut input, &output).await?), (input, output)))
    });
    Ok(Lines::new(outgoing, incoming))
}

/// The next line for the connection. One that is too long or is no JSON is refused here: the crate would give no
/// cause, and send the whole line back.
async fn next_message(input: &mut mpsc::Receiver<Line>, output: &Output) -> Option<String> {
    loop {
        output.at_most(INPUT_BACKLOG).await;
        let (envelope, error) = match input.recv().await? {
            Ok(line) => match as_json(&line) {
                Ok(text) => return Some(text.to_owned()),
                Err(cause) => {
                    (envelope(&line), Error::new(ErrorCode::PARSE_ERROR, format!("the message is not JSON: {cause}")))
                }
            },
            Err(too_long) => (envelope(&too_long.head), Error::new(ErrorCode::INVALID_REQUEST, too_long.to_string())),
        };
        let refusal = json!({"jsonrpc": "2.0", "id": envelope["id"], "error": error}).to_string();
        // If it was an answer, the question that waits for it gets the error instead.
        if envelope.get("id").is_some() && envelope.get("method").is_none() {
            return Some(refusal);
        }
        output.push(refusal);
    }
}

fn as_json(line: &[u8]) -> Result<&str, Box<dyn std::error::Error>> {
    let text = str::from_utf8(line.trim_ascii())?;
    serde_json::from_str::<IgnoredAny>(text)?;
    Ok(text)
}
