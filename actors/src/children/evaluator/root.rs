//! The root of an invocation: prepares the job, opens its stores, and runs it behind the recorder.

use std::cell::RefCell;
use std::future::pending;
use std::sync::Arc;

use xmd_runtime::base::{EffectError, Failure, Workers, panicked};
use xmd_runtime::check::Program;
use xmd_runtime::eval::{self, Completion, Settings};
use xmd_runtime::history::{Entry, Gating, Journal, Recorder, RecorderOptions, Recording, Replay};
use xmd_runtime::protocol::{Event, Scope, Selection, World};

use super::root_world::{GuardedPlan, RootWorld};
use crate::children::{ControlMessage, GateOnly, JournalHandle, Recipients};
use crate::job::{
    Approvals, Events, Finished, HostResources, Job, KeepApproval, Prepared, RunLog, Sandboxing, Task, WantedServices,
    Workspace,
};

/// How the root ended, and the record that closes it once teardown has succeeded.
pub type Closing = (Result<Finished, Failure>, Option<Box<Entry>>);

pub struct Root {
    pub recipients: Recipients,
    pub journal: Option<JournalHandle>,
    pub events: Events,
    pub resources: Arc<HostResources>,
    pub workers: Workers,
    pub log: Option<Arc<RunLog>>,
    pub sandboxing: Option<Arc<Sandboxing>>,
}

/// A job that has passed its check, and whose stores are open.
struct Ready<'a> {
    prepared: Prepared,
    settings: Settings,
    world: RootWorld<'a>,
    options: RecorderOptions,
    replay: Replay,
}

impl Root {
    pub async fn run(self, job: Box<Job>) -> Closing {
        self.try_run(job).await.unwrap_or_else(|failure| (Err(failure), None))
    }

    async fn try_run(&self, job: Box<Job>) -> Result<Closing, Failure> {
        // In a box, so that the room for getting ready is not held for the whole invocation.
        let Ready { prepared, settings, world, options, replay } = Box::pin(self.get_ready(job)).await?;
        let gate = GateOnly(&self.workers);
        let journal = self.journal.as_ref().map_or(&gate as &dyn Journal, |journal| journal);
        let recorder = Recorder::new(&world, journal, &self.workers, options, replay);
        let finished = self.evaluate(prepared, &settings, &recorder, &world).await;
        let closing = Box::pin(recorder.closing(&finished)).await?.map(Box::new);
        let output = world.approved.as_ref().map(RefCell::take).unwrap_or_default();
        if let Some(approvals) = world.approvals.clone().filter(|it| finished.is_ok() && it.lacks_record()) {
            let (workspace, plan) = (world.workspace.clone(), output.clone());
            self.look_up(move || approvals.recall(workspace.path(&None), &plan)).await?;
        }
        Ok((finished.map(|finished| Finished { output, ..finished }), closing))
    }

    async fn get_ready(&self, job: Box<Job>) -> Result<Ready<'_>, Failure> {
        self.sandboxing.iter().try_for_each(|sandboxing| sandboxing.require_fit(&job))?;
        let Job { task, mut project, mut settings, target, props, files, questions, stores, wanted, .. } = *job;
        let WantedServices { mut approvals, session, check, briefs, briefing_ticket, .. } = wanted;
        if let Some(session) = &session {
            approvals.state = Some(session.state().clone());
            approvals.keeping = KeepApproval::Always;
        }
        project.privacy.state_directories.extend(approvals.state.iter().map(|state| state.path().to_owned()));
        let recording = match (&stores.history, &stores.journal) {
            (Some(_), _) => Recording::History,
            (None, Some(_)) => Recording::Journal,
            (None, None) => Recording::Off,
        };
        // A host evaluates generated text in order to tell a model the result, just as `<Plan>` does.
        let is_disclosed = recording != Recording::Off || matches!(task, Task::Evaluate { .. });
        let gating = if is_disclosed && !stores.ungated { Gating::Everything } else { Gating::AuthorshipOnly };
        let (lanes, log) = (self.resources.lanes.clone(), self.log.clone());
        // With a history, a run may stop at a question on purpose, and be continued with its answer.
        let must_answer = (recording != Recording::History).then(|| questions.clone());
        let prepare = move || -> Result<_, Failure> {
            let mut workspace = Workspace::find(project, files, lanes)?;
            log.iter().for_each(|log| log.locate(workspace.private_files(&None)));
            workspace.log = log;
            let prepared = Prepared::new(task, target, props, &workspace)?;
            must_answer.map_or(Ok(()), |questions| prepared.require_answers(questions.as_deref()))?;
            let identities = (recording != Recording::Off).then(|| prepared.identities(&workspace));
            Ok((workspace, prepared, identities))
        };
        let (mut workspace, prepared, identities) = self.look_up(prepare).await??;
        let guard = match &prepared {
            Prepared::Document { program, is_plan: false, .. } => {
                self.guard(&approvals, program, &workspace, stores.force).await?
            }
            _ => None,
        };
        if let Some(sandboxing) = &self.sandboxing {
            self.confine(sandboxing, &prepared, &mut workspace).await?;
            settings.notes = Some(sandboxing.with_notes(settings.notes.as_deref()).into());
        }
        let workspace = Arc::new(workspace);
        self.recipients.control.do_send(ControlMessage::Located(workspace.clone()));
        let replay = match self.journal.as_ref().zip(identities) {
            Some((journal, identities)) => journal.open(identities, settings.profile.clone()).await?,
            None => Replay::default(),
        };
        if !replay.is_over() {
            settings.profile.clone_from(&replay.profile);
            self.events.send(Event::Replaying).await;
        }

