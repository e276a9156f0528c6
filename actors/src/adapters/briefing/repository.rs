//! The branch, the uncommitted work and the last commits, in a few lines.

use std::path::Path;

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use xmd_runtime::secrets::{masked, scan};

use super::{quoted, whole_lines};
use crate::adapters::disk::PrivateFiles;
use crate::adapters::git::{Change, Summary};

const COMMITS: usize = 10;
const SUBJECT_CHARACTERS: usize = 80;
const CHANGES_BYTES: usize = 900;
const ALL_BYTES: usize = 2 << 10;
/// No more could be shown, even if most were hidden.
const JUDGED_CHANGES: usize = 500;

/// Nothing where there is no repository or no git, or if `cancel` fires first.
pub(super) async fn describe(files: Option<PrivateFiles>, cancel: &CancellationToken) -> String {
    let Some(files) = files else { return String::new() };
    let Ok(summary) = Summary::of(files.directory(), COMMITS, cancel).await else { return String::new() };
    spawn_blocking(move || render(&summary, &files)).await.unwrap_or_default()
}

/// This blocks.
fn render(summary: &Summary, files: &PrivateFiles) -> String {
    let judged = &summary.changes[..summary.changes.len().min(JUDGED_CHANGES)];
    let are_hidden = files.are_hidden(judged.iter().map(|(_, path)| Path::new(path)));
    let visible = judged.iter().zip(are_hidden).filter(|(_, is_hidden)| !is_hidden);
    let changes: String = visible.map(|((change, path), _)| format!("{} {}\n", word(*change), quoted(path))).collect();
    let shown = whole_lines(&changes, CHANGES_BYTES);

    let mut text = match &summary.branch {
        Some(branch) => format!("On the branch {}.\n", quoted(branch)),
        None => "On no branch.\n".into(),
    };
    text += if changes.is_empty() { "No uncommitted changes.\n" } else { "Uncommitted:\n" };
    text += shown;
    if shown.len() < changes.len() || judged.len() < summary.changes.len() || summary.has_more_changes {
        text += "and more\n";
    }
    text += if summary.commits.is_empty() { "No commits.\n" } else { "The last commits, newest first:\n" };
    for commit in &summary.commits {
        // Masked before it is cut, since half a password is no longer recognised.
        let subject = masked(&commit.subject);
        let subject: String = subject.chars().filter(|it| !it.is_control()).take(SUBJECT_CHARACTERS).collect();
        text += &format!("{} {subject}\n", commit.id);
    }
    let has_secret = summary.commits.iter().any(|it| !matches!(scan(&it.subject, None), Ok(None)));
    if has_secret { String::new() } else { whole_lines(&text, ALL_BYTES).to_owned() }
}

fn word(change: Change) -> &'static str {
    match change {
        Change::Added => "added",
        Change::Modified => "modified",
        Change::Deleted => "deleted",
        Change::Conflicted => "conflicted",
        Change::Untracked => "untracked",
    }
}
