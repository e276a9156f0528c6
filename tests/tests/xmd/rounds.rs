//! A task from round to round: `--continue`, `<Replan />`, `xmd ask`, and a conversation that stays open.

mod hosts;

use serde_json::{Value as Json, json};

use crate::support::*;

const RAISE: &str =
    "# Raise the tide\n\nMind the sandbank.\n\n<File.Edit path=\"tide.txt\" old=\"low\" new=\"high\" />\n";
const REPLACE: &str = "# Replace the tide\n\n<File path=\"tide.txt\">slack</File>\n";
const SOUND: &str =
    "# Sound the depth\n\n```sh exec\necho depth-$((6 * 7)); echo wind-$((3 * 3)) >&2\n```\n\n<Replan />\n";
const ANSWER: &str = "# Low tide\n\nAt six.\n";
const READ_TIDE: &str = r#"<File path="tide.txt" as="tide" />"#;
/// Only a prompt that has the rules holds this.
const RULES: &str = "The components of a Plan";

/// A project whose agent is a process that logs what it hears.
struct Harbour(Project);

impl Harbour {
    fn new() -> Self {
        let project = Project::new();
        let agent = repository().join("tests/tests/journey/agent.py");
        let [replies, log] = ["../replies.json", "../log.jsonl"].map(|name| project.path(name));
        let command = shell_words::join(["python3".as_ref(), &*agent, &replies, &log].map(|it| it.to_str().unwrap()));
        project.write("../home/.config/xmd/config.toml", format!("agent-command = {command:?}"));
        project.write("tide.txt", "low");
        Self(project)
    }

    /// Each new conversation starts with the first of these replies. The log starts anew.
    fn replying(&self, replies: &[&str]) -> &Project {
        self.0.write("../replies.json", json!(replies).to_string()).write("../log.jsonl", "")
    }

    fn logged(&self, member: &str) -> Vec<Json> {
        let events = self.0.read("../log.jsonl");
        events.lines().filter_map(|line| serde_json::from_str::<Json>(line).unwrap().get(member).cloned()).collect()
    }

    fn heard(&self) -> Vec<String> {
        self.logged("prompt").iter().map(|prompt| prompt.as_str().unwrap().to_owned()).collect()
    }

    /// For each agent that was started, whether it still runs.
    fn agents(&self) -> Vec<bool> {
        self.logged("pid").iter().map(|id| self.0.write("../pid", id.to_string()).is_alive("../pid")).collect()
    }
}

#[track_caller]
fn assert_has_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert_has(text, part));
}

#[test]
fn a_later_command_is_told_the_earlier_rounds_and_which_were_undone() {
    let harbour = Harbour::new();
    harbour.replying(&[RAISE]).shell("xmd plan 'Raise it' --run --yes").ok();
    let said = harbour.replying(&[PLAN]).shell("xmd plan --continue 'Note it too' --run --yes");
    assert_has(&said.stderr, "round 2 of \"Raise it\"");
    assert_has_all(&harbour.heard()[0], &["Raise it", RAISE, "modified tide.txt", "still in place", "Note it too"]);

    harbour.replying(&[PLAN]).shell("xmd undo --yes 1 && xmd plan --continue 'And the moon' --yes").ok();
    let heard = &harbour.heard()[0];
    let (first, second) = heard.split_once("### Round 2").unwrap();
    assert!(first.contains("have been undone") && !second.contains("have been undone"), "{heard}");
    assert_has_all(second, &["Note it too", "created tides.txt", "And the moon"]);
    assert!(!heard.contains("Other runs"), "{heard}");
    assert_has(&harbour.0.shell("xmd log").ok(), "Note it too");

    harbour.replying(&[PLAN]).shell("xmd -e '<File path=\"a\">a</File>' && xmd plan --continue Again --yes").ok();
    assert_has(&harbour.heard()[0], "Other runs have changed the files since");
}