        let is_plan = matches!(prepared, Prepared::Document { is_plan: true, .. } | Prepared::Review { .. });
        let world = RootWorld {
            root: self,
            workspace,
            questions,
            approved: is_plan.then(RefCell::default),
            profile: settings.profile.clone(),
            last_checked: None.into(),
            last_usage: None.into(),
            approvals: (is_plan && approvals.wants_record()).then(|| Box::new(approvals)),
            task: session.map(|session| session.prompt.task().to_owned()),
            guard: guard.into(),
            check: check.into(),
            briefs,
            briefing_ticket: briefing_ticket.into(),
        };
        let changes_files = matches!(&prepared, Prepared::Document { program, .. } if program.changes_files);
        let options = RecorderOptions { recording, gating, changes_files, force: stores.force };
        Ok(Ready { prepared, settings, world, options, replay })
    }

    async fn confine(
        &self,
        sandboxing: &Arc<Sandboxing>,
        prepared: &Prepared,
        workspace: &mut Workspace,
    ) -> Result<(), Failure> {
        if let Prepared::Document { program, is_plan: false, .. } = prepared {
            let (sandboxing, program) = (sandboxing.clone(), program.clone());
            let refused = self.look_up(move || sandboxing.check(&program)).await?;
            if !refused.is_empty() {
                return Err(Failure::Document(refused));
            }
        }
        let starts_processes = matches!(prepared, Prepared::Document { program, .. } if program.starts_processes);
        sandboxing.confine(workspace, starts_processes).await
    }

    /// Finds what a run is held to, and tells its log which task that was approved for.
    async fn guard(
        &self,
        approvals: &Approvals,
        program: &Arc<Program>,
        workspace: &Workspace,
        force: bool,
    ) -> Result<Option<Box<GuardedPlan>>, Failure> {
        let is_in_state = approvals.state.is_some() && (program.changes_files || self.log.is_some());
        if !is_in_state && !approvals.is_locked && approvals.own.is_none() && approvals.lock.is_none() {
            return Ok(None);
        }
        let (approvals, program) = (approvals.clone(), program.clone());
        let directory = workspace.path(&None).to_owned();
        let find = move || approvals.guard(&program, &directory, force).map(|guard| (guard, program));
        let (guard, program) = self.look_up(find).await?.map_err(Failure::Document)?;
        if let (Some(log), Some(task)) = (&self.log, &guard.task) {
            log.task.get_or_init(|| task.clone());
        }
        Ok(guard.is_set().then(|| Box::new((guard, program))))
    }

    async fn evaluate(
        &self,
        prepared: Prepared,
        settings: &Settings,
        world: &dyn World,
        live: &RootWorld<'_>,
    ) -> Result<Finished, Failure> {
        match prepared {
            Prepared::Document { program, props, .. } => {
                for warning in &program.diagnostics {
                    self.events.send(Event::Warning(Box::new(warning.clone()))).await;
                }
                eval::run(&program, props, settings, world, live, &self.workers)
                    .await
                    .map(|Completion { value, replans }| Finished { value, replans, ..Finished::default() })
            }
            Prepared::Review { name, text } => {
                let approved = Box::pin(live.review_saved(&name, text)).await?;
                world.report(Event::Output(approved)).await;
                Ok(Finished::default())
            }
            Prepared::Generated { text, allow, limits } => {
                let profile = settings.profile.as_ref().ok_or(Failure::MissingProfile)?;
                let selection = Selection::of(profile, &allow).map_err(Failure::Usage)?;
                let scope = Scope { plan: None, text, selection, limits, directory: None };
                let evaluation = world.scope(scope).await.map_err(EffectError::into_failure)?;
                Ok(Finished { evaluation: Some(evaluation), ..Finished::default() })
            }
        }
    }

    /// Does work that reads the project's components. Only a few do so at once, which bounds threads and descriptors.
    pub(super) async fn look_up<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        // The hold comes back with the result, so that teardown also waits for an unwanted one to be dropped.
        let hold = self.workers.hold();
        let done = self.resources.lookups.run(pending(), move || (work(), hold)).await;
        done.map(|(result, _hold)| result).map_err(|_| panicked("a worker"))
    }
}
