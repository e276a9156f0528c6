//! The bytes of files, each kept once under its SHA-256.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::super::durable::{self, Draft};
use super::super::{At, Result, StateError};

/// A file of up to this size is hashed before anything is written, and a larger one is copied in such pieces.
const PIECE: u64 = 1 << 20;
/// For more new objects than this, syncing the whole file system is quicker than syncing each.
const SYNCED_SINGLY: usize = 200;

#[derive(Debug)]
pub struct Objects {
    pub folder: PathBuf,
    unsynced: Mutex<Vec<PathBuf>>,
    added_bytes: AtomicU64,
}

pub fn hash(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub fn hash_of_file(path: &Path) -> io::Result<String> {
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (file, mut hasher, mut piece) = (File::open(path)?, Sha256::new(), Vec::new());
    while (&file).take(PIECE).read_to_end(&mut piece)? > 0 {
        hasher.update(&piece);
        piece.clear();
    }
    Ok(hexadecimal(hasher))
}

fn hexadecimal(hasher: Sha256) -> String {
    let digits = hasher.finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

impl Objects {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, unsynced: Mutex::default(), added_bytes: AtomicU64::new(0) }
    }

    pub fn path(&self, id: &str) -> PathBuf {
        self.folder.join(id)
    }

    pub fn added_bytes(&self) -> u64 {
        self.added_bytes.load(Ordering::Relaxed)
    }

    pub fn add(&self, bytes: &[u8]) -> Result<String> {
        let id = hash(bytes);
        if !self.holds(&id, bytes.len() as u64) {
            let mut draft = self.draft()?;
            draft.file.write_all(bytes).at(&self.folder)?;
            self.keep(draft, &id, bytes.len() as u64)?;
        }
        Ok(id)
    }

    /// Keeps the first `size` bytes of the file at `path`, so that one that keeps growing still comes to an end.
    pub fn add_file(&self, file: File, path: &Path, size: u64, cancel: &CancellationToken) -> Result<String> {
        let (mut rest, mut piece) = (file.take(size), Vec::with_capacity(size.min(PIECE) as usize));
        if size <= PIECE {
            rest.read_to_end(&mut piece).at(path)?;
            return self.add(&piece);
        }
        let (mut draft, mut hasher) = (self.draft()?, Sha256::new());
        while (&mut rest).take(PIECE).read_to_end(&mut piece).at(path)? > 0 {
            if cancel.is_cancelled() {
                return Err(StateError::Cancelled);
            }
            hasher.update(&piece);
            draft.file.write_all(&piece).at(&self.folder)?;
            piece.clear();
        }
        let (id, length) = (hexadecimal(hasher), size - rest.limit());
        if !self.holds(&id, length) {
            self.keep(draft, &id, length)?;
        }
        Ok(id)
    }

    /// Fails unless the object still has the bytes that it is named after.
    pub fn verify(&self, id: &str) -> Result<()> {
        let path = self.path(id);
        if hash_of_file(&path).at(&path)? == id { Ok(()) } else { Err(StateError::Damaged(path)) }
    }

    /// Puts new objects on the disk. It comes before the write of any record that names them.
    pub fn sync(&self) -> Result<()> {
        let unsynced = std::mem::take(&mut *self.unsynced.lock().unwrap_or_else(PoisonError::into_inner));
        match unsynced.len() {
            0 => Ok(()),
            1..=SYNCED_SINGLY => {
                let mut paths = unsynced.iter().chain([&self.folder]);
                paths.try_for_each(|path| File::open(path).and_then(|file| file.sync_all()).at(path))
            }
            _ => sync_file_system(&self.folder).at(&self.folder),
        }
    }

    /// A power cut can leave an object that was never synced with too few bytes.
    fn holds(&self, id: &str, length: u64) -> bool {
        fs::metadata(self.path(id)).is_ok_and(|metadata| metadata.len() == length)
    }

    fn draft(&self) -> Result<Draft> {
        match Draft::in_folder(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                durable::create_directory(&self.folder)?;
                Draft::in_folder(&self.folder).at(&self.folder)
            }
            draft => draft.at(&self.folder),
        }
    }

    fn keep(&self, draft: Draft, id: &str, length: u64) -> Result<()> {
        draft.rename(&self.path(id)).at(&self.folder)?;
        self.added_bytes.fetch_add(length, Ordering::Relaxed);
        self.unsynced.lock().unwrap_or_else(PoisonError::into_inner).push(self.path(id));
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn sync_file_system(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_file_system(_: &Path) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}
