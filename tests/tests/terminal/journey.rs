//! A person at a terminal goes from a Prompt to a failure, and on from there.

use std::process::Command;

use super::session::Project;
use super::{CTRL_C, DOWN};

/// Its review is longer than the screen, so it opens in the pager.
const FAILING: &str = "# Raise the tide\n\nRaise it.\n\n<File.Edit path=\"tide.txt\" old=\"low\" new=\"high\" />\n\n\
                       <File path=\"notes/new.txt\">new</File>\n\nTest it.\n\n\
                       ```sh exec\nrm untracked.txt; echo aground; exit 9\n```\n\n\
                       Then look at:\n\n- the tide\n- the notes\n- the depth\n- the wind\n- the harbour\n- the chart\n";
const MENDED: &str = "# Mend the tide\n\n<File.Edit path=\"tide.txt\" old=\"high\" new=\"afloat\" />\n\n\
                      ```sh exec\nchmod +x tide.txt; echo all well\n```\n";
const PLAN_AND_RUN: &str = "xmd -C work plan 'Raise the tide' --run --agent-script ../agent.jsonl >&2";
const MENU: &str = "end with the files as they are";

/// A repository with staged, unstaged and untracked work.
fn working(replies: &[&str]) -> Project {
    let project = Project::replying(replies);
    shell(
        &project,
        "mkdir work; cd work; git init -q; echo low > tide.txt; git add .
         git -c user.name=Tern -c user.email=tern@example.invalid -c maintenance.auto=false commit -qm Start
         echo staged >> tide.txt; git add .; printf 'unstaged\\r\\n' >> tide.txt; echo mine > untracked.txt",
    );
    project
}

fn shell(project: &Project, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(project.path(""))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Every name, mode and byte, git's own among them.
fn everything(project: &Project) -> String {
    shell(project, "cd work; find . | sort; find . -perm -100 | sort; find . -type f -exec cksum {} + | sort")
}

#[test]
fn from_a_prompt_through_a_failure_and_its_fix_back_to_the_tree_as_it_began() {
    // Every conversation starts at the top of the script. The second time that edit cannot apply, and is repaired.
    let project = working(&[FAILING, MENDED]);
    let before = everything(&project);
    let mut session = project.start(PLAN_AND_RUN);
    session.decide("a\r");
    session.see("# Raise the tide\n\nRaise it.\n\n");
    session.see("▸ write tide.txt\n");
    let run = session.answer(MENU, &format!("{DOWN}\r"));
    assert!(
        run.contains("▸ run rm untracked.txt; echo aground; exit 9\naground\n") && !run.contains("\n\n\n"),
        "{run}"
    );
    assert!(run.contains("  created   notes/new.txt\n  modified  tide.txt\n  deleted   untracked.txt\n"), "{run}");
    assert!(session.decide("a\r").contains("Mend the tide"));
    session.see("all well\n");
    assert_eq!(session.end().status, 0);
    assert_eq!(project.read("work/tide.txt"), "afloat\nstaged\nunstaged\r\n");

    let mut session = project.start("xmd -C work undo");
    let listed = session.answer("Undo this?", "y\r");
    assert!(listed.contains("To undo runs 1 and 2") && listed.contains("bring back untracked.txt"), "{listed}");
    assert_eq!(session.end().status, 0);
    assert_eq!(everything(&project), before);
}

#[test]
fn from_a_dropped_hunk_through_two_more_rounds_and_their_undos_back_to_the_tree_as_it_began() {
    let raise = "# Raise the levels\n\n<File.Edit path=\"levels.txt\" old=\"0 low\" new=\"0 high\" all />\n";
    let note = "# Note it\n\n<File path=\"notes/new.txt\">new</File>\n";
    let tidy = "# Tidy up\n\n```sh exec\nrm untracked.txt; chmod +x levels.txt\n```\n";
    let project = working(&[raise, note, tidy]);
    shell(&project, "seq -f '%g low' 35 > work/levels.txt");
    let before = everything(&project);
    let is_there = |name| project.path("work").join(name).exists();

    let mut session = project.start("xmd -C work plan --run --agent-script ../agent.jsonl >&2");
    session.answer("What should be done?", "Raise the levels\r");
    session.decide("v\r");
    session.page("/20 high\rx");
    session.see("Dropped the hunk");
    session.page("q");
    session.decide("a\r");
    for follow_up in ["Note it\r", "Tidy up\r"] {
        session.answer("What next?", follow_up);
        session.decide("a\r");
    }
    session.answer("What next?", "\r");
    assert_eq!(session.end().status, 0);
    assert_eq!(shell(&project, "grep high work/levels.txt"), "10 high\n30 high\n");
    assert_eq!(["notes/new.txt", "untracked.txt"].map(is_there), [true, false]);

    let undo = |words: &str, listing: &str| {
        let mut session = project.start(&format!("xmd -C work undo {words}"));
        assert!(session.answer("Undo this?", "y\r").contains(listing));
        assert_eq!(session.end().status, 0);
    };
    undo("2", "notes/new.txt");
    assert_eq!(["notes", "untracked.txt"].map(is_there), [false, false]);
    assert_eq!(shell(&project, "grep -c high work/levels.txt"), "2\n");
    undo("", "bring back untracked.txt");
    undo("", "levels.txt");
    assert_eq!(everything(&project), before);
}

#[test]
fn a_failure_can_be_undone_or_left_on_the_spot() {
    let project = working(&[FAILING]);
    let before = everything(&project);
    for (downs, said, is_as_before) in [(2, "3 changes undone", true), (3, "`xmd fix`", false)] {
        let mut session = project.start(PLAN_AND_RUN);
        session.decide("a\r");
        session.answer(MENU, &format!("{}\r", DOWN.repeat(downs)));
        session.see(said);
        assert_eq!((session.end().status, everything(&project) == before), (1, is_as_before));
    }
    let mut session = project.start("xmd -C work undo");
    session.answer("Undo this?", "\r");
    assert_eq!((session.end().status, everything(&project) == before), (1, false));
}

#[test]
fn interrupted_planning_is_resumed_and_its_plan_outlives_the_pipeline() {
    let project = working(&[FAILING]);
    let mut session = project.start("xmd -C work plan 'Raise the tide' --agent-script ../agent.jsonl");
    session.decide(CTRL_C);
    session.see("Continue it with: xmd -C work plan --resume --agent-script ../agent.jsonl\n");
    assert_eq!(session.end().status, 130);

    let project = project.with("agent.jsonl", "");
    let mut session = project.start("cd work; xmd plan --resume --agent-script ../agent.jsonl | xmd run -");
    session.decide("a\r");
    session.see("`xmd undo` takes that back");
    assert_eq!(session.end().status, 1);
    assert_eq!(project.start("xmd -C work sessions show").end().stdout, FAILING);
}

#[test]
fn a_terminal_keeps_nothing_when_told_not_to() {
    let project = working(&[FAILING]);
    let line = "cd work; xmd plan Tide --yes --no-session --agent-script ../agent.jsonl | xmd run - --no-checkpoint";
    let mut session = project.start(line);
    session.see("modified  tide.txt");
    assert_eq!(session.end().status, 1);
    let stores = std::fs::read_dir(project.path(".local/state/xmd/checkpoints")).unwrap();
    assert!(stores.flatten().all(|store| !store.path().join("objects").exists()));
    assert!(!project.path(".local/state/xmd/sessions").exists());
}
