//! What must hold of every attempt, whatever was done to it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use xmd_actors::{Detail, Event};

use crate::story::{Ending, MARK, REQUESTS, Request, Story};
use crate::trace::{Fault, Line, Progress, Site, Step, Stream, Work};

const RESULT_BYTES: usize = 65_536;
/// For a request, and again for a teardown.
const DEADLINE: Duration = Duration::from_secs(10);

/// One invocation of a job, as it was seen from outside.
pub struct Attempt {
    pub lines: Vec<Line>,
    pub story: Arc<Story>,
    pub embedded: bool,
    pub verbose: bool,
    pub has_timeout: bool,
    pub streams: Vec<Stream>,
    /// What the history held at the start.
    pub before: Progress,
    pub stored_before: String,
    pub stored_after: String,
}

pub struct Violation {
    pub rule: &'static str,
    pub what: String,
}

type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($otherwise:tt)+) => {
        if !$holds {
            return Err(format!($($otherwise)+));
        }
    };
}

/// `earlier` is the first attempt at this job that reached the story's ending.
pub fn check(attempt: &Attempt, earlier: Option<&Attempt>) -> Vec<Violation> {
    let verdicts = [
        ("admission", no_read_precedes_admission(attempt)),
        ("order", no_turn_precedes_teardown_and_commit(attempt)),
        ("budget", no_budget_is_exceeded(attempt)),
        ("gate", nothing_is_shown_before_the_gate(attempt)),
        ("leftovers", nothing_is_left_running(attempt)),
        ("replay", replay_gives_the_same_outcome(attempt, earlier)),
        ("outcome", the_outcome_has_a_cause(attempt)),
    ];
    verdicts.into_iter().filter_map(|(rule, verdict)| Some(Violation { rule, what: verdict.err()? })).collect()
}

fn no_read_precedes_admission(attempt: &Attempt) -> Verdict {
    for step in attempt.steps() {
        require!(!matches!(step, Step::Wrote), "planning changed a file");
        if let Step::Read { turns, path } = step {
            let is_admitted = attempt.request_before(*turns).is_some_and(|request| request.admitted.contains(path));
            require!(is_admitted, "`{path}` was read for a reply that was not admitted");
        }
    }
    Ok(())
}

fn no_turn_precedes_teardown_and_commit(attempt: &Attempt) -> Verdict {
    let mut seen = Seen::new(attempt);
    for step in attempt.steps() {
        seen.add(step);
        let Step::Prompted { turn, .. } = step else { continue };
        let busy = seen.open.iter().find(|work| !matches!(work, Work::Conversation | Work::Store(_)));
        require!(busy.is_none(), "turn {turn} began during {busy:?}");
        require!(!seen.cleanup_failed, "turn {turn} followed a failed cleanup");
        let requests = attempt.story.requests_in(*turn);
        require!(seen.stores.iter().all(|it| it.progress.requests == requests), "turn {turn} preceded a commit");
    }
    Ok(())
}

fn no_budget_is_exceeded(attempt: &Attempt) -> Verdict {
    let (story, mut request_began) = (&attempt.story, Duration::ZERO);
    for Line { at, step, .. } in &attempt.lines {
        match step {
            Step::Prompted { turn, reviews, prompt } => {
                let reply = story.replies.get(*turn).ok_or(format!("turn {turn} came after the end"))?;
                require!(*reviews >= reply.reviews, "turn {turn} was a repair too many");
                require!(answer_in(prompt).len() <= RESULT_BYTES, "turn {turn} got too large a result");
            }
            Step::Read { turns, .. } => require!(story.requests_in(*turns) <= REQUESTS, "a ninth request was read"),
            Step::Began(Work::Reader) => request_began = *at,
            // A read that is cancelled takes a second at most to notice.
            Step::Ended(Work::Read) if !attempt.was_injected(Fault::Stall, Site::Read) => {
                require!(*at - request_began <= DEADLINE + Duration::from_secs(1), "a read outlived its deadline");
            }
            _ => {}
        }
    }
    Ok(())
}

