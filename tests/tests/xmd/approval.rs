//! A Plan makes the change that was approved or none: in another clone, after a touch-up, and with a damaged record.

mod ci;

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::peer::Peer;
use crate::support::*;

const PLAN_IT: &str = "xmd plan Tides --agent-script ../script.jsonl";
/// Stands for another machine.
const ELSEWHERE: &str = "XDG_STATE_HOME=$HOME/elsewhere";
const WRITE: &str = "<File path=\"a\">high</File>\n";
const EDIT: &str = "<File.Edit path=\"a\" old=\"low\" new=\"high\" all />\n";
const READ_A: &str = "<File path=\"a\" as=\"text\" />\n";
const CHANGED: &str = "has changed since the Plan was approved";

fn plan(steps: &str) -> String {
    format!("# Tdies\n\n<File path=\"first\">1</File>\n{steps}")
}

/// A project whose `a` says `low`, with these replies ready.
fn project(setup: &str, replies: &[&str]) -> Project {
    let project = Project::new();
    project.write("a", "low\n1\n2\n3\n").write("../approve", "{\"decision\":\"Approve\"}\n").script(replies);
    project.shell(&format!("set -e; mv script.jsonl ..; {setup}")).ok();
    project
}

fn saved(setup: &str, steps: &str) -> Project {
    let project = project(setup, &[&plan(steps)]);
    project.shell(&format!("{PLAN_IT} --yes --output x.md")).ok();
    project
}

/// A lock without the one line that is random.
fn without_id(lock: &str) -> String {
    lock.split_inclusive('\n').filter(|line| !line.starts_with("id ")).collect()
}

#[track_caller]
fn stops(project: &Project, command: &str, saying: &str) {
    project.shell(command).fails(1, saying);
    assert!(!project.path("first").exists(), "`{command}` had an effect");
}

#[test]
fn on_another_machine_a_touched_up_plan_stops_at_any_file_whose_change_is_another() {
    let in_branch = format!("<If condition={{true}}>\n{WRITE}</If>\n");
    let through_links = "<File path=\"one\">1</File>\n<File path=\"two\">2</File>\n";
    let cases = [
        ("", WRITE, "echo mine >> a", "a"),
        ("", EDIT, "echo low >> a", "a"),
        ("", "<File.Delete path=\"a\" />", "echo mine >> a", "a"),
        ("rm a", WRITE, "echo mine > a", "a"),
        ("", "<File.Move path=\"a\" to=\"b\" />\n<File path=\"b\">new</File>", "echo mine >> a", "a"),
        ("", &in_branch, "echo mine >> a", "a"),
        ("", "```js eval\nconst n = 1;\n```\n<File path=\"a\">{n}</File>", "echo mine >> a", "a"),
        ("mv a real; ln -s real a", EDIT, "echo low >> real", "real"),
        ("mv a real; ln -s real a", WRITE, "cp real other; ln -sf other a", "other"),
        ("cp a b; ln -s a one; ln -s b two", through_links, "ln -sf b one; ln -sf a two", "b"),
        ("echo '<File path=\"a\">high</File>' > Part.md", "<Part />", "sed -i 's/\"a\"/\"b\"/' Part.md", "b"),
    ];
    for (setup, steps, later, file) in cases {
        let project = saved(setup, steps);
        project.shell(&format!("{ELSEWHERE} xmd diff --locked x.md && sed -i s/Tdies/Tides/ x.md && {later}")).ok();
        stops(&project, &format!("{ELSEWHERE} xmd run x.md"), &format!("`{file}` "));
        stops(&project, &format!("{ELSEWHERE} xmd diff x.md"), &format!("`{file}` "));
        project.shell(&format!("{ELSEWHERE} xmd run x.md --force")).ok();
    }
}

#[test]
fn a_change_far_from_the_edit_and_gits_line_endings_stop_nothing() {
    let project = saved("echo old > b", &format!("{EDIT}<File.Delete path=\"b\" />\n"));
    project
        .shell(&format!("echo far >> a; sed -i 's/$/\\r/' a b x.md x.md.lock; {ELSEWHERE} xmd run x.md --locked"))
        .ok();
    assert_eq!(project.read("a"), "high\r\n1\r\n2\r\n3\r\nfar\r\n");
}

