//! Plumbing with no rules of xmd in it: processes, HTTP and queues.

pub mod http;
mod launcher;
mod pacer;
mod process;
mod queue;

pub use launcher::{Environment, Launch, launch};
pub use pacer::Pacer;
pub use process::ProcessGroup;
pub use queue::{Queue, Unfinished, blocking_pool};
