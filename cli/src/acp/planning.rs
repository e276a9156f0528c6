//! From a prompt, a failure or interrupted planning to an approved Plan.

use std::path::Path;

use xmd_actors::state;
use xmd_actors::workflow::{KeepSession, Options, Planned};
use xmd_actors::{Failure, NoPlan};

use super::follow::Follower;
use super::review::Approval;
use super::session::Session;
use super::{kept, markdown, prompt};
use crate::base::{Ending, blocking, delivery};

enum Subject {
    Task(String),
    Failure { note: Option<String> },
    Unfinished { kept: Box<state::Session>, feedback: Option<String> },
}

impl Session {
    pub async fn plan_task(&mut self, task: String, rehearses: bool) -> Result<(), Ending> {
        prompt::require_task(&task).map_err(Ending::Usage)?;
        self.plan(Subject::Task(task), Options { rehearse: rehearses.then_some(true), ..Options::default() }).await
    }

    pub async fn fix(&mut self, note: Option<String>) -> Result<(), Ending> {
        self.plan(Subject::Failure { note }, Options::default()).await
    }

    pub async fn continue_planning(&mut self, feedback: Option<String>) -> Result<(), Ending> {
        let kept = self.kept_plannings().await?.pop().filter(|last| !last.is_closed);
        let kept = kept.ok_or_else(|| Ending::usage("no planning of this session is unfinished"))?;
        self.plan(Subject::Unfinished { kept: Box::new(kept), feedback }, Options::default()).await
    }

    async fn plan(&mut self, subject: Subject, options: Options) -> Result<(), Ending> {
        let directory = self.directory.clone();
        let id = self.editor.id.clone();
        let name = blocking(move || Ok(kept::next_name(&directory, &id))).await?;
        let task = self.work.task(options, &mut self.editor).await?;
        task.keep_session(KeepSession::IfPossible(Some(name)));
        let (step, feedback) = match subject {
            Subject::Task(prompt) => (task.plan(prompt).await?, None),
            Subject::Failure { note } => (task.fix(note.as_deref()).await?, None),
            Subject::Unfinished { kept, feedback } => (task.resume(*kept).await?, feedback),
        };

        let offered = [if step.rehearses() { Approval::Rehearse } else { Approval::Run }, Approval::Save];
        let mut follower = Follower::of_planning(&mut self.editor, &self.directory, &offered, feedback);
        let (planned, cut_short) = follower.follow(step, |planned| planned.outcome.is_ok()).await;
        match (&planned.outcome, follower.approval) {
            (Ok(_), Some(Approval::Run)) => self.run(false).await,
            (Ok(_), Some(Approval::Rehearse)) => self.rehearse().await,
            // An approval that a history replayed was not given to this prompt, so it runs nothing either.
            (Ok(plan), _) => {
                self.say_saved(plan, &planned).await;
                Ok(())
            }
            // The person has rejected the last draft, which is no failure.
            (Err(Failure::NoPlan(NoPlan::Stopped | NoPlan::CheckFailed { .. })), _) => Ok(()),
            (Err(failure), _) => {
                self.say_what_is_left(&planned).await;
                Err(Ending::of_step(failure.clone(), cut_short))
            }
        }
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
        // Between turns, it was a command that ended the planning, and that may begin another.
        if planned.can_resume() && self.editor.is_in_turn() {
            self.editor.say("The planning so far is kept, and `/continue` goes on with it.").await;
        }
    }
}