#[test]
fn a_locked_run_needs_the_lock_and_the_approved_texts_even_if_it_is_forced() {
    let faults = [
        ("rm x.md.lock", "has no lock"),
        ("sed -i s/Tdies/Tides/ x.md", "the Plan's text is not"),
        ("echo more >> Part.md", "`<Part>` is not"),
        (": > x.md.lock", "x.md.lock is damaged"),
    ];
    for (fault, saying) in faults {
        let project = saved("echo text > Part.md", "<Part />\n");
        project.shell(fault).ok();
        stops(&project, "xmd run x.md --locked --force", saying);
        stops(&project, "xmd diff x.md --locked", saying);
        project.shell("xmd review x.md --answers ../approve && xmd run x.md --locked").ok();
    }
    let project = saved("", WRITE);
    project.shell("xmd run 'x.md#Tdies' --locked").fails(2, "Leave the section out");
    project.shell("echo mine > a; ln -s x.md latest.md").ok();
    stops(&project, &format!("{ELSEWHERE} xmd run latest.md"), CHANGED);
}

#[test]
fn a_hidden_file_is_guarded_where_it_was_approved_and_has_no_digest_in_the_lock() {
    let steps = "<File.Edit path=\".env\" old=\"low\" new=\"high\" />\n";
    let locks = [("one", ""), ("other", ""), ("third", "--read .env")].map(|(secret, options)| {
        let project = project(&format!("echo low {secret} > .env"), &[&plan(steps)]);
        project.shell(&format!("{PLAN_IT} --yes --output x.md {options}")).ok();
        stops(&project, &format!("{ELSEWHERE} xmd run x.md"), "`.env` is hidden");
        stops(&project, "cp .env ../env; echo mine >> .env; xmd run x.md", &format!("`.env` {CHANGED}"));
        project.shell("cp ../env .env; xmd run x.md --locked").ok();
        without_id(&project.read("x.md.lock"))
    });
    assert!(locks.iter().all(|lock| *lock == locks[0]), "{locks:?}");
}

#[test]
fn a_later_approval_of_the_same_text_does_not_renew_an_old_lock() {
    let project = saved("echo old > .env", "<File path=\".env\">new</File>\n");
    project.shell("cp x.md y.md; xmd review y.md --yes && xmd diff --locked x.md").ok();
    project.shell("echo mine >> .env; xmd review y.md --yes").ok();
    stops(&project, "xmd run x.md --locked", "`.env` is hidden");
    project.shell("xmd run y.md --locked").ok();
}

#[test]
fn a_changed_component_stops_a_run_only_if_it_changes_a_patch() {
    let project = saved(&format!("echo '{WRITE}' > Part.md"), "<Part />\n");
    stops(&project, "sed -i s/high/other/ Part.md; xmd run x.md", "`<Part>` has changed");
    project.shell("sed -i s/other/high/ Part.md; echo Prose. >> Part.md; xmd run x.md").ok();
}

#[test]
fn in_a_repository_a_plan_runs_only_where_it_was_approved_wherever_it_is_saved() {
    let project = project("git init -q; mkdir pkg; cp a pkg", &[]);
    project.write("../x.md", plan(WRITE)).shell("cd pkg; xmd review ../../x.md --yes").ok();
    stops(&project, "xmd run ../x.md", "/pkg, and not in");
    project.shell("cp -R . ../clone; mv ../x.md* ../clone").ok();
    project.shell(&format!("cd ../clone; {ELSEWHERE} xmd diff x.md")).fails(1, "/clone/pkg, and not in");
    project.shell(&format!("cd ../clone/pkg; {ELSEWHERE} xmd run ../x.md --locked")).ok();
}

#[test]
fn outside_a_repository_the_directory_is_found_from_the_plan() {
    let project = saved("mkdir pkg; cp a pkg", WRITE);
    project.shell("cd pkg; xmd run ../x.md").fails(1, "was approved to run in");
    assert!(!project.path("pkg/first").exists());
    project.shell(&format!("cp -R . ../copy; cd ../copy; {ELSEWHERE} xmd run x.md --locked")).ok();
    project.shell("mv x.md* pkg; xmd run pkg/x.md --locked").ok();
}

