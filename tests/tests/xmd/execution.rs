//! What a run starts, and that all of it ends.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use rustix::process::Signal;

use crate::support::*;

const STUBBORN: &str = "(trap '' TERM; exec sleep 60) & echo $! > \"$HOME/../project/pid.tmp\"; cd \"$HOME/../project\"; mv pid.tmp pid; wait";

#[test]
fn a_signal_ends_the_whole_process_group_and_removes_temporary_directories() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::USR1, 128 + Signal::USR1.as_raw())] {
        let project = Project::new();
        project.write("doc.md", format!("<TempDir>\n```bash exec\n{STUBBORN}\n```\n</TempDir>"));
        project.signal_when("xmd run doc.md", "pid", signal).fails(status, "interrupted");
        assert!(!project.is_alive("pid") && project.leftovers().is_empty());
    }
}

#[test]
fn what_a_command_leaves_in_the_background_ends_with_it() {
    let project = Project::new();
    project.write("doc.md", "```bash exec\nsh -c 'sleep 60 & echo $! > pid'; echo started\n```\n");
    assert_eq!(project.shell("xmd run doc.md").ok(), "started\n");
    assert!(!project.is_alive("pid"));

    project.write("doc.md", "```bash exec\nsleep 60 & echo $! > pid\n```\n");
    project
        .shell("xmd run doc.md")
        .fails(1, "`wait`, stop the job with `kill`, or put the job in a block marked `daemon`");
    assert!(!project.is_alive("pid"));
}

#[test]
fn a_daemon_lasts_as_long_as_its_component_and_an_early_exit_fails_whoever_waits_for_it() {
    let project = Project::new();
    let wait = "```bash exec\nuntil test -s pid; do sleep 0.05; done\n```\n";
    project.write("components/Serve.md", format!("```bash daemon exec\necho $$ > pid; sleep 60\n```\n{wait}"));
    project.write("doc.md", "<Serve />\n```bash exec\nkill -0 $(cat pid) 2>/dev/null || echo gone\n```\n");
    assert_eq!(project.shell("xmd run doc.md").ok(), "\ngone\n");
    project.write("doc.md", format!("```bash daemon exec\necho port in use >&2; exit 4\n```\n{wait}"));
    project.shell("rm pid; xmd run doc.md").fails(1, "status 4").fails(1, "port in use");
}

#[test]
fn endless_work_yields_to_each_kind_of_limit() {
    let project = Project::new();
    project
        .write("script.md", "```js eval\nwhile (true) {}\n```\n")
        .write("own.md", "```js timeout=100ms eval\nwhile (true) {}\n```\n");
    project.write("loop.md", "<Loop max={1e15}></Loop>").write("command.md", "```bash exec\nsleep 60\n```\n");
    project.write("both.md", "<File path=\"ready\"></File><Json value={(() => { for (;;); })()} />");
    project.shell("xmd run script.md --timeout 300ms").fails(124, "--timeout");
    project.shell("xmd run loop.md --timeout 300ms").fails(124, "--timeout");
    project.shell("xmd run own.md").fails(1, "within 100ms");
    project.shell("xmd run command.md --timeout-exec 100ms").fails(1, "within 100ms");
    project.signal_when("xmd run both.md", "ready", Signal::INT).fails(130, "interrupted");
}

#[test]
fn a_closed_pipe_ends_an_endless_command_quietly_and_a_full_disk_is_named() {
    let project = Project::new();
    project.write("doc.md", "```bash exec\necho $$ > pid; exec yes\n```\n");
    let said = project.shell("set -o pipefail; xmd run doc.md | head -1");
    assert_eq!((said.status, said.stdout.as_str(), said.stderr.as_str()), (Some(141), "y\n", ""));
    assert!(!project.is_alive("pid"));
    if cfg!(target_os = "linux") {
        project.shell("xmd run doc.md > /dev/full").fails(1, "No space left");
    }
}

