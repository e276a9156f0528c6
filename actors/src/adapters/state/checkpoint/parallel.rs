//! Spreads work over the cores.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use super::super::Result;

const MAX_THREADS: usize = 8;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS));

/// What `work` makes of each share of `items`, in order. No share has fewer than `least`, since a thread has its cost.
pub fn in_shares<T: Sync, U: Send>(
    items: &[T],
    least: usize,
    work: impl Fn(&[T]) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let mut shares = items.chunks(items.len().div_ceil(*THREADS).max(least));
    let (own, work) = (shares.next(), &work);
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || work(share)).map_err(|_| share);
        let started: Vec<_> = shares.map(start).collect();
        let others = started.into_iter().map(|thread| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(no_thread_for_this) => work(no_thread_for_this),
        });
        own.map(work).into_iter().chain(others).collect()
    })
}
