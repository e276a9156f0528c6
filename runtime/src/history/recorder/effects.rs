//! Gives each effect its record. One that has none is simply done again by a replay.

use std::future::ready;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::Recorder;
use crate::base::Failure;
use crate::history::format;
use crate::history::replay::Held;
use crate::protocol::{
    AgentEffects, Answer, AskEffects, Bookkeeping, Budget, Change, ChangeEffects, ChangeRequest, Command,
    CommandOutput, ControlEffects, EffectResult, Evaluation, Event, Fetch, Id, Observation, ProcessEffects, Question,
    Read, ReadEffects, ReadRequest, Report, Response, Scope, Selection, SyntaxRequest, Turn, Variation,
};

#[async_trait(?Send)]
impl ReadEffects for Recorder<'_> {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>> {
        let directory = &request.directory;
        match &request.read {
            Read::File(path, lines) => {
                self.step(format::FileRead::of(path, lines.as_ref(), directory), self.live.read(request)).await
            }
            Read::Glob(patterns) => self.step(format::Glob::of(patterns, directory), self.live.read(request)).await,
            Read::Grep(search) => self.step(format::Grep::of(search, directory), self.live.read(request)).await,
        }
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        self.step(format::Syntax { names: request.names.clone() }, self.live.syntax(request)).await
    }
}

#[async_trait(?Send)]
impl ChangeEffects for Recorder<'_> {
    async fn change(&self, request: ChangeRequest) -> EffectResult<()> {
        let directory = &request.directory;
        match &request.change {
            _ if self.is_idle() => self.live.change(request).await,
            Change::Write(path, text) => {
                self.step(format::FileWrite::of(path, text, directory), self.live.change(request)).await
            }
            Change::Delete(path) => self.step(format::FileDelete::of(path, directory), self.live.change(request)).await,
        }
    }
}

#[async_trait(?Send)]
impl ProcessEffects for Recorder<'_> {
    async fn start(&self, command: Box<Command>) -> EffectResult<()> {
        if self.is_idle() { self.live.start(command).await } else { self.start_recorded(command).await }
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
        if let Some(replayed) = self.replayed(&request).await? {
            return Ok(replayed.inspect(|reply| self.replay.borrow_mut().remember_turn(&turn, reply))?);
        }
        self.replay.borrow_mut().brief(&mut turn);
        self.perform(request, self.live.turn(turn)).await
    }

    async fn end_conversation(&self, conversation: Id) -> Result<(), Failure> {
        self.live.end_conversation(conversation).await
    }
}

#[async_trait(?Send)]
impl AskEffects for Recorder<'_> {
    async fn ask(&self, question: Box<Question>, given: Option<Json>) -> EffectResult<Answer> {
        self.step(format::Answer::from(&*question), self.live.ask(question, given)).await
    }
}

#[async_trait(?Send)]
impl ControlEffects for Recorder<'_> {
    async fn report(&self, event: Event) {
        self.live.report(event).await;
    }

    async fn scope(&self, scope: Scope) -> EffectResult<Arc<Evaluation>> {
        let request = (&scope).into();
        match scope.plan {
            Some(_) => self.step(format::PlanInformation(request), self.live.scope(scope)).await,
            None => self.step(format::Evaluation(request), self.live.scope(scope)).await,
        }
    }

    async fn check(&self, draft: Arc<str>) -> EffectResult<Report> {
        self.step(format::Check {}, self.live.check(draft)).await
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

    fn recall(&self, code: &str) -> Option<Variation> {
        self.replay.borrow().recall(code)
    }

    async fn note_variation(&self, code: &str, variation: Variation) -> EffectResult<()> {
        self.step(format::Script::of(code), ready(Ok(variation))).await.map(drop)
    }
}
