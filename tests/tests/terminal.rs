//! The built command at a pseudo-terminal: review, questions and commands that need the terminal.

#[path = "terminal/journey.rs"]
mod journey;
#[path = "terminal/review.rs"]
mod review;
#[path = "terminal/rounds.rs"]
mod rounds;
#[path = "terminal/session.rs"]
mod session;
#[path = "terminal/tutorial.rs"]
mod tutorial;

use std::fs;

use regex::Regex;
use session::Project;

const PLAN: &str = "xmd plan 'Greet the world' --agent-script agent.jsonl";
/// It has no final line feed, so an added one would show.
const DRAFT: &str = "# Greet\n\nWrite the greeting.\n\n<File path=\"hello.txt\">Héllo</File>";
const DOWN: &str = "\x1b[B";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

fn with_editor() -> String {
    format!("export EDITOR='sh editor.sh'; {PLAN}")
}

fn is_empty(project: &Project, directory: &str) -> bool {
    fs::read_dir(project.path(directory)).unwrap().next().is_none()
}

#[test]
fn approval_sends_the_exact_bytes_down_the_pipe_and_runs_nothing() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(PLAN);
    let screen = session.decide("a\r");
    assert!(screen.contains("│ Write the greeting.\n"), "{screen}");
    assert!(screen.contains("── new hello.txt  +1 ─") && screen.contains("  1 + Héllo\n"), "{screen}");
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str()), (0, DRAFT));
    assert!(!project.path("hello.txt").exists());
}

#[test]
fn review_works_while_no_standard_stream_is_the_terminal() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("{PLAN} </dev/null 2>progress.txt"));
    session.decide(&format!("{DOWN}\r"));
    assert_eq!(session.end().stdout, DRAFT);
    let progress = project.read("progress.txt");
    assert!(!progress.is_empty() && !progress.contains(['\x1b', '\r']) && !progress.contains("greeting"), "{progress}");
}

#[test]
fn an_approved_plan_runs_at_the_other_end_of_a_pipeline() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("{PLAN} | xmd run -"));
    session.decide("a\r");
    assert_eq!(session.end().status, 0);
    assert_eq!(project.read("hello.txt"), "Héllo");
}

#[test]
fn a_revision_is_shown_with_its_diff() {
    let revised = DRAFT.replace("Héllo", "Héllo, friend");
    let project = Project::replying(&[DRAFT, &revised]);
    let mut session = project.start(&format!("{PLAN} --journal journal.jsonl"));
    session.decide("r\r");
    session.answer("What should change?", "  \r");
    session.decide("r\r");
    session.answer("What should change?", "Be warmer\r");
    session.see("Draft 2");
    let screen = session.decide("a\r");
    assert!(screen.contains("── differs hello.txt  +1 -1") && screen.contains("  1 - Héllo\n"), "{screen}");
    assert_eq!(session.end().stdout, revised);
    assert!(project.read("journal.jsonl").contains("Be warmer"));
}

#[test]
fn stop_ends_with_no_plan() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(PLAN);
    session.decide("s\r");
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str()), (3, ""));
}

#[test]
fn neither_early_typing_nor_a_bare_enter_approves() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("read go; {PLAN}"));
    session.press("go\ra\r");
    session.decide("\r\rs\r");
    assert_eq!(session.end().status, 3);
}

#[test]
fn ctrl_c_ends_a_review_at_the_choices_and_at_the_feedback() {
    for at_the_feedback in [false, true] {
        let project = Project::replying(&[DRAFT]);
        let mut session = project.start(PLAN);
        session.decide(if at_the_feedback { "r\rhalf a thought" } else { "" });
        session.answer(if at_the_feedback { "half a thought" } else { "" }, CTRL_C);
        let ending = session.end();
        assert_eq!((ending.status, ending.stdout.as_str()), (130, ""));
    }
}

#[test]
fn end_of_input_is_no_approval() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(PLAN);
    session.decide(&format!("a{CTRL_D}"));
    session.see("input ended");
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str()), (1, ""));
}

#[test]
fn a_hang_up_ends_the_review_even_where_its_signal_never_comes() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("trap '' HUP; {PLAN}"));
    session.decide("a");
    session.see("❯ a");
    assert_eq!(session.hang_up(), "");
}