#[test]
fn a_named_task_has_a_session_for_each_round_and_learns_of_a_run_by_another_command() {
    let harbour = Harbour::new();
    harbour.replying(&[RAISE]).shell("xmd plan 'Raise it' --session one --yes | xmd run -").ok();
    harbour.replying(&[PLAN]).shell("xmd plan 'Something else' --session other --yes").ok();
    harbour.replying(&[PLAN]).shell("xmd plan --continue 'Note it too' --session one --yes").ok();
    assert!(harbour.heard()[0].contains("modified tide.txt") && !harbour.heard()[0].contains("Something else"));
    harbour.replying(&[PLAN]).shell("xmd plan --continue 'And the moon' --session one.2 --yes").ok();
    assert_has_all(&harbour.heard()[0], &["Raise it", "Note it too", "No run of it is known"]);
    let listed = harbour.0.shell("xmd sessions").ok();
    assert!(listed.starts_with("one.3  approved") && listed.contains("  And the moon\n"), "{listed}");
    harbour.0.shell("xmd sessions remove one.3 one").fails(0, "3 sessions removed");
    assert_eq!(harbour.0.shell("xmd sessions | cut -d' ' -f1").ok(), "other\n");
    harbour.0.shell("xmd sessions remove --all; xmd plan --continue More --yes").fails(1, "nothing to continue");
}

#[test]
fn with_nothing_to_go_on_from_no_agent_is_started() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[RAISE]);
    project.shell("xmd plan --continue More --yes").fails(1, "no task is kept for this directory");
    project.shell("xmd plan --continue More --session one --yes").fails(1, "there is no session one");
    project.shell("xmd plan --run --yes").fails(2, "no terminal to ask for a Prompt at");
    project.shell("xmd plan 'Raise it' --run --yes --no-session; xmd plan --continue More --yes").fails(1, "no task");
    harbour.replying(&[PLAN]).shell("xmd plan 'Note it' --run --yes").ok();
    harbour.replying(&[]).shell("xmd plan --continue --yes").fails(2, "Say what should happen next");
    project.shell("xmd plan --continue ' ' --yes").fails(2, "blank");
    project.shell(&format!("xmd plan --continue {} --yes", token())).fails(1, "looks like a secret");
    assert_eq!(harbour.agents(), [] as [bool; 0]);
    harbour.replying(&[ANSWER]).shell("xmd plan --continue More --yes").ok();
    project.shell("for file in ~/.local/state/xmd/sessions/*/.unnamed/*; do echo '{' > $file; done").ok();
    project.shell("xmd plan --continue More --yes").fails(1, "rounds.json");
}

#[test]
fn a_file_that_has_changed_since_is_named_and_is_not_replaced_unread() {
    let harbour = Harbour::new();
    harbour.replying(&[RAISE]).shell("xmd plan 'Raise it' --run --yes").ok();
    let project = harbour.replying(&[REPLACE, READ_TIDE, REPLACE]).write("tide.txt", "mine");
    let said = project.shell("xmd plan --continue 'Replace it' --run --yes");
    assert_has(&said.stderr, "told to read again: tide.txt");
    let heard = harbour.heard();
    assert_has(&heard[0], "have changed since you last knew them");
    assert_has(&heard[1], "changed-since-read");
    assert_eq!((heard.len(), project.read("tide.txt")), (3, "slack".into()));
}

#[test]
fn a_replan_goes_on_in_the_same_conversation_which_ends_with_the_command() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[READ_TIDE, SOUND, RAISE]);
    project.shell("xmd plan 'Raise it' --run --yes").ok();
    let heard = harbour.heard();
    assert_has_all(&heard[2], &["depth-42", "wind-9", "8 information requests again"]);
    assert!(heard[0].contains(RULES) && !heard[2].contains(RULES) && !heard[2].contains(SOUND), "{}", heard[2]);
    assert_eq!((project.read("tide.txt"), harbour.agents(), project.leftovers()), ("high".into(), vec![false], vec![]));
}

#[test]
fn what_was_read_in_an_earlier_round_still_guards_its_file() {
    let harbour = Harbour::new();
    let meddle = "# Meddle\n\n```sh exec\nprintf mine > tide.txt\n```\n\n<Replan />\n";
    let project = harbour.replying(&[READ_TIDE, meddle, REPLACE, ANSWER]);
    assert_has(&project.shell("xmd plan 'Replace it' --run --yes").ok(), "At six.");
    assert_has(&harbour.heard()[3], "changed-since-read");
    assert_eq!(project.read("tide.txt"), "mine");
}

