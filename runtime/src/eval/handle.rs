//! A value that only the JavaScript engine can hold.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Keeps a value alive in the engine.
#[derive(Debug)]
pub struct Handle {
    pub(super) id: i64,
    pub is_truthy: bool,
    pub(super) released: Arc<Mutex<Vec<i64>>>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        lock(&self.released).push(self.id);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
