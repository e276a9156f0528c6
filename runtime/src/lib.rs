//! The Executable Markdown language and the rules of planning. It opens no file, process or socket.
//!
//! This crate is the inside of `xmd-actors`, which pins its exact version. Only what that crate re-exports is stable.

pub mod check;
mod components;
pub mod diagnostic;
pub mod document;
pub mod effect;
pub mod eval;
pub mod event;
pub mod failure;
pub mod files;
pub mod generated;
pub mod history;
pub mod json;
pub mod library;
mod meter;
pub mod plan;
pub mod question;
pub mod refusal;
pub mod schema;
pub mod secrets;
mod suggest;
pub mod syntax;
pub mod visible;
pub mod vocabulary;
mod wildcard;
pub mod workers;

/// Cuts what a message quotes, so that hostile input cannot swell its own error.
pub(crate) fn abridged(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Property tests draw the same cases on every run, so that a red build can be repeated.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}
