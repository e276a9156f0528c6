//! Lets a burst of invocations onto an arbiter a few at a time.
//!
//! An arbiter gives each ready task one step in turn. When thousands of replies arrive together, every step of a
//! request would find its memory gone from the cache, and all would finish last. Behind a pacer only a few are
//! under way at once, and they finish in the order in which they came.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::timeout;

/// Busy documents make the rounds long, and must not be able to starve a queue or delay a teardown by that.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// One for each arbiter. Nobody holds it while waiting for anything else.
#[derive(Clone, Default)]
pub struct Pacer(Arc<Mutex<()>>);

impl Pacer {
    /// One caller passes for each round of the arbiter's ready tasks, first come first served.
    pub async fn pass(&self) {
        let _place = timeout(MAX_WAIT, self.0.lock()).await;
        one_round().await;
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
    use std::rc::Rc;

    use tokio::task::{JoinSet, LocalSet};
    use tokio::time::Instant;

    use super::*;

    #[tokio::test]
    async fn a_burst_passes_in_order_with_few_under_way() {
        const STEPS: usize = 10;
        let (pacer, steps, tasks) = (Pacer::default(), Rc::new(RefCell::new(Vec::new())), LocalSet::new());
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
    async fn nobody_waits_longer_than_the_limit() {
        let (pacer, start) = (Pacer::default(), Instant::now());
        let _a_round_that_never_ends = pacer.0.lock().await;
        pacer.pass().await;
        assert_eq!(start.elapsed(), MAX_WAIT);
    }
}
