use proptest::prelude::*;

use super::*;
use crate::catalog::{ComponentFile, Library};
use crate::check::{Outline, Program, preview};
use crate::files::{FileEntry, FileKind, FileVersion, Lookup, Presence};
use crate::protocol::{Part, Review};
use crate::syntax::{Document, Source};

type Files<'a> = &'a [(&'a str, &'a [u8])];

/// It has one component, which deletes `log`.
struct Project;

impl Library for Project {
    fn find(&self, name: &str) -> Option<ComponentFile> {
        let text = Ok("<File.Delete path=\"log\" />".into());
        (name == "Tidy").then(|| ComponentFile { path: "Tidy.md".into(), text, among_ordinary_files: false })
    }

    fn is_hidden(&self, _: &str) -> bool {
        false
    }

    fn list(&self) -> Vec<String> {
        vec!["Tidy".into()]
    }

    fn has_typescript(&self, _: &str) -> bool {
        false
    }
}

#[track_caller]
fn review(draft: &str, files: Files<'_>) -> Review {
    let program = Program::check(Document::parse(Source::new("draft", draft.into())), &Project);
    let (report, outline) = (program.report(None), Outline::of(&program, None, None, None));
    let look_up = |path: &str| {
        let found = files.iter().find(|(name, _)| *name == path);
        let presence = found.map(|(_, content)| Presence::Read(FileVersion::new(FileKind::Regular, *content)));
        (path.to_owned(), Lookup::Found(FileEntry::new(path, presence.unwrap_or(Presence::Missing))))
    };
    let preview = preview(&outline, &outline.named_paths().iter().map(|path| look_up(path.as_written())).collect());
    assert!(
        report.passed() && preview.conflicts.is_empty(),
        "{:?} {:?}\n{draft}",
        report.diagnostics,
        preview.conflicts
    );
    Review { draft: draft.into(), actions: report.actions, preview, ..Review::default() }
}

/// What the first changed file comes to once the part is dropped.
#[track_caller]
fn after_dropping(draft: &str, files: Files<'_>, part: &Part) -> FileVersion {
    let rest = review(draft, files).without(part).unwrap();
    review(&rest, files).preview.changes.remove(0).after.unwrap()
}

fn numbers() -> String {
    (1..=30).map(|number| format!("line {number}.\n")).collect()
}

fn replace(old: &str, new: &str) -> String {
    format!("<File.Edit path=\"a\" old=\"{old}\" new=\"{new}\" />\n")
}

const TWO_HUNKS: &str = "<File.Edit path=\"a\">\n```diff\n-line 2.\n+two\n@@\n-line 20.\n+twenty\n```\n</File.Edit>\n";

fn outline(draft: &str, files: Files<'_>) -> Vec<String> {
    let words = |passage| match passage {
        Passage::Text { line, text } => format!("{line}: {text}"),
        Passage::Command { line, code, .. } => format!("{line}: $ {code}"),
        Passage::Diff { change, hunks } => format!("diff {change} {hunks:?}"),
        Passage::Conditional { unknown } => format!("maybe {unknown}"),
    };
    passages(&review(draft, files)).into_iter().map(words).collect()
}

#[test]
fn each_hunk_stands_in_the_place_of_the_element_that_makes_it() {
    let (late, early) = (replace("line 20.", "x"), replace("line 2.", "y"));
    let draft = format!("# T\n\nLate.\n\n{late}\nEarly.\n{early}\n```sh exec\nmake\n```\nDone.");
    let expected = ["1: # T\n\nLate.", "diff 0 Some([1])", "7: Early.", "diff 0 Some([0])", "10: $ make", "13: Done."];
    assert_eq!(outline(&draft, &[("a", numbers().as_bytes())]), expected);
}

#[test]
fn an_element_stays_where_no_diff_says_all_that_it_does() {
    let write = |text| format!("<File.Create path=\"a\" replace>\n```\n{text}\n```\n</File.Create>\n");
    let (run, read) = ("```sh exec\nsh a\n```\n", "<File path=\"a\" as=\"script\" />\n");
    for between in [run, read] {
        let shown = outline(&[&write("first"), between, &write("second")].concat(), &[]).concat();
        assert!(shown.contains("first") && !shown.contains("second"), "{shown}");
    }
    assert!(outline(&(write("first") + "<File.Delete path=\"a\" />"), &[])[0].contains("first"));
    assert_eq!(outline("<Tidy />\nDone.", &[("log", b"x")]), ["1: <Tidy />", "diff 0 None", "2: Done."]);
    let branch = "<If condition={true}>\n<File.Delete path=\"log\" />\n</If>";
    assert_eq!(outline(branch, &[("log", b"x")]), ["1: <If condition={true}>", "maybe 0", "3: </If>"]);
}

#[test]
fn dropping_a_file_removes_its_elements_and_nothing_else() {
    let kept = "\u{feff}# T\n\n<File.Delete path=\"log\" />\n\n";
    let draft = format!("{kept}<File.Move path=\"old\" to=\"a\" />\n\n{TWO_HUNKS}\nDone.\n");
    let text = numbers();
    let rest = review(&draft, &[("log", b"x"), ("old", text.as_bytes())]).without(&Part::file("a"));
    assert_eq!(rest.unwrap(), format!("{kept}Done.\n\n{}\n", crate::plan::commit_message::DROPPED));
}

