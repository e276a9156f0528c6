//! Finds the user's directories.

use std::env;
use std::path::PathBuf;

/// A new directory, which is removed when it is dropped.
pub fn empty_directory() -> std::io::Result<tempfile::TempDir> {
    tempfile::tempdir()
}

/// The directory that an XDG variable names, or else its default in the home directory. Relative ones do not count.
pub fn base_directory(variable: &str, in_home: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from);
    named.into_iter().chain(env::home_dir().map(|home| home.join(in_home))).find(|path| path.is_absolute())
}

/// Where xmd keeps the user's state, and where it does so when no variable says otherwise.
pub fn state_directories() -> Vec<PathBuf> {
    let usual = env::home_dir().map(|home| home.join(".local/state"));
    base_directory("XDG_STATE_HOME", ".local/state").into_iter().chain(usual).map(|base| base.join("xmd")).collect()
}
