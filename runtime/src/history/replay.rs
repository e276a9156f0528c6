//! The records that a run has yet to meet again, and what it needs to go on once they run out.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value as Json;

use super::format::{self, Kind};
use super::record::{Ending, Record};
use crate::effect::{Command, Effect, Id, Outcome, Turn};
use crate::failure::{Failure, Fault, HistoryError, Identity};

#[derive(Debug, Default)]
pub struct Replay {
    /// Each with its line.
    records: VecDeque<(usize, Record)>,
    /// Whether records at the end were set aside, which a `retry` record must say before any other is added.
    pub(super) owes_retry: bool,
    retries_commands: bool,
    /// What the earlier run held at this point: a daemon, or else a temporary directory.
    held: Vec<(Id, Option<Box<Command>>)>,
    transcripts: HashMap<Id, String>,
}

impl Replay {
    /// Sets aside the last step if it is to be done again: one that failed and did nothing, or a command that the user
    /// has chosen to retry.
    pub(super) fn new(mut records: Vec<(usize, Record)>, retries_commands: bool) -> Result<Self, HistoryError> {
        // A failure releases what was held on its way out, so the step that failed may not be the last record.
        let is_clean_release = |record: &Record| record.kind == Kind::Release && !is_refusal(record);
        let end = records.iter().rposition(|(_, record)| !is_clean_release(record)).map_or(0, |last| last + 1);
        let mut earlier = records[..end].iter().rev().map(|(_, record)| record);
        let set_aside = match earlier.next().map(|last| (last.kind, last)) {
            Some((Kind::CommandStarted, _)) if retries_commands => 1,
            Some((Kind::CommandStarted, last)) => {
                return Err(interrupted(last.request["code"].as_str().unwrap_or_default()));
            }
            Some((Kind::Command | Kind::Daemon, last)) if retries_commands && command_failed(last) => 2,
            Some((Kind::Release, _)) => usize::from(retries_commands),
            Some((Kind::Command | Kind::Daemon | Kind::PlanInformation | Kind::Evaluation, _)) | None => 0,
            Some((Kind::Script, last)) => usize::from(result(last)["timed_out"] == true),
            // The check of an approved Plan fails only if a component was broken meanwhile, and that may be mended.
            Some((Kind::Check, last)) => usize::from(earlier.next().is_some_and(is_decision) && has_errors(last)),
            Some((_, last)) => usize::from(is_refusal(last)),
        };
        if set_aside > 0 {
            records.truncate(end.saturating_sub(set_aside));
        }
        Ok(Self { records: records.into(), owes_retry: set_aside > 0, retries_commands, ..Self::default() })
    }

    pub fn is_over(&self) -> bool {
        self.records.is_empty()
    }

    /// The next record and its line. It must be of this very effect, or the run has taken another way than it did.
    pub(super) fn take(&mut self, kind: Kind, request: &Json) -> Result<(usize, Record), Failure> {
        let changed = match self.records.pop_front() {
            Some((line, record)) if record.kind == kind && record.request == *request => return Ok((line, record)),
            Some((_, record)) if record.kind == kind && record.request["authority"] != request["authority"] => {
                Identity::SelectedAuthority
            }
            Some((_, record)) if record.kind == kind && record.request["bounds"] != request["bounds"] => {
                Identity::Bounds
            }
            _ => Identity::Source,
        };
        Err(HistoryError::Stale(changed).into())
    }

    /// How this JavaScript went, if that is the next record. It is taken only if the JavaScript varies again.
    pub(super) fn recall(&self, code: &Arc<str>) -> Result<Outcome, Fault> {
        match self.records.front() {
            Some((line, next)) if next.kind == Kind::Script && next.request == format::script(code) => {
                outcome(*line, next.kind, next.ending.clone())
            }
            _ => Ok(Outcome::Recalled(None)),
        }
    }

    /// Keeps what continuing will need to know of an effect that has been replayed.
    pub(super) fn remember(&mut self, effect: Effect, outcome: &Result<Outcome, Fault>) {
        match (effect, outcome) {
            (Effect::Turn(Turn { conversation, prompt, .. }), Ok(Outcome::Text(reply))) => {
                let exchange = format!("<to-you>\n{prompt}\n</to-you>\n\n<your-reply>\n{reply}\n</your-reply>\n\n");
                self.transcripts.entry(conversation).or_default().push_str(&exchange);
            }
            (Effect::TempDir(id), Ok(_)) => self.held.push((id, None)),
            (Effect::Start(daemon), Ok(_)) => self.held.push((daemon.id, Some(daemon))),
            (Effect::Release(id), _) => drop(self.release(id)),
            _ => {}
        }
    }

    /// Whether `id` was the earlier run's, in which case there is nothing to release.
    pub(super) fn release(&mut self, id: Id) -> bool {
        self.held.pop_if(|(held, _)| *held == id).is_some()
    }

    /// The daemons to start again before the run goes on.
    pub(super) fn lost_daemons(&mut self) -> Result<Vec<Command>, HistoryError> {
        let held = std::mem::take(&mut self.held).into_iter().map(|(_, daemon)| daemon.map(|daemon| *daemon));
        let daemons: Vec<_> = held.collect::<Option<_>>().ok_or(HistoryError::TempDirGone)?;
        match daemons.first() {
            Some(daemon) if !self.retries_commands => Err(interrupted(&daemon.code)),
            _ => Ok(daemons),
        }
    }

    /// Puts the conversation so far in front of the first prompt of a fresh agent.
    pub(super) fn brief(&mut self, turn: &mut Turn) {
        if let Some(transcript) = self.transcripts.remove(&turn.conversation) {
            let preface = "You are taking over a conversation that was interrupted. This is all of it so far.";
            turn.prompt = format!("{preface}\n\n{transcript}Now reply to the next message.\n\n{}", turn.prompt);
        }
    }
}

/// What a recorded ending means to the run.
pub(super) fn outcome(line: usize, kind: Kind, ending: Ending) -> Result<Outcome, Fault> {
    match ending {
        Ending::Json(result) => {
            format::outcome(kind, result).map_err(|_| Failure::from(HistoryError::Corrupt(line)).into())
        }
        Ending::Outcome(outcome) => Ok(outcome),
        Ending::Refusal(refusal) => Err(refusal.into()),
    }
}

fn result(record: &Record) -> &Json {
    if let Ending::Json(result) = &record.ending { result } else { &Json::Null }
}

fn is_refusal(record: &Record) -> bool {
    matches!(record.ending, Ending::Refusal(_))
}

fn is_decision(record: &Record) -> bool {
    record.kind == Kind::Answer && result(record).get("value").is_some()
}

fn has_errors(check: &Record) -> bool {
    result(check)["diagnostics"].as_array().is_some_and(|found| found.iter().any(|found| found["severity"] == "error"))
}

fn command_failed(record: &Record) -> bool {
    is_refusal(record) || (record.kind == Kind::Command && result(record)["status"] != 0)
}

fn interrupted(code: &str) -> HistoryError {
    HistoryError::Interrupted(code.trim_end().to_owned())
}
