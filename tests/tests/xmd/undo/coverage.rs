//! What a checkpoint covers, what it stores, and what it says that it leaves out.

use std::fs;
use std::time::{Duration, SystemTime};

use xmd_actors::state::State;

use super::{RUN, command, is_undone_and_redone, repository, stored_bytes, tree};
use crate::support::{Project, assert_has};

/// Text that does not compress, so that its size shows in the store.
fn noise(bytes: usize) -> String {
    let mut dice = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| dice.alphanumeric()).collect()
}

#[test]
fn commands_are_covered_outside_git_up_to_a_size_past_which_the_review_says_so() {
    let project = Project::new();
    project.write("draft", "mine");
    is_undone_and_redone(&project, ".", &command("rm draft; mkdir new; touch new/file"));

    fs::File::create(project.path("large")).unwrap().set_len(300 << 20).unwrap();
    project.script(&[&format!("# Tidy\n\n{}", command("rm draft"))]);
    let lines = project.shell("xmd plan Tidy --run --yes --json --agent-script script.jsonl").ok();
    let review = lines.lines().find(|line| line.contains("\"actions\"")).unwrap();
    assert_has(review, "cannot be undone here: outside git");
    project.shell("xmd undo --yes").fails(1, "which the checkpoint does not cover");
}

#[test]
fn small_ignored_files_are_covered_and_skipped_directories_are_named() {
    let project = repository("printf '.env\\ntarget/\\n' > .gitignore");
    project.write(".env", "PORT=mine").write("target/built", "old");
    is_undone_and_redone(&project, ".", &command("echo PORT= > .env"));
    project.write("../plan.md", command("touch new")).shell(RUN).ok();
    assert_has(&project.shell("xmd undo --yes").stderr, "or in target/");
}

#[test]
fn no_copy_of_a_hidden_file_outlasts_a_run_that_left_it_alone() {
    let project = repository("echo '*.local' > .gitignore; echo listed > .xmdignore");
    for (size, name) in (100_000..).zip(["a.local", "listed", "key.pem", "written.pem"]) {
        project.write(name, noise(size));
    }
    let rewrite = "<File path=\"written.pem\" as=\"text\" /><File path=\"written.pem\">{text}</File>";
    project.write("../plan.md", format!("{rewrite}\n\n{}", command("touch new"))).shell(RUN).ok();
    assert!(stored_bytes(&project) < 20_000);
    is_undone_and_redone(&project, ".", &command("rm a.local listed key.pem"));
}

#[test]
fn worktrees_share_what_is_stored_and_pruning_spares_what_either_needs() {
    let project = repository("true");
    project.write("data", noise(200_000)).shell(&format!("git add data; {} commit -qm Data", super::GIT)).ok();
    project.write("../plan.md", command("touch new")).shell(RUN).ok();
    let first = stored_bytes(&project);
    project.shell("git worktree add -q ../linked; cd ../linked; xmd run ../plan.md").ok();
    assert!(first > 100_000 && stored_bytes(&project) - first < 10_000);

    project.write("../plan.md", command("rm data")).shell("cd ../linked; xmd run ../plan.md").ok();
    project.shell(&format!("rm ~/.local/state/xmd/pruned; echo > data; {RUN}; cd ../linked; xmd undo --yes")).ok();
    assert_eq!(project.read("../linked/data"), noise(200_000));
}

#[test]
fn what_has_gone_from_the_store_is_stored_again() {
    let project = repository("true");
    project
        .write("mine", "uncommitted")
        .write("../plan.md", command("sleep 0.1"))
        .shell(&format!("sleep 0.1; {RUN}"))
        .ok();
    project.shell("rm -r ~/.local/state/xmd/checkpoints/*/objects").ok();
    is_undone_and_redone(&project, ".", &command("echo gone > mine"));
}

#[test]
fn a_file_from_outside_is_neither_removed_nor_replaced_without_force() {
    let project = repository("echo defaults > config");
    for name in ["../report", "../settings"] {
        let file = fs::File::options().write(true).open(project.write(name, name).path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    // This is what a move between file systems does.
    let moves = "cp -p ../report .; cp -p ../settings config; rm ../report ../settings";
    project.write("../plan.md", command(moves)).shell(RUN).ok();
    let after = tree(&project);
    project.shell("xmd undo --yes").fails(1, "may be the only copy:\n  config\n");
    assert_eq!(tree(&project), after);
    project.shell("xmd undo --yes --force").ok();
    assert_eq!((project.read("config"), project.path("report").exists()), ("defaults\n".into(), false));
    project.shell("xmd redo --yes").ok();
    assert_eq!(tree(&project), after);
}

#[test]
fn a_file_comes_back_in_the_place_of_a_directory_only_with_force() {
    let project = repository("echo cache/ > .gitignore; echo mine > tool");
    project.write("../plan.md", command("rm tool; mkdir -p tool/cache; echo c > tool/cache/c")).shell(RUN).ok();
    let after = tree(&project);
    project.shell("xmd undo --yes").fails(1, "tool/cache/c");
    project.shell("xmd undo --yes --force").ok();
    assert_eq!(project.read("tool"), "mine\n");
    project.shell("xmd redo --yes").ok();
    assert_eq!(tree(&project), after);
}

#[test]
fn an_edit_by_hand_after_the_last_write_is_later_work() {
    let project = Project::new();
    let plan = "<File path=\"a\">new</File><Elicit schema={{ type: \"boolean\" }} as=\"go\">Fine?</Elicit>";
    let person = "until [ -s a ]; do sleep 0.05; done; sleep 0.5; echo mine >> a; echo true";
    project.write("../plan.md", plan).shell(&format!("({person}) | {RUN} --answers -")).ok();
    project.shell("xmd undo --yes").fails(1, "may not be the run's:\n  a\n");
}

#[test]
fn listing_an_undo_stores_nothing() {
    let project = repository("true");
    project.write("../noise", noise(300_000)).write("../plan.md", command("cat ../noise > made")).shell(RUN).ok();
    State::at(project.path("../home/.local/state/xmd")).undo(project.path("")).unwrap().require_changes().unwrap();
    assert!(stored_bytes(&project) < 20_000);
}

#[test]
fn a_damaged_session_is_listed_and_removed_like_the_others() {
    let project = Project::new();
    project.script(&["# Done"]);
    project.shell("for name in bad good; do xmd plan Go --session $name --yes --agent-script script.jsonl; done").ok();
    project.shell(": > $(echo ~/.local/state/xmd/sessions/*/bad)/session.json").ok();
    let listed = project.shell("xmd sessions").ok();
    assert!(listed.contains("bad   damaged") && listed.contains("good  approved"), "{listed}");
    assert!(!project.shell("xmd sessions remove bad && xmd sessions").ok().contains("bad"));
}

/// Each pack costs two syncs.
#[test]
fn the_files_that_a_plan_edits_are_kept_in_one_pack() {
    let project = repository("for number in $(seq 20); do echo low $number > $number; done");
    let edit = |number| format!("<File.Edit path=\"{number}\" old=\"low\" new=\"high\" />\n");
    let edits: String = (1..=20).map(edit).collect();
    let list_packs = command("find ~ -path '*/runs/1/packs/*' > ../packs");
    is_undone_and_redone(&project, ".", &format!("{edits}\n{list_packs}"));
    assert_eq!(project.read("../packs").lines().count(), 1);
}
