//! Connects the protocol's crate to standard input and output. It bounds neither a message nor its queues, so this does.

use agent_client_protocol::{Agent, ConnectTo, Error, ErrorCode, Lines};
use futures_util::{sink, stream};
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::mpsc;

use crate::base::Ending;
use crate::wire::{self, Line, Output, envelope};

/// With more than this unwritten, input waits. Sessions wait far sooner, so a cancel still gets through to them.
const INPUT_BACKLOG: usize = 32 << 20;

pub fn over_stdio(output: &Output) -> Result<impl ConnectTo<Agent> + use<>, Ending> {
    let outgoing = sink::unfold(output.clone(), |output, line: String| async move {
        output.push(line + "\n");
        Ok(output)
    });
    let incoming = stream::unfold((wire::read_lines()?, output.clone()), |(mut input, output)| async move {
        Some((Ok(next_message(&mut input, &output).await?), (input, output)))
    });
    Ok(Lines::new(outgoing, incoming))
}

/// The next line for the connection. One that is too long or is no JSON is refused here: the crate would give no
/// cause, and send the whole line back.
async fn next_message(input: &mut mpsc::Receiver<Line>, output: &Output) -> Option<String> {
    loop {
        output.backlog_at_most(INPUT_BACKLOG).await;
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
        output.push(refusal + "\n");
    }
}

fn as_json(line: &[u8]) -> Result<&str, Box<dyn std::error::Error>> {
    let text = str::from_utf8(line.trim_ascii())?;
    serde_json::from_str::<IgnoredAny>(text)?;
    Ok(text)
}
