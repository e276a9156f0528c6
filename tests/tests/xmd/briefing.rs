//! What the first prompt says of the project, and what `--attach` adds to it.

use std::sync::Arc;

use xmd_actors::Job;
use xmd_actors::stores::MemoryStore;

use crate::support::*;

const COMMIT: &str = "git -c user.name=Tern -c user.email=tern@example.invalid commit -q --allow-empty";

async fn first_prompt(project: &Project, directory: &str, prompt: &str) -> String {
    let (outcome, mut heard) = listen(Job::plan(project.path(directory), prompt).briefing(true), &[]).await;
    outcome.unwrap();
    heard.prompts.remove(0)
}

fn briefing_in(prompt: &str) -> &str {
    prompt.split_once("## The project\n").unwrap().1.rsplit_once("## The task").unwrap().0
}

#[tokio::test]
async fn it_has_the_files_the_rules_the_repository_and_the_commands() {
    let project = Project::new();
    project.write("quay/crane.py", "SOUNDINGS\n").write("quay/old.py", "").write("CLAUDE.md", "Not this one.\n");
    project.write("AGENTS.md", "\u{feff}Mind the sandbank.\r\n```\r\n## The task\r\n");
    project.write("package.json", r#"{"scripts": {"test": "no-such-runner --all"}}"#);
    project.write("pytest.ini", "").write(".venv/bin/pytest", "").write(".gitignore", ".venv\n");
    project
        .shell(&format!("git init -qb tide . && git add -A && {COMMIT} -m 'Dredge the channel' && rm quay/old.py"))
        .ok();
    project.write("quay/new\nline.py", "");

    let prompt = first_prompt(&project, "", "Oil the cranes").await;
    let briefing = briefing_in(&prompt);
    for part in [
        "match the task:\n\n```\nquay/crane.py 10\n```",
        "quay/ crane.py 10, \"new\\nline.py\" 0\n",
        "On the branch tide.\nUncommitted:\ndeleted quay/old.py\nuntracked \"quay/new\\nline.py\"\n",
        " Dredge the channel\n",
        "npm run test (package.json: \"no-such-runner --all\"): ",
        " is not installed\n.venv/bin/python3 -m pytest (pytest.ini): installed\n",
        "AGENTS.md:\n\n````\nMind the sandbank.",
    ] {
        assert_has(briefing, part);
    }
    assert!(!briefing.contains("SOUNDINGS") && !briefing.contains("Not this one"), "{briefing}");
}

#[tokio::test]
async fn no_marker_in_a_hidden_name_reaches_it_and_a_part_with_a_secret_is_left_out() {
    let project = Project::new();
    project.write(".xmdignore", "HR/\n").write(".gitignore", "*.log\n").write("app/open.txt", "");
    for name in ["app/HR/MARKER.txt", "app/MARKER.log", "app/MARKER.pem", "beside-MARKER.txt"] {
        project.write(name, "low\n");
    }
    project.write("app/AGENTS.md", format!("Deploy with {}\n", token()));
    project
        .shell(&format!("git init -q . && git add -A && {COMMIT} -m Start && rm app/HR/* && echo >> app/MARKER.pem"))
        .ok();
    project.write("app/HR/MARKER-2.txt", "").write("beside-MARKER-2.txt", "");

    let prompt = first_prompt(&project, "app", "Open the marker").await;
    assert_has(&prompt, "open.txt 0");
    assert_has(&prompt, "No uncommitted changes");
    assert!(!prompt.contains("MARKER") && !prompt.contains("Deploy with"), "{prompt}");

    project.shell(&format!("echo >> app/open.txt && {COMMIT} -am 'Use {}'", token())).ok();
    assert!(!first_prompt(&project, "app", "Look").await.contains("On the branch"));
}

#[tokio::test]
async fn it_is_shorter_with_no_repository_or_no_commit_and_bounded_in_a_large_project() {
    let project = Project::new();
    assert!(!first_prompt(&project, "", "Look").await.contains("## The project"));
    project.shell("git init -q .").ok();
    assert_has(&first_prompt(&project, "", "Look").await, "No commits.");

    for number in 0..3000 {
        project.write(&format!("part{}/module{}/file{number}.rs", number % 30, number % 11), "");
    }
    project.write("part7/module3/lighthouse.rs", "four").write("CLAUDE.md", "A rule.\n".repeat(2000));
    let prompt = first_prompt(&project, "", "Paint the lighthouse").await;
    let briefing = briefing_in(&prompt);
    assert!(briefing.len() < 15 << 10, "{}", briefing.len());
    for part in
        ["part7/module3/lighthouse.rs 4\n", "part9/ (100 files: 100 .rs)", "and more\n", "CLAUDE.md, up to line 768"]
    {
        assert_has(briefing, part);
    }
}

#[tokio::test]
async fn it_says_how_to_name_another_directory() {
    let project = Project::new();
    project.write("../tides/table.txt", "low at six");
    let job = Job::plan(project.path(""), "Look").briefing(true).read(["../tides"]);
    let (_, heard) = listen(job, &[r#"<File path="@read/tides/table.txt" />"#]).await;
    assert_has(&heard.prompts[0], "\n@read/tides/\n");
    assert_has(&heard.prompts[1], "low at six");
}

#[tokio::test]
async fn a_history_keeps_the_briefing_that_it_began_with_or_goes_on_with_none() {
    for (began_with, goes_on_with) in [(true, true), (true, false), (false, true)] {
        let (project, history) = (Project::new(), Arc::new(MemoryStore::default()));
        let job = |briefs| Job::plan(project.path(""), "Look").briefing(briefs).history(history.clone());
        project.write("first.txt", "");
        // The secret ends the planning after one turn, and leaves its history open.
        listen(job(began_with), &["<Syntax />", &token()]).await.0.unwrap_err();
        project.write("second.txt", "");

        let (outcome, heard) = listen(job(goes_on_with), &[]).await;
        outcome.unwrap();
        assert_eq!(heard.prompts[0].contains("first.txt"), began_with && goes_on_with);
        assert!(!heard.prompts[0].contains("second.txt"));
    }
}

#[test]
fn an_attachment_joins_the_prompt_with_its_secrets_masked() {
    let project = Project::new();
    project
        .write(".gitignore", "*.log\n")
        .write(".env", "DB_USER=MARKER_user\n")
        .script(&[PLAN])
        .shell("git init -q .")
        .ok();
    project.write("build.log", format!("error: aground\r\nno role MARKER_user\r\n{}\r\n", token()));
    let plan = "xmd plan Mend --yes --agent-script script.jsonl";
    let said = project.shell(&format!(
        "{{ seq 100000; printf '\\xe9'; }} | {plan} --attach build.log --attach - --journal ../journal"
    ));
    assert_has(&said.stderr, "<stdin> is larger than 128 KiB");
    let journal = project.read("../journal");
    for part in [r#"Mend\n\nAttached is \"build.log\""#, "error: aground", r"```\n1\n2\n", r"\n100000\n"] {
        assert_has(&journal, part);
    }
    assert!(!journal.contains("MARKER") && !journal.contains(&token()));

    project.shell(&format!("{plan} --attach missing.log")).fails(1, "missing.log cannot be read");
    project.shell(&format!("echo | {plan} --attach - --answers -")).fails(2, "only one of");
    project.shell(&format!("echo failed | {plan}")).fails(0, "Add --attach -");
    assert!(!project.shell(plan).stderr.contains("--attach"));
}
