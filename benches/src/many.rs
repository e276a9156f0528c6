//! One change across many repositories, against a script that only has git make the commits.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use crate::commands::printed_by;
use crate::report::{self, median, seconds};
use crate::usage::{Stopwatch, Time};
use crate::{Result, ensure, fixtures};

const REPOSITORIES: usize = 200;
const ROUNDS: usize = 3;

const PLAN: &str =
    "# Add a security policy\n\nSay where to report.\n\n<File path=\"REPORTING.md\">Write to us.</File>\n";
const PATCH: &str = "--- /dev/null\n+++ b/REPORTING.md\n@@ -0,0 +1 @@\n+Write to us.\n";
/// `$0` is the directory for the worktrees and the patch, and `$1` a repository.
const COMMIT: &str = r#"git -C "$1" worktree add -q -b change "$0/$1" && cd "$0/$1" &&
    git apply --index ../change.patch && git commit -qm "Add a security policy""#;
const REMOVE: &str = r#"git -C "$1" worktree remove "$0/$1""#;

pub fn many(xmd: &Path) -> Result {
    report::heading(&format!(
        "many: {REPOSITORIES} repositories of real packages, each planned, run and committed, against \
         `git worktree add`, `git apply` and `git commit` on as many cores"
    ));
    let repositories = fixtures::tree("repositories", create_repositories)?;
    let script = fixtures::document("many.jsonl", &format!("{}\n", json!({"reply": PLAN})))?;
    let scratch = fixtures::directory().join("many");
    let plan = format!(
        r#""$1" plan "Add a security policy" --run --yes --branch change --agent-script {} --each *"#,
        script.display()
    );
    let shell = |line: &str| -> Result<(Time, String)> {
        let mut command = Command::new("bash");
        command.args(["-c", line]).arg(&scratch).arg(xmd.canonicalize()?).current_dir(&repositories);
        command.env("XDG_STATE_HOME", scratch.join("state")).env("XDG_CACHE_HOME", scratch.join("cache"));
        let stopwatch = Stopwatch::of_children()?;
        let printed = printed_by(&mut command)?;
        Ok((stopwatch.read()?, printed))
    };
    let in_each = |line: &str| shell(&format!(r#"ls | xargs -P "$(nproc)" -n 1 sh -c '{line}' "$0""#));
    let take_commits = || {
        let (_, added) = in_each(r#"git -C "$1" show change:REPORTING.md && echo && git -C "$1" branch -qD change"#)?;
        ensure(added.matches("Write to us.").count() == REPOSITORIES, "a repository did not get its commit")
    };

    let [mut own, mut commits, mut removals]: [Vec<Time>; 3] = Default::default();
    for _ in 0..ROUNDS {
        let _may_be_missing = fs::remove_dir_all(&scratch);
        fixtures::write(&scratch.join("change.patch"), PATCH)?;
        own.push(shell(&plan)?.0);
        take_commits()?;
        commits.push(in_each(COMMIT)?.0);
        removals.push(in_each(REMOVE)?.0);
        take_commits()?;
    }
    let wall = |times: &[Time]| median(times.iter().map(|time| time.wall));
    let cpu = |times: &[Time]| median(times.iter().map(|time| time.cpu));
    report::ratio("wall time", wall(&own), wall(&commits), seconds, 1.2);
    report::ratio("if git removes worktrees too", wall(&own), wall(&commits) + wall(&removals), seconds, None);
    report::ratio("CPU time, with removal", cpu(&own), cpu(&commits) + cpu(&removals), seconds, None);
    Ok(())
}

/// From the first of the packages that Cargo has unpacked, by name.
fn create_repositories(root: &Path) -> Result {
    const CREATE: &str = r#"cp -R "$0" "$1" && cd "$1" && git init -q && git config user.name Bench &&
        git config user.email bench@example.invalid && git config gc.auto 0 && git add . && git commit -qm Begin"#;
    let cargo = env::var_os("CARGO_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cargo")));
    let mut packages = Vec::new();
    for registry in fs::read_dir(cargo.unwrap_or_default().join("registry/src"))? {
        packages.extend(fs::read_dir(registry?.path())?.flatten().map(|entry| entry.path()));
    }
    packages.sort();
    ensure(packages.len() >= REPOSITORIES, "Cargo has unpacked too few packages. Build the workspace first")?;
    fs::create_dir_all(root)?;
    for (number, package) in packages.iter().take(REPOSITORIES).enumerate() {
        printed_by(Command::new("sh").args(["-c", CREATE]).arg(package).arg(root.join(number.to_string())))?;
    }
    Ok(())
}
