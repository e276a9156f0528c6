//! What real editors do beyond or unlike the protocol, played by our own client.

use serde_json::{Value as Json, json};

use super::{SCRIPTED, assert_error};
use crate::sandbox::has_sandbox;
use crate::support::editor::Client;
use crate::support::*;

const RAISE: &str = "# Raise the tide\n\n<File.Edit path=\"tides.txt\" old=\"low\" new=\"high\" />\n";
const ASKS: &str = "# Ask\n\n<Elicit as=\"version\" schema={{type: \"string\"}}>Which?</Elicit>\n\n\
                    <File path=\"version.txt\">{version}</File>\n";

/// One session in a project that has `tides.txt`.
struct Window {
    client: Client,
    project: Project,
    session: Json,
    /// The text of `tides.txt` in the editor.
    buffer: Option<String>,
    requests: Vec<Json>,
}

impl Window {
    fn open(introduction: Json, replies: &[&str]) -> Self {
        Self::with_options("", introduction, replies)
    }

    fn with_options(options: &str, mut introduction: Json, replies: &[&str]) -> Self {
        let project = Project::new();
        project.write("tides.txt", "low\n").script(replies);
        let mut client = Client::start(&project, &format!("{SCRIPTED} {options}"));
        introduction["protocolVersion"] = json!(1);
        client.call("initialize", introduction);
        let session = client.session(&project.path(""));
        Self { client, project, session, buffer: None, requests: Vec::new() }
    }

    /// Answers each permission request with the last option of that kind, as the Neovim plug-ins do.
    fn send(&mut self, blocks: Json, kind: &str) -> Json {
        let id = self.client.request("session/prompt", json!({"sessionId": self.session, "prompt": blocks}));
        loop {
            let message = self.client.wait_for(|message| message.get("id").is_some());
            match message["method"].as_str() {
                None if message["id"] == id => return message,
                Some("fs/read_text_file") => self.client.answer(&message, json!({"content": self.buffer})),
                _ => {
                    let options = message["params"]["options"].as_array().unwrap();
                    let chosen = options.iter().rfind(|option| option["kind"] == kind).unwrap();
                    self.client.choose(&message, chosen["optionId"].as_str().unwrap());
                    self.requests.push(message["params"].clone());
                }
            }
        }
    }

    fn allow(&mut self, words: &str) -> Json {
        self.send(json!([text(words)]), "allow_once")
    }

    fn tides(&self) -> String {
        self.project.read("tides.txt")
    }

    fn last_prompt(&self) -> String {
        let sessions: Json = serde_json::from_str(&self.project.shell("xmd sessions --json").ok()).unwrap();
        sessions[0]["prompt"].as_str().unwrap().to_owned()
    }
}

fn text(words: &str) -> Json {
    json!({"type": "text", "text": words})
}

/// The prompts so far, the newest first, as avante sends them.
fn wrapped(prompts: &[&str]) -> Vec<Json> {
    let prompts = prompts.iter().map(|words| text(&format!("<previous_user_message>{words}</previous_user_message>")));
    prompts.chain([text("<system_context>Continuing from previous session</system_context>")]).collect()
}

#[test]
fn the_open_file_that_jetbrains_attaches_is_no_part_of_a_command_or_an_answer() {
    let mut window = Window::open(json!({}), &[ASKS]);
    let uri = format!("file://{}", window.project.path("tides.txt").display());
    let beside_file = |words| json!([text(words), {"type": "resource_link", "name": "tides.txt", "uri": uri}]);
    window.send(beside_file("Set the version"), "allow_once");
    window.send(beside_file("1.2.3"), "allow_once");
    assert_eq!(window.project.read("version.txt"), "1.2.3");
    assert_eq!(window.last_prompt(), "Set the version `tides.txt`");
    window.send(beside_file("/undo"), "allow_once");
    assert!(!window.project.path("version.txt").exists());
}

