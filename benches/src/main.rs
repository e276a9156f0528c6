//! Measures xmd beside its baselines. `docs/performance.md` has the method and the last figures.

mod batch;
mod briefing;
mod checkpoints;
mod commands;
mod faults;
mod fixtures;
mod gate;
mod git_reads;
mod grep;
mod hidden;
mod interfaces;
mod load;
mod many;
mod neighbours;
mod plans;
mod plot;
mod preview;
mod probe;
mod provider;
mod report;
mod requests;
mod review;
mod sandbox;
mod scaling;
mod serve;
mod soak;
mod turn;
mod usage;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum};

/// What `docs/host.md` advises for a host of thousands of plans. The baselines in this process have it too.
#[cfg(not(feature = "system-allocator"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures xmd beside its baselines. A missed goal is reported; only a wrong result is an error.
#[derive(Parser)]
#[command(name = "cargo bench -p xmd-benches --", bin_name = "cargo bench -p xmd-benches --")]
struct Options {
    /// What to measure [default: all but the soak]
    rows: Vec<Row>,
    #[command(flatten)]
    load: load::Load,
    #[command(flatten)]
    interfaces: interfaces::Selection,
    /// How many plans the batch runs at once
    #[arg(long, default_value_t = 100_000)]
    batch_plans: usize,
    /// Where the sweep writes its plot [default: xmd-benches/latency.svg in the temporary directory]
    #[arg(long)]
    plot: Option<PathBuf>,
    /// How long the soak lasts
    #[arg(long, default_value_t = 30)]
    minutes: u64,
    /// The directory that `scripts/bench-packages` has filled [default: target/bench-packages]
    #[arg(long)]
    packages: Option<PathBuf>,
    /// The binary to measure [default: a fresh release build]
    #[arg(long)]
    xmd: Option<PathBuf>,
    #[arg(long, hide = true)]
    probe: Option<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// `xmd run` on a one-line document
    Start,
    /// A Glob over 100,000 files
    Glob,
    /// A request for a Glob over 100,000 files in a git repository
    Hidden,
    /// The briefing of 50,000 files, and of a batch of 10,000 plans
    Briefing,
    /// A Grep over the sources that Cargo has unpacked
    Grep,
    /// The reads of git, in a repository of 20,000 files
    Git,
    /// A request with a Glob, a File and a Syntax
    Request,
    /// A request for one small file, from 1,000 plans at once
    Small,
    /// Many plans at once, with a slow agent
    Load,
    /// 100,000 plans at once in `xmd plan --batch`
    Batch,
    /// 200 repositories, each planned, run and committed
    Many,
    /// 2,000 plans against a provider that serves 50 turns at once
    Provider,
    /// What xmd adds to a turn through an ACP agent
    Turn,
    /// 5,000 requests that time out together
    Deadlines,
    /// Short plans beside an endless script and a huge Glob
    Neighbours,
    /// Ten times the work, five ways
    Scaling,
    /// Each feature through each interface, at three sizes
    Interfaces,
    /// The memory for a 10 MB document
    Prose,
    /// `xmd diff` on 100 files and 1,000 hunks, and on ten times the work
    Preview,
    /// The review of 100 files and 10,000 changed lines, and its keys
    Review,
    /// A checkpoint in a repository of 50,000 files
    Checkpoint,
    /// 5,000 plans at once through `xmd serve`, from Python
    Serve,
    /// What the sandbox adds to a command
    Sandbox,
    /// What the sandbox adds to the tests of a Python, a Node, a Rust and a Go package
    Suites,
    /// Preparing a rehearsal of 50,000 files
    Rehearsal,
    /// The speed of the secret gate
    Gate,
    /// Latency against load, with a plot
    Sweep,
    /// Mixed faults for a long time
    Soak,
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, but without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(run(Options::parse()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result {
    let Options { mut rows, load, interfaces, batch_plans, plot, minutes, packages, xmd, probe, .. } = options;
    if let Some(probe) = probe {
        return probe::serve(&probe).await;
    }
    if rows.is_empty() {
        rows.extend(Row::value_variants().iter().filter(|row| **row != Row::Soak));
    }
    let needs_binary = rows.iter().any(|row| {
        matches!(
            row,
            Row::Start
                | Row::Glob
                | Row::Grep
                | Row::Briefing
                | Row::Batch
                | Row::Many
                | Row::Interfaces
                | Row::Prose
                | Row::Preview
                | Row::Review
                | Row::Checkpoint
                | Row::Serve
                | Row::Sandbox
                | Row::Suites
        )
    });
    let xmd = if needs_binary && xmd.is_none() { commands::build_xmd()? } else { xmd.unwrap_or_default() };
    let plot = plot.unwrap_or_else(|| fixtures::directory().join("latency.svg"));
    for row in rows {
        match row {
            Row::Start => commands::start(&xmd),
            Row::Glob => commands::glob(&xmd),
            Row::Briefing => briefing::briefing(&xmd),
            Row::Hidden => hidden::glob(&xmd),
            Row::Grep => grep::grep(&xmd),
            Row::Git => git_reads::git_reads().await,
            Row::Request => requests::example().await,
            Row::Small => requests::small().await,
            Row::Load => load::load(load),
            Row::Batch => batch::batch(&xmd, batch_plans),
            Row::Many => many::many(&xmd),
            Row::Provider => provider::provider().await,
            Row::Turn => turn::turn().await,
            Row::Deadlines => load::deadlines().await,
            Row::Neighbours => neighbours::neighbours().await,
            Row::Scaling => scaling::scaling().await,
            Row::Interfaces => interfaces::interfaces(&xmd, &interfaces),
            Row::Prose => commands::prose(&xmd),
            Row::Preview => preview::preview(&xmd),
            Row::Review => review::review(&xmd),
            Row::Checkpoint => checkpoints::checkpoint(&xmd),
            Row::Serve => serve::serve(&xmd),
            Row::Sandbox => sandbox::sandbox(&xmd),
            Row::Suites => sandbox::suites(&xmd, packages.as_deref()),
            Row::Rehearsal => sandbox::rehearsal().await,
            Row::Gate => gate::gate(),
            Row::Sweep => load::sweep(load, &plot),
            Row::Soak => soak::soak(Duration::from_secs(60 * minutes)).await,
        }?;
    }
    Ok(())
}

/// A figure counts only if the work was done.
fn ensure(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
