//! The review of a draft, as a message and a permission request.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, SessionUpdate, ToolCall, ToolCallLocation, ToolCallStatus, ToolKind,
};
use xmd_actors::questions::{ActionKind, Decision, Part, Review};

use super::draft::Draft;
use super::editor::{Editor, tool_call};
use super::entries::Entries;
use super::prompt::{self, Prompt};
use super::{diffs, markdown};
use crate::base::Ending;
use crate::base::words::counted;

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
const LEFT: &str = "This command ends the review of the draft. `/continue` goes back to it.";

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

/// Shows a draft for which no approval is asked.
pub async fn show(editor: &Editor, review: &Review, directory: &Path) {
    let draft = Draft::of(review);
    editor.say(&draft.overview()).await;
    if review.can_approve() {
        show_source(editor, review).await;
        editor.say(&diffs::as_markdown(&draft.content(directory))).await;
    } else {
        // Its problems are about its source, and its preview is incomplete.
        editor.say(&markdown::block("markdown", &review.draft)).await;
    }
    Entries::of(&review.actions).send(editor).await;
}

/// Editors keep a finished call folded until the person opens it.
async fn show_source(editor: &Editor, review: &Review) {
    let call = tool_call(ToolKind::Other, format!("The source of draft {}", review.number))
        .content(vec![markdown::block("markdown", &review.draft).into()]);
    editor.update(SessionUpdate::ToolCall(call.status(ToolCallStatus::Completed))).await;
}

/// Shows a draft, and gives the approval that it gets, if any.
pub async fn approval(
    editor: &Editor,
    review: &Review,
    offered: &[Approval],
    directory: &Path,
) -> Result<Option<Approval>, Ending> {
    if !review.can_approve() {
        show(editor, review, directory).await;
        return editor.require_not_cancelled().map(|()| None);
    }
    let draft = Draft::of(review);
    editor.say(&draft.overview()).await;
    show_source(editor, review).await;
    Entries::of(&review.actions).send(editor).await;

    let mut choices: Vec<_> = offered.iter().map(|approval| (approval.option(), Some(*approval))).collect();
    // An editor that takes the first option which does not allow must get the rejection.
    choices.insert(1, (rejection("Reject"), None));
    let call = proposal(review, directory).content(draft.content(directory));
    let id = call.tool_call_id.clone();
    let approval = editor.choose(call, choices).await?;
    editor.end_call(&id, approval.is_some()).await;
    // As under `--yes`, such a draft does not run unless a person says so.
    if approval == Some(Approval::Run) && editor.may_approve_unseen() && review.needs_a_person() {
        let reason = if review.unhides_files() { "The Plan unhides files" } else { "The check failed" };
        editor.say(&format!("{reason}, and avante may have approved the Plan without asking you.")).await;
        return Ok(Some(Approval::Save));
    }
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
        let reply = editor.next_prompt(&question, LEFT, |prompt| match prompt {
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
    let others = || review.actions.iter().filter(|action| !action.kind.changes_files());
    let commands = others().filter(|action| action.kind == ActionKind::Command).count();
    let mut title =
        format!("Draft {}: {}, {}", review.number, counted(changes.len(), "file"), counted(commands, "command"));
    if others().count() > commands {
        title += &format!(", {}", counted(others().count() - commands, "other action"));
    }
    if !unknown.is_empty() {
        title += &format!(", {} not known", counted(unknown.len(), "change"));
    }
    if review.failed_check_command() {
        title += ", check failed";
    }
    if review.unhides_files() {
        title += ", unhides files";
    }
    // A client may allow edits unasked, and that must not let a command through.
    let only_edits = others().all(|action| action.kind == ActionKind::Question) && unknown.is_empty();
    let kind = if only_edits { ToolKind::Edit } else { ToolKind::Execute };
    let locations = changes.iter().map(|change| ToolCallLocation::new(directory.join(&change.path)));
    tool_call(kind, title).locations(locations.collect())
}
