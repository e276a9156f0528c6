//! Makes the known changes of a draft on the check command's view.
//!
//! They are worked out from the view's own files, with a document's authority. So they reach the hidden files that are
//! there, and cannot bring back one that was taken out.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;
use xmd_runtime::check::{Outline, preview_until};
use xmd_runtime::files::{AccessPolicy, FileChange, Lookup, WorkspacePath};
use xmd_runtime::protocol::{EffectResult, InspectRequest};

use super::check::blocking;
use crate::adapters::sandbox::OpenSandbox;
use crate::children::reader::inspect;
use crate::job::Workspace;
use crate::ports::FileError;

pub(super) struct Put {
    /// The elements with a change that is not known, and the changes that the view refused.
    pub steps_left_out: usize,
    /// The changes that give a file another text.
    pub edits: Vec<FileChange>,
}

pub(super) async fn put_changes(
    view: &Workspace,
    sandbox: &OpenSandbox,
    outline: Outline,
    cancel: &CancellationToken,
) -> EffectResult<Put> {
    let request = InspectRequest::new(outline.named_paths(), InspectRequest::MAX_BYTES);
    let mut lookups = inspect(&*view.files.reader(), request, cancel).await?;
    // This process can read what the sandbox hides from its commands, and must not move that into their sight.
    lookups.retain(|_, lookup| !matches!(lookup, Lookup::Found(entry) if sandbox.hides(&entry.path)));
    let cancel = cancel.clone();
    let (preview, outline) =
        blocking(move || (preview_until(&outline, &lookups, || cancel.is_cancelled()), outline)).await?;

    let elements: HashSet<_> = preview.unknown.iter().map(|unknown| unknown.line).collect();
    let mut steps_left_out = elements.len();
    let edits = preview.changes.iter().filter(|change| change.after.is_some() && change.after != change.before);
    let edits = edits.cloned().collect();
    // One file may move to where another was, or to where a directory was, so everything that leaves goes first.
    let (removals, writes) = split(preview.changes);
    steps_left_out += apply_all(view, removals).await?;
    for (path, to) in outline.moved_directories() {
        // One that still holds a file stays, and that file's step has been counted.
        is_refused(view.files.move_empty_directory(path, to).await)?;
    }
    steps_left_out += apply_all(view, writes).await?;
    Ok(Put { steps_left_out, edits })
}

/// The removals and the writes. A move is one of each.
fn split(changes: Vec<FileChange>) -> (Vec<FileChange>, Vec<FileChange>) {
    let (mut removals, mut writes) = (Vec::new(), Vec::new());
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
    (removals, writes)
}

/// Gives the number that the view refused, such as one to a file that the sandbox protects.
async fn apply_all(view: &Workspace, changes: Vec<FileChange>) -> EffectResult<usize> {
    let mut refused = 0;
    for change in changes {
        let applied = view.files.apply(&WorkspacePath::parse(&change.path)?, change, AccessPolicy::default()).await;
        refused += usize::from(is_refused(applied)?);
    }
    Ok(refused)
}

fn is_refused(outcome: Result<(), FileError>) -> Result<bool, FileError> {
    match outcome {
        Ok(()) => Ok(false),
        Err(FileError::Refused(_)) => Ok(true),
        Err(error) => Err(error),
    }
}
