//! The manual's Rust examples, word for word, each in a project of its own. What the manual shows is what is promised.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use xmd_actors::agents::{self, Script};
use xmd_actors::questions::{ApproveDrafts, Decision, Question};
use xmd_actors::state::{Checkpoint, State};
use xmd_actors::workflow::{Options, Policy, Task, Update};
use xmd_actors::{Event, Failure, Host, Job, Limits, Sandbox, TokenCap};

use super::{fences, pages};
use crate::sandbox::has_sandbox;
use crate::support::{PLAN, Project, assert_has};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

const FAILING: &str = "# Note\n\n<File path=\"tides.txt\">low</File>\n\n```sh exec\nexit 3\n```\n";

/// Formatting may break the lines of an example here otherwise than in the manual.
fn without_layout(code: &str) -> String {
    code.replace(char::is_whitespace, "").replace(",)", ")").replace(",}", "}")
}

#[test]
fn every_rust_example_is_among_these() {
    let here = without_layout(include_str!("rust.rs"));
    let mut count = 0;
    for page in pages() {
        for (_, example) in fences(&fs::read_to_string(&page).unwrap()).iter().filter(|(words, _)| *words == ["rust"]) {
            assert!(here.contains(&without_layout(example)), "{}:\n{example}", page.display());
            count += 1;
        }
    }
    assert!(count > 5);
}

fn run(example: impl AsyncFnOnce(&Project) -> Result) {
    Project::inside("", |project| tokio::runtime::Runtime::new().unwrap().block_on(example(project)).unwrap());
}

fn show(_: Event) {}

#[test]
fn a_task_is_planned_reviewed_run_and_undone() {
    run(async |project| {
        project.write(
            "../agent.py",
            include_str!("../editors/agent.py").replace("return PLAN", &format!("return {PLAN:?}")),
        );
        project.write("../home/.config/xmd/config.toml", "agent-command = 'python3 ../agent.py'");
        let decide = |_: &Question| Decision::Approve;

        let host = Host::new()?;
        let mut task = Task::new(&host, Policy::resolve(".", Options::default())?);

        let mut planning = task.plan("Write release notes").await?;
        while let Some(update) = planning.next().await {
            match update {
                Update::Event(event) => show(event),
                Update::Question(review, responder) => responder.answer(decide(&review)),
                _ => {}
            }
        }
        planning.outcome().await.outcome?;

        let ran = task.run().await?.outcome().await;
        if ran.can_be_fixed() {
            task.undo().await?.apply(false)?;
        }
        host.shutdown().await;

        assert_eq!(project.read("tides.txt"), "low at six");
        Ok(())
    });
}

#[test]
fn a_job_plans_with_a_named_agent() {
    async fn plan() -> std::result::Result<String, Box<dyn std::error::Error>> {
        let host = Host::new()?;
        let job = Job::plan(".", "Write release notes")
            .agent(agents::named("claude", &agents::Options::default())?)
            .questions(Arc::new(ApproveDrafts));
        let source = host.start(job).outcome().await?.output;
        host.shutdown().await;
        Ok(source)
    }
    // No test may start a real agent, so there is nothing on PATH, and this gets as far as looking for one.
    Project::inside_with("PATH=/nowhere", "", |_| {
        let error = tokio::runtime::Runtime::new().unwrap().block_on(plan()).unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(Failure::Agent(agents::AgentError::Unavailable(_)))), "{error}");
    });
}

#[test]
fn a_failed_job_is_undone_and_gives_the_prompt_of_its_fix() {
    run(async |project| {
        let (host, plan, prompt) = (Host::new()?, FAILING, "Note the tides");
        let replan = |prompt: Option<String>| assert_has(&prompt.unwrap(), "Note the tides");

        let state = State::of_user()?;
        let mut run =
            host.start(Job::run(".", "plan.md", plan).task(prompt).checkpoint(Checkpoint::required(state.clone())));
        while let Some(event) = run.next_event().await {
            show(event);
        }
        if run.report().is_some_and(|report| report.failure.is_some()) {
            let next_prompt = state.last_failed_run(".")?.map(|failed| failed.prompt(None));
            state.undo(".")?.apply(false)?;
            replan(next_prompt);
        }

        assert!(run.report().unwrap().checkpoint.is_some() && !project.path("tides.txt").exists());
        Ok(())
    });
}

#[test]
fn generated_text_is_evaluated_under_limits() {
    run(async |project| {
        project.write("small.txt", "low").write("large.txt", "low\n".repeat(9000));
        let (host, mut sent) = (Host::new()?, Vec::new());
        let mut send = |text: String| sent.push(text);
        for reply in [r#"<File path="small.txt" as="a" />"#, r#"<File path="large.txt" as="a" />"#] {
            let limits = Limits::NONE.deadline(Duration::from_secs(2)).bounded_result(16_384);
            match host.start(Job::evaluate(".", reply, &["read"], limits)).outcome().await {
                Ok(finished) => send(serde_json::to_string(&finished.evaluation)?),
                Err(Failure::Refused(refusal)) => send(refusal.message), // Recoverable: see `refusal.kind`.
                Err(failure) => return Err(failure.into()),
            }
        }
        assert_has(&sent[0], r#""value":"low""#);
        assert_has(&sent[1], "large.txt");
        Ok(())
    });
}

#[test]
fn a_job_is_rehearsed() {
    if !has_sandbox() {
        return;
    }
    run(async |project| {
        let (host, plan, prompt, mut reviewed) = (Host::new()?, FAILING, "Note the tides", 0);
        let mut review = |changes: &[_]| reviewed += changes.len();
        let replan = |job: Option<Job>| assert!(job.is_some());

        let job = Job::run(".", "plan.md", plan).task(prompt).sandbox(Sandbox::new().allow_net(true)).rehearse(true);
        let mut run = host.start(job);
        while let Some(event) = run.next_event().await {
            show(event);
        }
        if let Some(rehearsal) = run.rehearsal() {
            review(&rehearsal.changes);
            let next_plan = rehearsal.fix_prompt(None).map(|prompt| Job::plan(".", prompt));
            replan(next_plan);
        }

        assert!(reviewed == 1 && !project.path("tides.txt").exists());
        Ok(())
    });
}

#[test]
fn jobs_have_a_cap_each_and_one_together() {
    run(async |_| {
        let host = Host::new()?;
        let job = |_| Job::plan(".", "Note").agent(Arc::new(Script::new([PLAN]))).questions(Arc::new(ApproveDrafts));
        let jobs = (0..3).map(job);

        let batch = TokenCap::new(5_000_000);
        let invocations: Vec<_> =
            jobs.map(|job| host.start(job.token_cap(TokenCap::new(200_000)).token_cap(batch.clone()))).collect();

        for invocation in invocations {
            assert_eq!(invocation.outcome().await?.output, PLAN);
        }
        Ok(())
    });
}
