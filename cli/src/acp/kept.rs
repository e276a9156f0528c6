//! An editor's session in the state directory. Each round in it is one kept session: `ID`, then `ID.2`, `ID.3` and so on.
//! So planning that was kept at a terminal is an editor's session too. These functions block.

use std::collections::HashSet;
use std::path::Path;

use agent_client_protocol::v1::schema::{SessionId, SessionInfo};
use xmd_actors::state::{Session, State, StateError};

use super::markdown;
use crate::base::Ending;

pub fn new_id() -> SessionId {
    format!("editor-{:012x}", fastrand::u64(..1 << 48)).into()
}

/// The planning that was kept under that id, oldest first.
pub fn plannings(directory: &Path, id: &SessionId) -> Result<Vec<Session>, StateError> {
    State::of_user()?.rounds(directory, &id.0)
}

/// If the state directory cannot be read, beginning a session under this name will say so.
pub fn next_name(directory: &Path, id: &SessionId) -> String {
    State::of_user().and_then(|state| state.name_of_next_round(directory, &id.0)).unwrap_or_else(|_| id.to_string())
}

/// The one last worked on comes first.
pub fn list(directory: &Path) -> Result<Vec<SessionInfo>, Ending> {
    let (kept, mut listed) = (State::of_user()?.sessions(directory)?, HashSet::new());
    let describe = |latest: &Session| {
        let firsts = kept.iter().filter(|first| latest.round_of(&first.name).is_some());
        let first = firsts.min_by_key(|first| first.name.len())?;
        let info = SessionInfo::new(first.name.clone(), directory).title(markdown::first_line(first.prompt.task()));
        let used = humantime::format_rfc3339_seconds(latest.used.max(std::time::UNIX_EPOCH));
        listed.insert(&first.name).then(|| info.updated_at(used.to_string()))
    };
    Ok(kept.iter().filter_map(describe).collect())
}

/// The same for every directory that still exists.
pub fn list_all() -> Result<Vec<SessionInfo>, Ending> {
    let mut all = Vec::new();
    // JSON cannot hold a name that is not UTF-8.
    for directory in State::of_user()?.session_directories()?.iter().filter(|it| it.is_dir() && it.to_str().is_some()) {
        all.extend(list(directory)?);
    }
    all.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
    Ok(all)
}
