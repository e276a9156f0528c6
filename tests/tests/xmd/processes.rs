//! Nothing that a run started outlives it, however it ends, and nothing that a command wrote is lost.

use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::support::*;

/// `stay NAME` writes its process id to that file, and stays.
const STAY: &str = "cd \"$HOME/../project\"; echo $$ > $1.tmp; mv $1.tmp $1; exec sleep 600";
const DETACH: &str = "perl -MPOSIX -e 'setsid; exec @ARGV'";
const OWN_GROUP: &str = "perl -e 'setpgrp; exec @ARGV'";

fn project() -> Project {
    let project = Project::new();
    project.write("stay", STAY);
    project
}

fn block(script: &str) -> String {
    format!("```bash exec\n{script}\n```\n")
}

/// A script that starts a process in each way of leaving its group, and then makes `ready`; and their names.
fn scatter() -> (String, Vec<&'static str>) {
    let mut ways = vec![
        ("plain", "sh stay plain &".to_owned()),
        ("group", format!("(trap '' TERM; exec {OWN_GROUP} sh stay group) &")),
        ("session", format!("{DETACH} sh stay session &")),
        ("bare", format!("env -i HOME=\"$HOME\" PATH=\"$PATH\" {DETACH} sh stay bare &")),
    ];
    if cfg!(target_os = "linux") {
        ways.push(("orphan", format!("({DETACH} sh stay orphan &)")));
    }
    let starts = ways.iter().map(|(name, start)| format!("{start}\nuntil test -e {name}; do sleep 0.02; done\n"));
    let script = format!("cd \"$HOME/../project\"\n{}touch ready; wait", starts.collect::<String>());
    (script, ways.iter().map(|(name, _)| *name).collect())
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "never came true: {what}");
        sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_stopped_command_takes_along_what_left_its_group() {
    let (project, (script, names)) = (project(), scatter());
    project.write("doc.md", block(&script));
    project.signal_when("xmd run doc.md", "ready", Signal::TERM).fails(143, "interrupted");
    assert_eq!(names.iter().find(|name| project.is_alive(name)), None);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_ends_by_itself_spares_only_what_detached() {
    let project = project();
    let wait = "until test -e group -a -e session; do sleep 0.02; done";
    project.write("start", format!("{OWN_GROUP} sh stay group &\n{DETACH} sh stay session &\n{wait}"));
    project.write("doc.md", block("sh start"));
    project.shell("xmd run doc.md").ok();
    let alive = ["group", "session"].map(|name| project.is_alive(name));
    project.shell("kill $(cat session)");
    assert_eq!(alive, [false, true]);
}

#[test]
fn a_killed_run_leaves_no_command_and_no_directory() {
    let (project, (script, names)) = (project(), scatter());
    project.write("doc.md", format!("<TempDir>\n{}</TempDir>", block(&format!("mkdir -p a/b; chmod 500 a\n{script}"))));
    project.write("odd", "it's \"$(touch run)\"\n*").write("../tmp/keep", "");
    project.shell("mkdir \"$TMPDIR/$(cat odd)\"").ok();
    let killed = project.signal_when("env TMPDIR=\"$TMPDIR/$(cat odd)\" xmd run doc.md", "ready", Signal::KILL);
    assert_eq!(killed.status, None);
    let odd = project.path("../tmp").join(project.read("odd"));
    eventually("the directory is gone", || odd.read_dir().unwrap().next().is_none());
    eventually("the processes are gone", || !names.iter().any(|name| project.is_alive(name)));
    assert_eq!(project.leftovers().len(), 2);
}

#[test]
fn a_killed_plan_leaves_no_agent_and_no_directory() {
    let (project, (script, names)) = (project(), scatter());
    // The agent can write only outside the directory that is planned for.
    project.write("agent.sh", script).write("planned/a", "").signal_when(
        "bash -c \"cd planned; exec xmd plan a --yes --agent-command 'bash ../agent.sh'\"",
        "ready",
        Signal::KILL,
    );
    eventually("the directory is gone", || project.leftovers().is_empty());
    eventually("the processes are gone", || !names.iter().any(|name| project.is_alive(name)));
}

#[test]
fn a_filter_gets_to_finish_after_its_command() {
    let project = Project::new();
    for filter in ["tee log", "sleep 0.7; tee log", "sort -n | tee log"] {
        project.write("doc.md", block(&format!("exec > >({filter}) 2>&1\nseq 3")));
        assert_eq!(project.shell("rm -f log; xmd run doc.md").ok(), "1\n2\n3\n", "{filter}");
        assert_eq!(project.read("log"), "1\n2\n3\n");
    }
}

#[test]
fn a_plan_is_written_whole_or_not_at_all() {
    let (project, plan) = (Project::new(), format!("# Long\n{}", "A step.\n".repeat(2000)));
    project.script(&[&plan]);
    let command = "xmd plan a --yes --agent-script script.jsonl --output plan.md";
    let said = project.shell(&format!("set -o pipefail; (ulimit -f 4; {command}) 2>&1 | cat >&2"));
    said.fails(1, "plan.md cannot be written").fails(1, &plan);
    assert_eq!(project.shell("ls -A").ok(), "script.jsonl\n");
    assert_has(&project.shell(&format!("umask 027; {command}; ls -Al")).ok(), "-rw-r-----");
    assert_eq!(project.read("plan.md"), plan);
}

#[test]
fn a_recorded_command_shows_its_prompt_before_the_line_ends() {
    let project = Project::new();
    for prompt in ["Name: ", "Go on? [y/N]", "Working"] {
        let wait = "until grep -q . out && grep -q . err; do sleep 0.02; done";
        project.write("doc.md", block(&format!("printf '{prompt}'; printf '{prompt}' >&2; {wait}; echo ' yes'")));
        project.shell("rm -f history; xmd run doc.md --history history > out 2> err").ok();
        assert_eq!([project.read("out"), project.read("err")], [format!("{prompt} yes\n"), prompt.to_owned()]);
    }
}

#[test]
fn a_secret_that_is_written_bit_by_bit_is_not_shown() {
    let (project, token, key) = (Project::new(), token(), private_key());
    let password = &token[4..20];
    let url = ["postgres://app:", password, "@db/shop"].concat();
    let trickle =
        r#"perl -e '$| = 1; undef $/; for (<> =~ /.{1,3}/gs) { print; select undef, undef, undef, 0.005 }' text"#;
    project.write("doc.md", block(trickle));
    for (text, secret) in [(&token, password), (&url, password), (&key, key.lines().nth(1).unwrap())] {
        project.write("text", format!("It is {text}"));
        let said = project.shell("rm -f history; xmd run doc.md --history history").fails(1, "secret");
        assert!(!(said.stdout + &project.read("history")).contains(&secret[..4]), "{text}");
    }
}

#[test]
fn a_document_that_returns_a_value_shows_the_output_of_a_command_only_if_it_fails() {
    let run = |status| {
        let command = block(&format!("echo test_$((6 * 7)); exit {status}"));
        let document = format!("---\nreturns: {{type: string}}\n---\n{command}<Return value=\"x\" />");
        Project::new().write("doc.md", document).shell("xmd run doc.md")
    };
    run(1).fails(1, "test_42");
    assert!(!run(0).ok().contains("test_42"));
}
