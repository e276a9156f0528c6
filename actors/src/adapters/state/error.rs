//! What can go wrong with the state directory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmd_runtime::base::{ErrorCode, ErrorReport};

/// Why a checkpoint, an undo or a session could not be had.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// There is no place for the user's state directory.
    #[error("there is no home directory to keep xmd's state in. Set XDG_STATE_HOME to an absolute path")]
    NoHome,
    /// A file or directory could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// The directory has a format that this release does not read.
    #[error("{} has format {format}, which this xmd does not read. Upgrade xmd", path.display())]
    #[non_exhaustive]
    OtherFormat {
        /// The state directory.
        path: PathBuf,
        /// Its format.
        format: u64,
    },
    /// This stored file is not what xmd wrote.
    #[error("{} is damaged. Restore it from a backup, or remove it", .0.display())]
    Damaged(PathBuf),
    /// Git could not say which files it ignores.
    #[error("git could not list the files that it ignores: {0}")]
    Git(String),
    /// Another run or undo has the project's checkpoints, or another command has the session.
    #[error("another xmd is at work in {}. Wait for it to end", .0.display())]
    Busy(PathBuf),
    /// The work was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// No run here has a checkpoint.
    #[error("nothing to undo: no run in this directory has a checkpoint")]
    NoCheckpoint,
    /// What would be undone, which this names, has left no change.
    #[error("nothing to undo: {0} left no change that can be taken back")]
    NoChange(String),
    /// The run that was meant is no longer the last thing that happened here.
    #[error("nothing to undo: another run or undo has come since that checkpoint")]
    NotLast,
    /// These files have changed since the run, or may hold another's work. Nothing was touched.
    #[error(
        "nothing was undone, because these files hold changes that may not be the run's:\n{}\n\
         A forced undo takes them back all the same, and a second undo brings them back",
        indented(.0)
    )]
    LaterWork(Vec<String>),
    /// The run was killed, so later work cannot be told from its own. Nothing was touched.
    #[error(
        "nothing was undone: the end of the last run was not recorded, so its changes cannot be told from later work. \
         Check the list, then force the undo"
    )]
    NoEndState,
    /// An undo stopped part of the way, for this reason if it is known.
    #[error(
        "an undo stopped part of the way{}. Nothing is lost: run `xmd undo` again to finish it",
        .0.iter().map(|cause| format!(" ({cause})")).collect::<String>()
    )]
    UndoUnfinished(Option<Box<StateError>>),
    /// This cannot name a session.
    #[error(
        "{0:?} cannot name a session. Use up to 64 letters, digits, `-`, `_` and `.`, and start with a letter or digit"
    )]
    BadName(String),
    /// An option that a session must keep has this path, which is not UTF-8.
    #[error("a session cannot keep the path {}, which is not UTF-8. Rename it, or keep no session", .0.display())]
    NotText(PathBuf),
    /// The Prompt seems to hold a secret, so it was not stored.
    #[error("the Prompt holds what looks like a secret, so no session is kept. Take it out")]
    Secret,
}

impl From<&StateError> for ErrorReport {
    fn from(error: &StateError) -> Self {
        let code = match error {
            StateError::NoCheckpoint | StateError::NoChange(_) | StateError::NotLast => ErrorCode::NothingToUndo,
            StateError::LaterWork(_) | StateError::NoEndState => ErrorCode::LaterWork,
            StateError::UndoUnfinished(_) => ErrorCode::UndoUnfinished,
            StateError::Busy(_) => ErrorCode::Busy,
            StateError::Cancelled => ErrorCode::Cancelled,
            StateError::BadName(_) | StateError::NotText(_) => ErrorCode::Usage,
            StateError::Secret => ErrorCode::Secret,
            StateError::NoHome
            | StateError::Io { .. }
            | StateError::OtherFormat { .. }
            | StateError::Damaged(_)
            | StateError::Git(_) => ErrorCode::State,
        };
        Self::new(code, error)
    }
}

fn indented(paths: &[String]) -> String {
    paths.iter().map(|path| format!("  {}", path.replace('\n', "\\n"))).collect::<Vec<_>>().join("\n")
}

/// Gives an error of the system its place.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, StateError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, StateError> {
        self.map_err(|cause| StateError::Io { path: path.to_owned(), cause: Arc::new(cause) })
    }
}
