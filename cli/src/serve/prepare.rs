//! Turns a request's params into a job, with the settings of its directory. All of this blocks.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use xmd_actors::agents::Permissions;
use xmd_actors::questions::{Foreseen, Questions};
use xmd_actors::state::{Checkpoint, State};
use xmd_actors::{Job, Limits, Project, Sandbox, Settings, TokenCap};

use super::client::JobClient;
use super::methods::{EvaluateParams, Handled, PlanParams, RunParams};
use super::options::{CommonOptions, RunOptions, Seconds};
use crate::agents::Agents;
use crate::args::{AgentChoice, Components, Records};
use crate::asking::Approval;
use crate::ending::Ending;
use crate::input;
use crate::setup::{self, Setup};

pub const DOCUMENT_NAME: &str = "plan.md";

pub fn project(cwd: &Path, include: Option<Vec<PathBuf>>) -> Result<Project, Ending> {
    if !cwd.is_dir() {
        return Err(Ending::Usage(format!("`cwd` is {}, and there is no such directory", cwd.display())));
    }
    let include = include.unwrap_or_default();
    if let Some(missing) = include.iter().find(|directory| !cwd.join(directory).is_dir()) {
        return Err(Ending::Usage(format!("`include` has {}, and there is no such directory", missing.display())));
    }
    Components { include }.project_in(cwd)
}

pub fn plan(PlanParams { cwd, prompt, agent, options, .. }: PlanParams, client: JobClient) -> Result<Job, Ending> {
    if !client.can_answer(Foreseen::Review) {
        return Err(Ending::usage("nobody can review the Plan. Have the client handle `review`, or set `yes`"));
    }
    let job = Job::plan(project(&cwd, options.common.include.clone())?, prompt);
    let (settings, agents) = settings(&cwd, agent, &options.common, &client)?;
    let job = job.sandbox(sandbox(&cwd, &options.common, &settings, false)?).approvals(State::of_user().ok());
    Ok(equip(job, &options.common, &settings, &agents, &records(&cwd, &options.common), client))
}

pub fn run(RunParams { cwd, document, agent, options, .. }: RunParams, client: JobClient) -> Result<Job, Ending> {
    let RunOptions { common, name, target, props, task, .. } = &options;
    let job = Job::run(project(&cwd, common.include.clone())?, name.as_deref().unwrap_or(DOCUMENT_NAME), document);
    let (settings, agents) = settings(&cwd, agent, common, &client)?;
    let rehearses = options.rehearse == Some(true);
    let sandbox = sandbox(&cwd, common, &settings, rehearses)?;
    let records = Records {
        force: options.force == Some(true),
        retry_interrupted: options.retry_interrupted == Some(true),
        ..records(&cwd, common)
    };
    let permissions: Arc<dyn Permissions> = match settings {
        Settings { deny_all: true, .. } => Arc::new(Approval::Nothing),
        Settings { approve_all: true, .. } => Arc::new(Approval::All),
        _ => Arc::new(client.clone()),
    };
    let mut job = equip(job, common, &settings, &agents, &records, client)
        .named_agents(agents.by_name())
        .permissions(permissions)
        .sandbox(sandbox.map(|sandbox| sandbox.overlay(options.no_overlay != Some(true))))
        .rehearse(rehearses)
        .props(props.clone().unwrap_or_default())
        .exec_timeout(limit(options.timeout_exec).or(settings.timeout_exec))
        .fetch_timeout(limit(options.timeout_fetch).or(settings.timeout_fetch))
        .approvals(State::of_user().ok())
        .checkpoint(checkpoint(&options, &settings, &records)?)
        .report(true);
    if let Some(target) = target {
        job = job.target(target);
    }
    if let Some(task) = task {
        job = job.task(task);
    }
    Ok(job)
}

pub fn evaluate(EvaluateParams { cwd, text, options }: EvaluateParams) -> Result<Job, Ending> {
    let project = project(&cwd, None)?;
    let searches = options.search.unwrap_or(Settings::load(&cwd).map_err(Ending::Settings)?.search);
    let limits = Limits::NONE
        .deadline(limit(options.timeout).unwrap_or(Duration::from_secs(10)))
        .bounded_result(options.max_bytes.unwrap_or(65_536));
    Ok(Job::evaluate(project, &text, &["read"], limits).profile(Setup::profile(searches)))
}

