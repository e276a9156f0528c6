//! Does what each method asks for, and gives its response.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;
use xmd_actors::front_end::Diagnosis;
use xmd_actors::state::{State, UndoTarget};
use xmd_actors::workflow::{
    CanAsk, Document, KeepSession, Options, Planned, Policy, Progress, Stage, Step, Task, Update,
};
use xmd_actors::{Evaluation, Failure, Host, Limits, Project, Report, TokenCap};

use super::client::{self, Asking, Client, ClientAgent};
use super::methods::{
    AskResult, Call, DoctorParams, EvaluateParams, EventParams, Handled, JobFailure, JobRequest, LogParams, LogResult,
    PlanParams, PlanResult, PreviewParams, PreviewResult, ProgressParams, RedoParams, RunParams, RunResult,
    SourceParams, UndoParams, UndoResult,
};
use super::options::{PlanOptions, RedoOptions, RunOptions, UndoOptions};
use super::rpc::{self, Id, RpcError};
use crate::base::{Ending, blocking, input};

const DOCUMENT_NAME: &str = "plan.md";
const ALL_BUT_TURNS: &[Handled] = &[Handled::Event, Handled::Review, Handled::Question, Handled::Permission];
/// How many jobs do each sort of blocking work at once, which bounds the threads and descriptors.
const BLOCKING_AT_ONCE: usize = 4;

type Answered<T> = Result<T, JobFailure>;

pub struct Jobs {
    host: Host,
    client: Client,
    shared_cap: Option<TokenCap>,
    /// Reading settings is quick, and must not queue behind large previews or undos.
    quick_work: Semaphore,
    slow_work: Semaphore,
}

pub struct Started {
    pub id: Id,
    pub cancel: CancellationToken,
}

/// What the params of a plan or a run say about its task.
struct Wanted {
    cwd: PathBuf,
    options: Options,
    script: Option<PathBuf>,
    handles: Option<Vec<Handled>>,
}

/// The way from a job to the client.
#[derive(Default)]
struct Link {
    sends_events: bool,
    /// Set if the client is the agent.
    turns: Option<UnboundedReceiver<Asking>>,
}

impl Jobs {
    pub fn new(host: Host, client: Client, shared_cap: Option<TokenCap>) -> Self {
        Self {
            host,
            client,
            shared_cap,
            quick_work: Semaphore::new(BLOCKING_AT_ONCE),
            slow_work: Semaphore::new(BLOCKING_AT_ONCE),
        }
    }

    pub async fn answer(self: Arc<Self>, job: Started, request: Box<JobRequest>) -> (Id, String) {
        let response = match *request {
            JobRequest::Plan(params) => job.response(self.plan(&job, params).await),
            JobRequest::Ask(params) => job.response(Box::pin(self.ask(&job, params)).await),
            JobRequest::Progress(params) => job.response(Box::pin(self.progress(&job, params)).await),
            JobRequest::Run(params) => job.response(Box::pin(self.run(&job, params)).await),
            JobRequest::Evaluate(params) => job.response(Box::pin(self.evaluate(&job, params)).await),
            JobRequest::Check(params) => job.response(job.blocking(&self.slow_work, || check(params)).await),
            JobRequest::Preview(params) => job.response(job.blocking(&self.slow_work, || preview(params)).await),
            JobRequest::Undo(params) => job.response(job.blocking(&self.slow_work, || undo(params)).await),
            JobRequest::Redo(params) => job.response(job.blocking(&self.slow_work, || redo(params)).await),
            JobRequest::Log(params) => job.response(job.blocking(&self.slow_work, || log(params)).await),
            JobRequest::Doctor(params) => job.response(Box::pin(self.doctor(params)).await),
        };
        (job.id, response)
    }

