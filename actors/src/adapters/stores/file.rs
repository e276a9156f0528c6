//! A store in a file.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use rustix::fs::OFlags;

use crate::ports::Store;
use crate::sys::{sync_all, sync_data};

const PRIVATE: u32 = 0o600;

/// A file that only its user can read, locked against other processes while it is open.
#[derive(Debug)]
pub struct FileStore(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    path: PathBuf,
    is_history: bool,
    file: Mutex<Option<File>>,
}

impl FileStore {
    /// A history, created if it does not exist. Each line is synced to the disk before it is acknowledged.
    pub fn history(path: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Inner { path: path.into(), is_history: true, file: Mutex::default() }))
    }

    /// A journal, which must not exist yet.
    pub fn journal(path: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Inner { path: path.into(), is_history: false, file: Mutex::default() }))
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Inner, &mut Option<File>) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let inner = self.0.clone();
        let done = tokio::task::spawn_blocking(move || {
            work(&inner, &mut inner.file.lock().unwrap_or_else(PoisonError::into_inner))
        });
        done.await?.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", self.0.path.display())))
    }
}

#[async_trait]
impl Store for FileStore {
    async fn open(&self) -> io::Result<Vec<u8>> {
        self.blocking(|inner, held| {
            let mut file = inner.open()?;
            let mut stored = Vec::new();
            file.read_to_end(&mut stored)?;
            *held = Some(file);
            Ok(stored)
        })
        .await
    }

    async fn truncate(&self, length: usize) -> io::Result<()> {
        self.blocking(move |_, held| opened(held)?.set_len(length as u64)).await
    }

    async fn append(&self, line: String) -> io::Result<()> {
        self.blocking(move |inner, held| {
            let file = opened(held)?;
            // A file that someone else made, or that was copied, may be readable by all.
            if file.metadata()?.permissions().mode() & 0o077 != 0 {
                let _not_every_file_system_has_modes = file.set_permissions(Permissions::from_mode(PRIVATE));
            }
            file.write_all(line.as_bytes())?;
            if inner.is_history { sync_data(file) } else { Ok(()) }
        })
        .await
    }

    async fn close(&self) -> io::Result<()> {
        // Closing alone would leave the lock with any child that has been forked and has yet to exec.
        self.blocking(|_, held| held.take().map_or(Ok(()), |file| file.unlock())).await
    }
}

impl Inner {
    fn open(&self) -> io::Result<File> {
        let mut options = File::options();
        // Opening a FIFO would otherwise block.
        options
            .read(true)
            .append(true)
            .mode(PRIVATE)
            .custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
        let file =
            options.create(self.is_history).create_new(!self.is_history).open(&self.path).map_err(
                |error| match error.kind() {
                    ErrorKind::AlreadyExists => {
                        io::Error::new(error.kind(), "it already exists. Remove it, or choose another path")
                    }
                    ErrorKind::NotFound => {
                        io::Error::new(error.kind(), "its directory does not exist. Create that first")
                    }
                    _ => error,
                },
            )?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file. Choose another path"));
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                io::Error::new(ErrorKind::ResourceBusy, "another run is using it. Wait for that to end")
            }
            TryLockError::Error(error) => error,
        })?;
        if self.is_history && metadata.len() == 0 {
            // Its lines survive a crash only if its name does.
            let directory = self.path.parent().filter(|parent| !parent.as_os_str().is_empty());
            sync_all(&File::open(directory.unwrap_or(Path::new(".")))?)?;
        }
        Ok(file)
    }
}

fn opened(held: &mut Option<File>) -> io::Result<&mut File> {
    held.as_mut().ok_or_else(|| io::Error::other("it is not open"))
}
