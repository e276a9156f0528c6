//! The private directory of a sandbox, which holds its temporary files and a rehearsal's view.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::adapters::disk::remove_tree;
use crate::sys::watchdog::{self, Watch};

pub(super) struct Scratch {
    path: PathBuf,
    _watch: Watch,
}

impl Scratch {
    /// It lies outside all that commands may write, since they could otherwise put links in its place.
    pub fn create(project: &Path, writable: &[PathBuf], rehearses: bool) -> io::Result<Self> {
        // `/tmp` is often in memory, where a copy or a build may not fit and nothing can be cloned.
        let usual = if rehearses { ["/var/tmp", "/tmp"] } else { ["/tmp", "/var/tmp"] };
        let parents = env::var_os("TMPDIR").map(PathBuf::from).into_iter().chain(usual.map(PathBuf::from));
        let is_outside =
            |parent: &PathBuf| !parent.starts_with(project) && !writable.iter().any(|it| parent.starts_with(it));
        let mut builder = tempfile::Builder::new();
        builder.prefix("xmd-sandbox-").permissions(Permissions::from_mode(0o700));
        let mut parents = parents.filter_map(|parent| parent.canonicalize().ok()).filter(is_outside);
        let directory = parents.find_map(|parent| builder.tempdir_in(parent).ok()).ok_or_else(|| {
            io::Error::other("it needs a temporary directory outside those that commands may write. Set TMPDIR to one")
        })?;
        let scratch = Self { path: directory.path().to_owned(), _watch: Watch::directory(directory.path()) };
        watchdog::start();
        fs::create_dir(scratch.temporary()).and(fs::create_dir(scratch.workplaces()))?;
        fs::write(scratch.empty_file(), "")?;
        let _removed_by_this = directory.keep();
        Ok(scratch)
    }

    pub fn temporary(&self) -> PathBuf {
        self.path.join("tmp")
    }

    pub fn workplaces(&self) -> PathBuf {
        self.path.join("work")
    }

    /// Among the workplaces, because every process sees those and may write only its own.
    pub fn empty_file(&self) -> PathBuf {
        self.workplaces().join("empty")
    }

    pub fn copy(&self) -> PathBuf {
        self.path.join("copy")
    }

    pub fn upper(&self) -> PathBuf {
        self.path.join("overlay-upper")
    }

    pub fn work(&self) -> PathBuf {
        self.path.join("overlay-work")
    }

    pub fn remove(&self) -> io::Result<()> {
        remove_tree(&self.path)
    }
}
