//! The directories of `<TempDir>`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use xmd_runtime::base::Refusal;

use super::visibility::Privacy;
use super::{Disk, Lanes};
use crate::ports::{FileError, Files, TempDir};
use crate::sys::watchdog::{self, Watch};

const PRIVATE: u32 = 0o700;
/// A run that starts no process, and is done with its directory by then, does not pay for starting the watchdog.
const WATCHDOG_DELAY: Duration = Duration::from_millis(10);

pub(super) struct TemporaryDirectory {
    path: String,
    disk: Disk,
    _watch: Watch,
    _starting_watchdog: AbortOnDropHandle<()>,
}

impl TemporaryDirectory {
    pub async fn create(parent: PathBuf, lanes: Lanes) -> Result<Self, FileError> {
        let create = move || {
            // Containment compares against the real path, and the system's temporary directory may be a link.
            let parent = parent.canonicalize()?;
            let directory = tempfile::Builder::new()
                .prefix("xmd-tempdir-")
                .permissions(Permissions::from_mode(PRIVATE))
                .tempdir_in(parent)?;
            let path = directory.path().to_str().ok_or_else(|| io::Error::other("its path is not UTF-8"))?.to_owned();
            let watch = Watch::directory(&directory.keep());
            let starting = tokio::spawn(async {
                sleep(WATCHDOG_DELAY).await;
                watchdog::start();
            });
            let disk = Disk::new(path.clone().into(), Privacy::default(), lanes);
            Ok(Self { path, disk, _watch: watch, _starting_watchdog: AbortOnDropHandle::new(starting) })
        };
        let created = blocking(create).await;
        created.map_err(|error| {
            Refusal::failed(format!("a temporary directory cannot be made: {error}. Check TMPDIR")).into()
        })
    }
}

#[async_trait]
impl TempDir for TemporaryDirectory {
    fn path(&self) -> &str {
        &self.path
    }

    fn files(&self) -> Arc<dyn Files> {
        Arc::new(self.disk.clone())
    }

    async fn remove(&self) -> Result<(), FileError> {
        let path = self.path.clone();
        let remove = move || remove_tree(Path::new(&path));
        blocking(remove).await.map_err(|error| FileError::Broken(format!("{} cannot be removed: {error}", self.path)))
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    spawn_blocking(work).await?
}

/// This blocks.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        // Some tools leave their caches read-only.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_writable(path);
            fs::remove_dir_all(path)
        }
        removed => removed,
    }
}

fn make_writable(root: &Path) {
    let mut directories = vec![root.to_owned()];
    while let Some(directory) = directories.pop() {
        let _the_removal_will_say = fs::set_permissions(&directory, Permissions::from_mode(PRIVATE));
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        directories.extend(
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
        );
    }
}
