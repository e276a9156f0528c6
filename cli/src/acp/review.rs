//! A draft as a message and as plan entries, and its review as a permission request.

use std::path::Path;

use agent_client_protocol::v1::schema::{PermissionOption, PermissionOptionKind, ToolCall, ToolCallLocation, ToolKind};
use xmd_actors::UnknownChange;
use xmd_actors::questions::{Action, ActionKind, Decision, Part, Review};

use super::diffs::Diffs;
use super::editor::{Editor, tool_call};
use super::entries::Entries;
use super::markdown::{self, code};
use super::prompt::{self, Prompt};
use crate::base::words::{counted, verb};
use crate::base::{Ending, rendered};

/// What is done with a draft that is approved.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Approval {
    Run,
    Rehearse,
    Save,
    /// The document whose `<Plan>` wrote it goes on.
    Return,
}

/// The one id that every editor takes for a yes.
const ALLOW: &str = "allow";

impl Approval {
    /// Some editors bind their keys by an option's kind, so no two options have the same. None is `allow_always`: an
    /// editor may remember that, and nothing runs without an approval of its own.
    fn option(self) -> PermissionOption {
        let allow = |name| PermissionOption::new(ALLOW, name, PermissionOptionKind::AllowOnce);
        match self {
            Self::Run => allow("Approve and run"),
            Self::Rehearse => allow("Approve and rehearse"),
            Self::Return => allow("Approve"),
            Self::Save => PermissionOption::new("save", "Save only", PermissionOptionKind::RejectAlways),
        }
    }
}

/// The choices of a question that is answered with yes or no.
pub fn yes_or_no(yes: &str, no: &str) -> Vec<(PermissionOption, bool)> {
    vec![(PermissionOption::new(ALLOW, yes, PermissionOptionKind::AllowOnce), true), (rejection(no), false)]
}

fn rejection(name: &str) -> PermissionOption {
    PermissionOption::new("reject", name, PermissionOptionKind::RejectOnce)
}

pub async fn show(editor: &Editor, review: &Review) {
    editor.say(&format!("**Draft {}**\n\n{}", review.number, markdown::block("markdown", &review.draft))).await;
    if !review.diagnostics.is_empty() {
        editor.say(&markdown::output(&rendered(&review.diagnostics))).await;
    }
    Entries::of(&review.actions).send(editor).await;
}

/// The approval that the person gives, if any.
pub async fn approval(
    editor: &Editor,
    review: &Review,
    offered: &[Approval],
    directory: &Path,
) -> Result<Option<Approval>, Ending> {
    if !review.can_approve() {
        return editor.require_not_cancelled().map(|()| None);
    }
    let mut choices: Vec<_> = offered.iter().map(|approval| (approval.option(), Some(*approval))).collect();
    // An editor that takes the first option which does not allow must get the rejection.
    choices.insert(1, (rejection("Reject"), None));
    let call = proposal(review, directory);
    let id = call.tool_call_id.clone();
    let approval = editor.choose(call, choices).await?;
    editor.end_call(&id, approval.is_some()).await;
    Ok(approval)
}

/// What follows when a draft is not approved.
pub async fn after_rejection(editor: &mut Editor, review: &Review) -> Result<Decision, Ending> {
    if !review.can_revise {
        editor.say("That was the agent's last draft, so this planning has ended.").await;
        return Ok(Decision::Stop);
    }
    let errors = if review.can_approve() { "" } else { "This draft has errors, so it cannot be approved. " };
    let mut question = format!(
        "{errors}What should change? Your next prompt goes to the agent. `/drop PATH` leaves a file out, and `/plan` \
         starts afresh."
    );
    loop {
        let reply = editor.next_prompt(&question, |prompt| match prompt {
            Prompt::Text(feedback) => {
                Some(prompt::require_task(&feedback).map(|()| Decision::RequestChanges { feedback }))
            }
            Prompt::Drop(part) => Some(without(review, &part)),
            _ => None,
        });
        match reply.await? {
            Ok(decision) => return Ok(decision),
            Err(why) => question = format!("{}. What should change?", markdown::text(&why)),
        }
    }
}

/// It is worked out here, so that a refusal does not show the whole draft again.
fn without(review: &Review, part: &Part) -> Result<Decision, String> {
    review.without(part).map(|draft| Decision::Edit { draft }).map_err(|why| format!("Nothing was dropped: {why}"))
}

fn proposal(review: &Review, directory: &Path) -> ToolCall {
    let (changes, unknown) = (&review.preview.changes, &review.preview.unknown);
    let mut diffs = Diffs::new(directory);
    let mut content = diffs.of(changes);
    for change in unknown {
        content.push(not_known(change).into());
        content.extend(diffs.of(&change.change));
    }
    let others = || review.actions.iter().filter(|action| !action.kind.changes_files());
    content.extend(others().map(|action| described(action).into()));
    if content.is_empty() {
        content.push("It changes no file, runs no command, fetches no URL and asks no one.".into());
    }
    let commands = others().filter(|action| action.kind == ActionKind::Command).count();
    let mut title =
        format!("Draft {}: {}, {}", review.number, counted(changes.len(), "file"), counted(commands, "command"));
    if others().count() > commands {
        title += &format!(", {}", counted(others().count() - commands, "other action"));
    }
    if !unknown.is_empty() {
        title += &format!(", {} not known", counted(unknown.len(), "change"));
    }
    // A client may allow edits unasked, and that must not let a command through.
    let only_edits = others().all(|action| action.kind == ActionKind::Question) && unknown.is_empty();
    let kind = if only_edits { ToolKind::Edit } else { ToolKind::Execute };
    let locations = changes.iter().map(|change| ToolCallLocation::new(directory.join(&change.path)));
    tool_call(kind, title).content(content).locations(locations.collect())
}

fn not_known(UnknownChange { line, through, path, reason, .. }: &UnknownChange) -> String {
    let file = path.as_deref().map_or("files".into(), code);
    format!("{} may change {file}, which is not known until it runs: {reason}.", place(*line, through.as_deref()))
}

/// Never cut short: this is the only place where the command of a component can be read.
fn described(action: &Action) -> String {
    let computed = action.computed.then(|| "computed when it runs".to_owned());
    let notes = computed.into_iter().chain(action.notes.iter().map(|note| markdown::text(note)));
    let notes: String = notes.map(|note| format!(" ({note})")).collect();
    let subject = markdown::block(if action.kind == ActionKind::Command { "sh" } else { "text" }, &action.subject);
    format!("{} will {}{notes}:\n\n{subject}", place(action.line, action.through.as_deref()), verb(action.kind))
}

fn place(line: usize, through: Option<&str>) -> String {
    match through {
        Some(component) => format!("Line {line}, through {},", code(&format!("<{component}>"))),
        None => format!("Line {line}"),
    }
}
