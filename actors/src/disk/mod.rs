//! The workspace on disk. Between calls it holds no descriptor and no thread.
//!
//! Nothing is opened by a path that the kernel could follow out of the workspace: every open starts from a directory
//! handle and refuses links, and `resolve` follows them by hand.

mod fault;
mod handles;
mod hidden;
mod ignore_file;
mod lanes;
mod read;
mod resolve;
mod walk;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cap_std::fs::Dir;
pub(crate) use lanes::Lanes;

use self::fault::Fault;
use self::hidden::{Hidden, HiddenCache};
use self::lanes::Lane;
use crate::files::{
    CancellationToken, Excerpt, FileError, FileReader, Files, Match, MatchCollector, PathCollector, Terms,
    TextCollector, WorkspacePath,
};

/// The files under one directory.
#[derive(Debug, Clone)]
pub(crate) struct Disk {
    workspace: Arc<Workspace>,
    lanes: Lanes,
}

#[derive(Debug)]
struct Workspace {
    directory: PathBuf,
    hidden: HiddenCache,
}

/// The workspace, open for the length of one blocking call.
struct Root<'a> {
    directory: &'a Path,
    handle: Dir,
    hidden: Hidden,
}

impl Disk {
    pub(crate) fn new(canonical_directory: PathBuf, lanes: Lanes) -> Self {
        Self {
            workspace: Arc::new(Workspace { directory: canonical_directory, hidden: HiddenCache::default() }),
            lanes,
        }
    }

    /// Runs a write or a delete. Neither can be cancelled, so that its outcome is always known.
    async fn change(
        &self,
        verb: &'static str,
        path: &WorkspacePath,
        generated: bool,
        change: impl FnOnce(&Root, &str) -> Result<(), Fault> + Send + 'static,
    ) -> Result<(), FileError> {
        let (workspace, path) = (self.workspace.clone(), path.clone());
        let work = move || {
            let outcome = workspace.open(generated).and_then(|root| change(&root, path.as_str()));
            outcome.map_err(|fault| fault.changing(verb, &path))
        };
        self.lanes.run(Lane::Changes, &CancellationToken::new(), work).await
    }
}

impl Workspace {
    fn open(&self, generated: bool) -> Result<Root<'_>, Fault> {
        let handle = Dir::open_ambient_dir(&self.directory, cap_std::ambient_authority())?;
        let mut root = Root { directory: &self.directory, handle, hidden: Hidden::default() };
        if generated {
            root.hidden = self.hidden.load(&root)?;
        }
        Ok(root)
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

    async fn write(&self, path: &WorkspacePath, text: String, Terms { generated, .. }: Terms) -> Result<(), FileError> {
        self.change("written", path, generated, move |root, path| write::write(root, path, &text)).await
    }

    async fn delete(&self, path: &WorkspacePath, Terms { generated, .. }: Terms) -> Result<(), FileError> {
        self.change("deleted", path, generated, write::delete).await
    }
}

#[async_trait]
impl FileReader for Disk {
    async fn read(&self, text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
        read::read(self, text, cancel).await
    }

    async fn glob(&self, paths: PathCollector, cancel: &CancellationToken) -> Result<Vec<String>, FileError> {
        Ok(walk::glob(self, paths, cancel).await?.finish()?)
    }

    async fn grep(&self, matches: MatchCollector, cancel: &CancellationToken) -> Result<Vec<Match>, FileError> {
        Ok(walk::grep(self, matches, cancel).await?.finish()?)
    }
}

#[cfg(test)]
mod tests;
