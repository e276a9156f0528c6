//! Plumbing with no rules of xmd in it: processes, HTTP and queues.

mod confinement;
mod family;
pub mod http;
mod launcher;
pub mod limiter;
mod pacer;
mod process;
mod process_table;
mod queue;
mod system_tool;
pub mod watchdog;

pub use confinement::{Confined, Confinement, Entry, Hiding, Layer, Overlay, Policy, View};
pub use launcher::{Environment, Launch, Wrapper, launch, launch_brief};
pub use pacer::Pacer;
pub use process::ProcessGroup;
pub use queue::{Queue, Unfinished, blocking_pool};
