//! What is plugged in by default.

pub mod agents;
pub mod disk;
pub mod stores;
