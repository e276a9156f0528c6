//! The folder that holds one worktree, and the removal of those that a killed process has left.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use xmd_runtime::base::digest;

use super::error::BranchError;
use crate::adapters::disk::remove_tree;
use crate::adapters::git::read_file;
use crate::adapters::places::base_directory;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Removed when it is dropped, with git's record of the worktree in it.
pub(super) struct Folder {
    /// The same for each use of one branch, since a history goes on only in the directory where it began.
    pub path: PathBuf,
    pub common_directory: PathBuf,
    _in_use: Lock,
}

/// A lock on a directory. It leaves no file, and a process that is killed lets go of it.
pub(super) struct Lock(File);

impl Folder {
    /// The caller has the repository's [turn](Lock::wait_for). `common_directory` is canonical.
    pub fn create(common_directory: &Path, branch: &str) -> Result<Self, BranchError> {
        let no_home = || BranchError::Failed("there is no place for a worktree. Set XDG_CACHE_HOME".into());
        let parent = parent().ok_or_else(no_home)?;
        let path = parent.join(format!("{}{}", name_prefix(common_directory), &digest([branch])[..8]));
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
            Ok((path.canonicalize()?, Lock::try_take(&path)?))
        };
        let (path, lock) = create().map_err(|cause| BranchError::at(&path, &cause))?;
        let _in_use = lock.ok_or_else(|| BranchError::Busy(branch.into()))?;
        Ok(Self { path, common_directory: common_directory.into(), _in_use })
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        remove(&self.path, &self.common_directory);
    }
}

/// Removes the repository's worktrees that no process is using. The caller has the repository's turn.
pub(super) fn remove_abandoned(common_directory: &Path) {
    let prefix = name_prefix(common_directory);
    let folders =
        parent().and_then(|parent| parent.canonicalize().ok()).into_iter().flat_map(|parent| entries(&parent));
    for folder in folders.filter(|it| it.file_name().is_some_and(|name| name.as_bytes().starts_with(prefix.as_bytes())))
    {
        if let Ok(Some(_unused)) = Lock::try_take(&folder) {
            remove(&folder, common_directory);
        }
    }
}

/// `git worktree remove` refuses one that is half made, and `git worktree prune` would also forget the user's own
/// worktrees on a disk that is not mounted. Whatever cannot be removed is tried again by the next task.
fn remove(folder: &Path, common_directory: &Path) {
    let records = common_directory.join("worktrees");
    // The path is relative under `worktree.useRelativePaths`, so only the folder's name is compared.
    let is_its_record = |record: &PathBuf| {
        let target = read_file(&record.join("gitdir")).unwrap_or_default();
        Path::new(OsStr::from_bytes(&target)).iter().any(|name| Some(name) == folder.file_name())
    };
    if entries(&records).filter(is_its_record).all(|record| remove_tree(&record).is_ok()) {
        let _ = remove_tree(folder);
    }
    let _has_other_records = fs::remove_dir(records);
}

/// Not in the state directory, which is hidden from every agent.
fn parent() -> Option<PathBuf> {
    Some(base_directory("XDG_CACHE_HOME", ".cache")?.join("xmd/worktrees"))
}

fn name_prefix(common_directory: &Path) -> String {
    format!("{}-", &digest([common_directory.as_os_str().as_bytes()])[..12])
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Lock {
    /// Git fails if it lists a repository's worktrees while one is being added or removed, so tasks take turns at that.
    /// On a file system with no such locks they go on without.
    pub async fn wait_for(common_directory: &Path) -> Option<Self> {
        // Enough tasks that each held a thread while they waited would leave none for the one whose turn it is.
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(turn) = Self::try_take(common_directory).ok()? {
                return Some(turn);
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let directory = File::open(path)?;
        match directory.try_lock() {
            Ok(()) => Ok(Some(Self(directory))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child that has been forked and has yet to exec.
        let _closed_anyway = self.0.unlock();
    }
}
