//! The world of the root document: sends each effect to the actor that serves it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, Refusal, json};
use xmd_runtime::catalog::{Vocabulary, WithoutHidden};
use xmd_runtime::check::{
    Approval, HiddenFiles, Outline, Program, outdated_reads, preview, preview_until, without_secrets,
};
use xmd_runtime::eval::LazyVocabulary;
use xmd_runtime::files::{AgentReads, FileEntry, Lookup, Lookups, Presence};
use xmd_runtime::plan::{REQUEST_DEADLINE, slips};
use xmd_runtime::protocol::{
    AgentEffects, Answer, AskEffects, Budget, CheckRequest, CheckResult, Command, CommandMode, CommandOutput,
    ControlEffects, Decision, Directory, EffectResult, Evaluation, Event, Fetch, Id, InspectRequest, ListEffects,
    ListRequest, LiveWorld, Observation, Preview, ProcessEffects, Profile, Question, Read, ReadEffects, ReadRequest,
    Report, Response, Review, Scope, Speaker, StepKind, SyntaxRequest, Turn, Usage, WriteEffects, WriteRequest,
};
use xmd_runtime::syntax::{Document, Source};

use super::Root;
use super::approval::{Approver, Checked, Compared};
use super::request::document;
use crate::adapters::briefing::Ticket;
use crate::children::{ControlMessage, ProcessMessage, ReadMessage, TurnMessage, WriteMessage, ask};
use crate::job::{Approvals, CheckCommand, Guard, Workspace};
use crate::ports::Questions;

/// What the preview of a draft reads in all. It is recorded twice over, as it was and as it will be.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

/// An approved Plan, and what its change is checked against.
pub(super) type GuardedPlan = (Guard, Arc<Program>);

pub(super) struct RootWorld<'a> {
    pub root: &'a Root,
    pub workspace: Arc<Workspace>,
    pub questions: Option<Arc<dyn Questions>>,
    /// Set for a plan, whose output is held back because a failed teardown wins over an approval.
    pub approved: Option<RefCell<String>>,
    pub profile: Option<Arc<Profile>>,
    pub last_checked: Cell<Option<Box<Checked>>>,
    pub last_usage: Cell<Option<Usage>>,
    /// Set for a plan whose approval is recorded.
    pub approvals: Option<Box<Approvals>>,
    /// What its session plans for.
    pub task: Option<String>,
    /// Set for the run of an approved Plan, until its first step.
    pub guard: Cell<Option<Box<GuardedPlan>>>,
    pub briefs: bool,
    pub briefing_ticket: Cell<Option<Ticket>>,
    pub check: RefCell<Option<Arc<CheckCommand>>>,
}

#[async_trait(?Send)]
impl LiveWorld for RootWorld<'_> {
    fn last_usage(&self) -> Option<Usage> {
        self.last_usage.get()
    }

    fn briefs(&self) -> bool {
        self.briefs
    }

    async fn has_check_command(&self) -> Result<bool, Failure> {
        self.settle_check_command().await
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

    pub(super) fn approver(&self) -> Approver<'_> {
        Approver { root: self.root, workspace: &self.workspace, files: self }
    }

    /// The answer to a review, and the record of what an approval would be of. Whatever changes in the files once the
    /// review is shown, the reviewer has not seen.
    async fn recorded_answer(
        &self,
        review: &Review,
        answering: impl Future<Output = EffectResult<Answer>>,
    ) -> EffectResult<(Approval, Answer)> {
        let checked = self.checked(&review.draft).await?;
        let has_all_files = checked.compared.as_ref().is_some_and(|it| it.lookups.values().all(is_known));
        let approver = self.approver();
        let recording = async { Ok(Box::pin(approver.record(*checked, review.preview.clone())).await?) };
        // With the files in memory, a large review need not wait for their digests.
        if has_all_files {
            tokio::try_join!(biased; recording, answering)
        } else {
            Ok((recording.await?, answering.await?))
        }
    }

    pub(super) async fn checked(&self, draft: &str) -> Result<Box<Checked>, Failure> {
        match self.last_checked.take().filter(|checked| *checked.draft == *draft) {
            Some(checked) => Ok(checked),
            // Its check was replayed.
            None => Ok(self.check_draft(draft.into()).await?.1),
        }
    }

    async fn check_draft(&self, draft: Arc<str>) -> Result<(Report, Box<Checked>), Failure> {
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
            let outline = Outline::of(&program, profile.as_deref(), None, None);
            (report, Box::new(Checked { draft, program, outline, compared: None }))
        };
        self.root.look_up(check).await
    }
}

