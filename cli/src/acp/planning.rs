//! One round of the session's task: from a prompt, a run or interrupted planning to an approved Plan or an answer.

use std::path::Path;

use agent_client_protocol::v1::schema::ToolKind;
use xmd_actors::state;
use xmd_actors::workflow::{KeepSession, Options, Planned, TaskError};
use xmd_actors::{Failure, NoPlan};

use super::editor::tool_call;
use super::follow::Follower;
use super::review::{self, Approval};
use super::session::{Next, Session};
use super::{kept, markdown, prompt};
use crate::base::{Ending, blocking, delivery, words};

pub enum Subject {
    Task(String),
    /// A `<Replan />`, or whatever else the last round left unfinished.
    LeftOpen,
    Failure {
        note: Option<String>,
    },
    Unfinished {
        kept: Box<state::Session>,
        feedback: Option<String>,
    },
}

impl Session {
    pub async fn plan_task(&mut self, task: String, rehearses: bool) -> Result<(), Ending> {
        prompt::require_task(&task).map_err(Ending::Usage)?;
        let options = Options { rehearse: rehearses.then_some(true), ..Options::default() };
        self.take_steps(Next::Plan(Subject::Task(task), options.into())).await
    }

    pub async fn fix(&mut self, note: Option<String>) -> Result<(), Ending> {
        self.take_steps(Next::plan(Subject::Failure { note })).await
    }

    pub async fn continue_planning(&mut self, feedback: Option<String>) -> Result<(), Ending> {
        let subject = match self.kept_plannings().await?.pop().filter(|last| !last.is_closed) {
            Some(kept) => Subject::Unfinished { kept: Box::new(kept), feedback },
            None if self.work.task(Options::default(), &mut self.editor).await?.is_left_open() => Subject::LeftOpen,
            None => return Err(Ending::usage("no planning of this session is unfinished")),
        };
        self.take_steps(Next::plan(subject)).await
    }

    pub async fn plan(&mut self, subject: Subject, options: Options) -> Result<Option<Next>, Ending> {
        let directory = self.directory.clone();
        let id = self.editor.id.clone();
        let name = blocking(move || Ok(kept::next_name(&directory, &id))).await?;
        let task = self.work.task(options, &mut self.editor).await?;
        task.keep_session(KeepSession::IfPossible(Some(name)));
        let (step, feedback) = match subject {
            Subject::Task(prompt) => (task.follow_up(prompt).await?, None),
            Subject::LeftOpen => (task.go_on().await.map_err(with_way_on)?, None),
            Subject::Failure { note } => (task.fix(note.as_deref()).await?, None),
            Subject::Unfinished { kept, feedback } => (task.resume(*kept).await?, feedback),
        };

        let offered = [if step.rehearses() { Approval::Rehearse } else { Approval::Run }, Approval::Save];
        let mut follower = Follower::of_planning(&mut self.editor, &self.directory, &offered, feedback);
        let (planned, cut_short) = follower.follow(step, |planned| planned.outcome.is_ok()).await;
        match (&planned.outcome, follower.approval) {
            _ if let Some(answer) = &planned.answer => {
                self.editor.say(&markdown::answer(answer)).await;
                Ok(None)
            }
            (Ok(_), Some(Approval::Run)) => Ok(Some(Next::Run { force: false })),
            (Ok(_), Some(Approval::Rehearse)) => Ok(Some(Next::Rehearse)),
            // An approval that a history replayed was not given to this prompt, so it runs nothing either.
            (Ok(plan), _) => {
                self.say_saved(plan, &planned).await;
                Ok(None)
            }
            // The person has rejected the last draft, which is no failure.
            (Err(Failure::NoPlan(NoPlan::Stopped | NoPlan::CheckFailed { .. })), _) => Ok(None),
            _ if planned.ran_out_of_requests() && self.wants_another_round().await? => {
                Ok(Some(Next::plan(Subject::LeftOpen)))
            }
            (Err(failure), _) => {
                self.say_what_is_left(&planned).await;
                Err(Ending::of_step(failure.clone(), cut_short))
            }
        }
    }

    async fn wants_another_round(&mut self) -> Result<bool, Ending> {
        // An editor that allows every request would start rounds for ever.
        if self.editor.may_approve_unseen() {
            return Ok(false);
        }
        let call = tool_call(ToolKind::Other, words::ANOTHER_ROUND).content(vec![words::OUT_OF_REQUESTS.into()]);
        let id = call.tool_call_id.clone();
        let is_wanted = self.editor.choose(call, review::yes_or_no("Start another round", "Stop")).await?;
        self.editor.end_call(&id, is_wanted).await;
        Ok(is_wanted)
    }

    pub async fn save(&mut self, path: &str) -> Result<(), Ending> {
        self.work.task(Options::default(), &mut self.editor).await?.save(Path::new(path)).await?;
        self.editor.say(&format!("The Plan is saved as {}, with its lock beside it.", markdown::code(path))).await;
        Ok(())
    }

    async fn say_saved(&self, plan: &str, planned: &Planned) {
        let place = match &planned.session {
            Some(kept) => format!("At a terminal, `xmd sessions show {}` prints it.", kept.name),
            None => markdown::text(&delivery::rescue(plan, planned.lock.as_deref())),
        };
        self.editor.say(&format!("The Plan is saved, and nothing has run. `/run` runs it. {place}")).await;
    }

    async fn say_what_is_left(&self, planned: &Planned) {
        if let Some(draft) = &planned.approved {
            let saved = delivery::rescue(draft, planned.lock.as_deref());
            self.editor.say(&markdown::text(&format!("Planning ended after the approval. {saved}"))).await;
        }
        if planned.was_too_long() {
            let way_on = "Your next prompt starts a round without what was read. A new thread forgets the rest too.";
            self.editor.say(way_on).await;
        }
        // Between turns, it was a command that ended the planning, and that may begin another.
        if planned.can_resume() && self.editor.is_in_turn() {
            self.editor.say("The planning so far is kept, and `/continue` goes on with it.").await;
        }
    }
}

fn with_way_on(error: TaskError) -> Ending {
    match error {
        TaskError::TooManyRounds(_) => {
            Ending::Failed(format!("{error}. `/continue` or another prompt goes on from here"))
        }
        other => other.into(),
    }
}