#[test]
fn a_hunk_is_dropped_however_the_file_and_the_plan_are_saved() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let savings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| text.bytes().map(|byte| if byte == b'9' { 0xe9 } else { byte }).collect(),
        utf16,
    ];
    let behind = |first: &str, rest: &str| first.to_owned() + &TWO_HUNKS.trim_end().replace('\n', &format!("\n{rest}"));
    for draft in [TWO_HUNKS.into(), TWO_HUNKS.replace('\n', "\r\n"), behind("1. ", "   "), behind("> ", "> ")] {
        for save in savings {
            let after = after_dropping(&draft, &[("a", &save(&numbers()))], &Part::hunk("a", 1));
            assert_eq!(*after.content, save(&numbers().replace("line 20.", "twenty")), "{draft}");
        }
    }
}

#[test]
fn a_file_that_is_written_whole_becomes_an_edit_with_its_other_changes() {
    let (before, ending) = (numbers(), "```\n");
    let wanted = before.replace("line 2.", "two") + ending;
    let draft = format!(
        "<File.Create path=\"a\" replace executable>\n````\n{}````\n</File.Create>",
        wanted.replace("line 15.", "x")
    );
    let after = after_dropping(&draft, &[("a", before.as_bytes())], &Part::hunk("a", 15));
    assert_eq!(after, FileVersion::new(FileKind::Executable, wanted.as_bytes()));
}

#[test]
fn what_cannot_be_dropped_is_refused_with_its_line() {
    let text = numbers();
    let refusal =
        |draft: &str, part| review(draft, &[("a", text.as_bytes()), ("log", b"x")]).without(&part).unwrap_err();
    let context: String = (3..20).map(|number| format!(" line {number}.\n")).collect();
    let later = format!("<File.Edit path=\"a\">\n```diff\n two\n{context}-line 20.\n```\n</File.Edit>\n");
    let first = replace("line 2.", "two");
    assert_eq!(refusal(&(first.clone() + &later), Part::hunk("a", 2)), CannotDrop::NeededLater(2));
    let branch = format!("{first}<If condition={{true}}>\n{}</If>", replace("two", "2"));
    assert_eq!(refusal(&branch, Part::hunk("a", 2)), CannotDrop::NeededLater(3));
    let making_room = "<File.Move path=\"a\" to=\"b\" />\n<File.Create path=\"a\">\n```\nx\n```\n</File.Create>";
    assert_eq!(refusal(making_room, Part::file("b")), CannotDrop::NeededLater(2));
    assert_eq!(refusal("<Tidy />", Part::file("log")), CannotDrop::InComponent { name: "Tidy".into(), line: 1 });
    assert_eq!(refusal(&first, Part::hunk("a", 9)), CannotDrop::NoSuchHunk(9));
    assert_eq!(refusal(&first, Part::file("b")), CannotDrop::NoSuchFile("b".into()));
}

#[test]
fn no_password_of_the_file_gets_into_the_plan() {
    let password = ["Xk29", "fjq0", "Lm3z"].concat();
    let text = numbers().replace("line 21.", &format!("db_password = \"{password}\""));
    let files = [("a", text.as_bytes())];
    assert!(!review(TWO_HUNKS, &files).without(&Part::hunk("a", 2)).unwrap().contains(&password));
    let text = text.replace("line 2.", "db_user");
    let renaming = review("<File.Edit path=\"a\" old=\"db_\" new=\"sql_\" all />", &[("a", text.as_bytes())]);
    assert_eq!(renaming.without(&Part::hunk("a", 2)), Err(CannotDrop::WouldQuoteSecret));
}

#[test]
fn a_revision_is_the_difference_between_two_outcomes() {
    let files: Files<'_> = &[("a", b"low\n"), ("log", b"x")];
    let command = |text| format!("```sh exec\n{text}\n```\n");
    let first = review(&[replace("low", "high"), "<Tidy />\n".into(), command("make"), command("ls")].concat(), files);
    let mut second = review(&[replace("low", "higher"), command("ls"), command("make test")].concat(), files);
    second.follow(Some(&first));
    let revision = second.revision.unwrap();
    let text =
        |version: &Option<FileVersion>| version.as_ref().map(|it| String::from_utf8_lossy(&it.content).into_owned());
    let changes: Vec<_> = revision.changes.iter().map(|it| (text(&it.before), text(&it.after))).collect();
    assert_eq!(changes, [(Some("high\n".into()), Some("higher\n".into())), (None, Some("x".into()))]);
    assert_eq!((&*revision.removed[0].subject, &*revision.added[0].subject), ("make", "make test"));
    assert_eq!((revision.removed.len(), revision.added.len()), (1, 1));
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_drop_takes_out_one_hunk_and_leaves_the_others(
        lines in prop::sample::subsequence(Vec::from_iter(1..=30), 1..6).prop_shuffle(),
        renames in any::<bool>(),
        pick in any::<prop::sample::Index>(),
    ) {
        let edit = |line: &i32| format!("<File.Edit path=\"a\">\n```diff\n-line {line}.\n+old\n+{line}\n```\n</File.Edit>\n");
        let renaming = if renames { "<File.Edit path=\"a\" old=\"5\" new=\"V\" all />" } else { "" };
        let text = numbers();
        let files = [("a", text.as_bytes())];
        let whole = review(&(lines.iter().map(edit).collect::<String>() + renaming), &files);
        let hunks = |review: &Review| review.preview.changes.first().and_then(|it| it.hunks(3)).unwrap_or_default();
        let mut expected = hunks(&whole);
        let dropped = expected.remove(pick.index(expected.len()));
        let rest = review(&whole.without(&Part::hunk("a", dropped.before.end)).unwrap(), &files);
        let lines = |hunks: Vec<crate::files::DiffHunk>| hunks.into_iter().map(|hunk| hunk.lines).collect::<Vec<_>>();
        prop_assert_eq!(lines(hunks(&rest)), lines(expected));
    }
}
