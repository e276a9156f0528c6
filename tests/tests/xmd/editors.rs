//! `xmd acp` with an editor that misbehaves, and with several directories. `tests/editors` has the journeys.

mod habits;

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::sandbox::has_sandbox;
use crate::support::editor::{Client, eventually};
use crate::support::*;

const SCRIPTED: &str = "--agent-script script.jsonl";
const MESSAGE_LIMIT: usize = 64 << 20;
const WAITS: &str = "# Wait\n\n```sh exec\nsleep 600 & echo $! > pid.new; mv pid.new pid; wait\n```\n";

/// A session that waits at its review while something goes wrong beside it.
struct Bystander {
    session: Json,
    prompt: u64,
    review: Json,
}

impl Bystander {
    fn join(project: &Project, client: &mut Client) -> Self {
        project.script(&[PLAN]).write("bystander/.keep", "");
        let session = client.session(&project.path("bystander"));
        let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
        Self { session, prompt, review }
    }

    fn finish(self, project: &Project, mut client: Client) {
        client.choose(&self.review, "allow");
        assert_eq!(client.response(self.prompt)["result"]["stopReason"], "end_turn");
        assert_eq!(project.read("bystander/tides.txt"), "low at six");
        client.finish();
    }
}

#[track_caller]
fn assert_error(response: &Json, code: i32, saying: &str) {
    assert_eq!(response["error"]["code"], code, "{response}");
    assert_has(&response["error"].to_string(), saying);
}

#[test]
fn a_line_that_is_no_message_gets_an_error() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let bystander = Bystander::join(&project, &mut client);
    let deep = "[".repeat(100_000);
    let lines: [(&[u8], i32); 6] = [
        (b"{\"id\":", -32700),
        (b"\xff\xfe", -32700),
        (deep.as_bytes(), -32700),
        (b"7", -32600),
        (b"[]", -32600),
        (b"{}", -32600),
    ];
    for (line, code) in lines {
        client.send_line(" \r");
        client.send_line(line);
        assert_error(&client.response(Json::Null), code, "");
    }
    client.send_line(r#"{"jsonrpc":"2.0","id":"cut","method":"session/new","params":{"cwd":"#);
    assert_error(&client.response("cut"), -32700, "column");
    bystander.finish(&project, client);
}

#[test]
fn a_request_that_cannot_be_served_gets_an_error() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let (bystander, idle) = (Bystander::join(&project, &mut client), client.session(&project.path("")));
    let prompt = |session: &Json, text| json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
    let picture = json!({"sessionId": idle, "prompt": [{"type": "image", "data": "", "mimeType": "image/png"}]});
    let load = |session| json!({"sessionId": session, "cwd": project.path(""), "mcpServers": []});
    let requests = [
        ("session/levitate", json!({"sessionId": idle}), -32601, "session/levitate"),
        ("session/prompt", json!({"sessionId": idle}), -32602, ""),
        ("session/prompt", prompt(&json!("nobody"), "Hello"), -32002, "no session nobody"),
        ("session/prompt", prompt(&bystander.session, "Hello"), -32600, "still at its last prompt"),
        ("session/prompt", prompt(&idle, " "), -32602, "blank"),
        ("session/prompt", prompt(&idle, "/udno"), -32602, "/undo"),
        ("session/prompt", prompt(&idle, "/run"), -32602, "no Plan has been approved"),
        ("session/prompt", prompt(&idle, "/continue"), -32602, "unfinished"),
        ("session/prompt", prompt(&idle, "/fix"), -32603, "nothing to fix"),
        ("session/prompt", prompt(&idle, "/undo"), -32603, "nothing_to_undo"),
        ("session/prompt", picture, -32602, "only text"),
        ("session/new", json!({"cwd": "bystander", "mcpServers": []}), -32602, "absolute"),
        ("session/new", json!({"cwd": project.path("missing"), "mcpServers": []}), -32602, "missing"),
        ("session/load", load(json!("../../format")), -32002, "no session"),
        ("session/load", load(bystander.session.clone()), -32602, "another directory"),
        ("session/close", json!({"sessionId": "nobody"}), -32002, "no session"),
    ];
    for (method, params, code, saying) in requests {
        assert_error(&client.call(method, params), code, saying);
    }
    client.notify("session/cancel", json!({"sessionId": "nobody"}));
    client.notify("session/cancel", json!({"sessionId": 7}));
    client.notify("session/levitate", json!({}));
    client.choose(&json!({"id": "never asked"}), "allow");
    bystander.finish(&project, client);
}

#[test]
fn an_answer_that_does_not_fit_fails_its_prompt_and_approves_nothing() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let (bystander, session) = (Bystander::join(&project, &mut client), client.session(&project.path("")));
    let answers = [
        ("result", json!({"outcome": {"outcome": "selected", "optionId": "approve"}})),
        ("result", json!({"outcome": "run"})),
        ("result", json!(true)),
        ("result", json!({"outcome": {"outcome": "selected", "optionId": "allow"}, "more": "x".repeat(MESSAGE_LIMIT)})),
        ("error", json!({"code": -32601, "message": "Method not found"})),
    ];
    for (member, answer) in answers {
        let (prompt, review) = (client.prompt(&session, PROMPT), client.question(&session));
        client.send_line(json!({"jsonrpc": "2.0", "id": review["id"], member: answer}).to_string());
        assert_error(&client.response(prompt), -32603, "unanswered");
        assert!(!project.path("tides.txt").exists());
    }
    bystander.finish(&project, client);
}

