//! Reads a reply from server-sent events. Only a stream that says it is complete gives one.

use std::num::NonZero;
use std::time::Duration;

use bytes::Bytes;
use reqwest::Response;
use serde::Serialize;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};
use tokio::task::coop;
use tokio::time::timeout;

use super::request::PATIENCE;
use super::setback::Setback;
use super::{Api, Settings};
use crate::adapters::agents::{cut_off, declined, extend_reply, overflow};
use crate::ports::{AgentError, MAX_REPLY_BYTES, Pulse, Usage};
use crate::sys::http::root_cause;
use crate::sys::limiter::Ticket;

/// A model may think for minutes before it writes, but does not pause for long once it has begun.
const STALL: Duration = Duration::from_secs(120);
const MAX_EVENT_BYTES: NonZero<usize> = NonZero::new(2 * MAX_REPLY_BYTES).unwrap();

pub(super) struct Answer {
    pub text: String,
    pub usage: Option<Usage>,
    pub cached_tokens: u64,
    pub phase: Option<Phase>,
}

#[derive(Default)]
pub(super) struct Progress {
    text: String,
    usage: Option<Usage>,
    stop: Option<Stop>,
    pub cached_tokens: u64,
    /// Of the message that is being written.
    pub phase: Option<Phase>,
    pub is_over: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// What a model says on the way to its answer.
    Commentary,
    FinalAnswer,
}

pub(super) enum Stop {
    Complete,
    CutOff,
    ContextFull,
    Declined,
    Other(String),
}

impl Progress {
    pub fn add(&mut self, text: &Value) -> Result<(), AgentError> {
        let text = text.as_str().filter(|_| self.phase != Some(Phase::Commentary));
        extend_reply(&mut self.text, text.unwrap_or_default())
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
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

/// Tells `ticket` once the server has taken the request.
pub(super) async fn read(
    settings: &Settings,
    api: &Api,
    response: Response,
    ticket: &Ticket<'_>,
    pulse: &Pulse,
) -> Result<Answer, Setback> {
    let name = settings.vendor.name;
    let failed =
        |problem: &str| Setback::from(AgentError::Failed(format!("the reply from {name} {problem}. Try again")));
    let mut events = Events::new(response, api.is_streamed);
    let mut is_accepted = api.opening_events.is_empty();
    if is_accepted {
        ticket.accepted();
    }
    let mut progress = Progress::default();
    while !progress.is_over {
        let patience = if progress.text.is_empty() { PATIENCE } else { STALL };
        let data = match timeout(patience, events.next()).await {
            Ok(Ok(Some(data))) => data,
            Ok(Ok(None)) => break,
            Ok(Err(cause)) => return Err(failed(&format!("broke off: {}", settings.quote(&cause)))),
            Err(_) if progress.text.is_empty() => return Err(AgentError::Silent.into()),
            Err(_) => return Err(failed(&format!("stalled for {} seconds", STALL.as_secs()))),
        };
        pulse.beat();
        if data.trim() == "[DONE]" {
            break;
        }
        let event: Value = serde_json::from_str(&data).map_err(|_| failed("held an event that is not JSON"))?;
        if let Some(setback) = Setback::in_event(settings, &event) {
            return Err(setback);
        }
        if !is_accepted && !api.opening_events.iter().any(|opening| event["type"] == *opening) {
            is_accepted = true;
            ticket.accepted();
        }
        (api.hear)(&event, &mut progress)?;
    }
    let Progress { text, usage, stop, cached_tokens, phase, .. } = progress;
    match stop {
        Some(Stop::Complete) => Ok(Answer { text, usage, cached_tokens, phase }),
        Some(Stop::CutOff) => Err(cut_off(name).into()),
        Some(Stop::ContextFull) => Err(overflow::error(&format!("{name} ran out of room for its reply")).into()),
        Some(Stop::Declined) => Err(declined(name).into()),
        Some(Stop::Other(reason)) => Err(failed(&format!("stopped early, with `{}`", settings.quote(&reason)))),
        None if text.is_empty() => Err(failed("held no stream of events. Check the base URL")),
        None => Err(failed("broke off before its end")),
    }
}

/// The data of each event. Every API repeats an event's name inside its data.
struct Events {
    response: Response,
    unread: Bytes,
    /// With none, the whole body is the one event.
    decoder: Option<SseDecoder>,
}

impl Events {
    fn new(response: Response, is_streamed: bool) -> Self {
        Self { response, unread: Bytes::new(), decoder: is_streamed.then(|| SseDecoder::with_limit(MAX_EVENT_BYTES)) }
    }

    async fn next(&mut self) -> Result<Option<String>, String> {
        let Some(decoder) = &mut self.decoder else { return self.whole_body().await };
        loop {
            // One chunk can hold thousands of events.
            coop::consume_budget().await;
            match decoder.next(&mut self.unread) {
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

    async fn whole_body(&mut self) -> Result<Option<String>, String> {
        let mut body = Vec::new();
        while let Some(chunk) = self.response.chunk().await.map_err(root_cause)? {
            if body.len() + chunk.len() > MAX_EVENT_BYTES.get() {
                return Err("it is too long".to_owned());
            }
            body.extend_from_slice(&chunk);
        }
        Ok((!body.is_empty()).then(|| String::from_utf8_lossy(&body).into_owned()))
    }
}
