//! All that xmd knows of git: what a repository is, where its top is, and what its config and ignore rules say.
//!
//! Config and ignore rules are read from git's files, which blocks. For the rest, `program.rs` runs git. Only two files
//! write anything: `head.rs` for a run that moved `HEAD` or replaced the index, and `branch.rs` for a task on a branch.

mod branch;
mod command;
mod config;
mod controls;
mod file;
mod head;
mod ignored;
mod index;
mod ownership;
pub mod patterns;
mod program;
pub mod reads;
mod repository;
mod summary;
mod tracked;
mod walk;

pub use self::branch::{Branch, BranchSettings, StatusEntry, TreeDiff, WorkingTree, is_branch_name};
pub use self::controls::Controls;
pub use self::file::{is_exhaustion, read_file, read_open};
pub use self::head::{Head, RefStamps};
pub use self::ignored::IgnoreRules;
pub use self::program::GitError;
pub use self::repository::{Repository, is_top, top};
pub use self::summary::{Change, Summary};
pub use self::tracked::TrackedFiles;
pub use self::walk::{IgnoredPaths, walk_unignored};

#[cfg(test)]
mod tests;
