//! The world of the root document: sends each effect to the actor that serves it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, Refusal, json};
use xmd_runtime::catalog::{Vocabulary, WithoutHidden};
use xmd_runtime::check::{Outline, Program, preview, preview_until, without_secrets};
use xmd_runtime::eval::LazyVocabulary;
use xmd_runtime::files::Lookups;
use xmd_runtime::plan::{REQUEST_DEADLINE, slips};
use xmd_runtime::protocol::{
    AgentEffects, Answer, AskEffects, Budget, Command, CommandMode, CommandOutput, ControlEffects, Decision, Directory,
    EffectResult, Evaluation, Event, Fetch, Id, InspectRequest, LiveWorld, Observation, Preview, ProcessEffects,
    Profile, Question, Read, ReadEffects, ReadRequest, Report, Response, Review, Scope, Speaker, StepKind,
    SyntaxRequest, Turn, Usage, WriteEffects, WriteRequest,
};
use xmd_runtime::syntax::{Document, Source};

use super::Root;
use super::request::document;
use crate::adapters::state::{Session, State};
use crate::children::{ControlMessage, ProcessMessage, ReadMessage, TurnMessage, WriteMessage, ask};
use crate::job::Workspace;
use crate::ports::Questions;

/// What the preview of a draft reads in all. It is recorded twice over, as it was and as it will be.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

pub(super) struct RootWorld<'a> {
    pub root: &'a Root,
    pub workspace: Arc<Workspace>,
    pub questions: Option<Arc<dyn Questions>>,
    /// Set for a plan, whose output is held back because a failed teardown wins over an approval.
    pub approved: Option<RefCell<String>>,
    pub profile: Option<Arc<Profile>>,
    /// Kept from the check of a draft for its preview, which would otherwise parse it again.
    pub last_checked: Cell<Option<(Arc<str>, Outline)>>,
    pub last_usage: Cell<Option<Usage>>,
    pub approvals: Option<Approvals>,
}

/// Where the approval of a draft is noted.
#[derive(Clone)]
pub(super) enum Approvals {
    Session(Box<Session>),
    State(State),
}

impl LiveWorld for RootWorld<'_> {
    fn last_usage(&self) -> Option<Usage> {
        self.last_usage.get()
    }
}

impl RootWorld<'_> {
    /// Announces a step other than a write, once the checkpoint is ready for what it may change.
    async fn begin_step(&self, kind: StepKind, subject: &str) -> Result<(), Failure> {
        let Some(log) = &self.workspace.log else { return Ok(()) };
        if kind != StepKind::Fetch {
            log.protect(self.workspace.path(&None), None).await?;
        }
        log.begin(kind, subject).await;
        Ok(())
    }

    async fn end_step<T>(&self, outcome: EffectResult<T>) -> EffectResult<T> {
        if let Some(log) = &self.workspace.log {
            log.end_step(outcome.is_ok(), None).await;
        }
        outcome
    }

    async fn prompt_step(&self, turn: Turn) -> EffectResult<(Arc<str>, Option<Usage>)> {
        self.begin_step(StepKind::Prompt, &turn.prompt).await?;
        self.end_step(ask(&self.root.recipients.turn, |reply| TurnMessage(turn, reply)).await).await
    }

    /// Comes before the approval's record, so that no Plan can be delivered without it.
    async fn note_approval(&self, approvals: Approvals, review: Review) -> Result<(), Failure> {
        let workspace = self.workspace.clone();
        let note = move || match approvals {
            Approvals::Session(session) => session.note_approval(&review),
            Approvals::State(state) => state.keep_approval(workspace.path(&None), &review, None),
        };
        if let Err(error) = self.root.look_up(note).await? {
            let notice = format!("a later run will not know which files this Plan was approved with: {error}");
            self.root.events.send(Event::Notice(notice)).await;
        }
        Ok(())
    }

    async fn check_draft(&self, draft: Arc<str>) -> Result<(Report, Outline), Failure> {
        let (workspace, profile) = (self.workspace.clone(), self.profile.clone());
        let sandboxing = self.root.sandboxing.clone();
        let check = move || {
            let program = Program::check(
                Document::parse(Source::new("plan.md", draft.to_string())),
                &WithoutHidden(&workspace.library()),
            );
            let mut report = program.report(profile.as_deref());
            report.diagnostics.extend(slips(&program));
            report.diagnostics.extend(sandboxing.iter().flat_map(|sandboxing| sandboxing.check(&program)));
            (report, Outline::of(&program, profile.as_deref(), None, None))
        };
        self.root.look_up(check).await
    }
}

