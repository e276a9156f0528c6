//! The Executable Markdown language and the rules of planning. It opens no file, process or socket.
//!
//! This crate is the inside of `xmd-actors`, which pins its exact version. Only what that crate re-exports is stable.
#![forbid(unsafe_code)]

pub mod base;
pub mod catalog;
pub mod check;
pub mod eval;
pub mod files;
pub mod generated;
pub mod history;
pub mod plan;
pub mod protocol;
pub mod secrets;
pub mod shell;
pub mod syntax;

/// Property tests draw the same cases on every run, so that a red build can be repeated.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}
