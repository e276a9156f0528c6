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
/// A run with no command keeps only the files that it writes.
const WRITE: &str = r#"<Let as="now" value={Date.now()} /><File path="part0/module0/file0.rs">{now}</File>"#;
/// One with a command scans the tree before that, and again at its end.
const COMMAND: &str = "```sh exec\necho $$ > part0/module0/file0.rs\n```\n";

pub fn checkpoint(xmd: &Path) -> Result {
    let tree = repository()?;
    let scratch = fixtures::directory().join("checkpoints");
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(&scratch)?;
    let (state, separate, linked) = (scratch.join("state"), scratch.join("separate.git"), scratch.join("linked"));
    let xmd = |words: &[&str]| {
        let mut command = Command::new(xmd);
        command.args(words).current_dir(&tree).env("XDG_STATE_HOME", &state);
        command
    };
    let run = |text| xmd(&["run", "-e", text]);

    report::heading("checkpoint: a document that changes nothing, against --no-checkpoint");
    let [ours, without] = take_turns(ROUNDS, [&mut run("Words."), run("Words.").arg("--no-checkpoint")])?;
    report::ratio("its run", ours.wall, without.wall, seconds, 1.1);
    ensure(!state.exists(), "a document that changes nothing stored something")?;

    report::heading(
        "checkpoint: the first in a repository of 50,000 files, against `git add -A` into a new git directory",
    );
    printed_by(git(&scratch, &["init", "--bare"]).arg(&separate))?;
    let added = time(git(&tree, &["add", "-A"]).env("GIT_DIR", &separate).env("GIT_WORK_TREE", &tree))?;
    report::ratio("time", time(&mut run(COMMAND))?, added, seconds, 1.0 / 3.0);
    let first = size(&state)?;
    report::ratio("bytes", first, size(&separate)?, bytes, 1.0);

    report::heading("checkpoint: one changed file in that repository, against `git status`");
    printed_by(&mut git(&tree, &["status", "--porcelain"]))?;
    for (what, text) in [("by a component", WRITE), ("by a command", COMMAND)] {
        let [ours, git] = take_turns(ROUNDS, [&mut run(text), &mut git(&tree, &["status", "--porcelain"])])?;
        report::ratio(what, ours.wall, git.wall, seconds, 3.0);
    }
    let later = size(&state)?;
    report::at_most("stored by each run", (later - first) / (2 * ROUNDS) as f64, bytes, 16.0 * KIB);

    report::heading("checkpoint: the first in a second worktree, against the repository's first");
    printed_by(git(&tree, &["worktree", "add", "--force", "--detach", "--quiet"]).arg(&linked))?;
    printed_by(run(COMMAND).current_dir(&linked))?;
    report::ratio("bytes", size(&state)? - later, first, bytes, 0.5);
    printed_by(git(&tree, &["worktree", "remove", "--force"]).arg(&linked))?;

    let changed = tree.join("part0/module0/file0.rs");
    let before = fs::read(&changed)?;
    printed_by(&mut run(COMMAND))?;
    printed_by(&mut xmd(&["undo", "--yes"]))?;
    ensure(fs::read(&changed)? == before, "the undo did not put the file back")
}

fn time(command: &mut Command) -> Result<f64> {
    let stopwatch = Stopwatch::of_children()?;
    printed_by(command)?;
    Ok(stopwatch.read()?.wall)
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
