//! Sends a request through its provider's limiter until it is answered, within a bounded number of attempts.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use tokio::time::{sleep, timeout};

use super::events::{self, Answer};
use super::setback::{Retry, Setback};
use super::{Api, Settings, headers};
use crate::ports::{AgentError, Pulse, TokenCap};
use crate::sys::http;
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

/// `body` is made anew for each attempt, so that a turn that waits for its place holds none.
pub(super) async fn send(
    settings: &Settings,
    api: &Api,
    body: impl Fn() -> Bytes,
    ticket: &mut Ticket<'_>,
    pulse: &Pulse,
) -> Result<Answer, Setback> {
    let (url, headers) = (settings.endpoint(api.path)?, headers::all(settings)?);
    let client = http::client_for(&url).await;
    let client = client.map_err(|error| AgentError::Unavailable(format!("HTTP cannot be set up: {error}")))?;
    let (mut failures, mut crowded_out) = (0, 0);
    loop {
        wait_for_place(settings, ticket, pulse).await?;
        let request = client.post(url.clone()).headers(headers.clone()).body(body());
        let sent = timeout(PATIENCE, request.send()).await.map_err(|_| AgentError::Silent)?;
        let setback = match sent {
            Ok(response) if response.status().is_success() => {
                match events::read(settings, api, response, ticket, pulse).await {
                    Ok(answer) => return Ok(answer),
                    Err(setback) => setback,
                }
            }
            Ok(response) => Setback::refused(settings, response).await,
            Err(error) => Setback::unreachable(settings, &url, error),
        };
        pulse.beat();
        let wait = match setback.retry {
            // The jitter keeps many conversations from coming back together.
            Retry::Soon => (FIRST_BACKOFF * (1 << failures)).mul_f64(1.0 - fastrand::f64() / 4.0),
            Retry::After(wait) if wait <= LONGEST_WAIT => wait,
            _ => return Err(setback),
        };
        let backoff = setback.is_busy.then(|| ticket.refused(wait));
        match backoff {
            Some(Backoff::Caller) => crowded_out += 1,
            Some(Backoff::Everybody) | None => failures += 1,
        }
        if failures == ATTEMPTS || crowded_out == ATTEMPTS_IN_A_CROWD {
            return Err(setback);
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
