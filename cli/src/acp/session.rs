//! One session of the editor: its directory, what it remembers between prompts, and what each prompt does.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{AvailableCommandsUpdate, SessionUpdate};
use xmd_actors::state;
use xmd_actors::workflow::Options;

use super::buffers::Buffers;
use super::editor::Editor;
use super::kept;
use super::planning::Subject;
use super::prompt::{self, Prompt};
use super::work::{Shared, Work};
use crate::base::{Ending, blocking};

pub struct Session {
    pub work: Work,
    pub editor: Editor,
    pub directory: PathBuf,
    pub buffers: Buffers,
    /// Whether the session was loaded with a draft at its review, which the first prompt is then about.
    pub awaits_feedback: bool,
}

/// A step of the task that a prompt asks for, or that the last step leads to.
pub enum Next {
    Plan(Subject, Box<Options>),
    Rehearse,
    Run { force: bool },
}

impl Next {
    pub fn plan(subject: Subject) -> Self {
        Self::Plan(subject, Box::default())
    }
}

impl Session {
    pub fn new(shared: Arc<Shared>, editor: Editor, directory: PathBuf) -> Self {
        Self {
            work: Work::new(shared, directory.clone()),
            editor,
            directory,
            buffers: Buffers::default(),
            awaits_feedback: false,
        }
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
        if let Err(ending) = self.work.close().await {
            ending.report();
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
            Prompt::Rehearse { task: None } => self.take_steps(Next::Rehearse).await,
            Prompt::Run { force } => self.take_steps(Next::Run { force }).await,
            Prompt::Save { path } => self.save(&path).await,
            Prompt::Fix { note } => self.fix(note).await,
            Prompt::Undo { target, force } => self.take_back(target, force).await,
            Prompt::Drop(_) => Err(Ending::usage("no draft is under review. Reject a draft first, and then /drop")),
            Prompt::Inquiry(inquiry) => {
                self.awaits_feedback = awaits_feedback;
                self.editor.answer(inquiry).await
            }
        }
    }

    /// Takes a step, and each that follows from it.
    pub async fn take_steps(&mut self, first: Next) -> Result<(), Ending> {
        let mut next = Some(first);
        while let Some(step) = next {
            next = match step {
                Next::Plan(subject, options) => self.plan(subject, *options).await?,
                Next::Rehearse => self.rehearse().await?,
                Next::Run { force } => self.run(force).await?,
            };
        }
        Ok(())
    }

    pub async fn kept_plannings(&self) -> Result<Vec<state::Session>, Ending> {
        let directory = self.directory.clone();
        let id = self.editor.id.clone();
        blocking(move || Ok(kept::plannings(&directory, &id)?)).await
    }
}
