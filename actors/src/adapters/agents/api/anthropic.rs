//! The Anthropic Messages API.

use serde_json::{Value, json};

use super::events::{Progress, Stop};
use super::{Api, Turn, Vendor, mark_for_caching};
use crate::ports::AgentError;

pub(super) const VENDOR: Vendor = Vendor {
    name: "anthropic",
    keys: &[("ANTHROPIC_API_KEY", "x-api-key", ""), ("ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer ")],
    base_url_variable: "ANTHROPIC_BASE_URL",
    model_variable: "ANTHROPIC_MODEL",
    headers_variable: "ANTHROPIC_CUSTOM_HEADERS",
    default_base_url: "https://api.anthropic.com",
    // The version that gateways and local servers know too.
    headers: &[("anthropic-version", "2023-06-01")],
    first_api: |_| &API,
};

static API: Api = Api {
    path: &["v1", "messages"],
    is_streamed: true,
    opening_events: &["message_start", "ping"],
    if_not_found: None,
    unstreamed: None,
    body,
    hear,
};

fn body(turn: &Turn) -> Value {
    let max_tokens = turn.max_reply_tokens.unwrap_or_else(|| longest_reply(turn.model));
    let mut body = json!({"max_tokens": max_tokens, "messages": turn.messages});
    mark_for_caching(&mut body);
    if let Some(system) = turn.system {
        body["system"] = system.into();
    }
    body
}

/// The API requires a limit and refuses one above the model's own. Reasoning counts against it.
fn longest_reply(model: &str) -> u32 {
    let Some((_, name)) = model.split_once("claude") else { return 32_000 };
    // The version ends where a date begins, as in `claude-opus-4-20250514`.
    let numbers = name.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let mut version = numbers.map_while(|digits| digits.parse::<u8>().ok()).fuse();
    match (version.next(), version.next().unwrap_or(0)) {
        (Some(3), 7) => 64_000,
        (Some(3), 5) => 8192,
        (Some(3), _) => 4096,
        (Some(4), 0 | 1) if name.contains("opus") => 32_000,
        (Some(4), 0..=5) => 64_000,
        _ => 128_000,
    }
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
                Some("max_tokens") => progress.stop(Stop::CutOff),
                Some("model_context_window_exceeded") => progress.stop(Stop::ContextFull),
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
