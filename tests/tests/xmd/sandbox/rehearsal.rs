//! A rehearsal shows what a run would do, on an overlay and on a copy alike, and changes nothing.

use std::path::Path;

use serde_json::json;
use xmd_actors::{Host, Job, Sandbox};

use super::*;

const VIEWS: [&str; 2] = ["--rehearse", "--rehearse --no-overlay"];

#[test]
fn the_real_diff_is_what_the_real_run_then_does() {
    if !has_sandbox() {
        return;
    }
    let files = [
        "same",
        "touched",
        "edited",
        "gone",
        "mode",
        "old/deep/a",
        "again/a",
        "again/b",
        "file",
        "folder/a",
        "linked/a",
    ];
    let project =
        repository_with(&[&files.map(|name| (name, "low\n"))[..], &[(".gitignore", "build/\n*.log\n")]].concat());
    project.write("build/old", "low\n");
    let script = "touch touched; rm gone; chmod +x mode; mv old new; rm -r again folder file linked; mkdir again file\n\
                  echo low > again/a; echo a > file/a; echo a > folder; ln -s again linked; printf '\\0\\1' > binary\n\
                  touch -r same time; echo LOW > same; touch -r time same; rm time; cat build/old given > build/new; touch a.log";
    let document = format!(
        "<File path=\"given\">high\n</File>\n{}<File path=\"build/new\" as=\"built\" /><Glob include={{[\"new/**\"]}} as=\"found\" />\n\
         <File path=\"edited\">{{built}}{{found}}</File><File path=\"build/written\">x</File>",
        block(script)
    );
    let before = fingerprint(&project);
    let [overlay, copy] = VIEWS.map(|view| run(&project, &document, view).fails(0, "the rehearsal passed"));
    assert_eq!(fingerprint(&project), before);
    assert_eq!((&overlay.stdout, &overlay.stderr), (&copy.stdout, &copy.stderr));
    assert_has(&copy.stderr, "where git does not look: a.log, build/");
    assert_has(&copy.stdout, "+high");
    assert!(!copy.stdout.contains("touched") && !copy.stdout.contains("again/a") && project.leftovers().is_empty());

    project.write("../patch", &copy.stdout).shell("cp -a . ../patched && cd ../patched && git apply ../patch").ok();
    run(&project, &document, "").ok();
    project.shell("rm a.log build/new; diff -r --no-dereference -x .git . ../patched && test -x ../patched/mode").ok();
}

#[test]
fn a_link_with_the_projects_own_path_leads_into_the_view() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("part/a", "low\n")]);
    project.shell("ln -s \"$PWD/part\" way").ok();
    let (before, document) =
        (fingerprint(&project), block("echo b > way/b") + "<File path=\"way/c\"><File path=\"way/b\" /></File>");
    for view in VIEWS {
        let said = run(&project, &document, &format!("{view} --allow-write .. --checkpoint"));
        assert_has(&said.fails(0, "part/b | +1").stdout, "+++ b/part/c");
    }
    assert_eq!(fingerprint(&project), before);
    project.shell("xmd undo --yes").fails(1, "xmd:");
}

#[test]
fn a_program_can_rename_an_ignored_directory_in_a_copy_and_an_overlay_says_that_it_cannot() {
    if has_sandbox() {
        let project = repository_with(&[("old/a", "low\n"), (".gitignore", "old\n")]);
        let rename = block("perl -e 'rename \"old\", \"new\" or die $!'");
        run(&project, &rename, VIEWS[1]).fails(0, "new/a | +1");
        let said = run(&project, &rename, VIEWS[0]);
        assert!(said.status == Some(0) || said.stderr.contains("Pass --no-overlay"), "{said:?}");
    }
}

/// `prepare` makes what git ignores and `test` needs. The test fails until the Plan has changed `low` to `high`.
fn rehearses_tests(files: &[(&str, &str)], prepare: &str, test: &str) {
    let project = repository_with(files);
    project.shell(prepare).ok();
    let (before, edit) =
        (fingerprint(&project), format!("<File.Edit path=\"{}\" old=\"low\" new=\"high\" />\n", files[0].0));
    for view in VIEWS {
        run(&project, &block(test), view).fails(1, "the rehearsal failed");
        run(&project, &(edit.clone() + &block(test)), view).fails(0, "1 file changed, +1 -1");
    }
    assert_eq!(fingerprint(&project), before);
}

#[test]
fn a_python_projects_tests_run_in_its_virtual_environment() {
    let test = "import unittest, gauge, tide\nclass Test(unittest.TestCase):\n  def test(self): self.assertEqual(tide.NOW, gauge.WANTED)\n";
    let files = [("tide.py", "NOW = 'low'\n"), ("test_tide.py", test), (".gitignore", ".venv\n__pycache__\n")];
    let prepare =
        "python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo \"WANTED = 'high'\" > gauge.py";
    if has_sandbox() {
        rehearses_tests(&files, prepare, ".venv/bin/python -m unittest");
    }
}