#[test]
fn a_timeout_during_review_puts_the_terminal_back() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("{PLAN} --timeout 3s"));
    session.decide("");
    assert_eq!(session.end().status, 124);
}

#[test]
fn escape_sequences_in_a_draft_are_shown_and_delivered_but_never_obeyed() {
    let draft = "# Greet\n\nA\x1b]0;title\x07 \u{202e}line\n";
    let project = Project::replying(&[draft]);
    let mut session = project.start(PLAN);
    assert!(session.decide("a\r").contains(r"A\u{1b}]0;title\u{7} \u{202e}line"));
    let ending = session.end();
    assert!(!ending.raw.contains("\x1b]") && !ending.raw.contains('\u{202e}'));
    assert_eq!(ending.stdout, draft);
}

#[test]
fn an_edit_is_reviewed_and_costs_no_turn() {
    // The agent has one reply, so a second turn would fail.
    let editor = "printf 'Add what? '; read line; printf '\\n%s\\n' \"$line\" >>\"$1\"";
    let project = Project::replying(&[DRAFT]).with("editor.sh", editor);
    let mut session = project.start(&with_editor());
    session.decide("e\r");
    session.answer("Add what? ", "My own words.\r");
    assert!(session.decide("a\r").contains("│ My own words.\n"));
    assert_eq!(session.end().stdout, format!("{DRAFT}\nMy own words.\n"));
    assert!(is_empty(&project, "tmp"));
}

#[test]
fn a_broken_edit_cannot_be_approved() {
    let project = Project::replying(&[DRAFT]).with("editor.sh", "printf '# Greet\\n\\n<Fiel />\\n' >\"$1\"");
    let mut session = project.start(&with_editor());
    session.decide("e\r");
    session.see("Problems · 1 error");
    let screen = session.decide("a\rs\r");
    assert!(screen.contains("<Fiel />") && screen.contains("cannot be approved"), "{screen}");
    assert!(!screen.contains("Approve"), "{screen}");
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str()), (3, ""));
}

#[test]
fn an_edit_that_holds_a_secret_is_gated() {
    let secret = ["ghp", "k3JxQ9vLm2Zr8TbW5nYc7HdF4sGa6PeU1oRi"].join("_");
    let project = Project::replying(&[DRAFT]).with("editor.sh", &format!("echo ' {secret}' >>\"$1\""));
    let mut session = project.start(&format!("{} --journal journal.jsonl", with_editor()));
    session.decide("e\r");
    session.see("secret");
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str()), (1, ""));
    assert!(!ending.raw.contains(&secret) && !project.read("journal.jsonl").contains(&secret));
    assert!(is_empty(&project, "tmp"));
}

#[test]
fn an_editor_that_fails_or_changes_nothing_returns_to_the_choices() {
    for (editor, said) in [("true", "Nothing was changed"), ("false", "editor failed"), ("./none", "Could not start")] {
        let project = Project::replying(&[DRAFT]);
        let mut session = project.start(&format!("export VISUAL={editor} EDITOR=unused; {PLAN}"));
        session.decide("e\r");
        session.see(said);
        session.decide("a\r");
        assert_eq!(session.end().stdout, DRAFT);
    }
}

#[test]
fn a_signal_ends_an_open_editor_and_keeps_what_it_saved() {
    let editor = "stty raw -echo; echo $$ >editor.pid; echo '# Mine' >\"$1\"; kill -TERM $PPID; exec sleep 600";
    let project = Project::replying(&[DRAFT]).with("editor.sh", editor);
    let mut session = project.start(&with_editor());
    session.decide("e\r");
    session.see("Your edit is kept in ");
    assert_eq!(fs::read_to_string(session.see("plan.md")).unwrap(), "# Mine\n");
    assert_eq!(session.end().status, 143);
    let editor = rustix::process::Pid::from_raw(project.read("editor.pid").trim().parse().unwrap()).unwrap();
    assert!(rustix::process::test_kill_process(editor).is_err());
}

#[test]
fn no_color_takes_the_colour_away_and_a_dumb_terminal_gets_no_escapes_at_all() {
    let raw = |setting: &str| {
        let project = Project::replying(&[DRAFT]);
        let mut session = project.start(&format!("export {setting}; {PLAN} | xmd run - >/dev/tty"));
        session.decide("a\r");
        let ending = session.end();
        assert_eq!(ending.status, 0);
        ending.raw
    };
    let colour = Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    assert!(colour.is_match(&raw("TERM=xterm")));
    assert!(!colour.is_match(&raw("NO_COLOR=1")));
    assert!(!raw("TERM=dumb").contains('\x1b'));
}

