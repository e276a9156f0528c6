//! The installed packages of a checkout, which git ignores and which commands in its worktree need.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::error::BranchError;
use crate::adapters::git::StatusEntry;
use crate::adapters::sandbox::copy_tree;

/// These work wherever they are put. A Python environment does not: it would import the checkout's code.
const NAMES: [&str; 2] = ["node_modules", "vendor"];

/// Their directories, from the top.
pub(super) fn among(status: &[StatusEntry]) -> Vec<PathBuf> {
    let ignored = status.iter().filter(|entry| &entry.letters == b"!!").map(|entry| &entry.path);
    ignored.filter(|path| NAMES.iter().any(|name| path.ends_with(name))).cloned().collect()
}

/// They are copied, since through a link `npm install` would change the checkout. This blocks.
pub(super) fn copy(directories: &[PathBuf], checkout: &Path, worktree: &Path) -> Result<(), BranchError> {
    for directory in directories.iter().filter(|directory| has_parent_in(worktree, directory)) {
        let (original, copy) = (checkout.join(directory), worktree.join(directory));
        if !original.is_dir() || copy.symlink_metadata().is_ok() {
            continue;
        }
        let copied = copy_tree(&original, &copy, &CancellationToken::new()).map_err(|_| {
            let [original, copy] = [original.display(), copy.display()];
            let advice = "Set XDG_CACHE_HOME to a disk with room for it";
            BranchError::Failed(format!("{original} cannot be copied to {copy}. {advice}"))
        })?;
        for link in copied.links().map(|link| copy.join(link)) {
            lead_into_worktree(&link, checkout, worktree).map_err(|cause| BranchError::at(&link, &cause))?;
        }
    }
    Ok(())
}

/// `npm link` makes a link with an absolute target, which from the copy would still lead into the checkout.
fn lead_into_worktree(link: &Path, checkout: &Path, worktree: &Path) -> io::Result<()> {
    let Some(target) = link.canonicalize().ok().filter(|target| !target.starts_with(worktree)) else { return Ok(()) };
    let Ok(inside) = target.strip_prefix(checkout) else { return Ok(()) };
    fs::remove_file(link)?;
    symlink(worktree.join(inside), link)
}

/// Whether the directory that would hold `path` is there, with no link on the way.
fn has_parent_in(worktree: &Path, path: &Path) -> bool {
    worktree.join(path).parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent))
}
