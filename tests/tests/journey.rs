//! PI9: every way of installing xmd gives the same journey.
//!
//! `XMD_INSTALLS` lists the binaries, as `PATH` lists folders; `scripts/test-installs` makes them and sets it.
//! Without it, the debug build takes the journey alone.

#[path = "journey/rig.rs"]
mod rig;

use std::env;
use std::path::PathBuf;

use rig::{Outcome, Rig};
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Whatever stands between the user and the binary must leave all of this alone.
const PROMPT: &str = "Note the tides für morgen:  it's \"low\" at $HOME, * and \\n";
const TIDES: &str = "Low at six, Höhe 0.4 m\n";

const REQUEST: &str = r#"<Glob include={["*.txt"]} as="files" />
<File path="tides.txt" as="tides" />
<Syntax names={["Elicit"]} as="documentation" />"#;
const FORBIDDEN: &str = r#"<File path="made.txt">by a request</File>"#;
const BROKEN: &str = "# Note the tides\n\n<Nowhere />\n";
/// It writes a file, runs JavaScript and borrows the terminal. With no final line feed, an added one would show.
const PLAN: &str = r#"# Note the tides

<File path="note.txt">low at six</File>
```js eval
const high = 6 + 6;
```
```sh exec
stty sane </dev/tty
printf 'Which harbour? ' >/dev/tty
read -r harbour </dev/tty
echo "Harbour: $harbour"
```
High at {high}."#;

const CTRL_C: &str = "\x03";
const REVIEW: &str = "Approve";
/// The flags for the defaults of the command line, and for those of a bare job.
const DEFAULTS: [&[&str]; 2] = [&[], &["--no-search", "--no-briefing"]];
const PLAINLY: &str = r#"exec "$@""#;

type Journey = Vec<(&'static str, Outcome)>;

#[test]
fn pi09_every_install_gives_the_same_journey_on_both_surfaces() {
    let (installs, root) = (installs(), TempDir::new().unwrap());
    let surfaces = [["plan", PROMPT], ["run", "embedded.md"]];
    for surface in surfaces.iter().flat_map(|surface| DEFAULTS.map(|flags| [surface, flags].concat())) {
        let mut first = None;
        for binary in &installs {
            println!("xmd {surface:?} from {}", binary.display());
            let rig = Rig::new(binary, root.path());
            let mut journey = plan_and_replay(&rig, &surface);
            journey.extend(run(&rig));
            journey.extend(interrupt_and_continue(&Rig::new(binary, root.path()), &surface));
            match &first {
                Some(first) => assert_same(first, &journey),
                None => first = Some(journey),
            }
        }
    }
}

fn installs() -> Vec<PathBuf> {
    let debug_build = || vec![env::current_exe().unwrap().ancestors().nth(2).unwrap().join("xmd")];
    let installs = env::var_os("XMD_INSTALLS").map_or_else(debug_build, |list| env::split_paths(&list).collect());
    for binary in &installs {
        assert!(binary.is_absolute() && binary.is_file(), "there is no xmd at {}", binary.display());
    }
    installs
}

/// Lays out the workspace, and gives the arguments that plan in it.
fn prepare<'a>(rig: &Rig, surface: &[&'a str]) -> Vec<&'a str> {
    rig.write("tides.txt", TIDES);
    rig.write("embedded.md", &format!("<Plan>{PROMPT}</Plan>"));
    [surface, &["--history", "../history"]].concat()
}

fn plan_and_replay(rig: &Rig, surface: &[&str]) -> Journey {
    let arguments = prepare(rig, surface);
    let planning = rig.start(PLAINLY, &arguments, &[REQUEST, FORBIDDEN, BROKEN, PLAN]);
    let planned = planning.once_shown(REVIEW).press("a\r").end();
    assert_eq!((planned.status.code(), &*planned.stdout, planned.agents_started), (Some(0), PLAN, 1));
    assert_eq!((rig.read("made.txt"), rig.read("note.txt")), (None, None), "planning wrote a file");

    let [first, answered, refused, repair] = &planned.prompts[..] else { panic!("{:#?}", planned.prompts) };
    let (result, refusal) = (finding(answered), &finding(refused)["refusal"]);
    assert!(first.contains(PROMPT) && first.contains("<Elicit"), "{first}");
    assert_eq!(result["observations"][0], json!({"name": "Glob", "value": ["tides.txt"]}));
    assert_eq!(result["observations"][1], json!({"name": "File", "value": TIDES}));
    let documentation = result["observations"][2]["value"].as_str().unwrap();
    let embedded = include_str!("../../runtime/src/catalog/docs/elicit.md").trim();
    assert!(documentation.contains(embedded), "{documentation}");
    assert_eq!(refusal["kind"], "unauthorized");
    assert!(repair.contains("unknown component `<Nowhere>`"), "{repair}");

    let turns = [REQUEST, FORBIDDEN, BROKEN, PLAN].map(Value::from);
    assert_eq!(recorded(&planned, "agent_turn", "result"), turns);
    assert_eq!(recorded(&planned, "plan_information", "result"), [result, Value::Null]);
    assert_eq!(recorded(&planned, "plan_information", "refusal"), [Value::Null, refusal.clone()]);
    assert_eq!(recorded(&planned, "answer", "result"), [json!({"value": {"decision": "Approve"}})]);

    rig.write("tides.txt", "changed");
    let replayed = rig.start(PLAINLY, &arguments, &[]).end();
    assert_eq!((replayed.status.code(), &*replayed.stdout, replayed.agents_started), (Some(0), PLAN, 0));
    assert_eq!(replayed.records, planned.records);
    vec![("planning", planned), ("replaying", replayed)]
}

