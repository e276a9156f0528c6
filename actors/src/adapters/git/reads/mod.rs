//! Answers `<Git.Diff>`, `<Git.Log>` and `<Git.Show>`.
//!
//! Git is asked about all files, and what it prints of hidden ones is dropped here. So no limit, count or refusal may
//! depend on what was dropped.

mod commands;
mod output;
mod pass;
mod refusals;
mod renames;

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Refusal, RefusalKind};
use xmd_runtime::files::{
    FileDiff, GitCollector, GitQuery, GitResult, LineRange, Revision, WorkspacePath, name_as_text,
};

pub use self::commands::MAX_COMPARED_BYTES;
use self::output::{Item, Output};
use self::pass::Pass;
use super::program::{Git, GitError};
use super::summary::whole_records;
use crate::ports::FileError;

const MAX_UNTRACKED_NAMES_BYTES: usize = 16 << 20;
/// Git counts commits in 32 bits.
const MAX_COMMITS: usize = 1 << 30;

/// The working directory as it is now, for whoever reads. Its calls may block.
pub trait CurrentFiles {
    /// The path need not exist.
    fn is_hidden(&self, path: &str) -> bool;

    fn exists(&self, path: &str) -> bool;

    /// The file as an addition, if it can be read.
    fn as_added(&self, path: &str) -> Option<FileDiff>;
}

/// Reads in a canonical directory. It blocks while it judges paths, so it needs a thread of its own.
pub async fn read(
    directory: &Path,
    files: &dyn CurrentFiles,
    collector: GitCollector,
    cancel: &CancellationToken,
) -> Result<GitResult, FileError> {
    let failed = |error| refusals::of_error(error, collector.is_generated());
    let reading = Reading { git: Git::around(directory).map_err(failed)?, files, empty: &collector, cancel };
    let result = match collector.query() {
        GitQuery::File { revision, path, lines } => reading.file(revision, path, lines.clone()).await,
        _ => reading.changes().await,
    };
    match result {
        Ok(result) => Ok(result),
        Err(Stop::Refused(refusal)) => Err(refusal.into()),
        Err(Stop::Git(error @ GitError::Failed { .. })) => {
            let refusal = refusals::of_query(&reading.git, collector.query(), cancel).await.map_err(failed)?;
            Err(refusal.map_or_else(|| failed(error), FileError::from))
        }
        Err(Stop::Git(error)) => Err(failed(error)),
    }
}

#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Git(#[from] GitError),
}

struct Reading<'a> {
    git: Git,
    files: &'a dyn CurrentFiles,
    /// Each pass fills a clone of it.
    empty: &'a GitCollector,
    cancel: &'a CancellationToken,
}

