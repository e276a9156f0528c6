//! `<Plan>`: carries out the steps of the authorship state machine as effects.

use std::sync::Arc;

use super::{Ran, elicit};
use crate::base::{EffectError, Failure};
use crate::eval::{Call, RenderContext, Stop};
use crate::files::AgentReads;
use crate::plan::{Authorship, Briefing, Goal, Input, REQUEST_LIMITS, Step, Work, classify, require_prompt};
use crate::protocol::{
    CheckRequest, CheckResult, Detail, Event, Id, Preview, Scope, Selection, Speaker, SyntaxRequest, Turn, World,
};
use crate::secrets;

/// The Prompt's own reads are authorship too: once they are part of its text, the gate cannot tell where they came from.
pub async fn run(call: &Call<'_>) -> Ran {
    let world = call.context.run.world().await;
    world.enter_authorship();
    let planned = plan(call).await;
    world.leave_authorship();
    planned
}

async fn plan(call: &Call<'_>) -> Ran {
    let prompt = Arc::<str>::from(call.content().await?);
    require_prompt(&prompt).map_err(|why| Stop::raise("blank-prompt", why))?;
    let run = call.context.run;
    let selection = run.settings.profile.as_ref().and_then(|profile| Selection::of(profile, &["read".into()]).ok());
    let selection = selection.ok_or(Failure::MissingProfile)?;
    let planner = Planner { context: call.context, world: run.world().await, plan: run.new_id(), selection };
    // Nothing may catch a failure of authorship, or the run would go on without its Plan.
    let approved = planner.author(prompt).await.map_err(|stop| match stop {
        Stop::Raised { message, .. } => Failure::Unanswered(message).into(),
        other => other,
    })?;
    Ok(Some((*approved).into()))
}

struct Planner<'a> {
    context: RenderContext<'a>,
    world: &'a dyn World,
    plan: Id,
    selection: Selection,
}

impl Planner<'_> {
    async fn author(&self, prompt: Arc<str>) -> Result<Arc<str>, Stop> {
        let (world, plan) = (self.world, self.plan);
        world.note_plan(prompt.clone(), &self.selection).await?;
        let round = self.context.run.settings.round.as_ref();
        let mut follow_up;
        let (mut authorship, mut step) = {
            let project = world.briefing(prompt.clone(), self.context.directory).await?;
            let vocabulary = world.syntax(SyntaxRequest { names: None, selection: None, is_for_agent: true }).await?;
            let prompt = self.with_notes(&prompt)?;
            let briefing = Briefing { project, check: self.run_check_command(None).await? };
            follow_up = round.and_then(|round| round.follow_up(&briefing));
            Authorship::begin(&prompt, vocabulary.text().unwrap_or_default(), &briefing, &self.selection)
        };
        round.iter().for_each(|round| authorship.join_round(round));
        let approved = loop {
            let Step { phase, work } = step;
            if let Some(phase) = phase {
                world.report(Event::Phase(phase)).await;
            }
            let input = match work {
                Work::Spend(budget) => Input::Spent(budget, world.spend(plan, budget).await?),
                Work::Turn(prompt) => self.turn(prompt, follow_up.take()).await?,
                Work::Explain(prompt) => Input::Explained(self.reply_to(prompt, None).await?),
                Work::Evaluate(request) => self.inform(request).await?,
                Work::Check(draft, reads) => self.check(draft, reads).await?,
                Work::Test(number, draft) => {
                    let result = self.run_check_command(Some((number, draft))).await?;
                    Input::Tested { result, was_reviewed: world.is_answer_next() }
                }
                Work::Review(question) => Input::Answered(Box::pin(elicit::ask(self.context, *question)).await?),
                Work::End(ending) => break ending.map_err(Failure::NoPlan)?,
            };
            step = authorship.advance(input);
        };

        world.end_conversation(plan).await?;
        let report = world.check(approved.clone()).await?;
        world.end_plan(plan).await?;
        // An answer is never run, so what would be wrong in a Plan, such as a diff that is only shown, is fine in it.
        let is_answer = round.is_some_and(|round| round.goal == Goal::Answer);
        if report.passed() || is_answer { Ok(approved) } else { Err(Failure::Document(report.diagnostics).into()) }
    }

    /// Notes are wording, and so in no record. The gate has yet to see them.
    fn with_notes(&self, prompt: &str) -> Result<String, Failure> {
        let Some(notes) = &self.context.run.settings.notes else { return Ok(prompt.to_owned()) };
        match secrets::scan(notes, None).map_err(|failure| Failure::Unexpected(failure.to_string()))? {
            Some(hit) => {
                Err(Failure::Secret { rule: hit.rule.into(), place: "`notes` in the settings".into(), file: None })
            }
            None => Ok(format!("{prompt}\n\nThe project's notes for every Plan:\n\n{notes}")),
        }
    }

    async fn reply_to(&self, prompt: String, follow_up: Option<String>) -> Result<Arc<str>, EffectError> {
        self.world.turn(Turn { conversation: self.plan, speaker: Speaker::PlanWriter, prompt, follow_up }).await
    }

    async fn turn(&self, prompt: String, follow_up: Option<String>) -> Result<Input, Stop> {
        let reply = self.reply_to(prompt, follow_up).await?;
        Ok(self.context.run.workers.sized(reply.len(), move || Input::Replied(classify(&reply), reply)).await?)
    }

    async fn inform(&self, request: Arc<str>) -> Result<Input, Stop> {
        let scope = Scope {
            plan: Some(self.plan),
            text: request.clone(),
            selection: self.selection.clone(),
            limits: REQUEST_LIMITS,
            directory: self.context.directory.clone(),
        };
        let outcome = EffectError::split(self.world.scope(scope).await)?;
        self.disclose(|| Detail::Request(request.clone(), outcome.clone())).await;
        Ok(Input::Informed(request, outcome))
    }

    async fn check(&self, draft: Arc<str>, reads: AgentReads) -> Result<Input, Stop> {
        self.disclose(|| Detail::Draft(draft.clone())).await;
        let report = self.world.check(draft.clone()).await?;
        let changes_files = report.actions.iter().any(|action| action.kind.changes_files());
        let preview = match report.passed() && changes_files {
            true => self.world.preview(draft, reads, self.context.directory).await?,
            false => Preview::default(),
        };
        self.disclose(|| Detail::Diagnostics([&report.diagnostics[..], &preview.conflicts].concat())).await;
        Ok(Input::Checked { report, preview, was_reviewed: self.world.is_answer_next() })
    }

    async fn run_check_command(&self, draft: Option<(u32, Arc<str>)>) -> Result<Option<CheckResult>, EffectError> {
        let directory = self.context.directory.clone();
        self.world.run_check_command(CheckRequest { plan: self.plan, draft, directory }).await
    }

    /// An effect returns only once its record is committed, so whatever came from one may be shown.
    async fn disclose(&self, detail: impl FnOnce() -> Detail) {
        if self.context.run.settings.verbose {
            self.world.report(Event::Detail(detail())).await;
        }
    }
}
