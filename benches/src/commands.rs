//! The rows that run the `xmd` binary.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;

use crate::report::{self, KIB, MIB, bytes, median, seconds};
use crate::usage::{Stopwatch, Time};
use crate::{Result, ensure, fixtures};

const LIST_MARKDOWN: &str = r#"<Glob include={["**/*.md"]} as="paths" /><Each in={paths} let="path">{path}
</Each>"#;

pub fn build_xmd() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package", "xmd", "--message-format", "json-render-diagnostics"]);
    // Some build scripts watch what Cargo says of the running package, and would be run again on every change of it.
    let is_about_package = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_about_package(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    let messages = printed_by(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()))?;
    let executable = |line| Some(serde_json::from_str::<Json>(line).ok()?["executable"].as_str()?.into());
    Ok(messages.lines().find_map(executable).ok_or("cargo built no executable")?)
}

pub fn start(xmd: &Path) -> Result {
    report::heading("start: `xmd run` on a one-line document, against `cat`");
    let document = fixtures::document("line.md", "Hello, world.\n")?;
    let [ours, cat] = race(300, [&mut run(xmd, &document), Command::new(which::which("cat")?).arg(&document)])?;
    report::ratio("wall time", ours.wall, cat.wall, seconds, 3.0);
    report::at_most("peak memory", median_peak_bytes(&run(xmd, &document))?, bytes, 15.0 * MIB);
    Ok(())
}

pub fn glob(xmd: &Path) -> Result {
    report::heading("glob: `**/*.md` over 100,000 files, against `fd`");
    let fd = which::which("fdfind").or_else(|_| which::which("fd"));
    let mut fd = Command::new(fd.map_err(|_| "`fd` is not installed. On Debian it is the package fd-find")?);
    fd.args(["--unrestricted", "--type", "file", "--case-sensitive", "--glob", "*.md"]);
    let (tree, document) = (fixtures::large_tree()?, fixtures::document("glob.md", LIST_MARKDOWN)?);
    let [ours, fd] = race(21, [run(xmd, &document).current_dir(&tree), fd.current_dir(&tree)])?;
    report::ratio("CPU time", ours.cpu, fd.cpu, seconds, 0.66);
    report::ratio("wall time", ours.wall, fd.wall, seconds, 0.65);
    Ok(())
}

pub fn prose(xmd: &Path) -> Result {
    report::heading("prose: `xmd run` on a 10 MB document, against its size");
    let text = fixtures::prose(10_000_000);
    let document = fixtures::document("prose.md", &text)?;
    ensure(printed_by(&mut run(xmd, &document))? == text, "the document was not printed as it is")?;
    report::ratio("peak memory", median_peak_bytes(&run(xmd, &document))?, text.len() as f64, bytes, 4.0);
    Ok(())
}

pub fn median_peak_bytes(command: &Command) -> Result<f64> {
    let peaks = (0..5).map(|_| Ok(printed_and_peak_bytes(command)?.1)).collect::<Result<Vec<_>>>()?;
    Ok(median(peaks))
}

/// A child starts with its parent's peak, so its parent must be as small as GNU time.
pub fn printed_and_peak_bytes(command: &Command) -> Result<(String, f64)> {
    let time = which::which("time").map_err(|_| "GNU time is not installed. On Debian it is the package time")?;
    let figure = fixtures::document("peak.txt", "")?;
    let mut time = Command::new(time);
    time.args(["--format=%M", "--output"]).arg(&figure).arg(command.get_program()).args(command.get_args());
    let printed = printed_by(time.current_dir(command.get_current_dir().unwrap_or(Path::new("."))))?;
    Ok((printed, std::fs::read_to_string(&figure)?.trim().parse::<f64>()? * KIB))
}

pub fn run(xmd: &Path, document: &Path) -> Command {
    let mut command = Command::new(xmd);
    command.arg("run").arg(document);
    command
}

/// The two must print the same lines, in any order.
pub fn race(rounds: usize, commands: [&mut Command; 2]) -> Result<[Time; 2]> {
    let printed = [printed_by(commands[0])?, printed_by(commands[1])?];
    let [ours, theirs] = printed.each_ref().map(|text| text.lines().collect::<std::collections::BTreeSet<_>>());
    ensure(!ours.is_empty() && ours == theirs, "xmd and its baseline printed different lines")?;
    take_turns(rounds, commands)
}

/// The median times of commands that take turns.
pub fn take_turns<const N: usize>(rounds: usize, mut commands: [&mut Command; N]) -> Result<[Time; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let stopwatch = Stopwatch::of_children()?;
            printed_by(command)?;
            times.push(stopwatch.read()?);
        }
    }
    Ok(times.map(|times| Time {
        wall: median(times.iter().map(|time| time.wall)),
        cpu: median(times.iter().map(|time| time.cpu)),
    }))
}

pub fn printed_by(command: &mut Command) -> Result<String> {
    // Cargo adds directories to this, in which each start would look for its libraries in vain.
    let output = command.env_remove("LD_LIBRARY_PATH").output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}
