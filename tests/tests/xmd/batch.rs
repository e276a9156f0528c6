//! `xmd plan --batch`.

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::support::*;

const BATCH: &str = "xmd plan --batch batch.jsonl --agent-script script.jsonl";

fn rows(stdout: &str) -> Vec<Json> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_plan_gets_a_line_and_one_ending_stops_no_other() {
    let project = Project::new();
    let lines = [
        json!({"prompt": "one", "id": "first", "output": "one.md", "history": "h", "journal": "j"}),
        json!({"prompt": token()}),
        json!({"prompt": "three"}),
        json!({"prompt": "four"}),
    ];
    project.write("batch.jsonl", lines.map(|line| format!("{line}\n")).concat()).script(&["<Syntax />", PLAN]);
    project.write(
        "answers",
        ["Approve", "Stop", "Approve"].map(|decision| format!("{}\n", json!({"decision": decision}))).concat(),
    );
    let rows = rows(&project.shell(&format!("{BATCH} --jobs 1 --answers answers")).fails(1, "").stdout);
    let row = |id: Json| rows.iter().find(|row| row["id"] == id).unwrap().clone();
    let lock = row(json!("first"))["lock"].take();
    assert_has(lock.as_str().unwrap(), "\"tides.txt\"");
    assert_eq!(
        row(json!("first")),
        json!({"id": "first", "status": "approved", "plan": PLAN, "lock": lock, "requests": 1, "error": null})
    );
    assert_eq!([2, 3, 4].map(|line| row(json!(line))["status"].clone()), ["failed", "stopped", "approved"]);
    assert_has(row(json!(2))["error"].as_str().unwrap(), "secret");
    assert!(
        project.read("one.md") == PLAN && project.read("h").contains("close") && project.read("j").contains("close")
    );
}

#[test]
fn many_plans_run_at_once_and_the_status_is_zero_only_if_all_are_approved() {
    let project = Project::new();
    project.write("batch.jsonl", "{\"prompt\":\"go\"}\n".repeat(300)).write("a.md", "A").script(&[READ, PLAN]);
    let rows = rows(&project.shell(&format!("ulimit -n 128; {BATCH} --jobs 300 --yes")).ok());
    assert_eq!(rows.iter().filter(|row| row["plan"] == PLAN && row["requests"] == 1).count(), 300);
    project
        .write("batch.jsonl", "{\"prompt\":\"go\"}")
        .script(&[BROKEN; 4])
        .shell(&format!("{BATCH} --yes"))
        .fails(3, "");
}

#[test]
fn the_file_is_validated_whole_before_anything_starts() {
    let project = Project::new();
    project.script(&[PLAN]).write("taken", "");
    let faults = [
        ("{\"prompt\":\" \"}", 2, "blank"),
        ("{\"promt\":\"x\"}", 2, "promt"),
        ("{\"prompt\":\"x\",\"id\":1}", 2, "used twice"),
        ("{\"prompt\":\"x\",\"history\":\"./first.md\"}", 2, "used twice"),
        ("{\"prompt\":\"x\",\"output\":\"taken\"}", 1, "already exists"),
        ("[", 2, "batch.jsonl:3"),
    ];
    for (line, status, saying) in faults {
        project.write("batch.jsonl", format!("{{\"prompt\":\"x\",\"output\":\"first.md\"}}\n\n{line}\n"));
        assert_eq!(
            project.shell(&format!("{BATCH} --yes")).fails(status, saying).fails(status, "batch.jsonl:3").stdout,
            ""
        );
    }
    assert!(!project.path("first.md").exists());
}

#[test]
fn an_interrupt_ends_running_and_queued_plans_and_each_still_gets_its_line() {
    let project = Project::new();
    project.write("batch.jsonl", "{\"prompt\":\"a\",\"journal\":\"j\"}\n{\"prompt\":\"b\"}\n");
    project.write("script.jsonl", "{\"reply\":\"\",\"delay_ms\":60000}");
    let said = project.signal_when(&format!("{BATCH} --yes --jobs 1"), "j", Signal::INT).fails(130, "interrupted");
    assert_eq!(rows(&said.stdout).iter().map(|row| &row["error"]).collect::<Vec<_>>(), ["cancelled"; 2]);
}

#[test]
fn a_batch_with_histories_can_be_given_again() {
    let project = Project::new();
    project
        .write("batch.jsonl", json!({"prompt": "one", "output": "one.md", "history": "h"}).to_string())
        .script(&[PLAN]);
    let first = project.shell(&format!("{BATCH} --yes")).ok();
    assert_eq!(project.script(&["unused"]).shell(&format!("{BATCH} --yes")).ok(), first);
    project.write("one.md", "mine").shell(&format!("{BATCH} --yes")).fails(1, "");
    assert_eq!(project.read("one.md"), "mine");
}

#[test]
fn components_are_included_from_the_directory_of_each_line() {
    let project = Project::new();
    project
        .write("a/lib/Note.md", "Hi")
        .write("batch.jsonl", r#"{"prompt":"Note","cwd":"a"}"#)
        .script(&["# Note\n\n<Note />\n"]);
    project.shell("xmd plan --batch batch.jsonl --yes --include lib --agent-script script.jsonl").ok();
}
