//! Keeps a task's planning as a session, with the options that must hold wherever it is taken up. All of it blocks.

use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::error::TaskError;
use super::options::Options;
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
    /// It is kept under this name, or does not begin. A session of that name for the same Prompt is continued.
    Named(String),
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

/// Options that cannot be read are an error, since one of them may be the sandbox.
pub(super) fn kept_options(session: &Session) -> Result<Options, StateError> {
    let Some(stored) = session.options()? else { return Ok(Options::default()) };
    Options::deserialize(stored).map_err(|_| StateError::Damaged(session.options_path()))
}

pub(super) fn keep_options(session: &Session, options: &Options) -> Result<(), TaskError> {
    if kept_options(session)? == *options {
        return Ok(());
    }
    let mut paths = [&options.include, &options.read, &options.allow_write].into_iter().flatten().flatten();
    match paths.find(|path| path.to_str().is_none()) {
        Some(path) => Err(StateError::NotText(path.clone()).into()),
        None => Ok(session.store_options(&json!(options))?),
    }
}
