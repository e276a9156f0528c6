//! `--json`, `--answer` and `xmd schema`.

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::support::{Project, Schema};

const EDIT: &str =
    "# Bump\n\n<File.Edit path=\"version\" old=\"1\" new=\"2\" />\n\n```sh exec\necho out; echo err >&2\n```\n";
const ASKING: &str = "```sh exec\ntouch started\n```\n\n\
                      <Elicit as=\"port\" schema={{type: \"integer\"}}>Which port?</Elicit>\nPort {port}.\n";

/// Every line, each of which must pass the schema. The last must give the exit status.
#[track_caller]
fn lines(project: &Project, command: &str) -> Vec<Json> {
    let (said, schema) = (project.shell(command), Schema::printed());
    let lines: Vec<Json> = said.stdout.lines().map(|line| schema.parse(line)).collect();
    let last = lines.last().unwrap_or_else(|| panic!("{said:?}"));
    assert_eq!((&last["type"], &last["status"]), (&json!("finished"), &json!(said.status)), "{said:?}");
    lines
}

fn types(lines: &[Json]) -> Vec<&str> {
    lines.iter().map(|line| line["type"].as_str().unwrap()).collect()
}

fn of_type<'a>(lines: &'a [Json], name: &str) -> Vec<&'a Json> {
    lines.iter().filter(|line| line["type"] == name).collect()
}

