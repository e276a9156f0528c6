//! JSON-RPC over a child's pipes, one message to a line.

use agent_client_protocol_schema::v1::{JsonRpcMessage, RawValue, Request, RequestId, Response};
use bytes::{Buf, Bytes, BytesMut};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::{coop, spawn_blocking};
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use super::child::{Child, DRAIN_TIME};
use crate::ports::MAX_REPLY_BYTES;

/// Room for the longest reply in one chunk, with every byte escaped.
const MAX_LINE_BYTES: usize = 7 * MAX_REPLY_BYTES;
/// A longer line is parsed on the blocking pool, where it delays no other conversation.
const SHORT_LINE_BYTES: usize = 64 << 10;

pub(super) struct Connection {
    input: ChildStdin,
    /// Written while reading goes on, so that two full pipes cannot wait for each other.
    unsent: BytesMut,
    /// Bytes and not text, since noise need not be UTF-8.
    output: FramedRead<ChildStdout, AnyDelimiterCodec>,
    give_up_at: Option<Instant>,
    last_id: i64,
}

/// A request, a notification or a response. Its payload is parsed only once it is known to matter.
#[derive(Deserialize)]
pub(super) struct Message {
    pub id: Option<RequestId>,
    pub method: Option<String>,
    pub params: Option<Box<RawValue>>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<Box<RawValue>>,
}

pub(super) enum Broken {
    /// The child exited or closed its output.
    Gone,
    LineTooLong,
    /// The child keeps asking and reads no answer.
    NotReading,
}

impl Connection {
    pub fn to(child: &mut Child) -> Result<Self, Broken> {
        let (input, output) = child.take_pipes().ok_or(Broken::Gone)?;
        let lines = AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MAX_LINE_BYTES);
        Ok(Self {
            input,
            unsent: BytesMut::new(),
            output: FramedRead::new(output, lines),
            give_up_at: None,
            last_id: 0,
        })
    }

    pub fn request(&mut self, method: &str, params: impl Serialize) -> serde_json::Result<RequestId> {
        self.last_id += 1;
        let id = RequestId::Number(self.last_id);
        self.queue(Request { id: id.clone(), method: method.into(), params: Some(params) })?;
        Ok(id)
    }

    pub fn respond(&mut self, response: Response<impl Serialize>) -> serde_json::Result<()> {
        self.queue(response)
    }

    /// Sends what is queued until the next message arrives. Lines that are not messages are skipped.
    pub async fn receive(&mut self, child: &mut Child) -> Result<Message, Broken> {
        loop {
            if self.unsent.len() > MAX_LINE_BYTES {
                return Err(Broken::NotReading);
            }
            // One read can hold thousands of lines.
            coop::consume_budget().await;
            tokio::select! {
                line = self.output.next() => match line {
                    Some(Ok(line)) => if let Some(message) = parse(line).await {
                        return Ok(message);
                    },
                    Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => return Err(Broken::LineTooLong),
                    Some(Err(AnyDelimiterCodecError::Io(_))) | None => return Err(Broken::Gone),
                },
                written = self.input.write(&self.unsent), if !self.unsent.is_empty() => match written {
                    Ok(length) => self.unsent.advance(length),
                    Err(_) => {
                        self.unsent.clear();
                        self.give_up_soon();
                    }
                },
                () = child.exited(), if self.give_up_at.is_none() => self.give_up_soon(),
                () = sleep_until(self.give_up_at.unwrap_or_else(Instant::now)), if self.give_up_at.is_some() => {
                    return Err(Broken::Gone);
                }
            }
        }
    }

    /// The next message among those that have already arrived.
    pub async fn receive_waiting(&mut self) -> Option<Message> {
        loop {
            let line = futures_util::FutureExt::now_or_never(self.output.next())??.ok()?;
            if let Some(message) = parse(line).await {
                return Some(message);
            }
        }
    }

    /// The next message, if it arrives in time and the child has not gone.
    pub async fn receive_before(&mut self, deadline: Instant) -> Option<Message> {
        loop {
            coop::consume_budget().await;
            let line = timeout_at(deadline, self.output.next()).await.ok()??.ok()?;
            if let Some(message) = parse(line).await {
                return Some(message);
            }
        }
    }

    fn give_up_soon(&mut self) {
        self.give_up_at.get_or_insert_with(|| Instant::now() + DRAIN_TIME);
    }

    fn queue(&mut self, message: impl Serialize) -> serde_json::Result<()> {
        self.unsent.extend_from_slice(&serde_json::to_vec(&JsonRpcMessage::wrap(message))?);
        self.unsent.extend_from_slice(b"\n");
        Ok(())
    }
}

async fn parse(line: Bytes) -> Option<Message> {
    let is_short = line.len() <= SHORT_LINE_BYTES;
    let parse = move || line.trim_ascii_start().starts_with(b"{").then(|| serde_json::from_slice(&line).ok())?;
    if is_short { parse() } else { spawn_blocking(parse).await.ok()? }
}
