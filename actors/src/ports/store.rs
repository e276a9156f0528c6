//! Where journals and histories are kept.

use std::io;

use async_trait::async_trait;

/// An append-only sequence of bytes that serves one invocation at a time. No call is dropped midway.
#[async_trait]
pub trait Store: Send + Sync {
    /// Takes the store for this invocation, and gives all that it holds. It should fail while another has it.
    async fn open(&self) -> io::Result<Vec<u8>>;

    /// Cuts it back to `length` bytes, to remove a line that was never completed.
    async fn truncate(&self, length: usize) -> io::Result<()>;

    /// Adds one line, newline included. A history's store returns only once that would survive a crash.
    async fn append(&self, line: String) -> io::Result<()>;

    /// Gives the store up, if it was opened. An error is a teardown failure.
    async fn close(&self) -> io::Result<()> {
        Ok(())
    }
}
