//! The OpenAI chat completions API, which Ollama and llama.cpp serve too.

use serde_json::{Value, json};

use super::events::{Progress, Stop};
use super::{Message, Vendor, mark_for_caching};
use crate::ports::AgentError;

pub(super) const VENDOR: Vendor = Vendor {
    name: "openai",
    keys: &[("OPENAI_API_KEY", "authorization", "Bearer ")],
    base_url_variable: "OPENAI_BASE_URL",
    model_variable: "OPENAI_MODEL",
    headers_variable: "OPENAI_CUSTOM_HEADERS",
    default_base_url: "https://api.openai.com/v1",
    path: &["chat", "completions"],
    headers: &[],
    body,
    hear,
};

/// It sets no token limit, for which servers have different names.
fn body(model: Option<&str>, system: Option<&str>, messages: &[Message]) -> Value {
    let system = system.map(|content| Message { role: "system", content: content.to_owned() });
    let messages: Vec<_> = system.iter().chain(messages).collect();
    let mut body = json!({"stream": true, "stream_options": {"include_usage": true}, "messages": messages});
    // Other models cache the prompt unasked, and their servers may refuse the mark.
    if model.is_some_and(|model| model.to_ascii_lowercase().contains("claude")) {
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
    progress.count(event["usage"]["prompt_tokens"].as_u64(), event["usage"]["completion_tokens"].as_u64());
    Ok(())
}
