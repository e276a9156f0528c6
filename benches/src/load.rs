//! Many plans in one process: throughput, latency, memory and deadlines.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Deserialize, Serialize};
use xmd_actors::Host;
use xmd_actors::stores::MemoryStore;

use crate::faults::{Faulty, ReadFault};
use crate::fixtures::{self, SMALL_REQUEST};
use crate::plans::{Asker, approved};
use crate::probe::Probe;
use crate::report::{self, KIB, bytes, count, percentile, seconds};
use crate::usage::{self, Stopwatch};
use crate::{Result, ensure, plot};

const REQUESTS: usize = 8;
const DESCRIPTORS: u64 = 1024;
const DEADLINE_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, clap::Args, Serialize, Deserialize)]
pub struct Load {
    /// How many plans the load runs at once
    #[arg(long, default_value_t = 10_000)]
    plans: usize,
    /// How long the agent takes over each turn, in the load and the sweep
    #[arg(long, default_value_t = 1000)]
    delay_ms: u64,
    /// The share of reads, from 0 to 1, that stall until their deadline. Above 0, files are served from memory
    #[arg(long, default_value_t = 0.0)]
    stalled: f64,
    /// Spread the starts over the agent's first delay, as the sweep does
    #[arg(long)]
    spread: bool,
}

/// Times are in seconds.
#[derive(Serialize, Deserialize)]
pub struct Measured {
    wall: f64,
    cpu: f64,
    lost: usize,
    results: usize,
    timeouts: usize,
    p50: f64,
    p99: f64,
    slowest: f64,
    peak_bytes: f64,
    bytes_a_plan: f64,
}

impl Load {
    pub async fn measure(self) -> Result<Measured> {
        setrlimit(Resource::Nofile, Rlimit { current: Some(DESCRIPTORS), maximum: Some(DESCRIPTORS) })?;
        let (host, project) = (Host::builder().max_running(self.plans).build()?, fixtures::project()?);
        let delay = Duration::from_millis(self.delay_ms);
        let asker = Asker::new(SMALL_REQUEST, REQUESTS).delay(delay);
        let stalling = (self.stalled > 0.0).then(|| Arc::new(Faulty::new(ReadFault::Stall(self.stalled))));

        let (before, stopwatch, start) = (usage::resident_bytes()?, Stopwatch::own()?, Instant::now());
        let mut invocations = Vec::new();
        for index in 0..self.plans {
            let due = start + delay.mul_f64(index as f64 / self.plans as f64);
            if self.spread && due > Instant::now() {
                tokio::time::sleep_until(due.into()).await;
            }
            let job = stalling.iter().fold(asker.job(&project), |job, files| job.files(files.clone()));
            invocations.push(host.start(job));
        }
        let mut lost = 0;
        for invocation in invocations {
            lost += usize::from(approved(vec![invocation]).await.is_err());
        }
        let (time, peak_bytes, waits) = (stopwatch.read()?, usage::peak_bytes()?, asker.take_waits());
        let [p50, p99, slowest] = [50, 99, 100].map(|percent| percentile(waits.results.iter().copied(), percent));
        Ok(Measured {
            wall: time.wall,
            cpu: time.cpu,
            lost,
            results: waits.results.len(),
            timeouts: waits.timeouts.len(),
            p50,
            p99,
            slowest,
            peak_bytes,
            bytes_a_plan: (peak_bytes - before) / self.plans as f64,
        })
    }
}

pub fn load(load: Load) -> Result {
    let Load { plans, delay_ms, stalled, .. } = load;
    report::heading(&format!(
        "load: {plans} plans at once, {REQUESTS} requests each, {delay_ms} ms a turn, {stalled} of reads stalled, \
         {DESCRIPTORS} descriptors, against the agent's delay"
    ));
    fixtures::project()?;
    let measured: Measured = Probe::Load(load).in_child()?;
    let agent_time = (REQUESTS + 1) as f64 * delay_ms as f64 / 1e3;
    // A stall costs its whole deadline, whatever xmd does.
    report::ratio("wall time", measured.wall, agent_time, seconds, (stalled == 0.0 && delay_ms > 0).then_some(1.3));
    report::at_most("peak memory a plan", measured.bytes_a_plan, bytes, 64.0 * KIB);
    report::at_most("plans lost", measured.lost as f64, count, 0.0);
    report::figure("requests timed out", measured.timeouts as f64, count);
    report::figure("requests a second", (measured.results + measured.timeouts) as f64 / measured.wall, count);
    report::figure("request to result, p50", measured.p50, seconds);
    report::figure("request to result, p99", measured.p99, seconds);
    report::figure("request to result, slowest", measured.slowest, seconds);
    report::figure("CPU time", measured.cpu, seconds);
    report::figure("peak memory", measured.peak_bytes, bytes);
    ensure(measured.lost == 0, "plans were lost")
}

pub fn sweep(load: Load, plot: &Path) -> Result {
    report::heading(&format!(
        "sweep: request to result against load, {} ms a turn, starts spread evenly",
        load.delay_ms
    ));
    fixtures::project()?;
    println!("  {:>8}{:>12}{:>12}{:>12}{:>12}{:>12}", "plans", "p50", "p99", "wall time", "CPU time", "memory");
    let mut points = Vec::new();
    for plans in [1000, 2500, 5000, 7500, 10_000, 12_500, 15_000] {
        let Measured { p50, p99, wall, cpu, peak_bytes, lost, .. } =
            Probe::Load(Load { plans, spread: true, ..load }).in_child()?;
        ensure(lost == 0, "plans were lost")?;
        let cells = [seconds(p50), seconds(p99), seconds(wall), seconds(cpu), bytes(peak_bytes)];
        println!("  {plans:>8}{}", cells.map(|cell| format!("{cell:>12}")).concat());
        points.push(plot::Point { plans, p50, p99 });
    }
    std::fs::write(plot, plot::latency(&points, load.delay_ms))?;
    println!("  The plot is in {}", plot.display());
    Ok(())
}

pub async fn deadlines() -> Result {
    const PLANS: usize = 5000;
    report::heading("deadlines: 5,000 stalled requests that are sent together, against their deadline");
    let (host, project) = (Host::new()?, fixtures::project()?);
    let (asker, files) = (Asker::new(SMALL_REQUEST, 1).together(PLANS), Arc::new(Faulty::new(ReadFault::Stall(1.0))));
    let job = || asker.job(&project).files(files.clone()).journal(Arc::new(MemoryStore::default()));
    approved((0..PLANS).map(|_| host.start(job())).collect()).await?;
    let waits = asker.take_waits().timeouts;
    ensure(waits.len() == PLANS, "a stalled request did not time out")?;
    for (what, percent, goal) in [("p50", 50, None), ("p99", 99, Some(1.01)), ("slowest", 100, None)] {
        let wait = percentile(waits.iter().copied(), percent);
        report::ratio(&format!("request to refusal, {what}"), wait, DEADLINE_SECONDS, seconds, goal);
    }
    host.shutdown().await;
    Ok(())
}
