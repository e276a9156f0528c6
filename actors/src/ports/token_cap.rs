//! A bound on the tokens that plans may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use xmd_runtime::protocol::Usage;

/// A bound on the tokens, in and out, of all the plans that are given it. Clones share one count.
///
/// Once it is reached no further turn begins, and a plan that needs one ends as
/// [`NoPlan::TokenCap`](crate::NoPlan::TokenCap). A turn that is under way finishes, so the count can pass the cap.
#[derive(Debug, Clone)]
pub struct TokenCap {
    limit: u64,
    used: Arc<AtomicU64>,
}

impl TokenCap {
    /// A cap of that many tokens, with none used.
    pub fn new(limit: u64) -> Self {
        Self { limit, used: Arc::default() }
    }

    /// The tokens of the turns that have ended. For an agent that reports none, they are estimated.
    pub fn used(&self) -> u64 {
        self.used.load(Ordering::Relaxed)
    }

    pub(crate) fn spend(&self, usage: Usage) {
        let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        self.used.update(Ordering::Relaxed, Ordering::Relaxed, |used| used.saturating_add(tokens));
    }

    /// The limit of the first of these that has been reached.
    pub(crate) fn reached_among(caps: &[Self]) -> Option<u64> {
        caps.iter().find(|cap| cap.used() >= cap.limit).map(|cap| cap.limit)
    }
}
