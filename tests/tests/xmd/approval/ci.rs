//! Runs the commands of the manual's workflow file in clones of a local repository.

use super::{EDIT, PLAN_IT, WRITE, plan, project};
use crate::support::*;

const GIT: &str = "git -c user.name=Tester -c user.email=tester@example.com";

/// The `run` of the step with that name.
fn script(name: &str) -> String {
    let workflow = std::fs::read_to_string(repository().join("docs/plans.yml")).unwrap();
    let (_, step) = workflow.split_once(&format!("- name: {name}\n")).unwrap();
    let (first, rest) = step.split_once(" run: ").unwrap().1.split_once('\n').unwrap();
    let block = rest.lines().map_while(|line| line.strip_prefix(&" ".repeat(10)));
    if first == "|" { block.collect::<Vec<_>>().join("\n") } else { first.to_owned() }
}

/// Runs steps in a new clone, as a runner does.
fn job(project: &Project, steps: &[&str]) -> Said {
    project.write("../job.sh", steps.iter().map(|name| script(name) + "\n").collect::<String>());
    project.shell(
        "cd ..; rm -rf runner summary; mkdir -p temp; git clone -q origin runner
         export RUNNER_TEMP=$PWD/temp GITHUB_STEP_SUMMARY=$PWD/summary XDG_STATE_HOME=$PWD/temp BASE=HEAD^1
         cd runner; GITHUB_SHA=$(git rev-parse HEAD) bash -eo pipefail ../job.sh",
    )
}

fn push(project: &Project, work: &str) {
    project.shell(&format!("set -e; {work}; git add -A; {GIT} commit -qm Work; git push -q ../origin main")).ok();
}

fn repository_with(reply: &str) -> Project {
    let project = project("git init -qb main; git init -qb main --bare ../origin; mkdir plans", &[reply]);
    push(&project, "true");
    project
}

const SHOW: [&str; 2] = ["Find the new Plans", "Show what they would change"];
const RUN: [&str; 2] = ["Find the new Plans", "Run them"];

#[test]
fn a_plan_is_shown_and_then_run_and_committed_once() {
    let project = repository_with(&plan(EDIT));
    push(&project, &format!("{PLAN_IT} --yes --output 'plans/the tide.md'"));
    job(&project, &SHOW).ok();
    assert_has(&project.read("../summary"), "    -low\n    +high\n");
    job(&project, &RUN).ok();
    job(&project, &["Commit the change"]).ok();
    assert_eq!(project.shell("git pull -q ../origin main; cat first a").ok(), "1high\n1\n2\n3\n");

    push(&project, "mv 'plans/the tide.md' plans/done.md");
    job(&project, &RUN).ok();
    job(&project, &["Commit the change"]).ok();
    assert_eq!(project.shell("git -C ../origin rev-list --count main").ok(), "4\n");
}

#[test]
fn a_plan_that_has_gone_stale_fails_both_jobs() {
    let project = repository_with(&plan(EDIT));
    push(&project, &format!("{PLAN_IT} --yes --output plans/tide.md; echo low >> a"));
    assert_eq!(job(&project, &SHOW).status, Some(1));
    assert_has(&project.read("../summary"), "`a` has changed");
    job(&project, &RUN).fails(1, "`a` has changed");
    assert!(!project.path("../runner/first").exists());
}

#[test]
fn a_file_that_is_moved_to_an_ignored_path_is_committed() {
    let project =
        repository_with(&plan("<File.Move path=\"a\" to=\"build/a b\" />\n\n```sh exec\ntouch build/junk\n```\n"));
    push(&project, &format!("echo build/ > .gitignore; {PLAN_IT} --yes --output plans/tide.md"));
    job(&project, &RUN).ok();
    job(&project, &["Commit the change"]).ok();
    assert_eq!(project.shell("git pull -q ../origin main; git ls-files a build").ok(), "build/a b\n");
}

#[test]
fn a_plan_that_is_renamed_and_edited_at_once_is_not_run_again() {
    let project = repository_with(&plan(WRITE));
    push(&project, &format!("{PLAN_IT} --yes --output plans/a.md"));
    push(&project, "sed s/Tdies/Tides/ plans/a.md > plans/b.md; rm plans/a.md*; xmd review plans/b.md --yes");
    job(&project, &RUN).fails(1, "separate");
    assert!(!project.path("../runner/first").exists());
}

#[test]
fn each_plan_is_checked_against_the_changes_of_those_before_it() {
    for (second, status) in [("<File.Edit path=\"a\" old=\"1\" new=\"x\" />", 1), ("<File path=\"b\">x</File>", 0)] {
        let project = repository_with("");
        project.write("plans/1.md", plan(EDIT)).write("plans/2.md", second).write("plans/3.md", "Only prose.");
        push(&project, "for plan in plans/*.md; do xmd review $plan --yes; done");
        assert_eq!([job(&project, &SHOW).status, job(&project, &RUN).status], [Some(status); 2]);
    }
}

#[test]
fn showing_runs_nothing_and_keeps_odd_names_and_text_as_code() {
    let project = repository_with("");
    let text = "# Odd\n\n<File path=\"b\">x\r# Title\n::error::no</File>\n\n```sh exec\ntouch ../ran\n```\n";
    project.write("plans/$(touch ran) `touch ran`\n# Title.md", text);
    push(&project, "xmd review plans/*.md --yes");
    let said = job(&project, &SHOW);
    assert_eq!((said.status, said.stdout + &said.stderr), (Some(0), String::new()));
    let summary = project.read("../summary");
    assert_has(&summary, "runs: touch ../ran");
    assert!(summary.split_terminator(['\n', '\r']).all(|line| line.starts_with("    ")), "{summary}");
    assert!(!project.path("../ran").exists() && !project.path("../runner/ran").exists());
}