#[test]
fn a_replan_that_never_ends_is_stopped_and_can_be_continued() {
    let harbour = Harbour::new();
    for (options, rounds) in [("", 5), ("--attempts 2", 2)] {
        let line = format!("xmd plan 'Raise it' --run --yes {options}");
        harbour.replying(&[SOUND; 9]).shell(&line).fails(3, "xmd plan --continue");
        assert_eq!((harbour.heard().len(), harbour.agents()), (rounds, vec![false]));
    }
    harbour.replying(&[RAISE]).shell("xmd plan --continue --run --yes --attempts 1").ok();
    assert_has(&harbour.heard()[0], "depth-42");
    assert_eq!(harbour.0.read("tide.txt"), "high");
}

#[test]
fn outside_a_task_a_replan_ends_the_run_and_names_the_way_on() {
    let harbour = Harbour::new();
    let document = "<Elicit as=\"port\" schema={{type: \"string\"}} />\nPort: {port}\n\n\
                    <PrintErrors><Loop max={3}><Replan /></Loop></PrintErrors>\n<File path=\"late\">x</File>\n";
    let project = harbour.replying(&[RAISE]).write("ask.md", document);
    let said = project.shell("xmd run ask.md --answer 'port=\"Brest\"'");
    assert!(said.status == Some(0) && said.stderr.contains("`xmd plan --continue`"), "{said:?}");
    assert!(!project.path("late").exists());
    assert_eq!(project.shell("xmd plan --continue --yes").ok(), RAISE);
    assert_has(&harbour.heard()[0], "Port: Brest");
}

#[test]
fn a_plan_that_only_looks_is_not_held_to_the_check_command_whose_result_each_round_is_told() {
    if !crate::sandbox::has_sandbox() {
        return;
    }
    let harbour = Harbour::new();
    let project = harbour.replying(&[SOUND, RAISE]);
    project.shell("xmd plan 'Raise it' --run --yes --check 'echo tide-$(cat tide.txt); grep -q high tide.txt'").ok();
    assert_has_all(&harbour.heard()[1], &["depth-42", "tide-low"]);
    assert_eq!(project.read("tide.txt"), "high");
}

#[test]
fn a_step_after_a_replan_goes_back_for_repair() {
    let harbour = Harbour::new();
    let draft = format!("{SOUND}\n<File path=\"late\">x</File>\n");
    assert_eq!(harbour.replying(&[&draft, RAISE]).shell("xmd plan 'Raise it' --yes").ok(), RAISE);
    assert_has(&harbour.heard()[1], "after-replan");
}

#[test]
fn a_ninth_request_loses_no_feedback() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[&[RAISE][..], &[READ_TIDE; 9]].concat());
    project.write("../answers", json!({"decision": "Request changes", "feedback": "Wait for the flood."}).to_string());
    project.shell("xmd plan 'Raise it' --session one --answers ../answers").fails(3, "`xmd plan --continue`");
    assert_eq!(harbour.replying(&[RAISE]).shell("xmd plan --continue --yes").ok(), RAISE);
    assert_has_all(&harbour.heard()[0], &["Raise it", "Wait for the flood.", "ended with no Plan"]);
}

#[test]
fn a_question_is_answered_with_no_review_and_can_be_followed_up() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[READ_TIDE, RAISE, "# Low tide\n\n<File path=\"tide.txt\" />\n", ANSWER]);
    assert_eq!(project.shell("xmd ask 'When is low tide?' --session one").ok(), "At six.\n");
    assert!(harbour.heard()[2..].iter().all(|heard| heard.contains("not-an-answer")));
    assert_has(&project.shell("xmd sessions").ok(), "one  answered");
    project.shell("xmd sessions show").fails(1, "no session here has an approved Plan");

    let last = harbour.replying(&[ANSWER]).shell("echo Why? | xmd ask - --continue --json | tail -1").ok();
    assert_eq!(serde_json::from_str::<Json>(&last).unwrap()["answer"], "At six.");
    assert_has_all(&harbour.heard()[0], &["When is low tide?", "At six.", "Why?"]);
    harbour.replying(&[RAISE; 4]).shell("xmd ask 'Raise it'").fails(3, "not-an-answer");
    project.shell("xmd ask ' '").fails(2, "the question is blank");
    assert_eq!(project.read("tide.txt"), "low");
}

