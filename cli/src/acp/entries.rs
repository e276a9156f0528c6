//! A Plan's actions as the protocol's plan entries, and how far a run has come through them.

use agent_client_protocol::v1::schema::{Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, SessionUpdate};
use xmd_actors::questions::{Action, ActionKind};
use xmd_actors::report::RunStep;

use super::editor::Editor;
use super::markdown;
use crate::base::words::verb;

/// An update repeats every entry, so a run of a long Plan sends only about this many.
const UPDATES: usize = 64;

pub struct Entries {
    entries: Vec<(Action, PlanEntryStatus)>,
    /// How many changes the editor has not been told of.
    unsent: usize,
}

impl Entries {
    pub fn of(actions: &[Action]) -> Self {
        Self { entries: actions.iter().map(|action| (action.clone(), PlanEntryStatus::Pending)).collect(), unsent: 0 }
    }

    pub async fn send(&mut self, editor: &Editor) {
        self.unsent = 0;
        let entry = |(action, status): &(Action, PlanEntryStatus)| {
            let subject = markdown::code(&markdown::first_line(&action.subject));
            let content = format!("{} {subject}", verb(action.kind));
            PlanEntry::new(content, PlanEntryPriority::Medium, status.clone())
        };
        editor.update(SessionUpdate::Plan(Plan::new(self.entries.iter().map(entry).collect()))).await;
    }

    /// A line that uses a component has all of that component's actions, which run in their order.
    pub async fn begin(&mut self, step: &RunStep, editor: &Editor) {
        let on_its_line =
            self.pending().filter(|(action, _)| action.line == step.line && action.kind != ActionKind::Question);
        if let Some((_, status)) = on_its_line.min_by_key(|(action, _)| action.subject.trim() != step.subject.trim()) {
            *status = PlanEntryStatus::InProgress;
            self.note_change(editor).await;
        }
    }

    /// An entry cannot fail, so it goes back to what has yet to be done.
    pub async fn end(&mut self, has_succeeded: bool, editor: &Editor) {
        if let Some((_, status)) = self.entries.iter_mut().find(|(_, status)| *status == PlanEntryStatus::InProgress) {
            *status = if has_succeeded { PlanEntryStatus::Completed } else { PlanEntryStatus::Pending };
            self.note_change(editor).await;
        }
    }

    /// A question is no step, and does not say which line it comes from.
    pub async fn note_answer(&mut self, editor: &Editor) {
        let asked = self.pending().find(|(action, _)| action.kind == ActionKind::Question);
        if let Some((_, status)) = asked {
            *status = PlanEntryStatus::Completed;
            self.note_change(editor).await;
        }
    }

    /// After a run that succeeded, what is left was not needed, such as a branch that was not taken.
    pub async fn finish(&mut self, has_succeeded: bool, editor: &Editor) {
        let count = self.entries.len();
        if has_succeeded {
            self.entries.retain(|(_, status)| *status != PlanEntryStatus::Pending);
        }
        if self.unsent > 0 || self.entries.len() < count {
            self.send(editor).await;
        }
    }

    /// Each entry changes twice: when it begins and when it ends.
    async fn note_change(&mut self, editor: &Editor) {
        self.unsent += 1;
        if self.unsent * UPDATES >= 2 * self.entries.len() {
            self.send(editor).await;
        }
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut (Action, PlanEntryStatus)> {
        self.entries.iter_mut().filter(|(_, status)| *status == PlanEntryStatus::Pending)
    }
}
