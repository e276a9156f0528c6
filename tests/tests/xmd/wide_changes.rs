//! One element that edits or moves many files: its preview, its run, its approval, its history and its undo.

use crate::support::{Project, assert_has};

const RENAME: &str = r#"<File.Edit include={["**/*.py"]} old="tide" new="flood" all word />"#;
const MOVE: &str = r#"<File.Move path="d" to="e" />"#;
/// Every entry outside `.git` with its mode, and every file's bytes.
const TREE: &str = "find . -name .git -prune -o -print | sort | xargs ls -ld | awk '{print $1, $9}'; \
                    find . -name .git -prune -o -type f -print | sort | xargs cksum";

fn harbour() -> Project {
    let project = Project::new();
    for name in ["a.py", "d/b.py", "d/c.txt", "d/build/made.py"] {
        project.write(name, "tide = tides(tide)\n");
    }
    project.write("plain.py", "tides\n").write(".gitignore", "build/\n").shell("git init -q .").ok();
    project
}

/// Runs the steps, which must make exactly the change that `xmd diff` shows.
fn run_as_previewed(project: &Project, steps: &str) {
    project.write("../doc.md", steps);
    let line =
        "xmd diff ../doc.md > ../patch && cp -a . ../twin && (cd ../twin && git apply ../patch) && xmd run ../doc.md";
    project.shell(line).ok();
    let files = "find . -name .git -prune -o ! -type d -print | sort | xargs cksum";
    assert_eq!(project.shell(files).ok(), project.shell(&format!("cd ../twin; {files}")).ok());
}

fn refused(project: &Project, steps: &str, saying: &str) {
    let before = project.shell(TREE).ok();
    project.write("../doc.md", format!("<File path=\"first\">1</File>\n{steps}"));
    project.shell("xmd run ../doc.md").fails(1, saying);
    assert_eq!(project.shell(TREE).ok(), before, "{steps}");
}

#[test]
fn an_edit_reaches_every_file_that_git_does_not_ignore_and_keeps_its_form() {
    let project = harbour();
    project.write("crlf.py", "\u{feff}tide\r\nétide tide_ tide2 $tide\r\n").write("binary.py", "tide\0");
    project.write("latin.py", b"tide \xe9tide\n").write("wide.py", b"\xff\xfet\0i\0d\0e\0").write("x.plan.md", "tide");
    project.shell("ln -s a.py link.py").ok();
    run_as_previewed(&project, &RENAME.replace("**/*.py\"]}", "**\"]} exclude={[\"**/*.txt\"]}"));
    for (name, content) in [
        ("a.py", &b"flood = tides(flood)\n"[..]),
        ("crlf.py", "\u{feff}flood\r\nétide tide_ tide2 $flood\r\n".as_bytes()),
        ("latin.py", b"flood \xe9tide\n"),
        ("wide.py", b"\xff\xfef\0l\0o\0o\0d\0"),
        ("binary.py", b"tide\0"),
        ("x.plan.md", b"tide"),
        ("d/c.txt", b"tide = tides(tide)\n"),
        ("d/build/made.py", b"tide = tides(tide)\n"),
    ] {
        assert_eq!(std::fs::read(project.path(name)).unwrap(), content, "{name}");
    }
}

#[test]
fn several_lines_match_with_either_ending_and_the_document_is_left_alone() {
    let project = Project::new();
    let document = "low\nhigh\n<File.Edit include={[\"*\"]} old={\"low\\nhigh\"} new={\"ebb\\nflood\"} all />";
    project.write("a", "low\nhigh\n").write("b", "low\r\nhigh\r\n").write("c", "high\n").write("doc.md", document);
    project.shell("xmd run doc.md").ok();
    assert_eq!(["a", "b", "doc.md"].map(|name| project.read(name)), ["ebb\nflood\n", "ebb\r\nflood\r\n", document]);
}

#[test]
fn each_step_sees_the_files_as_the_steps_before_it_leave_them() {
    let project = harbour();
    let steps = [
        r#"<File path="d/new.py">tide</File><File path="build/new.py">tide</File><File.Delete path="a.py" />"#,
        r#"<File.Edit path="plain.py" old="tides" new="tide" word />"#,
        MOVE,
        RENAME,
        r#"<File.Edit include={["e/**"]} old="flood" new="ebb" all />"#,
        r#"<File.Move include={["e/**/*.py"]} into="f/g" /><File.Move path="f" to="h" />"#,
    ];
    run_as_previewed(&project, &steps.join("\n"));
    let found =
        ["h/g/new.py", "h/g/b.py", "plain.py", "build/new.py", "e/build/made.py"].map(|name| project.read(name));
    assert_eq!(found, ["ebb", "ebb = tides(ebb)\n", "flood\n", "tide", "tide = tides(tide)\n"]);
}

