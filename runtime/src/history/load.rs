//! Reads a stored history, and checks all of it before any of it is reused.

use std::sync::Arc;

use serde::Deserialize;

use super::record::{AnyStep, Record};
use super::{Chain, FORMAT, Identities, Replay, StreamKind};
use crate::base::{HistoryError, Identity};
use crate::protocol::{Answer, Decision, Preview, Profile};

const HEADER_START: &[u8] = br#"{"type":"header""#;

/// A history that may be replayed and continued.
#[derive(Debug, Default)]
pub struct Loaded {
    pub replay: Replay,
    pub chain: Chain,
    /// The bytes of whole lines. Any after them were never committed. With none, the header is yet to be written.
    pub committed: usize,
}

pub fn load(
    stored: &[u8],
    now: &Identities,
    profile: Option<&Arc<Profile>>,
    retries_commands: bool,
) -> Result<Loaded, HistoryError> {
    // Some other file, named by mistake, must not be taken for a torn header and emptied.
    if stored.iter().zip(HEADER_START).any(|(stored, expected)| stored != expected) {
        return Err(HistoryError::Corrupt(1));
    }
    let Some(last_newline) = memchr::memrchr(b'\n', stored) else { return Ok(Loaded::default()) };
    let mut lines = stored[..last_newline].split(|byte| *byte == b'\n').zip(1..);
    let mut chain = Chain::default();
    let recorded = header(lines.next().map_or(&[], |(line, _)| line), &mut chain)?;

    let mut records = Vec::new();
    for (line, number) in lines {
        let line = std::str::from_utf8(line).ok().filter(|line| chain.follow(line));
        match line.and_then(|line| serde_json::from_str::<Record>(line).ok()) {
            Some(Record::Retry(retry)) if retry.seq() <= records.len() => records.truncate(retry.seq()),
            Some(record) if record.step().seq() == records.len() => records.push(record),
            _ => return Err(HistoryError::Corrupt(number)),
        }
    }

    let was_planning = records.iter().any(|record| matches!(record, Record::PlanStarted(_)));
    if let Some(identity) = now.change_since(&recorded, was_planning, &own_writes(&records)) {
        return Err(HistoryError::Stale(identity));
    }
    let authorities: Vec<_> = records.iter().filter_map(|record| record.step().authority()).collect();
    let profile = profile.and_then(|profile| profile.that_selected(&authorities));
    if profile.is_none() && !authorities.is_empty() {
        return Err(HistoryError::Stale(Identity::SelectedAuthority));
    }
    let mut replay = Replay::new(records, retries_commands)?;
    replay.profile = profile;
    Ok(Loaded { replay, chain, committed: last_newline + 1 })
}

/// The files that the run has changed, and those that a Plan which it approved will.
fn own_writes(records: &[Record]) -> Vec<&str> {
    let (mut paths, mut reviewed) = (Vec::new(), None);
    for record in records {
        match record {
            Record::ChangeStarted(step) => {
                paths.extend(step.outcome().into_iter().flatten().map(|it| it.path.as_str()))
            }
            Record::Check(_) => reviewed = None,
            Record::Preview(step) => reviewed = step.outcome().ok(),
            Record::Answer(step) if step.outcome().ok().and_then(Answer::decision) == Some(Decision::Approve) => {
                paths.extend(reviewed.take().into_iter().flat_map(paths_in));
            }
            _ => {}
        }
    }
    paths
}

fn paths_in(preview: &Preview) -> impl Iterator<Item = &str> {
    let known = preview.changes.iter().flat_map(|change| change.moved_from.iter().chain([&change.path]));
    known.chain(preview.unknown.iter().flat_map(|change| &change.path)).map(String::as_str)
}

/// The members that the header of any format has.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Deserialize)]
struct Header {
    kind: StreamKind,
    identity: Option<Identities>,
}

fn header(line: &[u8], chain: &mut Chain) -> Result<Identities, HistoryError> {
    let line = std::str::from_utf8(line).unwrap_or_default();
    // A later format may checksum its lines differently, so the version is read first.
    match (serde_json::from_str(line), serde_json::from_str(line)) {
        (Ok(Version { format }), _) if format > FORMAT => Err(HistoryError::NewerFormat(format)),
        (_, Ok(Header { kind: StreamKind::Journal, .. })) => Err(HistoryError::Journal),
        (Ok(Version { format: FORMAT }), Ok(Header { identity: Some(identities), .. })) if chain.follow(line) => {
            Ok(identities)
        }
        _ => Err(HistoryError::Corrupt(1)),
    }
}
