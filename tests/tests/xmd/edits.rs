//! `<File.Edit>`, `<File.Create>` and `<File.Move>`, and the rule that no write loses work.

mod case_folding;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Arc;

use xmd_actors::questions::{Answer, Question, Questions, Unanswered};
use xmd_actors::{Host, Job, async_trait};

use crate::support::{Project, Said, assert_has};

pub const ASK: &str = "<Elicit schema={{ type: 'boolean' }} as=\"go\">Go on?</Elicit>\n";
const REWRITE: &str = r#"<Let as="u" value={t.replace("low", "high")} /><File path="a">{u}</File>"#;
const READ: &str = r#"<File path="a" as="t" />"#;

pub fn edit(path: &str, hunks: &str) -> String {
    format!("<File.Edit path=\"{path}\">\n\n`````diff\n{hunks}`````\n\n</File.Edit>\n")
}

pub fn create(path: &str, flags: &str, text: &str) -> String {
    format!("<File.Create path=\"{path}\" {flags}>\n`````\n{text}`````\n</File.Create>\n")
}

pub fn exec(code: &str) -> String {
    format!("\n```sh exec\n{code}\n```\n")
}

#[test]
fn a_fence_is_verbatim_however_the_plan_was_saved() {
    let source = "{x} {props.y} \\{ <Fail message=\"ran\" />\n</File.Create>\n```sh exec\nfalse\n```\n\n";
    let plan = format!(
        "<Let as=\"x\" value=\"low\" />\n{}{}",
        create("d/a", "executable", source),
        edit("d/a", " ```\n+{x}\n")
    );
    let indented = plan.lines().map(|line| format!("  {line}\n")).collect();
    for saved in [plan.clone(), plan.replace('\n', "\r\n"), format!("\u{feff}{plan}"), indented] {
        let project = Project::new();
        project.write("plan.md", saved).shell("xmd plan.md").ok();
        assert_eq!(project.read("d/a"), source.replace("```\n\n", "```\n{x}\n\n"));
        assert_eq!(fs::metadata(project.path("d/a")).unwrap().mode() & 0o100, 0o100);
    }
}

#[test]
fn bad_input_gets_its_place_and_a_next_step_and_changes_nothing() {
    let cases = [
        (edit("a", " low\nhigh\n"), "plan.md:6:1", "put a space before"),
        ("<File.Edit path=\"a\">\n```\n-low\n```\nWords\n</File.Edit>".into(), "plan.md:6:1", "move all else outside"),
        (edit("a", " low\n-gone\n"), "plan.md:6:1", "read that part of the file again"),
        (edit("a", "-x\n"), "plan.md:5:1", "add lines of context"),
        (edit("binary", "-x\n"), "plan.md:2:1", "edit only text files"),
        (edit("gone", "-x\n"), "plan.md:2:1", "use `<File.Create>`"),
        (edit("locked", "-x\n"), "plan.md:2:1", "chmod u+w"),
        (create("a", "", "x\n"), "plan.md:2:1", "set `replace`"),
        (create("a/b", "", "x\n"), "plan.md:2:1", "choose another path"),
        ("<File.Move path=\"a\" to=\"locked\" />".into(), "plan.md:2:1", "delete it first"),
        ("<File.Edit path=\"a\" old=\"\" new=\"y\" />".into(), "plan.md:2:1", "Give the text to replace"),
    ];
    for (step, place, next_step) in cases {
        let project = Project::new();
        project.write("a", "low\nx\nx\n").write("binary", "x\n\0").write("locked", "x\n");
        fs::set_permissions(project.path("locked"), fs::Permissions::from_mode(0o444)).unwrap();
        let said = project.write("plan.md", format!("<File path=\"first\">1</File>\n{step}")).shell("xmd plan.md");
        assert_has(&said.fails(1, place).stderr, next_step);
        assert!(!project.path("first").exists(), "{step}");
        // After a command only the element itself can refuse.
        project.write("plan.md", exec("true") + &step).shell("xmd plan.md").fails(1, next_step);
        assert_eq!([project.read("a"), project.read("locked")], ["low\nx\nx\n", "x\n"]);
    }
}

