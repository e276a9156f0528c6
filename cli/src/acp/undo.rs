//! `/log`, `/undo` and `/redo`.

use std::path::Path;

use agent_client_protocol::v1::schema::{ToolCallLocation, ToolKind};
use xmd_actors::state::{State, UndoTarget};

use super::editor::{Editor, tool_call};
use super::{markdown, review};
use crate::base::words::{self, UndoVerbs};
use crate::base::{Ending, blocking};

pub async fn log(editor: &Editor, directory: &Path) -> Result<(), Ending> {
    let place = directory.to_owned();
    let runs = blocking(move || Ok(State::of_user()?.log(place)?)).await?;
    let text = if runs.is_empty() { words::EMPTY_LOG.into() } else { words::log(&runs) };
    editor.say(&markdown::block("text", &text)).await;
    Ok(())
}

pub async fn take_back(editor: &Editor, directory: &Path, target: UndoTarget, force: bool) -> Result<(), Ending> {
    let place = directory.to_owned();
    let undo = blocking(move || Ok(State::of_user()?.take_back(place, target)?.forced(force)?)).await?;
    let verbs = UndoVerbs::of(&undo);
    let (changes, list) = (undo.changes(), markdown::block("text", &words::undo(&undo)));
    if undo.is_empty() && !undo.limits().is_empty() {
        editor.say(&list).await;
    }
    undo.require_changes()?;
    if !force && let Err(objection) = undo.check() {
        let number = if let UndoTarget::Run(number) = target { format!(" {number}") } else { String::new() };
        editor.say(&format!("{list}\n`/{}{number} force` does this all the same.", verbs.command)).await;
        return Err(objection.into());
    }
    let locations = changes.iter().map(|file| ToolCallLocation::new(directory.join(&file.path)));
    let call = tool_call(ToolKind::Edit, format!("{} {}", verbs.title, undo.subject()));
    let (id, call) = (call.tool_call_id.clone(), call.content(vec![list.into()]).locations(locations.collect()));
    if !editor.choose(call, review::yes_or_no(verbs.title, "Keep the files as they are")).await? {
        editor.end_call(&id, false).await;
        editor.say(&format!("Nothing was {}.", verbs.done)).await;
        return Ok(());
    }
    let outcome = words::after_undo(&undo, "/");
    // From here on a cancel waits until the files are back.
    let applied = blocking(move || Ok(undo.apply(force)?)).await;
    editor.end_call(&id, applied.is_ok()).await;
    applied?;
    editor.say(&format!("{outcome}.")).await;
    Ok(())
}
