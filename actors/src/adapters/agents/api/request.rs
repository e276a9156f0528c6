//! Sends a request through its provider's limiter until it is accepted, within a bounded number of attempts.

use std::pin::pin;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode, Url};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{Settings, headers};
use crate::adapters::agents::quote;
use crate::ports::{AgentError, Pulse, TokenCap};
use crate::sys::http::{self, root_cause};
use crate::sys::limiter::{Backoff, LONGEST_OUTAGE, Outage, Ticket};

/// How long a server may take to begin. A local model reads a long prompt slowly.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);
pub(super) const ATTEMPTS: u32 = 4;
/// A refusal while the server is serving other turns of this host is seldom about the request itself.
const ATTEMPTS_IN_A_CROWD: u32 = 20;
const BEAT_INTERVAL: Duration = Duration::from_secs(300);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A server that asks for a longer wait ends the turn instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const ERROR_BODY_WAIT: Duration = Duration::from_secs(10);

struct Setback {
    error: AgentError,
    retry: Retry,
    /// Whether the server said that it has too much to do.
    is_busy: bool,
}

enum Retry {
    Never,
    Soon,
    After(Duration),
}

/// `body` is made anew for each attempt, so that a turn that waits for its place holds none.
pub(super) async fn send(
    settings: &Settings,
    body: impl Fn() -> Bytes,
    ticket: &mut Ticket<'_>,
    pulse: &Pulse,
) -> Result<Response, AgentError> {
    let (url, headers) = (settings.endpoint()?, headers::all(settings)?);
    let client = http::client_for(&url).await;
    let client = client.map_err(|error| AgentError::Unavailable(format!("HTTP cannot be set up: {error}")))?;
    let (mut failures, mut crowded_out) = (0, 0);
    loop {
        wait_for_place(settings, ticket, pulse).await?;
        let request = client.post(url.clone()).headers(headers.clone()).body(body());
        let sent = timeout(PATIENCE, request.send()).await.map_err(|_| AgentError::Silent)?;
        let Setback { error, retry, is_busy } = match sent {
            Ok(response) if response.status().is_success() => {
                ticket.accepted();
                return Ok(response);
            }
            Ok(response) => refused(settings, response).await,
            Err(error) => unreachable(settings, &url, error),
        };
        pulse.beat();
        let wait = match retry {
            // The jitter keeps many conversations from coming back together.
            Retry::Soon => (FIRST_BACKOFF * (1 << failures)).mul_f64(1.0 - fastrand::f64() / 4.0),
            Retry::After(wait) if wait <= LONGEST_WAIT => wait,
            Retry::After(_) | Retry::Never => return Err(error),
        };
        let backoff = is_busy.then(|| ticket.refused(wait));
        match backoff {
            Some(Backoff::Caller) => crowded_out += 1,
            Some(Backoff::Everybody) | None => failures += 1,
        }
        if failures == ATTEMPTS || crowded_out == ATTEMPTS_IN_A_CROWD {
            return Err(error);
        }
        if backoff != Some(Backoff::Everybody) {
            ticket.step_aside();
            sleep(wait).await;
        }
    }
}

/// This wait is the host's own doing, and so no silence of the agent's.
async fn wait_for_place(settings: &Settings, ticket: &mut Ticket<'_>, pulse: &Pulse) -> Result<(), AgentError> {
    let mut admission = pin!(ticket.admission());
    let admitted = loop {
        let waited = timeout(BEAT_INTERVAL, &mut admission).await;
        pulse.beat();
        if let Ok(admitted) = waited {
            break admitted;
        }
    };
    let (name, minutes) = (settings.vendor.name, LONGEST_OUTAGE.as_secs() / 60);
    admitted.map_err(|Outage| {
        AgentError::Failed(format!("{name} has refused every request for {minutes} minutes. Try again later"))
    })?;
    match TokenCap::reached_among(&pulse.token_caps) {
        Some(limit) => Err(AgentError::Unavailable(format!("the cap of {limit} tokens has been reached"))),
        None => Ok(()),
    }
}

fn unreachable(settings: &Settings, url: &Url, error: reqwest::Error) -> Setback {
    let (name, origin, cause) =
        (settings.vendor.name, url.origin().ascii_serialization(), settings.quote(&root_cause(error)));
    let advice = http::proxy_advice(url).unwrap_or_else(|| "Check the base URL and the connection".to_owned());
    let message = format!("{name} cannot be reached at {origin}: {cause}. {advice}");
    Setback { error: AgentError::Failed(message), retry: Retry::Soon, is_busy: false }
}

async fn refused(settings: &Settings, mut response: Response) -> Setback {
    let mut body = Vec::new();
    let _the_status_is_enough = timeout(ERROR_BODY_WAIT, async {
        while body.len() < quote::SCANNED_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    })
    .await;
    let body = serde_json::from_slice(&body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)));
    // Google wraps its error in a list.
    let body = body.get(0).unwrap_or(&body);

    let (status, headers) = (response.status(), response.headers());
    let is_passing = match headers.get("x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status.as_u16(), 408 | 409 | 429 | 500..) && body["error"]["type"] != "insufficient_quota",
    };
    let wait = wait_in_headers(headers).or_else(|| wait_in_body(body));
    let retry = if is_passing { wait.map_or(Retry::Soon, Retry::After) } else { Retry::Never };
    let answered = format!("{} answered {}", settings.vendor.name, status.as_u16());
    let said = match settings.quote(&message_in(body)) {
        said if said.is_empty() => answered.clone(),
        said => format!("{answered}: {said}"),
    };
    let said = match http::proxy_advice(response.url()) {
        Some(advice) if http::may_be_from_proxy(status) => format!("{said}. {advice}"),
        _ => said,
    };
    let error = match (status, &retry) {
        // What a server says about a wrong key often shows a part of it.
        (StatusCode::UNAUTHORIZED, _) => {
            let variable = settings.key.as_ref().map_or(settings.vendor.keys[0].0, |key| key.variable);
            AgentError::NotLoggedIn(format!("{answered}, so it has no valid key. Set {variable} to one"))
        }
        _ if status.is_redirection() => AgentError::Failed(format!(
            "{answered}, and a key follows no redirect. Give the final address as the base URL"
        )),
        (_, Retry::After(wait)) => {
            AgentError::Failed(format!("{said}. Try again in {} seconds", wait.as_secs().max(1)))
        }
        (_, Retry::Soon) => AgentError::Failed(format!("{said}. Try again later")),
        (_, Retry::Never) => AgentError::Failed(format!("{said}. Check the model, the base URL and the account")),
    };
    Setback { error, retry, is_busy: matches!(status.as_u16(), 429 | 503 | 529) }
}

fn wait_in_headers(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let seconds = |name, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    let until_date = || {
        Some(
            httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(SystemTime::now()).unwrap_or_default(),
        )
    };
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(until_date)
}

/// Google's `RetryInfo`, whose delay is in seconds, as in `45.8s`.
fn wait_in_body(body: &Value) -> Option<Duration> {
    let delay = body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// The message in an error body, wherever this server puts it.
pub(super) fn message_in(body: &Value) -> String {
    let message =
        [&body["error"]["message"], &body["error"], &body["message"], body].into_iter().find_map(Value::as_str);
    message.map_or_else(|| body.to_string(), str::to_owned)
}
