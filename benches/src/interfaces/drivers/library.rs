//! A Rust program with a `Task`.

use std::fs;
use std::path::Path;
use std::time::Instant;

use xmd_actors::agents::Script;
use xmd_actors::questions::Decision;
use xmd_actors::state::{State, UndoTarget};
use xmd_actors::workflow::{self, Document, KeepSession, Policy, Task, Update};
use xmd_actors::{Event, Host};

use super::programs::Outcome;
use crate::interfaces::scenario::{Objection, Round, Scenario, Step};
use crate::{Result, usage};

const SHOWN_BYTES: usize = 1000;

/// Takes the steps of the scenario in `file`, in the working directory.
pub async fn through_library(file: &Path) -> Result<Outcome> {
    let Scenario { steps, options, .. } = serde_json::from_str(&fs::read_to_string(file)?)?;
    let script = Script::new(steps.iter().flat_map(Step::replies));
    let start_up = usage::own_cpu()?;
    let started = Instant::now();

    let host = Host::new()?;
    let policy = Policy::resolve(std::env::current_dir()?, options)?.script(script);
    let mut program = Program { task: Task::new(&host, policy).keep_conversation(true), shown: String::new() };
    for step in &steps {
        program.take(step).await?;
    }
    program.task.close().await?;
    host.shutdown().await;

    let seconds = started.elapsed().as_secs_f64();
    let end = program.shown.floor_char_boundary(program.shown.len().saturating_sub(SHOWN_BYTES));
    Ok(Outcome { seconds, start_up, shown: program.shown.split_off(end) })
}

struct Program {
    task: Task,
    shown: String,
}

impl Program {
    async fn take(&mut self, step: &Step) -> Result {
        match step {
            Step::Plan(round) => self.plan_and_run(round).await?,
            Step::Ask(round) => {
                self.task.keep_session(KeepSession::Named(round.session.clone()));
                let planned = self.task.ask(&round.prompt).await?.outcome().await;
                planned.outcome?;
                self.shown.extend(planned.answer);
            }
            Step::Run { path } => {
                self.task.open(Document::new(path, fs::read_to_string(path)?));
                follow(self.task.run().await?, &[], &mut self.shown).await.outcome?;
            }
            Step::Undo => drop(self.task.take_back(UndoTarget::LastRun).await?.apply(false)?),
            Step::Redo => drop(self.task.take_back(UndoTarget::LastUndo).await?.apply(false)?),
            Step::Log => self.shown.extend(self.task.log().await?.into_iter().filter_map(|run| run.task)),
            Step::Sessions => self.shown.extend(State::of_user()?.sessions(".")?.iter().map(|it| it.prompt.task())),
        }
        Ok(())
    }

    async fn plan_and_run(&mut self, round: &Round) -> Result {
        let Self { task, shown } = self;
        let session = KeepSession::Named(round.session.clone());
        task.keep_session(session.clone());
        let mut planning =
            if round.follows_up { task.follow_up(&round.prompt).await? } else { task.plan(&round.prompt).await? };
        loop {
            let planned = follow(planning, &round.objections, shown).await;
            planned.outcome?;
            if planned.rehearses {
                follow(task.rehearse().await?, &[], shown).await.outcome?;
            }
            let ran = follow(task.run().await?, &[], shown).await;
            if !ran.replans() {
                return Ok(ran.outcome.map(drop)?);
            }
            task.keep_session(session.clone());
            planning = task.go_on().await?;
        }
    }
}

async fn follow<T>(mut step: workflow::Step<'_, T>, objections: &[Objection], shown: &mut String) -> T {
    let mut decisions = objections.iter().map(|objection| objection.decision.clone());
    while let Some(update) = step.next().await {
        match update {
            Update::Event(Event::Output(text)) => *shown += &text,
            Update::Question(_, responder) => responder.answer(decisions.next().unwrap_or(Decision::Approve)),
            _ => {}
        }
    }
    step.outcome().await
}
