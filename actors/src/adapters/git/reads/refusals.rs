//! Says why a read of git's history has failed, and what to do instead.

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::{GitQuery, Revision};

use super::commands;
use crate::adapters::git::is_exhaustion;
use crate::adapters::git::program::{Git, GitError, words};
use crate::ports::FileError;

const WITHOUT_GIT: &str = "Go on without git's history, and read the files with `<File>` and `<Grep>`";
const DEEPEN: &str = "Only the user can fetch the rest, with `git fetch --unshallow`";
const MAX_ANSWER_BYTES: usize = 8192;

/// What git printed is left out for an agent.
pub(super) fn of_error(error: GitError, is_generated: bool) -> FileError {
    let cause = match error {
        GitError::Cancelled => return FileError::Cancelled,
        GitError::Io(error) if is_exhaustion(&error) => {
            return FileError::Broken("git cannot be started: too many files are open. Raise `ulimit -n`".into());
        }
        GitError::NotInstalled => "git is not installed, or is not on PATH".into(),
        GitError::NoRepository => "the working directory is in no git repository".into(),
        GitError::Failed { .. } | GitError::Io(_) if is_generated => {
            "git cannot read this repository. It may be damaged, belong to another user, or be a partial clone that \
             lacks these files"
                .into()
        }
        GitError::Failed { .. } | GitError::Io(_) => format!("git cannot read this repository: {error}"),
        GitError::Filters => error.to_string(),
    };
    Refusal::read_failed(format!("{cause}. {WITHOUT_GIT}")).into()
}

/// Git would show the first commit of a shallow clone as if it had added every file. `newer` commits were found before.
pub(super) fn at_end_of_shallow_clone(newer: usize) -> Refusal {
    let instead = match newer {
        0 => "`<Git.Show>` with a `path` still reads its files".to_owned(),
        _ => format!("`limit={{{newer}}}` gives the commits after it"),
    };
    Refusal::read_failed(format!(
        "this is a shallow clone, which does not know what its oldest commit changed. {instead}. {DEEPEN}"
    ))
}

/// What is wrong with the query, after git has failed on it. Asking git first would slow every read that succeeds.
pub(super) async fn of_query(
    git: &Git,
    query: &GitQuery,
    cancel: &CancellationToken,
) -> Result<Option<Refusal>, GitError> {
    let resolve = async |revision: &Revision| {
        let command = [words("rev-parse --quiet --verify"), vec![commands::commit(revision)]].concat();
        git.output(&command, MAX_ANSWER_BYTES, cancel).await
    };
    let has_commits = match resolve(&Revision::head()).await {
        Err(GitError::Failed { status: Some(1), .. }) => false,
        head => head.map(|_| true)?,
    };
    for revision in revisions(query) {
        match resolve(&revision).await {
            Err(GitError::Failed { .. }) if has_commits => return Ok(Some(unknown(git, &revision))),
            Err(GitError::Failed { .. }) => {
                return Ok(Some(Refusal::read_failed(format!("the repository has no commit yet. {WITHOUT_GIT}"))));
            }
            resolved => drop(resolved?),
        }
    }
    let GitQuery::File { revision, path, .. } = query else { return Ok(None) };
    let list = [
        words("ls-tree -z"),
        vec![commands::commit(revision)],
        git.limited_to(Some(path.as_str().trim_end_matches('/'))),
    ];
    let entry = git.output(&list.concat(), MAX_ANSWER_BYTES, cancel).await?;
    let problem = match entry.split(|byte| *byte == b' ').nth(1) {
        None => "does not exist in that commit. `<Git.Log>` with this `path` gives the commits that changed it",
        Some(b"blob") => return Ok(None),
        Some(_) => "is a directory in that commit. Name a file, or give the directory to `<Git.Diff>`",
    };
    Ok(Some(Refusal::read_failed(format!("`{path}` {problem}"))))
}

/// The commits that a query names.
pub(super) fn revisions(query: &GitQuery) -> Vec<Revision> {
    match query {
        GitQuery::Diff { from, to, .. } => {
            [from.clone().unwrap_or_else(Revision::head)].into_iter().chain(to.clone()).collect()
        }
        GitQuery::Commit(revision) | GitQuery::File { revision, .. } => vec![revision.clone()],
        _ => vec![Revision::head()],
    }
}

/// The id of a blob gets the same words as an unknown one, or it would confirm a guess at a hidden file's content.
fn unknown(git: &Git, revision: &Revision) -> Refusal {
    let shallow = match git.shallow_ends().is_empty() {
        true => String::new(),
        false => format!(". This is a shallow clone, which lacks older commits. {DEEPEN}"),
    };
    Refusal::read_failed(format!(
        "`{revision}` names no commit here. `<Git.Log>` gives the ids of those that exist{shallow}"
    ))
}
