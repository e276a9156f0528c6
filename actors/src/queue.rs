//! A first-come, first-served queue for the blocking pool.
//!
//! Waking a thread costs more than reading a small file. So a thread stays for as long as calls are waiting, and
//! another is woken only for a call that has waited a while.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

use crate::files::{CancellationToken, FileError};

/// How long a call waits for a busy thread before it wakes another.
const PATIENCE: Duration = Duration::from_millis(1);

/// Taken by a thread to run it, or by its caller to withdraw it, whichever comes first.
type Call = Arc<Mutex<Option<Box<dyn FnOnce() + Send>>>>;

pub(super) struct Queue {
    max_threads: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Call>,
    threads: usize,
}

impl Queue {
    pub fn new(max_threads: usize) -> Arc<Self> {
        Arc::new(Self { max_threads, state: Mutex::default() })
    }

    /// Cancellation withdraws `work` only if it has not started.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        cancel: &CancellationToken,
        work: impl FnOnce() -> Result<T, FileError> + Send + 'static,
    ) -> Result<T, FileError> {
        if cancel.is_cancelled() {
            return Err(FileError::Cancelled);
        }
        let (reply, mut done) = oneshot::channel();
        let call: Call = Arc::new(Mutex::new(Some(Box::new(move || drop(reply.send(work()))))));
        lock(&self.state).waiting.push_back(call.clone());
        // The other calls that this thread is about to make can then share one wake-up.
        tokio::task::yield_now().await;
        self.wake_unless(1);
        let impatience = async {
            tokio::time::sleep(PATIENCE).await;
            self.wake_unless(self.max_threads);
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            outcome = &mut done => outcome,
            () = cancel.cancelled() => {
                if lock(&call).take().is_some() {
                    return Err(FileError::Cancelled);
                }
                done.await
            }
            never = impatience => never,
        };
        outcome.map_err(|_| FileError::Broken("a file call panicked".into()))?
    }

    /// Wakes a thread for the calls that wait, unless `enough` are at work.
    fn wake_unless(self: &Arc<Self>, enough: usize) {
        let mut state = lock(&self.state);
        if state.threads >= enough || state.waiting.is_empty() {
            return;
        }
        state.threads += 1;
        drop(state);
        let queue = self.clone();
        tokio::task::spawn_blocking(move || {
            while let Some(call) = queue.next_or_leave() {
                let work = lock(&call).take();
                let _seen_by_the_caller = work.map(|work| catch_unwind(AssertUnwindSafe(work)));
            }
        });
    }

    fn next_or_leave(&self) -> Option<Call> {
        let mut state = lock(&self.state);
        let next = state.waiting.pop_front();
        state.threads -= usize::from(next.is_none());
        next
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Queue").field("max_threads", &self.max_threads).finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
