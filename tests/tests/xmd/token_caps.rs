//! `--max-tokens` and `--max-batch-tokens`. A script reports no usage, so its tokens are estimated.

use serde_json::Value as Json;

use crate::support::*;

const PLAN_IT: &str = "xmd plan --yes --agent-script script.jsonl";

#[test]
fn a_plan_at_its_cap_ends_in_good_order_and_its_history_can_be_continued() {
    let project = Project::new();
    project.write("a.md", "A").script(&[READ, PLAN]);
    let said = project.shell(&format!("{PLAN_IT} go --history h --max-tokens 100")).fails(3, "cap of 100 tokens");
    assert_eq!(said.stdout, "");
    // The turn that is replayed costs nothing, and a draft is reviewed although its turn passed the cap.
    assert_eq!(project.script(&[PLAN]).shell(&format!("{PLAN_IT} go --history h --max-tokens 100")).ok(), PLAN);
    assert_eq!(project.script(&[READ, PLAN]).shell(&format!("{PLAN_IT} go --max-tokens 100000")).ok(), PLAN);
}

#[test]
fn a_session_at_its_cap_can_be_resumed() {
    let project = Project::new();
    project.write("a.md", "A").script(&[READ, PLAN]);
    project
        .shell(&format!("{PLAN_IT} go --session s --max-tokens 1"))
        .fails(3, "--resume --session s --agent-script script.jsonl --max-tokens 1");
    assert_eq!(project.script(&[PLAN]).shell(&format!("{PLAN_IT} --resume")).ok(), PLAN);
}

#[test]
fn a_batch_has_a_cap_for_each_plan_and_one_for_all() {
    let project = Project::new();
    project.write("batch.jsonl", "{\"prompt\":\"go\"}\n".repeat(3)).script(&[PLAN]);
    let batch = |cap: &str| project.shell(&format!("{PLAN_IT} --batch batch.jsonl --jobs 1 {cap} 100"));
    let statuses = |stdout: &str| {
        Vec::from_iter(stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()["status"].clone()))
    };
    assert_eq!(statuses(&batch("--max-tokens").ok()), ["approved"; 3]);
    assert_eq!(statuses(&batch("--max-batch-tokens").fails(3, "").stdout), ["approved", "stopped", "stopped"]);
}

#[test]
fn a_cap_that_means_nothing_is_bad_usage() {
    let project = Project::new();
    project.script(&[PLAN]).shell(&format!("{PLAN_IT} go --max-tokens 0")).fails(2, "--max-tokens");
    project.shell(&format!("{PLAN_IT} go --max-batch-tokens 9")).fails(2, "--max-batch-tokens");
}
