//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::events::{Phase, Progress, Stop};
use super::{Api, Turn, chat_completions};
use crate::ports::AgentError;

pub(super) static STREAMED: Api = Api {
    path: &["responses"],
    opening_events: &["response.created", "response.queued", "response.in_progress"],
    if_not_found: Some(&chat_completions::API),
    unstreamed: Some(&WHOLE),
    is_streamed: true,
    body,
    hear,
};

/// For a model that does not stream. Its one "event" is the response.
static WHOLE: Api = Api { if_not_found: None, unstreamed: None, is_streamed: false, hear: finish, ..STREAMED };

/// The provider is asked to keep nothing, so each request holds the whole conversation.
fn body(turn: &Turn) -> Value {
    let mut body = json!({"store": false, "input": turn.messages});
    // OpenAI needs no type here, but llama.cpp refuses an earlier reply without one.
    for message in body["input"].as_array_mut().into_iter().flatten() {
        message["type"] = "message".into();
    }
    if let Some(system) = turn.system {
        body["instructions"] = system.into();
    }
    if let Some(limit) = turn.max_reply_tokens {
        body["max_output_tokens"] = limit.into();
    }
    body
}

fn hear(event: &Value, progress: &mut Progress) -> Result<(), AgentError> {
    match event["type"].as_str() {
        Some("response.output_item.added") if event["item"]["type"] == "message" => begin(&event["item"], progress),
        Some("response.output_text.delta") => progress.add(&event["delta"])?,
        Some("response.refusal.delta") => progress.stop(Stop::Declined),
        Some("response.completed" | "response.incomplete" | "response.failed") => finish(&event["response"], progress)?,
        _ => {}
    }
    Ok(())
}

fn begin(message: &Value, progress: &mut Progress) {
    progress.phase = match message["phase"].as_str() {
        Some("commentary") => Some(Phase::Commentary),
        Some("final_answer") => Some(Phase::FinalAnswer),
        _ => None,
    };
}

fn finish(response: &Value, progress: &mut Progress) -> Result<(), AgentError> {
    if !progress.has_text() {
        let output = response["output"].as_array().into_iter().flatten();
        output.filter(|item| item["type"] == "message").try_for_each(|message| take_whole(message, progress))?;
    }
    let reason = response["incomplete_details"]["reason"].as_str().or(response["status"].as_str());
    progress.stop(match reason {
        Some("completed") => Stop::Complete,
        Some("max_output_tokens") => Stop::CutOff,
        Some("content_filter") => Stop::Declined,
        other => Stop::Other(other.unwrap_or("no status").to_owned()),
    });
    progress.count(response["usage"]["input_tokens"].as_u64(), response["usage"]["output_tokens"].as_u64());
    progress.is_over = true;
    Ok(())
}

fn take_whole(message: &Value, progress: &mut Progress) -> Result<(), AgentError> {
    begin(message, progress);
    for part in message["content"].as_array().into_iter().flatten() {
        match part["type"].as_str() {
            Some("output_text") => progress.add(&part["text"])?,
            Some("refusal") => progress.stop(Stop::Declined),
            _ => {}
        }
    }
    Ok(())
}
