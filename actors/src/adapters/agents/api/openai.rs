//! OpenAI, and the many servers that speak one or both of its APIs.

use super::{Api, Vendor, chat_completions, responses};

pub(super) const VENDOR: Vendor = Vendor {
    name: "openai",
    keys: &[("OPENAI_API_KEY", "authorization", "Bearer ")],
    base_url_variable: "OPENAI_BASE_URL",
    model_variable: "OPENAI_MODEL",
    headers_variable: "OPENAI_CUSTOM_HEADERS",
    default_base_url: "https://api.openai.com/v1",
    headers: &[],
    first_api,
};

/// The Codex and Pro models have only the Responses API. A wrong guess costs one request, which gets a 404.
fn first_api(model: &str) -> &'static Api {
    let is_pro = is_openais_own(model) && model.split('-').any(|word| word == "pro");
    if is_pro || model.contains("codex") { &responses::STREAMED } else { &chat_completions::API }
}

/// Whether OpenAI serves the model, under whatever prefix a gateway gives its name.
pub(super) fn is_openais_own(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or(model);
    let version = name.strip_prefix("gpt-").or_else(|| name.strip_prefix('o'));
    version.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
}
