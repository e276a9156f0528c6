//! Which files a repository tracks.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::index::Index;
use super::repository::Repository;

pub struct TrackedFiles {
    top: PathBuf,
    index: Index,
}

impl TrackedFiles {
    /// `None` outside a repository.
    pub fn around(directory: &Path) -> Option<Self> {
        let repository = Repository::around(directory)?;
        let uses_sha256 = Config::of(&repository).is_ok_and(|config| config.uses_sha256());
        Some(Self { index: Index::new(&repository.git_directory, uses_sha256), top: repository.top })
    }

    /// `file` is absolute.
    pub fn has(&self, file: &Path) -> bool {
        file.strip_prefix(&self.top).is_ok_and(|path| self.index.has(&path.to_string_lossy(), false))
    }
}
