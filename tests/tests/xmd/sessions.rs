//! From a Prompt to a run and on to the next Plan: sessions, `--run`, `xmd fix`, `--from`, and settings.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use xmd_actors::agents::{Agent, AgentError, Conversation, Pulse, Reply, Role, Usage};
use xmd_actors::questions::ApproveDrafts;
use xmd_actors::state::{SessionPrompt, State};
use xmd_actors::{Event, Host, Job};

use crate::support::*;

const PLAN_IT: &str = "xmd plan --agent-script script.jsonl";
const GREP: &str = r#"<Grep pattern="low" include={["a.txt"]} as="found" />"#;

/// The Prompt in a journal or history.
fn prompt_in(project: &Project, name: &str) -> String {
    let record: Json = serde_json::from_str(project.read(name).lines().nth(1).unwrap()).unwrap();
    record["request"]["prompt"].as_str().unwrap().to_owned()
}

#[test]
fn a_session_goes_on_without_its_prompt_and_counts_all_its_turns() {
    let project = Project::new();
    project
        .write("a.txt", "low")
        .script(&[GREP])
        .shell(&format!("{PLAN_IT} --resume --yes"))
        .fails(1, "nothing to resume");
    project.shell(&format!("{PLAN_IT} Tides --session one --search --yes")).fails(1, "xmd plan --resume --session one");
    assert_has(&project.shell("xmd sessions").ok(), "one  open");
    project.shell(&format!("{PLAN_IT} Moons --session one --yes")).fails(1, "for another Prompt");
    project.shell("xmd sessions show").fails(1, "no session here has an approved Plan");

    let resumed = project.script(&[PLAN]).shell(&format!("{PLAN_IT} --resume --yes"));
    assert_has(&resumed.stderr, "Used 2 turns (1 before this command), 1 information request");
    assert_eq!([resumed.ok(), project.shell("xmd sessions show one").ok()], [PLAN, PLAN]);
    assert_eq!(project.script(&[]).shell(&format!("{PLAN_IT} Tides --session one --yes")).ok(), PLAN);
    assert_eq!(project.shell("mkdir other; xmd sessions -C other --json").ok(), "[]\n");
    assert_eq!(project.shell("xmd sessions remove one && xmd sessions --json").ok(), "[]\n");
}

#[test]
fn nothing_is_kept_away_from_a_terminal_nor_under_a_bad_name_nor_with_a_secret() {
    let project = Project::new();
    project.script(&[PLAN]).shell(&format!("{PLAN_IT} Tides --yes")).ok();
    project.shell(&format!("{PLAN_IT} Tides --yes --session ../up")).fails(2, "cannot name a session");
    project.shell(&format!("{PLAN_IT} 'Use {}' --yes --session key", token())).fails(1, "secret");
    assert_eq!(project.shell("xmd sessions --json; grep -rl Tides ~ || true").ok(), "[]\n");
}

#[test]
fn a_recorded_approval_does_not_run_a_plan_again() {
    let project = Project::new();
    project.script(&[PLAN]).write("approve.jsonl", "{\"decision\":\"Approve\"}\n");
    let line = format!("{PLAN_IT} Tides --session one --run --answers approve.jsonl");
    project.shell(&format!("{line} && rm tides.txt")).ok();
    project.shell(&line).fails(1, "xmd sessions show one | xmd run -");
    assert!(!project.path("tides.txt").exists());
}

#[test]
fn an_approved_plan_does_not_replace_or_delete_what_has_changed_since() {
    let project = Project::new();
    project.script(&[
        "# Tides\n\n<File path=\"first\">1</File><File path=\"a.txt\">high</File><File.Delete path=\"b.txt\" />\n",
    ]);
    project
        .write("a.txt", "low")
        .write("b.txt", "low")
        .shell(&format!("{PLAN_IT} Tides --session one --yes -o plan.md"))
        .ok();
    for name in ["a.txt", "b.txt"] {
        project.write(name, "later").shell("xmd run plan.md").fails(1, "since the Plan was approved").fails(1, name);
        assert!(!project.path("first").exists());
        project.write(name, "low");
    }
    project.shell("xmd run plan.md && xmd run - < plan.md").ok();
    project.write("a.txt", "later").shell("xmd run plan.md --force").ok();
    assert_eq!(project.read("a.txt"), "high");
}

