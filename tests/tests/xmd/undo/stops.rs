//! Where an undo or a redo stops, and what is left of a run that failed or was killed.

use super::head::run;
use super::{RUN, command, repository, tree_at};
use crate::support::assert_has;

#[test]
fn undo_stops_at_a_run_that_changed_only_what_cannot_be_taken_back() {
    for script in ["mkdir build; touch build/o", "touch new.log", "git tag v1"] {
        let project = repository("printf 'build/\\n*.log\\n' > .gitignore; echo 1 > a");
        ["echo 2 > a", "echo 3 > a", script].iter().for_each(|script| run(&project, script));
        project.shell("xmd undo --yes").fails(1, "To go further back, name run 2");
        assert_eq!(project.read("a"), "3\n");
        project.shell("xmd undo 2 --yes && xmd undo --yes").ok();
        assert_eq!(project.read("a"), "1\n");
    }
}

#[test]
fn a_refused_redo_speaks_of_redo() {
    let project = repository("echo 1 > a");
    run(&project, "echo 2 > a");
    let said = project.shell("xmd undo --yes; echo mine > a; xmd redo --yes");
    ["nothing was redone", "A forced redo"].iter().for_each(|part| assert_has(&said.stderr, part));
}

#[test]
fn the_log_calls_a_fix_by_the_document_that_failed() {
    let project = repository("true");
    project.write("../plan.md", command("exit 3")).shell(RUN).fails(1, "status 3");
    project.script(&["# Fix\n\n<File path=\"a\">a</File>"]);
    project.shell("xmd fix --run --yes --agent-script script.jsonl").ok();
    assert_has(&project.shell("xmd log").ok(), "../plan.md (succeeded, fixes 1)");
}

#[test]
fn the_undo_of_a_killed_run_drops_its_copies_of_hidden_files_and_can_be_redone() {
    let project = repository("echo '.env*' > .gitignore");
    project.write(".env", "unchanged").write(".env.local", "old");
    project.write("../plan.md", command("printf new > .env.local; kill -9 $PPID")).shell(RUN);
    let has_own_packs = || tree_at(&project.path("../home")).keys().any(|path| path.ends_with("runs/1/packs"));
    assert!(has_own_packs());
    for (verb, text) in [("undo --force", "old"), ("redo", "new"), ("undo", "old")] {
        project.shell(&format!("xmd {verb} --yes")).ok();
        assert_eq!((project.read(".env.local").as_str(), has_own_packs()), (text, false));
    }
}
