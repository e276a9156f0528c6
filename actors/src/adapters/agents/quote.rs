//! Quotes what an agent or a server said in an error, unless it may hold a credential.

use std::env;

use xmd_runtime::base::visible;
use xmd_runtime::secrets;

const SHOWN_CHARACTERS: usize = 600;
/// More than is shown is scanned, so that a cut cannot disguise a secret.
pub(super) const SCANNED_BYTES: usize = 16 << 10;
const WITHHELD: &str = "(its message is withheld, because it may hold a secret)";

/// The start of a message.
pub(super) fn opening(text: &str) -> String {
    let text = text[..text.floor_char_boundary(SCANNED_BYTES)].trim();
    let end = text.char_indices().nth(SHOWN_CHARACTERS).map_or(text.len(), |(at, _)| at);
    show(text, text[..end].trim_end_matches('.'))
}

/// The end of a log of at most [`SCANNED_BYTES`].
pub(super) fn ending(text: &str) -> String {
    let text = text.trim();
    let start = text.char_indices().nth_back(SHOWN_CHARACTERS).map_or(0, |(at, _)| at);
    show(text, &text[start..])
}

fn show(whole: &str, part: &str) -> String {
    let is_clear = matches!(secrets::scan(whole, None), Ok(None)) && !own_keys().any(|key| whole.contains(&key));
    if is_clear { visible(part).into_owned() } else { WITHHELD.to_owned() }
}

/// The credentials that an agent inherits. A gateway's key may have no shape that the gate knows.
fn own_keys() -> impl Iterator<Item = String> {
    env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        let is_credential = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.ends_with(word));
        value.into_string().ok().filter(|value| is_credential && value.len() >= 8)
    })
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A made-up token in GitHub's shape, built here so that no file holds one.
    pub fn token() -> String {
        let mut random = fastrand::Rng::with_seed(7);
        "ghp_".chars().chain((0..36).map(|_| random.alphanumeric())).collect()
    }

    #[test]
    fn a_secret_withholds_the_message_even_where_the_cut_divides_it() {
        let padding = " ".repeat(SHOWN_CHARACTERS - 20);
        assert_eq!(opening(&format!("a{padding}{}", token())), WITHHELD);
        assert_eq!(ending(&format!("{}{padding}a", token())), WITHHELD);
    }

    #[test]
    fn a_quote_is_short_and_cannot_steer_the_terminal() {
        assert_eq!(opening("no\x1b[2J.\n"), "no\\u{1b}[2J");
        assert_eq!(opening(&"é".repeat(20_000)).chars().count(), SHOWN_CHARACTERS);
    }
}