#[test]
fn an_approved_edit_runs_on_a_changed_file_only_if_it_makes_the_same_diff() {
    let project = Project::new();
    let file = "def f():\n    return 1\n#\n#\n#\n";
    project.script(&[
        "# Two\n\n<File.Edit path=\"a.py\">\n\n```diff\n@@ -2 @@\n-    return 1\n+    return 2\n```\n\n</File.Edit>\n",
    ]);
    project.write("a.py", file).shell(&format!("{PLAN_IT} Two --session one --yes -o plan.md")).ok();
    project.write("a.py", format!("def g():\n    return 1\n{file}"));
    project.shell("xmd run plan.md").fails(1, "the diff that was reviewed");
    project.write("a.py", format!("{file}later\n")).shell("xmd run plan.md").ok();
    assert_eq!(project.read("a.py"), format!("{}later\n", file.replace('1', "2")));
}

#[test]
fn with_no_session_a_run_still_spares_what_was_saved_during_its_review() {
    let project = Project::new();
    project.write("a.txt", "low").script(&["# Tides\n\n<File path=\"a.txt\">high</File>\n"]);
    let reviewer = r#"until grep -qs '"type":"review"' ../said; do sleep 0.05; done; printf mine > a.txt; echo '{"decision":"Approve"}'"#;
    let said = project.shell(&format!("{{ {reviewer}; }} | {PLAN_IT} Tides --run --json --answers - > ../said"));
    assert_eq!((said.status, project.read("a.txt")), (Some(1), "mine".into()));
    assert_has(&project.read("../said"), "changed-since-approval");
}

#[test]
fn a_fix_is_told_the_task_the_plan_the_steps_and_the_failure_but_no_secret() {
    let project = Project::new();
    project.shell("xmd fix --yes").fails(1, "nothing to fix");
    let failing =
        "# Tides\n\n<File path=\"a.txt\">high</File>\n\n```sh exec\ncat ../key; echo aground-$((6 * 7)); exit 9\n```\n";
    project.write("../key", token() + "\n").script(&[failing]);
    project
        .shell(&format!("{PLAN_IT} 'Note the tides' --session one --yes | xmd run - --checkpoint"))
        .fails(1, "status 9");

    let fix = "rm -f journal; xmd fix 'Wait for the flood.' --yes --agent-script script.jsonl --journal journal";
    assert_eq!(project.script(&[PLAN]).shell(fix).ok(), PLAN);
    let prompt = prompt_in(&project, "journal");
    let parts = [
        "still in place",
        "Note the tides",
        failing,
        "write: a.txt",
        "run (status 9)",
        "created a.txt",
        "<stdin>:5:",
        "aground-42",
        "Wait for",
    ];
    parts.iter().for_each(|part| assert_has(&prompt, part));
    assert!(!prompt.contains(&token()) && project.shell(&format!("grep -r {} ~", token())).status == Some(1));

    project.shell(&format!("xmd undo --yes && {fix}")).ok();
    assert_has(&prompt_in(&project, "journal"), "have been undone");
}

#[test]
fn a_plan_that_is_run_is_not_printed_and_one_that_cannot_start_is_not_lost() {
    let project = Project::new();
    assert_eq!(
        project.script(&["# Hi\n\n{1}"]).shell(&format!("{PLAN_IT} Tides --run --yes -o plan.md")).ok(),
        project.shell("xmd plan.md").ok()
    );
    project.shell(&format!("{PLAN_IT} Tides --yes --checkpoint")).fails(2, "--run");
    project
        .script(&[PLAN])
        .shell(&format!("XDG_STATE_HOME=$PWD/plan.md {PLAN_IT} Tides --run --yes --checkpoint"))
        .fails(1, "The Plan is saved in");
    assert_eq!(project.shell("cat $TMPDIR/*.md").ok(), PLAN);
    assert_has(&project.shell("cat $TMPDIR/*.md.lock").ok(), "tides.txt");
    assert!(!project.path("tides.txt").exists());
}

#[test]
fn the_prompt_comes_from_standard_input_a_file_or_an_earlier_plan() {
    let (project, text) = (Project::new(), "Note {props.x}\n\n  <Fail />\n");
    project.script(&[PLAN]).write("task.txt", text).write("old.md", "# Old\n\n```sh exec\ntouch ran\n```\n");
    project
        .shell(&format!("{PLAN_IT} - --yes -j piped < task.txt && {PLAN_IT} --prompt-file task.txt --yes -j filed"))
        .ok();
    assert_eq!([prompt_in(&project, "piped"), prompt_in(&project, "filed")], [text, text]);
    project.shell(&format!("{PLAN_IT} - --answers - < task.txt")).fails(2, "standard input");
    project.shell(&format!("{PLAN_IT} - --yes")).fails(2, "blank");

    project.shell(&format!("{PLAN_IT} 'Add the moon' --from old.md --yes -j revised")).ok();
    ["Add the moon", &project.read("old.md")].iter().for_each(|part| assert_has(&prompt_in(&project, "revised"), part));
    assert!(!project.path("ran").exists());
}

