//! What the briefing adds to a plan, in a large repository and to a batch.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::Result;
use crate::checkpoints::{git, repository};
use crate::commands::take_turns;
use crate::fixtures::{self, DRAFT, SMALL_REQUEST};
use crate::report::{self, seconds};

const PLANS: usize = 10_000;

pub fn briefing(xmd: &Path) -> Result {
    let turn = |reply| format!("{}\n", json!({"reply": reply}));
    let plan = |directory: &Path, replies: String, name: &str| -> Result<Command> {
        let mut command = Command::new(xmd.canonicalize()?);
        command.args(["plan", "--yes", "--agent-script"]).arg(fixtures::document(name, &replies)?);
        command.current_dir(directory).env("XDG_STATE_HOME", fixtures::directory().join("briefing-state"));
        Ok(command)
    };

    report::heading("briefing: what it adds to a plan in a repository of 50,000 files, against `git status`");
    let tree = repository()?;
    let one = || plan(&tree, turn(DRAFT), "draft.jsonl");
    let prompt = "Rename file4711 and file49 in every module";
    let [with, without, status] = take_turns(
        21,
        [one()?.arg(prompt), one()?.args([prompt, "--no-briefing"]), &mut git(&tree, &["status", "--porcelain"])],
    )?;
    report::ratio("wall time", with.wall - without.wall, status.wall, seconds, 2.0);

    report::heading("briefing: a batch of 10,000 plans with 8 requests and no delay, against --no-briefing");
    let line = |number| format!("{}\n", json!({"prompt": format!("List the crates in CRATES-{number}.md")}));
    let lines = fixtures::document("batch.jsonl", &(0..PLANS).map(line).collect::<String>())?;
    for jobs in [4, PLANS] {
        let batch = || -> Result<Command> {
            let mut command =
                plan(&fixtures::project()?, turn(SMALL_REQUEST).repeat(8) + &turn(DRAFT), "script.jsonl")?;
            command.args(["--jobs", &jobs.to_string(), "--batch"]).arg(&lines);
            Ok(command)
        };
        let [with, without] = take_turns(3, [&mut batch()?, batch()?.arg("--no-briefing")])?;
        report::ratio(&format!("{jobs} at once"), with.wall, without.wall, seconds, 1.1);
    }
    Ok(())
}
