//! The workspace on disk. Between calls it holds no descriptor and no thread.
//!
//! Nothing is opened by a path that the kernel could follow out of the workspace: every open starts from a directory
//! handle and refuses links, and `resolve` follows them by hand.

mod components;
mod credential_names;
mod error;
mod guard;
mod handles;
mod hidden;
mod hidden_search;
mod history;
mod inspect;
mod lanes;
mod names;
mod other_directories;
mod private_files;
mod read;
mod resolve;
mod shared_rules;
mod temporary;
mod visibility;
mod walk;
mod write;
mod xmdignore;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cap_std::fs::Dir;
use tokio_util::sync::CancellationToken;
use xmd_runtime::files::{
    AccessPolicy, Excerpt, FileChange, GitCollector, GitResult, Lookup, Match, MatchCollector, PathCollector,
    TextCollector, WorkspacePath,
};

use self::error::DiskError;
use self::hidden::{Hidden, HiddenCache};
use self::lanes::Lane;
use self::other_directories::Other;
use self::temporary::TemporaryDirectory;
use crate::ports::{ComponentFiles, FileError, FileReader, Files, TempDir};

pub(crate) use components::DiskComponents;
pub(crate) use guard::SETTINGS_FILES;
pub(crate) use lanes::Lanes;
pub use other_directories::OtherDirectory;
pub(crate) use private_files::{Exposure, PrivateFile, PrivateFiles};
pub(crate) use temporary::remove_tree;
pub(crate) use visibility::Privacy;

/// The files under one directory.
#[derive(Debug, Clone)]
pub(crate) struct Disk {
    workspace: Arc<Workspace>,
    lanes: Lanes,
}

#[derive(Debug)]
struct Workspace {
    directory: PathBuf,
    privacy: Privacy,
    hidden: HiddenCache,
    sandboxed: Option<Sandboxed>,
    /// What generated text may read beside it.
    others: Vec<Other>,
}

/// What a sandbox changes about a workspace.
#[derive(Debug)]
pub(crate) struct Sandboxed {
    /// Where the files are. In a rehearsal that is not the workspace's own directory.
    pub location: PathBuf,
    /// From the workspace's directory.
    pub protected: Vec<PathBuf>,
    /// Where a `<TempDir>` is made.
    pub temporary: PathBuf,
}

/// The workspace, open for the length of one blocking call.
struct Root<'a> {
    directory: &'a Path,
    handle: Dir,
    hidden: Hidden,
    protected: Option<&'a [PathBuf]>,
}

impl Disk {
    /// This blocks, if `privacy` names any path.
    pub(crate) fn new(canonical_directory: PathBuf, privacy: Privacy, lanes: Lanes) -> Self {
        let others = Other::all(&canonical_directory, &privacy);
        Self { workspace: Arc::new(Workspace { others, ..Workspace::new(canonical_directory, privacy) }), lanes }
    }

    /// Another directory, under the same rules for hidden files.
    pub(crate) fn at(&self, canonical_directory: PathBuf) -> Self {
        Self::new(canonical_directory, self.workspace.privacy.clone(), self.lanes.clone())
    }

    pub(crate) fn in_sandbox(&self, sandboxed: Sandboxed) -> Self {
        let outside = Workspace::new(self.workspace.directory.clone(), self.workspace.privacy.clone());
        let workspace = Workspace { sandboxed: Some(sandboxed), others: self.workspace.others.clone(), ..outside };
        Self { workspace: Arc::new(workspace), lanes: self.lanes.clone() }
    }

    pub(crate) fn component_files(&self) -> Arc<dyn ComponentFiles> {
        Arc::new(DiskComponents::new(self.workspace.directory.clone(), self.workspace.privacy.clone()))
    }

    pub(crate) async fn make_temp_dir(&self) -> Result<Box<dyn TempDir>, FileError> {
        let parent = self.workspace.sandboxed.as_ref().map_or_else(std::env::temp_dir, |it| it.temporary.clone());
        Ok(Box::new(TemporaryDirectory::create(parent, self.lanes.clone()).await?))
    }

    /// What `work` gives is dropped if `cancel` has fired, since it may have stopped early.
    pub(crate) async fn long_call<T: Send + 'static>(
        &self,
        cancel: &CancellationToken,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, FileError> {
        let done = self.lanes.run(Lane::Long, cancel, move || Ok(work())).await?;
        if cancel.is_cancelled() { Err(FileError::Cancelled) } else { Ok(done) }
    }