    async fn plan(&self, job: &Started, params: PlanParams) -> Answered<PlanResult> {
        let handles = params.handles.as_deref().unwrap_or(ALL_BUT_TURNS);
        if params.options.common.yes != Some(true) && !handles.contains(&Handled::Review) {
            return Err(
                Ending::usage("nobody can review the Plan. Have the client handle `review`, or set `yes`").into()
            );
        }
        let goes_on = params.options.follow_up == Some(true) && params.prompt.trim().is_empty();
        let plans_rest = params.options.rest == Some(true);
        let (mut task, link, prompt) = Box::pin(self.task_to_plan(job, params)).await?;
        let step = if plans_rest {
            match Box::pin(task.progress(&prompt)).await? {
                Progress { stage: Stage::ToPlan, .. } => Box::pin(task.plan_rest(&prompt)).await?,
                Progress { stage: Stage::ToRun, plan: Some(plan), .. } => {
                    return Ok(PlanResult { plan, lock: None, answer: None, commit: None });
                }
                _ => return Err(Ending::usage("the task for this Prompt is done, as `progress` says").into()),
            }
        } else if goes_on {
            Box::pin(task.go_on()).await?
        } else {
            Box::pin(task.follow_up(prompt)).await?
        };
        let Planned { outcome, answer, approved, lock, commit, .. } = self.follow(job, step, link).await;
        Box::pin(task.close()).await?;
        match outcome {
            Ok(plan) => Ok(PlanResult { plan, lock, answer, commit }),
            Err(failure) => Err(JobFailure {
                approved: approved.map(|plan| PlanResult { plan, lock, answer, commit }),
                ..failure.into()
            }),
        }
    }

    async fn ask(&self, job: &Started, params: PlanParams) -> Answered<AskResult> {
        let (mut task, link, question) = self.task_to_plan(job, params).await?;
        let Planned { outcome, answer, .. } = self.follow(job, task.ask(question).await?, link).await;
        let plan = outcome?;
        Ok(AskResult { answer: answer.unwrap_or(plan) })
    }

    async fn progress(&self, job: &Started, params: ProgressParams) -> Answered<Progress> {
        let ProgressParams { cwd, prompt, options } = params;
        let options = Options { branch: options.branch, ..Options::default() };
        let (mut task, _) = self.task(job, Wanted { cwd, options, script: None, handles: Some(Vec::new()) }).await?;
        Ok(task.progress(&prompt).await?)
    }

    /// The task of a `plan` or an `ask`, with its link and its Prompt.
    async fn task_to_plan(&self, job: &Started, params: PlanParams) -> Answered<(Task, Link, String)> {
        let PlanParams { cwd, prompt, agent, handles, options } = params;
        let PlanOptions { common, agent_script: script, session, follow_up, rest } = options;
        if rest == Some(true) && (session.is_some() || follow_up == Some(true)) {
            return Err(
                Ending::usage("`rest` finds the task by its Prompt. Leave `session` and `follow_up` out").into()
            );
        }
        let options = Options { agent: agent.or(common.agent.clone()), ..common };
        let (mut task, link) = self.task(job, Wanted { cwd, options, script, handles }).await?;
        match (session, follow_up == Some(true)) {
            (Some(name), true) => {
                task.take_up(Some(&name)).await?;
                task.keep_session(KeepSession::IfPossible(None));
            }
            (Some(name), false) => task.keep_session(KeepSession::Named(name)),
            (None, true) => return Err(Ending::usage("`follow_up` needs the `session` of the task").into()),
            (None, false) => {}
        }
        Ok((task, link, prompt))
    }

    async fn run(&self, job: &Started, params: RunParams) -> Answered<RunResult> {
        let RunParams { cwd, document, agent, handles, options } = params;
        let RunOptions { common, agent_script: script, name, lock, target, props, task, fixes, session } = options;
        let mut document = Document::new(name.as_deref().unwrap_or(DOCUMENT_NAME), document);
        document.lock = lock;
        document.target = target;
        document.props = props.unwrap_or_default();
        document.task = task;
        document.fixes = fixes;
        let rehearses = common.rehearse == Some(true);
        let options = Options { agent: agent.or(common.agent.clone()), ..common };

        let (mut task, link) = self.task(job, Wanted { cwd, options, script, handles }).await?;
        if let Some(name) = &session {
            task.take_up(Some(name)).await?;
        }
        task.open(document);
        let step = if rehearses { task.rehearse().await? } else { task.run().await? };
        let ran = self.follow(job, step, link).await;
        task.close().await?;
        match ran.outcome {
            Ok(finished) => Ok(RunResult {
                report: ran.report.unwrap_or_default(),
                value: finished.value,
                rehearsal: ran.rehearsal,
            }),
            Err(failure) => Err(JobFailure {
                report: ran.report,
                rehearsal: ran.rehearsal,
                fix_prompt: task.fix_prompt(),
                ..failure.into()
            }),
        }
    }

