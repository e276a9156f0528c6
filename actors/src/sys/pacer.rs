//! Lets a burst of invocations onto an arbiter a few at a time.
//!
//! An arbiter gives each ready task one step in turn. When thousands of replies arrive together, every step of a
//! request would find its memory gone from the cache, and all would finish last. Behind a pacer only a few are
//! under way at once, and they finish in the order in which they came.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{sleep, timeout};

use super::Queue;

/// Busy documents make the rounds long, and must not be able to starve a queue by that. So a caller waits only for as
/// long as this many pass in each period.
const FEWEST_PASSES: u64 = 100;
const PERIOD: Duration = Duration::from_secs(1);
/// Past this many calls that wait for a worker, letting more invocations in would only lengthen that queue. A heavy but
/// steady load queues a few dozen now and then, and pausing for those would make its slowest requests ten times slower.
const BACKLOG: usize = 256;
/// It is short, since the workers may be stuck on something that the next caller does not need.
const PAUSE: Duration = Duration::from_millis(1);

/// One for each arbiter. Nobody holds it while waiting for anything else.
#[derive(Clone)]
pub struct Pacer(Arc<State>);

struct State {
    place: Mutex<()>,
    passes: AtomicU64,
    workers: Arc<Queue>,
}

impl Pacer {
    /// `workers` is the queue that the invocations give their checks to.
    pub fn new(workers: Arc<Queue>) -> Self {
        Self(Arc::new(State { place: Mutex::default(), passes: AtomicU64::default(), workers }))
    }

    /// One caller passes for each round of the arbiter's ready tasks, first come first served.
    pub async fn pass(&self) {
        let place = self.place().await;
        self.0.passes.fetch_add(place.is_some().into(), Ordering::Relaxed);
        if self.0.workers.waiting() > BACKLOG {
            sleep(PAUSE).await;
        }
        one_round().await;
    }

    async fn place(&self) -> Option<MutexGuard<'_, ()>> {
        let (mut place, passes) = (pin!(self.0.place.lock()), || self.0.passes.load(Ordering::Relaxed));
        loop {
            let before = passes();
            let place = timeout(PERIOD, &mut place).await.ok();
            if place.is_some() || passes() - before < FEWEST_PASSES {
                return place;
            }
        }
    }
}

/// Goes to the back of the ready tasks. tokio's `yield_now` would wait for a system call instead.
async fn one_round() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::future::pending;
    use std::rc::Rc;
    use std::sync::mpsc;

    use futures_util::future::join_all;
    use tokio::task::{JoinSet, LocalSet};
    use tokio::time::Instant;

    use super::*;
    use crate::sys::blocking_pool;

    fn with_idle_workers() -> Pacer {
        Pacer::new(Queue::new(1, blocking_pool()))
    }

    #[tokio::test]
    async fn a_burst_passes_in_order_with_few_under_way() {
        const STEPS: usize = 10;
        let (pacer, steps, tasks) = (with_idle_workers(), Rc::new(RefCell::new(Vec::new())), LocalSet::new());
        let mut burst = JoinSet::new();
        for task in 0..100 {
            let (pacer, steps) = (pacer.clone(), steps.clone());
            let request = async move {
                pacer.pass().await;
                for _ in 0..STEPS {
                    steps.borrow_mut().push(task);
                    one_round().await;
                }
            };
            burst.spawn_local_on(request, &tasks);
        }
        tasks.run_until(burst.join_all()).await;

        let steps = steps.take();
        let last_step_of = |task| steps.iter().rposition(|other| *other == task).unwrap();
        assert!((0..100).map(last_step_of).is_sorted());
        assert!(steps[..last_step_of(0)].iter().all(|task| *task < STEPS), "{steps:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn nobody_waits_in_a_queue_that_hardly_moves() {
        let (pacer, start) = (with_idle_workers(), Instant::now());
        let _a_round_that_never_ends = pacer.0.place.lock().await;
        pacer.pass().await;
        assert_eq!(start.elapsed(), PERIOD);
    }

    #[tokio::test(start_paused = true)]
    async fn workers_that_are_behind_slow_the_queue_but_do_not_stop_it() {
        let (spawned, _never_started) = mpsc::channel();
        let stuck = Queue::new(1, Arc::new(move |thread| drop(spawned.send(thread))));
        let (pacer, start) = (Pacer::new(stuck.clone()), Instant::now());
        pacer.pass().await;
        assert_eq!(start.elapsed(), Duration::ZERO);
        tokio::select! {
            biased;
            _ = join_all((0..=BACKLOG).map(|_| stuck.run(pending(), || ()))) => unreachable!("no thread starts"),
            () = pacer.pass() => assert_eq!(start.elapsed(), PAUSE),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_queue_that_moves_keeps_its_order() {
        let (pacer, start) = (with_idle_workers(), Instant::now());
        let others = async {
            let _place = pacer.0.place.lock().await;
            for _ in 0..10 {
                pacer.0.passes.fetch_add(FEWEST_PASSES, Ordering::Relaxed);
                tokio::time::sleep(PERIOD / 2).await;
            }
        };
        let ((), waited) = tokio::join!(biased; others, async { (pacer.pass().await, start.elapsed()).1 });
        assert_eq!(waited, 5 * PERIOD);
    }
}
