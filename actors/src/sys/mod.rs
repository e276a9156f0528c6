//! Plumbing with no rules of xmd in it: processes, HTTP and queues.

mod confinement;
mod descriptors;
mod family;
pub mod http;
mod launcher;
pub mod limiter;
mod pacer;
mod process;
mod process_table;
mod queue;
mod sync;
mod system_tool;
pub mod watchdog;

pub use confinement::{Confined, Confinement, Entry, Hiding, Layer, Overlay, Policy, View, apparmor_remedy};
pub use descriptors::raise_descriptor_limit;
pub use launcher::{Environment, Launch, Wrapper, launch, launch_brief};
pub use pacer::Pacer;
pub use process::ProcessGroup;
pub use queue::{Queue, Unfinished, blocking_pool};
pub use sync::{sync_all, sync_data};