fn searches(project: &Project, options: &str) -> bool {
    let said = project
        .script(&[GREP, PLAN])
        .shell(&format!("xmd plan Tides --agent-script \"$PWD/script.jsonl\" --yes --verbose {options}"));
    assert_eq!(said.status, Some(0), "{said:?}");
    said.stderr.contains("Result:")
}

#[test]
fn settings_come_from_the_nearest_file_in_the_repository_over_the_users_and_under_flags() {
    let project = Project::new();
    project.write("sub/a.txt", "low").write("../xmd.toml", "not toml").shell("xmd init && git init -q").ok();
    assert!(searches(&project, "-C sub") && !searches(&project, "--no-search -Csub"));
    project.write("../home/.config/xmd/config.toml", "search = true").write("sub/xmd.toml", "search = false");
    assert!(!searches(&project, "-C sub") && searches(&project, "-C sub --search"));
    project.write("xmd.toml", "# mine").shell("xmd init").fails(1, "already");
    assert!(searches(project.write("a.txt", "low"), "-C sub -C .."));
    assert_eq!(project.read("xmd.toml"), "# mine");
}

#[test]
fn a_projects_file_that_oversteps_is_an_error_with_its_line() {
    let project = Project::new();
    project.script(&[PLAN]).write("xmd.toml", "search = true\nagent-command = 'touch ran'");
    project.shell("xmd plan Tides --yes").fails(2, "xmd.toml:2: a project's file may not set `agent-command`");
    project
        .write("xmd.toml", format!("notes = '{}'", token()))
        .shell(&format!("{PLAN_IT} Tides --yes"))
        .fails(1, "notes");
    project
        .write("xmd.toml", "sandbox = true")
        .shell("xmd -e '<File path=\"ran\">x</File><Fetch url=\"http://localhost\" />'")
        .fails(1, "sandbox");
    project.shell("rm xmd.toml; mkfifo xmd.toml; xmd -e Hi").fails(2, "not a regular file");
    assert!(!project.path("ran").exists());
}

#[test]
fn the_directory_option_stands_anywhere_but_in_a_documents_text() {
    let project = Project::new();
    project.write("sub/doc.md", "Here");
    assert_eq!(project.shell("xmd -C sub doc.md; xmd run doc.md -C sub; xmd -e -C").ok(), "HereHere-C");
    project.shell("xmd -C nowhere doc.md").fails(2, "-C nowhere");
}

#[test]
fn each_line_of_a_batch_plans_in_its_own_directory_with_its_settings() {
    let project = Project::new();
    let line =
        |name| json!({"prompt": "Tides", "cwd": name, "journal": "journal", "output": "plan.md"}).to_string() + "\n";
    project.write("one/a.txt", "low one").write("two/xmd.toml", "search = false").write("two/a.txt", "low two");
    project
        .script(&[GREP, PLAN])
        .write("batch", line("one") + &line("two"))
        .shell(&format!("{PLAN_IT} --batch batch --yes"))
        .ok();
    assert_has(&project.read("one/journal"), "low one");
    assert_has(&project.read("two/journal"), "unauthorized");
    assert_eq!([project.read("one/plan.md"), project.read("two/plan.md")], [PLAN, PLAN]);
    project.write("batch", line("three")).shell(&format!("{PLAN_IT} --batch batch --yes")).fails(2, "batch:1: `cwd`");
}

#[test]
fn a_plan_that_was_reviewed_in_a_batch_does_not_replace_what_has_changed_since() {
    let project = Project::new();
    project.script(&["# Tides\n\n<File path=\"a.txt\">high</File>\n"]).write("one/a.txt", "low");
    project.write("batch", json!({"prompt": "Tides", "cwd": "one", "output": "plan.md"}).to_string());
    project.write("answers", json!({"decision": "Approve"}).to_string());
    project.shell(&format!("{PLAN_IT} --batch batch --answers answers")).ok();
    project.write("one/a.txt", "later").shell("xmd -C one run plan.md").fails(1, "since the Plan was approved");
    project.write("one/a.txt", "low").shell("xmd -C one run plan.md").ok();
    assert_eq!(project.read("one/a.txt"), "high");
}

#[test]
fn a_plan_that_writes_components_leaves_its_history_usable_but_another_change_does_not() {
    let project = Project::new();
    let plan =
        "# Tides\n\n<File path=\"components/New.md\">new</File><File path=\"./components/Old.md\">newer</File>\n";
    project.script(&[plan]).write("components/Old.md", "old").write("components/Other.md", "other");
    let (planning, running) = (format!("{PLAN_IT} Tides --yes --history planned"), "xmd run plan.md --history ran");
    project.shell(&format!("{planning} > plan.md && {running} && {running}")).ok();
    assert_eq!(project.script(&[]).shell(&planning).ok(), plan);
    project.write("components/Other.md", "changed").shell(&planning).fails(1, "stale");
    project.write("components/Third.md", "third").shell(running).fails(1, "stale");
}

