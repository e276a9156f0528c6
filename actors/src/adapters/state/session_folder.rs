//! The folder of a session, for those who do not read it.

use std::fs;
use std::path::Path;

use super::durable::Lock;
use super::{At, Result, StateError};

/// Whoever uses the session has a lock on this file.
pub const HISTORY: &str = "history.jsonl";

pub fn remove(folder: &Path) -> Result<()> {
    let _lock = Lock::try_take(&folder.join(HISTORY))?.ok_or_else(|| StateError::Busy(folder.to_owned()))?;
    fs::remove_dir_all(folder).at(folder)
}