#[test]
fn a_record_that_is_damaged_or_cannot_be_written_never_turns_the_guard_off() {
    let project = saved("", WRITE);
    project.shell("echo mine > a; cp x.md.lock ../lock").ok();
    for (damage, saying) in
        [("head -c 30", "damaged at line 2"), ("sed s/k.1/k\\ 9/", "has format 9"), ("head -n 3", "`a` is not among")]
    {
        stops(&project, &format!("{damage} ../lock > x.md.lock; xmd run x.md"), saying);
    }
    stops(&project, "rm x.md.lock; mkfifo x.md.lock; xmd run x.md", "is no lock");
    stops(&project, "truncate -s 10 ~/.local/state/xmd/approvals/*; xmd run - < x.md", "is damaged");

    project.shell("rm -r ~/.local x.md*; touch ~/.local").ok();
    let printed = project.shell(&format!("{PLAN_IT} --yes")).fails(1, "cannot be recorded").fails(1, "is saved in");
    assert_eq!(printed.stdout, "");
    project.shell(&format!("{PLAN_IT} --yes --output x.md && echo later > a")).ok();
    stops(&project, "xmd run x.md --no-checkpoint", CHANGED);
    stops(&project, "xmd run $TMPDIR/xmd-plan-*.md --no-checkpoint", CHANGED);
    project.shell(&format!("{PLAN_IT} --yes --run --no-checkpoint")).ok();
}

#[test]
fn a_lock_replaces_only_an_earlier_lock() {
    for other in ["echo mine > x.md.lock", "echo mine > mine; ln -s mine x.md.lock", "ln -s nowhere x.md.lock"] {
        let project = project(other, &[&plan(WRITE)]);
        project.shell(&format!("{PLAN_IT} --yes --output x.md")).fails(1, "is no lock");
        project.write("x.md", plan(WRITE)).shell("xmd review x.md --yes").fails(1, "is no lock");
        assert!(fs::read_to_string(project.path("x.md.lock")).ok().is_none_or(|text| text == "mine\n"));
        assert!(!project.path("nowhere").exists());
    }
    let project = saved("", WRITE);
    project.shell(&format!("rm x.md; echo mine > a; {PLAN_IT} --yes --output x.md && xmd run x.md --locked")).ok();
    project.shell(&format!("{PLAN_IT} --yes --output y.md --journal y.md.lock")).fails(2, "cannot hold both");
}

#[test]
fn a_review_runs_nothing_and_writes_the_lock_only_for_an_approval() {
    let project = project("", &[]);
    let text = format!("\u{feff}{}", plan(EDIT).replace('\n', "\r\n"));
    project.write("x.md", &text).write("../stop", "{\"decision\":\"Stop\"}");
    project.shell("xmd review x.md").fails(2, "no terminal");
    project.shell("xmd review x.md --answers ../stop").fails(3, "stopped");
    project.shell("mv a b; xmd review x.md --yes").fails(3, "does not exist");
    assert!(!project.path("x.md.lock").exists());
    project.shell("mv b a; xmd review x.md --answers ../approve").ok();
    assert_eq!((project.read("x.md"), project.path("first").exists()), (text, false));
    project.shell("xmd run x.md --locked").ok();
}

#[test]
fn a_review_that_is_resumed_approves_the_diff_that_it_shows() {
    let project = project(": > ../none", &[&plan(WRITE)]);
    project.shell(&format!("{PLAN_IT} --session s --answers ../none")).fails(1, "is kept");
    project.shell(&format!("cp a ../a; echo mine >> a; {PLAN_IT} --session s --answers ../approve --output x.md")).ok();
    stops(&project, "xmd run x.md", CHANGED);
    // A finished session gives the lock of its approval, whatever the files hold by now.
    project.shell(&format!("{PLAN_IT} --session s --yes --output y.md && cmp x.md.lock y.md.lock")).ok();
    project.shell("cp ../a a; xmd run x.md --locked").ok();
}

#[test]
fn a_history_that_is_continued_is_held_to_the_files_that_it_has_yet_to_change() {
    let project =
        saved(": > ../none; echo true > ../yes", &format!("<Elicit as=\"go\" schema={{{{}}}}>Go?</Elicit>\n{WRITE}"));
    project.shell("xmd run x.md --history ../h --answers ../none").fails(1, "");
    project.shell("cp a ../a; echo mine > a; xmd run x.md --history ../h --answers ../yes").fails(1, CHANGED);
    project.shell("cp ../a a; echo mine >> first; xmd run x.md --history ../h --answers ../yes").ok();
    assert_eq!(project.read("a"), "high");
}

#[test]
fn a_batch_under_yes_gives_each_lock_in_its_row_and_stores_nothing() {
    let project = project("echo '{\"prompt\":\"Tides\"}' > ../batch", &[&plan(WRITE)]);
    let row = project.shell("xmd plan --batch ../batch --yes --agent-script ../script.jsonl").ok();
    assert!(!project.path("../home/.local").exists());
    let row: Json = serde_json::from_str(&row).unwrap();
    project.write("x.md", row["plan"].as_str().unwrap()).write("x.md.lock", row["lock"].as_str().unwrap());
    stops(&project, "cp a ../a; echo mine > a; xmd run x.md", CHANGED);
    project.shell("cp ../a a; xmd run x.md --locked").ok();
}

