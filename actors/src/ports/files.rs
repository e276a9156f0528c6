//! Where a run's files come from. The default is the working directory on disk.

use std::io;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{EffectError, Failure, Refusal};
use xmd_runtime::files::{
    AccessPolicy, Excerpt, FileChange, FileKind, GitCollector, GitResult, Lookup, Match, MatchCollector, PathCollector,
    TextCollector, WorkspacePath,
};

/// A workspace. Paths reach it with their shape checked; links and hidden files are its own to judge.
///
/// A change is never cancelled, so that its outcome is always known. Teardown waits ten seconds for one.
///
/// A provider finds bytes and names, and hands them to the collector that comes with each call. The collector decodes,
/// selects and meters them, so the language's rules and a request's byte bound hold for every provider.
///
/// ```
/// use std::collections::BTreeMap;
/// use std::sync::Arc;
///
/// use xmd_actors::files::{CancellationToken, Excerpt, FileError, FileReader, Files, PathCollector, TextCollector};
/// use xmd_actors::{Refusal, async_trait};
///
/// #[derive(Clone)]
/// struct Memory(Arc<BTreeMap<&'static str, &'static str>>);
///
/// impl Files for Memory {
///     fn scope(&self) -> String {
///         "memory:handbook".into()
///     }
///
///     fn reader(&self) -> Box<dyn FileReader> {
///         Box::new(self.clone())
///     }
/// }
///
/// #[async_trait]
/// impl FileReader for Memory {
///     async fn read(&self, mut text: TextCollector, _: &CancellationToken) -> Result<Excerpt, FileError> {
///         let missing = || Refusal::read_failed(format!("`{}` does not exist. Try a Glob", text.path()));
///         let content = self.0.get(text.path().as_str()).ok_or_else(missing)?;
///         // With more chunks to come, a `Break` here would mean that they are not needed.
///         let _ = text.push(content.as_bytes())?;
///         Ok(text.finish()?)
///     }
///
///     async fn glob(&self, mut paths: PathCollector, _: &CancellationToken) -> Result<Vec<String>, FileError> {
///         self.0.keys().try_for_each(|path| paths.push(path))?;
///         Ok(paths.finish()?)
///     }
/// }
///
/// # use xmd_actors::files::{Patterns, AccessPolicy};
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let files = Memory(Arc::new([("docs/a.md", "Hi\n"), ("b.txt", "")].into()));
/// let markdown = PathCollector::new(Patterns::parse(vec!["**/*.md".into()], vec![], false)?, AccessPolicy::default());
/// assert_eq!(files.reader().glob(markdown, &CancellationToken::new()).await?, ["docs/a.md"]);
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait Files: Send + Sync {
    /// Tells this workspace from every other. A history is replayed only in the scope that recorded it.
    fn scope(&self) -> String;

    /// A fresh reader, such as each information request gets. This must be cheap and do no I/O.
    fn reader(&self) -> Box<dyn FileReader>;

    /// Creates or replaces a file, all or nothing. By default it refuses.
    async fn write(&self, path: &WorkspacePath, text: String, access: AccessPolicy) -> Result<(), FileError> {
        let _ = (text, access);
        Err(read_only(path))
    }

    /// Removes a file; a missing one is fine. By default it refuses.
    async fn delete(&self, path: &WorkspacePath, access: AccessPolicy) -> Result<(), FileError> {
        let _ = access;
        Err(read_only(path))
    }

    /// Makes a change that was worked out from [`FileReader::inspect`], all or nothing. `path` is how the element names
    /// the file, or the source of a move. By default it calls `write` and `delete`, which serve for plain UTF-8 files.
    async fn apply(&self, path: &WorkspacePath, change: FileChange, access: AccessPolicy) -> Result<(), FileError> {
        let Some(after) = change.after else { return self.delete(path, access).await };
        let unsupported =
            || Refusal::failed(format!("`{path}` cannot be changed so: this workspace holds only plain text files"));
        let text = std::str::from_utf8(&after.content)
            .ok()
            .filter(|_| after.kind == FileKind::Regular)
            .ok_or_else(unsupported)?;
        self.write(&WorkspacePath::parse(&change.path)?, text.to_owned(), access.clone()).await?;
        if change.moved_from.is_some() { self.delete(path, access).await } else { Ok(()) }
    }

    /// Ends the move of a directory whose entries have all been moved: makes sure of one at `to` with the same
    /// permissions, and removes it. It is called only for the directories that [`FileReader::glob`] has pushed.
    async fn move_empty_directory(&self, path: &WorkspacePath, to: &WorkspacePath) -> Result<(), FileError> {
        let _ = to;
        Err(read_only(path))
    }

    /// Where the project's Markdown components are. By default they are in the project's directory on disk.
    fn components(&self) -> Option<Arc<dyn ComponentFiles>> {
        None
    }

    /// Makes the directory of a `<TempDir>`. By default it is made on disk.
    async fn temp_dir(&self) -> Option<Result<Box<dyn TempDir>, FileError>> {
        None
    }
}

