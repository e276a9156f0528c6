//! One host, a steady stream of jobs that go wrong in every way, and a watch on what the process holds.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;
use xmd_actors::agents::Script;
use xmd_actors::stores::MemoryStore;
use xmd_actors::{Failure, Host, Job};

use crate::Result;
use crate::faults::{Faulty, FillsUp, PanickingAgent, ReadFault};
use crate::fixtures::{self, DRAFT, EXAMPLE_REQUEST, SMALL_REQUEST};
use crate::neighbours::ENDLESS_SCRIPT;
use crate::plans::{Asker, plan};
use crate::report::{self, bytes, count, median, seconds};
use crate::usage::{self, Stopwatch};

const JOB_INTERVAL: Duration = Duration::from_millis(10);
/// About 130 run at a time. Without a cap, a busy machine would grow a backlog that looks like a leak.
const MAX_JOBS: usize = 200;
const TURN: Duration = Duration::from_millis(200);
/// Longer than tokio keeps an idle blocking thread.
const REST: Duration = Duration::from_secs(12);
const PERIODS: u32 = 10;

const REFUSED: [&str; 4] = [
    r#"<File.Delete path="notes.txt" />"#,
    r#"<Glob include={[]} />"#,
    r#"<File path="missing.txt" />"#,
    r#"<File path="docs/long.txt" />"#,
];
const SCRIPT: &str = "<Let as=\"total\" value={[1, 2, 3].reduce((sum, n) => sum + n)} />{total}\n";
const COMMAND: &str = "<TempDir>\n```sh exec\necho hello\n```\n</TempDir>\n";
const SLOW_COMMAND: &str = "```sh exec\nsleep 60\n```\n";

#[derive(Clone, Copy)]
struct Sample {
    bytes: f64,
    threads: f64,
    descriptors: f64,
}

pub async fn soak(length: Duration) -> Result {
    report::heading(&format!("soak: {} minutes of mixed faults, medians of a sample a second", length.as_secs() / 60));
    let (host, project, mut random) = (Host::new()?, fixtures::project()?, fastrand::Rng::with_seed(1));
    let mut running = JoinSet::new();
    // What is set up on first use and then kept, such as tokio's signal pipe, is no leak.
    host.start(Job::run(&project, "soak.md", COMMAND)).outcome().await?;
    let before = Sample::at_rest().await?;

    println!("  {:>8}{:>10}{:>12}{:>9}{:>13}", "minute", "jobs", "memory", "threads", "descriptors");
    let (stopwatch, start, mut ticks) = (Stopwatch::own()?, Instant::now(), tokio::time::interval(JOB_INTERVAL));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let (mut jobs, mut periods) = (0, Vec::new());
    for period in 1..=PERIODS {
        let mut samples = Vec::new();
        while start.elapsed() < length * period / PERIODS {
            ticks.tick().await;
            if running.len() == MAX_JOBS {
                running.join_next().await.transpose()?.transpose()?;
            }
            running.spawn(Case::draw(&project, &mut random).run(host.clone()));
            while let Some(ended) = running.try_join_next() {
                ended??;
            }
            jobs += 1;
            if jobs % 100 == 0 {
                samples.push(Sample::now()?);
            }
        }
        let Sample { bytes: memory, threads, descriptors } = *periods.push_mut(Sample::median(&samples));
        let minute = start.elapsed().as_secs_f64() / 60.0;
        println!("  {minute:>8.1}{jobs:>10}{:>12}{threads:>9}{descriptors:>13}", bytes(memory));
    }
    running.join_all().await.into_iter().collect::<std::result::Result<(), _>>()?;
    report::figure("CPU time", stopwatch.read()?.cpu, seconds);

    // The first period fills the process up.
    let (after, second, last) = (Sample::at_rest().await?, periods[1], periods[periods.len() - 1]);
    report::ratio("memory, last to second period", last.bytes, second.bytes, bytes, 1.05);
    report::ratio("threads at rest, to before", after.threads, before.threads, count, 1.0);
    report::ratio("descriptors at rest, to before", after.descriptors, before.descriptors, count, 1.0);
    host.shutdown().await;
    Ok(())
}

