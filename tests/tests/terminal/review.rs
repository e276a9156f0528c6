//! The review's diffs, its pager, comments, and the editing of text.

use std::fs;
use std::path::Path;

use super::session::Project;
use super::{CTRL_C, CTRL_D, DRAFT, PLAN};

const CTRL_Z: &str = "\x1a";

fn long_draft() -> String {
    let steps: String = (3..=100).map(|line| format!("Step {line}.\n")).collect();
    format!("# Long\n\n{steps}\n<File.Edit path=\"a.txt\" old=\"low\" new=\"high\" />\n\n```sh exec\nmake\n```\n")
}

fn long_project() -> Project {
    Project::replying(&[&long_draft(), DRAFT]).with("a.txt", "The tide\nis low.\n")
}

/// As it stands in the journal.
fn in_json(feedback: &str) -> String {
    format!("\"feedback\":{}", serde_json::json!(feedback))
}

#[track_caller]
fn assert_switched_back(raw: &str) {
    for mode in ["1049", "2004"] {
        assert!(raw.rfind(&format!("\x1b[?{mode}h")) < raw.rfind(&format!("\x1b[?{mode}l")), "mode {mode} was left on");
    }
}

#[test]
fn a_long_review_is_paged_and_is_decided_only_under_its_summary() {
    let project = long_project();
    let mut session = project.start(&format!("{PLAN} </dev/null"));
    assert!(!session.page("a\r").contains("Step 99."));
    session.press("G");
    session.see("  2 - is low.");
    session.answer("  2 + is high.", "q");
    let outline = session.decide("v\r");
    assert!(outline.contains("  edited  a.txt  +1 -1\n") && outline.contains("run     make\n"), "{outline}");
    assert!(outline.contains("Summary: 1 file +1 -1 · 1 command\n\n? Your decision"), "{outline}");
    session.answer("is high.", "q");
    session.decide("a\r");
    let ending = session.end();
    assert_switched_back(&ending.raw);
    assert_eq!(ending.stdout, long_draft());
    assert_eq!(project.read("a.txt"), "The tide\nis low.\n");
}

#[test]
fn a_comment_is_quoted_with_its_lines_in_the_feedback() {
    let project = long_project();
    let mut session = project.start(&format!("{PLAN} --journal journal.jsonl"));
    session.page("jjjjvjcMerge these\r");
    session.answer("You, on lines 3-4 of the Plan: Merge these", "q");
    assert!(session.decide("r\r").contains("send your 1 comment"));
    session.answer("What should change?", "\r");
    session.see("Draft 2");
    session.decide(CTRL_C);
    session.end();
    let feedback = in_json("On lines 3-4 of the Plan:\n> Step 3.\n> Step 4.\n\nMerge these");
    assert!(project.read("journal.jsonl").contains(&feedback));
}

fn with_three_hunks() -> Project {
    let draft =
        "# Edit\n\n<File.Edit path=\"a.txt\" old=\"0 low\" new=\"0 high\" all />\n\n<File path=\"b.txt\">b</File>\n";
    Project::replying(&[draft, DRAFT]).with("a.txt", &levels(&[]))
}

fn levels(high: &[u32]) -> String {
    (1..=35).map(|line| format!("{line} {}\n", if high.contains(&line) { "high" } else { "low" })).collect()
}

#[test]
fn what_is_dropped_does_not_run_and_what_is_put_back_does() {
    let project = with_three_hunks();
    let mut session = project.start(&format!("{PLAN} --run"));
    session.page("/20 high\rx");
    session.see("Dropped the hunk at line 17 of a.txt");
    session.page("x");
    session.see("Dropped the hunk at line 27 of a.txt");
    session.page("z");
    session.see("Put back the hunk at line 27");
    session.page("/new b.txt\rX");
    session.see("Dropped the changes to b.txt");
    session.page("q");
    assert!(session.decide("a\r").contains("run this Plan now"));
    assert_eq!(session.end().status, 0);
    assert_eq!((project.read("a.txt"), project.path("b.txt").exists()), (levels(&[10, 30]), false));
}

#[test]
fn in_a_batch_the_review_after_a_drop_is_of_the_same_task() {
    let project = with_three_hunks();
    for name in ["east", "west"] {
        fs::create_dir(project.path(name)).unwrap();
        fs::write(project.path(name).join("a.txt"), levels(&[])).unwrap();
    }
    let mut session = project.start(&format!("{PLAN} --each east west --run"));
    for hunk in ["10", "20"] {
        session.page(&format!("/{hunk} high\rx"));
        session.see("Dropped the hunk");
        session.page("q");
        session.decide("a\r");
    }
    assert_eq!(session.end().status, 0);
    let mut results = [project.read("east/a.txt"), project.read("west/a.txt")];
    results.sort();
    assert_eq!(results, [levels(&[10, 30]), levels(&[20, 30])]);
}

#[test]
fn a_comment_outlasts_a_drop() {
    let project = with_three_hunks();
    let mut session = project.start(&format!("{PLAN} --journal journal.jsonl"));
    session.page("/30 high\rcToo high\r");
    session.answer("You: Too high", "/10 high\rx");
    session.see("Dropped the hunk");
    session.page("q");
    session.decide("r\r");
    session.answer("What should change?", "\r");
    session.answer("Draft 2", CTRL_C);
    session.end();
    assert!(
        project.read("journal.jsonl").contains(&in_json("On the change to a.txt, at line 30:\n> +30 high\n\nToo high"))
    );
}

