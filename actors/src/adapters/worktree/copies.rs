//! What a worktree gets from its checkout beside the commit. None of it is committed. All of it blocks.

use std::fs;
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::error::BranchError;
use crate::adapters::git::{StatusEntry, read_file};
use crate::adapters::sandbox::copy_tree;

const HIDING_LIST: &str = ".xmdignore";
/// These work wherever they are put. A Python environment does not: it would import the checkout's code.
const DEPENDENCIES: [&str; 2] = ["node_modules", "vendor"];

/// What a checkout has that its last commit lacks. Paths are from the top.
#[derive(Default)]
pub(super) struct Uncommitted {
    pub has_work: bool,
    pub hiding_lists: Vec<PathBuf>,
    pub dependencies: Vec<PathBuf>,
}

impl Uncommitted {
    pub fn among(entries: Vec<StatusEntry>) -> Self {
        let mut found = Self::default();
        for StatusEntry { letters, path } in entries {
            let is_ignored = &letters == b"!!";
            found.has_work |= !is_ignored;
            if path.ends_with(HIDING_LIST) {
                found.hiding_lists.push(path);
            } else if is_ignored && DEPENDENCIES.iter().any(|name| path.ends_with(name)) {
                found.dependencies.push(path);
            }
        }
        found
    }
}

/// The place in `folder` for the top of the worktree. A `.xmdignore` above the checkout hides files in it, so each of
/// those is copied, and the worktree lies as far below the copy.
pub(super) fn place_below_lists(checkout: &Path, folder: &Path) -> Result<PathBuf, BranchError> {
    let has_list = |parent: &&Path| parent.join(HIDING_LIST).symlink_metadata().is_ok();
    let parents: Vec<_> = checkout.ancestors().skip(1).filter(has_list).collect();
    let highest = parents.last().copied().or(checkout.parent()).unwrap_or(checkout);
    let place = |path: &Path| folder.join(path.strip_prefix(highest).unwrap_or(Path::new("")));
    for parent in parents {
        fs::create_dir_all(place(parent)).map_err(|cause| BranchError::at(folder, &cause))?;
        copy_list(&parent.join(HIDING_LIST), &place(parent).join(HIDING_LIST))?;
    }
    Ok(place(checkout))
}

/// What the person hides in the checkout stays hidden, whether or not they have committed the list.
pub(super) fn copy_lists(lists: &[PathBuf], checkout: &Path, worktree: &Path) -> Result<(), BranchError> {
    let mut wanted = lists.iter().filter(|list| checkout.join(list).exists() && has_parent_in(worktree, list));
    wanted.try_for_each(|list| copy_list(&checkout.join(list), &worktree.join(list)))
}

/// Through a link, `npm install` would change the checkout.
pub(super) fn copy_dependencies(directories: &[PathBuf], checkout: &Path, worktree: &Path) -> Result<(), BranchError> {
    for directory in directories.iter().filter(|directory| has_parent_in(worktree, directory)) {
        let (original, copy) = (checkout.join(directory), worktree.join(directory));
        let is_wanted = original.is_dir() && copy.symlink_metadata().is_err();
        if is_wanted && copy_tree(&original, &copy, &CancellationToken::new()).is_err() {
            let [original, copy] = [original.display(), copy.display()];
            let advice = "Set XDG_CACHE_HOME to a disk with room for it";
            return Err(BranchError::Failed(format!("{original} cannot be copied to {copy}. {advice}")));
        }
    }
    Ok(())
}

fn copy_list(list: &Path, copy: &Path) -> Result<(), BranchError> {
    let text = read_file(list).map_err(|cause| BranchError::at(list, &cause))?;
    // The commit may have a link there, which must not be written through.
    let _may_be_missing = fs::remove_file(copy);
    fs::write(copy, text).map_err(|cause| BranchError::at(copy, &cause))
}

/// Whether the directory that would hold `path` is there, with no link on the way.
fn has_parent_in(worktree: &Path, path: &Path) -> bool {
    worktree.join(path).parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent))
}
