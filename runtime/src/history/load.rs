//! Reads a stored history, and checks all of it before any of it is reused.

use serde::Deserialize;
use serde_json::Value as Json;

use super::format::Kind;
use super::record::{Ending, Record};
use super::{Chain, FORMAT, Identities, Replay};
use crate::failure::{HistoryError, Identity};
use crate::generated::{Profile, Selection};
use crate::refusal::Refusal;

const HEADER_START: &[u8] = br#"{"type":"header""#;

/// A history that may be replayed and continued.
#[derive(Debug, Default)]
pub struct Loaded {
    pub replay: Replay,
    pub chain: Chain,
    /// The bytes of whole lines. Any after them were never committed. With none, the header is yet to be written.
    pub committed: usize,
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "type")]
    kind: Kind,
    seq: usize,
    request: Json,
    #[serde(default)]
    result: Json,
    refusal: Option<Refusal>,
}

pub fn load(
    stored: &[u8],
    now: &Identities,
    profile: Option<&Profile>,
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
        match line.and_then(|line| serde_json::from_str(line).ok()) {
            Some(Line { kind: Kind::Retry, seq, .. }) if seq <= records.len() => records.truncate(seq),
            Some(Line { kind, seq, request, result, refusal }) if seq == records.len() => {
                let ending = refusal.map_or(Ending::Json(result), Ending::Refusal);
                records.push((number, Record { kind, seq: seq as u64, request, ending }));
            }
            _ => return Err(HistoryError::Corrupt(number)),
        }
    }

    let resolves_otherwise = |authority: &Json| {
        let recorded = Selection::deserialize(authority).ok();
        recorded.as_ref().and_then(|recorded| Selection::of(profile?, &recorded.allow).ok()) != recorded
    };
    let was_planning = records.iter().any(|(_, record)| record.kind == Kind::PlanStarted);
    let mut authorities = records.iter().filter_map(|(_, record)| record.request.get("authority"));
    match now
        .change_since(&recorded, was_planning)
        .or_else(|| authorities.any(resolves_otherwise).then_some(Identity::SelectedAuthority))
    {
        Some(identity) => Err(HistoryError::Stale(identity)),
        None => Ok(Loaded { replay: Replay::new(records, retries_commands)?, chain, committed: last_newline + 1 }),
    }
}

fn header(line: &[u8], chain: &mut Chain) -> Result<Identities, HistoryError> {
    let line = std::str::from_utf8(line).unwrap_or_default();
    let header: Json = serde_json::from_str(line).unwrap_or_default();
    // A later format may checksum its lines differently, so the version is read first.
    match header["format"].as_u64() {
        Some(format) if format > FORMAT => Err(HistoryError::NewerFormat(format)),
        _ if header["kind"] == "journal" => Err(HistoryError::Journal),
        Some(FORMAT) if chain.follow(line) => {
            Identities::deserialize(&header["identity"]).map_err(|_| HistoryError::Corrupt(1))
        }
        _ => Err(HistoryError::Corrupt(1)),
    }
}