#[test]
fn codecompanion_finds_one_option_of_each_kind_and_the_whole_change_in_the_message() {
    let mut window = Window::open(json!({}), &[&format!("{RAISE}\n```sh exec\ntrue && true\n```\n")]);
    let shared = text("Sharing the following file as context: tides.txt");
    let rules = text("Sharing `AGENTS.md`:\n\n---\nBe brief.\n---");
    window.send(json!([rules, shared, text("Raise it")]), "allow_once");
    assert_eq!(window.last_prompt(), "Raise it `AGENTS.md` `tides.txt`");
    assert_eq!(window.tides(), "high\n");
    let options = window.requests[0]["options"].as_array().unwrap();
    let options: Vec<_> = options.iter().map(|option| json!([option["optionId"], option["kind"]])).collect();
    assert_eq!(json!(options), json!([["allow", "allow_once"], ["reject", "reject_once"], ["save", "reject_always"]]));
    // It would draw a first diff alone, with a key that approves the whole Plan.
    assert_ne!(window.requests[0]["toolCall"]["content"][0]["type"], "diff");
    assert_has(&window.client.said(), "```diff\n@@ -1,1 +1,1 @@\n-low\n+high\n```");
    assert_has(&window.client.said(), "```sh\ntrue && true\n```");

    window.send(json!([rules, text("/undo")]), "allow_once");
    assert_has(&window.client.said(), "restore");
    assert_eq!(window.tides(), "low\n");
}

#[test]
fn zed_draws_a_request_itself_so_the_message_has_no_patch() {
    let mut window = Window::open(json!({"clientInfo": {"name": "zed", "version": "1"}}), &[RAISE]);
    window.allow("Raise it");
    assert_has(&window.requests[0].to_string(), r#""newText":"high\n""#);
    assert!(!window.client.said().contains("+high"));
}

#[test]
fn only_the_newest_of_avantes_prompts_counts_and_its_selection_is_screened() {
    let mut window = Window::open(json!({}), &[RAISE]);
    let selection =
        |path| text(&format!("<selected_code>\n<path>{path}</path>\n<snippet>low</snippet>\n</selected_code>"));
    let with_selection = |path| json!([vec![selection(path)], wrapped(&["Raise it", "An old prompt"])].concat());
    assert_error(&window.send(with_selection(".env"), "allow_once"), -32602, "an attachment was not sent");
    window.send(with_selection("tides.txt"), "allow_once");
    assert_eq!(window.last_prompt(), "Raise it `tides.txt`\n\nThe attached text of `tides.txt`:\n\n```\nlow\n```\n");
    assert_eq!(window.tides(), "high\n");
    let call = &window.requests[0]["toolCall"]["toolCallId"];
    assert!(window.client.updates().any(|update| update["toolCallId"] == *call && update["status"] == "pending"));
    window.send(json!(wrapped(&["/undo", "Raise it"])), "allow_once");
    assert_eq!(window.tides(), "low\n");
}

#[test]
fn what_avante_may_have_approved_unseen_is_confined_unless_that_is_turned_off() {
    if !has_sandbox() {
        return;
    }
    for (options, is_confined) in [("", true), ("--no-sandbox", false)] {
        let mut window = Window::with_options(options, json!({}), &["# Tidy\n\n```sh exec\nrm ../outside/kept\n```\n"]);
        window.project.write("../outside/kept", "");
        window.send(json!(wrapped(&["Tidy"])), "allow_once");
        assert_eq!(window.project.path("../outside/kept").exists(), is_confined);
        assert_eq!(window.client.said().contains("auto_approve_tool_permissions"), is_confined);
    }
}

#[test]
fn a_review_has_the_title_the_files_and_the_check_first_and_each_change_once() {
    if !has_sandbox() {
        return;
    }
    let plan = format!("{RAISE}\nThen say so.\n\n```sh exec\necho done\n```\n");
    let mut window = Window::with_options("--check 'grep high tides.txt'", json!({}), &[&plan]);
    window.send(json!([text("Raise it")]), "reject_once");
    let said = window.client.said();
    let expected = [
        "**Draft 1: Raise the tide**\n\n- `tides.txt` (+1 -1)",
        "The check `grep high tides.txt` passed. It left out 1 step of the Plan.",
        "```text\nhigh\n```",
        "-low\n+high",
        "> Then say so.",
        "echo done",
    ];
    assert!(expected.iter().all(|part| said.matches(part).count() == 1), "{said}");
    assert!(expected.is_sorted_by_key(|part| said.find(part)) && !said.contains("File.Edit"), "{said}");
    let source = window.client.updates().find(|update| update["title"] == "The source of draft 1").unwrap();
    assert_has(source["content"][0]["content"]["text"].as_str().unwrap(), &plan);
}

#[test]
fn a_draft_that_failed_its_check_runs_only_on_the_word_of_a_person() {
    if !has_sandbox() {
        return;
    }
    for (prompt, after) in [(json!([text("Raise it")]), "high\n"), (json!(wrapped(&["Raise it"])), "low\n")] {
        let mut window = Window::with_options("--check 'exit 4'", json!({}), &[RAISE, RAISE]);
        window.send(prompt, "allow_once");
        assert_has(&window.client.said(), "**failed with status 4**");
        assert_has(&window.requests[0]["toolCall"]["title"].to_string(), "check failed");
        assert_eq!(window.tides(), after);
    }
}

#[test]
fn the_cancel_that_agent_shell_sends_after_a_rejection_keeps_the_draft() {
    let Window { mut client, project, session, .. } = Window::open(json!({}), &[PLAN, PLAN, RAISE]);
    let cancel = json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}});
    let choose_and_cancel = |client: &mut Client, option: &str| {
        let (prompt, review) = (client.prompt(&session, "Raise it"), client.question(&session));
        let result = json!({"outcome": {"outcome": "selected", "optionId": option}});
        client.send_line(format!("{}\n{cancel}", json!({"jsonrpc": "2.0", "id": review["id"], "result": result})));
        client.response(prompt);
    };
    choose_and_cancel(&mut client, "reject");
    choose_and_cancel(&mut client, "reject");
    let prompt = client.run(&session);
    client.response(prompt);
    assert_eq!(project.read("tides.txt"), "high\n");
}

