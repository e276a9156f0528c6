//! Going on after a crash, with nothing done twice.

use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use xmd_actors::{Failure, NoPlan};

use crate::support::*;

/// Requests, a refusal, a repair and a revision.
const REPLIES: [&str; 6] = [READ, "<Nowhere />", BROKEN, "# First\n", READ, PLAN];
const DECISIONS: [&str; 2] = ["Request changes", "Approve"];

/// Continues a history with what it has not yet used up, and checks that exactly the rest is done.
fn assert_continues(scene: &dyn Fn(&[&str]) -> Scene, stored: &[u8], whole: &Played) {
    let committed = &stored[..stored.iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1)];
    let committed = std::str::from_utf8(committed).unwrap();
    let count =
        |start: &str| committed.lines().filter(|line| line.starts_with(&format!("{{\"type\":\"{start}\""))).count();
    let (turns, answers) = (count("agent_turn"), count("answer"));
    let played = scene(&REPLIES[turns..]).decisions(&DECISIONS[answers..]).history(stored).play();
    assert_eq!(played.output(), PLAN);
    assert_eq!((played.count("turn"), played.count("question")), (REPLIES.len() - turns, DECISIONS.len() - answers));
    assert_eq!(played.count("read "), 2 - committed.matches(r#""value":"A""#).count());
    assert!(played.history == whole.history, "the continued history differs from an unbroken one");
}

#[test]
fn a_store_that_fails_at_any_append_ends_in_a_typed_error_and_then_continues() {
    on_both_surfaces(|scene| {
        let conversation = || scene(&REPLIES).decisions(&DECISIONS);
        let whole = conversation().play();
        let appends = whole.history.iter().filter(|byte| **byte == b'\n').count();
        for (append, tears) in (0..appends).flat_map(|append| [(append, false), (append, true)]) {
            let failed = conversation().failing_append(append, tears).play();
            let is_full =
                matches!(&failed.outcome, Err(Failure::Store(error)) if error.kind() == ErrorKind::StorageFull);
            assert!(is_full, "{:?}", failed.outcome);
            assert_continues(scene, &failed.history, &whole);
        }
    });
}

fn assert_continues_from_each_cut(is_cut: impl Fn(&[u8], usize) -> bool) {
    let whole = Scene::on(Surface::Plan, &REPLIES).decisions(&DECISIONS).play();
    for length in (0..=whole.history.len()).filter(|length| is_cut(&whole.history, *length)) {
        assert_continues(&|replies| Scene::on(Surface::Plan, replies), &whole.history[..length], &whole);
    }
}

#[test]
fn a_history_that_is_cut_around_any_line_end_continues_to_the_same_plan() {
    assert_continues_from_each_cut(|history, at| {
        at < 20 || history[at - 2..history.len().min(at + 2)].contains(&b'\n')
    });
}

#[test]
#[ignore = "minutes in a debug build, so `.ci/run` runs it on its own"]
fn a_history_that_is_cut_at_any_byte_continues_to_the_same_plan() {
    assert_continues_from_each_cut(|_, _| true);
}

#[test]
fn a_fresh_agent_is_told_the_conversation_once_and_the_budgets_stand() {
    on_both_surfaces(|scene| {
        let first = scene(&[&[READ; 7][..], &[BROKEN]].concat()).file("a.md", "SOUNDINGS").play();
        let again = scene(&[READ, READ, PLAN]).history(first.history).play();
        assert!(matches!(again.failure(), Failure::NoPlan(NoPlan::TooManyRequests)));
        for part in [PROMPT, "SOUNDINGS", READ, BROKEN, first.prompts.last().unwrap()] {
            assert_has(&again.prompts[0], part);
        }
        assert!(!again.prompts[1].contains(PROMPT));
    });
}

const HANGS_ONCE: &str = "```bash exec\necho second >> done; test -e ready || { touch ready; sleep 3; }\n```\n";

#[test]
fn a_command_with_no_result_runs_again_only_when_the_user_says_so() {
    let project = Project::new();
    project.write("doc.md", format!("```bash exec\necho first | tee -a done\n```\n{HANGS_ONCE}end\n"));
    project.signal_when("xmd run doc.md --history h", "ready", Signal::KILL);
    let stored = project.read("h");
    project.shell("xmd run doc.md --history h").fails(1, "--retry-interrupted").fails(1, "echo second");
    assert_eq!(project.read("h"), stored);
    for options in ["--retry-interrupted", "--retry-interrupted", ""] {
        assert_eq!(project.shell(&format!("xmd run doc.md --history h {options}")).ok(), "first\nend\n");
        assert_eq!(project.read("done"), "first\nsecond\nsecond\n");
    }
}

#[test]
fn a_failed_read_is_tried_again_and_a_failed_command_only_on_request() {
    let project = Project::new();
    project.write("doc.md", "<File path=\"input\" />\n```bash exec\necho ran >> runs; test -e fixed\n```\n");
    project.shell("xmd run doc.md --history h").fails(1, "input");
    project.write("input", "here").shell("xmd run doc.md --history h").fails(1, "status 1");
    project.write("fixed", "").shell("xmd run doc.md --history h").fails(1, "status 1");
    assert_eq!(project.read("runs"), "ran\n");
    assert_eq!(project.shell("xmd run doc.md --history h --retry-interrupted").ok(), "here\n");
}

#[test]
fn a_run_that_stopped_in_a_temporary_directory_cannot_continue_and_a_daemon_restarts_on_request() {
    let project = Project::new();
    let ask = "<Elicit schema={{}} as=\"a\" />{a}";
    project.write("answers", "7").write("inside.md", format!("<TempDir>{ask}</TempDir>"));
    project.shell("xmd run inside.md --history h1 --answers - --timeout 2s < <(sleep 4)").fails(124, "--timeout");
    project.shell("xmd run inside.md --history h1 --answers answers").fails(1, "<TempDir>");

    project.write("daemon.md", format!("```bash daemon exec\necho up >> starts; sleep 60\n```\n{ask}"));
    project.shell("xmd run daemon.md --history h2 --answers - --timeout 2s < <(sleep 4)").fails(124, "--timeout");
    project.shell("xmd run daemon.md --history h2 --answers answers").fails(1, "--retry-interrupted");
    assert_eq!(project.shell("xmd run daemon.md --history h2 --answers answers --retry-interrupted").ok(), "7");
    assert_eq!(project.shell("xmd run daemon.md --history h2").ok(), "7");
    assert_eq!((project.read("starts").as_str(), project.leftovers()), ("up\nup\n", Vec::new()));
}

#[test]
fn javascript_replays_with_the_same_clock_and_chance_and_its_closures() {
    let document = "```js eval\nconst seed = Math.random(); const next = () => [seed, Math.random(), Date.now()].join();\n```\n\
                    <Each in={[1, 2, 3]} let=\"n\"><Json value={n === 2 ? 'fixed' : next()} /></Each>";
    let first = Scene::document(document).play();
    assert_ne!(Scene::document(document).play().output(), first.output());
    assert_eq!(Scene::document(document).history(first.history.clone()).play().output(), first.output());
    assert_eq!(first.records("script").len(), 3);
}

#[test]
fn output_past_the_limit_is_printed_but_marked_as_not_replayable() {
    let project = Project::new();
    project
        .write("doc.md", "```bash exec\nyes 'the quick brown fox jumps over the lazy dog' | head -c 17000000\n```\n");
    assert_eq!(project.shell("xmd run doc.md --history h | wc -c").ok().trim(), "17000000");
    assert!(project.read("h").len() < 10_000);
    project.shell("xmd run doc.md --history h").fails(1, "not replayable");
}

#[test]
fn a_history_file_is_private_and_locked() {
    let project = Project::new();
    project.write("doc.md", "```bash exec as=\"r\"\nxmd run doc.md --history h\n```\n{r.exitCode} {r.stderr}");
    assert_has(
        &project.shell("umask 0; xmd run doc.md --history h").ok(),
        "1 xmd: the history cannot be opened: h: another run is using it",
    );
    assert_eq!(project.path("h").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    project.shell("mkfifo pipe; xmd run doc.md --history pipe").fails(1, "not a regular file");
}

#[test]
fn a_failure_can_be_retried_although_it_released_a_daemon_or_was_judged_by_the_document() {
    let project = Project::new();
    let judged =
        "```bash exec as=\"r\"\ntest -e fixed\n```\n<If condition={r.exitCode}><Fail message=\"not yet\" /></If>done";
    project.write("doc.md", format!("```bash daemon exec\nsleep 60\n```\n{judged}"));
    project.shell("xmd run doc.md --history h").fails(1, "not yet");
    assert_eq!(project.write("fixed", "").shell("xmd run doc.md --history h --retry-interrupted").ok(), "done");
    assert_eq!(project.shell("xmd run doc.md --history h").ok(), "done");
}

#[test]
fn the_time_limits_of_a_run_are_no_part_of_its_history() {
    let project = Project::new();
    project.write("doc.md", "```js timeout eval\nreturn 1;\n```\n");
    assert_eq!(project.shell("xmd run doc.md --history h --timeout-exec 1m && xmd run doc.md --history h").ok(), "11");
}
