//! From a prompt, a failure or interrupted planning to an approved Plan.

use xmd_actors::state::{self, SessionPrompt, State, StateError};
use xmd_actors::{Failure, Job, NoPlan};

use super::follow::Follower;
use super::review::Approval;
use super::session::{Approved, Equipment, Failed, Session, blocking};
use super::{kept, markdown, prompt};
use crate::args::Records;
use crate::commands::fix;
use crate::delivery;
use crate::ending::Ending;
use crate::setup::Setup;

/// One conversation with the Plan's writer.
struct Planning {
    prompt: SessionPrompt,
    kept: Option<state::Session>,
    feedback: Option<String>,
}

impl Session {
    pub async fn plan_task(&mut self, task: String, rehearses: bool) -> Result<(), Ending> {
        prompt::require_task(&task).map_err(Ending::Usage)?;
        let mut prompt = SessionPrompt::default();
        prompt.text = task;
        self.rehearses = rehearses;
        self.begin_planning(prompt).await
    }

    pub async fn fix(&mut self, note: Option<String>) -> Result<(), Ending> {
        let directory = self.directory.clone();
        let failed = match self.failed.clone() {
            Some(failed) => Some(failed),
            None => blocking(|| Ok(State::of_user()?.last_failed_run(directory)?.map(Failed::Run))).await?,
        };
        let nothing = || Ending::failed("nothing to fix: no run in this directory has failed");
        let (subject, prompt) = match failed.ok_or_else(nothing)? {
            Failed::Run(failed) => (fix::subject(&failed), fix::prompt(&failed, note.as_deref())),
            Failed::Rehearsal { rehearsal, task } => {
                let mut prompt = SessionPrompt::default();
                (prompt.text, prompt.task) = (rehearsal.fix_prompt(note.as_deref()).ok_or_else(nothing)?, Some(task));
                ("the rehearsal that failed".into(), prompt)
            }
        };
        self.editor.say(&markdown::text(&format!("Planning again from {subject}."))).await;
        self.begin_planning(prompt).await
    }

    pub async fn continue_planning(&mut self, feedback: Option<String>) -> Result<(), Ending> {
        let open = self.kept_plannings().await?.pop().filter(|last| !last.is_closed);
        let open = open.ok_or_else(|| Ending::usage("no planning of this session is unfinished"))?;
        let equipment = self.equipment().await?;
        self.plan(Planning { prompt: open.prompt.clone(), kept: Some(open), feedback }, equipment).await
    }

    pub async fn kept_plannings(&self) -> Result<Vec<state::Session>, Ending> {
        let (directory, id) = (self.directory.clone(), self.editor.id.clone());
        blocking(move || Ok(kept::plannings(&directory, &id)?)).await
    }

    /// Otherwise a session that is loaded later would run the Plan with no sandbox.
    pub async fn mark_rehearsed(&self, kept: Option<state::Session>) -> Result<(), Ending> {
        blocking(move || Ok(kept.iter().try_for_each(state::Session::mark_rehearsed)?)).await
    }

    async fn begin_planning(&mut self, mut prompt: SessionPrompt) -> Result<(), Ending> {
        let equipment = self.equipment().await?;
        prompt.searches = equipment.setup.settings.search;
        let (directory, id, to_keep) = (self.directory.clone(), self.editor.id.clone(), prompt.clone());
        let kept = match blocking(move || Ok(kept::begin(&directory, &id, to_keep))).await? {
            Ok(kept) => Some(kept),
            // The gate is about to say more.
            Err(StateError::Secret) => None,
            Err(error) => {
                self.editor.say(&markdown::text(&format!("This planning is not kept: {error}"))).await;
                None
            }
        };
        self.plan(Planning { prompt, kept, feedback: None }, equipment).await
    }

    async fn plan(&mut self, planning: Planning, mut equipment: Equipment) -> Result<(), Ending> {
        let (Planning { prompt, kept, feedback }, setup) = (planning, &equipment.setup);
        let job = setup.equip(Job::plan(equipment.project.clone(), &prompt.text), &Records::default());
        // Kept planning goes on with the authority that it had, unless a flag forbids that.
        let job = job.profile(Setup::profile(prompt.searches && !self.shared.options.common.no_search));
        let rehearsing = self.rehearsing(self.rehearses);
        let sandbox = setup.sandbox(&self.shared.options.execution, Some(&rehearsing))?;
        let mut job = job.token_cap(self.shared.options.budget.token_cap()).sandbox(sandbox);
        if let Some(kept) = &kept {
            job = job.session(kept);
        }
        if rehearsing.rehearse {
            self.mark_rehearsed(kept.clone()).await?;
        }
        let offered = [if rehearsing.rehearse { Approval::Rehearse } else { Approval::Run }, Approval::Save];
        let mut follower = Follower::of_planning(&mut self.editor, &self.directory, &offered);
        follower.feedback = feedback;
        let outcome = follower.follow(job, &self.shared.host, &mut equipment.permissions).await;
        let (draft, approval) = follower.approved.unzip();
        let plan = match outcome {
            Ok(finished) => finished.output,
            // The person has rejected the last draft, which is no failure.
            Err(Ending::Job(Failure::NoPlan(NoPlan::Stopped))) => return Ok(()),
            Err(ending) => {
                self.say_what_is_left(&ending, draft, kept.is_some()).await;
                return Err(ending);
            }
        };
        let approved = Approved { plan, task: kept::task(&prompt).to_owned(), is_rehearsed: rehearsing.rehearse, kept };
        self.approved = Some(approved.clone());
        match approval {
            Some(Approval::Run) => self.run(&approved, false).await,
            Some(Approval::Rehearse) => self.rehearse(approved).await,
            // An approval that a history replayed was not given to this prompt, so it runs nothing either.
            _ => {
                self.say_saved(&approved.plan, approved.kept.as_ref()).await;
                Ok(())
            }
        }
    }

    async fn say_saved(&self, plan: &str, kept: Option<&state::Session>) {
        let place = match kept {
            Some(kept) => format!("At a terminal, `xmd sessions show {}` prints it.", kept.name),
            None => markdown::text(&delivery::rescue(plan)),
        };
        self.editor.say(&format!("The Plan is saved, and nothing has run. `/run` runs it. {place}")).await;
    }

    async fn say_what_is_left(&self, ending: &Ending, approved: Option<String>, is_kept: bool) {
        let Ending::Job(failure) = ending else { return };
        if let Some(draft) = approved {
            self.editor
                .say(&markdown::text(&format!("Planning ended after the approval. {}", delivery::rescue(&draft))))
                .await;
        }
        let can_go_on = matches!(
            failure,
            Failure::Agent(_)
                | Failure::Unanswered(_)
                | Failure::Secret { .. }
                | Failure::Cancelled
                | Failure::TimedOut
                | Failure::NoPlan(NoPlan::TokenCap(_))
        );
        // Between turns, it was a command that ended the planning, and that may begin another.
        if is_kept && can_go_on && self.editor.is_in_turn() {
            self.editor.say("The planning so far is kept, and `/continue` goes on with it.").await;
        }
    }
}
