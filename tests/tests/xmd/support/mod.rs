//! Two rigs: a scene played through the host API on a paused clock, and a directory in which to run the binary.

pub mod editor;
mod fakes;
mod listener;
pub mod peer;
mod project;
mod scene;
mod schema;

use std::path::{Path, PathBuf};

pub use self::schema::Schema;
pub use listener::listen;
pub use project::{PATIENCE, Project, Said};
pub use scene::{Defaults, Played, Scene, Surface, on_both_surfaces};

pub const PROMPT: &str = "Note the tide table für morgen";
pub const PLAN: &str = "# Note the tides\n\nWrite them down.\n\n<File path=\"tides.txt\">low at six</File>";
pub const BROKEN: &str = "# Note the tides\n\n<Nowhere />\n";
pub const READ: &str = r#"<File path="a.md" as="a" />"#;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// A made-up token in GitHub's shape, built here so that no file holds one.
pub fn token() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    format!("ghp_{}", (0..36).map(|_| random.alphanumeric()).collect::<String>())
}

/// A made-up private key block of five lines, built here for the same reason.
pub fn private_key() -> String {
    let mut random = fastrand::Rng::with_seed(11);
    let mut line = || (0..64).map(|_| random.alphanumeric()).collect::<String>();
    format!("-----BEGIN {0} KEY-----\n{1}\n{2}\n{3}\n-----END {0} KEY-----\n", "PRIVATE", line(), line(), line())
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
