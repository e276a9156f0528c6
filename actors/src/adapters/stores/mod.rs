//! The stores that come with xmd.

mod file;
mod memory;
mod plan_file;

pub use file::FileStore;
pub use memory::MemoryStore;
pub use plan_file::{PlanFile, PlanFileError};
