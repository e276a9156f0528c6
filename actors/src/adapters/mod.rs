//! What is plugged in by default.

pub mod agents;
pub mod disk;
mod places;
pub mod sandbox;
pub mod settings;
pub mod state;
pub mod stores;