#[async_trait(?Send)]
impl LazyVocabulary for RootWorld<'_> {
    async fn get(&self) -> Result<Arc<Vocabulary>, Failure> {
        if let Some(vocabulary) = self.workspace.vocabulary.get() {
            return Ok(vocabulary.clone());
        }
        let workspace = self.workspace.clone();
        self.root.look_up(move || workspace.load_vocabulary()).await
    }
}

#[async_trait(?Send)]
impl ReadEffects for RootWorld<'_> {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>> {
        if let (Some(log), Read::File { path, .. }) = (&self.workspace.log, &request.read) {
            log.note_read(path.as_str());
        }
        ask(&self.root.recipients.read, |reply| ReadMessage::Read(request, reply)).await
    }

    async fn inspect(&self, request: InspectRequest) -> EffectResult<Lookups> {
        ask(&self.root.recipients.read, |reply| ReadMessage::Inspect(request, reply)).await
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        document(&LazyVocabulary::get(self).await?, &request)
    }
}

#[async_trait(?Send)]
impl WriteEffects for RootWorld<'_> {
    async fn write(&self, request: WriteRequest) -> EffectResult<()> {
        ask(&self.root.recipients.write, |reply| WriteMessage(request, reply)).await
    }
}

#[async_trait(?Send)]
impl ProcessEffects for RootWorld<'_> {
    async fn start(&self, command: Box<Command>) -> EffectResult<()> {
        let is_daemon = command.mode == CommandMode::Daemon;
        self.begin_step(if is_daemon { StepKind::Daemon } else { StepKind::Command }, &command.code).await?;
        let started = ask(&self.root.recipients.process, |reply| ProcessMessage::Start(command, reply)).await;
        if is_daemon || started.is_err() { self.end_step(started).await } else { started }
    }

    async fn next_output(&self, command: Id) -> EffectResult<CommandOutput> {
        let output = ask(&self.root.recipients.process, |reply| ProcessMessage::NextOutput(command, reply)).await;
        if let Some(log) = &self.workspace.log {
            match &output {
                Ok(CommandOutput::Stdout(text) | CommandOutput::Stderr(text)) => log.note_output(text),
                Ok(CommandOutput::Exit(status)) => log.end_step(true, Some(*status)).await,
                Err(_) => log.end_step(false, None).await,
            }
        }
        output
    }

    async fn temp_dir(&self, directory: Id) -> EffectResult<Arc<str>> {
        ask(&self.root.recipients.process, |reply| ProcessMessage::TempDir(directory, reply)).await
    }

    async fn release(&self, held: Id) -> EffectResult<()> {
        ask(&self.root.recipients.process, |reply| ProcessMessage::Release(held, reply)).await
    }

    async fn fetch(&self, request: Fetch) -> EffectResult<Response> {
        self.begin_step(StepKind::Fetch, &request.url).await?;
        self.end_step(ask(&self.root.recipients.process, |reply| ProcessMessage::Fetch(request, reply)).await).await
    }
}

#[async_trait(?Send)]
impl AgentEffects for RootWorld<'_> {
    async fn turn(&self, turn: Turn) -> EffectResult<Arc<str>> {
        let (reply, usage) = match turn.speaker {
            Speaker::Worker { .. } => Box::pin(self.prompt_step(turn)).await?,
            Speaker::PlanWriter => ask(&self.root.recipients.turn, |reply| TurnMessage(turn, reply)).await?,
        };
        self.last_usage.set(usage);
        Ok(reply)
    }

    async fn end_conversation(&self, conversation: Id) -> Result<(), Failure> {
        ask(&self.root.recipients.control, |reply| ControlMessage::EndConversation(conversation, reply)).await
    }
}

