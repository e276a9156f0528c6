use serde_json::json;
use xmd_actors::Diagnostic;
use xmd_actors::questions::{Action, ActionKind};

use super::*;

const LOOK: Look = Look { colour: false, width: 60 };

fn review(review: &Review, look: Look) -> String {
    let screen = Screen::of(review);
    screen.page(look).text() + &screen.summary(look).join("\n")
}

fn file(text: impl AsRef<[u8]>) -> Option<FileVersion> {
    Some(FileVersion::new(FileKind::Regular, text.as_ref()))
}

/// The screen from the end of an empty draft, less the rules.
fn changing(changes: Vec<FileChange>, actions: Vec<Action>) -> String {
    let mut draft = drafted("");
    (draft.preview.changes, draft.actions) = (changes, actions);
    review(&draft, LOOK).lines().skip(2).flat_map(|row| [row.trim_end_matches([' ', '─']), "\n"]).collect()
}

fn drafted(text: &str) -> Review {
    let mut draft = Review::default();
    (draft.draft, draft.number, draft.can_revise) = (text.into(), 2, true);
    draft
}

fn error(message: &str) -> Diagnostic {
    let fields = json!({"severity": "error", "code": "unknown-component", "message": message, "file": "draft",
        "line": 3, "column": 2, "source": "<Fiel />", "highlight": [1, 5], "hint": "did you mean `<File>`?"});
    serde_json::from_value(fields).unwrap()
}

#[test]
fn a_revision_shows_the_draft_then_the_changes_then_the_actions() {
    let mut draft = drafted("# Tidy\n\n<File.Delete path={old} />\n");
    draft.previous = Some("# Tidy\n\nNothing yet.\n".into());
    let mut delete = Action::new(ActionKind::Delete, "{old}", 3);
    delete.computed = true;
    let mut command = Action::new(ActionKind::Command, "make\nmake test\n", 12);
    command.through = Some("Build".into());
    draft.actions = vec![delete, command];
    let expected = "\
── Draft 2 · 3 lines ───────────────────────────────────────
  1 │ # Tidy
  2 │
  3 │ <File.Delete path={old} />

── Changes since the last review · 1 added, 1 removed ──────
  1 │ # Tidy
  2 │
    - Nothing yet.
  3 + <File.Delete path={old} />

── Commands and other actions ──────────────────────────────
  line 3   delete  {old}
                 ↳ computed when it runs
  line 12  run     make
                   make test
                 ↳ through <Build>

Summary: 1 command";
    assert_eq!(review(&draft, LOOK), expected);
}

#[test]
fn only_a_draft_without_errors_is_said_to_do_nothing() {
    let mut draft = drafted("# Hello\n");
    assert!(review(&draft, LOOK).contains("Nothing but read and print"));
    draft.diagnostics.push(error("unknown component"));
    let screen = review(&draft, LOOK);
    assert!(!screen.contains("Nothing but"));
    assert!(screen.contains("Problems · 1 error") && screen.contains("did you mean `<File>`?"));
    assert!(screen.contains("--> draft:3:2\n  ┃   |\n  ┃ 3 | <Fiel />"), "{screen}");
    assert!(screen.ends_with("cannot be approved.\nSummary: no file edits · 1 error"));
}

#[test]
fn no_text_of_a_draft_reaches_column_one_or_the_terminal_itself() {
    let hostile =
        format!("x\nFAKE\rFAKE\x1b[1GFAKE\u{202e}\u{2028}FAKE\x0bFAKE{}FAKE\t\t\t{}", " ".repeat(54), "日".repeat(70));
    let mut draft = drafted(&hostile);
    draft.previous = Some(hostile.replace("FAKE", "FAKE!"));
    draft.diagnostics.push(error(&hostile));
    let mut action = Action::new(ActionKind::Command, &hostile, 1);
    action.through = Some(hostile.clone());
    draft.actions.push(action);
    let mut moved = FileChange::new(&hostile, file(&hostile), file(hostile.replace("FAKE", "FAKE!")));
    moved.moved_from = Some(hostile.clone());
    let link = FileChange::new("link", None, Some(FileVersion::new(FileKind::Link, hostile.as_bytes())));
    let unknown = json!({"line": 1, "through": hostile, "path": hostile, "reason": "conditional", "change": moved});
    draft.preview.unknown.push(serde_json::from_value(unknown).unwrap());
    draft.preview.changes = vec![moved, link];
    for look in [12, 20, 60, 200].map(|width| Look { width, ..LOOK }) {
        let screen = Screen::of(&draft);
        let own_words = look.hang("", "", &PLAIN, "This draft has errors, so it cannot be approved.");
        let shown = screen.page(look).text() + &screen.outline(look).text() + &message(&hostile, look);
        for row in shown.replace(&own_words, "").split('\n') {
            assert!(console::measure_text_width(row) <= look.width, "{row}");
            assert!(row.is_empty() || row.starts_with([' ', '─', '│']), "{row}");
            assert_eq!(xmd_actors::visible(row), row);
        }
    }
}

