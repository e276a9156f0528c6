//! Planning in an editor: its settings, limits, agent and review.

use serde_json::json;

use super::{Bystander, SCRIPTED, assert_error};
use crate::sandbox::has_sandbox;
use crate::support::editor::{Client, eventually};
use crate::support::*;

#[test]
fn each_session_has_the_settings_of_its_own_directory() {
    let project = Project::new();
    project.write("xmd.toml", "this is not read").write("broken/xmd.toml", "serch = true");
    project
        .write("plain/xmd.toml", "search = false")
        .write("searches/a.md", "low at six")
        .write("plain/a.md", "low at six");
    project.script(&[r#"<Grep pattern="low" include={["*.md"]} as="found" />"#, PLAN]);
    let mut client = Client::start(&project, &format!("{SCRIPTED} --verbose"));
    for (name, shown) in [("searches", "Result:"), ("plain", "Refusal:")] {
        let session = client.session(&project.path(name));
        client.prompt(&session, PROMPT);
        let request = client.wait_for(|it| it["params"]["sessionId"] == session && it.to_string().contains("Request:"));
        assert_has(&request.to_string(), shown);
    }
    let session = client.session(&project.path("broken"));
    let prompt = client.prompt(&session, PROMPT);
    assert_error(&client.response(prompt), -32603, "broken/xmd.toml:1");
    client.finish();
}

#[test]
fn nothing_but_the_editor_approves_a_plan() {
    let project = Project::new();
    project.shell("xmd acp --yes").fails(2, "Leave out --yes");
    project.shell("xmd acp --agent-script -").fails(2, "standard input carries the protocol");
    project.write("../home/.config/xmd/config.toml", "yes = true");
    let mut client = Client::start(&project, SCRIPTED);
    let bystander = Bystander::join(&project, &mut client);
    assert!(!project.path("bystander/tides.txt").exists());
    bystander.finish(&project, client);
}

#[test]
fn a_secret_in_a_draft_never_reaches_the_editor() {
    let project = Project::new();
    project.script(&[&format!("# Leak\n\n{}\n", token())]);
    let mut client = Client::start(&project, &format!("{SCRIPTED} --verbose"));
    let session = client.session(&project.path(""));
    let prompt = client.prompt(&session, PROMPT);
    let first = client.wait_for(|message| message["id"] == prompt || message.to_string().contains(&token()));
    assert_error(&first, -32603, r#""code":"secret""#);
    assert!(!first.to_string().contains(&token()));
    client.finish();
}

#[test]
fn the_time_limit_ends_a_turn_and_the_session_goes_on() {
    let project = Project::new();
    project.write("script.jsonl", json!({"reply": PLAN, "delay_ms": 600_000}).to_string());
    let mut client = Client::start(&project, &format!("{SCRIPTED} --timeout 100ms"));
    let session = client.session(&project.path(""));
    for text in [PROMPT, "/continue"] {
        let prompt = client.prompt(&session, text);
        assert_error(&client.response(prompt), -32603, "timed_out");
    }
    client.finish();
}

#[test]
fn the_doctor_reads_the_settings_of_the_sessions_directory() {
    let project = Project::new();
    project.write("inner/xmd.toml", "search = true\n");
    let mut client = Client::start(&project, "");
    let session = client.session(&project.path("inner"));
    let prompt = client.prompt(&session, "/doctor");
    client.response(prompt);
    assert_has(&client.said(), "search = true");
    client.finish();
}

fn with_agent_process(project: &Project) -> Client {
    let agent = repository().join("tests/tests/xmd/editors/agent.py");
    let words = ["python3", agent.to_str().unwrap(), &agent_marker(project)];
    // In the settings, the marker is not among the arguments of xmd itself.
    project.write("../home/.config/xmd/config.toml", format!("agent-command = {:?}", shell_words::join(words)));
    Client::start(project, "")
}

/// An argument that only this test's agents have.
fn agent_marker(project: &Project) -> String {
    project.path("agent").display().to_string()
}

fn has_agent(project: &Project) -> bool {
    project.shell("ps -A -ww -o args=").ok().contains(&agent_marker(project))
}

#[test]
fn the_agent_is_gone_when_a_cancel_is_answered_and_when_the_editor_leaves_a_rejected_draft() {
    let project = Project::new();
    let mut client = with_agent_process(&project);
    let session = client.session(&project.path(""));
    let prompt = client.prompt(&session, "Think it over");
    eventually(|| has_agent(&project));
    client.notify("session/cancel", json!({"sessionId": session}));
    assert_eq!(client.response(prompt)["result"]["stopReason"], "cancelled");
    assert!(!has_agent(&project));

    let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
    client.choose(&review, "reject");
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    assert!(has_agent(&project));
    client.finish();
    assert!(!has_agent(&project) && project.leftovers().is_empty());
}

#[test]
fn what_the_agent_of_a_prompt_asks_to_do_is_put_to_the_editor() {
    let project = Project::new();
    let mut client = with_agent_process(&project);
    let session = client.session(&project.path(""));
    for (choice, heard) in [("allow", "allow_once"), ("reject", "reject_once")] {
        let (prompt, permission) = (client.run(&session), client.question(&session));
        assert_has(&permission["params"]["toolCall"]["title"].to_string(), "Raise the tide");
        client.choose(&permission, choice);
        assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
        assert_eq!(project.read("said.txt"), heard);
    }
    client.finish();
}

#[test]
fn planning_stops_at_its_cap_of_tokens_and_can_be_continued() {
    let project = Project::new();
    project.write("a.md", "A").script(&[READ, PLAN]);
    let mut client = Client::start(&project, &format!("{SCRIPTED} --max-tokens 100"));
    let session = client.session(&project.path("."));
    let prompt = client.prompt(&session, PROMPT);
    assert_has(&client.response(prompt).to_string(), "cap of 100 tokens");
    assert_has(&client.said(), "/continue");
    client.finish();
}

#[test]
fn a_file_is_dropped_from_a_rejected_draft() {
    let project = Project::new();
    project.script(&["# Write\n\n<File path=\"a\">a</File>\n<File path=\"b\">b</File>\n"]);
    let mut client = Client::start(&project, SCRIPTED);
    let session = client.session(&project.path("."));
    let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
    client.choose(&review, "reject");
    client.response(prompt);
    let prompt = client.prompt(&session, "/drop c 3");
    client.response(prompt);
    assert_has(&client.said(), "Nothing was dropped");
    let (prompt, review) = (client.prompt(&session, "/drop a"), client.question(&session));
    client.choose(&review, "allow");
    client.response(prompt);
    assert_eq!((project.path("a").exists(), project.read("b")), (false, "b".into()));
    client.finish();
}

#[test]
fn a_review_outlasts_an_inquiry_and_says_when_another_command_ends_it() {
    let project = Project::new();
    project.script(&[PLAN, PLAN]);
    let mut client = Client::start(&project, SCRIPTED);
    let session = client.session(&project.path("."));
    let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
    client.choose(&review, "reject");
    client.response(prompt);
    let prompt = client.prompt(&session, "/log");
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    let (prompt, review) = (client.prompt(&session, "Shorter"), client.question(&session));
    assert_has(&review.to_string(), "Draft 2");
    client.choose(&review, "reject");
    client.response(prompt);

    let prompt = client.prompt(&session, "/undo");
    client.response(prompt);
    assert_has(&client.said(), "This command ends the review");
    client.prompt(&session, "/continue");
    assert_has(&client.question(&session).to_string(), "Draft 2");
    client.finish();
}

#[test]
fn a_misspelt_command_is_not_taken_for_feedback() {
    let project = Project::new();
    project.script(&[PLAN, PLAN]);
    let mut client = Client::start(&project, SCRIPTED);
    let session = client.session(&project.path("."));
    let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
    client.choose(&review, "reject");
    client.response(prompt);
    let prompt = client.prompt(&session, "/udno");
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    assert_has(&client.said(), "is no command");
    client.prompt(&session, "Shorter");
    assert_has(&client.question(&session).to_string(), "Draft 2");
    client.finish();
}

#[test]
fn a_plan_that_was_to_be_rehearsed_stays_in_the_sandbox_when_its_session_is_loaded() {
    if !has_sandbox() {
        return;
    }
    let project = Project::new();
    project.write("../outside/kept", "").script(&["# Tidy\n\n```sh exec\nrm ../outside/kept\n```\n"]);
    let mut client = Client::start(&project, SCRIPTED);
    let session = client.session(&project.path(""));
    let (prompt, review) = (client.prompt(&session, "/rehearse Tidy"), client.question(&session));
    client.choose(&review, "save");
    client.response(prompt);
    client.finish();

    let mut client = Client::start(&project, SCRIPTED);
    client.call("session/load", json!({"sessionId": session, "cwd": project.path(""), "mcpServers": []}));
    let prompt = client.prompt(&session, "/run");
    assert_error(&client.response(prompt), -32603, "document");
    assert!(project.path("../outside/kept").exists());
    client.finish();
}
