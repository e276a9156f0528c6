//! Runs the check command on a throwaway view of the project, with a draft's changes put on it.
//!
//! The changes are code that nobody has reviewed, and what they print goes to the agent. So the sandbox has no network
//! and no writable directory whatever the user allows a run, and the view lacks the project's untracked secrets.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use xmd_runtime::base::{EffectError, Failure, RefusalKind, both_ends, panicked};
use xmd_runtime::protocol::{CheckEnding, CheckResult, Command, CommandMode, CommandOutput, EffectResult, Id};
use xmd_runtime::shell;

use super::State;
use super::check_view::put_changes;
use crate::adapters::sandbox::{OpenSandbox, Sandbox};
use crate::children::{CheckOrder, CheckRun};
use crate::job::{CheckCommand, Sources, Workspace, blanked};

/// A command that prints more than this is taken to print without end.
const MAX_OUTPUT: usize = 64 << 20;
/// A cut could leave a part of a secret that no rule knows, so this much of each end is masked before the real cut.
const MASKED_BYTES: usize = 64 << 10;
/// How much of the start and of the end is kept. Test runners put their summary last.
const KEPT_OF_FAILURE: (usize, usize) = (3 << 10, 9 << 10);
const KEPT_OF_SUCCESS: (usize, usize) = (256, 1 << 10);

impl State {
    pub(super) async fn run_check(&self, order: CheckOrder) -> EffectResult<CheckRun> {
        let CheckOrder { command, plan, outline, directory } = order;
        let private_files = self.workspace.private_files(&directory);
        let project = private_files.directory().to_owned();
        let find_hidden = move || {
            let found = private_files.under(private_files.directory());
            (private_files.untracked_secrets(&found), Sources::of_check_command(private_files, found))
        };
        let (hidden_files, mut sources) = blocking(find_hidden).await?;
        sources.note_command(&command.text);

        let sandbox = Sandbox::new().overlay(command.uses_overlay);
        let opened = OpenSandbox::open(sandbox, project.clone(), true, self.work.token.clone()).await;
        let sandbox = Arc::new(opened.map_err(|failure| match failure {
            Failure::Sandbox(why) => Failure::CheckCommand(format!("the check command needs a sandbox, and {why}")),
            other => other,
        })?);
        let view = self.workspace.view(&directory, sandbox.clone());
        let ran = async {
            let kept = |error| format!("a hidden file cannot be kept from the check command: {error}");
            sandbox.remove_from_view(&hidden_files).await?.map_err(|error| Failure::CheckCommand(kept(error)))?;
            let put = put_changes(&view, &sandbox, outline, &self.work.token).await?;
            let mut result = self.run_in_view(plan, &command, &view).await?;
            result.steps_left_out = put.steps_left_out;
            EffectResult::Ok((result, put.edits))
        };
        let ran = ran.await;
        sandbox.discard().await?;

        let (mut result, edits) = ran?;
        let (start, end) = if result.passed() { KEPT_OF_SUCCESS } else { KEPT_OF_FAILURE };
        // The agent names files from the working directory, and is not told where that is.
        let output = result.output.replace(&format!("{}/", project.display()), "");
        let mask = move || {
            sources.note_edits(edits);
            sources.mask([&output])
        };
        let [output] = blocking(mask).await?;
        result.output = both_ends(&output, start, end);
        result.command = blanked(&command.text);
        Ok(CheckRun { result, hidden_files })
    }

    async fn run_in_view(&self, id: Id, check: &CheckCommand, view: &Workspace) -> EffectResult<CheckResult> {
        // Without pipefail, `pytest | tail` would always pass.
        let arguments = vec!["-o".into(), "pipefail".into(), "-c".into(), format!("exec 2>&1; {}", check.text)];
        let command = Command {
            id,
            language: "bash".into(),
            code: check.text.clone(),
            invocation: shell::Command { program: "bash".into(), arguments, environment: Vec::new() },
            directory: None,
            timeout: Some(check.limit),
            mode: CommandMode::Captured,
            needs_exact_output: false,
        };
        let cannot_run = |why| Failure::CheckCommand(format!("the check command cannot be run: {why}"));
        self.commands.start(&command, view).map_err(cannot_run)?;

        let mut result = CheckResult::default();
        let mut printed = 0;
        result.ending = loop {
            match self.commands.next_output(id).await {
                Ok(CommandOutput::Stdout(text) | CommandOutput::Stderr(text)) => {
                    printed += text.len();
                    keep_ends(&mut result.output, &text);
                }
                Ok(CommandOutput::Exit(status)) => {
                    result.status = Some(status);
                    break if status == 0 { CheckEnding::Passed } else { CheckEnding::Failed };
                }
                Err(EffectError::Refused(refusal)) if refusal.kind == RefusalKind::Timeout => {
                    break CheckEnding::TimedOut;
                }
                Err(EffectError::Refused(refusal)) => return Err(cannot_run(refusal).into()),
                Err(terminal) => return Err(terminal),
            }
            if printed > MAX_OUTPUT {
                self.commands.release(id).await?;
                break CheckEnding::TooMuchOutput;
            }
        };
        Ok(result)
    }
}

fn keep_ends(output: &mut String, more: &str) {
    output.push_str(more);
    if output.len() > 4 * MASKED_BYTES {
        output.drain(output.floor_char_boundary(MASKED_BYTES)..output.ceil_char_boundary(output.len() - MASKED_BYTES));
    }
}

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    spawn_blocking(work).await.map_err(|_| panicked("the check command"))
}
