use serde_json::json;
use xmd_actors::Diagnostic;
use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::{Action, ActionKind};

use super::*;

const LOOK: Look = Look { colour: false, width: 60 };

fn review(review: &Review, look: Look) -> String {
    let screen = Screen::of(review);
    screen.printed(&screen.page(look, Showing::default())) + &screen.summary(look).join("\n")
}

fn file(text: impl AsRef<[u8]>) -> Option<FileVersion> {
    Some(FileVersion::new(FileKind::Regular, text.as_ref()))
}

/// A review in which the action on each line makes one of the changes.
fn with_changes(text: &str, changes: Vec<(usize, ActionKind, FileChange)>) -> Review {
    let mut draft = drafted(text);
    for (line, kind, change) in changes {
        let step = json!({"line": line, "column": 1, "path": change.path, "moved_from": change.moved_from});
        draft.preview.steps.push(serde_json::from_value(step).unwrap());
        draft.actions.push(Action::new(kind, &change.path, line));
        draft.preview.changes.push(change);
    }
    draft
}

fn without_rules(screen: &str) -> String {
    screen.lines().flat_map(|row| [row.trim_end_matches([' ', '─']), "\n"]).collect()
}

/// The screen from its first diff on.
fn changing(changes: Vec<(ActionKind, FileChange)>) -> String {
    let changes = changes.into_iter().zip(1..).map(|((kind, change), line)| (line, kind, change));
    without_rules(review(&with_changes("", changes.collect()), LOOK).split_once("\n\n").unwrap().1)
}

fn tide(level: &str) -> FileChange {
    FileChange::new("a.rs", file("let tide = low;\n"), file(format!("let tide = {level};\n")))
}

const EDIT: &str = "<File.Edit path=\"a.rs\" old=\"low\" new=\"high\" />";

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
fn diffs_and_commands_take_the_place_of_their_elements() {
    let text =
        format!("# Raise\n\nThe tide.\n\n{EDIT}\n\n<File.Delete path={{old}} />\n\n```sh exec silent\nmake\nls\n```\n");
    let mut draft = with_changes(&text, vec![(5, ActionKind::Edit, tide("high"))]);
    let mut delete = Action::new(ActionKind::Delete, "{old}", 7);
    delete.computed = true;
    let mut command = Action::new(ActionKind::Command, "make\nmake test\n", 13);
    command.through = Some("Build".into());
    draft.actions.extend([delete, Action::new(ActionKind::Command, "make\nls", 9), command]);
    let expected = "\
── Draft 2
│ # Raise
  edited  a.rs  +1 -1

│ The tide.
── edited a.rs  +1 -1
  1 - let tide = low;
  1 + let tide = high;

│ <File.Delete path={old} />
── run
    $ make
    │ ls
  ↳ in a block of `sh exec silent`

── Commands and other actions
  line 7   delete  {old}
                 ↳ computed when it runs
  line 13  run     make
                   make test
                 ↳ through <Build>

Summary: 1 file +1 -1 · 2 commands
";
    assert_eq!(without_rules(&review(&draft, LOOK)), expected);
    let source = Screen::of(&draft).page(LOOK, Showing { source: true, ..Showing::default() }).text();
    assert!(source.contains(&format!("  4 │\n  5 │ {EDIT}\n")), "{source}");
}

#[test]
fn a_revision_starts_with_how_its_files_and_commands_differ() {
    let mut earlier = with_changes(EDIT, vec![(1, ActionKind::Edit, tide("high"))]);
    earlier.actions.push(Action::new(ActionKind::Command, "make", 2));
    let mut draft = with_changes(EDIT, vec![(1, ActionKind::Edit, tide("higher"))]);
    draft.follow(Some(&earlier));
    let expected = "\
── Since the last review · 1 file, 1 other action
  no longer run     make

── differs a.rs  +1 -1
  1 - let tide = high;
  1 + let tide = higher;

── The whole Plan
";
    let screen = without_rules(&review(&draft, LOOK));
    assert!(screen.contains(expected), "{screen}");
    draft.follow(Some(&draft.clone()));
    assert!(review(&draft, LOOK).contains("last review · nothing has changed"));
}

#[test]
fn a_wide_window_has_two_sides_unless_they_would_take_more_rows() {
    let wide = Look { width: 161, ..LOOK };
    let screen = review(&with_changes(EDIT, vec![(1, ActionKind::Edit, tide("high"))]), wide);
    assert!(screen.contains(&format!("{:81}  1 + let tide = high;\n", "  1 - let tide = low;")), "{screen}");
    let long = FileChange::new("a", file("x\n"), file(format!("{}\n", "y".repeat(150))));
    assert!(review(&with_changes("", vec![(1, ActionKind::Edit, long)]), wide).contains("  1 - x\n"));
}

