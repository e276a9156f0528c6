//! `/undo` and `/redo`.

use agent_client_protocol::v1::schema::{ToolCallLocation, ToolKind};
use xmd_actors::state::{State, UndoTarget};

use super::editor::tool_call;
use super::session::Session;
use super::{markdown, review};
use crate::base::words::{self, UndoVerbs};
use crate::base::{Ending, blocking};

impl Session {
    pub async fn take_back(&mut self, target: UndoTarget, force: bool) -> Result<(), Ending> {
        let Self { editor, directory, buffers, .. } = self;
        let place = directory.clone();
        let undo = blocking(move || Ok(State::of_user()?.take_back(place, target)?.forced(force)?)).await?;
        let verbs = UndoVerbs::of(&undo);
        let (changes, list) = (undo.changes(), markdown::block("text", &words::undo(&undo)));
        if undo.is_empty() && !undo.limits().is_empty() {
            editor.say(&list).await;
        }
        undo.require_changes()?;
        let number = if let UndoTarget::Run(number) = target { format!(" {number}") } else { String::new() };
        let command = format!("/{}{number}", verbs.command);
        if !force && let Err(objection) = undo.check() {
            editor.say(&format!("{list}\n`{command} force` does this all the same.")).await;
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
        if !force {
            let paths: Vec<_> = changes.into_iter().map(|file| file.path).collect();
            if let Err(unsaved) = buffers.require_saved(editor, directory, paths, &command).await {
                editor.end_call(&id, false).await;
                return Err(unsaved);
            }
        }
        let outcome = words::after_undo(&undo, "/");
        // From here on a cancel waits until the files are back.
        let applied = blocking(move || Ok(undo.apply(force)?)).await;
        editor.end_call(&id, applied.is_ok()).await;
        applied?;
        editor.say(&format!("{outcome}.")).await;
        Ok(())
    }
}
