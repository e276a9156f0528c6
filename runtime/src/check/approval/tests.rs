use super::*;
use crate::catalog::NoComponents;
use crate::files::{FileEntry, FileKind, FileVersion, Lookup, Presence};
use crate::syntax::Document;

type Files<'a> = &'a [(&'a str, &'a str)];

const FAR: &str = "low\n1\n2\n3\n4\n";
const EDIT: &str = r#"<File.Edit path="a" old="low" new="high" all />"#;
const WRITE: &str = r#"<File path="a">high</File>"#;
const MOVE: &str = r#"<File.Move path="a" to="b" />"#;

fn inspected<T>(plan: &str, files: Files<'_>, work: impl FnOnce(Inspection<'_>) -> T) -> T {
    let program = Program::check(Document::parse(Source::new("plan.md", plan.to_owned())), &NoComponents);
    assert_eq!(program.diagnostics, []);
    let outline = Outline::of(&program, None, None, None);
    let look_up = |path: &str| {
        let text = files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.as_bytes());
        let presence = text.map_or(Presence::Missing, |text| Presence::Read(FileVersion::new(FileKind::Regular, text)));
        (path.to_owned(), Lookup::Found(FileEntry::new(path, presence)))
    };
    let lookups = outline.named_paths().iter().map(|path| look_up(path.as_written())).collect();
    work(Inspection { program: &program, outline: &outline, lookups: &lookups, digest_unread: &|_| None })
}

fn shown(plan: &str, files: Files<'_>) -> Preview {
    inspected(plan, files, |inspection| preview(inspection.outline, inspection.lookups))
}

fn approve(plan: &str, files: Files<'_>) -> Approval {
    inspected(plan, files, |inspection| Approval::of(inspection, &shown(plan, files)))
}

fn allows(approval: &Approval, plan: &str, files: Files<'_>) -> bool {
    inspected(plan, files, |inspection| approval.other_changes(inspection, &HashSet::new()).is_empty())
}

#[test]
fn a_file_may_be_changed_if_its_content_or_its_patch_is_as_it_was() {
    let in_branch = |step: &str| format!("<If condition={{true}}>\n{step}\n</If>");
    let computed = r#"<File path="a" as="old" /><File path="a">{old}more</File>"#;
    let cases = [
        (EDIT.to_owned(), "low\n1\n2\n3\n4\nfar\n", true),
        (EDIT.to_owned(), "low\r\n1\r\n2\r\n3\r\nfar\r\n", true),
        (EDIT.to_owned(), "low\nnear\n2\n3\n4\n", false),
        (EDIT.to_owned(), "low\n1\n2\n3\n4\nlow\n", false),
        (EDIT.to_owned(), "gone\n", false),
        (WRITE.to_owned(), "low\r\n1\r\n2\r\n3\r\n4\r\n", true),
        (WRITE.to_owned(), "high", true),
        (WRITE.to_owned(), "mine", false),
        (MOVE.to_owned(), "mine", true),
        (format!("{MOVE}<File path=\"b\">high</File>"), "mine", false),
        (format!("{MOVE}<File.Delete path=\"b\" />"), "mine", false),
        (in_branch(EDIT), "low\n1\n2\n3\n4\nfar\n", true),
        (in_branch(WRITE), "mine", false),
        (computed.to_owned(), "mine", false),
    ];
    for (plan, later, is_allowed) in cases {
        let approval = approve(&plan, &[("a", FAR)]);
        assert!(allows(&approval, &plan, &[("a", FAR)]), "{plan}");
        assert_eq!(allows(&approval, &plan, &[("a", later)]), is_allowed, "{plan} on {later:?}");
    }
}

