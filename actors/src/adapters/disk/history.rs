//! Reads git's history for the workspace, under the rules for hidden files as they are now.

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::io::Errno;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::{FileDiff, FileKind, GitCollector, GitQuery, GitResult};

use super::error::DiskError;
use super::lanes::Lane;
use super::visibility::Verdict;
use super::{Disk, Root, Workspace, handles};
use crate::adapters::git::reads::{self, CurrentFiles, MAX_COMPARED_BYTES};
use crate::ports::FileError;

pub(super) async fn read(
    disk: &Disk,
    collector: GitCollector,
    cancel: &CancellationToken,
) -> Result<GitResult, FileError> {
    let (workspace, token, runtime) = (disk.workspace.clone(), cancel.clone(), Handle::current());
    let work = move || {
        let root = open(&workspace, &collector)?;
        runtime.block_on(reads::read(&workspace.directory, &root, collector, &token))
    };
    disk.lanes.run(Lane::Git, cancel, work).await
}

/// Refuses a query whose path is hidden. An empty result would say that nothing has changed there.
fn open<'a>(workspace: &'a Workspace, collector: &GitCollector) -> Result<Root<'a>, FileError> {
    let query = collector.query();
    let is_rehearsal = workspace.location() != workspace.directory;
    if is_rehearsal && matches!(query, GitQuery::Diff { to: None, .. }) {
        let message = "`<Git.Diff>` cannot see the files of a rehearsal. Run `git diff` as a command, which can";
        return Err(Refusal::read_failed(message).into());
    }
    if let Some(path) = query.path().filter(|path| workspace.other_with(path, collector.is_generated()).is_some()) {
        let why = "git's history is read only for the working directory. Read the file with `<File>`";
        return Err(Refusal::unauthorized(format!("`{path}` lies in another directory, and {why}")).into());
    }
    let root = workspace.open(collector.is_generated()).map_err(DiskError::walking)?;
    let top = root.visibility_in(Path::new("")).map_err(DiskError::walking)?;
    if let Some(Verdict::Hidden(rule)) = top.map(|top| top.of_directory("")) {
        return Err(DiskError::HiddenBy(rule).walking());
    }
    if let Some(path) = query.path() {
        root.require_visible_in_history(path.as_str()).map_err(|error| error.reading(path))?;
    }
    Ok(root)
}

impl Root<'_> {
    /// Git has a submodule as a file, while the rules know it as a directory.
    fn require_visible_in_history(&self, path: &str) -> Result<(), DiskError> {
        if !self.hidden.applies() {
            return Ok(());
        }
        let is_directory = path.ends_with('/') || handles::enter_below(&self.handle, path).is_ok();
        self.require_visible(Path::new(path.trim_end_matches('/')), is_directory)
    }
}

impl CurrentFiles for Root<'_> {
    fn is_hidden(&self, path: &str) -> bool {
        // What is a directory now may have been a file then, so it must pass as both.
        self.require_visible(Path::new(path), false).is_err() || self.require_visible_in_history(path).is_err()
    }

    fn exists(&self, path: &str) -> bool {
        self.handle.symlink_metadata(path).is_ok()
    }

    fn as_added(&self, path: &str) -> Option<FileDiff> {
        let found = match handles::open_file_below(&self.handle, path) {
            Err(error) if error.errno() == Some(Errno::LOOP) => {
                let target = self.handle.read_link_contents(path).ok()?;
                return Some(FileDiff::added(path.to_owned(), FileKind::Link, Some(target.as_os_str().as_bytes())));
            }
            found => found.ok()?,
        };
        let is_executable = found.file.metadata().ok()?.permissions().mode() & 0o100 != 0;
        let kind = if is_executable { FileKind::Executable } else { FileKind::Regular };
        if found.size > MAX_COMPARED_BYTES {
            return Some(FileDiff::added(path.to_owned(), kind, None));
        }
        let mut content = Vec::new();
        found.file.take(MAX_COMPARED_BYTES).read_to_end(&mut content).ok()?;
        Some(FileDiff::added(path.to_owned(), kind, Some(&content)))
    }
}
