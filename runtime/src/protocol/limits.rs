//! The two generic operations that wrap an evaluation. They know nothing of Plans.

use std::time::Duration;

use crate::base::{Refusal, RefusalKind};

/// A deadline and a bounded result around an evaluation. Each may wrap the other, or itself: the tighter one holds.
///
/// Crossing either cancels the work, waits for its cleanup, and gives a refusal with nothing partial in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub(crate) deadline: Option<Duration>,
    pub(crate) bytes: Option<usize>,
}

impl Limits {
    /// No deadline and no bound.
    pub const NONE: Self = Self { deadline: None, bytes: None };

    /// Wraps in a deadline, after which the refusal is [`RefusalKind::Timeout`].
    #[must_use]
    pub const fn deadline(self, limit: Duration) -> Self {
        match self.deadline {
            Some(inner) if inner.as_nanos() < limit.as_nanos() => self,
            _ => Self { deadline: Some(limit), ..self },
        }
    }

    /// Wraps in a bound on the bytes of the whole encoded result, past which the refusal is [`RefusalKind::Overflow`].
    #[must_use]
    pub const fn bounded_result(self, bytes: usize) -> Self {
        match self.bytes {
            Some(inner) if inner < bytes => self,
            _ => Self { bytes: Some(bytes), ..self },
        }
    }
}

/// Waits out the deadline, if there is one, and gives its refusal.
pub async fn expiry(limits: Limits) -> Refusal {
    let Some(deadline) = limits.deadline else { return std::future::pending().await };
    tokio::time::sleep(deadline).await;
    let message =
        format!("the request took more than {deadline:?}. Ask for less at once, and name directories in `include`");
    Refusal::new(RefusalKind::Timeout, message)
}
