//! Writes the difference between two versions of a file as the hunks of a `<File.Edit>`.

use std::collections::HashSet;
use std::sync::Arc;

use super::CannotDrop;
use super::draft::applied;
use crate::files::{
    Change, DiffHunk, DiffLine, Edit, Encoding, FileChange, FileKind, FileVersion, Patch, WorkspacePath,
};
use crate::secrets;

/// The lines of context that are tried in turn. None suits lines that cannot be quoted, and many suit those that repeat.
const CONTEXTS: [usize; 4] = [3, 0, 12, 48];

/// The text of hunks that are sure to turn `from` into `to`, in a file that held `original` when the run began.
pub(super) fn hunks_between(
    path: &str,
    original: &FileVersion,
    from: &FileVersion,
    to: &FileVersion,
    draft: &str,
) -> Result<String, CannotDrop> {
    let workspace_path = WorkspacePath::parse(path).map_err(|_| CannotDrop::NotWritable)?;
    let change = FileChange::new(path, Some(from.clone()), Some(to.clone()));
    let mut refusal = CannotDrop::NotWritable;
    for context in CONTEXTS {
        let hunks = change.hunks(context).ok_or(CannotDrop::NotWritable)?;
        let text = mode_header(from.kind, to.kind) + &hunks.iter().map(written).collect::<String>();
        let Ok(patch) = Patch::parse(text.clone()) else { continue };
        let edit = Change::Edit(workspace_path.clone(), Edit::Hunks(Arc::new(patch)));
        if applied(&edit, original, from).as_ref() != Some(to) {
            continue;
        }
        if !quotes_a_secret(&change, &hunks, draft) {
            return Ok(text);
        }
        refusal = CannotDrop::WouldQuoteSecret;
    }
    Err(refusal)
}

fn mode_header(from: FileKind, to: FileKind) -> String {
    let mode = |kind| if kind == FileKind::Executable { "100755" } else { "100644" };
    if from == to { String::new() } else { format!("old mode {}\nnew mode {}\n", mode(from), mode(to)) }
}

fn written(hunk: &DiffHunk) -> String {
    let mut text = format!("@@ -{} @@\n", hunk.before.start + usize::from(!hunk.before.is_empty()));
    for (role, line) in &hunk.lines {
        let sign = match role {
            DiffLine::Context => ' ',
            DiffLine::Removed => '-',
            DiffLine::Added => '+',
        };
        text += &format!("{sign}{}\n", without_ending(line));
        if !line.ends_with('\n') {
            text += "\\ No newline at end of file\n";
        }
    }
    text
}

fn without_ending(line: &str) -> &str {
    line.lines().next().unwrap_or_default()
}

/// The edited draft goes to the agent and may be committed, so it may gain no line that a request would not have shown.
fn quotes_a_secret(change: &FileChange, hunks: &[DiffHunk], draft: &str) -> bool {
    let mut masked_lines = HashSet::new();
    for version in change.before.iter().chain(&change.after) {
        let content = Encoding::take_off(&version.content).map(|(_, content)| content).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let masked = secrets::masked(&text);
        let differing = text.lines().zip(masked.lines()).filter(|(line, masked)| line != masked);
        masked_lines.extend(differing.map(|(line, _)| line.to_owned()));
    }
    let quoted = || hunks.iter().flat_map(|hunk| &hunk.lines).map(|(_, line)| line.as_str());
    quoted().map(without_ending).any(|line| masked_lines.contains(line) && !draft.contains(line))
        || !matches!(secrets::scan(&quoted().collect::<String>(), Some(&change.path)), Ok(None))
}
