//! `xmd serve`, spoken to in raw JSON-RPC.

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::sandbox::has_sandbox;
use crate::support::peer::{Peer, until};
use crate::support::{Project, assert_has, token};

const EDIT: &str = "# Bump\n\n<File.Edit path=\"version\" old=\"1\" new=\"2\" />\n";
const ASKING: &str = "---\nreturns: { type: integer }\n---\n\
                      <Elicit as=\"port\" schema={{type: \"integer\"}}>Which port?</Elicit><Return value={port} />";
/// It prints more than any pipe holds, and never ends.
const FLOOD: &str = "```sh exec\necho $$ > pid.tmp; mv pid.tmp pid; exec yes\n```\n";

fn code(response: &Json) -> &Json {
    &response["error"]["data"]["code"]
}

#[test]
fn a_client_is_the_agent_and_the_reviewer_and_then_previews_runs_and_undoes() {
    let project = Project::new();
    project.write("repo/version", "1\n");
    let mut peer = Peer::of(&project);
    let turn = peer.call("plan", json!({"cwd": "repo", "prompt": "Bump", "handles": ["turn", "review"]}));
    assert_eq!((&turn["method"], &turn["params"]["job"]), (&json!("turn"), &json!("call")));
    peer.answer(&turn, json!({"text": "<File path=\"version\" as=\"version\" />"}));
    let turn = peer.next();
    assert_has(turn["params"]["prompt"].as_str().unwrap(), r#"{"name":"File","value":"1\n"}"#);
    peer.answer(&turn, json!({"text": "# Nothing\n", "usage": {"input_tokens": 3, "output_tokens": 4}}));
    let review = peer.next();
    peer.answer(&review, json!({"decision": "Request changes", "feedback": "Do bump it."}));
    let turn = peer.next();
    assert_has(turn["params"]["prompt"].as_str().unwrap(), "Do bump it.");
    peer.answer(&turn, json!({"text": "# Still nothing\n"}));
    let review = peer.next();
    peer.answer(&review, json!({"decision": "Edit", "draft": EDIT}));
    let review = peer.next();
    assert_eq!(review["params"]["review"]["preview"]["changes"][0]["after"]["text"], "2\n");
    peer.answer(&review, json!({"decision": "Approve"}));
    assert_eq!(peer.next()["result"]["plan"], EDIT);

    let document = json!({"cwd": "repo", "document": EDIT});
    assert_eq!(peer.call("check", document.clone())["result"]["actions"][0]["kind"], "edit");
    assert_has(peer.call("preview", document)["result"]["patch"].as_str().unwrap(), "-1\n+2\n");
    assert_eq!(project.read("repo/version"), "1\n");
    let ran = peer.call("run", json!({"cwd": "repo", "document": EDIT, "options": {"checkpoint": true}}));
    assert_eq!(ran["result"]["changes"], json!([{"path": "version", "change": "modified"}]));

    project.write("repo/version", "3\n");
    let refused = peer.call("undo", json!({"cwd": "repo"}));
    assert_eq!(code(&refused), "later_work");
    assert!(!refused["error"]["message"].as_str().unwrap().contains("--"), "{refused}");
    project.write("repo/version", "2\n");
    assert_eq!(code(&peer.call("undo", json!({"cwd": "repo", "options": {"checkpoint": 99}}))), "nothing_to_undo");
    for options in [json!({"checkpoint": null}), json!({"redo": true})] {
        assert_eq!(code(&peer.call("undo", json!({"cwd": "repo", "options": options}))), "nothing_to_undo");
    }
    peer.call("undo", json!({"cwd": "repo", "options": {"dry_run": true}}));
    assert_eq!(project.read("repo/version"), "2\n");
    let undone = peer.call("undo", json!({"cwd": "repo", "options": {"checkpoint": ran["result"]["checkpoint"]}}));
    assert_eq!((&undone["result"]["changes"], project.read("repo/version")), (&ran["result"]["changes"], "1\n".into()));
    assert_eq!(code(&peer.call("undo", json!({"cwd": "repo"}))), "nothing_to_undo");
    assert_eq!(peer.call("log", json!({"cwd": "repo"}))["result"]["runs"][0]["undone"], true);
    peer.call("undo", json!({"cwd": "repo", "options": {"redo": true}}));
    assert_eq!(project.read("repo/version"), "2\n");
}

/// Has a Plan that deletes `notes` written, and gives the response to that decision on it.
fn decide(peer: &mut Peer, decision: Json) -> Json {
    let turn = peer.call("plan", json!({"cwd": ".", "prompt": "Tidy", "handles": ["turn", "review"]}));
    peer.answer(&turn, json!({"text": "# Tidy\n\n<File.Delete path=\"notes\" />\n"}));
    let review = peer.next();
    peer.answer(&review, decision);
    peer.next()
}

#[test]
fn a_client_drops_a_file_and_is_told_of_a_drop_that_cannot_be_made() {
    let project = Project::new();
    project.write("notes", "old\n");
    let mut peer = Peer::of(&project);
    let review = decide(&mut peer, json!({"decision": "Drop", "part": {"path": "other", "line": 1}}));
    assert_has(review["params"]["review"]["not_dropped"].as_str().unwrap(), "no diff of `other`");
    peer.answer(&review, json!({"decision": "Drop", "part": {"path": "notes"}}));
    let review = peer.next();
    let draft = &review["params"]["review"];
    assert_eq!((&draft["not_dropped"], &draft["preview"]["changes"]), (&Json::Null, &json!([])));
    assert_eq!(draft["revision"]["changes"][0]["after"]["text"], "old\n");
    peer.answer(&review, json!({"decision": "Approve"}));
    assert_eq!(
        peer.next()["result"]["plan"],
        "# Tidy\n\nSome changes were dropped in review, so the text above may say more than is done.\n"
    );
}

#[test]
fn one_file_or_hunk_is_dropped_from_elements_that_change_many() {
    let project = Project::new();
    let text = |first: &str, last: &str| format!("{first}\n{}{last}\n", "-\n".repeat(9));
    for path in ["src/a.txt", "src/[b].txt", "src/c.txt", "docs/d.md", "docs/e.md", "f.log", "g.log"] {
        project.write(path, text("low", "low"));
    }
    let draft = "# Raise\n\n<File.Move path=\"src\" to=\"lib\" />\n\n\
                 <File.Edit include={[\"**/*.txt\", \"docs/*\"]} old=\"low\" new=\"high\" all />\n\n\
                 <File.Move include={[\"*.log\"]} into=\"logs\" />\n";
    let mut peer = Peer::of(&project);
    let turn = peer.call("plan", json!({"cwd": ".", "prompt": "Raise", "handles": ["turn", "review"]}));
    peer.answer(&turn, json!({"text": draft}));
    let hunk = json!({"path": "lib/c.txt", "line": 11});
    for part in [json!({"path": "lib/[b].txt"}), hunk, json!({"path": "docs/d.md"}), json!({"path": "logs/f.log"})] {
        let review = peer.next();
        assert_eq!(review["params"]["review"]["diagnostics"], json!([]));
        peer.answer(&review, json!({"decision": "Drop", "part": part}));
    }
    let review = peer.next();
    peer.answer(&review, json!({"decision": "Approve"}));
    let plan = &peer.next()["result"]["plan"];
    assert_eq!(peer.call("run", json!({"cwd": ".", "document": plan}))["error"], Json::Null);
    let (kept, raised) = (text("low", "low"), text("high", "high"));
    let paths = ["lib/a.txt", "src/[b].txt", "lib/c.txt", "docs/d.md", "docs/e.md", "f.log", "logs/g.log"];
    let expected = [&*raised, &kept, &text("high", "low"), &kept, &raised, &kept, &kept];
    assert_eq!(paths.map(|path| project.read(path)), expected);
}

#[test]
fn a_run_spares_a_file_that_has_changed_since_its_plan_was_reviewed() {
    let project = Project::new();
    project.write("notes", "old\n");
    let mut peer = Peer::of(&project);
    let plan = &decide(&mut peer, json!({"decision": "Approve"}))["result"]["plan"];
    project.write("notes", "new work\n");
    let refused = peer.call("run", json!({"cwd": ".", "document": plan}));
    assert_eq!(refused["error"]["data"]["diagnostics"][0]["code"], "changed-since-approval");
    assert_eq!(project.read("notes"), "new work\n");
    peer.call("run", json!({"cwd": ".", "document": plan, "options": {"force": true}}));
    assert!(!project.path("notes").exists());
}

#[test]
fn an_approval_that_may_mean_something_else_approves_nothing() {
    let project = Project::new();
    project.write("notes", "old\n");
    let mut peer = Peer::of(&project);
    for decision in [json!({"decision": "Approve", "draft": "# Mine\n"}), json!(["Approve"]), json!("Approve")] {
        assert_eq!(code(&decide(&mut peer, decision)), "unanswered");
    }
}

#[test]
fn a_bad_option_is_named() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    for (options, named) in [(json!({"timeout": 0}), "options.timeout"), (json!({"include": ["nowhere"]}), "`include`")]
    {
        let refused = peer.call("run", json!({"cwd": ".", "document": "", "options": options}));
        assert_has(refused["error"]["message"].as_str().unwrap(), named);
    }
}

