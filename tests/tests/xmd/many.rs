//! `--each`, batches that run, and going on with them. `many/branch.rs` has what `--branch` does in one repository.

mod branch;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::support::*;

const RAISE: &str = "# Raise the tide\n\nIt was too low.\n\n<File.Edit path=\"a.txt\" old=\"low\" new=\"high\" />\n";
const PLAN_IT: &str = "xmd plan Raise --agent-script script.jsonl";
const UNSEEN: &str = "--run --yes --no-sandbox";

/// A repository of each name, with `a.txt` committed.
fn repositories(names: &str) -> Project {
    let project = Project::new();
    project.write("../home/.gitconfig", "[user]\nname = Tern\nemail = tern@example.invalid\n");
    let create =
        "git init -q -b main $name && echo low >$name/a.txt && git -C $name add . && git -C $name commit -qm Begin";
    project.shell(&format!("for name in {names}; do {create}; done")).ok();
    project
}

fn then_run(command: &str) -> String {
    format!("{RAISE}\n```sh exec\n{command}\n```\n")
}

/// In the order of their ids, each held to the schema.
fn rows(stdout: &str) -> Vec<Json> {
    let mut rows: Vec<_> = stdout.lines().map(|line| Schema::printed().parse(line)).collect();
    rows.sort_by_key(|row| row["id"].to_string());
    rows
}

fn column(rows: &[Json], name: &str) -> Json {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[track_caller]
fn assert_no_worktree(project: &Project) {
    let left = project.shell("ls -d */.git/worktrees ~/.cache/xmd/worktrees/* 2>/dev/null; true").ok();
    assert_eq!(left, "");
}

#[test]
fn each_bad_directory_is_one_row_and_harms_no_other() {
    let project = repositories("dirty good taken");
    project.write("plain/a.txt", "low\n").write("dirty/a.txt", "mine\n").write("broken/xmd.toml", "?").script(&[RAISE]);
    project.shell("git init -q empty && git -C taken branch tide && git -C dirty add a.txt").ok();
    let state = "cat */a.txt; cksum */.git/index */.git/HEAD; git -C taken rev-parse tide";
    let before = project.shell(state).ok();

    let each = "broken dirty empty good ./good missing plain taken";
    let rows = rows(&project.shell(&format!("{PLAN_IT} {UNSEEN} --branch tide --each {each}")).fails(1, "").stdout);
    assert_eq!(
        column(&rows, "code"),
        json!(["settings", null, "no_repository", null, "usage", "no_repository", "branch_exists"])
    );
    assert_has(&rows[1]["notes"].to_string(), "uncommitted work");
    assert_eq!(
        json!([rows[3]["status"], rows[3]["files"], rows[3]["lines"], rows[3]["next"]]),
        json!(["done", 1, {"added": 1, "removed": 1}, "git -C good show tide"])
    );
    assert_eq!(project.shell("git -C dirty show tide:a.txt; git -C good show tide:a.txt").ok(), "high\nhigh\n");
    assert_eq!(project.shell(state).ok(), before);
    assert_no_worktree(&project);
}

#[test]
fn the_same_command_again_does_only_what_is_not_done() {
    let project = repositories("east west");
    project.script(&[&then_run("test ! -e reef || { echo aground; exit 1; }")]).write("west/reef", "");
    project.shell("cd west && git add . && git commit -qm Reef").ok();
    let command = format!("{PLAN_IT} {UNSEEN} --branch tide --each east west");
    let first = rows(&project.shell(&command).fails(1, "").stdout);
    assert_eq!(column(&first, "status"), json!(["done", "failed"]));
    assert_has(first[1]["output"].as_str().unwrap(), "aground");
    assert_eq!(project.shell("git -C west branch --list tide").ok(), "");

    let second = rows(&project.script(&[RAISE]).shell(&command).ok());
    assert_eq!(column(&second, "earlier"), json!([true, null]));
    assert_eq!(second[0]["commit"], first[0]["commit"]);
    assert_has(&project.shell("cat ~/.local/state/xmd/sessions/*/*.2/session.json").ok(), "aground");

    // Work of the person's own on the branch leaves it done, and a branch that is deleted is made again.
    project
        .shell("cd east && git switch -q tide && git commit -qm More --allow-empty; git -C ../west branch -qD tide")
        .ok();
    assert_eq!(column(&rows(&project.shell(&command).ok()), "earlier"), json!([true, null]));
    assert_eq!(project.shell("git -C west rev-list --count main..tide").ok(), "1\n");
}

#[test]
fn a_batch_that_is_interrupted_or_killed_is_finished_with_no_new_turn() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = repositories("east");
        project.script(&[&then_run("test -e ~/began || { touch ~/began; sleep 60; }")]);
        let command = format!("{PLAN_IT} {UNSEEN} --branch tide --each east");
        let said = project.signal_when(&command, "../home/began", signal);
        if signal == Signal::INT {
            assert_eq!(rows(&said.fails(130, "interrupted").stdout)[0]["code"], "cancelled");
            assert_no_worktree(&project);
        }
        assert_eq!(project.shell("git -C east branch --list tide").ok(), "");

        project.script(&[]).write("answers", "");
        let unread =
            project.shell(&format!("{PLAN_IT} --run --answers answers --branch tide --each east")).fails(1, "");
        assert_has(&unread.stdout, "approved this Plan unseen");
        project.shell(&command).ok();
        assert_eq!(project.shell("git -C east log --format=%s tide").ok(), "Raise the tide\nBegin\n");
        assert_no_worktree(&project);
    }
}

