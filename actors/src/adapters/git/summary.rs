//! The state of a repository in brief: the branch, the uncommitted work and the last commits.

use std::path::Path;

use tokio_util::sync::CancellationToken;
use xmd_runtime::files::name_as_text;

use super::program::{Git, GitError, LOG, words};

/// To look inside a submodule, git would start again there, with that repository's filters.
const STATUS: &str =
    "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules=dirty";
const MAX_STATUS_BYTES: usize = 4 << 20;
const MAX_LOG_BYTES: usize = 64 << 10;

/// Nothing in it has been held against the rules for hidden files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Summary {
    /// Its short name. `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// From the directory, tracked files first. A rename counts as a deletion and an addition.
    pub changes: Vec<(Change, String)>,
    /// There were too many changes to list them all.
    pub has_more_changes: bool,
    /// The newest first. Below the top of a repository, only those that changed something in the directory.
    pub commits: Vec<CommitLine>,
}

/// How a file differs from `HEAD`, whether or not that is staged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Added,
    Modified,
    Deleted,
    Conflicted,
    Untracked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitLine {
    /// Abbreviated.
    pub id: String,
    pub subject: String,
}

impl Summary {
    /// For a canonical directory, with at most this many commits. To stop it, fire `cancel` and await it.
    pub async fn of(directory: &Path, commits: usize, cancel: &CancellationToken) -> Result<Self, GitError> {
        let git = Git::around(directory)?;
        let (status, commits) = tokio::join!(status(&git, cancel), last_commits(&git, commits, cancel));
        Ok(Self { commits: commits?, ..status? })
    }
}

async fn status(git: &Git, cancel: &CancellationToken) -> Result<Summary, GitError> {
    let arguments = [git.without_filters(cancel).await?, words(STATUS), git.limited_to(None)].concat();
    let printed = git.output(&arguments, MAX_STATUS_BYTES, cancel).await?;
    let mut summary = Summary { has_more_changes: printed.len() > MAX_STATUS_BYTES, ..Summary::default() };
    for record in whole_records(&printed).map(name_as_text) {
        if let Some(branch) = record.strip_prefix("# branch.head ") {
            summary.branch = (branch != "(detached)").then(|| branch.to_owned());
        } else if let Some((change, path)) = change_in(&record)
            && let Some(path) = path.strip_prefix(&git.prefix).filter(|path| !path.is_empty())
        {
            // A repository inside this one is listed with a final slash.
            summary.changes.push((change, path.trim_end_matches('/').to_owned()));
        }
    }
    Ok(summary)
}

/// Reads one record of `--porcelain=v2`, whose path follows a fixed number of fields.
fn change_in(record: &str) -> Option<(Change, &str)> {
    let (change, fields) = match record.as_bytes() {
        [b'?', ..] => (Change::Untracked, 1),
        [b'u', ..] => (Change::Conflicted, 10),
        [b'1', _, b'D', ..] | [b'1', _, _, b'D', ..] => (Change::Deleted, 8),
        [b'1', _, b'A', ..] | [b'1', _, _, b'A', ..] => (Change::Added, 8),
        [b'1', ..] => (Change::Modified, 8),
        _ => return None,
    };
    Some((change, record.splitn(fields + 1, ' ').nth(fields)?))
}

async fn last_commits(git: &Git, count: usize, cancel: &CancellationToken) -> Result<Vec<CommitLine>, GitError> {
    // `HEAD` is missing until the first commit.
    let log = words(&format!("{LOG} -z --format=%h%x20%s --max-count={count} --ignore-missing HEAD"));
    let printed = git.output(&[log, git.limited_to(None)].concat(), MAX_LOG_BYTES, cancel).await?;
    let commit = |record| {
        let record = String::from_utf8_lossy(record);
        record.split_once(' ').map(|(id, subject)| CommitLine { id: id.to_owned(), subject: subject.to_owned() })
    };
    Ok(whole_records(&printed).filter_map(commit).collect())
}

/// Each ends in a zero byte, which the last one lacks if git was stopped.
pub(super) fn whole_records(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed.split_inclusive(|byte| *byte == 0).filter_map(|record| record.strip_suffix(b"\0"))
}