#[test]
fn a_failed_run_has_its_place_its_report_and_the_prompt_of_a_fix() {
    let project = Project::new();
    project.write("version", "1\n");
    let document = format!("{EDIT}\n```sh exec\necho broken; exit 3\n```\n");
    let options = json!({"undo_on_failure": true, "task": "Bump it", "name": "bump.md"});
    let failed = Peer::of(&project).call("run", json!({"cwd": ".", "document": document, "options": options}));
    let failure = &failed["error"]["data"];
    assert_eq!(json!([failure["code"], failure["file"], failure["line"]]), json!(["document", "bump.md", 5]));
    assert_eq!((&failure["report"]["undone"], project.read("version")), (&json!(true), "1\n".into()));
    assert_has(failure["report"]["not_undone"][0].as_str().unwrap(), "outside the project");
    ["Bump it", "broken", "an undo leaves"]
        .iter()
        .for_each(|part| assert_has(failure["fix_prompt"].as_str().unwrap(), part));
}

#[test]
fn a_rehearsal_fails_and_passes_with_the_real_diff_and_the_sandbox_holds() {
    if !has_sandbox() {
        return;
    }
    let project = Project::new();
    project.write("version", "1\n").write("../outside/kept", "");
    let mut peer = Peer::of(&project);
    let finding = &peer.call("doctor", json!({"cwd": "."}))["result"]["findings"][1];
    assert_eq!(json!([finding["topic"], finding["state"]]), json!(["sandbox", "ok"]));
    let mut run = |line: &str, options| {
        peer.call("run", json!({"cwd": ".", "document": format!("```sh exec\n{line}\n```\n"), "options": options}))
    };
    let failure = &run("echo 2 > version; exit 1", json!({"rehearse": true}))["error"]["data"];
    assert_eq!(failure["rehearsal"]["changes"][0]["after"]["text"], "2\n");
    assert_has(failure["fix_prompt"].as_str().unwrap(), "rehears");
    let passed = run("echo 3 > version", json!({"rehearse": true}));
    assert_eq!(passed["result"]["rehearsal"]["changes"][0]["after"]["text"], "3\n");
    assert_eq!(project.read("version"), "1\n");

    assert_eq!(code(&run("rm ../outside/kept", json!({"sandbox": true}))), "document");
    assert_eq!(code(&run("rm ../outside/kept", json!({"allow_write": ["../outside"]}))), "usage");
    assert!(project.path("../outside/kept").exists());
    run("rm ../outside/kept", json!({"sandbox": true, "allow_write": ["../outside"]}));
    assert!(!project.path("../outside/kept").exists());
}

