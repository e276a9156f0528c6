//! Checkpoints in a large repository.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::commands::{printed_by, take_turns};
use crate::report::{self, KIB, bytes, seconds};
use crate::usage::Stopwatch;
use crate::{Result, ensure, fixtures};

const FILES: usize = 50_000;
const ROUNDS: usize = 11;
/// A run with no command scans the tree once, for its checkpoint.
const WRITE: &str = r#"<Let as="now" value={Date.now()} /><File path="part0/module0/file0.rs">{now}</File>"#;
/// One with a command scans it again at the end, for what has changed.
const COMMAND: &str = "```sh exec\necho $$ > part0/module0/file0.rs\n```\n";

pub fn checkpoint(xmd: &Path) -> Result {
    report::heading("checkpoint: one changed file in a repository of 50,000, against `git status`");
    let (tree, state) = (repository()?, fixtures::directory().join("state"));
    if state.exists() {
        fs::remove_dir_all(&state)?;
    }
    let xmd = |words: &[&str]| {
        let mut command = Command::new(xmd);
        command.args(words).current_dir(&tree).env("XDG_STATE_HOME", &state);
        command
    };
    let run = |text| xmd(&["run", "--checkpoint", "-e", text]);

    let stopwatch = Stopwatch::of_children()?;
    printed_by(&mut run(WRITE))?;
    report::figure("the first", stopwatch.read()?.wall, seconds);
    let first = size(&state)?;
    printed_by(&mut git(&tree, &["status", "--porcelain"]))?;
    for (what, text, goal) in [("a later one", WRITE, Some(3.0)), ("with the scan after a command", COMMAND, None)] {
        let [ours, git] = take_turns(ROUNDS, [&mut run(text), &mut git(&tree, &["status", "--porcelain"])])?;
        report::ratio(what, ours.wall, git.wall, seconds, goal);
    }
    report::figure("stored by the first", first, bytes);
    report::at_most("stored by each later one", (size(&state)? - first) / (2 * ROUNDS) as f64, bytes, 16.0 * KIB);

    let changed = tree.join("part0/module0/file0.rs");
    let before = fs::read(&changed)?;
    printed_by(&mut run(COMMAND))?;
    printed_by(&mut xmd(&["undo", "--yes"]))?;
    ensure(fs::read(&changed)? == before, "the undo did not put the file back")
}

pub fn repository() -> Result<std::path::PathBuf> {
    fixtures::tree("repository", |root| {
        let text = fixtures::prose(1024);
        for index in 0..FILES {
            let path = format!("part{}/module{}/file{index}.rs", index % 50, index / 50 % 40);
            fixtures::write(&root.join(path), &format!("// {index}\n{text}"))?;
        }
        fixtures::write(&root.join(".gitignore"), "target\n*.log\n")?;
        let steps: [&[&str]; 3] = [&["init"], &["add", "--all"], &["commit", "--quiet", "--message", "Start"]];
        steps.iter().try_for_each(|words| printed_by(&mut git(root, words)).map(drop))
    })
}

pub fn git(tree: &Path, words: &[&str]) -> Command {
    let mut git = Command::new("git");
    let settings =
        ["user.name=Bench", "user.email=bench@example.invalid", "maintenance.auto=false", "core.fsmonitor=false"];
    git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(words).current_dir(tree);
    git
}

fn size(path: &Path) -> Result<f64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len() as f64),
    }
}
