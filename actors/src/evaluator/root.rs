//! The root of an invocation: prepares the job, opens its stores, and runs it behind the recorder.

use std::cell::RefCell;
use std::future::pending;
use std::sync::Arc;

use actix::Addr;
use async_trait::async_trait;
use serde_json::Value as Json;
use xmd_runtime::effect::{Effect, Outcome, Scope, World};
use xmd_runtime::eval::{self, Settings};
use xmd_runtime::failure::Fault;
use xmd_runtime::generated::Selection;
use xmd_runtime::history::{Entry, Recorder, Recording, Replay};
use xmd_runtime::json;
use xmd_runtime::vocabulary::Vocabulary;
use xmd_runtime::workers::Workers;

use super::prepare::{Prepared, Workspace};
use super::request::syntax;
use crate::child::{panicked, perform};
use crate::events::Events;
use crate::host::Shared;
use crate::journal::JournalHandle;
use crate::questions::{Answer, Question, Questions};
use crate::supervisor::{Located, Supervisor};
use crate::{Event, Failure, Finished, Job, Refusal};

/// How the root ended, and the record that closes it once teardown has succeeded.
pub type Closing = (Result<Finished, Failure>, Option<Box<Entry>>);

pub struct Root {
    pub supervisor: Addr<Supervisor>,
    pub journal: JournalHandle,
    pub events: Events,
    pub shared: Arc<Shared>,
    pub workers: Workers,
}

impl Root {
    pub async fn run(self, job: Job) -> Closing {
        self.try_run(job).await.unwrap_or_else(|failure| (Err(failure), None))
    }

    async fn try_run(self, job: Job) -> Result<Closing, Failure> {
        let Job { task, project, settings, target, props, files, questions, stores, .. } = job;
        let recording = match (stores.journal.is_some() || stores.history.is_some(), stores.ungated) {
            (false, _) => Recording::Off,
            (true, false) => Recording::Gated,
            (true, true) => Recording::Ungated,
        };
        let lanes = self.shared.lanes.clone();
        let prepare = move || -> Result<_, Failure> {
            let workspace = Workspace::find(project, files, lanes)?;
            let prepared = Prepared::new(task, target, props, &workspace)?;
            let identities = (recording != Recording::Off).then(|| prepared.identities(&workspace));
            Ok((Arc::new(workspace), prepared, identities))
        };
        let (workspace, prepared, identities) = self.look_up(prepare).await??;
        self.supervisor.do_send(Located(workspace.clone()));
        let replay = match identities {
            Some(identities) => self.journal.open(identities, settings.profile.clone()).await?,
            None => Replay::default(),
        };
        if !replay.is_over() {
            self.events.send(Event::Replaying).await;
        }

        let is_plan = matches!(prepared, Prepared::Document { is_plan: true, .. });
        let world = RootWorld { root: &self, workspace, questions, approved: is_plan.then(RefCell::default) };
        let recorder = Recorder::new(&world, &self.journal, recording, replay);
        // A host evaluates generated text in order to tell a model the result, just as `<Plan>` does.
        if matches!(prepared, Prepared::Generated { .. }) && !stores.ungated {
            recorder.perform(Effect::Authoring(true)).await.map_err(Fault::into_failure)?;
        }
        let finished = self.evaluate(prepared, &settings, &recorder).await;
        let closing = recorder.closing(&finished).await?.map(Box::new);
        let output = world.approved.as_ref().map(RefCell::take).unwrap_or_default();
        Ok((finished.map(|finished| Finished { output, ..finished }), closing))
    }

    async fn evaluate(&self, prepared: Prepared, settings: &Settings, world: &dyn World) -> Result<Finished, Failure> {
        match prepared {
            Prepared::Document { program, props, .. } => {
                for warning in &program.diagnostics {
                    self.events.send(Event::Warning(Box::new(warning.clone()))).await;
                }
                eval::run(&program, props, settings, world, &self.workers).await.map(|()| Finished::default())
            }
            Prepared::Generated { text, allow, limits } => {
                let profile = settings.profile.as_ref().ok_or(Failure::MissingProfile)?;
                let selection = Selection::of(profile, &allow).map_err(Failure::Usage)?;
                let scope = Scope { plan: None, text, selection, limits, directory: None };
                let evaluation = world.get(Effect::Scope(scope)).await.map_err(Fault::into_failure)?;
                Ok(Finished { evaluation: Some(evaluation), ..Finished::default() })
            }
        }
    }

