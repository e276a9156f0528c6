//! Takes slow work off the thread that other invocations share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Failure;

/// Work on fewer bytes than this costs less than the trip to another thread.
pub const SMALL_INPUT: usize = 16 << 10;

/// Runs a piece of slow work somewhere else.
pub type Spawner = Arc<dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync>;

/// Sends work to the host's threads for it. Work goes on if its caller is dropped, so teardown awaits the tracker.
#[derive(Clone)]
pub struct Workers {
    spawner: Spawner,
    tracker: TaskTracker,
}

impl Workers {
    pub fn new(spawner: Spawner, tracker: TaskTracker) -> Self {
        Self { spawner, tracker }
    }

    /// Does `work` here if its input is small, and elsewhere if not.
    pub async fn sized<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        if bytes < SMALL_INPUT { Ok(work()) } else { self.run(work).await }
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
        let (reply, done) = oneshot::channel();
        self.start(move || drop(reply.send(work())));
        done.await.map_err(|_| Failure::Unexpected("a worker panicked".into()))
    }

    pub fn start(&self, work: impl FnOnce() + Send + 'static) {
        let hold = self.hold();
        (self.spawner)(Box::new(move || {
            let _seen_by_the_caller = catch_unwind(AssertUnwindSafe(work));
            drop(hold);
        }));
    }

    /// Teardown waits until this is dropped.
    pub fn hold(&self) -> TaskTrackerToken {
        self.tracker.token()
    }
}
