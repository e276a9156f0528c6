//! Runs the check command on a throwaway view of the project, with a draft's changes put on it.
//!
//! The changes are code that nobody has reviewed, and what they print goes to the agent. So the sandbox has no network
//! and no writable directory whatever the user allows a run, and the view lacks the project's untracked secrets.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use xmd_runtime::base::{EffectError, Failure, RefusalKind, both_ends, panicked};
use xmd_runtime::files::{AccessPolicy, FileChange, WorkspacePath};
use xmd_runtime::protocol::{
    CheckEnding, CheckRequest, CheckResult, Command, CommandMode, CommandOutput, EffectResult, Id,
};
use xmd_runtime::shell;

use super::State;
use crate::adapters::sandbox::{OpenSandbox, Sandbox};
use crate::children::CheckRun;
use crate::job::{CheckCommand, Sources, Workspace, blanked};
use crate::ports::FileError;

/// A command that prints more than this is taken to print without end.
const MAX_OUTPUT: usize = 64 << 20;
/// A cut could leave a part of a secret that no rule knows, so this much of each end is masked before the real cut.
const MASKED_BYTES: usize = 64 << 10;
/// How much of the start and of the end is kept. Test runners put their summary last.
const KEPT_OF_FAILURE: (usize, usize) = (3 << 10, 9 << 10);
const KEPT_OF_SUCCESS: (usize, usize) = (256, 1 << 10);

impl State {
    pub(super) async fn run_check(&self, command: &CheckCommand, request: CheckRequest) -> EffectResult<CheckRun> {
        let CheckRequest { plan, changes, directory, .. } = request;
        let private_files = self.workspace.private_files(&directory);
        let project = private_files.directory().to_owned();
        let find_secrets = move || (private_files.untracked_secrets(), private_files);
        let (hidden_files, private_files) = blocking(find_secrets).await?;
        let mut sources = Sources::of_check_command(private_files);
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
            let moved = changes.iter().filter_map(|change| change.moved_from.clone()).collect();
            let steps_left_out = put_changes(&view, changes).await?;
            sandbox.remove_emptied_directories(moved).await?;
            let mut result = self.run_in_view(plan, command, &view).await?;
            result.steps_left_out = steps_left_out;
            EffectResult::Ok(result)
        };
        let ran = ran.await;
        sandbox.discard().await?;

        let mut result = ran?;
        let (start, end) = if result.passed() { KEPT_OF_SUCCESS } else { KEPT_OF_FAILURE };
        // The agent names files from the working directory, and is not told where that is.
        let output = result.output.replace(&format!("{}/", project.display()), "");
        let [output] = blocking(move || sources.mask([&output])).await?;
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

/// Gives the number of changes that the view refused, such as one to a file that the sandbox protects.
async fn put_changes(view: &Workspace, changes: Vec<FileChange>) -> EffectResult<usize> {
    // One file may move to where another was, so everything that leaves goes first.
    let mut removals = Vec::new();
    let mut writes = Vec::new();
    for FileChange { path, moved_from, before, after, .. } in changes {
        match moved_from {
            Some(source) => {
                removals.push(FileChange::new(source, before, None));
                writes.push(FileChange::new(path, None, after));
            }
            None if after.is_none() => removals.push(FileChange::new(path, before, None)),
            None => writes.push(FileChange::new(path, before, after)),
        }
    }
    let mut refused = 0;
    for change in removals.into_iter().chain(writes) {
        match view.files.apply(&WorkspacePath::parse(&change.path)?, change, AccessPolicy::default()).await {
            Ok(()) => {}
            Err(FileError::Refused(_)) => refused += 1,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(refused)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    spawn_blocking(work).await.map_err(|_| panicked("the check command"))
}