#[test]
fn a_directory_is_moved_with_all_that_it_holds_and_an_undo_brings_it_back() {
    let project = harbour();
    project.shell("mkdir d/empty && chmod 700 d d/empty && chmod +x d/b.py && ln -s b.py d/link").ok();
    let before = project.shell(TREE).ok();
    run_as_previewed(&project, r#"<File.Move path="d/" to="./e" />"#);
    assert_eq!(project.shell(&format!("test ! -e d && mv e d && ({TREE}) && mv d e")).ok(), before);

    project
        .script(&[&format!("# Move\n\n<File.Move path=\"e\" to=\"f/g\" />\n{RENAME}\n")])
        .shell("mv script.jsonl ..")
        .ok();
    let before = project.shell(TREE).ok();
    project
        .shell("xmd plan Move --agent-script ../script.jsonl --yes --run && test ! -e e && grep -q flood f/g/b.py")
        .ok();
    project.shell("xmd undo --yes").ok();
    assert_eq!(project.shell(TREE).ok(), before);
}

#[test]
fn files_keep_their_path_from_the_first_wildcard_on() {
    let project = harbour();
    project.write("d/deep/e.py", "").write("lib/there.py", "");
    run_as_previewed(&project, r#"<File.Move include={["d/**/*.py", "**/*.py"]} exclude={["plain.py"]} into="lib" />"#);
    let listed = project.shell("find . -name '*.py' | sort | xargs").ok();
    assert_eq!(listed, "./d/build/made.py ./lib/a.py ./lib/b.py ./lib/deep/e.py ./lib/there.py ./plain.py\n");
}

#[test]
fn what_cannot_be_done_to_all_is_refused_before_the_first_step() {
    let project = harbour();
    project.write("taken/b.py", "").write("sub/.git", "gitdir: x").write("z.py", "tide").shell("chmod a-w z.py").ok();
    for (steps, saying) in [
        (RENAME, "`z.py` cannot be edited: it is read-only"),
        (&RENAME.replace("\"tide\"", "\"tid\""), "`tid` occurs as a whole word in no file"),
        (&RENAME.replace(" all", ""), "needs the prop `all`"),
        (&RENAME.replace(" all", " all={false}"), "set `all`"),
        (r#"<File.Edit path="a.py" old="tid" new="x" word />"#, "only as a part of longer words"),
        (r#"<File.Move path="d" to="taken" />"#, "exists already"),
        (r#"<File.Move path="d" to="a.py" />"#, "not a directory"),
        (r#"<File.Move path="d" to="d/inner" />"#, "inside it"),
        (r#"<File.Move path="sub" to="other" />"#, "git mv"),
        (r#"<File.Move include={["d/*"]} into="taken" />"#, "`d/b.py` cannot be moved to `taken/b.py`"),
        (r#"<File.Move include={["*.rs"]} into="src" />"#, "no file matches"),
        (r#"<File.Move include={["*"]} into="../out" />"#, "leaves the working directory"),
    ] {
        refused(&project, steps, saying);
    }
    // No preview can follow a computed prop.
    project.write("../doc.md", RENAME.replace("\"flood\"", "{'flo' + 'od'}"));
    project.shell("xmd run ../doc.md").fails(1, "read-only");
    assert_has(&project.read("a.py"), "tide =");
}

#[test]
fn a_file_that_newly_matches_after_the_approval_stops_the_run() {
    for (step, newcomer) in [(RENAME, "new.py"), (RENAME, "plain.py"), (MOVE, "d/new")] {
        let project = harbour();
        project.script(&[&format!("# Rename\n\n{step}\n")]);
        project.shell("mv script.jsonl .. && xmd plan Rename --agent-script ../script.jsonl --yes --output x.md").ok();
        assert_has(&project.read("x.md.lock"), "\"d/b.py\"");
        project.write("unrelated.py", "tides").write(newcomer, "tide");
        project.shell("xmd run x.md").fails(1, &format!("`{newcomer}` is not among the files"));
        project.shell("xmd diff x.md").fails(1, "is not among the files");
        project.shell(&format!("rm {newcomer} && xmd run x.md --locked")).ok();
    }
}

#[test]
fn a_history_goes_on_from_wherever_it_was_cut_and_repeats_nothing() {
    let project = harbour();
    let grow = RENAME.replace("\"flood\"", "\"tide.tide\"");
    project.script(&[&format!(
        "# Grow\n\n{grow}\n{MOVE}\n\n```sh exec\ntest -e ../go\n```\n\n<File.Delete path=\"plain.py\" />\n"
    )]);
    project.shell("mv script.jsonl .. && xmd plan Grow --agent-script ../script.jsonl --yes --output ../x.md").ok();
    project.shell("xmd run ../x.md --history ../h").fails(1, "status 1");
    project
        .write("../go", "")
        .shell("xmd run ../x.md --history ../h --retry-interrupted && xmd run ../x.md --history ../h")
        .ok();
    let grown = "tide.tide = tides(tide.tide)\n";
    assert_eq!([project.read("a.py"), project.read("e/b.py")], [grown; 2]);

    // As if the run had stopped after the first of its two files.
    let project = harbour();
    project.write("../doc.md", &grow).shell("xmd run ../doc.md --history ../h && head -4 ../h > ../cut").ok();
    project.write("d/b.py", "tide = tides(tide)\n").shell("xmd run ../doc.md --history ../cut").ok();
    assert_eq!([project.read("a.py"), project.read("d/b.py")], [grown; 2]);
}

#[test]
fn a_dollar_is_part_of_a_word_where_the_files_language_says_so() {
    let project = Project::new();
    let before = "user $user user$ user$id user${id} ${user}";
    let expected = [
        ("a.js", "who $user user$ user$id who${id} ${who}"),
        ("A.JAVA", "who $user user$ user$id who${id} ${who}"),
        ("a.svelte", "who $who user$ who$id who${id} ${who}"),
        ("a.php", "who $who who$ who$id who${id} ${who}"),
        ("v1.js/run", "who $who who$ who$id who${id} ${who}"),
    ];
    expected.iter().for_each(|(path, _)| _ = project.write(path, before));
    project.write("other.ts", "user$ $user").write("one.ts", "$el a$el $el$");
    let wide = r#"<File.Edit include={["**"]} old="user" new="who" all word />"#;
    project.write("../plan.md", format!(r#"{wide}<File.Edit path="one.ts" old="$el" new="$it" word />"#));
    project.shell("xmd run ../plan.md").ok();
    for (path, after) in expected.into_iter().chain([("other.ts", "user$ $user"), ("one.ts", "$it a$el $el$")]) {
        assert_eq!(project.read(path), after, "{path}");
    }
}