fn is_known(lookup: &Lookup) -> bool {
    matches!(lookup, Lookup::Found(FileEntry { presence, .. }) if !matches!(presence, Presence::Unread(_)))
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
        if let (Some(log), Read::File { path, .. } | Read::Outline { path, .. }) = (&self.workspace.log, &request.read)
        {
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
impl ListEffects for RootWorld<'_> {
    async fn list(&self, request: ListRequest) -> EffectResult<Vec<String>> {
        ask(&self.root.recipients.read, |reply| ReadMessage::List(request, reply)).await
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

impl RootWorld<'_> {
    /// A dropped part becomes an edit here, so that a history holds the text and not a way to work it out.
    async fn answer_from(&self, questions: &dyn Questions, question: &Question) -> EffectResult<Answer> {
        let mut not_dropped = None;
        loop {
            let mut asked = question.clone();
            asked.review.iter_mut().for_each(|review| review.not_dropped = not_dropped.take());
            let answer = questions.ask(asked).await.map_err(|why| Refusal::failed(why.to_string()))?;
            let (Answer::Dropped(part), Some(review)) = (&answer, &question.review) else { return Ok(answer) };
            let (part, review) = (part.clone(), review.clone());
            match self.root.workers.run(move || review.without(&part)).await? {
                Ok(draft) => return Ok(Answer::Edited(draft)),
                Err(why) => not_dropped = Some(why.to_string()),
            }
        }
    }
}

#[async_trait(?Send)]
impl AskEffects for RootWorld<'_> {
    async fn ask(&self, question: Box<Question>, given: Option<Json>) -> EffectResult<Answer> {
        let answering = async {
            self.last_checked.take();
            match (given, &self.questions) {
                (Some(given), _) => Ok(Answer::Value(given)),
                (None, Some(questions)) => Box::pin(self.answer_from(&**questions, &question)).await,
                (None, None) => {
                    Err(Refusal::failed("there is nobody to ask: put the question inside `<Answers>`").into())
                }
            }
        };
        let to_record = question.review.as_ref().filter(|review| self.approvals.is_some() && review.can_approve());
        let (record, answer) = match to_record {
            Some(review) => {
                let (record, answer) = Box::pin(self.recorded_answer(review, answering)).await?;
                (Some(record), answer)
            }
            None => (None, answering.await?),
        };
        // An author's schema may be slow on a value of any size, but a review's is ours.
        let weight = match (&question.review, &answer) {
            (Some(_), Answer::Value(value)) => json::weight(value),
            _ => usize::MAX,
        };
        let is_approval = answer.decision() == Some(Decision::Approve);
        let validate = move || match &answer {
            Answer::Value(value) => question.validate(value).map(|()| answer),
            _ if question.review.is_some() => Ok(answer),
            _ => Err("only a review can be answered with an edit".into()),
        };
        let validated = self.root.workers.sized(weight, validate).await?;
        let answer = validated.map_err(|why| Refusal::failed(format!("that answer is not allowed here: {why}")))?;
        if let (Some(approvals), Some(record)) = (&self.approvals, record.filter(|_| is_approval)) {
            Box::pin(self.approver().keep(approvals, record, self.task.clone())).await?;
        }
        Ok(answer)
    }
}

#[async_trait(?Send)]
impl ControlEffects for RootWorld<'_> {
    async fn report(&self, event: Event) {
        if let (Some(log), Event::Output(text) | Event::Stderr(text)) = (&self.workspace.log, &event) {
            log.note_printed(text);
        }
        match (event, &self.approved) {
            (Event::Output(text), Some(approved)) => approved.borrow_mut().push_str(&text),
            (Event::Phase(_), None) => {}
            (event, _) => self.root.events.send(event).await,
        }
    }

    fn reach_line(&self, line: usize) {
        self.workspace.log.iter().for_each(|log| log.reach_line(line));
    }

    fn expect_changes(&self, paths: Vec<String>) {
        if let Some(log) = &self.workspace.log {
            log.expect_changes(paths);
        }
    }

    async fn scope(&self, scope: Scope) -> EffectResult<Arc<Evaluation>> {
        // The Supervisor hands the vocabulary to the request, and may not block to load it.
        LazyVocabulary::get(self).await?;
        ask(&self.root.recipients.control, |reply| ControlMessage::Scope(scope, reply)).await
    }

    async fn check(&self, draft: Arc<str>) -> EffectResult<Report> {
        let (report, checked) = self.check_draft(draft).await?;
        self.last_checked.set(Some(checked).filter(|_| report.passed()));
        Ok(report)
    }

    async fn preview(&self, draft: Arc<str>, reads: AgentReads, directory: &Directory) -> EffectResult<Preview> {
        let mut checked = self.checked(&draft).await?;
        Box::pin(checked.outline.expand(self, directory)).await?;
        let mut request = InspectRequest::new(checked.outline.named_paths(), MAX_COMPARED_BYTES);
        let paths = request.paths.len();
        if paths == 0 {
            let preview = preview(&checked.outline, &Lookups::new());
            self.last_checked.set(Some(checked));
            return Ok(preview);
        }
        (request.access.generated, request.directory) = (true, directory.clone());
        let started = Instant::now();
        let lookups = ask(&self.root.recipients.control, |reply| ControlMessage::Compare(request, reply)).await?;
        let abandoned = CancellationToken::new();
        let _when_this_is_dropped = abandoned.clone().drop_guard();
        let is_late = move || abandoned.is_cancelled() || started.elapsed() > REQUEST_DEADLINE;
        // A host's own provider has its own rules.
        let has_new_rules = !self.workspace.has_provider && checked.outline.changes_rules();
        let (exposures, mut checked, lookups) = match has_new_rules {
            true => Box::pin(self.exposures_under_new_rules(checked, lookups, directory, is_late.clone())).await?,
            false => (Vec::new(), checked, lookups),
        };
        let excludes = Box::pin(self.excludes_files(directory)).await?;
        let may_be_hidden = !self.workspace.project.privacy.readable.is_empty();
        let weight = checked.weight(&lookups);
        let compare = move || {
            let source = &checked.program.document().source;
            let outdated = outdated_reads(source, &checked.outline, &lookups, &reads);
            let exposures = match has_new_rules {
                true => exposures,
                false => HiddenFiles::moved_by(source, &checked.outline, &lookups).exposures(&lookups),
            };
            let lookups = without_secrets(lookups);
            let mut preview = preview_until(&checked.outline, &lookups, is_late);
            preview.conflicts.extend(outdated);
            preview.conflicts.extend(exposures);
            preview.conflicts.extend(checked.outline.changes_to_excludes(source, &excludes));
            if lookups.values().filter(|lookup| is_known(lookup)).count() == paths {
                checked.compared = Some(Compared { lookups, may_be_hidden });
            }
            (preview, checked)
        };
        let (preview, checked) = self.root.workers.sized(weight, compare).await?;
        self.last_checked.set(Some(checked));
        Ok(preview)
    }

    async fn briefing(&self, prompt: Arc<str>, directory: &Directory) -> EffectResult<Arc<str>> {
        self.make_briefing(prompt, directory).await
    }

    async fn run_check_command(&self, request: CheckRequest) -> EffectResult<Option<CheckResult>> {
        self.test(request).await
    }

    async fn require_approved_change(&self, own_changes: HashSet<String>) -> Result<(), Failure> {
        let Some((guard, program)) = self.guard.take().map(|held| *held) else { return Ok(()) };
        self.approver().require_approved_change(guard, program, own_changes).await
    }

    async fn spend(&self, plan: Id, budget: Budget) -> Result<Option<u32>, Failure> {
        ask(&self.root.recipients.control, |reply| ControlMessage::Spend(plan, budget, reply)).await
    }

    async fn end_plan(&self, plan: Id) -> Result<(), Failure> {
        ask(&self.root.recipients.control, |reply| ControlMessage::EndPlan(plan, reply)).await
    }
}