#[test]
fn a_saved_plan_is_dropped_from_by_whole_lines_too() {
    let plan = "# Write\n\n<File path=\"a\">a</File>\n\n<File path=\"b\">b</File>\n";
    let project = Project::new().with("plan.md", plan);
    let mut session = project.start("export TERM=dumb; xmd review plan.md");
    session.decide("d\r");
    session.answer("Type one number", "1\r");
    session.see("Since the last review");
    assert!(session.decide("a\r").contains("write this Plan's lock"));
    assert_eq!(session.end().status, 0);
    let note = "Some changes were dropped in review, so the text above may say more than is done.";
    assert_eq!(project.read("plan.md"), format!("# Write\n\n<File path=\"b\">b</File>\n\n{note}\n"));
}

#[test]
fn a_dumb_terminal_pages_and_comments_by_whole_lines() {
    let project = long_project();
    let mut session = project.start(&format!("export TERM=dumb; {PLAN} --journal journal.jsonl"));
    assert!(!session.answer("rows left", "\r").contains("Step 50."));
    assert!(session.answer("rows left", "q\r").contains("Step 50."));
    assert!(session.decide("c\r").contains("run     make\n"));
    session.answer("Which lines", "5\r");
    session.answer("Comment on line 5", "Drop it\r");
    session.decide("r\r");
    session.answer("What should change?", "Shorter\r");
    session.decide(CTRL_D);
    let ending = session.end();
    assert_eq!((ending.status, ending.stdout.as_str(), ending.raw.contains('\x1b')), (1, "", false));
    let feedback = in_json("Shorter\n\nOn line 5 of the Plan:\n> Step 5.\n\nDrop it");
    assert!(project.read("journal.jsonl").contains(&feedback));
}

#[test]
fn ctrl_c_in_the_pager_puts_the_screen_back() {
    let project = long_project();
    let mut session = project.start(PLAN);
    session.page("jchalf a thought");
    session.answer("half a thought", CTRL_C);
    let ending = session.end();
    assert_switched_back(&ending.raw);
    assert_eq!((ending.status, ending.stdout.as_str()), (130, ""));
}

#[test]
fn a_hang_up_in_the_pager_is_no_approval() {
    let project = long_project();
    let mut session = project.start(&format!("trap '' HUP; {PLAN}"));
    session.page("");
    assert_eq!(session.hang_up(), "");
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_and_fg_brings_the_pager_back() {
    let project = long_project();
    let stopped = r#"[ "$modes" = "$(stty -g)" ] && echo "stopped cleanly" >&2; fg >/dev/null"#;
    let mut session = project.start(&format!("set -m; \"$XMD\" {}; {stopped}", PLAN.trim_start_matches("xmd ")));
    session.page(CTRL_Z);
    session.see("stopped cleanly");
    session.page("q");
    session.decide("a\r");
    let ending = session.end();
    assert_switched_back(ending.raw.split("stopped cleanly").next().unwrap());
    assert_eq!(ending.stdout, long_draft());
}

#[test]
fn a_window_too_small_for_the_summary_approves_nothing() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(PLAN);
    session.decide("");
    session.resize(2, 16);
    session.answer("Enlarge", "a\rs\r");
    assert_eq!(session.end().status, 3);
}

#[test]
fn a_review_that_starts_in_a_tiny_window_can_be_approved() {
    let project = Project::replying(&[DRAFT]);
    let mut session = project.start(&format!("stty rows 5 columns 19; {PLAN}"));
    session.answer("Enter: more", "q\r");
    session.see("Summary:");
    session.answer("? a/r/c/d/p/v/e/s", "a\r");
    assert_eq!(session.end().stdout, DRAFT);
}

#[test]
fn feedback_is_edited_with_the_usual_keys_and_a_paste_stays_together() {
    let project = Project::replying(&[DRAFT, DRAFT]);
    let mut session = project.start(&format!("{PLAN} --journal journal.jsonl </dev/null 2>/dev/null"));
    session.decide("r\r");
    session.answer("What should change?", "日本 oops\x17\x1b[HSay \x05\x1b[200~one\rtwo\r\x1b[201~three\r");
    session.see("Draft 2");
    session.decide("s\r");
    session.end();
    assert!(project.read("journal.jsonl").contains(&in_json("Say 日本 one\ntwo\nthree")));
}

#[test]
fn a_form_has_line_editing_and_a_list_to_mark() {
    let form = r#"<Elicit as="it" schema={{type: "object", required: ["name", "sails"], properties: {
      name: {type: "string"}, sails: {type: "array", items: {enum: ["jib", "main", "mizzen"]}}
    }}} />{it.name}: {it.sails}"#;
    let project = Project::new().with("form.md", form);
    let mut session = project.start("xmd run form.md");
    session.answer("? name", "gir\x01Æ\r");
    session.answer("mizzen", " mm \r");
    assert_eq!(session.end().stdout.trim(), "Ægir: jib,mizzen");
}

#[test]
fn the_demo_is_reviewed_as_its_picture_shows_and_then_runs() {
    let (root, mut project) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), Project::new());
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    for name in ["shipping.py", "test_shipping.py"] {
        project = project.with(name, &read(&format!("fixtures/demo/project/{name}")));
    }
    let project = project.with("agent.jsonl", &read("fixtures/demo/replies.jsonl"));
    let mut session = project.start(&format!("stty rows 100 columns 80; {PLAN} --run 2>&1"));
    session.see("── Draft");
    let screen = session.decide("a\r");
    let drawn =
        regex::Regex::new(r"<title>.*</title>|<[^>]*>").unwrap().replace_all(&read("docs/review.svg"), "").into_owned();
    let drawn = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#x27;", "'")]
        .iter()
        .fold(drawn, |text, (from, to)| text.replace(from, to));
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(letters(&drawn), letters(&format!("── Draft{screen}")), "run scripts/review-picture");
    let ending = session.end();
    assert!(ending.status == 0 && ending.stdout.contains("Ran 2 tests"), "{}", ending.stdout);
}
