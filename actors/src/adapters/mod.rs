//! What is plugged in by default.

pub mod agents;
pub mod briefing;
pub mod disk;
pub mod git;
pub mod places;
pub mod sandbox;
pub mod settings;
pub mod state;
pub mod stores;
pub mod worktree;