#[test]
fn a_program_gets_the_lock_and_gives_it_back_in_another_directory() {
    let project = project("mkdir clone; echo mine > clone/a", &[&plan(WRITE)]);
    let mut peer = Peer::of(&project);
    let options = json!({"yes": true, "agent_script": "../script.jsonl"});
    let planned = peer.call("plan", json!({"cwd": ".", "prompt": "Tides", "options": options}))["result"].take();
    let params =
        json!({"cwd": "clone", "document": planned["plan"], "options": {"lock": planned["lock"], "locked": true}});
    assert_eq!(peer.call("preview", params.clone())["result"]["conflicts"][0]["code"], "changed-since-approval");
    assert_eq!(peer.call("run", params.clone())["error"]["data"]["diagnostics"][0]["code"], "changed-since-approval");
    project.shell("cp a clone").ok();
    peer.call("run", params);
    assert_eq!(project.read("clone/a"), "high");
}

/// Plans with these replies, makes `change` once the first request has been answered, and gives the prompts that follow.
fn prompts_after(setup: &str, replies: &[&str], change: &str) -> Vec<String> {
    let project = project(setup, &[]);
    let mut peer = Peer::of(&project);
    let mut turn =
        peer.call("plan", json!({"cwd": ".", "prompt": "Tides", "handles": ["turn"], "options": {"yes": true}}));
    let mut prompts = Vec::new();
    for (number, reply) in replies.iter().enumerate() {
        if number == 1 {
            project.shell(change).ok();
        }
        peer.answer(&turn, json!({"text": reply}));
        turn = peer.next();
        prompts.extend(turn["params"]["prompt"].as_str().map(str::to_owned));
    }
    assert_eq!(turn["result"]["plan"].as_str(), replies.last().copied(), "{turn}");
    prompts
}

#[test]
fn a_draft_that_would_replace_what_its_agent_has_not_read_goes_back_until_it_has() {
    let moved = "<File.Move path=\"a\" to=\"b\" />\n<File.Delete path=\"b\" />\n";
    let cases = [
        ("", READ_A, WRITE, "echo mine >> a"),
        ("", READ_A, moved, "echo mine >> a"),
        ("", "<File path=\"a\" lines=\"1-2\" />", WRITE, "sed -i 1s/low/mine/ a"),
        ("rm a", "<File path=\"a\" optional as=\"text\" />", WRITE, "echo mine > a"),
        ("ln -s a link", "<File path=\"link\" />", WRITE, "echo mine >> a"),
    ];
    for (setup, read, steps, change) in cases {
        let prompts = prompts_after(setup, &[read, &plan(steps), READ_A, &plan(steps)], change);
        assert_has(&prompts[1], "changed-since-read");
        assert!(!prompts[1].contains("mine"));
    }
}

#[test]
fn an_edit_and_a_file_that_the_agent_saw_masked_or_decoded_need_no_repair() {
    prompts_after("", &[READ_A, &plan(EDIT)], "echo mine >> a");
    let masked = "printf '\\357\\273\\277db_password = \"%s\"\\r\\n' q8Zr2LmX9vTb4NcW7yKd > a";
    let prompts = prompts_after(masked, &[READ_A, &plan("<File.Delete path=\"a\" />")], "true");
    assert!(!prompts[0].contains("q8Zr2LmX9"));
}

#[test]
fn the_sample_of_format_1_is_obeyed_and_is_what_a_review_writes() {
    let sample = repository().join("fixtures/lock/format-1");
    let project = project(&format!("cp -R {sample:?}/. .; chmod -R u+w ."), &[]);
    project.shell("cp tides.txt ..; echo mine >> tides.txt; xmd run plan.md").fails(1, CHANGED);
    project.shell("cp ../tides.txt .; xmd diff plan.md --locked && rm plan.md.lock && xmd review plan.md --yes").ok();
    let lock = fs::read_to_string(sample.join("plan.md.lock")).unwrap();
    assert_eq!(without_id(&project.read("plan.md.lock")), without_id(&lock));
    assert_has(&fs::read_to_string(repository().join("docs/changes.md")).unwrap(), &lock);
}