fn nothing_is_shown_before_the_gate(attempt: &Attempt) -> Verdict {
    let (mut seen, mut requests_shown) = (Seen::new(attempt), 0);
    for step in attempt.steps() {
        seen.add(step);
        let event_text;
        let text = match step {
            Step::Offered(_, line) => {
                require!(!line.contains(&attempt.story.secret), "the secret was stored");
                continue;
            }
            Step::Prompted { prompt: text, .. } | Step::Asked(text) | Step::Outcome(_, text) => text,
            Step::Shown(event) => {
                require!(attempt.verbose || !matches!(event, Event::Detail(_)), "a quiet job showed {event:?}");
                require!(!attempt.embedded || !matches!(event, Event::Phase(_)), "an embedded Plan showed {event:?}");
                requests_shown += usize::from(matches!(event, Event::Detail(Detail::Request(..))));
                event_text = format!("{event:?}");
                &event_text
            }
            _ => continue,
        };
        require!(!text.contains(&attempt.story.secret), "the secret got out");
        for store in &seen.stores {
            require!(requests_shown <= store.progress.requests, "a request was shown before its commit");
            let early = marks(text).find(|mark| !store.marks.contains(mark));
            require!(early.is_none(), "{MARK}{} got out before its commit", early.unwrap_or_default());
        }
    }
    Ok(())
}

fn nothing_is_left_running(attempt: &Attempt) -> Verdict {
    let (mut seen, mut cancelled, mut is_over) = (Seen::new(attempt), None, false);
    // Only a call that pays no heed to cancellation may outlast the outcome, which must then say so.
    let gave_up = attempt.ending() == Some(&Ending::TeardownFailed)
        && [Site::Read, Site::Store, Site::Cleanup].iter().any(|site| attempt.was_injected(Fault::Stall, *site));
    for Line { at, step, .. } in &attempt.lines {
        seen.add(step);
        match step {
            Step::Cancelled => cancelled = cancelled.or(Some(*at)),
            Step::Outcome(..) => {
                is_over = true;
                require!(gave_up || seen.open.is_empty(), "{:?} outlasted the outcome", seen.open);
                require!(cancelled.is_none_or(|then| *at - then <= DEADLINE), "cancelling took over ten seconds");
            }
            Step::Began(work) => require!(gave_up || !is_over, "{work:?} began after the outcome"),
            Step::Settled(holders) => {
                require!(is_over || attempt.steps().any(|step| matches!(step, Step::Dropped)), "it never ended");
                require!(seen.open.is_empty(), "{:?} never ended", seen.open);
                require!(*holders == 0, "an actor still holds what the host plugged in");
            }
            _ => {}
        }
    }
    Ok(())
}

fn replay_gives_the_same_outcome(attempt: &Attempt, earlier: Option<&Attempt>) -> Verdict {
    let Attempt { story, before, stored_before, stored_after, .. } = attempt;
    require!(stored_after.starts_with(stored_before), "committed records were changed");
    let mut is_fresh_agent = true;
    for step in attempt.steps() {
        match step {
            Step::Began(work @ (Work::Conversation | Work::Reader | Work::Review)) => {
                require!(!before.closed, "a closed history needed {work:?}");
            }
            Step::Read { turns, path } => {
                require!(story.requests_in(*turns) > before.requests, "`{path}` was read again");
            }
            Step::Prompted { prompt, .. } if std::mem::take(&mut is_fresh_agent) => {
                let told = story.replies.iter().take(before.turns).all(|reply| prompt.contains(&reply.text));
                require!(told, "a fresh agent was not told the conversation so far");
            }
            _ => {}
        }
    }
    if !stored_before.is_empty() {
        the_outcome_has_a_cause(attempt)?;
    }
    if attempt.finished() && attempt.streams.contains(&Stream::History) {
        let closes = story.ending != Ending::Secret;
        require!(Progress::of(stored_after).closed == closes, "the history should be closed: {closes}");
        require!(!before.closed || stored_after == stored_before, "a closed history grew");
        require!(earlier.is_none_or(|earlier| earlier.shown() == attempt.shown()), "the replay showed other events");
    }
    Ok(())
}

