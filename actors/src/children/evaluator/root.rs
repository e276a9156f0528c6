//! The root of an invocation: prepares the job, opens its stores, and runs it behind the recorder.

use std::cell::RefCell;
use std::future::pending;
use std::sync::Arc;

use xmd_runtime::base::{EffectError, Failure, Workers, panicked};
use xmd_runtime::check::Program;
use xmd_runtime::eval::{self, LazyVocabulary, Settings};
use xmd_runtime::history::{Entry, Gating, Journal, Recorder, RecorderOptions, Recording, Replay};
use xmd_runtime::protocol::{Event, Scope, Selection, World};

use super::root_world::{Approvals, RootWorld};
use crate::adapters::state::State;
use crate::children::{ControlMessage, GateOnly, JournalHandle, Recipients};
use crate::job::{
    Events, Finished, HostResources, Job, Prepared, RunLog, Sandboxing, Task, WantedServices, Workspace,
    require_as_approved,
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

impl Root {
    pub async fn run(self, job: Box<Job>) -> Closing {
        self.try_run(job).await.unwrap_or_else(|failure| (Err(failure), None))
    }

    async fn try_run(&self, job: Box<Job>) -> Result<Closing, Failure> {
        self.sandboxing.iter().try_for_each(|sandboxing| sandboxing.require_fit(&job))?;
        // The braces free what is not taken, which would otherwise be held for the whole invocation.
        let Job { task, mut project, mut settings, target, props, files, questions, stores, wanted, .. } = *{ job };
        let WantedServices { approvals, session, .. } = { wanted };
        project.privacy.state_directories.extend(approvals.iter().map(|state| state.path().to_owned()));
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
        if let Some(sandboxing) = &self.sandboxing {
            Box::pin(self.confine(sandboxing, &prepared, &mut workspace)).await?;
            settings.notes = Some(sandboxing.with_notes(settings.notes.as_deref()).into());
        }
        let workspace = Arc::new(workspace);
        self.recipients.control.do_send(ControlMessage::Located(workspace.clone()));
        let replay = match self.journal.as_ref().zip(identities) {
            Some((journal, identities)) => journal.open(identities, settings.profile.clone()).await?,
            None => Replay::default(),
        };
        if !replay.is_over() {
            self.events.send(Event::Replaying).await;
        }
        if let (Prepared::Document { program, is_plan: false, .. }, Some(state)) = (&prepared, &approvals) {
            // A continued history has changed files itself.
            self.recall_approval(state.clone(), program, &workspace, replay.is_over() && !stores.force).await?;
        }

        let is_plan = matches!(prepared, Prepared::Document { is_plan: true, .. });
        let world = RootWorld {
            root: self,
            workspace,
            questions,
            approved: is_plan.then(RefCell::default),
            profile: settings.profile.clone(),
            last_checked: None.into(),
            last_usage: None.into(),
            approvals: match session {
                Some(session) => Some(Approvals::Session(Box::new(session))),
                None => approvals.filter(|_| is_plan).map(Approvals::State),
            },
        };
        let changes_files = matches!(&prepared, Prepared::Document { program, .. } if program.changes_files);
        let options = RecorderOptions { recording, gating, changes_files, force: stores.force };
        let gate = GateOnly(&self.workers);
        let journal = self.journal.as_ref().map_or(&gate as &dyn Journal, |journal| journal);
        let recorder = Recorder::new(&world, journal, &self.workers, options, replay);
        let finished = self.evaluate(prepared, &settings, &recorder, &world).await;
        let closing = Box::pin(recorder.closing(&finished)).await?.map(Box::new);
        let output = world.approved.as_ref().map(RefCell::take).unwrap_or_default();
        Ok((finished.map(|finished| Finished { output, ..finished }), closing))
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
        sandboxing.open(workspace.path(&None)).await?.into_iter().for_each(|sandbox| workspace.enter(sandbox));
        Ok(())
    }

    /// Learns the task of a Plan that was approved, and if it `compares`, holds the run to that approval's files.
    async fn recall_approval(
        &self,
        state: State,
        program: &Arc<Program>,
        workspace: &Arc<Workspace>,
        compares: bool,
    ) -> Result<(), Failure> {
        if !program.changes_files && self.log.is_none() {
            return Ok(());
        }
        let (program, workspace) = (program.clone(), workspace.clone());
        let recall = move || {
            let (source, directory) = (&program.document().source, workspace.path(&None));
            // A state directory that cannot be read must not keep every document from running.
            let Ok(Some(approval)) = state.approval(directory, &source.text) else { return Ok(()) };
            if let (Some(log), Some(task)) = (&workspace.log, &approval.task) {
                log.task.get_or_init(|| task.clone());
            }
            if compares { require_as_approved(&approval, source, &workspace.project, directory) } else { Ok(()) }
        };
        self.look_up(recall).await?
    }

    async fn evaluate(
        &self,
        prepared: Prepared,
        settings: &Settings,
        world: &dyn World,
        vocabulary: &dyn LazyVocabulary,
    ) -> Result<Finished, Failure> {
        match prepared {
            Prepared::Document { program, props, .. } => {
                for warning in &program.diagnostics {
                    self.events.send(Event::Warning(Box::new(warning.clone()))).await;
                }
                eval::run(&program, props, settings, world, vocabulary, &self.workers)
                    .await
                    .map(|value| Finished { value, ..Finished::default() })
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