#[test]
fn a_fix_is_a_round_of_the_task_that_failed() {
    let harbour = Harbour::new();
    harbour.replying(&[RAISE]).shell("xmd plan 'Raise it' --run --yes").ok();
    let failing = "# Test\n\n```sh exec\necho aground-$((6 * 7)); exit 9\n```\n";
    harbour.replying(&[failing]).shell("xmd plan --continue 'Test it' --run --yes").fails(1, "status 9");
    harbour.replying(&[PLAN]).shell("xmd fix --run --yes && xmd undo --yes").ok();
    assert_has_all(&harbour.heard()[0], &["Raise it", "Test it", "aground-42", "removes the cause"]);
    assert_eq!((harbour.0.read("tide.txt"), harbour.0.path("tides.txt").exists()), ("high".into(), false));
}

#[test]
fn tasks_of_each_stored_form_can_be_continued() {
    for format in [1, 2] {
        let project = crate::undo::from_sample(format);
        project.script(&[PLAN]).shell("xmd plan --continue More --yes --agent-script script.jsonl -j ../journal").ok();
        assert_has_all(&project.read("../journal"), &["Note the tides", "The approved Plan", "More"]);
    }
    for sample in ["rounds.json", "rounds-with-ids.json"] {
        let harbour = Harbour::new();
        let sample = repository().join("fixtures/state").join(sample);
        harbour.replying(&[PLAN]).shell("xmd plan Begin --session one --yes").ok();
        harbour.0.shell(&format!("cp {sample:?} ~/.local/state/xmd/sessions/*/one/rounds.json")).ok();
        harbour.replying(&[PLAN]).shell("xmd plan --continue --yes").ok();
        assert_has_all(&harbour.heard()[0], &["When is low tide?", "At six.", "Wait for the flood.", "depth-42"]);
    }
}

#[test]
fn a_change_after_a_replan_that_may_run_is_not_shown_as_certain() {
    let project = Project::new();
    let plan = "<File path=\"a\">worse</File><If condition={true}><Replan /></If><File path=\"a\">good</File>";
    let preview: Json =
        serde_json::from_str(&project.write("p.md", plan).shell("xmd diff p.md --json").stdout).unwrap();
    assert_eq!(preview["changes"][0]["after"]["text"], "worse");
    assert_eq!(preview["unknown"][0]["reason"], "conditional");
}

#[test]
fn two_commands_that_continue_one_task_at_once_both_keep_their_rounds() {
    let project = Project::new();
    let plan = |name: &str, body: &str| {
        let draft = format!("# {name}\n\n<File path=\"{name}\">x</File>\n\n{body}");
        project.script(&[&draft]).shell(&format!("mv script.jsonl ../{name}")).ok();
        format!("xmd plan Make-{name} --yes --agent-script ../{name}")
    };
    project.shell(&format!("{} --session task", plan("first", ""))).ok();
    // The outer command has read the task before the inner one begins, and writes it after that has ended.
    let inner = format!("```sh exec\n{} --continue\n```\n", plan("inner", ""));
    project.shell(&format!("{} --continue --run --no-sandbox", plan("outer", &inner))).ok();
    project.shell(&format!("{} --continue -j ../journal", plan("last", ""))).ok();
    assert_has_all(&project.read("../journal"), &["### Round 3", "# first", "# outer", "created outer", "# inner"]);
}

#[test]
fn an_answer_may_quote_a_diff() {
    let harbour = Harbour::new();
    let answer = "Change this:\n\n```diff\n-low\n+high\n```\n";
    assert_eq!(harbour.replying(&[&format!("# How\n\n{answer}")]).shell("xmd ask 'What would I change?'").ok(), answer);
}

#[test]
fn feedback_that_no_plan_followed_reaches_the_next_round_with_its_draft() {
    let harbour = Harbour::new();
    let project = harbour.replying(&[RAISE, &token()]);
    project.write("../answers", r#"{"decision":"Request changes","feedback":"Keep it, but say why."}"#);
    project.shell("xmd plan Raise --session s --answers ../answers").fails(1, "secret");
    harbour.replying(&[RAISE]).shell("xmd plan --continue --session s --yes").ok();
    assert_has(&harbour.heard()[0], "Keep it, but say why.");
    assert_has(&harbour.heard()[0], "Mind the sandbank.");
}
