//! `<Plan>`: carries out the steps of the authorship state machine as effects.

use std::sync::Arc;

use super::{Builtin, Form, Prop, Ran, elicit};
use crate::check::Report;
use crate::effect::{Effect, Id, Scope, Speaker, Turn};
use crate::eval::{Call, Site, Stop};
use crate::event::{Detail, Event};
use crate::failure::{Failure, Fault};
use crate::generated::{Observation, Selection};
use crate::plan::{Authorship, Input, REQUEST_LIMITS, Step, Work, classify, require_prompt};
use crate::question::ActionKind;

pub static PLAN: Builtin = Builtin {
    name: "Plan",
    summary: "Has an agent write a Plan for its content, and yields the approved source without running it.",
    documentation: include_str!("plan.md"),
    forms: &[Form::paired(&[Prop::AS])],
    action: |_| Some((ActionKind::Prompt, "text")),
    run: |call| Box::pin(run(call)),
    ..Builtin::RESERVED
};

/// The Prompt's own reads are authorship too: once they are part of its text, the gate cannot tell where they came from.
async fn run(call: &Call<'_>) -> Ran {
    call.site.run.perform(Effect::Authoring(true)).await?;
    let planned = plan(call).await;
    call.site.run.perform(Effect::Authoring(false)).await?;
    planned
}

async fn plan(call: &Call<'_>) -> Ran {
    let prompt = Arc::<str>::from(call.content().await?);
    require_prompt(&prompt).map_err(|why| Stop::raise("blank-prompt", why))?;
    let run = call.site.run;
    let selection = run.settings.profile.as_ref().and_then(|profile| Selection::of(profile, &["read".into()]).ok());
    let planner = Planner { site: call.site, plan: run.new_id(), selection: selection.ok_or(Failure::MissingProfile)? };
    // Nothing may catch a failure of authorship, or the run would go on without its Plan.
    let approved = planner.author(prompt).await.map_err(|stop| match stop {
        Stop::Raised { message, .. } => Failure::Unanswered(message).into(),
        other => other,
    })?;
    Ok(Some((*approved).into()))
}

struct Planner<'a> {
    site: Site<'a>,
    plan: Id,
    selection: Selection,
}

impl Planner<'_> {
    async fn author(&self, prompt: Arc<str>) -> Result<Arc<str>, Stop> {
        let (run, plan) = (self.site.run, self.plan);
        run.perform(Effect::BeginPlan { plan, prompt: prompt.clone(), selection: self.selection.clone() }).await?;
        let (mut authorship, mut step) = {
            let vocabulary: Arc<Observation> = run.get(Effect::Syntax { names: None, selection: None }).await?;
            Authorship::begin(&prompt, vocabulary.text().unwrap_or_default(), &self.selection)
        };
        let approved = loop {
            let Step { phase, work } = step;
            if let Some(phase) = phase {
                run.perform(Effect::Report(Event::Phase(phase))).await?;
            }
            let input = match work {
                Work::Spend(budget) => Input::Spent(budget, run.get(Effect::Spend { plan, budget }).await?),
                Work::Turn(prompt) => self.turn(prompt).await?,
                Work::Explain(prompt) => Input::Explained(self.reply_to(prompt).await?),
                Work::Evaluate(request) => self.inform(request).await?,
                Work::Check(draft) => self.check(draft).await?,
                Work::Review(question) => Input::Answered(Box::pin(elicit::ask(self.site, *question)).await?),
                Work::End(ending) => break ending.map_err(Failure::NoPlan)?,
            };
            step = authorship.advance(input);
        };

        run.perform(Effect::EndConversation(plan)).await?;
        let report: Report = run.get(Effect::Check(approved.clone())).await?;
        run.perform(Effect::EndPlan(plan)).await?;
        if report.passed() { Ok(approved) } else { Err(Failure::Document(report.diagnostics).into()) }
    }

    async fn reply_to(&self, prompt: String) -> Result<Arc<str>, Fault> {
        self.site.run.get(Effect::Turn(Turn { conversation: self.plan, speaker: Speaker::PlanWriter, prompt })).await
    }

    async fn turn(&self, prompt: String) -> Result<Input, Stop> {
        let reply = self.reply_to(prompt).await?;
        Ok(self.site.run.workers.sized(reply.len(), move || Input::Replied(classify(&reply), reply)).await?)
    }

    async fn inform(&self, request: Arc<str>) -> Result<Input, Stop> {
        let scope = Scope {
            plan: Some(self.plan),
            text: request.clone(),
            selection: self.selection.clone(),
            limits: REQUEST_LIMITS,
            directory: self.site.directory.clone(),
        };
        let outcome = Fault::split(self.site.run.get(Effect::Scope(scope)).await)?;
        self.disclose(|| Detail::Request(request.clone(), outcome.clone())).await?;
        Ok(Input::Informed(request, outcome))
    }

    async fn check(&self, draft: Arc<str>) -> Result<Input, Stop> {
        self.disclose(|| Detail::Draft(draft.clone())).await?;
        let report: Report = self.site.run.get(Effect::Check(draft)).await?;
        self.disclose(|| Detail::Diagnostics(report.diagnostics.clone())).await?;
        Ok(Input::Checked(report))
    }

    /// An effect returns only once its record is committed, so whatever came from one may be shown.
    async fn disclose(&self, detail: impl FnOnce() -> Detail) -> Result<(), Fault> {
        if self.site.run.settings.verbose {
            self.site.run.perform(Effect::Report(Event::Detail(detail()))).await?;
        }
        Ok(())
    }
}
