//! A Plan that nobody has read is confined wherever the sandbox works.

use serde_json::json;

use super::*;

const PLAN_AND_RUN: &str = "xmd plan Tidy --run --yes --agent-script script.jsonl";

fn tidying() -> String {
    format!("# Tidy\n\n{}", block("rm ../outside/kept"))
}

fn project_to_tidy() -> Project {
    let project = repository_with(&[]);
    project.script(&[&tidying()]);
    project
}

#[test]
fn it_cannot_write_outside_unless_the_user_says_so() {
    if !has_sandbox() {
        return;
    }
    let project = project_to_tidy();
    project.shell(PLAN_AND_RUN).fails(1, "--no-sandbox");
    project.shell("xmd fix --run --yes --agent-script script.jsonl").fails(1, "ran in the sandbox");
    project.write("../home/.config/xmd/config.toml", "yes = true");
    project.shell("xmd plan Tidy --run --agent-script script.jsonl").fails(1, "ran in the sandbox");
    project.write("xmd.toml", "sandbox = true");
    project.shell(&format!("{PLAN_AND_RUN} --no-sandbox")).fails(1, "the sandbox stays on");
    assert!(project.path("../outside/kept").exists());

    for (options, settings) in [("--no-sandbox", ""), ("--allow-write ../outside", ""), ("", "sandbox = false")] {
        project.write("xmd.toml", "").write("../outside/kept", "").write("../home/.config/xmd/config.toml", settings);
        project.shell(&format!("{PLAN_AND_RUN} {options}")).ok();
        assert!(!project.path("../outside/kept").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn where_there_is_no_sandbox_the_run_says_so_once_and_goes_on() {
    let project = project_to_tidy();
    let said = with_broken_bubblewrap(&project, &format!("{PLAN_AND_RUN} --allow-net")).fails(0, "no namespaces today");
    assert_eq!(said.stderr.matches("runs unconfined").count(), 1);
    assert!(!project.path("../outside/kept").exists());
}

#[test]
fn its_drafts_are_held_to_the_sandbox_but_not_those_that_are_only_printed() {
    if has_sandbox() {
        let project = repository_with(&[]);
        project.script(&["# Tides\n\n<Fetch url=\"http://localhost\" />\n", PLAN]);
        project.shell(PLAN_AND_RUN).fails(0, "Repair 1");
        assert_has(&project.shell("xmd plan Tides --yes --agent-script script.jsonl").ok(), "<Fetch");
    }
}

#[test]
fn a_reviewed_plan_and_a_persons_document_are_not_confined() {
    let project = project_to_tidy();
    project.write("../answers", r#"{"decision":"Approve"}"#);
    project.shell("xmd plan Tidy --run --answers ../answers --agent-script script.jsonl").ok();
    run(project.write("../outside/kept", ""), &tidying(), "--yes").ok();
}

#[test]
fn a_program_gets_the_same_default() {
    if !has_sandbox() {
        return;
    }
    let project = project_to_tidy();
    for (options, is_confined) in [
        (json!({"unread": true}), true),
        (json!({"yes": true, "task": "Tidy"}), true),
        (json!({"unread": true, "sandbox": false}), false),
    ] {
        let params = json!({"cwd": project.path(""), "document": tidying(), "options": options});
        project.write(
            "../request",
            format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "run", "params": params})),
        );
        let answer = project.shell(&serve("../request", 1)).ok();
        assert_eq!(answer.contains("Read-only file system"), is_confined, "{answer}");
        assert_eq!(project.path("../outside/kept").exists(), is_confined);
    }
}
