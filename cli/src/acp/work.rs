//! The task of one session of the editor.

use std::path::PathBuf;
use std::sync::Arc;

use xmd_actors::Host;
use xmd_actors::state;
use xmd_actors::workflow::{Options, Task};

use super::editor::Editor;
use crate::base::{Ending, blocking, input};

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
    /// The last planning with an approved Plan, in a session that was loaded.
    pub loaded: Option<state::Session>,
}

impl Work {
    pub fn new(shared: Arc<Shared>, directory: PathBuf) -> Self {
        Self { shared, directory, task: None, loaded: None }
    }

    /// The task, with a prompt's own `options`. The settings are read afresh, so that a change needs no restart.
    pub async fn task(&mut self, options: Options, editor: &mut Editor) -> Result<&mut Task, Ending> {
        let for_unseen = Options { sandbox: editor.may_approve_unseen().then_some(true), ..Options::default() };
        let options = options.or(self.shared.options.clone()).or(for_unseen);
        let directory = self.directory.clone();
        let script = self.shared.script.clone();
        let mut policy = blocking(move || input::policy(directory, options, script.as_deref())).await?;
        // A job outlives a turn while it waits for feedback, and that time does not count.
        editor.limit_turns(policy.take_timeout());
        editor.require_not_cancelled()?;

        let task = self.task.get_or_insert_with(|| Task::new(&self.shared.host, policy.clone()));
        task.set_policy(policy);
        if let Some(session) = self.loaded.clone() {
            task.reopen(session).await?;
            self.loaded = None;
        }
        Ok(task)
    }
}
