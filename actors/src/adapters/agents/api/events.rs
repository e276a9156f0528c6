//! Reads a reply from server-sent events. Only a stream that says it is complete gives one.

use std::num::NonZero;
use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};
use tokio::task::coop;
use tokio::time::timeout;

use super::Settings;
use super::request::{PATIENCE, message_in};
use crate::adapters::agents::{cut_off, declined, extend_reply};
use crate::ports::{AgentError, MAX_REPLY_BYTES, Pulse, Reply, Usage};
use crate::sys::http::root_cause;

/// A model may think for minutes before it writes, but does not pause for long once it has begun.
const STALL: Duration = Duration::from_secs(120);
const MAX_EVENT_BYTES: NonZero<usize> = NonZero::new(2 * MAX_REPLY_BYTES).unwrap();

#[derive(Default)]
pub(super) struct Progress {
    text: String,
    usage: Option<Usage>,
    stop: Option<Stop>,
    pub is_over: bool,
}

pub(super) enum Stop {
    Complete,
    CutOff,
    Declined,
    Other(String),
}

impl Progress {
    pub fn add(&mut self, text: &Value) -> Result<(), AgentError> {
        extend_reply(&mut self.text, text.as_str().unwrap_or_default())
    }

    /// The first reason stands.
    pub fn stop(&mut self, reason: Stop) {
        self.stop.get_or_insert(reason);
    }

    pub fn count(&mut self, input: Option<u64>, output: Option<u64>) {
        if input.or(output).is_some() {
            let usage = self.usage.get_or_insert_default();
            usage.input_tokens = usage.input_tokens.max(input.unwrap_or(0));
            usage.output_tokens = usage.output_tokens.max(output.unwrap_or(0));
        }
    }
}

pub(super) async fn read(settings: &Settings, response: Response, pulse: &Pulse) -> Result<Reply, AgentError> {
    let name = settings.vendor.name;
    let failed = |problem: &str| AgentError::Failed(format!("the reply from {name} {problem}. Try again"));
    let mut events = Events::new(response);
    let mut progress = Progress::default();
    while !progress.is_over {
        let patience = if progress.text.is_empty() { PATIENCE } else { STALL };
        let data = match timeout(patience, events.next()).await {
            Ok(Ok(Some(data))) => data,
            Ok(Ok(None)) => break,
            Ok(Err(cause)) => return Err(failed(&format!("broke off: {}", settings.quote(&cause)))),
            Err(_) if progress.text.is_empty() => return Err(AgentError::Silent),
            Err(_) => return Err(failed(&format!("stalled for {} seconds", STALL.as_secs()))),
        };
        pulse.beat();
        if data.trim() == "[DONE]" {
            break;
        }
        let event: Value = serde_json::from_str(&data).map_err(|_| failed("held an event that is not JSON"))?;
        if !event["error"].is_null() {
            return Err(failed(&format!("ended in an error: {}", settings.quote(&message_in(&event)))));
        }
        (settings.vendor.hear)(&event, &mut progress)?;
    }
    match progress.stop {
        Some(Stop::Complete) => Ok(Reply { text: without_reasoning(progress.text), usage: progress.usage }),
        Some(Stop::CutOff) => Err(cut_off(name)),
        Some(Stop::Declined) => Err(declined(name)),
        Some(Stop::Other(reason)) => Err(failed(&format!("stopped early, with `{}`", settings.quote(&reason)))),
        None if progress.text.is_empty() => Err(failed("held no stream of events. Check the base URL")),
        None => Err(failed("broke off before its end")),
    }
}

/// Some local servers leave a model's reasoning at the start of its text.
fn without_reasoning(text: String) -> String {
    match text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>")) {
        Some((_, answer)) => answer.trim_start().to_owned(),
        None => text,
    }
}

/// The data of each event. Both APIs repeat an event's name inside its data.
struct Events {
    response: Response,
    unread: Bytes,
    decoder: SseDecoder,
}

impl Events {
    fn new(response: Response) -> Self {
        Self { response, unread: Bytes::new(), decoder: SseDecoder::with_limit(MAX_EVENT_BYTES) }
    }

    async fn next(&mut self) -> Result<Option<String>, String> {
        loop {
            // One chunk can hold thousands of events.
            coop::consume_budget().await;
            match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(event))) if !event.data.trim().is_empty() => return Ok(Some(event.data)),
                Some(Ok(_)) => {}
                Some(Err(_)) => return Err("an event is too long".to_owned()),
                None => match self.response.chunk().await.map_err(root_cause)? {
                    Some(chunk) => self.unread = chunk,
                    None => return Ok(None),
                },
            }
        }
    }
}
