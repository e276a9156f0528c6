//! `xmd acp` with an editor that misbehaves. `tests/editors` has the journeys.

mod habits;
mod planning;

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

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