    async fn evaluate(&self, job: &Started, params: EvaluateParams) -> Answered<Option<Arc<Evaluation>>> {
        let EvaluateParams { cwd, text, options } = params;
        let deadline =
            Duration::try_from_secs_f64(options.timeout.unwrap_or(10.0)).ok().filter(|limit| !limit.is_zero());
        let deadline = deadline.ok_or_else(|| Ending::usage("`timeout` must be a number of seconds above 0"))?;
        let limits = Limits::NONE.deadline(deadline).bounded_result(options.max_bytes.unwrap_or(65_536));
        let options = Options { search: options.search, ..Options::default() };
        let (task, link) = self.task(job, Wanted { cwd, options, script: None, handles: Some(Vec::new()) }).await?;
        Ok(self.follow(job, task.evaluate(&text, limits), link).await?.evaluation)
    }

    async fn doctor(&self, DoctorParams { cwd }: DoctorParams) -> Answered<Diagnosis> {
        require_directory(&cwd)?;
        Ok(Diagnosis::of(&cwd, Options::default(), &self.host).await)
    }

    async fn task(&self, job: &Started, Wanted { cwd, options, script, handles }: Wanted) -> Answered<(Task, Link)> {
        let handles = |method| handles.as_deref().unwrap_or(ALL_BUT_TURNS).contains(&method);
        let is_named = options.agent.is_some() || options.model.is_some() || options.base_url.is_some();
        let ways = [is_named, options.agent_command.is_some(), script.is_some(), handles(Handled::Turn)];
        if ways.into_iter().filter(|is_used| *is_used).count() > 1 {
            let ways = "`agent` with its `model` and `base_url`, `agent_command`, `agent_script`, or handling `turn`";
            return Err(Ending::Usage(format!("choose the agent in one way: {ways}")).into());
        }
        let mut policy = job.blocking(&self.quick_work, move || policy(cwd, options, script)).await?;
        let mut link = Link { sends_events: handles(Handled::Event), turns: None };
        if handles(Handled::Turn) {
            let (agent, turns) = ClientAgent::new(job.id.clone());
            policy = policy.agent(Arc::new(agent));
            link.turns = Some(turns);
        }
        let can_ask = CanAsk {
            reviews: handles(Handled::Review),
            questions: handles(Handled::Question),
            permissions: handles(Handled::Permission),
        };
        Ok((Task::new(&self.host, policy.token_cap(self.shared_cap.clone())).can_ask(can_ask), link))
    }

    /// Returns only once the step has been torn down.
    async fn follow<T>(&self, job: &Started, mut step: Step<'_, T>, link: Link) -> T {
        let canceller = step.canceller();
        // The step is torn down even while its next event waits for a client that does not read.
        let cancelling = async {
            job.cancel.cancelled().await;
            canceller.cancel();
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = cancelling => {}
            () = self.pass_on(&job.id, &mut step, link) => {}
        }
        Box::pin(step.outcome()).await
    }

    async fn pass_on<T>(&self, job: &Id, step: &mut Step<'_, T>, mut link: Link) {
        let mut open_requests = Vec::new();
        loop {
            let asking = tokio::select! {
                biased;
                update = step.next() => match update {
                    Some(Update::Event(event)) if link.sends_events => {
                        self.client.send(rpc::call(None, Call::Event(EventParams { job: job.clone(), event }))).await;
                        continue;
                    }
                    Some(Update::Question(question, responder)) => client::question(job.clone(), *question, responder),
                    Some(Update::Permission(request, responder)) => client::permission(job.clone(), request.title, responder),
                    Some(_) => continue,
                    None => return,
                },
                Some(turn) = async { link.turns.as_mut()?.recv().await } => turn,
            };
            open_requests.push(self.client.request(asking).await);
        }
    }
}