#[test]
fn generated_text_only_reads_under_its_limits_and_the_gate() {
    let project = Project::new();
    project.write("notes", "low tide").write("key", token()).write("plain/xmd.toml", "search = false\n");
    let mut peer = Peer::of(&project);
    let mut evaluate =
        |cwd: &str, text: &str, options| peer.call("evaluate", json!({"cwd": cwd, "text": text, "options": options}));
    let (read, grep) = (r#"<File path="notes" />"#, r#"<Grep pattern="tide" include={["*"]} as="found" />"#);
    assert_eq!(evaluate(".", read, json!({}))["result"]["output"], "low tide");
    assert_eq!(code(&evaluate(".", read, json!({"max_bytes": 10}))), "refused_overflow");
    assert_eq!(code(&evaluate(".", r#"<File path="new">text</File>"#, json!({}))), "refused_unauthorized");
    assert_eq!(code(&evaluate(".", r#"<File path="key" />"#, json!({}))), "secret");
    assert_eq!(code(&evaluate("plain", grep, json!({}))), "refused_unauthorized");
    assert_eq!(evaluate(".", grep, json!({}))["result"]["observations"][0]["name"], "Grep");
}

#[test]
fn the_queue_and_the_tokens_of_a_job_and_of_all_jobs_can_be_capped() {
    let project = Project::new();
    let mut peer = Peer::started_by("exec xmd serve --jobs 1 --max-queued 0 --max-total-tokens 30", &project);
    let plan = |options| json!({"cwd": ".", "prompt": "Go", "handles": ["turn", "review"], "options": options});
    let request = json!({"text": "<Syntax />", "usage": {"input_tokens": 15, "output_tokens": 5}});
    for options in [json!({"max_tokens": 20}), json!({})] {
        let turn = peer.call("plan", plan(options));
        peer.request("another", "plan", plan(json!({})));
        assert_eq!(code(&peer.next()), "queue_full");
        peer.answer(&turn, request.clone());
        assert_eq!(code(&peer.next()), "token_cap");
    }
}

#[test]
fn a_bad_message_gets_an_error_and_harms_no_job() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    peer.request(7, "run", json!({"cwd": ".", "document": ASKING}));
    let question = peer.next();
    assert_eq!(question["params"]["question"]["name"], "port");

    let request =
        |method: &str, params: Json| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    let run = |options: Json| request("run", json!({"cwd": ".", "document": "", "options": options}));
    let cases: Vec<(Vec<u8>, i32, Json, &str)> = vec![
        ("{\"jsonrpc\":".into(), -32700, Json::Null, "one whole JSON"),
        (b"\"\xff\"".into(), -32700, Json::Null, "one whole JSON"),
        ("[".repeat(100_000).into(), -32700, Json::Null, "one whole JSON"),
        (run(json!({"task": "X"})).replace('X', "\\ud800").into(), -32700, json!(1), "one whole JSON"),
        ("7".into(), -32600, Json::Null, "must be an object"),
        ("[]".into(), -32600, Json::Null, "1 to 10000"),
        (json!(vec![1; 10_001]).to_string().into(), -32600, Json::Null, "1 to 10000"),
        ("{}".into(), -32600, Json::Null, "needs a `method`"),
        (r#"{"id":1,"method":"check"}"#.into(), -32600, json!(1), "`jsonrpc`"),
        (r#"{"jsonrpc":"2.0","id":[],"method":"check"}"#.into(), -32600, Json::Null, "`id`"),
        (run(json!({})).replace("\"id\":1", "\"id\":7").into(), -32600, Json::Null, "7 is in use"),
        (vec![b' '; (64 << 20) + 1], -32600, Json::Null, "64 MiB"),
        (run(json!({"task": "x".repeat(64 << 20)})).into(), -32600, json!(1), "64 MiB"),
        (request("dance", json!({})).into(), -32601, json!(1), "no method \"dance\""),
        (request("cancel", json!({"job": 8})).into(), -32602, json!(1), "no job 8"),
        (request("plan", json!({"cwd": "."})).into(), -32602, json!(1), "`prompt`"),
        (run(json!({"chekpoint": true})).into(), -32602, json!(1), "`chekpoint`"),
        (run(json!({"timeout_exec": -1})).into(), -32602, json!(1), "options.timeout_exec"),
        (request("check", json!({"cwd": "nowhere", "document": ""})).into(), 1, json!(1), "no such directory"),
        (request("plan", json!({"cwd": ".", "prompt": "Go", "handles": []})).into(), 1, json!(1), "nobody can review"),
    ];
    for (line, code, id, saying) in cases {
        peer.send_raw(line);
        let refusal = peer.next();
        assert_eq!((&refusal["error"]["code"], &refusal["id"]), (&json!(code), &id), "{refusal}");
        assert_has(refusal["error"]["message"].as_str().unwrap(), saying);
    }

    // As a Windows program might write it.
    peer.send_raw(format!("\r\n\u{feff}{}\r", json!({"jsonrpc": "2.0", "id": question["id"], "result": 80})));
    let ran = peer.next();
    assert_eq!((&ran["id"], &ran["result"]["value"]), (&json!(7), &json!(80)));
}

#[test]
fn no_notification_and_no_response_is_ever_answered() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    let write = json!({"cwd": ".", "document": "<File path=\"a\">x</File>"});
    let messages = json!([
        {"jsonrpc": "2.0", "method": "dance"},
        {"jsonrpc": "2.0", "method": "cancel", "params": {}},
        {"jsonrpc": "2.0", "method": "run", "params": write},
        {"jsonrpc": "2.0", "id": 99, "result": 1},
        {"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}},
    ]);
    messages.as_array().unwrap().iter().chain([&messages]).for_each(|message| peer.send_raw(message.to_string()));
    assert_eq!(peer.call("check", json!({"cwd": ".", "document": ""}))["id"], "call");
    peer.input = None;
    assert_eq!((peer.read(), project.path("a").exists()), (None, false));
}

#[test]
fn a_batch_is_answered_in_one_line_once_its_last_job_has_ended() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    let run = json!({"cwd": ".", "document": ASKING, "handles": ["question"]});
    let batch = json!([
        {"jsonrpc": "2.0", "id": "asks", "method": "run", "params": run},
        {"jsonrpc": "2.0", "id": "checks", "method": "check", "params": {"cwd": ".", "document": ""}},
        {"jsonrpc": "2.0", "method": "dance"},
        7,
    ]);
    peer.send_raw(batch.to_string());
    let question = peer.next();
    peer.send_raw(json!([{"jsonrpc": "2.0", "id": question["id"], "result": 80}]).to_string());
    let responses = peer.read_batch();
    let of = |id: Json| responses.iter().find(|response| response["id"] == id).unwrap();
    assert_eq!(responses.len(), 3);
    assert_eq!(of(json!("asks"))["result"]["value"], 80);
    assert_eq!(of(json!("checks"))["result"]["diagnostics"], json!([]));
    assert_eq!(of(Json::Null)["error"]["code"], -32600);
}

#[test]
fn an_answer_that_does_not_fit_ends_its_own_job() {
    let project = Project::new();
    project.script(&["# Plan\n"]);
    let mut peer = Peer::of(&project);
    let scripted = json!({"cwd": ".", "prompt": "Go", "options": {"agent_script": "script.jsonl"}});
    let cases = [
        ("run", json!({"cwd": ".", "document": ASKING}), json!("eighty"), "document"),
        (
            "run",
            json!({"cwd": ".", "document": ASKING}),
            (0..200).fold(json!(1), |inner, _| json!([inner])),
            "document",
        ),
        ("plan", scripted.clone(), json!({"decision": "Perhaps"}), "unanswered"),
        ("plan", scripted, json!({"decision": "Request changes", "feedback": " "}), "unanswered"),
        ("plan", json!({"cwd": ".", "prompt": "Go", "handles": ["turn", "review"]}), json!(5), "agent_failed"),
    ];
    for (method, params, answer, expected) in cases {
        let asked = peer.call(method, params);
        peer.answer(&asked, answer);
        assert_eq!(code(&peer.next()), expected);
    }
}

#[test]
fn a_cancelled_job_answers_once_it_is_torn_down_and_a_late_answer_is_no_fault() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    let daemon = "```sh daemon exec\necho $$ > pid.tmp; mv pid.tmp pid; exec sleep 600\n```\n";
    let document = format!("{daemon}<Elicit as=\"go\" schema={{{{}}}}>Go?</Elicit>");
    let question = peer.call("run", json!({"cwd": ".", "document": document}));
    until(|| project.path("pid").exists());
    peer.send_raw(r#"{"jsonrpc":"2.0","method":"cancel","params":{"job":"call"}}"#);
    assert_eq!(code(&peer.next()), "cancelled");
    assert!(!project.is_alive("pid"));
    peer.answer(&question, json!(true));
    assert_eq!(peer.call("check", json!({"cwd": ".", "document": ""}))["result"]["diagnostics"], json!([]));
}

#[test]
fn a_slow_reader_slows_its_run_and_loses_nothing() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    peer.request(1, "run", json!({"cwd": ".", "document": "```sh exec\nseq 3000000; touch done\n```\n"}));
    peer.request(2, "run", json!({"cwd": ".", "document": "```sh exec\nsleep 2; touch later\n```\n"}));
    until(|| project.path("later").exists());
    assert!(!project.path("done").exists());

    let messages = std::iter::from_fn(|| peer.read()).take_while(|message| message["id"] != 1);
    let text = |message: Json| message["params"]["event"]["text"].as_str().map(str::to_owned);
    let output: String = messages.filter(|message| message["params"]["job"] == 1).filter_map(text).collect();
    assert!(output.lines().eq((1..=3_000_000).map(|number| number.to_string())));
}

#[test]
fn however_the_client_goes_every_job_is_torn_down_although_it_had_stopped_reading() {
    type Going = fn(&mut Peer);
    let ways: [(Going, i32); 3] =
        [(|peer| peer.input = None, 0), (|peer| peer.output = None, 141), (|peer| peer.signal(Signal::TERM), 143)];
    for (go, status) in ways {
        let project = Project::new();
        let mut peer = Peer::of(&project);
        peer.request(1, "run", json!({"cwd": ".", "document": FLOOD}));
        until(|| project.path("pid").exists());
        go(&mut peer);
        assert_eq!(peer.status(), Some(status));
        assert!(!project.is_alive("pid"));
        assert_eq!(project.leftovers(), [] as [std::path::PathBuf; 0]);
    }
}

#[test]
fn a_client_that_does_not_read_can_still_cancel_and_one_that_reads_hears_of_each_ending() {
    let project = Project::new();
    let mut peer = Peer::of(&project);
    peer.request(1, "run", json!({"cwd": ".", "document": FLOOD}));
    peer.request(2, "run", json!({"cwd": ".", "document": "```sh exec\nsleep 600\n```\n"}));
    until(|| project.path("pid").exists());
    peer.request(3, "cancel", json!({"job": 1}));
    until(|| !project.is_alive("pid"));

    let mut responses = vec![peer.next(), peer.next()];
    peer.input = None;
    responses.push(peer.next());
    responses.sort_by_key(|response| response["id"].as_i64());
    assert_eq!(responses.iter().map(code).cloned().collect::<Json>(), json!(["cancelled", "cancelled", null]));
    assert_eq!((peer.read(), peer.status()), (None, Some(0)));
}