#[test]
fn a_prompt_is_a_turn_of_the_conversation_of_its_session() {
    let project = Project::new();
    project.script(&["one <Fail message=\"inert\" />", "two"]);
    project.write(
        "doc.md",
        "<Prompt>a</Prompt>|<Session name=\"s\"><Prompt text=\"b\" as=\"r\" />{r}|</Session><Prompt>c</Prompt>",
    );
    let expected = "one <Fail message=\"inert\" />|one <Fail message=\"inert\" />|two";
    assert_eq!(project.shell("xmd run doc.md --agent-script script.jsonl").ok(), expected);
    project.shell("xmd -e '<Agent name=\"nobody\"><Prompt>a</Prompt></Agent>'").fails(1, "nobody");
}

/// Serves `/moved` as a redirect to `location`, and anything else as its own request head with status 404.
fn serve(location: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let status = if head[0].contains("/moved") {
                format!("302 Found\r\nLocation: {location}")
            } else {
                "404 Not Found".into()
            };
            write!(stream, "HTTP/1.1 {status}\r\nX-Sea: calm\r\nConnection: close\r\n\r\n{}", head.join("|")).unwrap();
        }
    });
    address
}

#[test]
fn fetch_binds_any_status_and_sends_headers_to_no_other_origin() {
    let (project, near) = (Project::new(), serve("/here".into()));
    let far = serve(format!("{near}/here"));
    let fetch = |url: String, headers: &str| {
        project
            .write("doc.md", format!("<Fetch url=\"{url}\" headers={{{headers}}} as=\"r\" /><Json value={{r}} />"))
            .shell("xmd doc.md")
    };
    let same_origin = fetch(format!("{near}/moved"), "{ 'x-key': 'mine' }").ok();
    ["\"status\": 404", "\"x-sea\": \"calm\"", "GET /here", "x-key: mine"]
        .iter()
        .for_each(|part| assert_has(&same_origin, part));
    assert!(!fetch(format!("{far}/moved"), "{ 'x-key': 'mine' }").ok().contains("mine"));
    fetch(near.clone(), "{ a: 'b\\r\\nc: d' }").fails(1, "cannot be sent");
    project.shell(&format!("xmd -e '<Fetch url=\"{near}\" />'")).fails(1, "status 404");
}

/// An agent that asks to read and then to edit, and replies with a title and the two answers.
const ASKS_PERMISSION: &str = r##"
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def ask(kind):
    options = [{"optionId": each, "name": each, "kind": each + "_once"} for each in ("allow", "reject")]
    send(id=0, method="session/request_permission", params={"sessionId": "s", "toolCall": {"toolCallId": kind, "kind": kind}, "options": options})
    return json.loads(input())["result"]["outcome"]["optionId"]
for request in map(json.loads, sys.stdin):
    if request["method"] == "session/prompt":
        content = {"type": "text", "text": f"# {ask('read')} {ask('edit')}"}
        send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": "agent_message_chunk", "content": content}})
    if "id" in request:
        send(id=request["id"], result={"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"})
"##;

#[test]
fn the_permission_flags_govern_a_prompt_and_never_reach_the_plan_writer() {
    let project = Project::new();
    project.write("agent.py", ASKS_PERMISSION).write("doc.md", "<Prompt>a</Prompt> <Plan>b</Plan>");
    for (flag, worker) in [("--approve-all", "allow allow"), ("", "allow reject"), ("--deny-all", "reject reject")] {
        let said = project.shell(&format!("xmd run doc.md --yes --agent-command 'python3 agent.py' {flag}"));
        assert_eq!(said.ok(), format!("# {worker} # reject reject"));
    }
}

/// Stands in for a known agent. It keeps its environment and what it is sent, and ends at the first prompt.
const KEEPS_ITS_SETUP: &str = r#"#!/bin/sh
cd "$HOME"; env > setup
for id in 1 2 3; do
  read -r line; printf '%s\n' "$line" >> setup
  echo '{"id":'$id',"result":{"protocolVersion":1,"sessionId":"s","agentInfo":{"name":"a","version":"99"}}}'
