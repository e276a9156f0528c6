//! Private files that a crash leaves whole or absent, and locks that a crash lets go of.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{At, Result, StateError};
use crate::sys::sync_all;

pub fn create_directory(path: &Path) -> Result<()> {
    directory_builder().create(path).at(path)
}

pub fn directory_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700);
    builder
}

pub fn make_private(directory: &Path) -> Result<()> {
    let is_private = fs::metadata(directory).at(directory)?.permissions().mode() & 0o077 == 0;
    if is_private { Ok(()) } else { fs::set_permissions(directory, Permissions::from_mode(0o700)).at(directory) }
}

/// A file under a temporary name, which is removed unless it is given its own.
pub struct Draft {
    pub file: File,
    path: Option<PathBuf>,
}

impl Draft {
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        Self::named(folder.join(format!("{:016x}.tmp", fastrand::u64(..))))
    }

    pub fn named(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: File::options().write(true).create_new(true).mode(0o600).open(&path)?, path: Some(path) })
    }

    /// Puts it on the disk, under its own name.
    pub fn commit(self, target: &Path) -> io::Result<()> {
        sync_all(&self.file)?;
        self.rename(target)?;
        // The file is in place and readers will act on it, so this must not be reported as a failure to write it.
        let _only_a_power_cut_would_show = target.parent().map(|folder| sync_all(&File::open(folder)?));
        Ok(())
    }

    pub fn rename(mut self, target: &Path) -> io::Result<()> {
        self.path.iter().try_for_each(|path| fs::rename(path, target))?;
        self.path = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _pruned_later = self.path.take().map(fs::remove_file);
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        let mut draft = Draft::in_folder(folder)?;
        draft.file.write_all(bytes)?;
        draft.commit(path)
    };
    write().at(path)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &json_line(value).at(path)?)
}

pub fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some).at(path),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(|_| StateError::Damaged(path.to_owned()));
    read(path)?.map(parse).transpose()
}

/// Excludes other processes, and other jobs of this one.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// `None` if it is held.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }

    /// Waits for a lock that others may have too, but not one who has [taken](Self::try_take) it.
    pub fn share(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock_shared().at(path)?;
        Ok(Self(file))
    }

    /// Takes a lock that others only ask about, and that they therefore have for a moment at most.
    pub fn create(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    /// Whether the locked file still has this name.
    pub fn is_on(&self, path: &Path) -> bool {
        let inode = |found: io::Result<fs::Metadata>| found.map(|found| found.ino()).ok();
        inode(self.0.metadata()) == inode(path.metadata())
    }

    /// Whether someone has taken it.
    pub fn is_held(path: &Path) -> bool {
        let Ok(file) = File::open(path) else { return false };
        let probe = Self(file);
        matches!(probe.0.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    fn open(path: &Path) -> Result<File> {
        File::options().read(true).append(true).create(true).mode(0o600).open(path).at(path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child that has been forked and has yet to exec.
        let _closed_anyway = self.0.unlock();
    }
}