    /// Runs a write or a delete. Neither can be cancelled, so that its outcome is always known.
    async fn change(
        &self,
        verb: &'static str,
        path: &WorkspacePath,
        generated: bool,
        change: impl FnOnce(&Root, &str) -> Result<(), DiskError> + Send + 'static,
    ) -> Result<(), FileError> {
        let (workspace, path) = (self.workspace.clone(), path.clone());
        let work = move || {
            if workspace.other_with(&path, generated).is_some() {
                return Err(DiskError::OtherDirectory.changing(verb, &path));
            }
            let outcome = workspace.open(generated).and_then(|root| change(&root, path.as_written()));
            outcome.map_err(|error| error.changing(verb, &path))
        };
        self.lanes.run(Lane::Changes, &CancellationToken::new(), work).await
    }
}

/// Looks paths up with a document's own authority. This blocks.
pub(crate) fn inspect_directory(
    directory: &Path,
    paths: &[WorkspacePath],
    max_bytes: u64,
) -> Result<Vec<Lookup>, FileError> {
    let unusable = |error| FileError::Broken(format!("the directory {} cannot be used: {error}", directory.display()));
    let workspace = Workspace::new(directory.canonicalize().map_err(unusable)?, Privacy::default());
    inspect::inspect(&workspace, paths, max_bytes, false)
}

impl Workspace {
    fn new(canonical_directory: PathBuf, privacy: Privacy) -> Self {
        Self {
            directory: canonical_directory,
            privacy,
            hidden: HiddenCache::default(),
            sandboxed: None,
            others: Vec::new(),
        }
    }

    fn location(&self) -> &Path {
        self.sandboxed.as_ref().map_or(&self.directory, |sandboxed| &sandboxed.location)
    }

    fn open(&self, generated: bool) -> Result<Root<'_>, DiskError> {
        self.open_with(if generated { self.hidden.load(&self.directory, &self.privacy)? } else { Hidden::default() })
    }

    fn open_with(&self, hidden: Hidden) -> Result<Root<'_>, DiskError> {
        let handle = Dir::open_ambient_dir(self.location(), cap_std::ambient_authority())?;
        let protected = self.sandboxed.as_ref().map(|sandboxed| &*sandboxed.protected);
        Ok(Root { directory: &self.directory, handle, hidden, protected })
    }
}

#[async_trait]
impl Files for Disk {
    fn scope(&self) -> String {
        let directory = &self.workspace.directory;
        // A lossy form could give two directories one identity.
        directory.to_str().map_or_else(|| format!("{directory:?}"), str::to_owned)
    }

    fn reader(&self) -> Box<dyn FileReader> {
        Box::new(self.clone())
    }

    async fn write(
        &self,
        path: &WorkspacePath,
        text: String,
        AccessPolicy { generated, .. }: AccessPolicy,
    ) -> Result<(), FileError> {
        self.change("written", path, generated, move |root, path| write::write(root, path, text.as_bytes(), false))
            .await
    }

    async fn delete(
        &self,
        path: &WorkspacePath,
        AccessPolicy { generated, .. }: AccessPolicy,
    ) -> Result<(), FileError> {
        self.change("deleted", path, generated, write::delete).await
    }

    async fn apply(&self, path: &WorkspacePath, change: FileChange, access: AccessPolicy) -> Result<(), FileError> {
        let verb = match &change {
            FileChange { after: None, .. } => "deleted",
            FileChange { moved_from: Some(_), .. } => "moved",
            _ => "written",
        };
        self.change(verb, path, access.generated, move |root, path| write::apply(root, path, &change)).await
    }

    async fn move_empty_directory(&self, path: &WorkspacePath, to: &WorkspacePath) -> Result<(), FileError> {
        let to = to.clone();
        self.change("moved", path, false, move |root, path| write::move_empty_directory(root, path, to.as_str())).await
    }

    fn components(&self) -> Option<Arc<dyn ComponentFiles>> {
        Some(self.component_files())
    }

    async fn temp_dir(&self) -> Option<Result<Box<dyn TempDir>, FileError>> {
        Some(self.make_temp_dir().await)
    }
}

#[async_trait]
impl FileReader for Disk {
    async fn read(&self, text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        read::read(self, text, cancel).await
    }

    async fn glob(&self, paths: PathCollector, cancel: &CancellationToken) -> Result<Vec<String>, FileError> {
        walk::walk(self, paths, cancel).await
    }

    async fn inspect(
        &self,
        paths: Vec<WorkspacePath>,
        max_bytes: u64,
        access: AccessPolicy,
        cancel: &CancellationToken,
    ) -> Result<Vec<Lookup>, FileError> {
        let workspace = self.workspace.clone();
        self.lanes
            .run(Lane::Long, cancel, move || inspect::inspect(&workspace, &paths, max_bytes, access.generated))
            .await
    }

    async fn git(&self, history: GitCollector, cancel: &CancellationToken) -> Result<GitResult, FileError> {
        history::read(self, history, cancel).await
    }

    async fn grep(&self, matches: MatchCollector, cancel: &CancellationToken) -> Result<Vec<Match>, FileError> {
        walk::walk(self, matches, cancel).await
    }
}

#[cfg(test)]
mod tests;