fn settings(
    cwd: &Path,
    agent: Option<String>,
    options: &CommonOptions,
    client: &JobClient,
) -> Result<(Settings, Agents), Ending> {
    let choice = AgentChoice {
        agent,
        model: options.model.clone(),
        base_url: options.base_url.clone(),
        agent_command: options.agent_command.clone(),
        agent_script: options.agent_script.as_ref().map(|path| cwd.join(path)),
    };
    let is_named = choice.agent.is_some() || choice.model.is_some() || choice.base_url.is_some();
    let ways = [is_named, choice.agent_command.is_some(), choice.agent_script.is_some(), client.handles(Handled::Turn)];
    if ways.into_iter().filter(|is_used| *is_used).count() > 1 {
        let ways = "`agent` with its `model` and `base_url`, `agent_command`, `agent_script`, or handling `turn`";
        return Err(Ending::Usage(format!("choose the agent in one way: {ways}")));
    }
    let mut settings = choice.settings(cwd)?;
    settings.search = options.search.unwrap_or(settings.search);
    settings.verbose = options.verbose.unwrap_or(settings.verbose);
    settings.timeout = limit(options.timeout).or(settings.timeout);
    let agents = match &choice.agent_script {
        _ if client.handles(Handled::Turn) => Agents::with_default(Arc::new(client.clone())),
        Some(path) => Agents::scripted(path, &input::blocking_text(path)?)?,
        None => Agents::chosen_by(&settings)?,
    };
    Ok((settings, agents))
}

fn records(cwd: &Path, options: &CommonOptions) -> Records {
    let [journal, history] = [&options.journal, &options.history].map(|path| path.as_ref().map(|path| cwd.join(path)));
    Records { journal, history, ..Records::default() }
}

fn equip(
    job: Job,
    options: &CommonOptions,
    settings: &Settings,
    agents: &Agents,
    records: &Records,
    client: JobClient,
) -> Job {
    let job = job.token_cap(options.max_tokens.map(|limit| TokenCap::new(limit.get())));
    setup::equip(job, settings, agents, records).questions(Arc::new(client)).timeout(settings.timeout)
}

fn sandbox(
    cwd: &Path,
    options: &CommonOptions,
    settings: &Settings,
    rehearses: bool,
) -> Result<Option<Sandbox>, Ending> {
    let (has_net, writable) = (options.allow_net == Some(true), options.allow_write.as_deref().unwrap_or_default());
    if !(options.sandbox == Some(true) || settings.sandbox || rehearses) {
        let unconfined = "`allow_write` and `allow_net` widen the sandbox, and there is none. Set `sandbox`";
        return if has_net || !writable.is_empty() { Err(Ending::usage(unconfined)) } else { Ok(None) };
    }
    let policy = settings.sandbox_policy().allow_net(has_net || settings.allow_net);
    Ok(Some(writable.iter().map(|directory| cwd.join(directory)).fold(policy, Sandbox::allow_write)))
}

fn checkpoint(options: &RunOptions, settings: &Settings, records: &Records) -> Result<Option<Checkpoint>, Ending> {
    let undoes_failure = options.undo_on_failure == Some(true);
    if undoes_failure && options.checkpoint == Some(false) {
        return Err(Ending::usage("`undo_on_failure` needs a checkpoint. Leave `checkpoint` out"));
    }
    if !undoes_failure && options.checkpoint.or(settings.checkpoint) != Some(true) {
        return Ok(None);
    }
    let checkpoint = Checkpoint::required(State::of_user()?).undo_on_failure(undoes_failure);
    Ok(Some(records.journal.iter().chain(&records.history).fold(checkpoint, Checkpoint::leaving_out)))
}

fn limit(seconds: Option<Seconds>) -> Option<Duration> {
    seconds.map(|Seconds(duration)| duration)
}
