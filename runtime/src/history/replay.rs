//! The records that a run has yet to meet again, and what it needs to go on once they run out.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use super::format::{FilesSeen, Script};
use super::ledger::Fingerprint;
use super::record::{Record, Recorded};
use super::resumption::{interrupted, records_kept};
use crate::base::{HistoryError, Identity, Refusal};
use crate::protocol::{Command, Id, Profile, Turn, Variation};

#[derive(Debug, Default)]
pub struct Replay {
    records: VecDeque<Record>,
    /// The profile that the history was recorded with, and must go on with.
    pub profile: Option<Arc<Profile>>,
    /// Whether records at the end were set aside, which a `retry` record must say before any other is added.
    pub(super) owes_retry: bool,
    retries_commands: bool,
    /// Set until the first live effect of a history that had records.
    pub(super) awaits_takeover: bool,
    /// If a command is to run again: what the files held after its first attempt, if it got that far.
    pub(super) voided_command: Option<Option<BTreeMap<String, Fingerprint>>>,
    /// What the earlier run held at this point.
    held: Vec<(Id, Held)>,
    transcripts: HashMap<Id, String>,
}

#[derive(Debug)]
pub(super) enum Held {
    Daemon(Box<Command>),
    TempDir,
}

impl Replay {
    pub(super) fn new(mut records: Vec<Record>, retries_commands: bool) -> Result<Self, HistoryError> {
        let kept = records_kept(&records, retries_commands)?;
        let owes_retry = kept < records.len();
        let voided = records.split_off(kept);
        let seen = voided.iter().find_map(|record| FilesSeen::in_record(record)?.outcome().ok().cloned());
        let voided_command = voided.iter().any(|record| matches!(record, Record::CommandStarted(_))).then_some(seen);
        Ok(Self {
            awaits_takeover: kept > 0,
            voided_command,
            records: records.into(),
            owes_retry,
            retries_commands,
            ..Self::default()
        })
    }

    pub fn is_over(&self) -> bool {
        self.records.is_empty()
    }

    /// For the kinds that a history may lack, because it is older or because they were not needed.
    pub(super) fn is_next<R: Recorded>(&self) -> bool {
        self.records.front().and_then(R::in_record).is_some()
    }

    /// How the next step ended. It must be of this very request, or the run has taken another way than it did.
    pub(super) fn take<R: Recorded>(&mut self, request: &R) -> Result<Result<R::Result, Refusal>, HistoryError> {
        let record = self.records.pop_front();
        let changed = match record.as_ref().and_then(R::in_record) {
            Some(step) if step.request == *request => return Ok(step.outcome().cloned().map_err(Refusal::clone)),
            Some(step) if step.request.authority() != request.authority() => Identity::SelectedAuthority,
            Some(step) if step.request.bounds() != request.bounds() => Identity::Bounds,
            Some(_) | None => Identity::Source,
        };
        Err(HistoryError::Stale(changed))
    }

    /// How this JavaScript went, if that is the next record. It is taken only if the JavaScript varies again.
    pub(super) fn recall(&self, code: &str) -> Option<Variation> {
        let next = Script::in_record(self.records.front()?)?;
        next.outcome().ok().filter(|_| next.request == Script::of(code)).cloned()
    }

    pub(super) fn remember_turn(&mut self, Turn { conversation, prompt, .. }: &Turn, reply: &str) {
        let exchange = format!("<to-you>\n{prompt}\n</to-you>\n\n<your-reply>\n{reply}\n</your-reply>\n\n");
        self.transcripts.entry(*conversation).or_default().push_str(&exchange);
    }

    pub(super) fn hold(&mut self, id: Id, held: Held) {
        self.held.push((id, held));
    }

    /// Whether `id` was the earlier run's, in which case there is nothing to release.
    pub(super) fn release(&mut self, id: Id) -> bool {
        self.held.pop_if(|(held, _)| *held == id).is_some()
    }

    /// The daemons to start again before the run goes on.
    pub(super) fn lost_daemons(&mut self) -> Result<Vec<Command>, HistoryError> {
        let daemon = |(_, held)| match held {
            Held::Daemon(daemon) => Ok(*daemon),
            Held::TempDir => Err(HistoryError::TempDirGone),
        };
        let daemons: Vec<_> = std::mem::take(&mut self.held).into_iter().map(daemon).collect::<Result<_, _>>()?;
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
