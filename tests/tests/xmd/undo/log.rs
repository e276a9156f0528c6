//! The log of runs: going back more than one step, and forward again.

use serde_json::{Value as Json, json};

use super::{RUN, command, repository, tree};
use crate::support::{Project, assert_has};

fn write(project: &Project, name: &str, text: &str) {
    project.shell(&format!("xmd -e '<File path=\"{name}\">{text}</File>'")).ok();
}

fn log(project: &Project, members: &[&str]) -> Json {
    let runs: Vec<Json> = serde_json::from_str(&project.shell("xmd log --json").ok()).unwrap();
    runs.iter().map(|run| members.iter().map(|member| run[member].clone()).collect::<Json>()).collect()
}

#[test]
fn undo_goes_further_back_and_redo_forward_past_runs_that_changed_nothing() {
    let project = Project::new();
    project.write("a", "0");
    ["1", "2", "3"].iter().for_each(|text| write(&project, "a", text));
    project.write("../plan.md", command("echo only words")).shell(RUN).ok();
    for (verb, text) in [("undo", "2"), ("undo", "1"), ("redo", "2"), ("undo", "1"), ("undo", "0")] {
        project.shell(&format!("xmd {verb} --yes")).ok();
        assert_eq!(project.read("a"), text);
    }
    project.shell("xmd undo --yes").fails(1, "nothing to undo");
    assert_eq!(log(&project, &["number", "undone"]), json!([[4, false], [3, true], [2, true], [1, true]]));
    project.shell("xmd redo --yes && xmd redo --yes && xmd redo --yes").ok();
    project.shell("xmd redo --yes").fails(1, "nothing to redo");
    assert_eq!(project.read("a"), "3");
}

#[test]
fn the_log_has_each_runs_task_status_and_files() {
    let project = Project::new();
    project.script(&["# Note\n\n<File path=\"a\">a</File>"]);
    project.shell("xmd plan 'Note the tide' --run --yes --agent-script script.jsonl").ok();
    project.write("../plan.md", command("rm a; exit 3")).shell(RUN).fails(1, "status 3");
    assert_eq!(
        log(&project, &["task", "status", "changes"]),
        json!([
            ["../plan.md", "failed", [{"path": "a", "change": "deleted"}]],
            ["Note the tide", "succeeded", [{"path": "a", "change": "created"}]],
        ])
    );
    assert_has(&project.shell("xmd log").ok(), "1  just now  Note the tide (succeeded)\n   created  a\n");
}

#[test]
fn one_run_among_others_is_undone_unless_later_work_touched_its_files() {
    let project = Project::new();
    for (name, text) in [("a", "1"), ("b", "2"), ("a", "3"), ("a", "1")] {
        write(&project, name, text);
    }
    project.shell("xmd undo 1 --yes").fails(1, "may not be the run's:\n  a\n");
    project.shell("xmd undo 9 --yes").fails(1, "no run 9");
    project.shell("xmd undo 2 --yes").ok();
    assert_eq!((project.read("a"), project.path("b").exists()), ("1".into(), false));
    write(&project, "b", "2");
    project.shell("xmd undo 2 --yes").fails(1, "undone already");
}

#[test]
fn a_run_without_a_checkpoint_is_passed_over_only_by_naming_an_earlier_one() {
    let project = Project::new();
    write(&project, "first", "1");
    write(&project, "second", "2");
    project.shell("xmd -e '<File path=\"third\">3</File>' --no-checkpoint").ok();
    project
        .shell("xmd undo --yes --force")
        .fails(1, "run 3 was made without a checkpoint. To go further back, name run 2");
    project.shell("xmd undo 2 --yes && xmd undo --yes").ok();
    assert_eq!(["first", "second", "third"].map(|name| project.path(name).exists()), [false, false, true]);
}

#[test]
fn a_damaged_record_harms_no_other() {
    for file in ["start.json", "end.json"] {
        let project = Project::new();
        ["a", "b", "c"].iter().for_each(|name| write(&project, name, name));
        project.shell(&format!("cd ~/.local/state/xmd; rm pruned; : > $(echo checkpoints/*/runs/2)/{file}")).ok();
        write(&project, "d", "d");
        assert_eq!(log(&project, &["status"]), json!([["succeeded"], ["succeeded"], ["damaged"], ["succeeded"]]));
        project.shell("xmd undo --yes && xmd undo --yes").ok();
        project.shell("xmd undo --yes").fails(1, "run 2 has a record that cannot be read");
        project.shell("xmd undo 1 --yes").ok();
        assert_eq!(tree(&project).len(), 1);
    }
}

#[test]
fn runs_do_not_wait_and_what_overlapping_commands_changed_needs_force() {
    let project = repository("true");
    project.write("../inner.md", "<File path=\"inner\">2</File>");
    let outer = format!("<File path=\"edited\">1</File>\n\n{}", command("touch touched; xmd run ../inner.md"));
    project.write("../plan.md", outer).shell(RUN).ok();
    project.shell("xmd undo --yes").ok();
    assert!(!project.path("inner").exists() && project.path("touched").exists());
    project.shell("xmd undo --yes").fails(1, "may not be the run's:\n  touched\n");
    let list = project.shell("xmd undo --yes --force").stderr;
    assert_has(&list, "  remove     edited\nWhat changed while its commands ran:\n  remove     touched\n");
    assert_eq!(tree(&project).len(), 1);
}

#[test]
fn a_run_that_is_going_on_is_listed_and_not_undone() {
    let project = Project::new();
    let inside = command("xmd log > ../listed; xmd undo --yes --force 2> ../refused || true");
    project.write("../plan.md", format!("<File path=\"a\">a</File>\n\n{inside}")).shell(RUN).ok();
    assert_has(&project.read("../listed"), "(running)");
    assert_has(&project.read("../refused"), "another xmd is at work");
    assert_eq!(project.read("a"), "a");
}
