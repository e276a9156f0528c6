//! Gives each effect its record. One that has none is simply done again by a replay.

use std::collections::HashSet;
use std::future::ready;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::{Recorder, Recording};
use crate::base::{EffectError, Failure, Refusal};
use crate::files::{AgentReads, Lookups};
use crate::history::format;
use crate::history::replay::Held;
use crate::protocol::{
    AgentEffects, Answer, AskEffects, Bookkeeping, Budget, CheckRequest, CheckResult, Command, CommandMode,
    CommandOutput, ControlEffects, Directory, EffectResult, Evaluation, Event, Fetch, Id, InspectRequest, Observation,
    Preview, ProcessEffects, Question, Read, ReadEffects, ReadRequest, Report, Response, Scope, Selection, Speaker,
    SyntaxRequest, Turn, Usage, Variation, World,
};

impl World for Recorder<'_> {}

/// The JSON reader stops at 127 levels, and a record puts two around its value.
const MAX_RECORDED_DEPTH: usize = 125;

#[async_trait(?Send)]
impl ReadEffects for Recorder<'_> {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>> {
        let directory = &request.directory;
        match &request.read {
            Read::File { path, lines, optional } => {
                let watched = self.options.changes_files.then(|| directory.clone());
                let (record, path, lines) =
                    (format::FileRead::of(path, lines.as_ref(), *optional, directory), path.clone(), lines.clone());
                let found = self.step(record, self.live.read(request)).await?;
                if let Some(directory) = watched {
                    self.note_read(&path, lines, &directory, &found).await?;
                }
                Ok(found)
            }
            Read::Outline { path, lines, optional } => {
                let record = format::FileOutline(format::FileRead::of(path, lines.as_ref(), *optional, directory));
                self.step(record, self.live.read(request)).await
            }
            Read::Glob { patterns, sizes } => {
                self.step(format::Glob::of(patterns, *sizes, directory), self.live.read(request)).await
            }
            Read::Git(query) => self.step(format::GitRead::of(query, directory), self.live.read(request)).await,
            Read::Grep(search) => self.step(format::Grep::of(search, directory), self.live.read(request)).await,
        }
    }

    async fn inspect(&self, request: InspectRequest) -> EffectResult<Lookups> {
        if self.is_replaying() {
            return Ok(Lookups::new());
        }
        self.take_over().await?;
        let directory = request.directory.clone();
        let lookups = self.live.inspect(request).await?;
        self.ledger.borrow_mut().originals.note_lookups(&directory, &lookups);
        Ok(lookups)
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        self.step(format::Syntax { names: request.names.clone() }, self.live.syntax(request)).await
    }
}

#[async_trait(?Send)]
impl ProcessEffects for Recorder<'_> {
    async fn start(&self, command: Box<Command>) -> EffectResult<()> {
        let (id, is_daemon) = (command.id, command.mode == CommandMode::Daemon);
        if self.is_idle() {
            self.ledger.borrow_mut().note_step();
            self.live.start(command).await?;
        } else {
            self.start_recorded(command).await?;
        }
        self.daemons.borrow_mut().extend(is_daemon.then_some(id));
        Ok(())
    }

    async fn next_output(&self, command: Id) -> EffectResult<CommandOutput> {
        if self.is_idle() { self.live.next_output(command).await } else { self.next_cleared_output(command).await }
    }

    async fn temp_dir(&self, directory: Id) -> EffectResult<Arc<str>> {
        let Some(replayed) = self.replayed(&format::TempDir {}).await? else {
            return self.perform(format::TempDir {}, self.live.temp_dir(directory)).await;
        };
        Ok(replayed.inspect(|_| self.replay.borrow_mut().hold(directory, Held::TempDir))?)
    }

    async fn release(&self, held: Id) -> EffectResult<()> {
        if self.daemons.borrow_mut().pop_if(|daemon| *daemon == held).is_some() {
            self.ledger.borrow_mut().note_step();
        }
        let is_gone_already = self.replay.borrow_mut().release(held);
        match self.replayed(&format::Release {}).await? {
            Some(replayed) => Ok(replayed?),
            None if is_gone_already => Ok(self.commit(format::Release {}, Ok(())).await?),
            None => self.perform(format::Release {}, self.live.release(held)).await,
        }
    }

    async fn fetch(&self, request: Fetch) -> EffectResult<Response> {
        self.step(format::Fetch::from(&request), self.live.fetch(request)).await
    }
}

#[async_trait(?Send)]
impl AgentEffects for Recorder<'_> {
    async fn turn(&self, mut turn: Turn) -> EffectResult<Arc<str>> {
        let request = format::AgentTurn::from(&turn);
        let has_tools = matches!(turn.speaker, Speaker::Worker { .. });
        let reply = match self.replayed(&request).await? {
            Some(Ok(reply)) => {
                self.replay.borrow_mut().remember_turn(&turn, &reply);
                self.replay_usage().await.map(|()| Ok(reply))?
            }
            Some(refused) => refused,
            None => {
                self.replay.borrow_mut().brief(&mut turn);
                let reply = EffectError::split(self.perform(request, self.live.turn(turn)).await)?;
                if reply.is_ok() {
                    self.record_usage().await?;
                }
                reply
            }
        };
        if has_tools {
            self.note_step().await?;
        }
        Ok(reply?)
    }

    async fn end_conversation(&self, conversation: Id) -> Result<(), Failure> {
        self.live.end_conversation(conversation).await
    }
}