/// A job, and the only ending that is right for it.
struct Case {
    lot: u8,
    job: Job,
    ending: Ending,
}

#[derive(Clone, Copy)]
enum Ending {
    Success,
    Failure(fn(&Failure) -> bool),
    CancelledAfter(Duration),
    DroppedAfter(Duration),
}

impl Case {
    fn draw(project: &Path, random: &mut fastrand::Rng) -> Self {
        let asking = |request, requests| Asker::new(request, requests).delay(TURN).job(project);
        let reading = |fault| asking(SMALL_REQUEST, 2).files(Arc::new(Faulty::new(fault)));
        let document = |text| Job::run(project, "soak.md", text);
        let panicked = Ending::Failure(|failure| matches!(failure, Failure::Unexpected(_)));
        let timed_out = Ending::Failure(|failure| matches!(failure, Failure::TimedOut));
        let soon = Duration::from_micros(random.u64(..500_000));
        let lot = random.u8(..100);
        let (job, ending) = match lot {
            0..15 => (asking(EXAMPLE_REQUEST, 1).history(Arc::new(MemoryStore::default())), Ending::Success),
            15..25 => (asking(SMALL_REQUEST, 8), Ending::Success),
            25..35 => (plan(project, Script::new(REFUSED.into_iter().chain([DRAFT]))), Ending::Success),
            35..45 => (reading(ReadFault::Stall(0.5)), Ending::Success),
            45..50 => (reading(ReadFault::Panic), panicked),
            50..55 => (plan(project, PanickingAgent), panicked),
            55..60 => (reading(ReadFault::FailedCleanup), Ending::Failure(|it| matches!(it, Failure::Teardown { .. }))),
            60..68 => (
                asking(SMALL_REQUEST, 2).journal(Arc::new(FillsUp(random.usize(..8).into()))),
                Ending::Failure(|failure| matches!(failure, Failure::Store(_))),
            ),
            68..72 => {
                let token = String::from_iter(std::iter::repeat_with(|| random.alphanumeric()).take(36));
                let agent = Script::new([format!("# Publish\n\nUse ghp_{token}.\n")]);
                (plan(project, agent), Ending::Failure(|failure| matches!(failure, Failure::Secret { .. })))
            }
            72..82 => (reading(ReadFault::Stall(1.0)), Ending::CancelledAfter(soon)),
            82..90 => (asking(EXAMPLE_REQUEST, 8), Ending::DroppedAfter(soon)),
            90..95 => (document(SCRIPT), Ending::Success),
            95..96 => (document(ENDLESS_SCRIPT).timeout(Duration::from_millis(20)), timed_out),
            96..99 => (document(COMMAND), Ending::Success),
            99.. => (document(SLOW_COMMAND).timeout(soon), timed_out),
        };
        Self { lot, job, ending }
    }

    async fn run(self, host: Host) -> std::result::Result<(), String> {
        let invocation = host.start(self.job);
        if let Ending::CancelledAfter(delay) | Ending::DroppedAfter(delay) = self.ending {
            tokio::time::sleep(delay).await;
            if let Ending::DroppedAfter(_) = self.ending {
                return Ok(());
            }
            invocation.canceller().cancel();
        }
        match (invocation.outcome().await, self.ending) {
            (Ok(_), Ending::Success) | (Err(Failure::Cancelled), Ending::CancelledAfter(_)) => Ok(()),
            (Err(failure), Ending::Failure(is_expected)) if is_expected(&failure) => Ok(()),
            (outcome, _) => Err(format!("the job for lot {} ended in the wrong way: {outcome:?}", self.lot)),
        }
    }
}

impl Sample {
    fn now() -> Result<Self> {
        Ok(Self { bytes: usage::resident_bytes()?, threads: usage::threads()?, descriptors: usage::descriptors()? })
    }

    async fn at_rest() -> Result<Self> {
        tokio::time::sleep(REST).await;
        Self::now()
    }

    fn median(samples: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| median(samples.iter().map(field));
        Self { bytes: of(|it| it.bytes), threads: of(|it| it.threads), descriptors: of(|it| it.descriptors) }
    }
}
