//! Finds the user's directories, and the repository around a directory.

use std::env;
use std::path::{Path, PathBuf};

/// A new directory, which is removed when it is dropped.
pub fn empty_directory() -> std::io::Result<tempfile::TempDir> {
    tempfile::tempdir()
}

/// The directory that an XDG variable names, or else its default in the home directory. Relative ones do not count.
pub fn base_directory(variable: &str, in_home: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from);
    named.into_iter().chain(env::home_dir().map(|home| home.join(in_home))).find(|path| path.is_absolute())
}

/// The top of the git working tree that holds this canonical directory.
///
/// A repository of dotfiles does not make one project of everything in the home directory.
pub fn repository_root(directory: &Path) -> Option<&Path> {
    let root = directory.ancestors().find(|candidate| is_repository(candidate))?;
    let is_home = || env::home_dir().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == root);
    (root == directory || !is_home()).then_some(root)
}

/// In a submodule or a linked worktree, `.git` is a file.
pub fn is_repository(directory: &Path) -> bool {
    let git = directory.join(".git");
    git.is_file() || git.join("HEAD").exists()
}