#[test]
fn a_node_projects_tests_run_with_its_node_modules() {
    let files = [
        ("tide.js", "module.exports = 'low';\n"),
        ("test.js", "require('node:assert').equal(require('./tide'), require('gauge'));\n"),
        ("package.json", r#"{"scripts": {"test": "node --test test.js"}}"#),
        (".gitignore", "node_modules\n"),
    ];
    let prepare = "mkdir -p node_modules/gauge && echo \"module.exports = 'high';\" > node_modules/gauge/index.js";
    if has_sandbox() && has("Node", "npm --version") {
        rehearses_tests(&files, prepare, "npm test");
    }
}

#[test]
fn a_rust_projects_tests_run_and_what_was_built_is_not_built_again() {
    let files = [
        ("src/lib.rs", "#[test]\nfn tide() { assert_eq!(\"low\", gauge::WANTED); }\n"),
        (
            "Cargo.toml",
            "package = { name = 'tide', edition = '2024' }\ndependencies.gauge.path = 'gauge'\nlib.doctest = false\n",
        ),
        ("gauge/Cargo.toml", "package = { name = 'gauge', edition = '2024' }\n"),
        ("gauge/src/lib.rs", "pub const WANTED: &str = \"high\";\n"),
        (".gitignore", "target\n"),
    ];
    let tools = Path::new(env!("CARGO")).parent().unwrap().to_str().unwrap();
    let cargo = format!("PATH={}:$PATH cargo test --offline", shell_words::quote(tools));
    if has_sandbox() {
        rehearses_tests(
            &files,
            &format!("{cargo} --no-run"),
            &format!("{cargo} -v 2>&1 | tee /tmp/log; grep 'Fresh gauge' /tmp/log"),
        );
    }
}

fn plan_that_writes(level: &str) -> String {
    let test = block("cat tide > ../outside/seen-$(wc -l < ../outside/runs); echo >> ../outside/runs; grep high tide");
    format!("# Raise the tide\n\n<File.Edit path=\"tide\" old=\"low\" new=\"{level}\" />\n\n{test}")
}

#[test]
fn a_plan_fails_in_rehearsal_is_fixed_passes_and_only_then_changes_the_project() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("tide", "low\n"), ("../outside/runs", "")]);
    project.write("../home/first", plan_that_writes("slack")).write("../home/second", plan_that_writes("high"));
    project.write("../agent.py", AGENT);
    let plan = "LOOK='if grep -q \"That was a rehearsal\"; then cat ~/second; else cat ~/first; fi' \
                xmd plan 'Raise the tide' --run --rehearse --allow-write ../outside --agent-command 'python3 ../agent.py'";
    let before = fingerprint(&project);

    project.shell(&format!("{plan} --yes")).fails(1, "the rehearsal failed, and the project is untouched");
    let approve = json!({"decision": "Approve"});
    project.write("../answers", format!("{approve}\n{approve}\nfalse\n"));
    let declined = project.shell(&format!("{plan} --attempts 2 --answers ../answers")).fails(3, "the Plan was not run");
    assert_has(&declined.stderr, "-low\n+high\n");
    assert_eq!((fingerprint(&project), declined.stdout.as_str()), (before, ""));

    // The second edit applies only because the first was thrown away, and the real one only because both were.
    let printed = project.write("../outside/runs", "").shell(&format!("{plan} --attempts 2 --yes -o ../saved.md")).ok();
    assert_eq!((printed.matches("high").count(), project.read("tide")), (1, "high\n".into()));
    assert_eq!(project.shell("cat ../outside/seen-{0,1,2}").ok(), "slack\nhigh\nhigh\n");
    assert_eq!(project.read("../saved.md"), plan_that_writes("high"));
    project.shell("xmd undo --yes").ok();
    assert_eq!(project.read("tide"), "low\n");
}

#[test]
fn a_draft_that_needs_the_network_is_sent_back_for_repair() {
    if has_sandbox() {
        let project = repository_with(&[]);
        project.script(&["# Tides\n\n<Fetch url=\"http://localhost\" />\n", PLAN]);
        project.shell("xmd plan Tides --yes --run --sandbox --agent-script script.jsonl").fails(0, "Repair 1");
        assert!(project.path("tides.txt").exists());
    }
}

#[test]
fn json_has_the_real_diff_and_reports_no_file_as_changed() {
    if has_sandbox() {
        let printed = run(&repository_with(&[]), &block("echo high > tide"), "--rehearse --json").ok();
        let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let rehearsed = lines.iter().find(|line| line["type"] == "rehearsed").unwrap();
        assert_eq!((&rehearsed["passed"], &rehearsed["changes"][0]["after"]["text"]), (&json!(true), &json!("high\n")));
        assert!(lines.iter().all(|line| line["type"] != "changed"));
    }
}

#[tokio::test]
async fn a_host_gets_the_diff_and_the_prompt_of_a_fix() {
    if !has_sandbox() {
        return;
    }
    let (project, host) = (repository_with(&[("tide", "low\n")]), Host::new().unwrap());
    let script = "echo slack > tide; truncate -s 17M large; echo aground-$((6 * 7)) $(cat tide); exit 9";
    for overlay in [true, false] {
        let job = Job::run(project.path(""), "plan.md", block(script)).task("Raise the tide");
        let mut invocation = host.start(job.sandbox(Sandbox::new().overlay(overlay)).rehearse(true));
        while invocation.next_event().await.is_some() {}
        let rehearsal = invocation.rehearsal().unwrap();
        assert_eq!(&*rehearsal.changes[0].after.as_ref().unwrap().content, b"slack\n");
        assert_eq!((rehearsal.changes.len(), rehearsal.not_compared[0].path.as_str()), (1, "large"));
        let prompt = rehearsal.fix_prompt(Some("Mind the sand")).unwrap();
        for part in ["must do the whole task", "Raise the tide", "modified tide", "aground-42 slack", "Mind the sand"] {
            assert_has(&prompt, part);
        }
        if !overlay || has("bubblewrap 0.11, for an overlay", "bwrap --help | grep -e --overlay") {
            assert_eq!(rehearsal.used_overlay, overlay);
        }
    }
    assert_eq!(project.read("tide"), "low\n");
}
