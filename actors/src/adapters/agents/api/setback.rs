//! What it means when a request gives no reply: the error for it, and whether to try again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode, Url};
use serde_json::Value;
use tokio::time::timeout;

use super::Settings;
use crate::adapters::agents::{overflow, quote};
use crate::ports::AgentError;
use crate::sys::http::{self, root_cause};

const ERROR_BODY_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Setback {
    pub error: AgentError,
    pub retry: Retry,
    /// Whether the server said that it has too much to do.
    pub is_busy: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Retry {
    Never,
    Soon,
    After(Duration),
    /// The server does not have this model at this path.
    ByAnotherApi,
    WithoutStreaming,
}

impl From<AgentError> for Setback {
    fn from(error: AgentError) -> Self {
        Self { error, retry: Retry::Never, is_busy: false }
    }
}

impl Setback {
    pub fn unreachable(settings: &Settings, url: &Url, error: reqwest::Error) -> Self {
        let (name, origin) = (settings.vendor.name, url.origin().ascii_serialization());
        let cause = settings.quote(&root_cause(error));
        let advice = http::proxy_advice(url).unwrap_or_else(|| "Check the base URL and the connection".to_owned());
        let message = format!("{name} cannot be reached at {origin}: {cause}. {advice}");
        Self { error: AgentError::Failed(message), retry: Retry::Soon, is_busy: false }
    }

    pub async fn refused(settings: &Settings, mut response: Response) -> Self {
        let body = error_body(&mut response).await;
        // Google wraps its error in a list.
        let body = body.get(0).unwrap_or(&body);
        let status = response.status();
        let answered = format!("{} answered {}", settings.vendor.name, status.as_u16());
        // What a server says about a wrong key often shows a part of it.
        if status == StatusCode::UNAUTHORIZED {
            let variable = settings.key.as_ref().map_or(settings.vendor.keys[0].0, |key| key.variable);
            return AgentError::NotLoggedIn(format!("{answered}, so it has no valid key. Set {variable} to one"))
                .into();
        }
        if status.is_redirection() {
            let advice = "Give the final address as the base URL";
            return AgentError::Failed(format!("{answered}, and a key follows no redirect. {advice}")).into();
        }
        let mut said = match settings.quote(&message_in(body)) {
            said if said.is_empty() => answered,
            said => format!("{answered}: {said}"),
        };
        if let Some(advice) = http::proxy_advice(response.url()).filter(|_| http::may_be_from_proxy(status)) {
            said = format!("{said}. {advice}");
        }
        Self::of(status.as_u16(), response.headers(), body, &said)
    }

    /// For an event that reports an error, although the status was 200.
    pub fn in_event(settings: &Settings, event: &Value) -> Option<Self> {
        let body = if event["response"].is_object() { &event["response"] } else { event };
        if body["error"].is_null() && body["type"] != "error" {
            return None;
        }
        let (name, message) = (settings.vendor.name, settings.quote(&message_in(body)));
        let said = format!("the reply from {name} ended in an error: {message}");
        Some(match status_in(body) {
            Some(status) => Self::of(status, &HeaderMap::new(), body, &said),
            None if is_overflow(body) => overflow::error(&said).into(),
            None => AgentError::Failed(format!("{said}. Try again")).into(),
        })
    }

    fn of(status: u16, headers: &HeaderMap, body: &Value, said: &str) -> Self {
        let is_busy = matches!(status, 429 | 503 | 529);
        if !is_busy && is_overflow(body) {
            return overflow::error(said).into();
        }
        let is_passing = match headers.get("x-should-retry") {
            Some(advice) => advice == "true",
            None => matches!(status, 408 | 409 | 429 | 500..) && !has_code(body, "insufficient_quota"),
        };
        let until_reset = || wait_for_reset(headers).filter(|_| status == 429);
        let wait = wait_in_headers(headers).or_else(|| wait_in_body(body)).or_else(until_reset);
        let retry = match status {
            _ if is_passing => wait.map_or(Retry::Soon, Retry::After),
            404 => Retry::ByAnotherApi,
            400 if body["error"]["param"] == "stream" => Retry::WithoutStreaming,
            _ => Retry::Never,
        };
        let advice = match retry {
            Retry::After(wait) => format!("Try again in {} seconds", wait.as_secs().max(1)),
            Retry::Soon => "Try again later".into(),
            _ => "Check the model, the base URL and the account".into(),
        };
        Self { error: AgentError::Failed(format!("{said}. {advice}")), retry, is_busy }
    }
}

/// As much as comes in time, since the status is enough.
async fn error_body(response: &mut Response) -> Value {
    let mut body = Vec::new();
    let _ = timeout(ERROR_BODY_WAIT, async {
        while body.len() < quote::SCANNED_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    })
    .await;
    serde_json::from_slice(&body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)))
}

/// The status that the same error has when it comes before the stream.
fn status_in(body: &Value) -> Option<u16> {
    const STATUSES: [(&str, u16); 7] = [
        ("overloaded_error", 529),
        ("server_is_overloaded", 503),
        ("rate_limit_error", 429),
        ("rate_limit_exceeded", 429),
        ("timeout_error", 504),
        ("api_error", 500),
        ("server_error", 500),
    ];
    // Gateways give the number itself.
    let number = body["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let named = || STATUSES.iter().find(|(code, _)| has_code(body, code)).map(|(_, status)| *status);
    number.filter(|status| (400..600).contains(status)).or_else(named)
}

fn has_code(body: &Value, code: &str) -> bool {
    [&body["error"]["type"], &body["error"]["code"], &body["code"]].iter().any(|given| *given == code)
}

fn is_overflow(body: &Value) -> bool {
    ["context_length_exceeded", "exceed_context_size_error"].iter().any(|code| has_code(body, code))
        || overflow::is_named_in(&message_in(body))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn wait_in_headers(headers: &HeaderMap) -> Option<Duration> {
    let in_milliseconds = header(headers, "retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    in_milliseconds.or_else(|| header(headers, "retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
}

/// OpenAI says when each of its two limits is full again, as in `1m30s`, and not which one was reached.
fn wait_for_reset(headers: &HeaderMap) -> Option<Duration> {
    let reset = |limit: &str| {
        let text = header(headers, &format!("x-ratelimit-reset-{limit}"))?;
        seconds(text).or_else(|| humantime::parse_duration(text).ok())
    };
    let has_room = |limit: &str| header(headers, &format!("x-ratelimit-remaining-{limit}")).is_some_and(|it| it != "0");
    let reached = ["requests", "tokens"].into_iter().filter(|limit| !has_room(limit)).filter_map(reset).max();
    // The tokens that are left may be too few for this request.
    reached.or_else(|| reset("tokens")).filter(|wait| !wait.is_zero())
}

/// Google's `RetryInfo`, whose delay is in seconds, as in `45.8s`.
fn wait_in_body(body: &Value) -> Option<Duration> {
    let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    seconds(delay.strip_suffix('s')?)
}

/// The message in an error body, wherever this server puts it.
fn message_in(body: &Value) -> String {
    let message =
        [&body["error"]["message"], &body["error"], &body["message"], body].into_iter().find_map(Value::as_str);
    message.map_or_else(|| body.to_string(), str::to_owned)
}
