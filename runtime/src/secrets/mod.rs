//! What looks like a credential, and where: the rules of the secret gate, and of the masking of what an agent reads.

mod assignment;
mod diff_bodies;
mod dotenv;
mod key_block;
mod key_name;
mod known_values;
mod login;
mod mask;
mod placeholder;
mod randomness;
mod rules;
#[cfg(test)]
mod tests;
mod tokens;
mod url;

pub use diff_bodies::mask_diffs;
pub use key_block::KeyBlocks;
pub use known_values::KnownValues;
pub use mask::{MASK, Masker, has_mask, masked};

/// The rule that the body of a private key breaks.
pub const PRIVATE_KEY: &str = "private-key";

/// No rule can match a shorter text.
const SHORTEST_SECRET: usize = "PASS=".len() + placeholder::SHORTEST_PASSWORD;

/// Where a text holds a secret. It never holds the secret itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hit {
    /// The kind of secret, such as `github-token`.
    pub rule: &'static str,
    /// Counted from 1.
    pub line: usize,
}

/// The gate could not judge a text, which therefore must not be published.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the secret gate failed, because its rule `{rule}` does not compile: {cause}")]
pub struct GateFailure {
    rule: &'static str,
    cause: String,
}

/// A secret, by byte offset.
#[derive(Clone, Copy)]
struct Found {
    rule: &'static str,
    at: usize,
}

/// The first secret in `text`. When that is a file or a slice of one, `file_name` is its path in the workspace.
pub fn scan(text: &str, file_name: Option<&str>) -> Result<Option<Hit>, GateFailure> {
    if text.len() < SHORTEST_SECRET {
        return Ok(None);
    }
    let bytes = text.as_bytes();
    let (token, key) = match tokens::long_runs(bytes).next() {
        Some(_) => (tokens::find(bytes)?, key_block::find(bytes)),
        None => (None, None),
    };
    let found = [key, token, url::find(text), file_name.and_then(|name| dotenv::find(text, name))];
    // Of two on one line, the earlier in that list names the kind better.
    let hit = |Found { rule, at }| Hit { rule, line: 1 + memchr::memchr_iter(b'\n', &bytes[..at]).count() };
    Ok(found.into_iter().flatten().map(hit).min_by_key(|hit| hit.line))
}

/// How much of a line that is still being written can be shown. However it goes on, the body of a token or a URL's
/// password starts no earlier. The caller must scan that much, and follow [`KeyBlocks`] itself.
pub fn settled(line: &str) -> usize {
    [tokens::unfinished(line.as_bytes()), url::unfinished(line)].into_iter().flatten().min().unwrap_or(line.len())
}
