//! The state directory: the log of runs with their checkpoints, failed runs, planning sessions and the rounds of
//! tasks. `docs/state.md` specifies its format.

mod accepted_check;
mod approval;
mod checkpoint;
mod claim;
mod durable;
mod error;
mod failed_run;
mod name;
mod prune;
mod restrictions;
mod session;
mod session_folder;
mod task_record;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

pub use self::approval::{KeptApproval, Record, digest_of_file};
pub use self::checkpoint::{LoggedRun, OpenCheckpoint, RecordedRun, RunStatus, Undo, UndoTarget, Wanted};
pub use self::claim::Claim;
use self::error::At;
pub use self::error::StateError;
pub use self::failed_run::FailedRun;
pub(crate) use self::failed_run::prompt_to_fix;
pub use self::restrictions::Restrictions;
pub use self::session::{Session, SessionPrompt};
pub use self::task_record::{BranchRecord, PendingCommit, TaskRecord};

/// The version of the directory's layout and of every file in it.
const FORMAT: u64 = 2;

type Result<T> = std::result::Result<T, StateError>;

/// Where checkpoints and sessions are kept. Nothing is created until something is stored. Its methods block.
#[derive(Debug, Clone)]
pub struct State {
    path: PathBuf,
}

impl State {
    /// The user's own: `$XDG_STATE_HOME/xmd`, or else `~/.local/state/xmd`.
    pub fn of_user() -> Result<Self> {
        let base = super::places::base_directory("XDG_STATE_HOME", ".local/state").ok_or(StateError::NoHome)?;
        Ok(Self::at(base.join("xmd")))
    }

    /// One in this directory, which is xmd's alone.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Its directory, which may not exist yet.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether something could be stored, as far as that is known without creating anything.
    pub fn check(&self) -> Result<()> {
        self.exists()?;
        let nearest = self.path.ancestors().find(|directory| directory.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest).map(drop).at(nearest)
    }

    /// Whether anything has been stored.
    fn exists(&self) -> Result<bool> {
        Ok(self.format()?.is_some())
    }

    fn format(&self) -> Result<Option<u64>> {
        match durable::read_json(&self.path.join("format"))? {
            format @ (Some(1..=FORMAT) | None) => Ok(format),
            Some(format) => Err(StateError::OtherFormat { path: self.path.clone(), format }),
        }
    }

    /// Every file of format 1 is valid in format 2, so the new number is the whole migration.
    fn create(&self) -> Result<()> {
        let is_current = self.format()? == Some(FORMAT);
        durable::create_directory(&self.path)?;
        durable::make_private(&self.path)?;
        if is_current { Ok(()) } else { durable::write_json(&self.path.join("format"), &FORMAT) }
    }
}

/// The name of the folder that holds what is kept for a directory.
fn key(directory: &Path) -> String {
    checkpoint::hash(directory.as_os_str().as_encoded_bytes())[..32].to_owned()
}

fn canonical(directory: &Path) -> Result<PathBuf> {
    directory.canonicalize().at(directory)
}

/// The paths in a folder, which may not exist.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).at(folder),
    }
}

/// Nanoseconds since 1970.
fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX))
}
