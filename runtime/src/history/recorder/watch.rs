//! Keeps the ledger of files up to date across reads, commands, questions and the continuing of a history.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Recorder, Recording};
use crate::base::{EffectError, Failure, HistoryError};
use crate::files::{LineRange, Lookups, WorkspacePath, total_bytes};
use crate::history::format::FilesSeen;
use crate::history::ledger::{Fingerprint, Ledger};
use crate::protocol::{InspectRequest, Observation};

impl Recorder<'_> {
    pub(super) async fn note_read(
        &self,
        path: &WorkspacePath,
        lines: Option<LineRange>,
        found: &Arc<Observation>,
    ) -> Result<(), Failure> {
        let resolved = if let Observation::File(excerpt) = &**found { excerpt.origin.resolved.clone() } else { None };
        let observation = found.clone();
        let fingerprint = move || observation.text().map_or(Fingerprint::ABSENT, Fingerprint::of_text);
        let fingerprint = self.workers.sized(found.weight(), fingerprint).await?;
        for name in resolved.into_iter().chain([path.as_str().to_owned()]) {
            self.ledger.borrow_mut().note_read(name, lines.clone(), fingerprint.clone());
        }
        Ok(())
    }

    /// After a command or a prompt. A history keeps what the files then hold, since the run may stop at any time.
    pub(super) async fn note_step(&self) -> Result<(), Failure> {
        self.ledger.borrow_mut().note_step();
        if self.options.recording != Recording::History {
            return Ok(());
        }
        let seen = match self.replayed_if_next(&FilesSeen {}).await? {
            Some(seen) => seen.unwrap_or_default(),
            None if !self.replay.borrow().is_over() => BTreeMap::new(),
            None if self.replay.borrow().awaits_takeover => return Ok(()),
            None => {
                let seen = self.fingerprints().await?;
                if !seen.is_empty() {
                    self.commit(FilesSeen {}, Ok(seen.clone())).await?;
                }
                seen
            }
        };
        self.ledger.borrow_mut().note_seen(&seen);
        Ok(())
    }

    /// Waits for a person, who may change files meanwhile.
    pub(super) async fn paused<T>(&self, wait: impl Future<Output = Result<T, EffectError>>) -> Result<T, EffectError> {
        if !self.options.changes_files || !self.daemons.borrow().is_empty() {
            return wait.await;
        }
        self.note_changes_by_others().await?;
        let seen = self.fingerprints().await?;
        self.ledger.borrow_mut().note_seen(&seen);
        let answer = wait.await?;
        self.note_changes_by_others().await?;
        Ok(answer)
    }

    /// Before the first live effect of a history that is continued, sees what became of the files since it stopped.
    pub(super) async fn take_over(&self) -> Result<(), Failure> {
        if !self.replay.borrow().is_over() || !std::mem::take(&mut self.replay.borrow_mut().awaits_takeover) {
            return Ok(());
        }
        let voided_command = self.replay.borrow_mut().voided_command.take();
        if voided_command.is_some() || !self.daemons.borrow().is_empty() {
            self.ledger.borrow_mut().note_step();
        }
        voided_command.flatten().inspect(|seen| self.ledger.borrow_mut().note_seen(seen));
        let lost = self.note_changes_by_others().await?;
        if lost.is_empty() || self.options.force { Ok(()) } else { Err(HistoryError::LostWrites(lost).into()) }
    }

    /// Gives the files whose changes have been lost.
    async fn note_changes_by_others(&self) -> Result<Vec<String>, Failure> {
        let lookups = self.look_again().await?;
        self.with_ledger(total_bytes(&lookups), move |ledger| {
            ledger.note_pause(&lookups);
            ledger.lost_writes(&lookups)
        })
        .await
    }

    /// Lends the ledger to work that digests that many bytes. A run does one thing at a time, so nobody misses it.
    pub(super) async fn with_ledger<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce(&mut Ledger) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let mut ledger = self.ledger.take();
        let (result, ledger) = self.workers.sized(bytes, move || (work(&mut ledger), ledger)).await?;
        self.ledger.replace(ledger);
        Ok(result)
    }

    async fn look_again(&self) -> Result<Lookups, Failure> {
        const MAX_BYTES: u64 = 64 << 20;
        let paths = self.ledger.borrow().watched();
        if paths.is_empty() {
            return Ok(Lookups::new());
        }
        self.live.inspect(InspectRequest::new(paths, MAX_BYTES)).await.map_err(EffectError::into_failure)
    }

    async fn fingerprints(&self) -> Result<BTreeMap<String, Fingerprint>, Failure> {
        let lookups = self.look_again().await?;
        self.workers.sized(total_bytes(&lookups), move || fingerprints(&lookups)).await
    }
}

fn fingerprints(lookups: &Lookups) -> BTreeMap<String, Fingerprint> {
    lookups.iter().filter_map(|(path, lookup)| Some((path.clone(), Fingerprint::found(Some(lookup), None)?))).collect()
}
