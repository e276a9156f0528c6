//! Wraps the effect seam once, for every component alike: replay, then the live world, the gate and the record.

mod changes;
mod commands;
mod effects;
mod watch;
mod wide;

use std::cell::{Cell, RefCell};

use super::format::{Close, Retry, RootEnding};
use super::ledger::Ledger;
use super::record::{Recorded, Step};
use super::{Entry, Journal, Publish, Replay};
use crate::base::{EffectError, Failure, NoPlan, Refusal, Workers};
use crate::protocol::{EffectResult, Id, LiveWorld};

/// Where records are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Off,
    Journal,
    /// With or without a journal. It also keeps what continuing needs to know of the files.
    History,
}

/// What passes through the secret gate, recorded or not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gating {
    AuthorshipOnly,
    Everything,
}

#[derive(Debug, Clone, Copy)]
pub struct RecorderOptions {
    pub recording: Recording,
    pub gating: Gating,
    /// Whether the run may change files. If not, what it reads need not be remembered.
    pub changes_files: bool,
    /// Whether to continue a history although files that it wrote have been put back.
    pub force: bool,
}

pub struct Recorder<'a> {
    live: &'a dyn LiveWorld,
    journal: &'a dyn Journal,
    workers: &'a Workers,
    options: RecorderOptions,
    ledger: RefCell<Ledger>,
    /// The daemons that are running, any of which may change a file at any time.
    daemons: RefCell<Vec<Id>>,
    replay: RefCell<Replay>,
    /// How many stretches of authorship are open.
    authoring: Cell<u32>,
    seq: Cell<usize>,
    /// Only one command is followed at a time, since a run does one thing at a time.
    command: Cell<Option<Box<commands::Followed>>>,
}

type Outcome<R> = Result<<R as super::format::Request>::Result, Refusal>;

impl<'a> Recorder<'a> {
    pub fn new(
        live: &'a dyn LiveWorld,
        journal: &'a dyn Journal,
        workers: &'a Workers,
        options: RecorderOptions,
        replay: Replay,
    ) -> Self {
        Self {
            live,
            journal,
            workers,
            options,
            ledger: RefCell::default(),
            daemons: RefCell::default(),
            replay: replay.into(),
            authoring: 0.into(),
            seq: 0.into(),
            command: None.into(),
        }
    }

    /// The record that closes the root, if this ending does. It must wait until teardown has succeeded.
    pub async fn closing<T>(&self, ending: &Result<T, Failure>) -> Result<Option<Entry>, Failure> {
        let close = match ending {
            _ if self.options.recording == Recording::Off => return Ok(None),
            Ok(_) => Close { ending: RootEnding::Done },
            // With more tokens it can go on.
            Err(Failure::NoPlan(NoPlan::TokenCap(_))) => return Ok(None),
            Err(Failure::NoPlan(_)) => Close { ending: RootEnding::NoPlan },
            Err(_) => return Ok(None),
        };
        let publish = if self.replay.borrow().is_over() {
            self.take_over().await?;
            self.settle_retry().await.map(|()| Publish::Everywhere)?
        } else {
            self.replay.borrow_mut().take(&close).map(|_| Publish::ToJournal)?
        };
        Ok(Some(self.entry(close, Ok(()), publish)))
    }

    /// Answers from the history while that lasts. After that it awaits `live`, and records how that went.
    async fn step<R: Recorded>(
        &self,
        request: R,
        live: impl Future<Output = EffectResult<R::Result>>,
    ) -> EffectResult<R::Result> {
        match self.replayed(&request).await? {
            Some(outcome) => Ok(outcome?),
            None => self.perform(request, live).await,
        }
    }

    async fn replayed<R: Recorded>(&self, request: &R) -> Result<Option<Outcome<R>>, Failure> {
        if self.replay.borrow().is_over() {
            return Ok(None);
        }
        let outcome = self.replay.borrow_mut().take(request)?;
        self.journal.commit(self.entry(request.clone(), outcome.clone(), Publish::ToJournal)).await?;
        Ok(Some(outcome))
    }

    /// The next record's ending, if it is of this kind.
    async fn replayed_if_next<R: Recorded>(&self, request: &R) -> Result<Option<Outcome<R>>, Failure> {
        if self.replay.borrow().is_next::<R>() { self.replayed(request).await } else { Ok(None) }
    }

    async fn perform<R: Recorded>(
        &self,
        request: R,
        live: impl Future<Output = EffectResult<R::Result>>,
    ) -> EffectResult<R::Result> {
        if self.is_idle() {
            return live.await;
        }
        self.take_over().await?;
        self.restart_daemons().await?;
        if self.is_gated() && request.is_sent_out() {
            self.journal.commit(Entry::unrecorded(serde_json::json!(request), R::PLACES.request)).await?;
        }
        let outcome = EffectError::split(live.await)?;
        self.commit(request, outcome.clone()).await?;
        Ok(outcome?)
    }

    /// Brings back what the earlier run had running when it stopped.
    async fn restart_daemons(&self) -> EffectResult<()> {
        let daemons = self.replay.borrow_mut().lost_daemons().map_err(Failure::from)?;
        for daemon in daemons {
            self.live.start(Box::new(daemon)).await?;
        }
        Ok(())
    }

    async fn commit<R: Recorded>(&self, request: R, outcome: Outcome<R>) -> Result<(), Failure> {
        self.settle_retry().await?;
        let publish = match self.options.recording {
            Recording::Off => Publish::Nowhere,
            Recording::Journal | Recording::History => Publish::Everywhere,
        };
        self.journal.commit(self.entry(request, outcome, publish)).await
    }

    async fn settle_retry(&self) -> Result<(), Failure> {
        if !std::mem::take(&mut self.replay.borrow_mut().owes_retry) {
            return Ok(());
        }
        let record = Retry::into_record(Step::new(self.seq.get(), Retry {}, Ok(())));
        self.journal.commit(Entry::record(record, false, Publish::Everywhere)).await
    }

    fn is_gated(&self) -> bool {
        self.authoring.get() > 0 || self.options.gating == Gating::Everything
    }

    /// Whether effects pass straight through.
    fn is_idle(&self) -> bool {
        self.options.recording == Recording::Off && !self.is_gated()
    }

    fn entry<R: Recorded>(&self, request: R, outcome: Outcome<R>, publish: Publish) -> Entry {
        let seq = self.seq.get();
        if publish != Publish::Nowhere {
            self.seq.set(seq + 1);
        }
        Entry::record(R::into_record(Step::new(seq, request, outcome)), self.is_gated(), publish)
    }
}