/// Runs the approved Plan, from standard input and from an inherited descriptor as in `xmd run <(…)`.
fn run(rig: &Rig) -> Journey {
    rig.write("approved.md", PLAN);
    let running = rig.start(r#"exec "$@" <approved.md"#, &["run", "-"], &[]);
    let ran = running.once_shown("Which harbour?").press("Kiel\r").end();
    assert_eq!((ran.status.code(), &*ran.stdout), (Some(0), "# Note the tides\n\n\nHarbour: Kiel\nHigh at 12."));
    assert_eq!(rig.read("note.txt").unwrap(), "low at six");

    let running = rig.start(r#"exec "$@" 3<approved.md"#, &["run", "/dev/fd/3"], &[]);
    let cut_short = running.once_shown("Which harbour?").press(CTRL_C).end();
    assert_eq!((cut_short.status.code(), &*cut_short.stdout), (Some(130), "# Note the tides\n\n\n"));
    vec![("running", ran), ("Ctrl-C at a lent terminal", cut_short)]
}

/// Each command continues the history of the one before.
fn interrupt_and_continue(rig: &Rig, surface: &[&str]) -> Journey {
    let arguments = prepare(rig, surface);
    let interrupted = rig.start(PLAINLY, &arguments, &[REQUEST]).once_prompted(2).press(CTRL_C).end();
    assert_eq!((interrupted.status.code(), &*interrupted.stdout), (Some(130), ""));
    assert_eq!(recorded(&interrupted, "agent_turn", "result"), [REQUEST]);

    rig.write("tides.txt", "changed");
    let terminated = rig.start(PLAINLY, &arguments, &[]).once_prompted(1).signal(Signal::TERM).end();
    assert_eq!((terminated.status.code(), &*terminated.stdout), (Some(143), ""));
    assert_eq!(terminated.records, interrupted.records);

    // As under `nohup`, which xmd can tell only on Linux.
    let mut continuing = rig.start(r#"trap '' HUP; exec "$@""#, &arguments, &[PLAN]).once_shown(REVIEW);
    if cfg!(target_os = "linux") {
        continuing = continuing.signal(Signal::HUP);
    }
    let stopped = continuing.press("s\r").end();
    assert_eq!((stopped.status.code(), &*stopped.stdout), (Some(3), ""));
    let [prompt] = &stopped.prompts[..] else { panic!("{:#?}", stopped.prompts) };
    assert!(prompt.contains(PROMPT) && prompt.contains(TIDES.trim()), "{prompt}");
    vec![("Ctrl-C in a turn", interrupted), ("SIGTERM", terminated), ("continuing to a Stop", stopped)]
}

/// The result or refusal that a prompt holds on a line of its own.
fn finding(prompt: &str) -> Value {
    prompt.lines().find_map(|line| serde_json::from_str(line).ok().filter(Value::is_object)).expect(prompt)
}

fn recorded(outcome: &Outcome, kind: &str, field: &str) -> Vec<Value> {
    outcome.records.iter().filter(|record| record["type"] == kind).map(|record| record[field].clone()).collect()
}

/// The status and the output have been held to their expected values, in full.
fn assert_same(expected: &Journey, actual: &Journey) {
    for ((step, expected), (_, actual)) in expected.iter().zip(actual) {
        assert_eq!(actual.prompts, expected.prompts, "{step}: the prompts differ from the first install's");
        assert_eq!(actual.records, expected.records, "{step}: the records differ from the first install's");
    }
}
