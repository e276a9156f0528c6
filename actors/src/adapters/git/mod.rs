//! All that xmd knows of git: what a repository is, where its top is, and what its config and ignore rules say.
//!
//! It blocks, and only reads files. Git itself is not run, since a repository's settings can make it start other programs.

mod config;
mod controls;
mod file;
mod ignored;
mod index;
pub mod patterns;
mod repository;
mod walk;

pub use self::controls::Controls;
pub use self::file::{is_exhaustion, read_file, read_open};
pub use self::ignored::IgnoreRules;
pub use self::repository::{Repository, is_top, top};
pub use self::walk::{IgnoredPaths, walk_unignored};
