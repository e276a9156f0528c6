//! The OpenAI chat completions API, which Ollama and llama.cpp serve too.

use serde_json::{Value, json};

use super::events::{Progress, Stop};
use super::{Message, Vendor};
use crate::ports::AgentError;

pub(super) const VENDOR: Vendor = Vendor {
    name: "openai",
    keys: &[("OPENAI_API_KEY", "authorization", "Bearer ")],
    base_url_variable: "OPENAI_BASE_URL",
    model_variable: "OPENAI_MODEL",
    default_base_url: "https://api.openai.com/v1",
    path: &["chat", "completions"],
    headers: &[],
    body,
    hear,
};

/// It sets no token limit, for which servers have different names. They cache the prompt unasked.
fn body(system: Option<&str>, messages: &[Message]) -> Value {
    let system = system.map(|content| Message { role: "system", content: content.to_owned() });
    let messages: Vec<_> = system.iter().chain(messages).collect();
    json!({"stream": true, "stream_options": {"include_usage": true}, "messages": messages})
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
    match choice["finish_reason"].as_str() {
        Some("stop") => progress.stop(Stop::Complete),
        Some("length") => progress.stop(Stop::CutOff),
        Some("content_filter") => progress.stop(Stop::Declined),
        Some("") | None => {}
        Some(other) => progress.stop(Stop::Other(other.to_owned())),
    }
    progress.count(event["usage"]["prompt_tokens"].as_u64(), event["usage"]["completion_tokens"].as_u64());
    Ok(())
}
