//! Keeps the ledger of files up to date across reads, commands, questions and the continuing of a history.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Recorder, Recording};
use crate::base::{EffectError, Failure, HistoryError};
use crate::files::{LineRange, Lookup, WorkspacePath, total_bytes};
use crate::history::format::FilesSeen;
use crate::history::ledger::{Fingerprint, Ledger};
use crate::protocol::{Directory, InspectRequest, Observation};

/// A loop may run a command for every file, and each would be followed by a look at all of them.
const MAX_FILES_AFTER_STEP: usize = 4096;
const FILES_READ_AT_ONCE: usize = 16;

impl Recorder<'_> {
    pub(super) async fn note_read(
        &self,
        path: &WorkspacePath,
        lines: Option<LineRange>,
        directory: &Directory,
        found: &Arc<Observation>,
    ) -> Result<(), Failure> {
        let resolved = if let Observation::File(excerpt) = &**found { excerpt.origin.resolved.clone() } else { None };
        let names: Vec<_> = resolved.into_iter().chain([path.as_str().to_owned()]).collect();
        names.iter().for_each(|name| self.ledger.borrow_mut().note_text_taken(directory, name.clone()));
        if directory.is_some() {
            return Ok(());
        }
        let observation = found.clone();
        let fingerprint = move || observation.text().map_or(Fingerprint::ABSENT, Fingerprint::of_text);
        let fingerprint = self.workers.sized(found.weight(), fingerprint).await?;
        for name in names {
            self.ledger.borrow_mut().note_read(name, lines.clone(), fingerprint.clone());
        }
        Ok(())
    }

    /// After a command or a prompt. A history keeps what that did to the files, since the run may stop at any time.
    pub(super) async fn note_step(&self) -> Result<(), Failure> {
        self.ledger.borrow_mut().note_step();
        if self.options.recording != Recording::History {
            return Ok(());
        }
        let was_replayed = self.replay.borrow().awaits_takeover;
        let watched = self.ledger.borrow().watched().count();
        let changed = match self.replayed_if_next(&FilesSeen {}).await? {
            Some(changed) => changed.ok(),
            None if was_replayed || !(1..=MAX_FILES_AFTER_STEP).contains(&watched) => None,
            None => {
                let changed = Box::pin(self.changes_by_the_run()).await?;
                self.commit(FilesSeen {}, Ok(changed.clone())).await?;
                Some(changed)
            }
        };
        match changed {
            Some(changed) => self.ledger.borrow_mut().note_seen(&changed),
            None => self.ledger.borrow_mut().forget_writes(),
        }
        Ok(())
    }

    /// Waits for a person, who may change files meanwhile.
    pub(super) async fn paused<T>(&self, wait: impl Future<Output = Result<T, EffectError>>) -> Result<T, EffectError> {
        if !self.options.changes_files || !self.daemons.borrow().is_empty() {
            return wait.await;
        }
        let since_the_last_step = |ledger: &mut Ledger, path: &str, lookup: &Lookup| {
            ledger.note_pause(path, lookup);
            ledger.news_of(path, lookup)
        };
        let changed = self.look_again(since_the_last_step).await?;
        self.ledger.borrow_mut().note_seen(&changed);
        let answer = wait.await?;
        self.changes_by_others().await?;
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
        voided_command.flatten().inspect(|changed| self.ledger.borrow_mut().note_seen(changed));
        let lost = Box::pin(self.changes_by_others()).await?;
        if lost.is_empty() || self.options.force { Ok(()) } else { Err(HistoryError::LostWrites(lost).into()) }
    }

    async fn changes_by_the_run(&self) -> Result<BTreeMap<String, Fingerprint>, Failure> {
        self.look_again(|ledger, path, lookup| ledger.news_of(path, lookup)).await
    }

    /// Notes them, and gives the files whose changes have been lost.
    async fn changes_by_others(&self) -> Result<Vec<String>, Failure> {
        let judge = |ledger: &mut Ledger, path: &str, lookup: &Lookup| {
            ledger.note_pause(path, lookup);
            ledger.is_lost(path, lookup).then_some(())
        };
        Ok(self.look_again(judge).await?.into_keys().collect())
    }

    /// Shows `judge` each watched file that may have changed since the last look, and gathers what it says.
    async fn look_again<T: Send + 'static>(
        &self,
        judge: fn(&mut Ledger, &str, &Lookup) -> Option<T>,
    ) -> Result<BTreeMap<String, T>, Failure> {
        let inspect = async |paths, max_bytes| {
            self.live.inspect(InspectRequest::new(paths, max_bytes)).await.map_err(EffectError::into_failure)
        };
        let mut paths: Vec<_> =
            self.ledger.borrow().watched().filter_map(|path| WorkspacePath::parse(path).ok()).collect();
        if !paths.is_empty() {
            let stamps = inspect(paths.clone(), 0).await?;
            let mut ledger = self.ledger.borrow_mut();
            paths.retain(|path| {
                stamps.get(path.as_written()).is_some_and(|lookup| ledger.needs_comparing(path.as_written(), lookup))
            });
        }
        let mut findings = BTreeMap::new();
        for paths in paths.chunks(FILES_READ_AT_ONCE) {
            let lookups = inspect(paths.to_vec(), InspectRequest::MAX_BYTES).await?;
            let bytes = total_bytes(&lookups);
            let judge_all = move |ledger: &mut Ledger| {
                let found =
                    lookups.into_iter().filter_map(|(path, lookup)| judge(ledger, &path, &lookup).map(|it| (path, it)));
                found.collect::<Vec<_>>()
            };
            findings.extend(self.with_ledger(bytes, judge_all).await?);
        }
        Ok(findings)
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
}
