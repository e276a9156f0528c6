//! Bounds the blocking file calls of a whole Host, and shares them fairly.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::ports::FileError;
use crate::sys::{Queue, Unfinished, blocking_pool};

/// How long work keeps a lane before it goes to the back of the queue.
pub(super) const SLICE: Duration = Duration::from_millis(5);

/// A call holds four descriptors at most, so with these limits all file work fits in about 550.
const MAX_THREADS: usize = 64;
const MAX_LARGE_FILES: usize = 32;

/// First-come, first-served queues for the blocking pool. Clones share them.
///
/// Every read and walk starts in the short lane, and what proves long goes on in the long one. So a short call
/// never queues behind more than the first few slices of a long one.
#[derive(Debug, Clone)]
pub(crate) struct Lanes {
    short: Arc<Queue>,
    long: Arc<Queue>,
    changes: Arc<Queue>,
    large_files: Arc<Semaphore>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Short,
    Long,
    /// Writes wait for the disk, which must not hold up reads.
    Changes,
}

impl Lanes {
    /// Allows `threads` short calls at once, and half as many each of long calls and of writes.
    pub(crate) fn new(threads: usize) -> Self {
        let threads = threads.clamp(1, MAX_THREADS);
        Self {
            short: Queue::new(threads, blocking_pool()),
            long: Queue::new(threads.div_ceil(2), blocking_pool()),
            changes: Queue::new(threads.div_ceil(2), blocking_pool()),
            large_files: Arc::new(Semaphore::new(MAX_LARGE_FILES)),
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
        };
        if cancel.is_cancelled() {
            return Err(FileError::Cancelled);
        }
        queue.run(cancel.cancelled(), work).await.map_err(|unfinished| match unfinished {
            Unfinished::Withdrawn => FileError::Cancelled,
            Unfinished::Lost => FileError::Broken("a file call panicked".into()),
        })?
    }

    /// Waits for the right to keep a file open between slices.
    pub(super) async fn keep_open(&self, cancel: &CancellationToken) -> Result<OwnedSemaphorePermit, FileError> {
        // The semaphore is never closed, so only the token can end the wait.
        let resolved = cancel.run_until_cancelled(self.large_files.clone().acquire_owned()).await;
        resolved.and_then(Result::ok).ok_or(FileError::Cancelled)
    }
}
