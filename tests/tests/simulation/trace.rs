//! All that a host can see of an invocation, in the order in which it happened.

use std::fmt;
use std::time::Duration;

use xmd_actors::Event;

use crate::story::Ending;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    History,
    Journal,
}

/// Something that lasts until it is closed, or a call that lasts until it returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Conversation,
    Turn,
    Reader,
    Read,
    Review,
    Store(Stream),
    StoreCall(Stream),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Error,
    Panic,
    /// Pays no heed to cancellation for a minute. A turn never ends.
    Stall,
}

/// Where a fault strikes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Turn,
    Read,
    Review,
    Store,
    Cleanup,
}

#[derive(Debug, Clone)]
pub enum Step {
    Started,
    Began(Work),
    Ended(Work),
    /// The agent is asked for reply `turn`, counted from 0, after so many reviews.
    Prompted {
        turn: usize,
        reviews: usize,
        prompt: String,
    },
    /// A read, after so many replies.
    Read {
        turns: usize,
        path: String,
    },
    Wrote,
    Asked(String),
    /// A store is handed a line, which it may yet fail to keep.
    Offered(Stream, String),
    /// It has kept that line.
    Committed(Stream),
    Shown(Event),
    Injected(Fault, Site),
    Cancelled,
    /// The handle is dropped, so no outcome will be seen.
    Dropped,
    /// With the text that a host would print.
    Outcome(Ending, String),
    /// An hour later, this many references to what the host plugged in are still held.
    Settled(usize),
    /// A kind of step in the directory that runs change, with its particulars.
    OnDisk(String, String),
}

#[derive(Debug, Clone)]
pub struct Line {
    pub at: Duration,
    /// The job and the attempt at it. `None` is for a step that concerns them all.
    pub attempt: Option<(usize, usize)>,
    pub step: Step,
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = self.attempt.map_or("all".into(), |(job, attempt)| format!("{job}.{attempt}"));
        let step = match &self.step {
            Step::OnDisk(kind, particulars) => format!("{kind}: {}", particulars.replace('\n', " ")),
            other => format!("{other:?}"),
        };
        write!(formatter, "{:>10.3} {who:>4} {step:.200}", self.at.as_secs_f64())
    }
}

/// How far a story has got in a store.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub turns: usize,
    pub reviews: usize,
    pub requests: usize,
    pub closed: bool,
}

impl Progress {
    pub fn of(stored: &str) -> Self {
        let mut progress = Self::default();
        stored.lines().for_each(|line| progress.count(line));
        progress
    }

    pub fn count(&mut self, line: &str) {
        match line.split('"').nth(3) {
            Some("agent_turn") => self.turns += 1,
            Some("answer") if !line.contains(r#""refusal":"#) => self.reviews += 1,
            Some("plan_information") => self.requests += 1,
            Some("close") => self.closed = true,
            _ => {}
        }
    }
}
