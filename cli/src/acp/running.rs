//! Runs or rehearses an approved Plan, and says what came of it.

use std::collections::BTreeSet;

use agent_client_protocol::v1::schema::{ToolCall, ToolCallStatus, ToolKind};
use xmd_actors::questions::Action;
use xmd_actors::report::{ChangedFile, RunReport};
use xmd_actors::workflow::{Document, Options, Ran, TaskError};
use xmd_actors::{Failure, Project, Rehearsal};

use super::editor::tool_call;
use super::follow::Follower;
use super::markdown::{self, list};
use super::planning::Subject;
use super::session::{Next, Session};
use super::{diffs, review};
use crate::base::words::counted;
use crate::base::{Ending, advice, blocking, rendered};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Rehearsal,
    Run { force: bool },
}

impl Session {
    pub async fn run(&mut self, force: bool) -> Result<Option<Next>, Ending> {
        let (ran, outcome) = self.execute(Mode::Run { force }).await?;
        let next = ran.replans().then(|| Next::plan(Subject::LeftOpen));
        let report = ran.report.unwrap_or_default();
        if !report.changes.is_empty() {
            let way_back = match report {
                RunReport { undone: true, .. } => "Those changes were undone.",
                RunReport { checkpoint: Some(_), .. } => "`/undo` takes that back.",
                _ => "The run had no checkpoint, so that cannot be undone.",
            };
            let (count, files) = (counted(report.changes.len(), "file"), list(report.changes.iter().map(changed)));
            self.editor.say(&format!("It changed {count}:\n\n{files}\n{way_back}")).await;
        }
        outcome.map(|()| next)
    }

    pub async fn rehearse(&mut self) -> Result<Option<Next>, Ending> {
        let (ran, outcome) = self.execute(Mode::Rehearsal).await?;
        let Some(call) = ran.rehearsal.map(|rehearsal| self.real_diff(&rehearsal)) else {
            return outcome.map(|()| None);
        };
        if outcome.is_err() {
            self.editor.show_call(call.status(ToolCallStatus::Completed)).await;
            return outcome.map(|()| None);
        }
        let id = call.tool_call_id.clone();
        let is_wanted = self
            .editor
            .choose(call.kind(ToolKind::Execute), review::yes_or_no("Run it on the project", "Not now"))
            .await?;
        self.editor.end_call(&id, is_wanted).await;
        if !is_wanted {
            self.editor.say("The Plan is saved, and `/run` runs it.").await;
        }
        Ok(is_wanted.then_some(Next::Run { force: false }))
    }

    /// Runs the step and says how it ended. Beside what it came to is how that ends the prompt.
    async fn execute(&mut self, mode: Mode) -> Result<(Ran, Result<(), Ending>), Ending> {
        let options = Options { force: Some(mode == Mode::Run { force: true }), ..Options::default() };
        let task = self.work.task(options, &mut self.editor).await?;
        let document = task.document().ok_or(TaskError::NoPlan)?.clone();
        let project = task.project();
        let looks_at_buffers = self.editor.features.buffers && mode == Mode::Run { force: false };
        let (actions, paths) = blocking(move || Ok(outline(&project, &document, looks_at_buffers))).await?;
        self.buffers.require_saved(&self.editor, &self.directory, paths, "/run").await?;
        let step = if mode == Mode::Rehearsal { task.rehearse().await? } else { task.run().await? };

        let mut follower = Follower::of_run(&mut self.editor, &self.directory, &actions);
        let (ran, cut_short) = follower.follow(step, |ran| ran.outcome.is_ok()).await;
        let outcome = ran.outcome.as_ref().map(drop).map_err(|failure| Ending::of_step(failure.clone(), cut_short));
        self.editor.say(&verdict(&outcome, mode)).await;
        if let Some(advice) = advice::after_confined_run(&ran) {
            self.editor.say(&markdown::text(&format!("Note: {advice}."))).await;
        }
        Ok((ran, outcome))
    }

    fn real_diff(&self, Rehearsal { changes, not_compared, ignored, .. }: &Rehearsal) -> ToolCall {
        let mut content = diffs::Diffs::new(&self.directory).of(changes);
        if !not_compared.is_empty() {
            content.push(
                format!("Too large or unreadable to compare:\n\n{}", list(not_compared.iter().map(changed))).into(),
            );
        }
        if !ignored.is_empty() {
            let paths = list(ignored.iter().map(|path| markdown::code(path)));
            content.push(format!("Also changed, where git does not look:\n\n{paths}").into());
        }
        let title = format!("The rehearsal changed {}", counted(changes.len() + not_compared.len(), "file"));
        tool_call(ToolKind::Edit, title).content(content)
    }
}

/// A document's actions and, if they are wanted, the files that it is known to change.
fn outline(project: &Project, document: &Document, wants_paths: bool) -> (Vec<Action>, Vec<String>) {
    // What keeps the preview from being made also stops the run, which then says what it is.
    let previewed = wants_paths.then(|| project.preview(&document.name, &document.text).ok()).flatten();
    let Some((report, preview)) = previewed else {
        return (project.check(&document.name, &document.text).actions, Vec::new());
    };
    let known = preview.changes.into_iter().flat_map(|change| change.moved_from.into_iter().chain([change.path]));
    let paths: BTreeSet<_> = known.chain(preview.unknown.into_iter().filter_map(|change| change.path)).collect();
    (report.actions, paths.into_iter().collect())
}

fn verdict(outcome: &Result<(), Ending>, mode: Mode) -> String {
    let subject = if mode == Mode::Rehearsal { "The project is untouched. The rehearsal" } else { "The run" };
    match outcome {
        Ok(()) if mode == Mode::Rehearsal => format!("{subject} passed, and a real run does every step again."),
        Ok(()) => "The Plan has run.".into(),
        Err(Ending::Job(Failure::Document(problems))) => {
            format!("{subject} failed, and `/fix` plans again from this:\n\n{}", markdown::output(&rendered(problems)))
        }
        Err(_) => format!("{subject} was stopped."),
    }
}

fn changed(file: &ChangedFile) -> String {
    format!("{} {}", file.change, markdown::code(&file.path))
}