#[test]
fn the_check_is_in_the_heading_and_its_output_below() {
    let mut draft = drafted("# Raise\n");
    let check =
        json!({"command": "make test", "ending": "failed", "status": 2, "output": "1 failed\n", "steps_left_out": 1});
    draft.check = Some(serde_json::from_value(check).unwrap());
    let screen = without_rules(&review(&draft, LOOK));
    assert!(screen.starts_with("── Draft 2 · the check failed with status 2\n"), "{screen}");
    assert!(
        screen.contains("    $ make test\n    │ 1 failed\n  ↳ it did not include 1 step of the Plan\n"),
        "{screen}"
    );
    assert!(screen.ends_with("· check failed\n"), "{screen}");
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
    let check = json!({"command": hostile, "ending": "failed", "status": 1, "output": hostile, "steps_left_out": 0});
    draft.check = Some(serde_json::from_value(check).unwrap());
    draft.diagnostics.push(error(&hostile));
    let mut action = Action::new(ActionKind::Command, &hostile, 1);
    action.through = Some(hostile.clone());
    draft.actions.push(action);
    let mut moved = FileChange::new(&hostile, file(&hostile), file(hostile.replace("FAKE", "FAKE!")));
    moved.moved_from = Some(hostile.clone());
    let link = FileChange::new("link", None, Some(FileVersion::new(FileKind::Link, hostile.as_bytes())));
    let unknown = json!({"line": 1, "through": hostile, "path": hostile, "reason": "conditional", "change": moved});
    draft.preview.unknown.push(serde_json::from_value(unknown).unwrap());
    let revision = json!({"changes": [moved], "added": draft.actions, "removed": draft.actions});
    draft.revision = Some(serde_json::from_value(revision).unwrap());
    draft.preview.changes = vec![moved, link];
    draft.actions.push(Action::new(ActionKind::Command, &hostile, 1));
    draft.draft = format!("```sh exec\n{hostile}\n```\n{hostile}");
    for look in [12, 20, 60, 200].map(|width| Look { width, ..LOOK }) {
        let screen = Screen::of(&draft).in_directory(Some(&hostile));
        let own_words =
            look.hang("", "", &crate::terminal::look::PLAIN, "This draft has errors, so it cannot be approved.");
        let mut shown = screen.outline(look).text() + &message(&hostile, look);
        for (source, sides) in [(true, Sides::One), (false, Sides::One), (false, Sides::Two)] {
            let page = screen.page(look, Showing { source, sides });
            assert_eq!(page.text().lines().count(), page.height());
            shown += &page.text();
        }
        for row in shown.replace(&own_words, "").split('\n') {
            assert!(console::measure_text_width(row) <= look.width, "{row}");
            assert!(row.is_empty() || row.starts_with([' ', '─', '│', '┆']), "{row}");
            assert_eq!(xmd_actors::visible(row), row);
        }
    }
}

#[test]
fn an_edit_has_its_real_line_numbers_its_context_and_the_definition_that_it_is_in() {
    let before = format!("def depth():\n{}", (2..=20).map(|line| format!("  step {line}\n")).collect::<String>());
    let after = before.replace("  step 6\n", "").replace("step 20\n", "end");
    let expected = "\
── edited a.py  +1 -2
    @ def depth():
  3 │   step 3
  4 │   step 4
  5 │   step 5
  6 -   step 6
  6 │   step 7
  7 │   step 8
  8 │   step 9
    @ def depth():
 16 │   step 17
 17 │   step 18
 18 │   step 19
 20 -   step 20
 19 +   end
    \\ No newline at end of file

Summary: 1 file +1 -2 · no commands
";
    assert_eq!(changing(vec![(ActionKind::Edit, FileChange::new("a.py", file(before), file(after)))]), expected);
}

#[test]
fn each_kind_of_change_is_told_apart() {
    use ActionKind::{Delete, Edit, Move, Write};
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
    let kinds = [Write, Write, Move, Delete, Delete, Edit];
    let expected = r#"── new new.txt  +1
  ↳ its lines end in CRLF
  1 + one

── overwritten run  +1 -1 executable
  ↳ was a file that is not executable, becomes an
    executable file
  1 - a\r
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
    assert_eq!(changing(kinds.into_iter().zip(changes).collect()), expected);
}

#[test]
fn a_file_that_is_written_and_then_removed_is_still_listed() {
    let change = || FileChange::new("tmp.sh", None, None);
    let mut draft = with_changes("", vec![(1, ActionKind::Write, change()), (3, ActionKind::Delete, change())]);
    draft.preview.changes.clear();
    assert!(review(&draft, LOOK).contains("  line 1  write   tmp.sh\n  line 3  delete  tmp.sh\n"));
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
fn colour_marks_tokens_and_changed_words_and_changes_no_text() {
    let draft = with_changes(EDIT, vec![(1, ActionKind::Edit, tide("high"))]);
    let screen = Screen::of(&draft);
    let page = screen.page(Look { colour: true, ..LOOK }, Showing::default());
    page.text();
    assert!(screen.highlighter().receive(Duration::from_secs(3600)));
    let coloured = page.text();
    for expected in ["\x1b[38;5;211m\x1b[48;5;22mlet\x1b[0m", "\x1b[48;5;124mlow\x1b[0m", "\x1b[48;5;28mhigh\x1b[0m"] {
        assert!(coloured.contains(expected), "{expected:?} in {coloured:?}");
    }
    let plain = screen.page(LOOK, Showing::default()).text();
    assert_eq!(without_rules(&console::strip_ansi_codes(&coloured)), without_rules(&plain));
}

#[test]
fn a_long_command_is_cut_only_where_the_draft_shows_it_whole() {
    let mut draft = drafted("# Long\n");
    draft.actions.push(Action::new(ActionKind::Command, "true\n".repeat(19) + "last", 1));
    assert!(review(&draft, LOOK).contains("↳ 14 more rows in the draft"));
    draft.actions[0].through = Some("Script".into());
    assert!(review(&draft, LOOK).contains(" last\n"));
}
