//! Streams one of a command's pipes as text, in constant memory.

use std::time::Duration;

use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Decoder;
use xmd_runtime::protocol::CommandOutput;

use super::command::Message;

const CHUNK: usize = 64 << 10;
/// A process that left the group can hold the pipe open forever. So once the group is gone, only as much is read as a
/// pipe can hold, and only what comes promptly.
const LARGEST_PIPE: usize = 1 << 20;
const PROMPTLY: Duration = Duration::from_millis(100);

/// Bytes that are not UTF-8 become U+FFFD, since the output is part of a text. Tells whether there were any.
pub(super) async fn forward(
    pipe: Option<impl AsyncRead + Unpin>,
    wrap: fn(String) -> CommandOutput,
    sender: &mpsc::Sender<Message>,
    group_gone: &CancellationToken,
    stop: &CancellationToken,
) -> bool {
    let Some(mut pipe) = pipe else { return false };
    let mut replaced_any = false;
    let mut decoder = Decoder::keeping_bom();
    let (mut bytes, mut read_since_gone) = (BytesMut::with_capacity(CHUNK), 0);
    loop {
        bytes.clear();
        if group_gone.run_until_cancelled(pipe.read_buf(&mut bytes)).await.is_none() && read_since_gone <= LARGEST_PIPE
        {
            let _nothing_read_is_the_end = timeout(PROMPTLY, pipe.read_buf(&mut bytes)).await;
            read_since_gone += bytes.len();
        }
        let mut text = String::new();
        replaced_any |= decoder.push(&bytes, bytes.is_empty(), &mut text).is_some();
        if !text.is_empty() {
            // After a stop the pipe is still drained, or the command could block in its own cleanup.
            stop.run_until_cancelled(sender.send(Ok(wrap(text)))).await;
        }
        if bytes.is_empty() {
            return replaced_any;
        }
    }
}
