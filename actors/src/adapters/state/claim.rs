//! Keeps two commands from working at once on a task that each has found by its Prompt.

use std::fs;
use std::path::{Path, PathBuf};

use super::durable::{self, Lock};
use super::{Result, State, StateError, canonical, key};

/// The task of this name is its holder's alone, until it is dropped or its process ends.
pub struct Claim {
    pub name: String,
    path: PathBuf,
    _lock: Lock,
}

impl State {
    /// The lock is not in the task's folder, which is removed when the task begins anew.
    pub(crate) fn claim(&self, directory: &Path, name: &str) -> Result<Claim> {
        let directory = canonical(directory)?;
        let claims = self.path.join("claims");
        self.create()?;
        durable::create_directory(&claims)?;
        let path = claims.join(format!("{}-{name}", key(&directory)));
        loop {
            let lock = Lock::try_take(&path)?.ok_or_else(|| StateError::Busy(directory.clone()))?;
            // The last holder may have removed the file after it was opened.
            if lock.is_on(&path) {
                return Ok(Claim { name: name.into(), path, _lock: lock });
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _an_empty_file_does_no_harm = fs::remove_file(&self.path);
    }
}
