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
    /// Git could not say where `HEAD` is, or could not move it.
    #[error("git could not read or move HEAD: {0}")]
    Git(String),
    /// The run has not ended, another undo is at work in the project, or another command has the session.
    #[error("another xmd is at work in {}. Wait for it to end", .0.display())]
    Busy(PathBuf),
    /// The work was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// No run here has a checkpoint.
    #[error("nothing to undo: no run in this project has a checkpoint")]
    NoCheckpoint,
    /// No run that changed something is left.
    #[error("nothing to undo: every run here has been undone, or changed nothing")]
    AllUndone,
    /// No undo is left to take back.
    #[error("nothing to redo: no undo here is left to take back")]
    NothingToRedo,
    /// The project's log has no run with this number.
    #[error("nothing to undo: this project's log has no run {0}")]
    NoSuchRun(u64),
    /// The run with this number has been undone.
    #[error("nothing to undo: run {0} has been undone already")]
    AlreadyUndone(u64),
    /// The run cannot be taken back, and is not passed over.
    #[error(
        "nothing to undo: run {run} {why}{}",
        earlier.iter().map(|earlier| format!(". To go further back, name run {earlier}")).collect::<String>()
    )]
    #[non_exhaustive]
    CannotUndo {
        /// Its number.
        run: u64,
        /// The reason, in words.
        why: String,
        /// The latest run before it that can be taken back.
        earlier: Option<u64>,
    },
    /// These files have changed since the run, or may hold another's work. Nothing was touched.
    #[error("{}", UNDO.later_work(.0))]
    LaterWork(Vec<String>),
    /// Commands may have moved these files in from where the checkpoint does not look. Nothing was touched.
    #[error(
        "nothing was undone, because these files were moved here, and may be the only copy:\n{}\n\
         Copy them elsewhere. A forced undo replaces them, and keeps what it replaces",
        indented(.0)
    )]
    OnlyCopy(Vec<String>),
    /// The run moved git's `HEAD` or began a merge, and for this reason going back would lose something. Nothing was
    /// touched.
    #[error("{}", UNDO.head_moved(.0))]
    HeadMoved(String),
    /// This cannot be kept, and is in a directory that must make way for a file. Nothing was touched.
    #[error("{}", UNDO.in_the_way(.0))]
    InTheWay(PathBuf),
    /// A redo met [`LaterWork`](Self::LaterWork), [`HeadMoved`](Self::HeadMoved) or [`InTheWay`](Self::InTheWay).
    #[error("{}", REDO.refusal(.0))]
    RedoRefused(Box<StateError>),
    /// The run was killed, so later work cannot be told from its own. Nothing was touched.
    #[error(
        "nothing was undone: the end of the run was not recorded, so its changes cannot be told from later work. \
         Check the list, then force the undo"
    )]
    NoEndState,
    /// An undo stopped part of the way, for this reason if it is known.
    #[error(
        "an undo stopped part of the way{}. Nothing is lost: run `xmd undo` again to finish it",
        .0.iter().map(|cause| format!(" ({cause})")).collect::<String>()
    )]
    UndoUnfinished(Option<Box<StateError>>),
    /// The same for a redo.
    #[error(
        "a redo stopped part of the way{}. Nothing is lost: run `xmd redo` again to finish it",
        .0.iter().map(|cause| format!(" ({cause})")).collect::<String>()
    )]
    RedoUnfinished(Option<Box<StateError>>),
    /// This cannot name a session.
    #[error(
        "{0:?} cannot name a session. Use up to 64 letters, digits, `-`, `_` and `.`, and start with a letter or digit"
    )]
    BadName(String),
    /// The Prompt seems to hold a secret, so it was not stored.
    #[error("the Prompt holds what looks like a secret, so no session is kept. Take it out")]
    Secret,
}

impl StateError {
    /// A refusal speaks of an undo, unless it is marked as a redo's.
    pub(super) fn worded_for(self, is_redo: bool) -> Self {
        match self {
            Self::LaterWork(_) | Self::HeadMoved(_) | Self::InTheWay(_) if is_redo => Self::RedoRefused(Box::new(self)),
            _ => self,
        }
    }
}

/// The words in which the refusals of an undo and of a redo differ.
struct Wording {
    command: &'static str,
    done: &'static str,
    taken_back: &'static str,
}

const UNDO: Wording = Wording { command: "undo", done: "undone", taken_back: "run" };
const REDO: Wording = Wording { command: "redo", done: "redone", taken_back: "undo" };

impl Wording {
    fn refusal(&self, error: &StateError) -> String {
        match error {
            StateError::LaterWork(paths) => self.later_work(paths),
            StateError::HeadMoved(why) => self.head_moved(why),
            StateError::InTheWay(path) => self.in_the_way(path),
            other => other.to_string(),
        }
    }

    fn later_work(&self, paths: &[String]) -> String {
        let Self { command, done, taken_back } = self;
        format!(
            "nothing was {done}, because these files hold changes that may not be the {taken_back}'s:\n{}\n\
             A forced {command} takes them back all the same, and keeps what it replaces",
            indented(paths)
        )
    }

    fn head_moved(&self, why: &str) -> String {
        let Self { command, done, .. } = self;
        format!(
            "nothing was {done}: git's HEAD and index cannot be put back, because {why}. A forced {command} puts the \
             files back, and leaves both as they are"
        )
    }

    fn in_the_way(&self, path: &Path) -> String {
        format!(
            "nothing was {}: {} is in the way of a file that must come back. Move it away",
            self.done,
            path.display()
        )
    }
}

impl From<&StateError> for ErrorReport {
    fn from(error: &StateError) -> Self {
        let code = match error {
            StateError::NoCheckpoint
            | StateError::AllUndone
            | StateError::NothingToRedo
            | StateError::NoSuchRun(_)
            | StateError::AlreadyUndone(_)
            | StateError::CannotUndo { .. } => ErrorCode::NothingToUndo,
            StateError::LaterWork(_)
            | StateError::OnlyCopy(_)
            | StateError::HeadMoved(_)
            | StateError::NoEndState
            | StateError::RedoRefused(_)
            | StateError::InTheWay(_) => ErrorCode::LaterWork,
            StateError::UndoUnfinished(_) | StateError::RedoUnfinished(_) => ErrorCode::UndoUnfinished,
            StateError::Busy(_) => ErrorCode::Busy,
            StateError::Cancelled => ErrorCode::Cancelled,
            StateError::BadName(_) => ErrorCode::Usage,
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