#[test]
fn a_run_in_the_checkout_that_was_killed_is_planned_on_and_not_repeated() {
    let project = repositories("east");
    project.script(&[&then_run("echo once >>log; touch ~/began; sleep 60")]);
    let command = format!("{PLAN_IT} {UNSEEN} --each east");
    project.signal_when(&command, "../home/began", Signal::KILL);
    let row = &rows(&project.script(&[PLAN]).shell(&command).ok())[0];
    assert_eq!(json!([row["plan"], row["next"]]), json!([PLAN, "xmd -C east undo"]));
    assert_eq!(project.read("east/log"), "once\n");
    assert_has(&project.shell("cat ~/.local/state/xmd/sessions/*/*.2/session.json").ok(), "interrupted");
    assert_eq!(rows(&project.shell(&command).ok())[0]["earlier"], true);
}

#[test]
fn plans_that_were_reviewed_run_later_and_a_stopped_one_is_planned_anew() {
    let project = repositories("east west");
    let answers =
        |decisions: &[&str]| decisions.iter().map(|it| format!("{}\n", json!({"decision": it}))).collect::<String>();
    let command = format!("{PLAN_IT} --jobs 1 --answers answers --each east west");
    project.script(&[RAISE]).write("answers", answers(&["Approve", "Stop"]));
    let first = rows(&project.shell(&command).fails(3, "").stdout);
    assert_eq!(column(&first, "status"), json!(["approved", "stopped"]));
    assert_eq!(project.shell(first[0]["next"].as_str().unwrap()).ok(), RAISE);
    assert_eq!(project.read("east/a.txt"), "low\n");

    project.write("answers", answers(&["Approve"])).shell(&format!("{command} --run")).ok();
    assert_eq!(project.shell("cat */a.txt; xmd -C west undo --yes >&2; cat west/a.txt").ok(), "high\nhigh\nlow\n");
    let third = rows(&project.shell(&format!("{command} --run")).ok());
    assert_eq!(column(&third, "earlier"), json!([true, null]));
}

#[test]
fn the_lines_of_a_file_run_on_branches_of_one_repository() {
    let project = repositories("east");
    let line = |number| format!("{}\n", json!({"prompt": "Raise", "cwd": "east", "branch": format!("tide/{number}")}));
    project.write("batch.jsonl", (1..=8).map(line).collect::<String>()).script(&[RAISE]);
    let command = "xmd plan --batch batch.jsonl --agent-script script.jsonl --jobs 8";
    project.shell(&format!("{command} --yes")).fails(2, "Add --run");
    project.shell(&format!("{command} {UNSEEN}")).ok();
    assert_eq!(project.shell("git -C east branch --list 'tide/*' | wc -l").ok().trim(), "8");
    assert_no_worktree(&project);
}

