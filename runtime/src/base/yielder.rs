//! Lets other invocations go first on a core that long work is keeping busy.
//!
//! A lower priority would do that too, but a thread cannot take it back, and it would slow a lone run whenever
//! another program is busy.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Work that is shorter than this never yields.
const SHORT_WORK: Duration = Duration::from_millis(5);
/// About the longest that another thread waits for the core.
const INTERVAL: Duration = Duration::from_micros(40);
/// How many times as long as it has worked long work may wait, so that a busy machine cannot starve it.
const MAX_WAIT_FACTOR: i64 = 3;

/// Of all hosts, since they share the cores.
static INVOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// Counts an invocation as running until it is dropped.
pub struct RunningInvocation(());

impl RunningInvocation {
    pub fn begin() -> Self {
        INVOCATIONS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for RunningInvocation {
    fn drop(&mut self) {
        INVOCATIONS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// One thread's part in a piece of work that may prove long.
pub struct Yielder {
    /// The microseconds that the work may still spend waiting.
    allowance: Arc<AtomicI64>,
    busy_since: Instant,
}

impl Default for Yielder {
    fn default() -> Self {
        Self { allowance: Arc::new((-MAX_WAIT_FACTOR * micros(SHORT_WORK)).into()), busy_since: Instant::now() }
    }
}

impl Yielder {
    /// For a thread that takes up the same work now.
    #[must_use]
    pub fn share(&self) -> Self {
        Self { allowance: self.allowance.clone(), busy_since: Instant::now() }
    }

    /// Offers the core to any thread that waits for it. It is cheap enough to call every few microseconds.
    pub fn give_way(&mut self) {
        if INVOCATIONS.load(Ordering::Relaxed) < 2 {
            return;
        }
        let now = Instant::now();
        let worked = now - self.busy_since;
        if worked < INTERVAL {
            return;
        }
        if self.allowance.fetch_add(MAX_WAIT_FACTOR * micros(worked), Ordering::Relaxed) > 0 {
            std::thread::yield_now();
        }
        self.busy_since = Instant::now();
        self.allowance.fetch_sub(micros(self.busy_since - now), Ordering::Relaxed);
    }
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros() as i64
}
