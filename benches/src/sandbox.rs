//! What the sandbox adds to a command, and what a rehearsal's view costs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use xmd_actors::{Event, Host, Job, Sandbox};

use crate::commands::{printed_by, take_turns};
use crate::report::{self, median, seconds};
use crate::{Result, checkpoints, ensure, fixtures};

const COMMANDS: usize = 50;
const ROUNDS: usize = 11;
const VIEW_ROUNDS: usize = 5;
const TRUE: &str = "```sh exec\ntrue\n```\n";

pub fn sandbox(xmd: &Path) -> Result {
    report::heading("sandbox: what `--sandbox` adds, against a bare `bwrap true`");
    let project = fixtures::project()?;
    let added_by_sandbox = |commands: usize| -> Result<f64> {
        let document = fixtures::document("commands.md", &TRUE.repeat(commands))?;
        let run = |options: &[&str]| {
            let mut command = Command::new(xmd);
            command.arg("run").arg(&document).args(options).current_dir(&project);
            command
        };
        let [confined, plain] = take_turns(ROUNDS, [&mut run(&["--sandbox"]), &mut run(&[])])?;
        Ok(confined.wall - plain.wall)
    };
    let (one, many) = (added_by_sandbox(1)?, added_by_sandbox(1 + COMMANDS)?);
    let mut bwrap = Command::new("bwrap");
    let [bare, _] = take_turns(COMMANDS, [bwrap.args(["--ro-bind", "/", "/", "true"]), &mut Command::new("true")])?;
    let each = (many - one) / COMMANDS as f64;
    report::ratio("to each command", each, bare.wall, seconds, None);
    report::at_most("beyond the bare one", (each - bare.wall).max(0.0), seconds, 0.015);
    report::figure("to a run of one command", one, seconds);
    Ok(())
}

pub fn suites(xmd: &Path, packages: Option<&Path>) -> Result {
    report::heading("suites: the tests of real packages under `--sandbox`, against the same run without it");
    let packages = packages.unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../target/bench-packages").as_ref());
    if !packages.is_dir() {
        println!("  skipped. First run: scripts/bench-packages {}", packages.display());
        return Ok(());
    }
    for language in ["python", "node", "rust", "go"] {
        let run = |options: &[&str]| {
            let mut command = Command::new(xmd);
            command.args(["run", "test.md"]).args(options).current_dir(packages.join(language));
            command
        };
        // This brings the real caches up to date, which a confined run cannot.
        printed_by(&mut run(&[]))?;
        let [confined, plain] = take_turns(ROUNDS, [&mut run(&["--sandbox"]), &mut run(&[])])?;
        report::ratio(language, confined.wall, plain.wall, seconds, 1.1);
    }
    Ok(())
}

pub async fn rehearsal() -> Result {
    report::heading("rehearsal: preparing the view of a repository of 50,000 files, against `cp -a`");
    let (project, host) = (checkpoints::repository()?, Host::new()?);
    // The view is made in the same place.
    let copy = Path::new(&std::env::var_os("TMPDIR").unwrap_or("/var/tmp".into()))
        .join(format!("xmd-bench-{}", std::process::id()));
    let (mut copies, mut overlays, mut baselines) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..VIEW_ROUNDS {
        printed_by(&mut Command::new("sync"))?;
        let started = Instant::now();
        printed_by(Command::new("cp").arg("-a").arg(&project).arg(&copy))?;
        baselines.push(started.elapsed().as_secs_f64());
        fs::remove_dir_all(&copy)?;
        printed_by(&mut Command::new("sync"))?;
        copies.push(prepare(&host, &project, false).await?.0);
        let (time, used_overlay) = prepare(&host, &project, true).await?;
        overlays.extend(used_overlay.then_some(time));
    }
    let baseline = median(baselines);
    report::ratio("a copy", median(copies), baseline, seconds, 1.2);
    match overlays.is_empty() {
        true => println!("  an overlay does not work here"),
        false => report::ratio("an overlay", median(overlays), baseline, seconds, 0.1),
    }
    Ok(())
}

/// The time until the first command starts, and whether the view was an overlay.
async fn prepare(host: &Host, project: &Path, may_overlay: bool) -> Result<(f64, bool)> {
    let job = Job::run(project, "plan.md", "```sh exec\necho changed >> part0/module0/file0.rs\n```\n");
    let (started, mut prepared) = (Instant::now(), None);
    let mut invocation = host.start(job.sandbox(Sandbox::new().overlay(may_overlay)).rehearse(true));
    while let Some(event) = invocation.next_event().await {
        if let Event::Step(_) = event {
            prepared.get_or_insert(started.elapsed().as_secs_f64());
        }
    }
    let rehearsal = invocation.rehearsal().cloned();
    invocation.outcome().await?;
    let (prepared, rehearsal) = prepared.zip(rehearsal).ok_or("the rehearsal ran no command")?;
    ensure(rehearsal.changes.len() == 1, "the rehearsal did not find the one change")?;
    Ok((prepared, rehearsal.used_overlay))
}