#[test]
fn two_lines_cannot_share_a_branch() {
    let project = repositories("east");
    project
        .write("batch.jsonl", "{\"prompt\":\"Raise\",\"cwd\":\"east\"}\n{\"prompt\":\"Lower\",\"cwd\":\"./east\"}\n");
    let command = format!("xmd plan --batch batch.jsonl --agent-script script.jsonl {UNSEEN} --branch tide");
    project.script(&[]).shell(&command).fails(2, "batch.jsonl:2: line 1 has the same directory and branch");
}

#[test]
fn a_task_that_another_command_is_at_is_busy_and_runs_once() {
    let project = repositories("east");
    let command = format!("{PLAN_IT} {UNSEEN} --each east");
    project.script(&[&then_run(&format!("echo ran >>log; cd ..; test -e second || {command} >second || true"))]);
    project.shell(&command).ok();
    assert_eq!(rows(&project.read("second"))[0]["code"], "busy");
    assert_eq!(project.shell("cat east/log; ls ~/.local/state/xmd/claims").ok(), "ran\n");
}

#[test]
fn a_kept_plan_does_not_run_under_a_check_that_it_has_not_had() {
    let project = repositories("east");
    project.script(&[RAISE]).shell(&format!("{PLAN_IT} --yes --each east")).ok();
    let refused = project.shell(&format!("{PLAN_IT} {UNSEEN} --check false --each east")).fails(1, "");
    assert_has(&refused.stdout, "without this check. Leave --check out");
    assert_eq!(project.read("east/a.txt"), "low\n");
    project.script(&[]).shell(&format!("{PLAN_IT} {UNSEEN} --each east")).ok();
    assert_eq!(project.read("east/a.txt"), "high\n");
}

#[test]
fn a_plan_that_changes_nothing_says_why_and_can_be_asked_for_again() {
    let project = repositories("east");
    let command = format!("{PLAN_IT} {UNSEEN} --each east");
    project.script(&[&then_run("false").replace("high", "low ")]).shell(&command).fails(1, "");
    let row = &rows(&project.script(&["# No change\n\nThe tide is\nnot ours.\n\nSorry.\n"]).shell(&command).ok())[0];
    assert_has(&row["notes"].to_string(), "It says: No change: The tide is not ours.\"");

    project.shell(&format!("xmd -C east sessions remove {}", row["session"])).ok();
    project.script(&[RAISE]).shell(&command).ok();
    assert_has(&project.read("east/a.txt"), "high");
}

#[test]
fn flags_that_do_not_fit_are_refused_before_any_turn() {
    let project = repositories("east");
    project.script(&[]);
    for (flags, saying) in [
        ("Raise --branch tide", "Add --run"),
        ("Raise --run --branch a..b --each east", "no such name"),
        ("--run --each east Raise", "needs a Prompt"),
        ("Raise --jobs 2", "--each or --batch"),
    ] {
        project.shell(&format!("xmd plan --yes --agent-script script.jsonl {flags}")).fails(2, saying);
    }
}

#[test]
fn a_stored_task_on_a_branch_is_still_known_to_be_done() {
    let project = repositories("east");
    let command = format!("{PLAN_IT} {UNSEEN} --branch tide --each east");
    let commit = rows(&project.script(&[RAISE]).shell(&command).ok())[0]["commit"].take();
    let stored = std::fs::read_to_string(repository().join("fixtures/state/rounds-on-a-branch.json")).unwrap();
    project.write("stored", stored.replace("COMMIT", commit["id"].as_str().unwrap()));
    project.script(&[]).shell("cp stored ~/.local/state/xmd/sessions/*/*/rounds.json").ok();
    let row = &rows(&project.shell(&command).ok())[0];
    assert_eq!(json!([row["earlier"], row["commit"]]), json!([true, commit]));
}