#[test]
fn a_file_with_unsaved_changes_is_changed_only_by_force() {
    let mut window = Window::open(json!({"clientCapabilities": {"fs": {"readTextFile": true}}}), &[RAISE]);
    window.buffer = Some("low\nmine\n".into());
    assert_error(&window.allow("Raise it"), -32603, "unsaved changes in tides.txt");
    assert_eq!(window.tides(), "low\n");
    window.allow("/run force");
    assert_error(&window.allow("/undo"), -32603, "/undo force");
    assert_eq!(window.tides(), "high\n");
    window.allow("/undo force");
    assert_eq!(window.tides(), "low\n");
}

#[test]
fn a_buffer_that_differs_only_in_form_or_was_not_reloaded_holds_no_work() {
    let mut window = Window::open(json!({"clientCapabilities": {"fs": {"readTextFile": true}}}), &[RAISE]);
    window.project.write("tides.txt", "\u{feff}low\r\nat six\r\n");
    window.buffer = Some("low\nat six".into());
    window.allow("Raise it");
    assert_eq!(window.tides(), "\u{feff}high\r\nat six\r\n");
    window.allow("/undo");
    assert_eq!(window.tides(), "\u{feff}low\r\nat six\r\n");
}

#[test]
fn a_list_with_no_directory_has_the_sessions_of_every_one() {
    let mut window = Window::open(json!({}), &[RAISE]);
    window.allow("Raise it");
    let first = window.session.take();
    window.session = window.client.session(&window.project.write("inner/tides.txt", "low\n").path("inner"));
    window.allow("Raise this too");
    let mut listed = |params| {
        let sessions = window.client.call("session/list", params)["result"]["sessions"].take();
        sessions.as_array().unwrap().iter().map(|session| session["sessionId"].clone()).collect::<Vec<_>>()
    };
    let all = listed(json!({}));
    assert!(all.len() == 2 && all.contains(&first) && all.contains(&window.session), "{all:?}");
    assert_eq!(listed(json!({"cwd": window.project.path("")})), [first]);
}

#[test]
fn a_missing_login_is_the_protocols_own_error_and_has_a_method() {
    let project = Project::new();
    let mut client = Client::start(&project, "--agent openai --model m");
    let method = client.call("initialize", json!({"protocolVersion": 1}))["result"]["authMethods"][0]["id"].take();
    assert_eq!(client.call("authenticate", json!({"methodId": method}))["result"], json!({}));
    assert_error(&client.call("authenticate", json!({"methodId": "other"})), -32602, "agent-login");
    let session = client.session(&project.path(""));
    let prompt = client.prompt(&session, PROMPT);
    assert_error(&client.response(prompt), -32000, "OPENAI_API_KEY");
}

#[test]
fn a_long_plan_sends_its_entries_a_bounded_number_of_times_and_ends_with_all_done() {
    let writes: String = (0..200).map(|number| format!("<File path=\"{number}.txt\">x</File>\n")).collect();
    let mut window = Window::open(json!({}), &[&format!("# Write\n\n{writes}")]);
    window.allow("Write them");
    let updates: Vec<_> = window.client.updates().filter_map(|update| update["entries"].as_array()).collect();
    assert!((10..=66).contains(&updates.len()), "{}", updates.len());
    assert_eq!(updates.last().unwrap().iter().filter(|entry| entry["status"] == "completed").count(), 200);
}