impl Recorder<'_> {
    async fn record_usage(&self) -> Result<(), Failure> {
        match self.live.last_usage().filter(|_| self.options.recording == Recording::History) {
            Some(Usage { input_tokens, output_tokens }) => {
                self.commit(format::Usage {}, Ok(format::Tokens { input_tokens, output_tokens })).await
            }
            None => Ok(()),
        }
    }

    async fn replay_usage(&self) -> Result<(), Failure> {
        let tokens = self.replayed_if_next(&format::Usage {}).await?.and_then(Result::ok);
        self.live.report(Event::ReplayedTurn(tokens.map(|it| Usage::new(it.input_tokens, it.output_tokens)))).await;
        Ok(())
    }

    /// A record that could be written but not read would make the whole history corrupt.
    fn require_readable(&self, what: &str, value: &Json) -> Result<(), Refusal> {
        match self.options.recording == Recording::History && is_deeper_than(value, MAX_RECORDED_DEPTH) {
            true => Err(Refusal::failed(format!(
                "{what} is nested more than {MAX_RECORDED_DEPTH} deep, which a history cannot hold. Flatten it"
            ))),
            false => Ok(()),
        }
    }
}

fn is_deeper_than(value: &Json, depth: usize) -> bool {
    match value {
        Json::Array(items) => depth == 0 || items.iter().any(|item| is_deeper_than(item, depth - 1)),
        Json::Object(members) => depth == 0 || members.values().any(|member| is_deeper_than(member, depth - 1)),
        _ => false,
    }
}

#[async_trait(?Send)]
impl AskEffects for Recorder<'_> {
    async fn ask(&self, question: Box<Question>, given: Option<Json>) -> EffectResult<Answer> {
        self.require_readable("the schema", &question.schema)?;
        let request = format::Answer::from(&*question);
        let asked = async {
            let answer = self.paused(self.live.ask(question, given)).await?;
            if let Answer::Value(value) = &answer {
                self.require_readable("the answer", value)?;
            }
            Ok(answer)
        };
        self.step(request, Box::pin(asked)).await
    }
}

#[async_trait(?Send)]
impl ControlEffects for Recorder<'_> {
    async fn report(&self, event: Event) {
        self.live.report(event).await;
    }

    fn expect_changes(&self, paths: Vec<String>) {
        self.live.expect_changes(paths);
    }

    fn reach_line(&self, line: usize) {
        self.live.reach_line(line);
    }

    async fn scope(&self, scope: Scope) -> EffectResult<Arc<Evaluation>> {
        match scope.plan {
            Some(_) => self.step(format::PlanInformation::from(&scope), self.live.scope(scope)).await,
            None => self.step(format::Evaluation::from(&scope), self.live.scope(scope)).await,
        }
    }

    async fn check(&self, draft: Arc<str>) -> EffectResult<Report> {
        self.step(format::Check {}, self.live.check(draft)).await
    }

    async fn preview(&self, draft: Arc<str>, reads: AgentReads, directory: &Directory) -> EffectResult<Preview> {
        match self.replayed_if_next(&format::Preview {}).await? {
            Some(replayed) => Ok(replayed?),
            // The history is from before there were previews.
            None if self.is_replaying() => Ok(Preview::default()),
            None => self.perform(format::Preview {}, self.live.preview(draft, reads, directory)).await,
        }
    }

    async fn briefing(&self, prompt: Arc<str>, directory: &Directory) -> EffectResult<Arc<str>> {
        match self.replayed_if_next(&format::Briefing {}).await? {
            _ if !self.live.briefs() => Ok(Arc::default()),
            Some(replayed) => Ok(replayed?),
            // The conversation began without one.
            None if self.is_replaying() => Ok(Arc::default()),
            None => Box::pin(self.perform(format::Briefing {}, self.live.briefing(prompt, directory))).await,
        }
    }

    async fn run_check_command(&self, request: CheckRequest) -> EffectResult<Option<CheckResult>> {
        if let Some(replayed) = self.replayed_if_next(&format::CheckCommand {}).await? {
            return Ok(replayed?);
        }
        if self.is_replaying() || !self.live.has_check_command().await? {
            return Ok(None);
        }
        Box::pin(self.perform(format::CheckCommand {}, self.live.run_check_command(request))).await
    }

    async fn require_approved_change(&self, own_changes: HashSet<String>) -> Result<(), Failure> {
        self.live.require_approved_change(own_changes).await
    }

    /// A replay spends again, which is how the budgets come to stand where they stood.
    async fn spend(&self, plan: Id, budget: Budget) -> Result<Option<u32>, Failure> {
        self.live.spend(plan, budget).await
    }

    async fn end_plan(&self, plan: Id) -> Result<(), Failure> {
        self.live.end_plan(plan).await
    }
}

#[async_trait(?Send)]
impl Bookkeeping for Recorder<'_> {
    fn enter_authorship(&self) {
        self.authoring.update(|depth| depth + 1);
    }

    fn leave_authorship(&self) {
        self.authoring.update(|depth| depth.saturating_sub(1));
    }

    async fn note_plan(&self, prompt: Arc<str>, selection: &Selection) -> EffectResult<()> {
        self.step(format::PlanStarted { prompt, authority: selection.clone() }, ready(Ok(()))).await
    }

    async fn note_generated(&self, text: Arc<str>, selection: &Selection) -> EffectResult<()> {
        self.step(format::Generated { text, authority: selection.clone() }, ready(Ok(()))).await
    }

    fn is_replaying(&self) -> bool {
        !self.replay.borrow().is_over()
    }

    fn changed_files(&self) -> HashSet<String> {
        self.ledger.borrow().changed.clone()
    }

    fn is_answer_next(&self) -> bool {
        self.replay.borrow().is_next::<format::Answer>()
    }

    fn recall(&self, code: &str) -> Option<Variation> {
        self.replay.borrow().recall(code)
    }

    async fn note_variation(&self, code: &str, variation: Variation) -> EffectResult<()> {
        self.step(format::Script::of(code), ready(Ok(variation))).await.map(drop)
    }
}
