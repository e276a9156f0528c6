//! `/undo`.

use std::path::Path;

use agent_client_protocol::v1::schema::{ToolCallLocation, ToolKind};
use xmd_actors::state::State;

use super::editor::{Editor, tool_call};
use super::{markdown, review};
use crate::base::words::{self, counted};
use crate::base::{Ending, blocking};

pub async fn undo(editor: &Editor, directory: &Path, force: bool) -> Result<(), Ending> {
    let place = directory.to_owned();
    let undo = blocking(move || Ok(State::of_user()?.undo(place)?)).await?;
    let (changes, list) = (undo.changes(), markdown::block("text", &words::undo(&undo)));
    if undo.is_empty() && !undo.limits().is_empty() {
        editor.say(&list).await;
    }
    undo.require_changes()?;
    if !force && let Err(objection) = undo.check() {
        editor.say(&format!("{list}\n`/undo force` does this all the same.")).await;
        return Err(objection.into());
    }
    let locations = changes.iter().map(|file| ToolCallLocation::new(directory.join(&file.path)));
    let call = tool_call(ToolKind::Edit, format!("Undo {}", undo.subject()));
    let (id, call) = (call.tool_call_id.clone(), call.content(vec![list.into()]).locations(locations.collect()));
    if !editor.choose(call, review::yes_or_no("Undo", "Keep the files as they are")).await? {
        editor.end_call(&id, false).await;
        editor.say("Nothing was undone.").await;
        return Ok(());
    }
    // From here on a cancel waits until the files are back.
    let applied = blocking(move || Ok(undo.apply(force)?)).await;
    editor.end_call(&id, applied.is_ok()).await;
    applied?;
    editor.say(&format!("{} undone. Another `/undo` takes that back.", counted(changes.len(), "change"))).await;
    Ok(())
}
