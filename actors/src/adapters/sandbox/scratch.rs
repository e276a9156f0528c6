//! The private directory of a sandbox, which holds its temporary files and a rehearsal's view.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, io};

use crate::adapters::disk::remove_tree;
use crate::sys::watchdog::{self, Watch};

/// The path of a socket holds 104 bytes on macOS, where commands see the directory's own path and add their own names.
const LONGEST_PARENT_ON_MACOS: usize = 24;

pub(super) struct Scratch {
    path: PathBuf,
    views: AtomicUsize,
    _watch: Watch,
}

impl Scratch {
    /// It lies outside all that is `open` to commands, since they could otherwise put links in its place.
    pub fn create(open: &[PathBuf]) -> io::Result<Self> {
        let parents = parents(env::var_os("TMPDIR").map(PathBuf::from), cfg!(target_os = "macos"));
        let is_outside = |parent: &PathBuf| !open.iter().any(|directory| parent.starts_with(directory));
        let mut builder = tempfile::Builder::new();
        builder.prefix("xmd-sandbox-").permissions(Permissions::from_mode(0o700));
        let mut parents = parents.into_iter().filter_map(|parent| parent.canonicalize().ok()).filter(is_outside);
        let directory = parents.find_map(|parent| builder.tempdir_in(parent).ok()).ok_or_else(|| {
            io::Error::other("it needs a temporary directory outside those that commands may write. Set TMPDIR to one")
        })?;
        let watch = Watch::directory(directory.path());
        let scratch = Self { path: directory.path().to_owned(), views: AtomicUsize::new(0), _watch: watch };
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

    /// The user's `.npmrc` without its credentials.
    pub fn npmrc(&self) -> PathBuf {
        self.workplaces().join("npmrc")
    }

    /// A path for one more copy or overlay.
    pub fn new_view(&self) -> PathBuf {
        self.path.join(format!("view-{}", self.views.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn remove(&self) -> io::Result<()> {
        remove_tree(&self.path)
    }
}

/// The places to try, in order. `/tmp` is often in memory on Linux, where a copy or a build may not fit.
fn parents(named: Option<PathBuf>, is_macos: bool) -> Vec<PathBuf> {
    let mut parents: Vec<_> = named.into_iter().chain(["/var/tmp", "/tmp"].map(PathBuf::from)).collect();
    parents.sort_by_key(|parent| is_macos && parent.as_os_str().len() > LONGEST_PARENT_ON_MACOS);
    parents
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_macos_the_usual_temporary_directory_is_passed_over_for_its_length() {
        let usual = PathBuf::from("/var/folders/zz/abcdefghijklmnopqrstuvwxyz0123/T/");
        assert_eq!(parents(Some(usual.clone()), false)[0], usual);
        assert_eq!(parents(Some(usual), true)[0], PathBuf::from("/var/tmp"));
        assert_eq!(parents(Some("/Volumes/Big".into()), true)[0], PathBuf::from("/Volumes/Big"));
    }
}
