//! What `--branch` does in one repository.

use serde_json::json;

use super::{RAISE, UNSEEN, assert_no_worktree, repositories, then_run};
use crate::support::peer::Peer;
use crate::support::*;

fn on_branch(flags: &str) -> String {
    format!("xmd -C east plan Raise --agent-script ~/../project/script.jsonl --branch tide {UNSEEN} {flags}")
}

#[test]
fn the_commit_has_the_title_the_prose_and_all_that_commands_changed() {
    let project = repositories("east");
    project.write("east/old/b.txt", "b").write("east/.gitignore", "*.log\n");
    project.shell("cd east && git add . && git commit -qm More").ok();
    let commands = then_run("rm -r old; ln -s a.txt old; echo x >'new é.txt'; git commit -qam Own; echo y >late.txt");
    project.script(&[&format!("{commands}\n<File path=\"run.log\">x</File>\n")]);
    let said = project.shell(&format!("GIT_AUTHOR_NAME=Auk {}", on_branch(""))).fails(0, "on the branch tide");
    assert_has(&said.stderr, "not committed, and went with the worktree: run.log");
    assert_eq!(
        project.shell("git -C east -c core.quotePath=false log --format='%an: %B' --name-status main..tide").ok(),
        "Auk: Raise the tide\n\nIt was too low.\n\n\nM\ta.txt\nA\tlate.txt\nA\tnew é.txt\nA\told\nD\told/b.txt\n"
    );
    assert_eq!(project.shell("git -C east status --porcelain --ignored").ok(), "");
    assert_no_worktree(&project);
    project.shell(&on_branch("")).fails(1, "already exists");
}

#[test]
fn the_agent_sees_the_commit_and_nothing_that_the_checkout_hides() {
    let project = repositories("east");
    project.write("east/pay.txt", "WAGES").write("east/crew.txt", "NAMES");
    project.shell("cd east && git add . && git commit -qm More").ok();
    project.write("east/.xmdignore", "pay.txt\n").write(".xmdignore", "/east/crew.txt\n").write("east/a.txt", "DRAFT");
    let reads = ["a.txt", "pay.txt", "crew.txt"].map(|path| format!("<File path=\"{path}\" as=\"text\" />"));
    let said = project.script(&[&reads[0], &reads[1], &reads[2], RAISE]).shell(&on_branch("--verbose")).fails(0, "low");
    assert!(["WAGES", "NAMES", "DRAFT"].iter().all(|text| !said.stderr.contains(text)), "{}", said.stderr);
    assert_eq!(project.shell("git -C east diff --name-only main tide").ok(), "a.txt\n");
}

#[test]
fn what_the_checkout_hides_stays_hidden_however_git_overlooks_the_rule() {
    for hide in [
        "git update-index --skip-worktree .xmdignore && echo books >>.xmdignore",
        "git rm -qr --cached books && echo '*' >books/.xmdignore",
        "git rm -qr --cached books && echo books >.gitignore",
        "git rm -qr --cached books && echo '*.txt' >.git/info/exclude && echo other >../.xmdignore",
    ] {
        let project = repositories("east");
        project.write("east/books/[päy] .txt", "WAGES").write("east/.xmdignore", "# None\n");
        project.shell(&format!("cd east && git add . && git commit -qm More && {hide}")).ok();
        let reads = ["<File path=\"books/[päy] .txt\" as=\"text\" />", "<Git.Show rev=\"HEAD\" as=\"text\" />"];
        let said = project.script(&[reads[0], reads[1], RAISE]).shell(&on_branch("--verbose")).fails(0, "# None");
        assert!(!said.stderr.contains("WAGES"), "{hide}: {}", said.stderr);
        assert_eq!(project.shell("git -C east diff --name-only main tide").ok(), "a.txt\n");
    }
}

#[test]
fn the_commit_has_nothing_that_differed_before_the_run() {
    for plan in [RAISE.to_owned(), then_run("git add -A; git add -f node_modules; git commit -qm Own")] {
        let project = repositories("east");
        project.write("east/dos.txt", "ebb\r\nflood\r\n").shell("cd east && git add . && git commit -qm DOS").ok();
        project.write("east/.gitattributes", "* text eol=lf\n").write("east/.gitignore", "node_modules\n");
        project.shell("cd east && git add .git?* && git commit -qm Rules").ok();
        project.write("east/.xmdignore", "pay.txt\n").write("east/node_modules/rope.js", "knot");
        project.script(&[&plan]).shell(&on_branch("")).ok();
        assert_eq!(project.shell("git -C east diff --name-only main tide").ok(), "a.txt\n");
    }
}

