//! The OpenAI chat completions API, which Ollama and llama.cpp serve too.

use serde_json::{Value, json};

use super::events::{Progress, Stop};
use super::openai::is_openais_own;
use super::{Api, Message, Turn, mark_for_caching, responses};
use crate::ports::AgentError;

pub(super) static API: Api = Api {
    path: &["chat", "completions"],
    is_streamed: true,
    opening_events: &[],
    if_not_found: Some(&responses::STREAMED),
    unstreamed: None,
    body,
    hear,
};

fn body(turn: &Turn) -> Value {
    let system = turn.system.map(|content| Message { role: "system", content: content.to_owned(), phase: None });
    let messages: Vec<_> = system.iter().chain(turn.messages).collect();
    let mut body = json!({"stream_options": {"include_usage": true}, "messages": messages});
    if let Some(limit) = turn.max_reply_tokens {
        // OpenAI's reasoning models refuse the older name, and some other servers know no newer one.
        let name = if is_openais_own(turn.model) { "max_completion_tokens" } else { "max_tokens" };
        body[name] = limit.into();
    }
    // Other models cache the prompt unasked, and their servers may refuse the mark.
    if turn.model.contains("claude") {
        mark_for_caching(&mut body);
    }
    body
}

fn hear(event: &Value, progress: &mut Progress) -> Result<(), AgentError> {
    let choice = &event["choices"][0];
    match &choice["delta"]["content"] {
        Value::Array(parts) => {
            parts.iter().filter(|part| part["type"] == "text").try_for_each(|part| progress.add(&part["text"]))?;
        }
        text => progress.add(text)?,
    }
    if choice["delta"]["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
        progress.stop(Stop::Declined);
    }
    // Beside OpenAI's words are those of other servers, and those that gateways pass on from a vendor.
    match choice["finish_reason"].as_str().map(str::to_ascii_lowercase).as_deref() {
        Some("stop" | "eos" | "eos_token" | "stop_sequence" | "end_turn") => progress.stop(Stop::Complete),
        Some("length" | "model_length" | "max_tokens") => progress.stop(Stop::CutOff),
        Some("content_filter") => progress.stop(Stop::Declined),
        Some("") | None => {}
        Some(other) => progress.stop(Stop::Other(other.to_owned())),
    }
    let usage = &event["usage"];
    progress.count(usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64());
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().or(usage["cache_read_input_tokens"].as_u64());
    progress.cached_tokens = cached.unwrap_or(progress.cached_tokens);
    Ok(())
}
