//! The task of one session of the editor.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use xmd_actors::Host;
use xmd_actors::state;
use xmd_actors::workflow::{Options, Task};

use super::editor::Editor;
use super::markdown;
use crate::base::{Ending, blocking, input};

const ABOUT_AVANTE: &str = "avante approves every Plan without asking you, unless you set \
    `behaviour.auto_approve_tool_permissions = false`. So xmd runs Plans in its sandbox, where that works. \
    `xmd acp --no-sandbox` turns the sandbox off.";

/// What all sessions have in common.
pub struct Shared {
    /// Those of the command line.
    pub options: Options,
    pub script: Option<PathBuf>,
    pub host: Host,
}

pub struct Work {
    pub shared: Arc<Shared>,
    directory: PathBuf,
    /// Made for the first prompt that needs it, so that a fault in the settings does not keep a session from opening.
    task: Option<Task>,
    /// Whether the person has been told why their runs are confined.
    has_warned: bool,
    /// The rounds of a session that was loaded, until the task has taken them up.
    pub loaded: Option<Vec<state::Session>>,
}

impl Work {
    pub fn new(shared: Arc<Shared>, directory: PathBuf) -> Self {
        Self { shared, directory, task: None, has_warned: false, loaded: None }
    }

    /// The task, with a prompt's own `options`. The settings are read afresh, so that a change needs no restart.
    pub async fn task(&mut self, options: Options, editor: &mut Editor) -> Result<&mut Task, Ending> {
        let unread = editor.may_approve_unseen().then_some(true);
        let options = Options { unread, ..options }.or(self.shared.options.clone());
        if unread.is_some() && options.sandbox.is_none() && !mem::replace(&mut self.has_warned, true) {
            editor.say(ABOUT_AVANTE).await;
        }
        let directory = self.directory.clone();
        let script = self.shared.script.clone();
        let mut policy = blocking(move || input::policy(directory, options, script.as_deref())).await?.running_plans();
        // A job outlives a turn while it waits for feedback, and that time does not count.
        editor.limit_turns(policy.take_timeout());
        editor.require_not_cancelled()?;

        let new_task = || Task::new(&self.shared.host, policy.clone()).keep_conversation(true).take_answers(true);
        let task = self.task.get_or_insert_with(new_task);
        task.set_policy(policy);
        if let Some(rounds) = &self.loaded {
            if let Some(last) = rounds.iter().rfind(|kept| kept.plan_to_run().is_some()) {
                task.reopen(last.clone()).await?;
            }
            // The session must stay usable even if what it kept of its rounds is damaged.
            if let Err(error) = task.take_up(Some(&editor.id.0)).await {
                editor.say(&markdown::text(&format!("The agent cannot be told the earlier rounds: {error}"))).await;
            }
            self.loaded = None;
        }
        Ok(task)
    }

    /// Ends the agent, which stays from one prompt to the next.
    pub async fn close(&mut self) -> Result<(), Ending> {
        match &mut self.task {
            Some(task) => Ok(task.close().await?),
            None => Ok(()),
        }
    }
}