/// The files among which components are looked for. Calls may block. A path starts with a search directory, so it is
/// relative to the workspace unless that is absolute.
pub trait ComponentFiles: Send + Sync {
    /// Whether it is a directory.
    fn is_directory(&self, path: &Path) -> bool;

    /// Whether `directory` holds a regular file at `file`, in exactly that case.
    fn has_file(&self, directory: &Path, file: &str) -> bool;

    /// Whether that file is kept from agents. A document can still use it, but a draft cannot.
    fn is_hidden(&self, directory: &Path, file: &str) -> bool;

    /// The names in a directory, or none if it cannot be listed.
    fn list(&self, directory: &Path) -> Vec<String>;

    /// The bytes of a file. One that is longer than `limit` is [`io::ErrorKind::FileTooLarge`].
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;
}

/// An empty working directory that lasts as long as its `<TempDir>`.
#[async_trait]
pub trait TempDir: Send + Sync {
    /// Where commands run while it is in use. No two that exist at once have the same.
    fn path(&self) -> &str;

    /// Its files.
    fn files(&self) -> Arc<dyn Files>;

    /// Removes it with all that it holds. An error is a teardown failure.
    async fn remove(&self) -> Result<(), FileError>;
}

/// The reading side of a workspace.
///
/// These futures are never dropped midway. To stop one, xmd fires `cancel` and awaits it, so it must then end its work
/// and return promptly, with [`FileError::Cancelled`].
#[async_trait]
pub trait FileReader: Send + Sync {
    /// Pushes the bytes of the file at `text.path()` until they end or the collector has enough, then finishes it.
    async fn read(&self, text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError>;

    /// Pushes the regular files of every directory that the collector wants, then finishes it.
    async fn glob(&self, paths: PathCollector, cancel: &CancellationToken) -> Result<Vec<String>, FileError>;

    /// Has the collector search every regular file that it wants, then finishes it. By default it refuses.
    async fn grep(&self, matches: MatchCollector, cancel: &CancellationToken) -> Result<Vec<Match>, FileError> {
        let _ = (matches, cancel);
        Err(Refusal::unauthorized("this workspace cannot be searched. Use `<Glob>` and `<File>` instead").into())
    }

    /// Gives the collector the commits and changed files that its query asks for, then finishes it. By default it refuses.
    async fn git(&self, history: GitCollector, cancel: &CancellationToken) -> Result<GitResult, FileError> {
        let _ = (history, cancel);
        Err(Refusal::unauthorized("this workspace has no history in git. Use `<Glob>` and `<File>` instead").into())
    }

    /// Says what is at each path, in order, reading at most `max_bytes` of content in all.
    ///
    /// By default it does not say. Edits still work then, by way of `read` and `glob`, but nothing is previewed or guarded.
    async fn inspect(
        &self,
        paths: Vec<WorkspacePath>,
        max_bytes: u64,
        access: AccessPolicy,
        cancel: &CancellationToken,
    ) -> Result<Vec<Lookup>, FileError> {
        let _ = (max_bytes, access, cancel);
        Ok(vec![Lookup::Unsupported; paths.len()])
    }

    /// Releases what the reader holds, after its last call. An error is a teardown failure, which is terminal.
    async fn close(&self) -> Result<(), FileError> {
        Ok(())
    }
}

/// Why a file call gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// This call cannot be done, but the run may go on.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The call's token fired.
    #[error("the file call was cancelled")]
    Cancelled,
    /// The provider itself has failed, which is terminal. The text gives the cause and the next step.
    #[error("{0}")]
    Broken(String),
}

fn read_only(path: &WorkspacePath) -> FileError {
    Refusal::failed(format!("`{path}` cannot be changed: this workspace is read-only. Print the result instead")).into()
}

#[doc(hidden)]
impl From<FileError> for EffectError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Refused(refusal) => refusal.into(),
            FileError::Cancelled => Failure::Cancelled.into(),
            FileError::Broken(why) => Failure::Provider(why).into(),
        }
    }
}
