//! Runs that change what is staged, or leave a merge open.

use super::head::{git_state, run};
use super::{GIT, RUN, command, repository, tree};
use crate::support::{Project, assert_has};

/// Puts a `git` that first runs `script` ahead of the real one, for a line that starts with what this returns.
fn with_git_that(project: &Project, script: &str) -> &'static str {
    let git = format!("#!/bin/sh\n{script}\nPATH=${{PATH#*:}} exec git \"$@\"\n");
    project.shell("mkdir ../wrapper").ok();
    project.write("../wrapper/git", git).shell("chmod +x ../wrapper/git").ok();
    "PATH=$PWD/../wrapper:$PATH"
}

#[test]
fn what_a_run_staged_or_unstaged_is_undone_and_redone() {
    for script in ["git mv a c; echo n > new; git add new", "git reset -q --hard", "git add b"] {
        let project = repository("echo 1 > a; echo 1 > b");
        project.shell("echo staged > b; git add b; echo unstaged > b").ok();
        let before = git_state(&project);
        run(&project, script);
        let after = git_state(&project);
        for (verb, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
            assert_has(&project.shell(&format!("xmd {verb} --yes")).stderr, "restore    what was staged");
            assert_eq!(git_state(&project), *expected, "{script}");
        }
    }
}

#[test]
fn the_index_stays_and_is_named_after_later_staging_or_a_commit() {
    for (work, why) in [("git add b", "other changes"), (&format!("{GIT} commit -qm Mine"), "HEAD has moved")] {
        let project = repository("echo 1 > a");
        run(&project, "echo 2 > a; git add a");
        let staged = project.write("b", "mine").shell(&format!("{work}; git ls-files --stage")).ok();
        assert_has(&project.shell("xmd undo --yes").stderr, &format!("what is staged, because {why}"));
        assert_eq!((project.read("a"), project.shell("git ls-files --stage").ok()), ("1\n".into(), staged));
    }
}

#[test]
fn a_refresh_of_the_index_is_no_change() {
    for form in ["--no-split-index", "--split-index"] {
        let project = repository(&format!("echo 1 > a; echo 1 > b; git update-index {form}"));
        run(&project, "echo 2 > a");
        run(&project, "touch -t 200101010000 b; git status");
        assert_has(&project.shell("xmd undo --yes").stderr, "To undo run 1:");
    }
}

#[test]
fn a_run_that_leaves_the_index_alone_starts_no_git() {
    let project = repository("echo 1 > a");
    let path = with_git_that(&project, "touch ../started");
    project.write("../plan.md", command("echo 2 > a")).shell(&format!("{path} {RUN}")).ok();
    assert!(!project.path("../started").exists());
}

#[test]
fn a_merge_that_the_run_left_open_stops_the_undo() {
    for script in ["merge other", "merge --no-commit -s ours other", "cherry-pick other", "revert -n HEAD"] {
        let project = repository("echo 1 > a");
        let sides = "git checkout -qb other; echo 2 > a; GIT commit -qam Two; git checkout -q -; echo 3 > a; GIT commit -qam Three";
        project.shell(&sides.replace("GIT", GIT)).ok();
        run(&project, &format!("GIT {script} || true"));
        let left = (tree(&project), git_state(&project));
        project.shell("xmd undo --yes").fails(1, "is under way");
        assert_eq!((tree(&project), git_state(&project)), left, "{script}");
    }
}

/// Git is asked what is staged as the last scan ends, so a signal from git falls between the last step and the record.
#[test]
fn a_signal_during_the_last_scan_gives_a_status_that_agrees_with_the_files() {
    let project = repository("echo 1 > a");
    let path =
        with_git_that(&project, "if [ -e ../pid ]; then mv ../pid ../signalled; kill -INT $(cat ../signalled); fi");
    project.write("../plan.md", command("echo 2 > a; git add a; echo $PPID > ../pid"));
    let said = project.shell(&format!("{path} {RUN} --undo-on-failure"));
    assert!(project.path("../signalled").exists());
    let outcome = (said.status, project.read("a"));
    assert!([(Some(0), "2\n".into()), (Some(130), "1\n".into())].contains(&outcome), "{outcome:?} {}", said.stderr);
}