done
"#;

/// What the agent was started with, or else why it was not.
fn setup_of(project: &Project, command: &str) -> Result<String, String> {
    for program in ["claude-agent-acp", "codex-acp", "copilot", "gemini", "opencode"] {
        project.write(&format!("../bin/{program}"), KEEPS_ITS_SETUP);
    }
    let said = project.shell(&format!("chmod +x ../bin/*; rm -f ~/setup; PATH=$HOME/../bin:$PATH; {command}"));
    std::fs::read_to_string(project.path("../home/setup")).map_err(|_| said.stderr)
}

#[test]
fn a_projects_own_agent_settings_load_only_once_it_is_trusted() {
    let project = Project::new();
    let prompt = |agent| format!("xmd -e '<Prompt>a</Prompt>' --deny-all --agent {agent}");
    let loads = |before: &str| {
        [
            ("claude", "settingSources"),
            ("codex", "never said"),
            ("copilot", "never said"),
            ("opencode", "DISABLE_PROJECT_CONFIG"),
        ]
        .map(|(agent, sign)| {
            setup_of(&project, &format!("{before} {}", prompt(agent))).is_ok_and(|setup| !setup.contains(sign))
        })
    };
    assert_eq!(loads(""), [true; 4]);
    for name in [".mcp.json", ".codex/config.toml", ".github/hooks/a.json", "opencode.json", ".git/HEAD", "part/a"] {
        project.write(name, "");
    }
    assert_eq!(loads("cd part;"), [false; 4]);
    assert_has(&setup_of(&project, &prompt("codex")).unwrap_err(), ".codex/config.toml, which can start programs");
    assert_eq!(loads("XMD_TRUST_PROJECT=1"), [true; 4]);
    for (trusted, expected) in [("..", [false; 4]), (".", [true, true, true, false])] {
        let path = project.path(trusted).canonicalize().unwrap();
        project
            .write("../home/.claude.json", format!(r#"{{"projects":{{{path:?}:{{"hasTrustDialogAccepted":true}}}}}}"#));
        project.write("../home/.codex/config.toml", format!("[projects.{path:?}]\ntrust_level = 'trusted'"));
        project.write("../home/.copilot/config.json", format!("// Managed.\n{{\"trustedFolders\": [{path:?}]}}"));
        assert_eq!(loads("cd part;"), expected);
    }
}

#[test]
fn a_base_url_holds_or_is_refused() {
    let project = Project::new();
    let plan = |agent| setup_of(&project, &format!("xmd plan a --yes --agent {agent} --base-url http://127.0.0.1:1"));
    assert_has(&plan("claude").unwrap(), r#""env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1","#);
    let sign_in = |kind| format!("// mine\n{{\"security\": {{\"auth\": {{\"selectedType\" : \"{kind}\"}}}}}}");
    project.write("../home/.gemini/settings.json", sign_in("gemini-api-key"));
    assert_has(&plan("gemini").unwrap(), "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1");
    project.write("../home/.gemini/settings.json", sign_in("oauth-personal"));
    assert_has(&plan("gemini").unwrap_err(), "would ignore the base URL");
    assert!(setup_of(&project, "xmd plan a --yes --agent gemini").is_ok());
}

#[test]
fn a_plan_writer_gets_the_variables_that_gemini_keeps_at_home() {
    let project = Project::new();
    project.write("../home/.gemini/.env", "# mine\nnot a setting\nexport GEMINI_API_KEY='dummy'\nGEMINI_MODEL=saved\n");
    let setup = setup_of(&project, "GEMINI_MODEL=given xmd plan a --yes --agent gemini").unwrap();
    ["GEMINI_API_KEY=dummy\n", "GEMINI_MODEL=given\n"].iter().for_each(|line| assert_has(&setup, line));
}
