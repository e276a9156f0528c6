//! The terminal that a host may lend to commands.

use std::io;

/// A terminal that a host can lend to commands that ask on it, such as `sudo` and `git`.
pub trait Terminal: Send + Sync {
    /// Makes that process group the terminal's foreground group.
    fn lend(&self, process_group: i32) -> io::Result<()>;

    /// Takes the terminal back, once that group has ended.
    fn take_back(&self);
}
