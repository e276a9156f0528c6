//! Tells whether a git directory belongs to the working tree that names it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::config;
use super::repository::{Repository, path_in_file};

impl Repository {
    /// The real path of the directory that holds all of git's files for it, if that directory is known to belong to
    /// it. Anyone who can write a `.git` file could otherwise name any repository.
    pub fn own_directory(&self) -> Option<PathBuf> {
        let dot_git = self.top.join(".git");
        if dot_git.symlink_metadata().ok()?.is_dir() {
            return (self.common_directory == dot_git).then_some(dot_git);
        }
        let (own, common) = (self.git_directory.canonicalize().ok()?, self.common_directory.canonicalize().ok()?);
        let leads_to = |path: PathBuf, wanted: &Path| own.join(path).canonicalize().is_ok_and(|found| found == wanted);
        let points_back = match own == common {
            true => leads_to(work_tree(&own.join("config"))?, &self.top),
            false => own.parent()?.parent()? == common && leads_to(path_in_file(&own.join("gitdir"), "")?, &dot_git),
        };
        points_back.then_some(common)
    }
}

/// The working tree that a submodule's settings name.
fn work_tree(settings: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(&config::parse(settings).ok()??.string("core.worktree")?).into())
}
