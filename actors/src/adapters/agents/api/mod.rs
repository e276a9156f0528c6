//! Conversations with a model's HTTP API, with no agent in between.

mod anthropic;
mod chat_completions;
mod conversation;
mod events;
mod headers;
mod openai;
mod request;
mod responses;
mod setback;
#[cfg(test)]
mod tests;

use std::num::NonZeroU32;
use std::sync::Arc;

use reqwest::Url;
use serde::Serialize;
use serde_json::{Value, json};
use xmd_runtime::base::digest;

use self::conversation::Chat;
use self::events::{Phase, Progress};
use super::{Options, State, Status, quote};
use crate::ports::{Agent, AgentError, Conversation, Role};

pub(super) static VENDORS: [Vendor; 2] = [anthropic::VENDOR, openai::VENDOR];

/// Where a model is served, and with which key.
pub(super) struct Vendor {
    pub name: &'static str,
    /// The variables that may hold a key, each with the header that carries it and the text before it there.
    keys: &'static [(&'static str, &'static str, &'static str)],
    base_url_variable: &'static str,
    model_variable: &'static str,
    headers_variable: &'static str,
    default_base_url: &'static str,
    headers: &'static [(&'static str, &'static str)],
    /// The API to try first for a model, whose name is in lower case.
    first_api: fn(model: &str) -> &'static Api,
}

/// One form of request and reply.
struct Api {
    path: &'static [&'static str],
    is_streamed: bool,
    /// The types of the events after which a busy server may still refuse the request.
    opening_events: &'static [&'static str],
    /// The one to try after a 404.
    if_not_found: Option<&'static Api>,
    /// The one to try for a model that does not stream.
    unstreamed: Option<&'static Api>,
    /// The request for the next reply, to which `model` and `stream` are yet to be added.
    body: fn(&Turn) -> Value,
    /// Takes in one event of the stream.
    hear: fn(&Value, &mut Progress) -> Result<(), AgentError>,
}

/// What a request is made from.
struct Turn<'a> {
    /// In lower case, and empty if none is named.
    model: &'a str,
    system: Option<&'a str>,
    messages: &'a [Message],
    max_reply_tokens: Option<u32>,
}

#[derive(Serialize)]
struct Message {
    role: &'static str,
    content: String,
    /// A model that gives its messages one does worse unless it gets that back.
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<Phase>,
}

/// Asks Claude to cache a request up to its last message. Gateways refuse the mark anywhere but on a content block.
fn mark_for_caching(body: &mut Value) {
    if let Some(last) = body["messages"].as_array_mut().and_then(|messages| messages.last_mut()) {
        let text = last["content"].take();
        last["content"] = json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    }
}

#[derive(Clone)]
pub(super) struct ModelApi(Arc<Settings>);

/// Not `Debug`, since it holds the key.
struct Settings {
    vendor: &'static Vendor,
    key: Option<Key>,
    base_url: Option<String>,
    model: Option<String>,
    max_reply_tokens: Option<NonZeroU32>,
    /// The user's own, as a `Name: value` on each line.
    extra_headers: String,
}

struct Key {
    variable: &'static str,
    header: &'static str,
    scheme: &'static str,
    secret: String,
}

impl ModelApi {
    pub fn new(vendor: &'static Vendor, options: &Options, lookup: impl Fn(&str) -> Option<String>) -> Self {
        let key = |&(variable, header, scheme)| Some(Key { variable, header, scheme, secret: lookup(variable)? });
        Self(Arc::new(Settings {
            vendor,
            key: vendor.keys.iter().find_map(key),
            base_url: options.base_url.clone().or_else(|| lookup(vendor.base_url_variable)),
            model: options.model.clone().or_else(|| lookup(vendor.model_variable)),
            max_reply_tokens: options.max_reply_tokens,
            extra_headers: lookup(vendor.headers_variable).unwrap_or_default(),
        }))
    }

    pub fn status(&self) -> Status {
        let name = self.name().to_owned();
        let (state, next_step) = match self.0.is_configured() {
            true => (State::Configured, "Choose it by name, with a model".to_owned()),
            false => (State::NoKey, self.0.how_to_configure()),
        };
        Status { name, state, next_step }
    }
}

impl Settings {
    /// A server of the user's own may need no key.
    fn is_configured(&self) -> bool {
        self.key.is_some() || self.base_url.is_some()
    }

    fn how_to_configure(&self) -> String {
        format!("Set {}, or give a base URL for a server that needs no key", self.vendor.keys[0].0)
    }

    fn endpoint(&self, path: &[&str]) -> Result<Url, AgentError> {
        let Vendor { name, base_url_variable, model_variable, default_base_url, .. } = self.vendor;
        if !self.is_configured() {
            return Err(AgentError::NotLoggedIn(format!("{name} has no key. {}", self.how_to_configure())));
        }
        // A server of the user's own may have only one model.
        if self.model.is_none() && self.base_url.is_none() {
            return Err(AgentError::Unavailable(format!("{name} needs a model. Name one, or set {model_variable}")));
        }
        let mut url = parse_base_url(self.base_url.as_deref().unwrap_or(default_base_url), base_url_variable)?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Ok(url)
    }

    /// Tells apart what a provider limits apart: each model of each account.
    fn provider(&self) -> Result<String, AgentError> {
        let key = self.key.as_ref().map_or("", |key| &key.secret);
        Ok(digest([self.endpoint(&[])?.as_str(), self.model.as_deref().unwrap_or_default(), key, &self.extra_headers]))
    }

    /// Quotes the server, which may repeat the key, or one that travels in an extra header.
    fn quote(&self, said: &str) -> String {
        let keys = self.key.iter().map(|key| key.secret.as_str()).chain(headers::possible_keys(&self.extra_headers));
        quote::opening(&keys.fold(said.to_owned(), |said, key| said.replace(key, "[key]")))
    }
}

/// The error names `source` and not the URL, which may hold a password.
pub(super) fn parse_base_url(text: &str, source: &str) -> Result<Url, AgentError> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        AgentError::Unavailable(format!("{source} is not a web address. Start it with http:// or https://"))
    })
}

impl Agent for ModelApi {
    fn name(&self) -> &str {
        self.0.vendor.name
    }

    fn converse(&self, role: Role) -> Box<dyn Conversation> {
        Box::new(Chat::new(Arc::clone(&self.0), &role))
    }
}
