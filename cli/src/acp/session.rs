//! One session of the editor: its directory, what it remembers between prompts, and what each prompt does.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{AvailableCommandsUpdate, SessionUpdate};
use tokio::sync::mpsc;
use xmd_actors::state::{self, FailedRun};
use xmd_actors::{Failure, Host, Project, Rehearsal};

use super::editor::Editor;
use super::prompt::{self, Prompt};
use super::{markdown, undo};
use crate::args::{Acp, Rehearsing};
use crate::asking::Request;
use crate::doctor::Diagnosis;
use crate::ending::Ending;
use crate::interrupt::Interrupts;
use crate::setup::Setup;

/// What all sessions have in common.
pub struct Shared {
    pub options: Acp,
    pub host: Host,
    pub interrupts: Interrupts,
}

pub struct Session {
    pub shared: Arc<Shared>,
    pub editor: Editor,
    pub directory: PathBuf,
    /// The last Plan that was approved.
    pub approved: Option<Approved>,
    /// The last run, if it failed with no checkpoint in which to keep that.
    pub failed: Option<Failed>,
    /// Whether the last task was to be rehearsed, as its fixes and its continuation then are.
    pub rehearses: bool,
    /// Whether the session was loaded with a draft at its review, which the first prompt is then about.
    pub awaits_feedback: bool,
}

#[derive(Clone)]
pub struct Approved {
    pub plan: String,
    pub task: String,
    /// What was rehearsed runs in the same sandbox.
    pub is_rehearsed: bool,
    pub kept: Option<state::Session>,
}

#[derive(Clone)]
pub enum Failed {
    Run(FailedRun),
    Rehearsal { rehearsal: Rehearsal, task: String },
}

/// What one job is made from.
pub struct Equipment {
    pub setup: Setup,
    pub project: Project,
    /// What `<Prompt>` agents ask to be allowed.
    pub permissions: mpsc::UnboundedReceiver<Request>,
}

impl Session {
    pub fn new(shared: Arc<Shared>, editor: Editor, directory: PathBuf) -> Self {
        Self { shared, editor, directory, approved: None, failed: None, rehearses: false, awaits_feedback: false }
    }

    /// Returns once the session is closed, with nothing of it running.
    pub async fn serve(mut self) {
        self.editor
            .update(SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(prompt::commands())))
            .await;
        while let Some(prompt) = self.editor.begin_turn().await {
            let outcome = self.carry_out(prompt).await;
            self.editor.end_turn(outcome).await;
        }
    }

    async fn carry_out(&mut self, prompt: Prompt) -> Result<(), Ending> {
        self.editor.require_not_cancelled()?;
        let awaits_feedback = std::mem::take(&mut self.awaits_feedback);
        match prompt {
            Prompt::Text(feedback) if awaits_feedback => self.continue_planning(Some(feedback)).await,
            Prompt::Continue => self.continue_planning(None).await,
            Prompt::Text(task) | Prompt::Plan { task } => self.plan_task(task, false).await,
            Prompt::Rehearse { task: Some(task) } => self.plan_task(task, true).await,
            Prompt::Rehearse { task: None } => self.rehearse(self.last_approved()?).await,
            Prompt::Run { force } => self.run(&self.last_approved()?, force).await,
            Prompt::Fix { note } => self.fix(note).await,
            Prompt::Undo { force } => undo::undo(&self.editor, &self.directory, force).await,
            Prompt::Doctor => {
                let settings = self.shared.options.common.settings(&self.directory);
                let diagnosis = Diagnosis::of(&self.directory, settings, &self.shared.host).await;
                self.editor.say(&markdown::output(&diagnosis.text())).await;
                Ok(())
            }
        }
    }

    fn last_approved(&self) -> Result<Approved, Ending> {
        self.approved
            .clone()
            .ok_or_else(|| Ending::usage("no Plan has been approved in this session. Say what one should do"))
    }

    /// The options for a Plan, of which a prompt may have asked for a rehearsal.
    pub fn rehearsing(&self, is_asked_for: bool) -> Rehearsing {
        let Rehearsing { rehearse, no_overlay } = self.shared.options.rehearsing;
        Rehearsing { rehearse: rehearse || is_asked_for, no_overlay }
    }

    /// Reads the directory's settings afresh, so that a change to them needs no restart of the editor.
    pub async fn equipment(&mut self) -> Result<Equipment, Ending> {
        let Shared { options: Acp { common, .. }, interrupts, .. } = &*self.shared;
        let settings = common.settings(&self.directory)?;
        self.editor.limit_turns(settings.timeout);
        let mut setup = Setup::with_settings(common, settings, interrupts.clone(), None).await?;
        let (person, permissions) = mpsc::unbounded_channel();
        setup.asker.person = Some(person);
        Ok(Equipment { setup, project: common.components.project_in(&self.directory)?, permissions })
    }
}

/// Every session shares one thread, which must not wait for the disk.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Ending> + Send + 'static,
) -> Result<T, Ending> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Ending::Job(Failure::Unexpected(error.to_string())))?
}