#[test]
fn no_setting_of_git_keeps_a_change_from_the_commit() {
    let project = repositories("east");
    project.shell("cd east && git config core.ignoreStat true && git config core.fileMode false").ok();
    project.script(&[&then_run("echo true >go; chmod +x go")]).shell(&on_branch("")).ok();
    assert_eq!(project.shell("git -C east show tide:a.txt").ok(), "high\n");
    assert_has(&project.shell("git -C east ls-tree tide go").ok(), "100755");
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_of_a_file_is_committed() {
    let project = repositories("east");
    project.write("east/b.txt", "ebb\n").shell("cd east && git add . && git commit -qm More").ok();
    project.shell("cd east && git config core.checkStat minimal && git config core.trustctime false").ok();
    project.script(&["# Turn\n\n```sh exec\ncp -p b.txt a.txt\n```\n"]).shell(&on_branch("")).ok();
    assert_eq!(project.shell("git -C east show tide:a.txt").ok(), "ebb\n");
}

#[test]
fn a_new_file_does_not_replace_one_that_a_sparse_checkout_leaves_out() {
    let project = repositories("east");
    project.write("east/near/b.txt", "b").write("east/far/c.txt", "precious");
    project.shell("cd east && git add . && git commit -qm More && git sparse-checkout set near").ok();
    project.script(&["# Add\n\n<File path=\"far/c.txt\">new</File>\n"]);
    project.shell(&on_branch("")).fails(1, "far/c.txt, which git already has outside the sparse checkout");
    project.script(&[RAISE]).shell(&on_branch("")).fails(0, "this checkout is sparse");
    assert_eq!(project.shell("git -C east diff --name-only main tide").ok(), "a.txt\n");
}

#[test]
fn a_link_among_the_dependencies_leads_into_the_worktree() {
    let project = repositories("east");
    project.write("east/.git/info/exclude", "node_modules/\n");
    project.shell("cd east && mkdir node_modules && ln -s \"$PWD\" node_modules/own").ok();
    project.script(&[&then_run("echo built >node_modules/own/a.txt")]).shell(&on_branch("")).ok();
    assert_eq!(project.shell("cat east/a.txt; git -C east show tide:a.txt").ok(), "low\nbuilt\n");
}

#[test]
fn commands_get_a_copy_of_ignored_dependencies_and_no_hook_runs() {
    let project = repositories("east");
    project.write("east/node_modules/rope/index.js", "knot").write("east/.git/info/exclude", "node_modules/\n");
    for hook in ["post-checkout", "pre-commit", "post-commit", "reference-transaction", "post-index-change"] {
        project.write(&format!("east/.git/hooks/{hook}"), "#!/bin/sh\ntouch ~/hooked\n");
    }
    project.script(&[&then_run("mv node_modules/rope/index.js seen.txt")]);
    project.shell(&format!("chmod +x east/.git/hooks/*; {}", on_branch(""))).ok();
    assert_eq!(project.shell("git -C east show tide:seen.txt").ok(), project.read("east/node_modules/rope/index.js"));
    assert!(!project.path("../home/hooked").exists());
}

#[test]
fn what_would_stop_the_commit_is_refused_before_any_turn() {
    let project = repositories("east");
    project.script(&[]).write("east/new/a.txt", "low");
    project.shell(&on_branch("-C new")).fails(1, "has been committed");
    project.shell(&format!("git -C east branch tide/low; {}", on_branch(""))).fails(1, "tide/low already exists");
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    project.shell(&format!("git -C east branch -qD tide/low; {}", on_branch(""))).fails(1, "user.email");
    assert_no_worktree(&project);
}

#[test]
fn a_commit_that_cannot_be_signed_leaves_no_branch_and_keeps_the_plan() {
    let project = repositories("east");
    project.script(&[RAISE]).shell("git -C east config commit.gpgSign true; git -C east config gpg.program false").ok();
    project.shell(&on_branch("")).fails(1, "nothing was committed").fails(1, "The Plan is saved in");
    assert_eq!(project.shell("git -C east branch --list tide").ok(), "");
    assert_no_worktree(&project);
}

#[test]
fn the_rounds_of_a_request_make_one_commit_and_a_later_request_adds_another() {
    let project = repositories("east");
    let first = format!("{RAISE}\n<Replan />\n");
    // The limit ends the first command between two rounds, so the next has only what was stored.
    project.script(&[&first]).shell(&on_branch("--session s --attempts 1")).fails(3, "limit");
    assert_eq!(project.shell("git -C east branch --list tide").ok(), "");
    let go_on = format!("xmd -C east plan --continue {UNSEEN} --agent-script ../script.jsonl");
    project.script(&["# Nothing more\n\nIt is high.\n"]).shell(&go_on).fails(0, "on the branch tide");
    project.script(&[PLAN]).shell(&format!("{go_on} Note")).ok();
    assert_eq!(project.shell("git -C east log --format=%s tide").ok(), "Note the tides\nRaise the tide\nBegin\n");
    assert_eq!(project.shell("git -C east status --porcelain; git -C east show tide:a.txt").ok(), "high\n");
    project.shell(&format!("git -C east switch -q tide; {go_on} Again")).fails(1, "is checked out");
}

#[test]
fn a_client_takes_each_step_by_itself_and_cannot_commit_twice() {
    let project = repositories("east");
    project.script(&[RAISE]);
    let (mut peer, cwd) = (Peer::of(&project), project.path("east"));
    let asked = json!({"cwd": cwd, "prompt": "Raise", "options": {"branch": "tide"}});
    let session = peer.call("progress", asked.clone())["result"]["session"].take();
    let options = json!({"branch": "tide", "rest": true, "yes": true, "agent_script": "../script.jsonl"});
    let plan = json!({"cwd": cwd, "prompt": "Raise", "options": options});
    assert_eq!(peer.call("plan", plan.clone())["result"]["plan"], RAISE);
    project.script(&[]);
    assert_eq!(peer.call("plan", plan)["result"]["plan"], RAISE);
    assert_eq!(peer.call("progress", asked.clone())["result"]["stage"], "to_run");

    // The task has its branch, so the run need not name it.
    let mut run = json!({"cwd": cwd, "document": RAISE, "options": {"session": session}});
    assert_has(&peer.call("run", run.clone())["error"].to_string(), "approved this Plan unseen. Pass `yes`");
    run["options"]["yes"] = true.into();
    let commit = peer.call("run", run.clone())["result"]["commit"].take();
    assert_eq!(commit["id"], project.shell("git -C east rev-parse tide").ok().trim());
    assert_eq!(peer.call("run", run)["error"]["data"]["code"], "branch_exists");
    let progress = peer.call("progress", asked)["result"].take();
    assert_eq!(json!([progress["stage"], progress["commit"]]), json!(["done", commit]));
    assert_eq!(project.read("east/a.txt"), "low\n");
    assert_no_worktree(&project);
}
