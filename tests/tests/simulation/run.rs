//! One seed: some jobs on one host, each attempted until its history has closed and been replayed. Some seeds go
//! on to change a directory.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{Instant, sleep, timeout};
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Event, Host, Invocation, Job};

use crate::changes::Changes;
use crate::rules::{self, Attempt, Violation};
use crate::stage::{no_project, on_paused_clock};
use crate::story::{Ending, Story};
use crate::trace::{Line, Progress, Step, Stream};
use crate::world::{Fuse, Log, Shelf, State, World};

/// Later attempts have no faults of their own, so that every history gets to its end.
const ROUGH_ATTEMPTS: usize = 3;
const HOUR: Duration = Duration::from_secs(3600);

pub struct Run {
    pub trace: Vec<Line>,
    pub violations: Vec<Violation>,
}

pub fn simulate(seed: u64) -> Run {
    let mut dice = Rng::with_seed(seed);
    let jobs = if dice.u8(..8) == 0 { dice.usize(2..=4) } else { 1 };
    on_paused_clock(Host::builder().max_running(dice.usize(1..=4)), move |host| async move {
        let log = Arc::new(Log { start: Instant::now(), lines: Mutex::default() });
        let start = |job| tokio::spawn(Case::new(job, dice.fork(), host.clone(), log.clone()).see_through());
        let mut violations = Vec::new();
        for job in (0..jobs).map(start).collect::<Vec<_>>() {
            violations.extend(job.await.unwrap());
        }
        if dice.u8(..4) == 0 {
            violations.extend(Changes::new(dice.fork(), host, log.clone()).see_through().await.err());
        }
        Run { trace: std::mem::take(&mut log.lines.lock().unwrap()), violations }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Interruption {
    CancelWithinCall,
    Cancel,
    CancelAll,
    DropHandle,
    Timeout,
}

struct Case {
    job: usize,
    dice: Rng,
    host: Host,
    log: Arc<Log>,
    story: Arc<Story>,
    embedded: bool,
    verbose: bool,
    history: Option<Arc<MemoryStore>>,
}

impl Case {
    fn new(job: usize, mut dice: Rng, host: Host, log: Arc<Log>) -> Self {
        let story = Arc::new(Story::new(dice.fork()));
        let (embedded, verbose, history) = (dice.bool(), dice.bool(), dice.bool().then(Arc::default));
        Self { job, dice, host, log, story, embedded, verbose, history }
    }

    async fn see_through(mut self) -> Vec<Violation> {
        let mut first_to_finish = None;
        for number in 0.. {
            let attempt = self.attempt(number).await;
            let violations = rules::check(&attempt, first_to_finish.as_ref());
            let is_last = attempt.finished() && (attempt.before.closed || self.story.ending == Ending::Secret);
            if !violations.is_empty() || self.history.is_none() || is_last {
                return violations;
            }
            first_to_finish = first_to_finish.or(attempt.finished().then_some(attempt));
        }
        unreachable!()
    }

    async fn attempt(&mut self, number: usize) -> Attempt {
        use Interruption::*;
        let (is_rough, stored_before) = (number < ROUGH_ATTEMPTS, self.stored());
        let interruption = (is_rough && self.dice.u8(..4) == 0)
            .then(|| [CancelWithinCall, Cancel, CancelAll, DropHandle, Timeout][self.dice.usize(..5)]);
        let longest_fuse = 8 << self.dice.u8(..5);
        let before = Progress::of(&stored_before);
        let world = World(Arc::new(State {
            attempt: (self.job, number),
            log: self.log.clone(),
            story: self.story.clone(),
            progress: before.into(),
            dice: self.dice.fork().into(),
            roughness: if is_rough { [0, 0, 25, 100][self.dice.usize(..4)] } else { 0 },
            fuse: Fuse { steps: interruption.map(|_| self.dice.usize(..longest_fuse)).into(), ..Fuse::default() },
        }));

        let (job, streams) = self.job(&world);
        let limit = (interruption == Some(Timeout)).then(|| Duration::from_millis(250) * self.dice.u32(..40));
        let first_line = self.log.lines.lock().unwrap().len();
        let invocation = self.host.start(job.timeout(limit));
        if interruption == Some(CancelWithinCall) {
            world.0.fuse.canceller.set(invocation.canceller()).unwrap();
        }
        world.trace(Step::Started);
        // One that hangs has no outcome, which the rules notice.
        let _ = timeout(1000 * HOUR, self.follow(invocation, &world, interruption)).await;
        *world.0.fuse.steps.lock().unwrap() = None;
        sleep(HOUR).await;
        world.trace(Step::Settled(Arc::strong_count(&world.0) - 1));

        let is_own = |line: &&Line| line.attempt.is_none_or(|attempt| attempt == world.0.attempt);
        Attempt {
            lines: self.log.lines.lock().unwrap()[first_line..].iter().filter(is_own).cloned().collect(),
            story: self.story.clone(),
            embedded: self.embedded,
            verbose: self.verbose,
            has_timeout: limit.is_some(),
            streams,
            before,
            stored_before,
            stored_after: self.stored(),
        }
    }

    fn job(&mut self, world: &World) -> (Job, Vec<Stream>) {
        let job = match self.embedded {
            true => Job::run(no_project(), "embedded.md", format!("<Plan>{}</Plan>", self.story.prompt)),
            false => Job::plan(no_project(), &self.story.prompt),
        };
        let plug = Arc::new(world.clone());
        let mut job = job.agent(plug.clone()).files(plug.clone()).questions(plug).verbose(self.verbose);
        let mut streams = Vec::new();
        let mut shelf = |stream, bytes| {
            streams.push(stream);
            Arc::new(Shelf { world: world.clone(), stream, bytes })
        };
        if let Some(history) = &self.history {
            job = job.history(shelf(Stream::History, history.clone()));
        }
        if self.dice.u8(..5) == 0 {
            job = job.journal(shelf(Stream::Journal, Arc::default()));
        }
        // Authorship is gated whatever this says.
        (job.secret_detection(self.dice.bool()), streams)
    }

    async fn follow(&self, mut invocation: Invocation, world: &World, interruption: Option<Interruption>) {
        let mut due = std::pin::pin!(async {
            world.0.fuse.burnt.notified().await;
            world.dawdle().await;
        });
        let (mut pending, mut output) = (interruption.filter(|it| *it != Interruption::Timeout), String::new());
        loop {
            tokio::select! {
                biased;
                event = invocation.next_event() => {
                    let Some(event) = event else { break };
                    if let Event::Output(text) = &event {
                        output += text;
                    }
                    world.trace(Step::Shown(event));
                }
                () = &mut due, if pending.is_some() => match pending.take() {
                    Some(Interruption::CancelAll) => {
                        self.log.add(None, Step::Cancelled);
                        self.host.cancel_all();
                    }
                    Some(Interruption::DropHandle) => return world.trace(Step::Dropped),
                    _ => {
                        world.trace(Step::Cancelled);
                        invocation.canceller().cancel();
                    }
                },
            }
        }
        world.trace(match invocation.outcome().await {
            Ok(finished) => Step::Outcome(Ending::Plan(output + &finished.output), finished.output),
            Err(failure) => Step::Outcome(failure.clone().into(), failure.to_string()),
        });
    }

    /// The whole lines of the history.
    fn stored(&self) -> String {
        let mut stored = String::from_utf8(self.history.as_ref().map_or(vec![], |store| store.contents())).unwrap();
        stored.truncate(stored.rfind('\n').map_or(0, |newline| newline + 1));
        stored
    }
}
