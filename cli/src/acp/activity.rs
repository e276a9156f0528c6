//! A job's events as tool calls and messages.

use std::path::Path;

use agent_client_protocol::v1::schema::{ToolCall, ToolCallLocation, ToolKind};
use tokio::time::sleep_until;
use xmd_actors::questions::Action;
use xmd_actors::report::{RunStep, StepKind};
use xmd_actors::{Event, Phase, visible};

use super::call::Call;
use super::editor::{Editor, tool_call};
use super::entries::Entries;
use super::markdown;
use crate::base::{Spacing, rendered, words};

pub struct Activity<'a> {
    directory: &'a Path,
    /// A job does one thing at a time.
    call: Option<Call>,
    pub entries: Entries,
    spacing: Spacing,
}

impl<'a> Activity<'a> {
    /// `actions` are those of the document that runs.
    pub fn new(directory: &'a Path, actions: &[Action]) -> Self {
        Self { directory, call: None, entries: Entries::of(actions), spacing: Spacing::new() }
    }

    pub async fn show(&mut self, event: Event, editor: &Editor) {
        match (event, &mut self.call) {
            (Event::Phase(Phase::Reviewing(_)), _) => self.end_call(true, None, editor).await,
            (Event::Phase(phase), _) => self.begin_call(tool_call(ToolKind::Read, phase.to_string()), editor).await,
            (Event::Detail(detail), Some(call)) => call.content.push(markdown::output(&words::detail(&detail)).into()),
            (Event::Detail(detail), None) => editor.say(&markdown::output(&words::detail(&detail))).await,
            (Event::Checkpointing, _) => {
                self.begin_call(tool_call(ToolKind::Other, "Taking a checkpoint"), editor).await
            }
            (Event::Step(step), _) => {
                self.begin_call(call_for(&step, self.directory), editor).await;
                self.entries.begin(&step, editor).await;
            }
            (Event::StepEnded(step), _) => {
                let has_succeeded = step.finished && step.status.is_none_or(|status| status == 0);
                self.end_call(has_succeeded, step.status, editor).await;
            }
            (Event::Output(text) | Event::Stderr(text), Some(call)) if call.is_command() => {
                call.print(&text, editor).await
            }
            (Event::Output(text) | Event::Stderr(text), _) => {
                let text = self.spacing.push(&text.replace("\r\n", "\n"));
                if !text.is_empty() {
                    editor.write(visible(&text).into_owned()).await;
                }
            }
            (Event::Warning(warning), _) => editor.say(&markdown::output(&rendered(&[*warning]))).await,
            (Event::Notice(notice), _) => editor.say(&markdown::text(&notice)).await,
            _ => {}
        }
    }

    /// Waits until there is output to [`refresh`](Self::refresh).
    pub async fn due(&self) {
        match self.call.as_ref().and_then(Call::due) {
            Some(due) => sleep_until(due).await,
            None => std::future::pending().await,
        }
    }

    pub async fn refresh(&mut self, editor: &Editor) {
        if let Some(call) = &mut self.call {
            call.refresh(editor).await;
        }
    }

    /// The job has ended.
    pub async fn end(&mut self, has_succeeded: bool, editor: &Editor) {
        self.end_call(has_succeeded, None, editor).await;
        self.entries.finish(has_succeeded, editor).await;
    }

    async fn begin_call(&mut self, call: ToolCall, editor: &Editor) {
        self.end_call(true, None, editor).await;
        self.call = Some(Call::begin(call, editor).await);
    }

    async fn end_call(&mut self, has_succeeded: bool, status: Option<i32>, editor: &Editor) {
        if let Some(call) = self.call.take() {
            call.end(has_succeeded, status, editor).await;
            self.entries.end(has_succeeded, editor).await;
        }
    }
}

fn call_for(RunStep { kind, subject, .. }: &RunStep, directory: &Path) -> ToolCall {
    let title = format!("{kind} {}", markdown::first_line(subject));
    let at = |path: &str| vec![ToolCallLocation::new(directory.join(path))];
    match kind {
        StepKind::Write => tool_call(ToolKind::Edit, title).locations(at(subject)),
        StepKind::Delete => tool_call(ToolKind::Delete, title).locations(at(subject)),
        StepKind::Move => {
            tool_call(ToolKind::Move, title).locations(at(subject.rsplit_once(" → ").map_or(subject, |(_, to)| to)))
        }
        // Editors show this title as the command.
        StepKind::Command | StepKind::Daemon => tool_call(ToolKind::Execute, visible(subject.trim())),
        StepKind::Fetch => tool_call(ToolKind::Fetch, title),
        _ => tool_call(ToolKind::Other, title).content(vec![markdown::block("text", subject).into()]),
    }
}