#[test]
fn a_form_that_never_fits_stops_the_run_even_where_errors_are_caught() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    client.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {"elicitation": {"form": {}}}}));
    let (bystander, session) = (Bystander::join(&project, &mut client), client.session(&project.path("")));
    let question = r#"<Elicit as="hour" schema={{type: "integer"}}>When?</Elicit>"#;
    project
        .script(&[&format!("# Ask\n\n<PrintErrors>\n{question}\n</PrintErrors>\n\n<File path=\"after\">x</File>\n")]);
    let prompt = client.run(&session);
    for content in [json!({"answer": "six"}), json!({}), json!({"answer": 6.5})] {
        let form = client.question(&session);
        client.answer(&form, json!({"action": "accept", "content": content}));
    }
    assert_error(&client.response(prompt), -32603, "asked 3 times");
    assert!(!project.path("after").exists());
    bystander.finish(&project, client);
}

#[test]
fn a_message_past_the_limit_is_refused_by_its_id_and_one_at_the_limit_is_read() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let bystander = Bystander::join(&project, &mut client);
    let close = r#"{"jsonrpc":"2.0","id":"big","method":"session/close","params":{"sessionId":"nobody"}}"#;
    for (length, code, saying) in [(MESSAGE_LIMIT, -32002, "nobody"), (MESSAGE_LIMIT + 1, -32600, "64 MiB")] {
        client.send_line(close.to_owned() + &" ".repeat(length - close.len()));
        assert_error(&client.response("big"), code, saying);
    }
    client.send_line("x".repeat(MESSAGE_LIMIT + 100_000));
    assert_error(&client.response(Json::Null), -32600, "64 MiB");
    bystander.finish(&project, client);
}

/// Starts a run that prints far more than the pipe and the queue hold, and returns once it stands still.
fn stall(project: &Project, client: &mut Client) -> (Json, u64) {
    project.script(&["# Print\n\n```sh daemon exec\necho $$ > pid.new; mv pid.new pid; exec sleep 600\n```\n\n\
        <Each in={[...Array(200).keys()]} let=\"n\">\n\n<File path=\"count\">{n}</File>\n\n\
        <Let as=\"row\" value={`row ${n} ` + \"x\".repeat(20000)} />\n\n{row}\n\n</Each>\n"]);
    let session = client.session(&project.path(""));
    let prompt = client.run(&session);
    eventually(|| project.path("pid").exists());
    let (count, mut last) = (|| fs::read_to_string(project.path("count")).ok(), None);
    eventually(|| {
        std::thread::sleep(Duration::from_secs(1));
        std::mem::replace(&mut last, count()).is_some_and(|earlier| Some(earlier) == last)
    });
    assert!(project.read("count").parse::<u32>().unwrap() < 100 && project.is_alive("pid"));
    (session, prompt)
}

#[test]
fn an_editor_that_stops_reading_holds_its_run_up_and_loses_nothing() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let bystander = Bystander::join(&project, &mut client);
    let (_, prompt) = stall(&project, &mut client);
    assert_eq!(client.response(prompt)["result"]["stopReason"], "end_turn");
    let said = client.said();
    let rows = said.lines().filter(|line| line.starts_with("row "));
    assert!(rows.eq((0..200).map(|n| format!("row {n} {}", "x".repeat(20_000)))));
    bystander.finish(&project, client);
}

#[test]
fn an_editor_that_stops_reading_can_still_cancel() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let (session, prompt) = stall(&project, &mut client);
    client.notify("session/cancel", json!({"sessionId": session}));
    eventually(|| !project.is_alive("pid"));
    assert_eq!(client.response(prompt)["result"]["stopReason"], "cancelled");
    client.finish();
}

#[test]
fn an_editor_that_stops_reading_cannot_keep_xmd_from_ending() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    stall(&project, &mut client);
    client.close_input();
    assert_eq!((client.status(), project.is_alive("pid")), (Some(0), false));
}

#[test]
fn an_editor_that_dies_leaves_no_process_in_any_session() {
    type Death = fn(&mut Client);
    let deaths: [(Death, i32); 3] =
        [(Client::close_input, 0), (Client::close_output, 141), (|client| client.signal(Signal::TERM), 143)];
    for (die, status) in deaths {
        let project = Project::new();
        let mut client = Client::start(&project, SCRIPTED);
        project.script(&[WAITS]);
        for name in ["a", "b"] {
            let session = client.session(&project.write(&format!("{name}/.keep"), "").path(name));
            client.run(&session);
            eventually(|| project.path(name).join("pid").exists());
        }
        assert!(project.is_alive("a/pid") && project.is_alive("b/pid"));
        die(&mut client);
        assert_eq!(client.status(), Some(status));
        assert!(!project.is_alive("a/pid") && !project.is_alive("b/pid"));
        assert!(project.leftovers().is_empty());
    }
}

#[test]
fn closing_a_session_or_withdrawing_its_prompt_ends_that_run_alone() {
    let project = Project::new();
    let mut client = Client::start(&project, SCRIPTED);
    let (bystander, session) = (Bystander::join(&project, &mut client), client.session(&project.path("")));
    project.script(&[WAITS]);
    for closes in [false, true] {
        let prompt = client.run(&session);
        eventually(|| project.path("pid").exists());
        match closes {
            true => assert_eq!(client.call("session/close", json!({"sessionId": session}))["result"], json!({})),
            false => client.notify("$/cancel_request", json!({"requestId": prompt})),
        }
        assert_eq!(client.response(prompt)["result"]["stopReason"], "cancelled");
        assert!(!project.is_alive("pid"));
        fs::remove_file(project.path("pid")).unwrap();
    }
    bystander.finish(&project, client);
}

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