#[async_trait(?Send)]
impl AskEffects for RootWorld<'_> {
    async fn ask(&self, question: Box<Question>, given: Option<Json>) -> EffectResult<Answer> {
        let answer = match (given, &self.questions) {
            (Some(given), _) => Answer::Value(given),
            (None, Some(questions)) => {
                questions.ask((*question).clone()).await.map_err(|why| Refusal::failed(why.to_string()))?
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
        let is_approval = answer.decision() == Some(Decision::Approve);
        let approval =
            self.approvals.clone().filter(|_| is_approval).and_then(|it| Some((it, question.review.clone()?)));
        let validate = move || match &answer {
            Answer::Value(value) => question.validate(value).map(|()| answer),
            _ if question.review.is_some() => Ok(answer),
            _ => Err("only a review can be answered with an edit".into()),
        };
        let validated = self.root.workers.sized(weight, validate).await?;
        let answer = validated.map_err(|why| Refusal::failed(format!("that answer is not allowed here: {why}")))?;
        if let Some((approvals, review)) = approval {
            self.note_approval(approvals, review).await?;
        }
        Ok(answer)
    }
}

#[async_trait(?Send)]
impl ControlEffects for RootWorld<'_> {
    async fn report(&self, event: Event) {
        match (event, &self.approved) {
            (Event::Output(text), Some(approved)) => approved.borrow_mut().push_str(&text),
            (Event::Phase(_), None) => {}
            (event, _) => self.root.events.send(event).await,
        }
    }

    fn reach_line(&self, line: usize) {
        self.workspace.log.iter().for_each(|log| log.reach_line(line));
    }

    async fn scope(&self, scope: Scope) -> EffectResult<Arc<Evaluation>> {
        // The Supervisor hands the vocabulary to the request, and may not block to load it.
        LazyVocabulary::get(self).await?;
        ask(&self.root.recipients.control, |reply| ControlMessage::Scope(scope, reply)).await
    }

    async fn check(&self, draft: Arc<str>) -> EffectResult<Report> {
        let (report, outline) = self.check_draft(draft.clone()).await?;
        self.last_checked.set(Some((draft, outline)));
        Ok(report)
    }

    async fn preview(&self, draft: Arc<str>, directory: &Directory) -> EffectResult<Preview> {
        let outline = match self.last_checked.take().filter(|(checked, _)| Arc::ptr_eq(checked, &draft)) {
            Some((_, outline)) => outline,
            // Its check was replayed.
            None => self.check_draft(draft).await?.1,
        };
        let mut request = InspectRequest::new(outline.paths(), MAX_COMPARED_BYTES);
        if request.paths.is_empty() {
            return Ok(preview(&outline, &Lookups::new()));
        }
        (request.access.generated, request.directory) = (true, directory.clone());
        let started = Instant::now();
        let lookups = ask(&self.root.recipients.control, |reply| ControlMessage::Compare(request, reply)).await?;
        let abandoned = CancellationToken::new();
        let _when_this_is_dropped = abandoned.clone().drop_guard();
        let is_late = move || abandoned.is_cancelled() || started.elapsed() > REQUEST_DEADLINE;
        Ok(self.root.workers.run(move || preview_until(&outline, &without_secrets(lookups), is_late)).await?)
    }

    async fn spend(&self, plan: Id, budget: Budget) -> Result<Option<u32>, Failure> {
        ask(&self.root.recipients.control, |reply| ControlMessage::Spend(plan, budget, reply)).await
    }

    async fn end_plan(&self, plan: Id) -> Result<(), Failure> {
        ask(&self.root.recipients.control, |reply| ControlMessage::EndPlan(plan, reply)).await
    }
}
