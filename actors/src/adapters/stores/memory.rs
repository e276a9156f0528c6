//! A store in memory.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::ports::Store;

/// A store that lasts as long as the value does.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    bytes: Vec<u8>,
    is_open: bool,
}

impl MemoryStore {
    /// A store that starts with these bytes. [`Default`] gives an empty one.
    pub fn holding(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Mutex::new(State { bytes: bytes.into(), is_open: false }))
    }

    /// A copy of what it holds now.
    pub fn contents(&self) -> Vec<u8> {
        self.state().bytes.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn open(&self) -> io::Result<Vec<u8>> {
        let mut state = self.state();
        match std::mem::replace(&mut state.is_open, true) {
            true => Err(io::Error::new(io::ErrorKind::ResourceBusy, "another invocation is using it")),
            false => Ok(state.bytes.clone()),
        }
    }

    async fn truncate(&self, length: usize) -> io::Result<()> {
        self.state().bytes.truncate(length);
        Ok(())
    }

    async fn append(&self, line: String) -> io::Result<()> {
        self.state().bytes.extend_from_slice(line.as_bytes());
        Ok(())
    }

    async fn close(&self) -> io::Result<()> {
        self.state().is_open = false;
        Ok(())
    }
}
