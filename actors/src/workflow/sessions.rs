//! Keeps a task's planning as a session. This blocks.

use std::path::Path;

use super::error::TaskError;
use crate::adapters::state::{Session, SessionPrompt, State, StateError};

/// Whether planning is kept in the state directory, and under which name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeepSession {
    /// It is not kept.
    #[default]
    No,
    /// It is kept if that is possible, under this new name or else under a number.
    IfPossible(Option<String>),
    /// It is kept under this name, or does not begin. A session of that name for the same Prompt is continued. If that
    /// is the task's own name, a later round is kept as `NAME.2`, `NAME.3` and so on.
    Named(String),
}

impl KeepSession {
    /// The same for a later round of the task `name`, whose sessions are named after it.
    pub(super) fn for_round_of(self, name: &str, directory: &Path) -> Result<Self, TaskError> {
        let next = || State::of_user()?.name_of_next_round(directory, name);
        Ok(match self {
            Self::Named(own) if own == name => Self::Named(next()?),
            Self::IfPossible(None) => Self::IfPossible(next().ok()),
            other => other,
        })
    }
}

/// The session for `prompt`, if there is to be one. What the user must be told is added to `notices`.
pub(super) fn open(
    wanted: &KeepSession,
    directory: &Path,
    prompt: &SessionPrompt,
    notices: &mut Vec<String>,
) -> Result<Option<Session>, TaskError> {
    let name = match wanted {
        KeepSession::No => return Ok(None),
        KeepSession::IfPossible(name) => name.as_deref(),
        KeepSession::Named(name) => match State::of_user()?.session(directory, name)? {
            Some(session) if session.prompt.text == prompt.text => return Ok(Some(session)),
            Some(_) => return Err(TaskError::SessionInUse(name.clone())),
            None => Some(name.as_str()),
        },
    };
    match State::of_user().and_then(|state| state.create_session(directory, name, prompt.clone())) {
        Ok(session) => Ok(Some(session)),
        // The job will stop at the same secret, and its error says where that is.
        Err(StateError::Secret) => Ok(None),
        Err(error) if matches!(wanted, KeepSession::Named(_)) => Err(error.into()),
        Err(error) => {
            notices.push(format!("this planning is not kept, and cannot be resumed: {error}"));
            Ok(None)
        }
    }
}
