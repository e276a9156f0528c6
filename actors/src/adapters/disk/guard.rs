//! Keeps the components of a sandboxed run from the files that its commands cannot change either.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Root;
use super::error::DiskError;

/// The files by which a project tells xmd what to do.
pub(crate) const SETTINGS_FILES: [&str; 2] = ["xmd.toml", ".xmdignore"];

impl Root<'_> {
    /// Refuses a change to what is protected from this writer. The path has no link on the way to it.
    pub fn guard(&self, changed: &Path) -> Result<(), DiskError> {
        self.hidden.guard(changed)?;
        match self.protected {
            Some(protected) if is_protected(changed, protected) => Err(DiskError::Sandboxed),
            _ => Ok(()),
        }
    }
}

/// Case counts for nothing, as on some disks.
fn is_protected(changed: &Path, protected: &[PathBuf]) -> bool {
    let is_reserved = |name: &OsStr| SETTINGS_FILES.iter().chain(&[".git"]).any(|it| name.eq_ignore_ascii_case(it));
    // One of the two holds the other.
    let overlaps = |path: &PathBuf| path.iter().zip(changed).all(|(one, other)| one.eq_ignore_ascii_case(other));
    changed.iter().any(is_reserved) || protected.iter().any(overlaps)
}
