//! Walks the tree for a Glob or a Grep, in slices, without recursion and with no descriptor kept between slices.
//!
//! A walk always has one slice running or waiting in a lane. After its first it also takes every spare core.

mod collector;
mod filter;
mod prefixed;
mod slice;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use self::collector::Collector;
use self::prefixed::Prefixed;
use self::slice::{Job, Place};
use super::Disk;
use super::lanes::{Lane, Lanes, SpareCore};
use super::other_directories::{Other, PARENT};
use super::shared_rules::Asked;
use crate::ports::FileError;

/// A walk is long once it passes either. Time alone would condemn a short walk whose thread was kept waiting.
const SHORT_WALK_ENTRIES: usize = 10_000;
const SHORT_WALK_SLICES: usize = 8;

/// What the slices of one walk share.
struct Walk<C> {
    workspace: Asked,
    collector: Mutex<C>,
    jobs: Mutex<Vec<Job>>,
    entries_seen: AtomicUsize,
    /// If so, it is long from its start.
    is_slow: bool,
    /// Fires when the call is cancelled or a slice has failed.
    stop: CancellationToken,
}

/// The other directories are walked only for a pattern that names them, so that `**` stays the project.
pub(super) async fn walk<C: Collector>(
    disk: &Disk,
    mut collector: C,
    cancel: &CancellationToken,
) -> Result<C::Output, FileError> {
    for Other { prefix, workspace } in &disk.workspace.others {
        if collector.is_generated()
            && collector.patterns_start_with(PARENT)
            && collector.wants(prefix.trim_end_matches('/'), true)
        {
            let other = Disk { workspace: workspace.clone(), lanes: disk.lanes.clone() };
            collector =
                Box::pin(walk_one(&other, Prefixed { prefix: prefix.clone(), inner: collector }, cancel)).await?;
        }
    }
    walk_one(disk, collector, cancel).await
}

async fn walk_one<C: Collector>(disk: &Disk, collector: C, cancel: &CancellationToken) -> Result<C::Output, FileError> {
    let walk = Arc::new(Walk {
        workspace: disk.lanes.rules.ask(&disk.workspace, collector.is_generated()),
        jobs: Mutex::new(vec![Job::first()]),
        is_slow: collector.is_slow(),
        collector: Mutex::new(collector),
        entries_seen: AtomicUsize::new(0),
        stop: cancel.child_token(),
    });
    match walk.run(&disk.lanes).await? {
        1 => walk.finish(),
        // Sorting a large result would hold up the thread that other invocations share.
        slices => disk.lanes.run(walk.lane(slices), cancel, move || walk.finish()).await,
    }
}

impl<C: Collector> Walk<C> {
    /// Gives the number of slices. Every one has ended by then, whatever the outcome.
    async fn run(self: &Arc<Self>, lanes: &Lanes) -> Result<usize, FileError> {
        let (mut running, mut slices, mut failure) = (FuturesUnordered::new(), 0, None);
        loop {
            let jobs = if failure.is_none() { lock(&self.jobs).len() } else { 0 };
            for _ in 0..jobs {
                let core = if slices == 0 { None } else { lanes.spare_core() };
                if core.is_none() && !running.is_empty() {
                    break;
                }
                running.push(self.slice(lanes, self.lane(slices), core));
                slices += 1;
            }
            match running.next().await {
                Some(Ok(())) => {}
                Some(Err(error)) => {
                    failure.get_or_insert(error);
                    self.stop.cancel();
                }
                None => return failure.map_or(Ok(slices), Err),
            }
        }
    }

    async fn slice(self: &Arc<Self>, lanes: &Lanes, lane: Lane, core: Option<SpareCore>) -> Result<(), FileError> {
        let walk = self.clone();
        match core {
            Some(core) => core.run(move |core| slice::run(&walk, &Place::Spare(core))).await,
            None => lanes.run(lane, &self.stop, move || slice::run(&walk, &Place::Lane(lane))).await,
        }
    }

    fn lane(&self, slices: usize) -> Lane {
        let is_short = slices < SHORT_WALK_SLICES && self.entries_seen.load(Ordering::Relaxed) < SHORT_WALK_ENTRIES;
        if is_short && !self.is_slow { Lane::Short } else { Lane::Long }
    }

    fn finish(&self) -> Result<C::Output, FileError> {
        let mut collector = lock(&self.collector);
        let empty = collector.fork();
        Ok(std::mem::replace(&mut *collector, empty).finish()?)
    }
}

/// A panic fails the whole walk, so what it left half done is never used.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
