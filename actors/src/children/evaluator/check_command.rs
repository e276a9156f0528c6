//! Decides whether the check command may run, and has the Executor run it.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use xmd_runtime::base::{Failure, visible};
use xmd_runtime::check::Outline;
use xmd_runtime::protocol::{
    Answer, CheckRequest, CheckResult, ControlEffects, Directory, EffectResult, Event, Foreseen, Phase, Question,
};

use super::root_world::RootWorld;
use crate::adapters::state::State;
use crate::children::{CheckOrder, CheckRun, ProcessMessage, ask};
use crate::job::{CheckCommand, CheckOrigin};

/// The shell's statuses for a program that is not there, or cannot be executed.
const NOT_RUNNABLE: [i32; 2] = [126, 127];
const NAMED_FILES: usize = 5;

impl RootWorld<'_> {
    /// A project's command that the person does not accept is dropped, so that they are asked only once.
    pub(super) async fn settle_check_command(&self) -> Result<bool, Failure> {
        let Some(command) = self.check.take() else { return Ok(false) };
        let may_run = match &command.origin {
            CheckOrigin::User => true,
            CheckOrigin::Project { may_ask, checkout } => {
                let directory = checkout.as_deref().unwrap_or(self.workspace.path(&None));
                Box::pin(self.is_accepted(&command, directory, *may_ask)).await?
            }
        };
        if may_run {
            self.check
                .replace(Some(Arc::new(CheckCommand { origin: CheckOrigin::User, ..CheckCommand::clone(&command) })));
        }
        Ok(may_run)
    }

    async fn is_accepted(&self, command: &Arc<CheckCommand>, directory: &Path, may_ask: bool) -> Result<bool, Failure> {
        let (place, text) = (directory.to_owned(), command.text.clone());
        let look = move || State::of_user().is_ok_and(|state| state.has_accepted_check(&place, &text));
        if self.root.look_up(look).await? {
            return Ok(true);
        }
        // As a JSON string, no line of it can pass for xmd's own words.
        let quoted = json!(command.text).to_string();
        let Some(questions) = self.questions.as_ref().filter(|it| may_ask && it.can_answer(Foreseen::Elicit(None)))
        else {
            self.notice(format!(
                "the check command {quoted} of xmd.toml is not run until you accept it, or name it yourself"
            ))
            .await;
            return Ok(false);
        };
        let message = format!(
            "This project's xmd.toml names the check command {}. Run it on each draft, in a sandbox, from now on?",
            visible(&quoted)
        );
        let answer = questions.ask(Question::new(message, json!({"type": "boolean"}))).await;
        match answer.map_err(|why| Failure::Unanswered(why.to_string()))? {
            Answer::Value(serde_json::Value::Bool(false)) => return Ok(false),
            Answer::Value(serde_json::Value::Bool(true)) => {}
            _ => {
                return Err(Failure::Unanswered(format!(
                    "whether to run the check command {quoted} of xmd.toml must be answered with true or false"
                )));
            }
        }
        let (place, text) = (directory.to_owned(), command.text.clone());
        let keep = move || State::of_user()?.accept_check(&place, &text);
        if let Err(error) = self.root.look_up(keep).await? {
            self.notice(format!("you will be asked about the check command again: {error}")).await;
        }
        Ok(true)
    }

    pub(super) async fn test(&self, request: CheckRequest) -> EffectResult<Option<CheckResult>> {
        let Some(command) = self.check.borrow().clone() else { return Ok(None) };
        if !self.workspace.is_on_disk() {
            let why =
                "the check command needs the project on disk, and cannot run in a rehearsal or on a host's own files";
            return Err(Failure::CheckCommand(why.into()).into());
        }
        let CheckRequest { plan, draft, directory } = request;
        let phase = draft.as_ref().map_or(Phase::TestingProject, |(number, _)| Phase::TestingDraft(*number));
        self.report(Event::Phase(phase)).await;
        let outline = match &draft {
            Some((_, draft)) => Box::pin(self.outline_of(draft, &directory)).await?,
            None => Outline::default(),
        };
        let order = Box::new(CheckOrder { command, plan, outline, directory });
        let CheckRun { result, hidden_files } =
            ask(&self.root.recipients.process, |reply| ProcessMessage::Check(order, reply)).await?;
        if draft.is_some() || result.passed() {
            return Ok(Some(result));
        }
        if !hidden_files.is_empty() {
            let names: Vec<_> = hidden_files.iter().take(NAMED_FILES).map(|path| path.to_string_lossy()).collect();
            let more = if hidden_files.len() > NAMED_FILES { " and others" } else { "" };
            self.notice(format!(
                "the check command {result}. It runs without the hidden files {}{more}. If the tests need one, let the agent read it",
                names.join(", ")
            ))
            .await;
        }
        if result.status.is_some_and(|status| NOT_RUNNABLE.contains(&status)) {
            let output = result.end_of_output(5);
            return Err(Failure::CheckCommand(format!(
                "the check command cannot be run. Correct it, or install what it needs:\n\n{output}\n"
            ))
            .into());
        }
        Ok(Some(result))
    }

    async fn outline_of(&self, draft: &str, directory: &Directory) -> Result<Outline, Failure> {
        let mut checked = self.checked(draft).await?;
        // Only a preview that was replayed has left anything to list.
        checked.outline.expand(self, directory).await?;
        let outline = checked.outline.clone();
        self.last_checked.set(Some(checked));
        Ok(outline)
    }

    async fn notice(&self, text: String) {
        self.root.events.send(Event::Notice(text)).await;
    }
}
