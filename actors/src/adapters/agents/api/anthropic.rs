//! The Anthropic Messages API.

use serde_json::{Value, json};

use super::events::{Progress, Stop};
use super::{Message, Vendor, mark_for_caching};
use crate::ports::AgentError;

/// The API requires a limit, and reasoning counts against it.
const MAX_TOKENS: u32 = 32_000;

pub(super) const VENDOR: Vendor = Vendor {
    name: "anthropic",
    keys: &[("ANTHROPIC_API_KEY", "x-api-key", ""), ("ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer ")],
    base_url_variable: "ANTHROPIC_BASE_URL",
    model_variable: "ANTHROPIC_MODEL",
    headers_variable: "ANTHROPIC_CUSTOM_HEADERS",
    default_base_url: "https://api.anthropic.com",
    path: &["v1", "messages"],
    // The version that gateways and local servers know too.
    headers: &[("anthropic-version", "2023-06-01")],
    body,
    hear,
};

fn body(_model: Option<&str>, system: Option<&str>, messages: &[Message]) -> Value {
    let mut body = json!({"max_tokens": MAX_TOKENS, "stream": true, "messages": messages});
    mark_for_caching(&mut body);
    if let Some(system) = system {
        body["system"] = system.into();
    }
    body
}

fn hear(event: &Value, progress: &mut Progress) -> Result<(), AgentError> {
    match event["type"].as_str() {
        Some("message_start") => count(&event["message"]["usage"], progress),
        Some("content_block_start") if event["content_block"]["type"] == "text" => {
            progress.add(&event["content_block"]["text"])?;
        }
        Some("content_block_delta") if event["delta"]["type"] == "text_delta" => {
            progress.add(&event["delta"]["text"])?
        }
        Some("message_delta") => {
            count(&event["usage"], progress);
            match event["delta"]["stop_reason"].as_str() {
                Some("end_turn" | "stop_sequence") => progress.stop(Stop::Complete),
                Some("max_tokens" | "model_context_window_exceeded") => progress.stop(Stop::CutOff),
                Some("refusal") => progress.stop(Stop::Declined),
                Some(other) => progress.stop(Stop::Other(other.to_owned())),
                None => {}
            }
        }
        Some("message_stop") => progress.is_over = true,
        _ => {}
    }
    Ok(())
}

/// Counts are running totals, and a later event may leave some out.
fn count(usage: &Value, progress: &mut Progress) {
    let inputs = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let input = inputs.iter().filter_map(|name| usage[name].as_u64()).reduce(u64::saturating_add);
    progress.count(input, usage["output_tokens"].as_u64());
}