const FORM: &str = r#"<Elicit as="ship" schema={{type: "object", required: ["name", "crew", "kind", "armed"], properties: {
  name: {type: "string", title: "Name of the ship"},
  crew: {type: "integer", minimum: 1},
  kind: {enum: ["sloop", "ketch"]},
  armed: {type: "boolean", default: false}
}}}>Describe your ship.</Elicit>
{ship.name}, {ship.crew}, {ship.kind}, {ship.armed}
"#;

#[test]
fn a_form_is_asked_field_by_field_and_again_after_an_invalid_entry() {
    for (term, choice) in [("xterm", format!("{DOWN}{DOWN}\r")), ("dumb", "2\r".into())] {
        let project = Project::new().with("form.md", FORM);
        let mut session = project.start(&format!("export TERM={term}; xmd run - <form.md"));
        session.see("│ Describe your ship.");
        session.answer("Name of the ship", "Ægir\r");
        session.answer("crew", "0\r");
        session.answer("minimum of 1", "12\r");
        session.answer("ketch", &choice);
        session.answer("default: no", "\r");
        let ending = session.end();
        assert_eq!((ending.status, ending.stdout.trim()), (0, "Ægir, 12, ketch, false"));
    }
}

/// Like a password prompt, but careless: it leaves the echo off.
const PASSWORD: &str = r#"```sh exec
stty -echo </dev/tty
printf 'Password: ' >/dev/tty
read word </dev/tty
echo "got $word"
```
"#;

#[test]
fn a_command_that_reads_the_terminal_is_lent_it_and_a_question_can_follow() {
    let question =
        "<Elicit as=\"more\" schema={{type: \"object\", properties: {next: {type: \"string\"}}}} />\n{more.next}";
    let project = Project::new().with("doc.md", &format!("{PASSWORD}\n{question}\n"));
    let mut session = project.start("xmd run doc.md");
    session.answer("Password: ", "sesame\r");
    session.answer("? next", "onward\r");
    let ending = session.end();
    assert_eq!(ending.status, 0);
    assert!(ending.stdout.contains("got sesame") && ending.stdout.contains("onward"), "{}", ending.stdout);
    assert!(!ending.raw.contains("sesame"));
}

#[test]
fn ctrl_c_while_the_terminal_is_lent_ends_the_whole_run() {
    let rest = "<File path=\"after.txt\">ran on</File>\n";
    // With `as`, a failed command does not stop the run by itself.
    let project = Project::new().with("doc.md", &(PASSWORD.replace("exec", "exec as=\"result\"") + rest));
    let mut session = project.start("xmd run doc.md");
    session.answer("Password: ", CTRL_C);
    assert_eq!(session.end().status, 130);
    assert!(!project.path("after.txt").exists());
}

/// Asks for a permission in its first turn, and then waits for good.
const ASKING_AGENT: &str = r#"
reply() { read -r line; id=$(echo "$line" | sed 's/.*"id":\([^,}]*\).*/\1/'); echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$1}"; }
reply '{"protocolVersion":1}'
reply '{"sessionId":"s"}'
read -r line
echo '{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"sessionId":"s",'\
'"toolCall":{"toolCallId":"t","title":"Run make","kind":"execute"},'\
'"options":[{"optionId":"y","name":"Yes","kind":"allow_once"},{"optionId":"n","name":"No","kind":"reject_once"}]}}'
cat >/dev/null
"#;

#[test]
fn a_question_that_lapses_makes_way_for_the_next() {
    let document = "<PrintErrors><Prompt timeout=\"3s\">Build it.</Prompt></PrintErrors>\n\
                    <Elicit as=\"more\" schema={{type: \"object\", properties: {next: {type: \"string\"}}}} />{more.next}";
    let project = Project::new().with("doc.md", document).with("agent.sh", ASKING_AGENT);
    let mut session = project.start("xmd run doc.md --agent-command 'sh agent.sh'");
    session.see("Run make");
    session.answer("? next", "onward\r");
    let ending = session.end();
    assert!(ending.status == 0 && ending.stdout.ends_with("onward"), "{}", ending.stdout);
}
