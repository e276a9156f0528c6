//! The sandbox, tried only on files, sockets and servers that each test sets up. Every guard is also shown to be needed.

mod guards;
mod rehearsal;
mod systems;
mod tools;
mod unread;
mod writer;

use serde_json::Value;
pub use xmd_tests::{has, has_sandbox};

use crate::support::*;

const AGENT: &str = include_str!("sandbox/agent.py");

fn block(script: &str) -> String {
    format!("```bash exec\nset -euo pipefail\n{script}\n```\n")
}

/// A git repository with one commit, and a directory `../outside` beside it.
fn repository_with(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("../home/.gitconfig", "[user]\nname = Tide\nemail = tide@example.invalid\n");
    project.write("../outside/kept", "kept\n");
    files.iter().for_each(|(name, content)| _ = project.write(name, content));
    project.shell("git init -q && git add -A && git commit -qm Start --allow-empty").ok();
    project
}

fn run(project: &Project, document: &str, options: &str) -> Said {
    project.write("../plan.md", document).shell(&format!("xmd run ../plan.md {options}"))
}

/// Every name under the project with its mode, times and bytes.
fn fingerprint(project: &Project) -> String {
    let list = "find . -printf '%p %y %m %T@ %C@ %l\\n' | sort; find . -type f -print0 | sort -z | xargs -0 sha256sum";
    project.shell(list).ok()
}

/// A line that gives the requests in a file to `xmd serve`, and prints all that it says until so many have ended.
fn serve(requests: &str, count: usize) -> String {
    let has_ended = format!("test $(grep -cE '^.{{0,40}}\"(result|error)\":' ../said) -ge {count}");
    format!(
        ": > ../said; {{ cat {requests}; until {has_ended}; do sleep 0.05; done; }} | xmd serve > ../said; cat ../said"
    )
}

/// Puts a `bwrap` that fails first on PATH.
fn with_broken_bubblewrap(project: &Project, line: &str) -> Said {
    project.write("../broken/bwrap", "#!/bin/sh\necho 'bwrap: no namespaces today' >&2; exit 1\n");
    project.shell(&format!("chmod +x ../broken/bwrap; PATH=$(cd ../broken; pwd):$PATH; {line}"))
}

#[test]
#[cfg(target_os = "linux")]
fn without_confinement_nothing_runs_and_no_agent_is_asked() {
    let project = repository_with(&[]);
    project.write("../plan.md", "<File path=\"ran\">x</File>").script(&[PLAN]);
    for line in ["run ../plan.md --sandbox", "run ../plan.md --rehearse", "plan Tides -y --run --sandbox"] {
        let said = with_broken_bubblewrap(&project, &format!("xmd {line} --agent-script script.jsonl"));
        assert!(!said.fails(1, "the sandbox is not available, so nothing was run").stderr.contains("Used 1 turn"));
    }
    project.write("xmd.toml", "sandbox = true");
    with_broken_bubblewrap(&project, "xmd run ../plan.md").fails(1, "no namespaces today");
    with_broken_bubblewrap(&project, "xmd test ../plan.md").fails(1, "bubblewrap");
    assert!(!project.path("ran").exists() && !project.path("tides.txt").exists());
    assert_eq!(project.leftovers().len(), 0);
}

#[test]
fn options_that_would_mislead_are_refused() {
    let project = repository_with(&[]);
    run(&project, "Hi", "--allow-net").fails(2, "Add --sandbox");
    run(&project, "Hi", "--sandbox --allow-write nowhere").fails(2, "nowhere: there is no such directory");
    run(&project, "Hi", "--rehearse --history ../history").fails(2, "a rehearsal cannot have a history");
    project.shell("xmd plan Tides -y --rehearse").fails(2, "--run");
    project.shell("xmd plan Tides -y --attempts 2").fails(2, "--run");
    for key in ["allow-net = true", "allow-write = ['/']"] {
        run(project.write("xmd.toml", key), "Hi", "").fails(2, "a project's file may not set");
    }
    project.write("xmd.toml", "").write("../home/.config/xmd/config.toml", "allow-write = ['cache']");
    run(&project, "Hi", "").fails(2, "paths that start with / or ~/");
}

#[test]
fn what_needs_the_network_is_refused_by_the_check_even_in_a_component() {
    let project = repository_with(&[("components/Ask.md", "<Prompt>Hello.</Prompt>\n")]);
    for (element, place) in [("<Fetch url=\"http://localhost\" />", "plan.md:2"), ("<Ask />", "Ask.md:1")] {
        let said = run(
            project.script(&[]),
            &format!("<File path=\"ran\">x</File>\n{element}"),
            "--sandbox --agent-script script.jsonl",
        );
        assert_has(&said.fails(1, place).fails(1, "which the sandbox does not allow").stderr, "--allow-net");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn the_manual_lists_every_credential_that_is_hidden() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let (manual, source) = (read("docs/sandbox.md"), read("actors/src/adapters/sandbox/credentials.rs"));
    let lists = source.split_once("pub(super) fn").unwrap().0;
    // A place that a variable moves is only the start of what is hidden there.
    let names =
        lists.lines().flat_map(|line| line.split('"').skip(1).step_by(if line.contains("(\"") { 4 } else { 2 }));
    assert!(names.inspect(|name| assert_has(&manual, &format!("`{name}`"))).count() > 60);
}

#[test]
fn the_doctor_says_what_works_and_which_settings_are_in_force() {
    let project = repository_with(&[("xmd.toml", "search = true\nsandbox = true\n")]);
    project.write("../home/.config/xmd/config.toml", "timeout = '90s'\nagent-command = 'agent --key hunter2'\n");
    let state_of = |said: &Said, topic: &str| {
        let report: Value = serde_json::from_str(&said.stdout).unwrap();
        let findings = report["findings"].as_array().unwrap();
        findings.iter().find(|finding| finding["topic"] == topic).unwrap()["state"].as_str().unwrap().to_owned()
    };
    if has_sandbox() {
        let said = project.shell("xmd doctor --json");
        assert!(
            ["sandbox", "rehearsal", "git", "state", "settings"].iter().all(|topic| state_of(&said, topic) == "ok")
        );
        let text = project.shell("xmd doctor").ok();
        for part in
            ["git version", "project/xmd.toml", "search = true", "timeout = \"90s\"", ".local/state/xmd", "codex"]
        {
            assert_has(&text, part);
        }
        assert!(!text.contains("hunter2") && !project.path("../home/.local").exists());
        let said = with_broken_bubblewrap(&project, "xmd doctor --json");
        assert_eq!((said.status, state_of(&said, "sandbox")), (Some(1), "broken".into()));
    }
    let said = project.write("xmd.toml", "serch = true").shell("XDG_STATE_HOME=$PWD/xmd.toml xmd doctor --json");
    assert_eq!([state_of(&said, "settings"), state_of(&said, "state")], ["broken"; 2]);
    assert_eq!(said.status, Some(1));
}