#[test]
fn an_edit_stays_in_its_block_and_off_its_twins() {
    let edit = "<File.Edit path=\"a\">\n\n```diff\n@@ -6 @@\n-  low\n+  high\n```\n\n</File.Edit>";
    let body = "  1\n  2\n  3\n  low\n  4\n  5\n  6\n";
    let cases = [
        ("class A:\n def f():\nBODY", "class A:\n def g():\nBODY", false),
        ("class A:\n def f():\nBODY", "class B:\n def f():\nBODY", false),
        ("void f()\n{\nBODY", "void g()\n{\nBODY", false),
        ("[staging]\na=1\nBODY", "[production]\na=1\nBODY", false),
        ("  a\n  b\nBODY", "  a\n  b\nBODYBODY", false),
        ("  a\n  b\nBODYBODY", "BODYBODY", false),
        ("import a\ndef f():\nBODY", "import b\nimport c\ndef f():\n  0\nBODYdef g():\n", true),
        ("  a\n  b\nBODY", "  a\n  c\nBODY", true),
    ];
    for (earlier, later, is_allowed) in cases {
        let approval = approve(edit, &[("a", &earlier.replace("BODY", body))]);
        assert_eq!(allows(&approval, edit, &[("a", &later.replace("BODY", body))]), is_allowed, "{later}");
    }
    let twins = |lead: usize| format!("{}{body}{body}", "  0\n".repeat(lead));
    let edit = edit.replace("-6", "-11");
    assert!(!allows(&approve(&edit, &[("a", &twins(0))]), &edit, &[("a", &twins(7))]));
}

#[test]
fn a_file_that_was_not_reviewed_or_did_not_exist_is_not_replaced() {
    assert!(!allows(&approve(EDIT, &[("a", FAR)]), "<File path=\"b\">new</File>", &[]));
    assert!(!allows(&approve(WRITE, &[]), WRITE, &[("a", "mine")]));
    assert!(!allows(&approve(WRITE, &[("a", "high")]), WRITE, &[("a", "mine")]));
}

#[test]
fn the_record_is_of_the_diff_that_was_shown_even_if_the_file_has_moved_on() {
    for earlier in ["low", "high"] {
        let shown = shown(WRITE, &[("a", earlier)]);
        let approval = inspected(WRITE, &[("a", "mine")], |inspection| Approval::of_other_preview(inspection, &shown));
        assert!(!allows(&approval, WRITE, &[("a", "mine")]));
        assert!(allows(&approval, WRITE, &[("a", earlier)]));
    }
}

#[test]
fn nothing_in_a_lock_depends_on_what_a_hidden_file_holds() {
    let plan = format!("{MOVE}<File.Move path=\"b\" to=\"c\" /><File.Edit path=\"c\" old=\"low\" new=\"high\" />");
    let [one, other] = ["low\none\n", "low\nother\n"].map(|secret| {
        let mut approval = approve(&plan, &[("a", secret)]);
        inspected(&plan, &[("a", secret)], |inspection| approval.hide(inspection, &HashSet::from(["a".into()])));
        approval
    });
    assert_ne!(one, other);
    assert_eq!(one.without_hidden_digests().to_string(), other.without_hidden_digests().to_string());
    assert!(!allows(&one.without_hidden_digests(), &plan, &[("a", "low\none\n")]));
}

#[test]
fn a_lock_reads_back_however_it_was_saved_and_no_part_of_it_allows_more() {
    let plan = format!("{WRITE}<File path={{\"x \\\"y\\\"\\n\"}}>new</File>");
    let approval = approve(&plan, &[("a", "low")]);
    let text = approval.to_string();
    for saved in [text.clone(), text.replace('\n', "\r\n"), format!("\u{feff}{}", text.trim_end())] {
        assert_eq!(saved.parse(), Ok(approval.clone()));
    }
    for end in 0..text.len() {
        assert!(Approval::resembles_lock(&text.as_bytes()[..end]));
        assert!(!text[..end].parse().is_ok_and(|part| allows(&part, &plan, &[("a", "mine")])));
    }
    assert_eq!(text.replace("xmd-lock 1", "xmd-lock 2").parse::<Approval>(), Err(LockError::OtherFormat(2)));
    assert_eq!(format!("{text}=======\n").parse::<Approval>(), Err(LockError::Damaged(6)));
}
