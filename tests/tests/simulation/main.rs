//! Seeded runs of the real actors on a paused clock, and the promises of the host. See `docs/simulation.md`.

mod changes;
mod host;
mod rules;
mod run;
mod spans;
mod stage;
mod story;
mod trace;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;

use run::{Run, simulate};
use trace::Step;

const SEEDS: Range<u64> = 0..2_000;
/// The endings but `Other`, each fault at each site, and each kind of step on the disk.
const KINDS_OF_ENDING_AND_FAULT: usize = 14 + 3 * 5 + 13;

/// `XMD_SEEDS` is one seed, or a range such as `0..100000`.
fn seeds() -> Range<u64> {
    let Ok(given) = std::env::var("XMD_SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("XMD_SEEDS is one seed, or a range such as 0..100000");
    let (start, end) = given.split_once("..").map_or((&*given, None), |(start, end)| (start, Some(end)));
    let seeds = number(start)..end.map_or(number(start) + 1, number);
    assert!(!seeds.is_empty(), "XMD_SEEDS selects no seed");
    seeds
}

fn rerun(seed: u64) -> String {
    format!("seed {seed} failed. Rerun it with: XMD_SEEDS={seed} cargo test --test simulation every_seed")
}

#[derive(Default)]
struct Summary {
    /// How often each ending and each fault came up.
    met: BTreeMap<String, u64>,
    /// The seeds that broke each rule.
    broken: BTreeMap<&'static str, BTreeSet<u64>>,
}

impl Summary {
    fn add(&mut self, seed: u64, run: &Run) {
        for line in &run.trace {
            let kind = match &line.step {
                Step::Outcome(ending, _) => format!("{ending:?}").split('(').take(1).collect(),
                Step::Injected(fault, site) => format!("injected {fault:?} in {site:?}"),
                Step::OnDisk(kind, _) => kind.clone(),
                _ => continue,
            };
            *self.met.entry(kind).or_default() += 1;
        }
        for violation in &run.violations {
            self.broken.entry(violation.rule).or_default().insert(seed);
        }
    }
}

#[test]
fn every_seed_keeps_the_rules() {
    let (waiting, summary) = (Mutex::new(seeds()), Mutex::new(Summary::default()));
    let work = || {
        for seed in std::iter::from_fn(|| waiting.lock().unwrap().next()) {
            let run = std::panic::catch_unwind(|| simulate(seed)).unwrap_or_else(|_| panic!("{}", rerun(seed)));
            summary.lock().unwrap().add(seed, &run);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));

    let Summary { met, broken } = summary.into_inner().unwrap();
    println!("{met:#?}");
    if let Some(&seed) = broken.values().flatten().min() {
        let Run { trace, violations } = simulate(seed);
        trace.iter().for_each(|line| println!("{line}"));
        broken.iter().for_each(|(rule, seeds)| println!("`{rule}` is broken by {} seeds", seeds.len()));
        let what: String = violations.iter().map(|it| format!("\n{}: {}", it.rule, it.what)).collect();
        panic!("{}{what}", rerun(seed));
    }
    if seeds() == SEEDS {
        assert_eq!(met.len(), KINDS_OF_ENDING_AND_FAULT, "the seeds no longer reach every ending and fault");
    }
}

#[test]
fn a_seed_always_gives_the_same_trace_and_the_next_seed_another() {
    let trace = |seed| format!("{:?}", simulate(seed).trace);
    let mut previous = String::new();
    for seed in seeds().take(100) {
        let once = trace(seed);
        assert!(once == trace(seed), "seed {seed} gave two different traces");
        assert!(once != previous, "seed {seed} gave the trace of the seed before it");
        previous = once;
    }
}