/// Gives one reply, at a cost that is its length, and then fails.
#[derive(Clone)]
struct Metered(Option<&'static str>);

impl Agent for Metered {
    fn name(&self) -> &str {
        "metered"
    }

    fn converse(&self, _: Role) -> Box<dyn Conversation> {
        Box::new(self.clone())
    }
}

#[xmd_actors::async_trait]
impl Conversation for Metered {
    async fn turn(&mut self, _: String, _: &Pulse) -> Result<Reply, AgentError> {
        let text = self.0.take().ok_or_else(|| AgentError::Failed("gone".into()))?;
        let mut reply = Reply::new(text);
        reply.usage = Some(Usage::new(1, text.len() as u64));
        Ok(reply)
    }
}

#[tokio::test]
async fn a_host_that_continues_a_session_is_told_what_its_earlier_turns_cost() {
    let (project, host) = (Project::new(), Host::new().unwrap());
    let (state, mut prompt) = (State::at(project.path("../state")), SessionPrompt::default());
    prompt.text = PROMPT.into();
    let (session, mut turns) = (state.create_session(project.path(""), None, prompt).unwrap(), Vec::new());
    for reply in [READ, PLAN] {
        let job = Job::plan(project.path(""), PROMPT).agent(Arc::new(Metered(Some(reply))));
        let mut plan = host.start(job.questions(Arc::new(ApproveDrafts)).session(&session));
        while let Some(event) = plan.next_event().await {
            match event {
                Event::Turn(Some(usage)) => turns.push(("new", usage.output_tokens as usize)),
                Event::ReplayedTurn(Some(usage)) => turns.push(("replayed", usage.output_tokens as usize)),
                _ => {}
            }
        }
    }
    assert_eq!(turns, [("new", READ.len()), ("replayed", READ.len()), ("new", PLAN.len())]);
    assert_eq!(state.sessions(project.path("")).unwrap()[0].plan.as_deref(), Some(PLAN));
    host.shutdown().await;
}

#[test]
fn a_failure_of_an_approved_plan_names_its_file_only_if_it_has_one() {
    let project = Project::new();
    project.script(&["# Fail\n\n```sh exec\nexit 1\n```\n"]);
    project.shell(&format!("TMPDIR=$PWD {PLAN_IT} Tides --run --yes")).fails(1, "<plan>:3");
    project.shell(&format!("{PLAN_IT} Tides --run --yes -o tides.md")).fails(1, "tides.md:3");
}

#[test]
fn the_line_that_resumes_keeps_the_limits_of_the_run() {
    let project = Project::new();
    let limits = "--agent-script script.jsonl --timeout 90s --timeout-exec 2s --undo-on-failure --deny-all";
    let line = format!("cd ..; xmd plan Tides --yes -C project --run --session one {limits}");
    project.script(&[]).shell(&line).fails(1, &format!("xmd -C project plan --resume --session one --run {limits}\n"));
}

#[test]
fn a_later_fix_keeps_the_sandbox_of_its_run_but_nothing_that_widened_it() {
    if !crate::sandbox::has_sandbox() {
        return;
    }
    let project = Project::new();
    project.script(&["# Fail\n\n```sh exec\ntouch ~/allowed\nexit 1\n```\n"]);
    project.shell(&format!("{PLAN_IT} Tides --run --yes --sandbox --allow-write ~")).fails(1, "status 1");
    project.script(&["# Mark\n\n```sh exec\ntouch ~/outside || touch refused\n```\n"]);
    project.shell("xmd fix --run --yes --agent-script script.jsonl").ok();
    assert_eq!(
        ["../home/allowed", "../home/outside", "refused"].map(|name| project.path(name).exists()),
        [true, false, true]
    );
}

#[test]
fn a_fix_that_is_resumed_is_still_undone_with_its_failed_run() {
    let project = Project::new();
    project.script(&["# Half\n\n<File path=\"half\">a</File>\n\n```sh exec\nexit 1\n```\n"]);
    project.shell(&format!("{PLAN_IT} Tides --run --yes")).fails(1, "status 1");
    project.script(&[]).shell("xmd fix --run --yes --session rest --agent-script script.jsonl").fails(1, "--resume");
    project.script(&[PLAN]).shell(&format!("{PLAN_IT} --resume --run --yes && xmd undo --yes")).ok();
    assert!(!project.path("half").exists() && !project.path("tides.txt").exists());
}