impl Started {
    fn response(&self, answered: Answered<impl Serialize>) -> String {
        rpc::response(&self.id, answered.map_err(RpcError::from))
    }

    /// Work that has begun is finished, even if the job is cancelled.
    async fn blocking<T: Send + 'static>(
        &self,
        places: &Semaphore,
        work: impl FnOnce() -> Result<T, Ending> + Send + 'static,
    ) -> Answered<T> {
        let _place = self.cancel.run_until_cancelled(places.acquire()).await.ok_or(Failure::Cancelled)?;
        Ok(blocking(work).await?)
    }
}

fn require_directory(cwd: &Path) -> Result<(), Ending> {
    match cwd.is_dir() {
        true => Ok(()),
        false => Err(Ending::Usage(format!("`cwd` is {}, and there is no such directory", cwd.display()))),
    }
}

fn policy(cwd: PathBuf, options: Options, script: Option<PathBuf>) -> Result<Policy, Ending> {
    require_directory(&cwd)?;
    let script = script.map(|path| cwd.join(path));
    input::policy(cwd, options, script.as_deref())
}

fn project(cwd: &Path, include: Option<Vec<PathBuf>>) -> Result<Project, Ending> {
    require_directory(cwd)?;
    Ok(Options { include, ..Options::default() }.project(cwd)?)
}

fn check(SourceParams { cwd, document, options }: SourceParams) -> Result<Report, Ending> {
    Ok(project(&cwd, options.include)?.check(options.name.as_deref().unwrap_or(DOCUMENT_NAME), &document))
}

fn preview(PreviewParams { cwd, document, options }: PreviewParams) -> Result<PreviewResult, Ending> {
    let project = project(&cwd, options.include)?;
    let mut document = Document::new(options.name.as_deref().unwrap_or(DOCUMENT_NAME), document);
    document.lock = options.lock;
    let (report, preview) = document.preview(&project, options.locked == Some(true))?;
    let patch = project.git_patch(&preview.changes);
    Ok(PreviewResult { report, preview, patch })
}

fn log(LogParams { cwd }: LogParams) -> Result<LogResult, Ending> {
    require_directory(&cwd)?;
    Ok(LogResult { runs: State::of_user()?.log(&cwd)? })
}

fn undo(UndoParams { cwd, options }: UndoParams) -> Result<UndoResult, Ending> {
    let UndoOptions { checkpoint, redo, force, dry_run } = options;
    let run =
        checkpoint.map(|run| run.ok_or_else(|| Ending::nothing_to_undo("`checkpoint` is null, so that run took none")));
    let run = run.transpose()?;
    let target =
        if redo == Some(true) { UndoTarget::LastUndo } else { run.map_or(UndoTarget::LastRun, UndoTarget::Run) };
    take_back(&cwd, target, run, RedoOptions { force, dry_run })
}

fn redo(RedoParams { cwd, options }: RedoParams) -> Result<UndoResult, Ending> {
    take_back(&cwd, UndoTarget::LastUndo, None, options)
}

/// A person sees what an undo is about to do. A program can say beforehand which run it `means`.
fn take_back(cwd: &Path, target: UndoTarget, means: Option<u64>, options: RedoOptions) -> Result<UndoResult, Ending> {
    require_directory(cwd)?;
    let force = options.force == Some(true);
    let undo = State::of_user()?.take_back(cwd, target)?.forced(force)?;
    if undo.is_redo() && means.is_some_and(|run| run != undo.checkpoint()) {
        return Err(Ending::nothing_to_undo("the latest undo took back another run than `checkpoint`"));
    }
    undo.require_changes()?;
    let result =
        UndoResult { checkpoint: undo.checkpoint(), changes: undo.changes(), head: undo.head(), limits: undo.limits() };
    if options.dry_run != Some(true) {
        undo.apply(force)?;
    }
    Ok(result)
}