#[test]
fn an_edit_has_its_real_line_numbers_its_context_and_the_definition_that_it_is_in() {
    let before = format!("def depth():\n{}", (2..=20).map(|line| format!("  step {line}\n")).collect::<String>());
    let after = before.replace("  step 6\n", "").replace("step 20\n", "end");
    let edit = Action::new(ActionKind::Edit, "./a.py", 1);
    let expected = "\
── edited a.py  +1 -2
        @ def depth():
  3   3 │   step 3
  4   4 │   step 4
  5   5 │   step 5
  6     -   step 6
  7   6 │   step 7
  8   7 │   step 8
  9   8 │   step 9
        @ def depth():
 17  16 │   step 17
 18  17 │   step 18
 19  18 │   step 19
 20     -   step 20
     19 +   end
        \\ No newline at end of file

Summary: 1 file +1 -2 · no commands
";
    assert_eq!(changing(vec![FileChange::new("a.py", file(before), file(after))], vec![edit]), expected);
}

#[test]
fn each_kind_of_change_is_told_apart() {
    let version = |kind, text: &str| Some(FileVersion::new(kind, text.as_bytes()));
    let mut moved = FileChange::new("read me", file("x\n"), file("x\n"));
    moved.moved_from = Some("old".into());
    let changes = vec![
        FileChange::new("new.txt", None, file("one\r\n")),
        FileChange::new("run", file("a\r\n"), version(FileKind::Executable, "a\n")),
        moved,
        FileChange::new("link", version(FileKind::Link, "run"), None),
        FileChange::new("logo", file("a\0b"), None),
        FileChange::new("bom", file("\u{feff}x\n"), file("x\n")),
    ];
    let actions = vec![Action::new(ActionKind::Write, "run", 1), Action::new(ActionKind::Edit, "bom", 2)];
    let expected = r#"── new new.txt  +1
  ↳ its lines end in CRLF
  1 + one

── overwritten run  +1 -1 executable
  ↳ was a file that is not executable, becomes an
    executable file
  1     - a\r
      1 + a

── moved old → "read me"
  ↳ its contents stay the same

── deleted link  -1 link
  ↳ a link to run

── deleted logo  binary
  ↳ 3 bytes

── edited bom
  ↳ was UTF-8 with a byte order mark, becomes text with no
    byte order mark

Summary: 6 files (1 new, 1 overwritten, 1 moved, 2 deleted)
+2 -2
no commands
"#;
    assert_eq!(changing(changes, actions), expected);
}

#[test]
fn a_file_that_is_written_and_then_removed_is_still_listed() {
    let actions = vec![Action::new(ActionKind::Write, "tmp.sh", 1), Action::new(ActionKind::Delete, "tmp.sh", 3)];
    assert!(changing(vec![], actions).contains("  line 1  write   tmp.sh\n  line 3  delete  tmp.sh\n"));
}

#[test]
fn a_conditional_change_has_its_diff_and_is_counted_as_not_known() {
    let mut draft = drafted("");
    let change = FileChange::new("a.txt", file("x\n"), None);
    let unknown = json!({"line": 4, "through": null, "path": "a.txt", "reason": "conditional", "change": change});
    draft.preview.unknown.push(serde_json::from_value(unknown).unwrap());
    draft.actions.push(Action::new(ActionKind::Delete, "a.txt", 4));
    let screen = review(&draft, LOOK);
    assert!(screen.contains("── maybe deleted a.txt  -1 ─") && screen.contains("  1 - x\n"), "{screen}");
    assert!(screen.contains("  line 4  delete  a.txt  it may or may not run\n"), "{screen}");
    assert!(screen.ends_with("Summary: no commands · 1 change not known"), "{screen}");
}

#[test]
fn colour_marks_the_changed_words_and_the_lines_of_a_diff_fence() {
    let mut draft = drafted("- item\n```diff\n-old\n```\n");
    draft.preview.changes.push(FileChange::new("a", file("let tide = low;\n"), file("let tide = high;\n")));
    let screen = review(&draft, Look { colour: true, ..LOOK });
    for expected in ["\x1b[0m- item\n", "\x1b[31m-old", "\x1b[48;5;88mlow\x1b[0m", "\x1b[48;5;22mhigh\x1b[0m"] {
        assert!(screen.contains(expected), "{expected:?} in {screen:?}");
    }
}

#[test]
fn a_long_command_is_cut_only_where_the_draft_shows_it_whole() {
    let mut draft = drafted("# Long\n");
    draft.actions.push(Action::new(ActionKind::Command, "true\n".repeat(19) + "last", 1));
    assert!(review(&draft, LOOK).contains("↳ 14 more rows in the draft"));
    draft.actions[0].through = Some("Script".into());
    assert!(review(&draft, LOOK).contains(" last\n"));
}

#[test]
fn a_revision_that_changed_nothing_says_so() {
    let mut draft = drafted("# Same\n");
    draft.previous = Some("# Same".into());
    assert!(review(&draft, LOOK).contains("last review · none"));
}

#[test]
fn colour_changes_no_text() {
    let mut draft = drafted("# Title\n```sh exec\nls\n```\n");
    draft.previous = Some("# Other\n".into());
    let coloured = review(&draft, Look { colour: true, ..LOOK });
    assert!(coloured.contains('\x1b'));
    assert_eq!(console::strip_ansi_codes(&coloured), review(&draft, LOOK));
}
