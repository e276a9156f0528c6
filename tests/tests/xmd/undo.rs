//! Checkpoints, `xmd undo` and the report of a run.

mod coverage;
#[cfg(target_os = "linux")]
mod faults;
mod head;
mod index;
mod log;
mod property;
mod stops;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value as Json, json};
use xmd_actors::report::ChangeKind;
use xmd_actors::state::{Checkpoint, State};
use xmd_actors::{Host, Job};

use crate::support::{Project, assert_has, private_key, token};

const GIT: &str =
    "git -c user.name=Tern -c user.email=tern@example.invalid -c maintenance.auto=false -c protocol.file.allow=always";
const RUN: &str = "xmd run ../plan.md";

/// Each path with its type and mode, and its bytes or target.
type Tree = BTreeMap<PathBuf, (u32, String)>;

fn tree_at(root: &Path) -> Tree {
    let (mut tree, mut open) = (Tree::new(), vec![root.to_owned()]);
    while let Some(directory) = open.pop() {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            let found = fs::symlink_metadata(&path).unwrap();
            let content = match fs::read_link(&path) {
                Ok(target) => format!("{target:?}"),
                Err(_) if found.is_file() => fs::read(&path).unwrap().escape_ascii().to_string(),
                Err(_) => String::new(),
            };
            open.extend((found.is_dir() && !path.ends_with(".git")).then(|| path.clone()));
            tree.insert(path.strip_prefix(root).unwrap().to_owned(), (found.mode(), content));
        }
    }
    tree
}

fn tree(project: &Project) -> Tree {
    tree_at(&project.path(""))
}

fn command(script: &str) -> String {
    format!("```sh exec\n{script}\n```\n")
}

/// A repository in which what `script` makes is committed.
fn repository(script: &str) -> Project {
    let project = Project::new();
    project.shell(&format!("set -e; git init -q; {script}; git add --all; {GIT} commit -qm Start --allow-empty")).ok();
    project
}

/// Runs the Plan, and holds undo to the tree before it and redo to the tree after it.
#[track_caller]
fn is_undone_and_redone(project: &Project, directory: &str, plan: &str) {
    let (before, path) = (tree(project), project.write("../plan.md", plan).path("../plan.md"));
    project.shell(&format!("cd {directory}; xmd run {path:?}")).ok();
    let after = tree(project);
    assert_ne!(after, before);
    for (verb, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
        project.shell(&format!("cd {directory}; xmd {verb} --yes")).ok();
        assert_eq!(tree(project), *expected);
    }
}

#[test]
fn outside_git_what_components_wrote_is_undone_even_through_links() {
    let project = Project::new();
    project.shell("mkdir real; echo a > real/a; chmod 640 real/a; ln -s real/a link; ln -s real way; echo g > gone; ln -s made dangling").ok();
    let plan = r#"<File path="link">b</File><File path="way/deep/er/new">n</File><File path="dangling">d</File>
<File.Move path="gone" to="far/away" /><File.Delete path="link" /><File.Edit path="real/a" old="b" new="c" />"#;
    is_undone_and_redone(&project, ".", plan);
}

