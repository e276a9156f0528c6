//! What the invocations of one Host share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use xmd_runtime::base::Spawner;

use crate::adapters::briefing::Surveys;
use crate::adapters::disk::Lanes;
use crate::sys::Queue;
use crate::sys::limiter::Limiters;

/// Threads to work on and their limits, and no state of any invocation.
pub(crate) struct HostResources {
    pub slow_work: Spawner,
    pub lanes: Lanes,
    pub lookups: Arc<Queue>,
    pub limiters: Arc<Limiters>,
    pub surveys: Surveys,
    /// Set by a failed teardown, after which some thread may never end.
    pub may_be_stuck: AtomicBool,
}
