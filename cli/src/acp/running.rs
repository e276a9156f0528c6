//! Runs or rehearses an approved Plan, and says what came of it.

use agent_client_protocol::v1::schema::{SessionUpdate, ToolCall, ToolCallStatus, ToolKind};
use xmd_actors::report::{ChangedFile, RunReport};
use xmd_actors::state::{FailedRun, State};
use xmd_actors::{Failure, Job, Rehearsal};

use super::editor::tool_call;
use super::follow::Follower;
use super::session::{Approved, Equipment, Failed, Session, blocking};
use super::{diffs, markdown, review};
use crate::advice;
use crate::args::{Acp, Records};
use crate::commands::execute::Executing;
use crate::ending::{Ending, rendered};
use crate::input::UNSAVED_PLAN;
use crate::terminal::counted;

const LISTED: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Rehearsal,
    Run { force: bool },
}

struct Ran {
    outcome: Result<(), Ending>,
    report: RunReport,
    rehearsal: Option<Rehearsal>,
}

impl Session {
    pub async fn run(&mut self, approved: &Approved, force: bool) -> Result<(), Ending> {
        let Ran { outcome, report, .. } = self.execute(approved, Mode::Run { force }).await?;
        if !report.changes.is_empty() {
            let way_back = match report {
                RunReport { undone: true, .. } => "Those changes were undone.",
                RunReport { checkpoint: Some(_), .. } => "`/undo` takes that back.",
                _ => "The run had no checkpoint, so that cannot be undone.",
            };
            let (count, files) = (counted(report.changes.len(), "file"), list(report.changes.iter().map(changed)));
            self.editor.say(&format!("It changed {count}:\n\n{files}\n{way_back}")).await;
        }
        outcome
    }

    pub async fn rehearse(&mut self, approved: Approved) -> Result<(), Ending> {
        self.rehearses = true;
        self.mark_rehearsed(approved.kept.clone()).await?;
        let approved = self.approved.insert(Approved { is_rehearsed: true, ..approved }).clone();
        let Ran { outcome, rehearsal, .. } = self.execute(&approved, Mode::Rehearsal).await?;
        let Some(call) = rehearsal.map(|rehearsal| self.real_diff(&rehearsal)) else { return outcome };
        if outcome.is_err() {
            self.editor.update(SessionUpdate::ToolCall(call.status(ToolCallStatus::Completed))).await;
            return outcome;
        }
        let id = call.tool_call_id.clone();
        let is_wanted = self
            .editor
            .choose(call.kind(ToolKind::Execute), review::yes_or_no("Run it on the project", "Not now"))
            .await?;
        self.editor.end_call(&id, is_wanted).await;
        if !is_wanted {
            self.editor.say("The Plan is saved, and `/run` runs it.").await;
            return Ok(());
        }
        self.run(&approved, false).await
    }

    /// Says how it ended, and remembers a failure that no checkpoint holds.
    async fn execute(
        &mut self,
        Approved { plan, task, is_rehearsed, .. }: &Approved,
        mode: Mode,
    ) -> Result<Ran, Ending> {
        let Equipment { setup, project, mut permissions } = self.equipment().await?;
        let (Acp { execution, recovery, .. }, rehearsing) = (&self.shared.options, &self.rehearsing(*is_rehearsed));
        let (records, rehearses) =
            (&Records { force: mode == Mode::Run { force: true }, ..Records::default() }, mode == Mode::Rehearsal);
        let executing =
            Executing { execution, recovery, records, rehearsing, rehearses, is_fresh_plan: true, continues: None };
        let job = Job::run(project.clone(), UNSAVED_PLAN, plan).task(task).approvals(State::of_user().ok());
        let (job, text) = (executing.equip(job, &setup)?.report(true), plan.clone());
        let actions = blocking(move || Ok(project.check(UNSAVED_PLAN, &text).actions)).await?;

        let mut follower = Follower::of_run(&mut self.editor, &self.directory, &actions);
        let outcome = follower.follow(job, &self.shared.host, &mut permissions).await.map(drop);
        let (report, rehearsal) = (follower.report.unwrap_or_default(), follower.rehearsal);
        self.editor.say(&verdict(&outcome, mode)).await;
        if let Err(Ending::Job(failure)) = &outcome
            && setup.sandbox(execution, Some(rehearsing))?.is_some()
            && let Some(advice) =
                advice::after_confined_run(failure, &report, execution.allow_net || setup.settings.allow_net)
        {
            self.editor.say(&markdown::text(&format!("Note: {advice}."))).await;
        }
        self.failed = match (&outcome, &rehearsal) {
            (Err(Ending::Job(Failure::Document(_))), Some(rehearsal)) => {
                Some(Failed::Rehearsal { rehearsal: rehearsal.clone(), task: task.clone() })
            }
            (Err(Ending::Job(Failure::Document(_))), None) if report.checkpoint.is_none() => {
                Some(Failed::Run(FailedRun::new(Some(task.clone()), plan, report.clone())))
            }
            _ => None,
        };
        Ok(Ran { outcome, report, rehearsal })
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

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    items.take(LISTED).chain(more).map(|item| format!("- {item}\n")).collect()
}