#[test]
fn whatever_a_command_does_to_a_path_is_undone_and_git_is_left_alone() {
    let project = repository(
        "printf 'a\\r\\n\\377' > raw; echo '* text eol=lf' > .gitattributes; mkdir -p dir/sub empty closed; \
         for name in file mode dir/sub/x closed/y linked 'odd \"name'; do echo $name > \"$name\"; done; ln -s file link; ln linked twin",
    );
    project.shell("echo staged > file; git add file; echo unstaged > file; echo mine > untracked; chmod 2750 empty; chmod 604 untracked").ok();
    let git = tree_at(&project.path(".git"));
    let work = "echo > raw; rm -r dir file link untracked; rmdir empty; echo f > dir; mkdir -p file/in link new/empty; \
                chmod 4711 mode; echo more >> linked; echo z > closed/z; chmod 500 closed; rm odd*; ln -s /nowhere odd";
    is_undone_and_redone(&project, ".", &command(work));
    assert_eq!(tree_at(&project.path(".git")), git);
    // Undo gives each name its own text back, and so parts the two.
    assert_eq!(fs::metadata(project.path("twin")).unwrap().nlink(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_text_is_undone() {
    let project = repository("echo a > $'old\\377\\n'");
    is_undone_and_redone(&project, ".", &command("mv old* \"$(printf 'new\\376')\""));
}

#[test]
fn a_repository_with_no_commit_is_covered_and_so_is_all_of_one_from_a_subdirectory() {
    let project = Project::new();
    project.write("top.txt", "top").write("sub/a.txt", "a").shell("git init -q").ok();
    is_undone_and_redone(&project, "sub", &command("echo b > a.txt; rm ../top.txt"));
    assert_has(&project.shell("xmd redo --yes").stderr, "restore    sub/a.txt");
}

#[test]
fn submodules_are_covered_by_their_own_ignore_rules_and_worktrees_each_by_themselves() {
    let project = repository(&format!(
        "git init -q ../lib; (cd ../lib; echo l > l.txt; echo '*.o' > .gitignore; git add .; {GIT} commit -qm Lib); \
         {GIT} submodule -q add ../lib lib; echo a > a.txt"
    ));
    project.write("lib/l.txt", "uncommitted").write("lib/mine.txt", "mine");
    is_undone_and_redone(&project, ".", &command("rm -r lib"));
    project.write("../plan.md", command("echo x > lib/l.txt; touch lib/built.o")).shell(RUN).ok();
    assert_has(&project.shell("xmd undo --yes").stderr, "lib/built.o: new, but ignored");
    assert_eq!(project.read("lib/l.txt"), "uncommitted");

    project.shell("git worktree add -q linked; echo mine > linked/a.txt").ok();
    is_undone_and_redone(&project, "linked", &command("echo x > a.txt; touch new"));
}

#[test]
fn a_change_of_ignore_rules_neither_deletes_nor_hides_a_file() {
    let project = repository("printf '.env\\ncache/\\n*.log\\n' > .gitignore; echo a > a.txt");
    project.write(".env", "mine").write("cache/c", "mine").write("logs/old.log", "mine").write("notes", "mine");
    is_undone_and_redone(&project, ".", &command("echo notes > .gitignore; echo x > notes; touch logs/new.txt"));
    is_undone_and_redone(&project, ".", r#"<File path=".env">theirs</File><File path="cache/d">d</File>"#);
}

#[test]
fn an_ignored_file_that_was_renamed_is_not_removed() {
    let project = repository("echo data/ > .gitignore; echo a > a.txt; mkdir data; echo mine > data/db");
    project.write("../plan.md", command("mv data var; mv a.txt b.txt; echo new > var/log")).shell(RUN).ok();
    assert_has(&project.shell("xmd undo --yes").stderr, "var/db: moved here");
    assert_eq!((project.read("var/db"), project.read("a.txt")), ("mine\n".into(), "a\n".into()));
    assert!(!project.path("var/log").exists() && !project.path("b.txt").exists());
}

#[test]
fn a_repositorys_own_programs_never_run() {
    let project = repository("echo a > a.txt; echo '* filter=mark' > .gitattributes");
    project.write("../mark.sh", "#!/bin/sh\ntouch \"$HOME/ran\"; cat\n");
    let settings = ["core.fsmonitor", "filter.mark.clean", "filter.mark.smudge", "core.pager"];
    project.shell("chmod +x ../mark.sh; cp ../mark.sh .git/hooks/post-index-change; echo b > a.txt").ok();
    settings.iter().for_each(|name| drop(project.shell(&format!("git config {name} \"$PWD/../mark.sh\"")).ok()));
    is_undone_and_redone(&project, ".", &command("echo c > a.txt"));
    assert!(!project.path("../home/ran").exists());
}

#[test]
fn a_very_large_file_is_neither_copied_nor_lost() {
    let project = repository("echo a > a.txt");
    fs::File::create(project.path("large.bin")).unwrap().set_len(8 << 30).unwrap();
    let run = project.write("../plan.md", command("echo b > a.txt; mv large.bin moved.bin")).shell(RUN);
    assert_has(&run.stderr, "leaves out what is too large or cannot be read: large.bin");
    assert_has(&project.shell("xmd undo --yes").stderr, "large.bin: too large");
    assert_eq!(
        (project.read("a.txt").as_str(), fs::metadata(project.path("moved.bin")).unwrap().len()),
        ("a\n", 8 << 30)
    );
    assert!(stored_bytes(&project) < 100_000);
}

fn stored_bytes(project: &Project) -> usize {
    let home = project.path("../home");
    let files = tree_at(&home).into_keys().map(|path| fs::metadata(home.join(path)).unwrap()).filter(|it| it.is_file());
    files.map(|file| file.len() as usize).sum()
}

#[test]
fn a_later_checkpoint_stores_only_what_changed() {
    let project = repository("for n in $(seq 500); do seq $n > $n.txt; done");
    project.write("../plan.md", command("echo more >> 1.txt")).shell(RUN).ok();
    let first = stored_bytes(&project);
    project.shell(RUN).ok();
    assert!(stored_bytes(&project) - first < first / 10);
    is_undone_and_redone(&project, ".", &command("rm *.txt"));
}

#[test]
fn later_work_is_refused_by_name_and_survives_even_a_forced_undo() {
    let project = repository("mkdir dir ../outside; echo a > a.txt; echo b > dir/b.txt");
    let before = tree(&project);
    project.write("../plan.md", command("echo x > a.txt; rm dir/b.txt; mkdir made; touch made/m")).shell(RUN).ok();
    project.shell("echo later > a.txt; rmdir dir; ln -s ../outside dir").ok();
    let later = tree(&project);
    project.shell("xmd undo --yes").fails(1, "may not be the run's:\n  a.txt\n  dir\n");
    project.shell("xmd undo --force").fails(2, "--yes");
    project.shell("xmd undo --dry-run").ok();
    assert_eq!(tree(&project), later);
    for (verb, expected) in [("undo", before), ("redo", later)] {
        project.shell(&format!("xmd {verb} --yes --force")).ok();
        assert_eq!((tree(&project), tree_at(&project.path("../outside"))), (expected, Tree::new()));
    }
}

#[test]
fn a_new_directory_stays_while_it_holds_later_files() {
    let project = Project::new();
    project.write("../plan.md", "<File path=\"made/a\">a</File>").shell(RUN).ok();
    assert_has(
        &project.write("made/mine", "mine").shell("xmd undo --yes").stderr,
        "made: a directory that holds other files",
    );
    assert_eq!(tree(&project).into_keys().collect::<Vec<_>>(), ["made", "made/mine"].map(PathBuf::from));
}

#[test]
fn a_killed_run_needs_force_and_an_interrupted_one_does_not() {
    let project = repository("echo a > a.txt");
    let before = tree(&project);
    project.write("../plan.md", command("echo x > a.txt; touch started; while kill -0 $PPID; do sleep 0.1; done"));
    project.signal_when(RUN, "started", Signal::KILL);
    project.shell("xmd undo --yes").fails(1, "--force");
    project.shell("xmd undo --yes --force").ok();
    assert_eq!(tree(&project), before);
    project.signal_when(RUN, "started", Signal::INT).fails(130, "interrupted");
    project.shell("xmd undo --yes").ok();
    assert_eq!(tree(&project), before);
}

#[test]
fn without_a_place_for_a_checkpoint_a_run_does_not_start() {
    let project = Project::new();
    project.write("../plan.md", "<File path=\"a\">a</File>").write("../file", "");
    project.shell(&format!("XDG_STATE_HOME=$PWD/../file {RUN}")).fails(1, "--no-checkpoint");
    project.write("../home/.local/state/xmd/format", "3\n").shell(RUN).fails(1, "has format 3");
    project.shell("xmd -e words").ok();
    assert_eq!(tree(&project), Tree::new());
    project.shell(&format!("{RUN} --no-checkpoint")).ok();
}

#[test]
fn a_run_that_cannot_change_anything_stores_nothing() {
    let project = repository("echo a > a.txt");
    project.write("../plan.md", "<File path=\"a.txt\" /><TempDir><File path=\"b\">b</File></TempDir>").shell(RUN).ok();
    assert_eq!(tree_at(&project.path("../home")), Tree::new());
    project.shell("xmd undo --yes").fails(1, "nothing to undo");
}

#[test]
fn a_damaged_object_is_never_written_over_a_file() {
    let project = Project::new();
    project.write("a.txt", "low").write("../plan.md", "<File path=\"a.txt\">high</File>").shell(RUN).ok();
    project
        .shell(
            "for pack in ~/.local/state/xmd/checkpoints/*/objects/*.pack; do printf b | dd of=$pack bs=1 seek=9 conv=notrunc; done",
        )
        .ok();
    project.shell("xmd undo --yes").fails(1, "is damaged");
    assert_eq!(project.read("a.txt"), "high");
}

#[test]
fn the_commands_own_output_and_history_are_no_part_of_the_run() {
    let project = repository("echo a > a.txt");
    project.write("../plan.md", command("echo b > a.txt; echo said; exit 3"));
    assert_eq!(project.shell("xmd run ../plan.md --undo-on-failure --history h.jsonl > log 2>&1").status, Some(1));
    assert_eq!(project.read("a.txt"), "a\n");
    assert_has(&project.read("log"), "said\n");
    assert_has(&project.read("h.jsonl"), "\"type\":\"command\"");
}

#[test]
fn the_report_has_each_step_each_change_and_the_failure_but_no_secret() {
    let project = Project::new();
    project.write("../secrets", format!("key={}\n{}", token(), private_key())).write("same", "s").write("gone", "g");
    let writes = "<File path=\"new\">n</File><File path=\"same\">s</File><File.Delete path=\"gone\" />";
    project.write(
        "../plan.md",
        format!("{writes}\n\n{}\n{}", command("true"), command("seq 9000; cat ../secrets; echo aground >&2; exit 9")),
    );
    project.shell("xmd run ../plan.md --report ../plan.md").fails(2, "a file of its own");
    project.shell("xmd run ../plan.md --report ../report.json").fails(1, "status 9");

    let report: Json = serde_json::from_str(&project.read("../report.json")).unwrap();
    let steps: Vec<_> = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| json!([step["kind"], step["status"], step["seconds"].is_number()]))
        .collect();
    assert_eq!(
        json!(steps),
        json!([
            ["write", null, false],
            ["write", null, false],
            ["delete", null, false],
            ["command", 0, true],
            ["command", 9, true]
        ])
    );
    assert_eq!(report["changes"], json!([{"path": "gone", "change": "deleted"}, {"path": "new", "change": "created"}]));
    assert_eq!((&report["status"], &report["failure"]["line"]), (&json!(1), &json!(7)));
    let output = report["failure"]["output"].as_str().unwrap();
    assert!(output.contains("\n9000\n") && output.contains("aground") && !output.contains("\n17\n"), "{output}");
    assert!(!output.contains(&token()) && !output.contains(private_key().lines().nth(2).unwrap()), "{output}");
}

#[tokio::test]
async fn a_host_runs_reports_and_undoes_through_the_api() {
    let (project, host) = (repository("echo a > a.txt"), Host::new().unwrap());
    let (before, state) = (tree(&project), State::at(project.path("../state")));
    let mut number = None;
    for script in ["echo b > a.txt; exit 1", "touch fixed"] {
        let checkpoint = Checkpoint::required(state.clone()).continuing(number);
        let mut run =
            host.start(Job::run(project.path(""), "plan.md", command(script)).task("Mend it").checkpoint(checkpoint));
        while run.next_event().await.is_some() {}
        number = run.report().unwrap().checkpoint;
    }
    assert_has(&state.last_failed_run(project.path("")).unwrap().unwrap().prompt(None), "Mend it");
    let undo = state.undo(project.path("")).unwrap();
    assert_eq!(
        undo.changes().iter().map(|file| file.change).collect::<Vec<_>>(),
        [ChangeKind::Modified, ChangeKind::Deleted]
    );
    undo.apply(false).unwrap();
    assert_eq!(tree(&project), before);
    host.shutdown().await;
}

#[tokio::test]
async fn a_file_added_between_a_run_and_its_fix_keeps_the_directory_that_the_run_made() {
    let project = Project::new();
    let (state, host) = (State::at(project.path("../state")), Host::new().unwrap());
    let mut number = None;
    for plan in [r#"<File path="new/made">a</File><Fail message="no" />"#, r#"<File path="new/mine">theirs</File>"#] {
        let checkpoint = Checkpoint::required(state.clone()).continuing(number);
        let mut run = host.start(Job::run(project.path(""), "plan.md", plan).checkpoint(checkpoint));
        while run.next_event().await.is_some() {}
        if std::mem::replace(&mut number, run.report().unwrap().checkpoint).is_none() {
            project.write("new/mine", "mine");
        }
    }
    state.undo(project.path("")).unwrap().apply(false).unwrap();
    assert_eq!((project.read("new/mine"), project.path("new/made").exists()), ("mine".into(), false));
    host.shutdown().await;
}

/// A sample's folders are named after the directory that it was made in, so each is renamed for this one.
pub fn from_sample(format: u32) -> Project {
    let (project, sample) =
        (Project::new(), crate::support::repository().join(format!("fixtures/state/format-{format}")));
    let directory = project.path("").canonicalize().unwrap();
    let digest = <sha2::Sha256 as sha2::Digest>::digest(directory.as_os_str().as_encoded_bytes());
    let key: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    project.shell(&format!(
        "set -e; cp -R {sample:?}/project/. .; chmod 644 *.txt; git init -q; mkdir -p ~/.local/state; cp -R {sample:?}/state ~/.local/state/xmd
         cd ~/.local/state/xmd; mv checkpoints/* checkpoints/{key}; mv sessions/* sessions/{key}
         for file in checkpoints/*/packs.json; do [ ! -e $file ] || echo '\"{key}\"' > $file; done
         for file in approvals/*; do mv $file approvals/{key}-${{file##*-}}; done"
    )).ok();
    project
}

#[test]
fn a_state_directory_of_each_format_opens_whole() {
    [1, 2].into_iter().for_each(|format| opens_whole(&from_sample(format)));
}

fn opens_whole(project: &Project) {
    let directory = project.path("").canonicalize().unwrap();
    assert_has(&project.shell("xmd sessions").ok(), "tides  approved");
    project
        .shell("xmd sessions show tides > ../plan.md; cp a.txt ../a; echo later > a.txt; xmd run ../plan.md")
        .fails(1, "since the Plan was approved");
    let failed = State::at(project.path("../home/.local/state/xmd")).last_failed_run(&directory).unwrap().unwrap();
    ["Note the tides", "aground", "modified a.txt"].iter().for_each(|part| assert_has(&failed.prompt(None), part));

    // The sample's last run was killed, so this reads its tree and its log as well.
    project.shell("cp ../a a.txt; xmd undo --yes --force").ok();
    let texts: Vec<_> =
        tree(project).into_iter().filter(|(path, _)| path != Path::new(".git")).map(|(_, (_, text))| text).collect();
    assert_eq!(texts, ["high", "kept\\n"]);

    // The run before it was undone and redone, and must survive pruning too.
    project.shell("rm ~/.local/state/xmd/pruned; xmd -e '<File path=\"new\">new</File>' && xmd undo --yes").ok();
    assert_has(&project.shell("xmd undo --yes").stderr, "To undo run 1:");
    assert_eq!((project.read("a.txt"), project.read("../home/.local/state/xmd/format")), ("low".into(), "2\n".into()));
}
