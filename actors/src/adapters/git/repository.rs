//! Finds the repository around a directory.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::file::read_file;

/// The top of the working tree that holds this canonical directory.
///
/// A repository of dotfiles does not make one project of everything in the home directory.
pub fn top(directory: &Path) -> Option<&Path> {
    let top = directory.ancestors().find(|candidate| is_top(candidate))?;
    let is_home = || env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == top);
    (top == directory || !is_home()).then_some(top)
}

/// Whether this is the top of a working tree. In a submodule or a linked worktree, `.git` is a file.
pub fn is_top(directory: &Path) -> bool {
    let git = directory.join(".git");
    git.metadata().is_ok_and(|found| found.is_file() || git.join("HEAD").exists())
}

/// A working tree, and where git keeps its own files for it.
#[derive(Debug)]
pub struct Repository {
    pub top: PathBuf,
    /// Holds the index and `HEAD`. A linked worktree and a submodule have it elsewhere than in `.git`.
    pub git_directory: PathBuf,
    /// Holds what all the worktrees share.
    pub common_directory: PathBuf,
}

impl Repository {
    /// The one whose [`top`] this canonical directory has.
    pub fn around(directory: &Path) -> Option<Self> {
        Self::at(top(directory)?)
    }

    /// The one whose top is this very directory.
    pub fn at(top: &Path) -> Option<Self> {
        if !is_top(top) {
            return None;
        }
        let dot_git = top.join(".git");
        let elsewhere = dot_git.is_file().then(|| path_in_file(&dot_git, "gitdir:")).flatten();
        let git_directory = elsewhere.map_or(dot_git, |path| top.join(path));
        let common_directory = match path_in_file(&git_directory.join("commondir"), "") {
            Some(path) => git_directory.join(path),
            None => git_directory.clone(),
        };
        Some(Self { top: top.to_owned(), git_directory, common_directory })
    }

    /// The full name of the branch that is checked out, such as `refs/heads/main`.
    pub fn branch(&self) -> Option<String> {
        path_in_file(&self.git_directory.join("HEAD"), "ref:")?.into_os_string().into_string().ok()
    }
}

/// The path that a file of one line gives after `label`.
pub(super) fn path_in_file(file: &Path, label: &str) -> Option<PathBuf> {
    let line = read_file(file).ok()?;
    Some(OsStr::from_bytes(line.strip_prefix(label.as_bytes())?.trim_ascii()).into())
}