impl Reading<'_> {
    async fn file(
        &self,
        revision: &Revision,
        path: &WorkspacePath,
        lines: Option<LineRange>,
    ) -> Result<GitResult, Stop> {
        if self.empty.is_generated() && !self.files.exists(path.as_str()) {
            let gone = BTreeSet::from([path.as_str().to_owned()]);
            if self.renamed_to_hidden(&gone, &commands::commit(revision)).await?.contains(path.as_str()) {
                let why = "it has since been renamed to a hidden file. Go on without it";
                return Err(Refusal::unauthorized(format!("`{path}` cannot be read: {why}")).into());
            }
        }
        let mut text = self.empty.for_file(path.clone(), lines);
        // The collector keeps a refusal until it is finished.
        let take = |chunk: &[u8]| text.push(chunk).unwrap_or(ControlFlow::Break(()));
        self.git
            .stream(&commands::for_file(&self.git, revision, path.as_str()), Stdio::null(), self.cancel, take)
            .await?;
        Ok(text.finish()?.into())
    }

    /// Git is asked again if too many of its commits were left out, or if a file turns out to have become a hidden one.
    async fn changes(&self) -> Result<GitResult, Stop> {
        let query = self.empty.query();
        let mut commits = if let GitQuery::Log { limit, .. } = query { MAX_COMMITS.min(*limit) } else { MAX_COMMITS };
        let mut earlier_names = HashSet::new();
        loop {
            let mut pass = Pass::new(self.empty.clone(), self.files, &earlier_names, self.git.shallow_ends());
            let refusal = match self.fill(&mut pass, commits).await {
                Ok(()) => None,
                Err(Stop::Refused(refusal)) => Some(refusal),
                Err(failed) => return Err(failed),
            };
            let Pass { collector, gone, commits_seen, oldest, .. } = pass;
            let renamed = self.earlier_names_among(&gone, oldest).await?;
            if !renamed.is_subset(&earlier_names) {
                earlier_names.extend(renamed);
            } else if let Some(refusal) = refusal {
                return Err(refusal.into());
            } else if commits_seen < commits || collector.is_full() {
                return Ok(collector.finish()?);
            } else {
                commits = MAX_COMMITS.min(commits * 8 + 64);
            }
        }
    }

    async fn earlier_names_among(
        &self,
        gone: &BTreeSet<String>,
        oldest: Option<String>,
    ) -> Result<HashSet<String>, Stop> {
        let mut names = HashSet::new();
        if !gone.is_empty() {
            let named = || refusals::revisions(self.empty.query()).iter().map(commands::commit).collect();
            for since in oldest.map_or_else(named, |id| vec![id]) {
                names.extend(self.renamed_to_hidden(gone, &since).await?);
            }
        }
        Ok(names)
    }

    async fn fill(&self, pass: &mut Pass<'_>, commits: usize) -> Result<(), Stop> {
        let query = self.empty.query();
        let tracked = async {
            let mut command = commands::for_changes(&self.git, query, commits);
            if matches!(query, GitQuery::Diff { to: None, .. }) {
                command.splice(..0, self.git.without_filters(self.cancel).await?);
            }
            // `diff-tree` would read the whole index, which two commits do not need.
            let is_of_two_commits = matches!(query, GitQuery::Diff { to: Some(_), .. });
            let without_index = is_of_two_commits.then(|| self.git.clone().without_index());
            self.each_item(without_index.as_ref().unwrap_or(&self.git), &command, |item| pass.take(item)).await
        };
        let (tracked, untracked) = tokio::join!(tracked, self.untracked_files());
        tracked?;
        for path in untracked?.iter().take_while(|_| !self.cancel.is_cancelled()) {
            pass.take_untracked(path)?;
        }
        if self.cancel.is_cancelled() { Err(GitError::Cancelled.into()) } else { Ok(pass.end_commit()?) }
    }

    /// None, unless the query asks for them.
    async fn untracked_files(&self) -> Result<Vec<String>, Stop> {
        let GitQuery::Diff { from: None, to: None, path, .. } = self.empty.query() else { return Ok(Vec::new()) };
        let command = commands::for_untracked_files(&self.git, path.as_ref().map(WorkspacePath::as_str));
        let names = self.git.output(&command, MAX_UNTRACKED_NAMES_BYTES, self.cancel).await?;
        if names.len() > MAX_UNTRACKED_NAMES_BYTES {
            let message = "there are too many untracked files. With `from=\"HEAD\"` they are left out";
            return Err(Refusal::new(RefusalKind::Overflow, message).into());
        }
        let in_directory = |name| Some(name_as_text(name).strip_prefix(&self.git.prefix)?.to_owned());
        Ok(whole_records(&names).filter_map(in_directory).collect())
    }

    /// Runs git, and hands over the commits and files that it prints until `take` has had enough.
    async fn each_item(
        &self,
        git: &Git,
        command: &[String],
        mut take: impl FnMut(Item) -> Result<ControlFlow<()>, Refusal>,
    ) -> Result<(), Stop> {
        let mut output = Output::default();
        let mut advance = |chunk: &[u8]| -> Result<ControlFlow<()>, Refusal> {
            output.push(chunk)?;
            while let Some(item) = output.next(chunk.is_empty()) {
                if take(item)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let mut progress = Ok(ControlFlow::Continue(()));
        let on_chunk = |chunk: &[u8]| {
            progress = advance(chunk);
            progress.clone().unwrap_or(ControlFlow::Break(()))
        };
        git.stream(command, Stdio::null(), self.cancel, on_chunk).await?;
        if progress?.is_continue() {
            let _there_is_no_more = advance(&[])?;
        }
        Ok(())
    }
}
