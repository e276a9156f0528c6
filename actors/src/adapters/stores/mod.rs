//! The stores that come with xmd.

mod file;
mod memory;

pub use file::FileStore;
pub use memory::MemoryStore;
