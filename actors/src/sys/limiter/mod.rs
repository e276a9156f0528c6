//! Learns how many requests a server takes at once, and lets callers through to it in the order in which they came.
//!
//! The window grows while callers wait and the server accepts. One refusal says that the window is too wide, so it
//! shrinks to the requests that the server has. A second one in a row says that the server wants none for now, so
//! everybody pauses.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

const FIRST_WINDOW: usize = 32;
/// After a refusal, at least this many requests are accepted before one more at once is tried.
const ACCEPTED_BETWEEN_PROBES: usize = 40;
/// Once a server has refused everything for this long, all who wait give up.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(300);

/// A limiter for each server, for as long as it is in use.
#[derive(Debug, Default)]
pub struct Limiters(Mutex<HashMap<String, Weak<Limiter>>>);

impl Limiters {
    pub fn of(&self, server: &str) -> Arc<Limiter> {
        let mut known = lock(&self.0);
        known.get(server).and_then(Weak::upgrade).unwrap_or_else(|| {
            let limiter = Arc::new(Limiter::new());
            known.retain(|_, other| other.strong_count() > 0);
            known.insert(server.to_owned(), Arc::downgrade(&limiter));
            limiter
        })
    }
}

#[derive(Debug)]
pub struct Limiter(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    tickets_given: u64,
    waiting: BTreeMap<u64, oneshot::Sender<Round>>,
    admitted: HashSet<u64>,
    window: usize,
    widest_window: usize,
    /// How many acceptances widen the window by one, and how many there have been towards that.
    price_of_growth: usize,
    accepted: usize,
    round: Round,
    /// Since when no request of the current round has been accepted.
    refusing_since: Option<Instant>,
    paused_until: Option<Instant>,
}

/// Goes up with each refusal that is news. Requests of an earlier round were let through before it was heard.
type Round = u64;

/// A caller's place in the order, which it keeps through all its attempts. Dropping it lets the next caller in.
pub struct Ticket<'a> {
    limiter: &'a Limiter,
    number: u64,
    round: Round,
}

/// The server has refused everything for [`LONGEST_OUTAGE`].
#[derive(Debug, PartialEq, Eq)]
pub struct Outage;

/// Who has to wait after a refusal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backoff {
    /// The server is busy with the others. The caller waits by itself, before it asks to be admitted again.
    Caller,
    /// The limiter sees to that, and the caller will be among the first.
    Everybody,
}

impl Limiter {
    fn new() -> Self {
        // Each request holds a socket, and files need descriptors too.
        let descriptors = getrlimit(Resource::Nofile).current.and_then(|limit| usize::try_from(limit).ok());
        let widest_window = descriptors.map_or(usize::MAX, |limit| (limit / 2).max(1));
        let window = FIRST_WINDOW.min(widest_window);
        Self(Mutex::new(State { window, widest_window, price_of_growth: 1, ..State::default() }))
    }

    pub fn ticket(&self) -> Ticket<'_> {
        let mut state = lock(&self.0);
        state.tickets_given += 1;
        Ticket { limiter: self, number: state.tickets_given, round: 0 }
    }
}

impl Ticket<'_> {
    /// Waits until a request may be sent.
    pub async fn admission(&mut self) -> Result<(), Outage> {
        let admitted = self.state().join(self.number);
        self.round = admitted.await.map_err(|_| Outage)?;
        while let Some((end, round)) = self.pause() {
            sleep_until(end).await;
            self.round = round;
        }
        Ok(())
    }

    /// The server has taken the request. It counts against the window until the ticket is dropped.
    pub fn accepted(&self) {
        let mut state = self.state();
        if self.round != state.round {
            return;
        }
        state.refusing_since = None;
        state.accepted += usize::from(!state.waiting.is_empty());
        if state.accepted >= state.price_of_growth {
            // Each step that the server allows makes the next one come sooner.
            (state.accepted, state.price_of_growth) = (0, state.price_of_growth.div_ceil(2));
            state.window = state.widest_window.min(state.window + 1);
            state.admit();
        }
    }

    /// The server has too much to do, and wants no such request for that long.
    pub fn refused(&self, wait: Duration) -> Backoff {
        let (mut state, now) = (self.state(), Instant::now());
        let (others, is_news) = (state.admitted.len().saturating_sub(1), self.round == state.round);
        let is_repeated = is_news && state.refusing_since.is_some();
        if is_news {
            (state.round, state.accepted) = (state.round + 1, 0);
            state.price_of_growth = others.max(ACCEPTED_BETWEEN_PROBES);
        }
        let since = if is_news { *state.refusing_since.get_or_insert(now) } else { now };
        if others > 0 && !is_repeated {
            state.window = state.window.min(others);
            state.leave(self.number);
            return Backoff::Caller;
        }
        // How many it takes at once is not known now, so the window may grow back quickly.
        (state.window, state.price_of_growth) = (state.window.min(others / 2).max(1), 1);
        state.paused_until = state.paused_until.max(Some(now + wait));
        if now - since >= LONGEST_OUTAGE {
            state.waiting.clear();
            state.refusing_since = Some(now);
        }
        Backoff::Everybody
    }

    /// Lets the next caller in, after a failure that says nothing of how busy the server is.
    pub fn step_aside(&self) {
        self.state().leave(self.number);
    }

    fn pause(&self) -> Option<(Instant, Round)> {
        let state = self.state();
        state.paused_until.filter(|end| *end > Instant::now()).map(|end| (end, state.round))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.limiter.0)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.step_aside();
    }
}

impl State {
    /// A caller that is still admitted is admitted anew, if the window has room for it.
    fn join(&mut self, ticket: u64) -> oneshot::Receiver<Round> {
        let (admit, admitted) = oneshot::channel();
        self.admitted.remove(&ticket);
        self.waiting.insert(ticket, admit);
        self.admit();
        admitted
    }

    fn leave(&mut self, ticket: u64) {
        self.waiting.remove(&ticket);
        self.admitted.remove(&ticket);
        self.admit();
    }

    fn admit(&mut self) {
        while self.admitted.len() < self.window
            && let Some((ticket, admit)) = self.waiting.pop_first()
        {
            self.admitted.insert(ticket);
            let _its_ticket_is_about_to_be_dropped = admit.send(self.round);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
