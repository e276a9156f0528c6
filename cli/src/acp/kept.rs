//! An editor's session in the state directory. Each Plan in it is one kept session: `ID`, then `ID.2`, `ID.3` and so on.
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
    let mut kept = State::of_user()?.sessions(directory)?;
    kept.retain(|session| number(&session.name, &id.0).is_some());
    kept.sort_by_key(|session| number(&session.name, &id.0));
    Ok(kept)
}

/// If the state directory cannot be read, beginning a session under this name will say so.
pub fn next_name(directory: &Path, id: &SessionId) -> String {
    match plannings(directory, id).unwrap_or_default().last().and_then(|last| number(&last.name, &id.0)) {
        Some(last) => format!("{id}.{}", u64::from(last) + 1),
        None => id.to_string(),
    }
}

/// The one last worked on comes first.
pub fn list(directory: &Path) -> Result<Vec<SessionInfo>, Ending> {
    let (kept, mut listed) = (State::of_user()?.sessions(directory)?, HashSet::new());
    let describe = |latest: &Session| {
        let firsts = kept.iter().filter(|first| number(&latest.name, &first.name).is_some());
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

/// The place of the planning of that name in the editor's session, if it belongs there.
fn number(name: &str, id: &str) -> Option<u32> {
    match name.strip_prefix(id)? {
        "" => Some(1),
        suffix => suffix.strip_prefix('.')?.parse().ok().filter(|number| *number > 1),
    }
}
