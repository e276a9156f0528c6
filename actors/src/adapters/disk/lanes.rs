//! Bounds the blocking file calls of a whole Host, and shares them fairly.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::shared_rules::SharedRules;
use crate::ports::FileError;
use crate::sys::{Queue, Unfinished, blocking_pool};

/// How long work keeps a lane before it goes to the back of the queue.
pub(super) const SLICE: Duration = Duration::from_millis(5);

/// A call holds four descriptors at most, so with these limits the lanes fit in about 550, and the spare cores in 256.
const MAX_THREADS: usize = 64;
const MAX_LARGE_FILES: usize = 32;
const GIT_READS: usize = 8;

/// Counting them reads several files, which only a long walk needs to have done.
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS));

/// First-come, first-served queues for the blocking pool. Clones share them.
///
/// Every read and walk starts in the short lane, and what proves long goes on in the long one. So a short call
/// never queues behind more than the first few slices of a long one.
#[derive(Debug, Clone)]
pub(crate) struct Lanes {
    short: Arc<Queue>,
    long: Arc<Queue>,
    changes: Arc<Queue>,
    git: Arc<Queue>,
    large_files: Arc<Semaphore>,
    /// How many calls are waiting or running, in the lanes and on spare cores.
    calls: Arc<AtomicUsize>,
    pub(super) rules: Arc<SharedRules>,
}

/// Counts a call until it is dropped.
struct Call(Arc<AtomicUsize>);

/// A core that no other file call wants. Work on it needs no turn in a lane.
pub(super) struct SpareCore(Call);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Short,
    Long,
    /// Writes wait for the disk, which must not hold up reads.
    Changes,
    /// These wait for a process, and cannot give way between slices.
    Git,
}

impl Lanes {
    /// Allows `threads` short calls at once, and half as many each of long calls and of writes.
    pub(crate) fn new(threads: usize) -> Self {
        let threads = threads.clamp(1, MAX_THREADS);
        Self {
            short: Queue::new(threads, blocking_pool()),
            long: Queue::new(threads.div_ceil(2), blocking_pool()),
            changes: Queue::new(threads.div_ceil(2), blocking_pool()),
            git: Queue::new(GIT_READS, blocking_pool()),
            large_files: Arc::new(Semaphore::new(MAX_LARGE_FILES)),
            calls: Arc::default(),
            rules: Arc::default(),
        }
    }

    /// Waits for a turn and runs `work` on the pool. Once started it is always awaited, so it must watch `cancel`.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        cancel: &CancellationToken,
        work: impl FnOnce() -> Result<T, FileError> + Send + 'static,
    ) -> Result<T, FileError> {
        let queue = match lane {
            Lane::Short => &self.short,
            Lane::Long => &self.long,
            Lane::Changes => &self.changes,
            Lane::Git => &self.git,
        };
        if cancel.is_cancelled() {
            return Err(FileError::Cancelled);
        }
        let _call = Call::new(&self.calls);
        queue.run(cancel.cancelled(), work).await.map_err(|unfinished| match unfinished {
            Unfinished::Withdrawn => FileError::Cancelled,
            Unfinished::Lost => panicked(),
        })?
    }

    pub(super) fn spare_core(&self) -> Option<SpareCore> {
        Some(SpareCore(Call::new(&self.calls))).filter(|core| !core.is_wanted())
    }

    /// Waits for the right to keep a file open between slices.
    pub(super) async fn keep_open(&self, cancel: &CancellationToken) -> Result<OwnedSemaphorePermit, FileError> {
        // The semaphore is never closed, so only the token can end the wait.
        let resolved = cancel.run_until_cancelled(self.large_files.clone().acquire_owned()).await;
        resolved.and_then(Result::ok).ok_or(FileError::Cancelled)
    }
}

impl SpareCore {
    /// Starts `work` at once. It is always awaited, and should end soon after the core is wanted.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(Self) -> Result<T, FileError> + Send + 'static,
    ) -> Result<T, FileError> {
        tokio::task::spawn_blocking(move || work(self)).await.map_err(|_| panicked())?
    }

    pub fn is_wanted(&self) -> bool {
        let Self(Call(calls)) = self;
        calls.load(Ordering::Relaxed) > *CORES
    }
}

impl Call {
    fn new(calls: &Arc<AtomicUsize>) -> Self {
        calls.fetch_add(1, Ordering::Relaxed);
        Self(calls.clone())
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

fn panicked() -> FileError {
    FileError::Broken("a file call panicked".into())
}