#[test]
fn a_write_replaces_one_name_in_the_encoding_and_with_the_line_endings_that_it_had() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let steps = [
        edit("a", "-low\n+high\n"),
        format!("{READ}{REWRITE}"),
        create("a", "replace", "é\nhigh\n"),
        "<File path=\"a\">é\nhigh\n</File>".into(),
    ];
    for step in steps {
        let (project, old) = (Project::new(), utf16("\u{feff}é\r\nlow\r\n"));
        fs::hard_link(project.write("a", &old).path("a"), project.path("twin")).unwrap();
        let previewed = project.write("plan.md", &step).shell("xmd diff plan.md");
        assert_eq!(previewed.stderr.contains("which keep the old text"), !step.contains(READ), "{step}");
        project.shell("xmd plan.md").ok();
        assert_eq!(fs::read(project.path("a")).unwrap(), utf16("\u{feff}é\r\nhigh\r\n"), "{step}");
        assert_eq!(fs::read(project.path("twin")).unwrap(), old);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_and_its_undo_keep_attributes_and_access_lists() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const ACCESS_LIST: &str = "system.posix_acl_access";

    let project = Project::new();
    project.write("listed", "low\n").write("plain", "low\n");
    let entries = [(1_u16, 6_u16, u32::MAX), (2, 6, 1234), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
    let entries =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    let list = [2_u32.to_le_bytes().to_vec(), entries.concat()].concat();
    let set = |path: &str, name, value: &[u8]| setxattr(project.path(path), name, value, XattrFlags::empty());
    if set("listed", ACCESS_LIST, &list).and(set("listed", "user.note", b"mine")).is_err() {
        return eprintln!("skipped: this file system has no extended attributes");
    }
    set("", "system.posix_acl_default", &list).unwrap();
    let get = |path: &str, name| {
        let mut value = [0; 256];
        getxattr(project.path(path), name, &mut value).ok().map(|length| value[..length].to_vec())
    };
    project.write("../plan.md", edit("listed", "-low\n+high\n") + &edit("plain", "-low\n+high\n"));
    for (command, text) in [("xmd ../plan.md --checkpoint", "high\n"), ("xmd undo --yes", "low\n")] {
        project.shell(command).ok();
        assert_eq!(project.read("listed"), text);
        assert_eq!(
            [get("listed", ACCESS_LIST), get("listed", "user.note")],
            [Some(list.clone()), Some(b"mine".into())]
        );
        assert_eq!(get("plain", ACCESS_LIST), None);
    }
}

#[test]
fn a_pasted_header_is_obeyed_or_stops_the_run_before_its_first_effect() {
    let project = Project::new();
    let diff = |name: &str, modes: &str| {
        format!("diff --git a/{name} b/{name}\n{modes}--- a/{name}\n+++ b/{name}\n@@\n+x\n low\n")
    };
    let run = |plan: String| project.write("plan.md", plan).shell("cd production && xmd ../plan.md");
    project.write("production/f", "low\n");
    run(exec("touch ran") + &edit("f", &diff("staging/f", ""))).fails(1, "names another file");
    assert!(!project.path("production/ran").exists());
    for (modes, bits) in [("old mode 100644\nnew mode 100755\n", 0o100), ("old mode 100755\nnew mode 100644\n", 0)] {
        run(edit("f", &diff("production/f", modes))).ok();
        assert_eq!(fs::metadata(project.path("production/f")).unwrap().mode() & 0o100, bits);
    }
    assert_eq!(project.read("production/f"), "x\nx\nlow\n");
}

#[test]
fn a_hunk_with_only_a_number_is_refused_once_any_step_has_moved_the_lines() {
    let numbered = |path| edit(path, "@@ -2,0 @@\n+new\n");
    let (moves, keeps) = (edit("a", "+top\n one\n"), edit("a", "-one\n+ONE\n"));
    let cases = [
        (moves.clone() + &numbered("a"), None),
        (exec("true") + &moves + &numbered("a"), None),
        (exec("printf 'top\\none\\ntwo\\n' >a") + &numbered("a"), None),
        (moves.clone() + "<File.Move path=\"a\" to=\"b\" />\n" + &numbered("b"), None),
        (exec("true") + &numbered("a"), Some("one\ntwo\nnew\n")),
        (keeps + &numbered("a"), Some("ONE\ntwo\nnew\n")),
        (moves + &create("a", "replace", "1\n2\n3\n") + &numbered("a"), Some("1\n2\nnew\n3\n")),
    ];
    for (plan, expected) in cases {
        let project = Project::new();
        let said = project.write("a", "one\ntwo\n").write("plan.md", &plan).shell("xmd plan.md");
        match expected {
            Some(text) => assert_eq!((said.ok().trim(), project.read("a").as_str()), ("", text), "{plan}"),
            None => drop(said.fails(1, "has moved the file's lines")),
        }
    }
}

#[test]
fn a_file_with_a_stray_byte_is_read_and_edited_but_its_text_goes_to_no_file_or_command() {
    let project = Project::new();
    let run = |plan: String| project.write("a", b"caf\xe9\nlow\n").write("plan.md", plan).shell("xmd plan.md");
    assert_has(&run(format!("{READ}{{t}}\n\n{}", edit("a", "-low\n+high\n"))).ok(), "caf\u{fffd}\nlow");
    assert_eq!(fs::read(project.path("a")).unwrap(), b"caf\xe9\nhigh\n");
    for step in [REWRITE.into(), "<File path=\"b\">{t}</File>".into(), exec("echo {t} >b")] {
        run(format!("{READ}{step}")).fails(1, "not UTF-8");
        assert_eq!(
            (fs::read(project.path("a")).unwrap(), project.path("b").exists()),
            (b"caf\xe9\nlow\n".into(), false)
        );
    }
}

/// Adds a line to a file before answering.
struct Meddler(PathBuf);

#[async_trait]
impl Questions for Meddler {
    async fn ask(&self, _: Question) -> Result<Answer, Unanswered> {
        fs::write(&self.0, "low\nmine\n").unwrap();
        Ok(Answer::Value(true.into()))
    }
}

#[tokio::test]
async fn what_a_person_changed_while_a_question_waited_is_not_overwritten() {
    // A command before the question or after it does not excuse the write.
    for command in [String::new(), exec("true")] {
        let project = Project::new();
        let job = Job::run(
            project.write("a", "low\n").path(""),
            "plan.md",
            format!("{READ}{command}{ASK}{command}{REWRITE}"),
        );
        let outcome = Host::new().unwrap().start(job.questions(Arc::new(Meddler(project.path("a"))))).outcome().await;
        assert_has(&outcome.unwrap_err().to_string(), "has changed since this run read it");
        assert_eq!(project.read("a"), "low\nmine\n");
    }
}

#[test]
fn a_whole_file_is_written_over_the_runs_own_change_only_after_another_read() {
    let replacement = "<File path=\"link\">ours</File>".to_owned();
    let steps = [exec("echo ours >>a"), edit("a", "-low\n+ours\n"), edit("link", "-low\n+ours\n"), replacement];
    let outcomes = [(true, "high\nours\n"), (true, "ours\n"), (true, "ours\n"), (false, "ours")];
    for (own, (needs_read, rewritten)) in steps.into_iter().zip(outcomes) {
        for (options, read_again) in [("", ""), ("", READ), ("--history ../h", ""), ("--history ../h", READ)] {
            let project = Project::new();
            let plan = format!("{READ}\n{own}{ASK}{read_again}{REWRITE}");
            project.write("a", "low\n").write("yes", "true\n").write("plan.md", plan);
            let said = project.shell(&format!("ln -s a link && xmd plan.md --answers yes {options}"));
            if needs_read && read_again.is_empty() {
                said.fails(1, "has changed since this run read it");
                assert_has(&project.read("a"), "ours");
            } else {
                said.ok();
                assert_eq!(project.read("a"), if read_again.is_empty() { "high\n" } else { rewritten });
            }
        }
    }
}

#[test]
fn a_continued_history_does_not_revert_newer_work_even_after_a_command() {
    for (pause, options) in
        [(exec("echo ours >>a") + ASK, "--answers yes"), (exec("test -e go"), "--retry-interrupted")]
    {
        let project = Project::new();
        project
            .write("a", "low\n")
            .write("yes", "true\n")
            .write("none", "")
            .write("plan.md", format!("{READ}{pause}{REWRITE}"));
        project.shell("xmd plan.md --history ../h --answers none").fails(1, "");
        project.write("a", "theirs\n").write("go", "");
        project.shell(&format!("xmd plan.md --history ../h {options}")).fails(1, "has changed since this run read it");
        assert_eq!(project.read("a"), "theirs\n");
    }
}

#[test]
fn a_history_does_not_go_on_over_edits_that_were_thrown_away() {
    let project = Project::new();
    let scratch = create("scratch", "", "x\n") + &exec("rm scratch");
    project.write("a", "low\n").write("plan.md", edit("a", "-low\n+high\n") + &scratch + &exec("test -e go"));
    project.shell("xmd plan.md --history ../h").fails(1, "status 1");
    project.write("a", "low\n").write("go", "");
    project.shell("xmd plan.md --history ../h --retry-interrupted").fails(1, "put back or removed: a. ");
    project.shell("xmd plan.md --history ../h --retry-interrupted --force").ok();
    assert_eq!(project.read("a"), "low\n");
    project.shell("xmd plan.md --history ../h").ok();
}

#[test]
fn an_edit_is_made_once_wherever_a_crash_falls() {
    let project = Project::new();
    project.write("a", "top\n").write("plan.md", edit("a", " top\n+once\n") + "<File.Move path=\"a\" to=\"b\" />");
    project.shell("xmd plan.md --history ../h").ok();
    let history = project.read("../h");
    let lines: Vec<_> = history.split_inclusive('\n').collect();
    let (untouched, edited, moved) = (("a", "top\n"), ("a", "top\nonce\n"), ("b", "top\nonce\n"));
    // A change is made somewhere between the record of its start and its own.
    let crashes = [(1, untouched), (2, untouched), (2, edited), (3, edited), (4, edited), (4, moved), (5, moved)];
    for (records, (name, text)) in crashes {
        fs::remove_file(project.path("b")).unwrap();
        project.write(name, text).write("../h", lines[..records].concat());
        project.shell("xmd plan.md --history ../h && xmd plan.md --history ../h").ok();
        assert_eq!(
            (project.read("b").as_str(), project.path("a").exists()),
            ("top\nonce\n", false),
            "{records} {name}"
        );
    }
    project.write("a", "top\nmine\n").write("../h", lines[..2].concat());
    project.shell("xmd plan.md --history ../h").fails(1, "changed again since");
}

/// Runs a Plan up to its question, lets `meanwhile` happen, and continues it.
fn continued(project: &Project, plan: &str, meanwhile: &str) -> Said {
    project.write("../none", "").write("../yes", "true\n").write("../plan.md", plan);
    project.shell("xmd ../plan.md --history ../h --answers ../none").fails(1, "");
    project.shell(&format!("{meanwhile}; xmd ../plan.md --history ../h --answers ../yes"))
}

#[test]
fn neither_a_partial_read_nor_a_move_nor_many_other_files_hide_newer_work() {
    let part = r#"<File path="a" lines="1" as="p" />"#;
    let many = r#"<Each in={[...Array(300).keys()]} let="n"><File path={`${n}`} optional as="o" /></Each>"#;
    let cases = [
        (format!("{READ}{part}{ASK}{part}{REWRITE}"), "a"),
        (format!("{READ}{many}{}{ASK}{REWRITE}", exec("true")), "a"),
        (format!("{READ}<File.Move path=\"a\" to=\"b\" />{ASK}{}", REWRITE.replace("\"a\"", "\"b\"")), "b"),
    ];
    for (plan, file) in cases {
        let project = Project::new();
        continued(project.write("a", "low\n"), &plan, &format!("echo mine >>{file}")).fails(1, "has changed since");
        assert_eq!(project.read(file), "low\nmine\n");
    }
}

#[test]
fn a_history_that_does_not_say_what_a_command_did_blames_nobody_for_it() {
    let plan = format!("<File path=\"scratch\">x</File>{}{ASK}", exec("rm scratch"));
    continued(&Project::new(), &plan, "sed -i.old '/\"files_seen\"/,$d' ../h && ! cmp -s ../h ../h.old || exit 9").ok();
}

#[test]
fn a_history_keeps_only_the_files_that_a_command_changed() {
    let project = Project::new();
    let plan =
        format!("<Each in={{[1, 2, 3]}} let=\"n\"><File path={{`f${{n}}`}}>x</File>{}</Each>", exec("echo y >f1"));
    project.write("plan.md", plan).shell("xmd plan.md --history ../h").ok();
    let history = project.read("../h");
    let seen = history.lines().filter(|line| line.contains("\"files_seen\""));
    assert_eq!(seen.map(|line| line.contains("\"result\":{}")).collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn the_encoding_outlasts_a_backup_and_holds_in_a_temporary_directory() {
    let project = Project::new();
    project.write("a", "\u{feff}low").write("plan.md", format!("{READ}<File.Move path=\"a\" to=\"old\" />{REWRITE}"));
    project.shell("xmd plan.md").ok();
    assert_eq!(project.read("a"), "\u{feff}high");
    let (mark, show) = (exec(r"printf '\357\273\277low' >a"), exec("wc -c <a"));
    assert_eq!(
        project
            .write("plan.md", format!("<TempDir>{mark}{READ}{REWRITE}{show}</TempDir>"))
            .shell("xmd plan.md")
            .ok()
            .trim(),
        "7"
    );
}

#[test]
fn a_run_is_not_refused_for_what_only_looks_like_a_conflict() {
    let plans = [
        r#"<If condition={true}><File.Delete path="a" /></If><File path="a/b">high</File><File.Move path="a/b" to="seen" />"#,
        r#"<File.Edit path="a" old="low" new="mid" /><File.Edit path="twin" old="low" new="high" /><File.Move path="twin" to="seen" />"#,
        r#"<File.Delete path="near" /><File path="far">high</File><File.Move path="near" to="seen" />"#,
        "<File.Edit path=\"a\" old=\"low\" new=\"x\r\nhigh\" /><File.Edit path=\"a\" old={'x\\n'} new=\"\" /><File.Move path=\"a\" to=\"seen\" />",
    ];
    for plan in plans {
        let project = Project::new();
        project
            .write("a", "low")
            .write("plan.md", plan)
            .shell("ln a twin && ln -s a near && ln -s near far && xmd plan.md")
            .ok();
        assert_eq!(project.read("seen"), "high", "{plan}");
    }
    let project = Project::new();
    project.write("components/Twice.md", format!("<Content />\n{}<Content />", create("n", "", "x\n")));
    project.write("three", "true\n".repeat(3)).write("plan.md", format!("<Twice>{ASK}{ASK}</Twice>"));
    project.shell("xmd plan.md --history ../h --answers three").fails(1, "");
    project.shell("xmd plan.md --history ../h --answers three").ok();
}