/// It is the story's ending, unless a fault or an interruption explains it. No fault goes unreported.
fn the_outcome_has_a_cause(attempt: &Attempt) -> Verdict {
    let (mut causes, mut is_doomed) = (Vec::from_iter(attempt.has_timeout.then_some(Ending::TimedOut)), false);
    for step in attempt.steps() {
        match step {
            Step::Prompted { turn, prompt, .. } => {
                let Some(request) = attempt.request_before(*turn) else { continue };
                let owed = request.refusal.map(|kind| format!(r#"{{"refusal":{{"kind":"{kind}""#));
                let owed = owed.as_deref().unwrap_or(r#"{"observations":"#);
                require!(answer_in(prompt).starts_with(owed), "turn {turn} was owed {owed}");
            }
            Step::Cancelled => causes.push(Ending::Cancelled),
            Step::Injected(Fault::Stall, Site::Review) => {}
            Step::Injected(Fault::Stall, Site::Store) => causes.push(Ending::TeardownFailed),
            Step::Injected(fault, site) => {
                is_doomed = true;
                causes.push(ending_after(*fault, *site));
            }
            Step::Outcome(ending, text) => {
                let is_due = causes.contains(ending) || !is_doomed && attempt.finished();
                require!(is_due, "it ended as {ending:?} ({text}), not {:?} or {causes:?}", attempt.story.ending);
                let cleanup_failed = attempt.steps().any(|step| matches!(step, Step::Injected(_, Site::Cleanup)));
                require!(!cleanup_failed || *ending == Ending::TeardownFailed, "{ending:?} hid a failed cleanup");
            }
            _ => {}
        }
    }
    Ok(())
}

fn ending_after(fault: Fault, site: Site) -> Ending {
    match (fault, site) {
        (_, Site::Cleanup) | (Fault::Stall, Site::Read) => Ending::TeardownFailed,
        (Fault::Panic, _) => Ending::Panicked,
        (_, Site::Turn) => Ending::AgentFailed,
        (_, Site::Read) => Ending::ProviderFailed,
        (_, Site::Review) => Ending::Unanswered,
        (_, Site::Store) => Ending::StoreFailed,
    }
}

/// The last result or refusal in a prompt.
fn answer_in(prompt: &str) -> &str {
    prompt.lines().rfind(|line| line.starts_with(r#"{""#)).unwrap_or_default()
}

fn marks(text: &str) -> impl Iterator<Item = &str> {
    text.split(MARK).skip(1).filter_map(|rest| Some(rest.split_once('.')?.0))
}

impl Attempt {
    /// Whether it reached the story's ending.
    pub fn finished(&self) -> bool {
        self.ending() == Some(&self.story.ending)
    }

    fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.lines.iter().map(|line| &line.step)
    }

    fn ending(&self) -> Option<&Ending> {
        self.steps().rev().find_map(|step| if let Step::Outcome(ending, _) = step { Some(ending) } else { None })
    }

    fn was_injected(&self, fault: Fault, site: Site) -> bool {
        self.steps().any(|step| matches!(step, Step::Injected(what, at) if (*what, *at) == (fault, site)))
    }

    fn request_before(&self, turn: usize) -> Option<&Request> {
        self.story.replies.get(turn.checked_sub(1)?)?.request.as_ref()
    }

    /// The events that a replay must repeat. A turn's cost is reported only when it is paid.
    fn shown(&self) -> Vec<String> {
        let repeated = |step: &Step| match step {
            Step::Shown(Event::Turn(_) | Event::ReplayedTurn(_) | Event::Replaying) => None,
            Step::Shown(Event::Detail(Detail::Request(request, answer))) => {
                Some(format!("{request}{}", serde_json::json!(answer)))
            }
            Step::Shown(event) => Some(format!("{event:?}")),
            _ => None,
        };
        self.steps().filter_map(repeated).collect()
    }
}

/// The state of the world at some point in a trace.
struct Seen<'a> {
    open: Vec<Work>,
    cleanup_failed: bool,
    stores: Vec<Stored<'a>>,
}

struct Stored<'a> {
    stream: Stream,
    offered: &'a str,
    progress: Progress,
    marks: HashSet<&'a str>,
}

impl<'a> Seen<'a> {
    fn new(attempt: &'a Attempt) -> Self {
        let stored = |&stream: &Stream| {
            let held = if stream == Stream::History { &*attempt.stored_before } else { "" };
            Stored { stream, offered: "", progress: Progress::of(held), marks: marks(held).collect() }
        };
        Self { open: vec![], cleanup_failed: false, stores: attempt.streams.iter().map(stored).collect() }
    }

    fn add(&mut self, step: &'a Step) {
        match step {
            Step::Began(work) => self.open.push(*work),
            Step::Ended(work) => {
                self.open.remove(self.open.iter().position(|open| open == work).expect("it was closed twice"));
            }
            Step::Injected(_, Site::Cleanup) => self.cleanup_failed = true,
            Step::Offered(stream, line) => self.store(*stream).offered = line,
            Step::Committed(stream) => {
                let store = self.store(*stream);
                store.progress.count(store.offered);
                store.marks.extend(marks(store.offered));
            }
            _ => {}
        }
    }

    fn store(&mut self, stream: Stream) -> &mut Stored<'a> {
        self.stores.iter_mut().find(|store| store.stream == stream).unwrap()
    }
}