#[test]
fn planning_prints_its_phases_turns_and_review_and_content_only_if_verbose() {
    let project = Project::new();
    project.write("version", "1\n").script(&[r#"<File path="version" as="version" />"#, EDIT]);
    let printed = lines(&project, "xmd plan Bump --agent-script script.jsonl --yes --json");
    assert_eq!(types(&printed), ["phase", "turn", "phase", "phase", "turn", "phase", "phase", "review", "finished"]);
    assert_eq!(
        printed[2],
        json!({"type": "phase", "phase": "request", "count": 1, "text": "Information request 1 of 8"})
    );
    let review = &printed[7]["review"];
    assert_eq!((&review["draft"], &review["actions"][1]["line"]), (&json!(EDIT), &json!(5)));
    assert_eq!(review["preview"]["changes"][0]["after"], json!({"kind": "regular", "text": "2\n"}));
    assert_eq!((&printed[8]["plan"], &printed[8]["error"]), (&json!(EDIT), &Json::Null));
    assert_eq!(project.read("version"), "1\n");

    let printed = lines(&project, "xmd plan Bump --agent-script script.jsonl --yes --json --verbose --run");
    assert_eq!(of_type(&printed, "request")[0]["result"]["observations"][0], json!({"name": "File", "value": "1\n"}));
    assert_eq!(printed.last().unwrap()["plan"], EDIT);
    assert_eq!(printed.last().unwrap()["report"]["changes"][0]["path"], "version");
}

#[test]
fn each_step_has_an_id_and_the_line_of_its_action() {
    let project = Project::new();
    project.write("version", "1\n").write("plan.md", format!("{EDIT}\n<Note />\n"));
    project.write("Note.md", "\n\n<File path=\"note\">Bumped.</File>\n");
    let printed = lines(&project, "xmd run plan.md --json");
    let place = |line: &&Json| json!([line["step"]["id"], line["step"]["kind"], line["step"]["line"]]);
    for name in ["step_started", "step_ended"] {
        let steps: Json = of_type(&printed, name).iter().map(place).collect();
        assert_eq!(steps, json!([[1, "write", 3], [2, "command", 5], [3, "write", 9]]));
    }
    assert_eq!(of_type(&printed, "stderr"), [&json!({"type": "stderr", "text": "err\n"})]);
    assert!(of_type(&printed, "output").iter().any(|line| line["text"] == "out\n"));
    let changed = json!([{"path": "note", "change": "created"}, {"path": "version", "change": "modified"}]);
    assert_eq!(of_type(&printed, "changed")[0]["files"], changed);

    let checked: Json = serde_json::from_str(&project.shell("xmd check --actions --json plan.md").ok()).unwrap();
    let lines: Vec<_> = checked[0]["actions"].as_array().unwrap().iter().map(|action| &action["line"]).collect();
    assert_eq!((&checked[0]["file"], json!(lines)), (&json!("plan.md"), json!([3, 5, 9])));
}

#[test]
fn the_last_line_has_the_value_or_a_coded_error_whatever_the_ending() {
    let project = Project::new();
    project.write("value.md", "---\nreturns: { type: array }\n---\n<Return value={[1, \"a\"]} />\n");
    project.write("fails.md", "# Fail\n\n```sh exec\nexit 3\n```\n").script(&["# Plan\n"]);
    project.write("stop", "{\"decision\":\"Stop\"}\n").write("bad/xmd.toml", "\nyes = true\n");
    assert_eq!(lines(&project, "xmd run value.md --json").last().unwrap()["value"], json!([1, "a"]));

    let endings = [
        ("xmd run fails.md --json", 1, "document", json!(["fails.md", 3])),
        ("xmd fails.md --json --no-such-option", 2, "usage", json!([null, null])),
        ("xmd run fails.md --json -C nowhere", 2, "usage", json!([null, null])),
        ("xmd run missing.md --json", 1, "failed", json!([null, null])),
        (
            "xmd run -e Hello --json -C bad",
            2,
            "settings",
            json!([project.path("bad/xmd.toml").canonicalize().unwrap(), 2]),
        ),
        ("xmd run -e '```sh exec\nsleep 60\n```' --json --timeout 200ms", 124, "timed_out", json!([null, null])),
        ("xmd plan Go --agent-script script.jsonl --answers stop --json", 3, "stopped", json!([null, null])),
        ("xmd plan Go --agent openai --yes --json", 1, "agent_not_logged_in", json!([null, null])),
    ];
    for (command, status, code, place) in endings {
        let last = lines(&project, command).pop().unwrap();
        let error = &last["error"];
        assert_eq!(
            json!([last["status"], error["code"], [error["file"], error["line"]]]),
            json!([status, code, place]),
            "{command}"
        );
    }

    let waiting = "xmd run -e '```sh exec\ntouch started; sleep 60\n```' --json";
    let said = project.signal_when(waiting, "started", Signal::TERM);
    let last = Schema::printed().parse(said.stdout.lines().last().unwrap());
    assert_eq!((&last["status"], &last["error"]["code"]), (&json!(143), &json!("cancelled")));
    assert!(said.stdout.contains(r#"{"type":"step_ended""#), "{said:?}");
}

#[test]
fn an_error_names_no_flag_and_the_command_line_adds_the_one_that_helps() {
    let project = Project::new();
    project.write("slow.md", "```sh exec\ntouch started; sleep 60\n```\n");
    project.signal_when("xmd run slow.md --history kept", "started", Signal::TERM);
    let said = project.shell("xmd run slow.md --history kept --json").fails(1, "--retry-interrupted");
    let error = &Schema::printed().parse(said.stdout.lines().last().unwrap())["error"];
    assert_eq!(error["code"], "history_interrupted");
    assert!(!error["message"].as_str().unwrap().contains("--"), "{error}");
}

#[test]
fn a_question_is_printed_before_its_answer_is_awaited() {
    let project = Project::new();
    project.write("asks.md", ASKING);
    // The answer is sent only once the question has been read.
    let dialogue = r#"mkfifo answers; exec 3<>answers
        xmd run asks.md --json --answers - <&3 | while read -r line; do
          echo "$line"; if [[ $line == *'"type":"question"'* ]]; then echo 8080 >&3; fi
        done"#;
    let printed = lines(&project, dialogue);
    let asked = json!({"type": "question", "message": "Which port?", "schema": {"type": "integer"}, "name": "port"});
    assert_eq!(of_type(&printed, "question"), [&asked]);
    assert_eq!(of_type(&printed, "output").last().unwrap()["text"], "\nPort 8080.\n");
}

#[test]
fn a_run_that_is_sure_to_meet_a_question_with_no_answer_does_not_start() {
    let project = Project::new();
    project.write("asks.md", ASKING).write("Inner.md", ASKING).write("outer.md", "<Inner />\n");
    project.write("plans.md", "```sh exec\ntouch started\n```\n<Plan>Go</Plan>\n");
    for command in ["xmd run asks.md", "xmd run outer.md", "xmd run asks.md --yes", "xmd run plans.md"] {
        project.shell(command).fails(2, "--answer NAME=JSON");
        assert!(!project.path("started").exists(), "{command}");
    }
    project.shell("xmd run asks.md --answer port=http").fails(2, "is not JSON");
    project.shell("xmd run asks.md --answer 'port=\"http\"'").fails(1, "not allowed here");
    assert!(project.shell("xmd run outer.md --answer port=80").ok().contains("Port 80."));

    project.write("perhaps.md", format!("<If condition={{false}}>\n\n{ASKING}\n</If>\nDone.\n"));
    assert!(project.shell("xmd run perhaps.md").ok().contains("Done."));
}

#[test]
fn an_answer_that_no_question_takes_is_bad_usage() {
    let project = Project::new();
    project.write("doc.md", "<File path=\"made\">a</File><Elicit schema={{}} as=\"wipe\" />").write("yes", "true");
    project.shell("xmd doc.md --answer wpie=false --answers yes").fails(2, "--answer wpie: no question has that name");
    assert!(!project.path("made").exists());
    project.shell("xmd doc.md --answer wipe=false").ok();
}

#[test]
fn answers_on_standard_input_may_be_utf16() {
    let project = Project::new();
    let answers: Vec<u8> = "\u{feff}\"früh\"\r\n2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project
        .write("answers", answers)
        .write("doc.md", "<Elicit schema={{}} as=\"a\" /><Elicit schema={{}} as=\"b\" />{a} {b}");
    assert_eq!(project.shell("xmd doc.md --answers - < answers").ok(), "früh 2");
}