    /// Does work that reads the project's components. Only a few do so at once, which bounds threads and descriptors.
    async fn look_up<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
        // The hold comes back with the result, so that teardown also waits for an unwanted one to be dropped.
        let hold = self.workers.hold();
        let done = self.shared.lookups.run(pending(), move || (work(), hold)).await;
        done.map(|(result, _hold)| result).map_err(|_| panicked("a worker"))
    }
}

struct RootWorld<'a> {
    root: &'a Root,
    workspace: Arc<Workspace>,
    questions: Option<Arc<dyn Questions>>,
    /// Set for a plan, whose output is held back because a failed teardown wins over an approval.
    approved: Option<RefCell<String>>,
}

#[async_trait(?Send)]
impl World for RootWorld<'_> {
    async fn perform(&self, effect: Effect) -> Result<Outcome, Fault> {
        match effect {
            Effect::Report(event) => self.report(event).await,
            Effect::Admit { .. } | Effect::BeginPlan { .. } | Effect::Vary { .. } => {}
            Effect::Recall { .. } => return Ok(Outcome::Recalled(None)),
            Effect::Vocabulary => return Ok(Outcome::Vocabulary(self.vocabulary().await?)),
            Effect::Syntax { names, selection } => return syntax(&*self.vocabulary().await?, names, selection),
            Effect::Check(draft) => {
                let workspace = self.workspace.clone();
                return Ok(Outcome::Checked(
                    self.root.look_up(move || workspace.project.check("plan.md", &draft)).await?,
                ));
            }
            Effect::Ask { question, given } => {
                return Box::pin(self.ask(*question, given)).await.map(Outcome::Answered);
            }
            Effect::Scope(_) => {
                self.vocabulary().await?;
                return perform(&self.root.supervisor, effect).await;
            }
            effect => return perform(&self.root.supervisor, effect).await,
        }
        Ok(Outcome::DONE)
    }
}

impl RootWorld<'_> {
    async fn report(&self, event: Event) {
        match (event, &self.approved) {
            (Event::Output(text), Some(approved)) => approved.borrow_mut().push_str(&text),
            (Event::Phase(_), None) => {}
            (event, _) => self.root.events.send(event).await,
        }
    }

    async fn vocabulary(&self) -> Result<Arc<Vocabulary>, Failure> {
        if let Some(vocabulary) = self.workspace.vocabulary.get() {
            return Ok(vocabulary.clone());
        }
        let workspace = self.workspace.clone();
        self.root.look_up(move || workspace.load_vocabulary()).await
    }

    async fn ask(&self, question: Question, given: Option<Json>) -> Result<Answer, Fault> {
        let answer = match (given, &self.questions) {
            (Some(given), _) => Answer::Value(given),
            (None, Some(questions)) => {
                questions.ask(question.clone()).await.map_err(|why| Refusal::failed(why.to_string()))?
            }
            (None, None) => {
                return Err(Refusal::failed("there is nobody to ask: put the question inside `<Answers>`").into());
            }
        };
        // An author's schema may be slow on a value of any size, but a review's is ours.
        let weight = match (&question.review, &answer) {
            (Some(_), Answer::Value(value)) => json::weight(value),
            _ => usize::MAX,
        };
        let validate = move || match &answer {
            Answer::Value(value) => question.validate(value).map(|()| answer),
            _ if question.review.is_some() => Ok(answer),
            _ => Err("only a review can be answered with an edit".into()),
        };
        let validated = self.root.workers.sized(weight, validate).await?;
        Ok(validated.map_err(|why| Refusal::failed(format!("that answer is not allowed here: {why}")))?)
    }
}
