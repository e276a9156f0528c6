//! Wraps the effect seam once, for every component alike: replay, then the live world, the gate and the record.

mod commands;

use std::cell::{Cell, RefCell};

use async_trait::async_trait;
use serde_json::{Value as Json, json};

use super::format::{self, Kind};
use super::record::{Ending, Record};
use super::{Entry, Journal, Publish, Replay, replay};
use crate::effect::{Effect, Outcome, Speaker, Turn, World};
use crate::failure::{Failure, Fault};

/// What the host asked for. Authorship is gated whatever this says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Off,
    Gated,
    Ungated,
}

pub struct Recorder<'a> {
    live: &'a dyn World,
    journal: &'a dyn Journal,
    recording: Recording,
    replay: RefCell<Replay>,
    /// How many stretches of authorship are open.
    authoring: Cell<u32>,
    seq: Cell<u64>,
    /// Only one command is followed at a time, since a run does one thing at a time.
    command: Cell<Option<Box<commands::Followed>>>,
}

#[async_trait(?Send)]
impl World for Recorder<'_> {
    async fn perform(&self, effect: Effect) -> Result<Outcome, Fault> {
        if let Effect::Authoring(opens) = effect {
            self.authoring.update(|depth| depth.saturating_add_signed(if opens { 1 } else { -1 }));
            return Ok(Outcome::DONE);
        }
        if self.recording == Recording::Off && self.authoring.get() == 0 {
            return self.live.perform(effect).await;
        }
        match (format::describe(&effect), effect) {
            (_, Effect::Recall { code }) => self.replay.borrow().recall(&code),
            (_, Effect::NextOutput(id)) => Box::pin(self.next_output(id)).await,
            (Some((kind, request)), Effect::Start(command)) => Box::pin(self.start(kind, request, command)).await,
            (Some((kind, request)), effect) => Box::pin(self.recorded(kind, request, effect)).await,
            (None, effect) => self.live.perform(effect).await,
        }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(live: &'a dyn World, journal: &'a dyn Journal, recording: Recording, replay: Replay) -> Self {
        Self {
            live,
            journal,
            recording,
            replay: replay.into(),
            authoring: 0.into(),
            seq: 0.into(),
            command: None.into(),
        }
    }

    /// The record that closes the root, if this ending does. It must wait until teardown has succeeded.
    pub async fn closing<T>(&self, ending: &Result<T, Failure>) -> Result<Option<Entry>, Failure> {
        let request = match ending {
            _ if self.recording == Recording::Off => return Ok(None),
            Ok(_) => json!({"ending": "done"}),
            Err(Failure::NoPlan(_)) => json!({"ending": "no_plan"}),
            Err(_) => return Ok(None),
        };
        let publish = if self.replay.borrow().is_over() {
            self.settle_retry().await.map(|()| Publish::Everywhere)?
        } else {
            self.replay.borrow_mut().take(Kind::Close, &request).map(|_| Publish::ToJournal)?
        };
        Ok(Some(self.entry(Kind::Close, request, Ending::Json(Json::Null), publish)))
    }

    async fn recorded(&self, kind: Kind, request: Json, mut effect: Effect) -> Result<Outcome, Fault> {
        if let Some((line, ending)) = self.replayed(kind, &request).await? {
            let outcome = replay::outcome(line, kind, ending);
            self.replay.borrow_mut().remember(effect, &outcome);
            return outcome;
        }
        if let Effect::Release(id) = effect
            && self.replay.borrow_mut().release(id)
        {
            return Ok(self.commit(kind, request, Ending::Outcome(Outcome::DONE)).await.map(|()| Outcome::DONE)?);
        }
        self.resume().await?;
        if sends_its_request_out(&effect) {
            self.screen(kind, request.clone(), Json::Null).await?;
        }
        if let Effect::Turn(turn) = &mut effect {
            self.replay.borrow_mut().brief(turn);
        }
        let outcome = match effect {
            Effect::Vary { variation, .. } => Ok(Outcome::Recalled(Some(variation))),
            effect => Fault::split(self.live.perform(effect).await)?,
        };
        self.commit(kind, request, outcome.clone().map_or_else(Ending::Refusal, Ending::Outcome)).await?;
        Ok(outcome?)
    }

    /// The recorded ending of an effect and its line, while the history lasts.
    async fn replayed(&self, kind: Kind, request: &Json) -> Result<Option<(usize, Ending)>, Failure> {
        if self.replay.borrow().is_over() {
            return Ok(None);
        }
        let (line, record) = self.replay.borrow_mut().take(kind, request)?;
        self.journal.commit(self.entry(kind, record.request, record.ending.clone(), Publish::ToJournal)).await?;
        Ok(Some((line, record.ending)))
    }

    /// Brings back what the earlier run had running when it stopped.
    async fn resume(&self) -> Result<(), Fault> {
        let daemons = self.replay.borrow_mut().lost_daemons().map_err(Failure::from)?;
        for daemon in daemons {
            self.live.perform(Effect::Start(Box::new(daemon))).await?;
        }
        Ok(())
    }

    async fn commit(&self, kind: Kind, request: Json, ending: Ending) -> Result<(), Failure> {
        self.settle_retry().await?;
        let publish = if self.recording == Recording::Off { Publish::Nowhere } else { Publish::Everywhere };
        self.journal.commit(self.entry(kind, request, ending, publish)).await
    }

    async fn settle_retry(&self) -> Result<(), Failure> {
        if !std::mem::take(&mut self.replay.borrow_mut().owes_retry) {
            return Ok(());
        }
        let record =
            Record { kind: Kind::Retry, seq: self.seq.get(), request: json!({}), ending: Ending::Json(Json::Null) };
        self.journal.commit(Entry { record, gated: false, publish: Publish::Everywhere }).await
    }

    /// Takes something through the gate without recording it.
    async fn screen(&self, kind: Kind, request: Json, result: Json) -> Result<(), Failure> {
        self.journal.commit(self.entry(kind, request, Ending::Json(result), Publish::Nowhere)).await
    }

    fn is_gated(&self) -> bool {
        self.authoring.get() > 0 || self.recording == Recording::Gated
    }

    fn entry(&self, kind: Kind, request: Json, ending: Ending, publish: Publish) -> Entry {
        let seq = self.seq.replace(self.seq.get() + u64::from(publish != Publish::Nowhere));
        Entry { record: Record { kind, seq, request, ending }, gated: self.is_gated(), publish }
    }
}

/// Whether a secret in the request would be out before its record reached the gate.
fn sends_its_request_out(effect: &Effect) -> bool {
    match effect {
        Effect::Change { .. } | Effect::Fetch(_) | Effect::Turn(Turn { speaker: Speaker::Worker { .. }, .. }) => true,
        Effect::Scope(scope) => scope.selection.changes_files(),
        Effect::Ask { question, .. } => question.review.is_none(),
        _ => false,
    }
}
