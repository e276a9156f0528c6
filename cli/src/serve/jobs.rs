//! Does what each method asks for, and gives its response.

use std::sync::Arc;

use serde::Serialize;
use tokio::sync::Semaphore;
use xmd_actors::files::CancellationToken;
use xmd_actors::report::RunReport;
use xmd_actors::state::{FailedRun, State, Undo};
use xmd_actors::{Evaluation, Failure, Finished, Host, Invocation, Job, Rehearsal, Report, TokenCap};

use super::client::{Calls, Client, JobClient};
use super::methods::{
    Call, DoctorParams, EvaluateParams, EventParams, Handled, JobFailure, JobRequest, PlanParams, PlanResult,
    PreviewResult, RunParams, RunResult, SourceParams, UndoParams, UndoResult,
};
use super::options::UndoOptions;
use super::prepare::{self, DOCUMENT_NAME};
use super::rpc::{self, Id, RpcError};
use crate::args::AgentChoice;
use crate::commands::undo::require_changes;
use crate::doctor::Diagnosis;
use crate::ending::Ending;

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

struct Ended {
    outcome: Result<Finished, Failure>,
    report: Option<RunReport>,
    rehearsal: Option<Rehearsal>,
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
            JobRequest::Run(params) => job.response(Box::pin(self.run(&job, params)).await),
            JobRequest::Evaluate(params) => job.response(self.evaluate(&job, params).await),
            JobRequest::Check(params) => job.response(job.blocking(&self.slow_work, || check(params)).await),
            JobRequest::Preview(params) => job.response(job.blocking(&self.slow_work, || preview(params)).await),
            JobRequest::Undo(params) => job.response(job.blocking(&self.slow_work, || undo(params)).await),
            JobRequest::Doctor(params) => job.response(Box::pin(self.doctor(params)).await),
        };
        (job.id, response)
    }

    async fn plan(&self, job: &Started, mut params: PlanParams) -> Answered<PlanResult> {
        let client = JobClient::new(job.id.clone(), params.handles.take(), params.options.common.yes == Some(true));
        let Ended { outcome, .. } = self.invoke(job, client, |client| prepare::plan(params, client)).await?;
        Ok(PlanResult { plan: outcome?.output })
    }

    async fn run(&self, job: &Started, mut params: RunParams) -> Answered<RunResult> {
        let client = JobClient::new(job.id.clone(), params.handles.take(), params.options.common.yes == Some(true));
        let (task, document) = (params.options.task.clone(), params.document.clone());
        let Ended { outcome, report, rehearsal } =
            self.invoke(job, client, |client| prepare::run(params, client)).await?;
        let failure = match outcome {
            Ok(Finished { value, .. }) => {
                return Ok(RunResult { report: report.unwrap_or_default(), value, rehearsal });
            }
            Err(failure) => failure,
        };
        let fix_prompt = match (&failure, &rehearsal, &report) {
            (_, Some(rehearsal), _) => rehearsal.fix_prompt(None),
            (Failure::Document(_), None, Some(report)) => {
                Some(FailedRun::new(task, document, report.clone()).prompt(None))
            }
            _ => None,
        };
        Err(JobFailure { report, rehearsal, fix_prompt, ..failure.into() })
    }

    async fn evaluate(&self, job: &Started, params: EvaluateParams) -> Answered<Option<Arc<Evaluation>>> {
        let client = JobClient::new(job.id.clone(), Some(Vec::new()), false);
        let Ended { outcome, .. } = self.invoke(job, client, |_| prepare::evaluate(params)).await?;
        Ok(outcome?.evaluation)
    }

    async fn doctor(&self, DoctorParams { cwd }: DoctorParams) -> Answered<Diagnosis> {
        prepare::project(&cwd, None)?;
        Ok(Diagnosis::of(&cwd, AgentChoice::default().settings(&cwd), &self.host).await)
    }

    /// Returns only once the invocation has been torn down.
    async fn invoke(
        &self,
        job: &Started,
        (client, calls): (JobClient, Calls),
        prepare: impl FnOnce(JobClient) -> Result<Job, Ending> + Send + 'static,
    ) -> Answered<Ended> {
        let sends_events = client.handles(Handled::Event);
        let prepared = job.blocking(&self.quick_work, || prepare(client)).await?;
        let mut invocation = self.host.start(prepared.token_cap(self.shared_cap.clone()));
        let canceller = invocation.canceller();
        // The job is torn down even while its next event waits for a client that does not read.
        let cancelling = async {
            job.cancel.cancelled().await;
            canceller.cancel();
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = cancelling => {}
            () = self.follow(&job.id, &mut invocation, calls, sends_events) => {}
        }
        let (report, rehearsal) = (invocation.report().cloned(), invocation.rehearsal().cloned());
        Ok(Ended { outcome: invocation.outcome().await, report, rehearsal })
    }

    async fn follow(&self, job: &Id, invocation: &mut Invocation, mut calls: Calls, sends_events: bool) {
        let mut open_requests = Vec::new();
        loop {
            tokio::select! {
                biased;
                event = invocation.next_event() => match event {
                    Some(event) if sends_events => {
                        self.client.send(rpc::call(None, Call::Event(EventParams { job: job.clone(), event }))).await
                    }
                    Some(_) => {}
                    None => return,
                },
                Some(call) = calls.recv() => open_requests.push(self.client.request(call).await),
            }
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
        let done = tokio::task::spawn_blocking(work).await;
        Ok(done.map_err(|panic| Failure::Unexpected(panic.to_string()))??)
    }
}

fn check(SourceParams { cwd, document, options }: SourceParams) -> Result<Report, Ending> {
    Ok(prepare::project(&cwd, options.include)?.check(options.name.as_deref().unwrap_or(DOCUMENT_NAME), &document))
}

fn preview(SourceParams { cwd, document, options }: SourceParams) -> Result<PreviewResult, Ending> {
    let name = options.name.as_deref().unwrap_or(DOCUMENT_NAME);
    let (report, preview) = prepare::project(&cwd, options.include)?.preview(name, &document)?;
    let patch = preview.changes.iter().map(|change| change.git_patch("")).collect();
    Ok(PreviewResult { report, preview, patch })
}

fn undo(UndoParams { cwd, options }: UndoParams) -> Result<UndoResult, Ending> {
    prepare::project(&cwd, None)?;
    let undo = State::of_user()?.undo(&cwd)?;
    require_as_meant(&undo, &options).map_err(Ending::nothing_to_undo)?;
    require_changes(&undo)?;
    let result = UndoResult { changes: undo.changes(), limits: undo.limits() };
    if options.dry_run != Some(true) {
        undo.apply(options.force == Some(true))?;
    }
    Ok(result)
}

/// A person sees what an undo is about to do. A program has to say it beforehand.
fn require_as_meant(undo: &Undo, options: &UndoOptions) -> Result<(), &'static str> {
    match (options.checkpoint, undo.is_redo(), options.redo == Some(true)) {
        (Some(None), ..) => Err("`checkpoint` is null, so that run took none"),
        (Some(Some(number)), ..) if number != undo.checkpoint() => {
            Err("another run or undo has come since that checkpoint")
        }
        (_, true, false) => Err("the last run has been undone already. Set `redo` to make its changes again"),
        (_, false, true) => Err("`redo` is set, and the last change here was no undo"),
        _ => Ok(()),
    }
}
