//! A first-come, first-served queue for blocking calls.
//!
//! Waking a thread costs more than reading a small file. So a thread stays for as long as calls are waiting, and
//! another is woken only for a call that has waited a while.

use std::collections::VecDeque;
use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use xmd_runtime::base::Spawner;

/// How long a call waits for a busy thread before it wakes another.
const MAX_WAIT: Duration = Duration::from_millis(1);

/// Taken by a thread to run it, or by its caller to withdraw it, whichever comes first.
type Call = Arc<Mutex<Option<Box<dyn FnOnce() + Send>>>>;

/// The caller's hold on its call. Dropping it withdraws the call, unless that has started.
struct Ticket(Call);

impl Drop for Ticket {
    fn drop(&mut self) {
        lock(&self.0).take();
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unfinished {
    Withdrawn,
    /// It panicked, or no thread could be had.
    Lost,
}

pub struct Queue {
    max_threads: usize,
    spawner: Spawner,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Call>,
    threads: usize,
}

impl Queue {
    pub fn new(max_threads: usize, spawner: Spawner) -> Arc<Self> {
        Arc::new(Self { max_threads, spawner, state: Mutex::default() })
    }

    /// `cancelled` withdraws `work` if it has not started. If it has, it is awaited.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        cancelled: impl Future<Output = ()>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Unfinished> {
        let (reply, mut done) = oneshot::channel();
        let ticket = Ticket(Arc::new(Mutex::new(Some(Box::new(move || drop(reply.send(work())))))));
        lock(&self.state).waiting.push_back(ticket.0.clone());
        // The other calls that this thread is about to make can then share one wake-up.
        tokio::task::yield_now().await;
        self.wake_unless(1);
        let wake_another = async {
            tokio::time::sleep(MAX_WAIT).await;
            self.wake_unless(self.max_threads);
            pending().await
        };
        let outcome = tokio::select! {
            biased;
            outcome = &mut done => outcome,
            () = cancelled => {
                if lock(&ticket.0).take().is_some() {
                    return Err(Unfinished::Withdrawn);
                }
                done.await
            }
            never = wake_another => never,
        };
        outcome.map_err(|_| Unfinished::Lost)
    }

    /// How many calls have yet to be taken by a thread.
    pub fn waiting(&self) -> usize {
        lock(&self.state).waiting.len()
    }

    /// Wakes a thread for the calls that wait, unless `enough` are at work.
    fn wake_unless(self: &Arc<Self>, enough: usize) {
        let mut state = lock(&self.state);
        if state.threads >= enough || state.waiting.is_empty() {
            return;
        }
        state.threads += 1;
        drop(state);
        let thread = ReservedThread(Some(self.clone()));
        (self.spawner)(Box::new(move || thread.work()));
    }

    fn next_or_leave(&self) -> Option<Call> {
        let mut state = lock(&self.state);
        let next = state.waiting.pop_front();
        state.threads -= usize::from(next.is_none());
        next
    }
}

/// A thread that has been counted, and has yet to start.
struct ReservedThread(Option<Arc<Queue>>);

impl ReservedThread {
    fn work(mut self) {
        let Some(queue) = self.0.take() else { return };
        while let Some(call) = queue.next_or_leave() {
            let work = lock(&call).take();
            let _seen_by_the_caller = work.map(|work| catch_unwind(AssertUnwindSafe(work)));
        }
    }
}

/// A host's spawner may have no thread to give. Calls that nobody is left to run then fail, instead of waiting for ever.
impl Drop for ReservedThread {
    fn drop(&mut self) {
        let Some(queue) = &self.0 else { return };
        let mut state = lock(&queue.state);
        state.threads -= 1;
        let stranded = if state.threads == 0 { std::mem::take(&mut state.waiting) } else { VecDeque::new() };
        drop(state);
        stranded.into_iter().map(Ticket).for_each(drop);
    }
}

/// tokio's blocking pool, as a spawner.
pub fn blocking_pool() -> Spawner {
    Arc::new(|work| drop(tokio::task::spawn_blocking(work)))
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Queue").field("max_threads", &self.max_threads).finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_call_that_is_dropped_while_it_waits_lets_go_at_once_and_never_runs() {
        let (queue, held) = (Queue::new(1, blocking_pool()), Arc::new(()));
        let holder = held.clone();
        assert_eq!(
            queue.run(pending(), move || unreachable!("it ran with {holder:?}")).now_or_never(),
            None::<Result<(), _>>
        );
        assert_eq!(Arc::strong_count(&held), 1);
        assert_eq!(queue.run(pending(), || 7).await, Ok(7));
    }

    #[tokio::test]
    async fn a_place_with_no_thread_to_give_fails_that_call_and_no_later_one() {
        let has_refused = AtomicBool::new(false);
        let refuses_once = move |work| has_refused.swap(true, Ordering::Relaxed).then(|| blocking_pool()(work));
        let queue = Queue::new(1, Arc::new(move |work| refuses_once(work).unwrap_or_default()));
        assert_eq!(queue.run(pending(), || 6).await, Err(Unfinished::Lost));
        assert_eq!(queue.run(pending(), || 7).await, Ok(7));
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_call_and_leaves_the_thread_to_the_next() {
        let queue = Queue::new(1, blocking_pool());
        let panics = || std::panic::resume_unwind(Box::new(()));
        let outcomes = tokio::join!(queue.run::<()>(pending(), panics), queue.run(pending(), || 7));
        assert_eq!(outcomes, (Err(Unfinished::Lost), Ok(7)));
    }
}
