//! Runs that commit, or switch branches.

use super::{GIT, RUN, command, repository};
use crate::support::{Project, assert_has};

/// The branch, the commit, what is staged and what is not.
pub fn git_state(project: &Project) -> String {
    project
        .shell("git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD; git ls-files --stage; git status --short")
        .ok()
}

pub fn run(project: &Project, script: &str) {
    project.write("../plan.md", command(&script.replace("GIT", GIT))).shell(RUN).ok();
}

#[test]
fn a_move_of_head_is_undone_and_redone_with_what_was_staged() {
    let moves = [
        "echo 2 > a; GIT commit -qam Two",
        "git checkout -qb topic; echo 2 > a; GIT commit -qam Two",
        "GIT commit -qam Two; git checkout -q --detach HEAD~",
        "GIT commit -qam Two; git pack-refs --all",
    ];
    for script in moves {
        let project = repository("echo 1 > a; echo 1 > b");
        project.shell("echo staged > b; git add b; echo unstaged > b; git pack-refs --all").ok();
        let before = git_state(&project);
        run(&project, script);
        let after = git_state(&project);
        if script.contains("--detach") {
            project.shell("xmd undo --yes").fails(1, "the branch that it was on has moved too");
            continue;
        }
        for (verb, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
            assert_has(&project.shell(&format!("xmd {verb} --yes")).stderr, "move HEAD");
            assert_eq!(git_state(&project), *expected, "{script}");
        }
    }
}

#[test]
fn a_first_commit_is_undone() {
    let project = Project::new();
    project.write("a", "1").shell("git init -q").ok();
    let before = git_state(&project);
    run(&project, "git add a; GIT commit -qm One");
    project.shell("xmd undo --yes").ok();
    assert_eq!(git_state(&project), before);
}

#[test]
fn head_stays_where_moving_it_would_lose_a_commit_or_what_is_staged() {
    let later = [("git add b", "staged since"), (&format!("git add b; {GIT} commit -qm Mine"), "has moved again")];
    for (work, why) in later {
        let project = repository("echo 1 > a");
        run(&project, "echo 2 > a; GIT commit -qam Two");
        project.write("b", "mine").shell(work).ok();
        let state = git_state(&project);
        project.shell("xmd undo --yes").fails(1, why);
        assert_eq!(git_state(&project), state);
        project.shell("xmd undo --yes --force").ok();
        assert_eq!(git_state(&project).replace(" M a\n", ""), state);
        assert_eq!(project.read("a"), "1\n");
    }
}

#[test]
fn commits_and_pushes_are_mentioned_only_where_there_may_have_been_some() {
    let project = repository("echo 1 > a; git init -q --bare ../remote; git remote add origin ../remote");
    for (script, mentions) in
        [("true", [false, false]), ("git tag v1", [true, false]), ("git push -q origin HEAD", [false, true])]
    {
        run(&project, &format!("echo 2 > a; {script}"));
        let said = project.shell("xmd undo --yes").stderr;
        assert_eq!(["commits", "pushes"].map(|word| said.contains(word)), mentions, "{said}");
    }
}
