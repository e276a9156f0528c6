//! Where an identifier starts and ends. Languages differ in what they make of a `$`.

const LONGEST_CHARACTER: usize = 4;

/// What a `$` is in a file's language.
#[derive(Debug, Clone, Copy)]
pub(super) enum Dollar {
    /// No part of a name: in PHP and the shell, `$user` is the variable `user`.
    Sign,
    /// A letter: in JavaScript, `$user` and `user$` are other names than `user`.
    Letter,
    /// A letter only at the end of a name. In Svelte `$user` reads `user`, and so does `"$user"` in Kotlin.
    Suffix,
}

impl Dollar {
    pub fn in_file(path: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase().as_str() {
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "astro" | "html" | "htm" | "java"
            | "sol" => Self::Letter,
            "svelte" | "dart" | "kt" | "kts" | "scala" | "groovy" | "gradle" => Self::Suffix,
            _ => Self::Sign,
        }
    }

    /// Whether this offset has a character of one name on both sides.
    pub fn is_inside_a_word(self, text: &[u8], at: usize) -> bool {
        let before = String::from_utf8_lossy(&text[at.saturating_sub(LONGEST_CHARACTER)..at]);
        let after = String::from_utf8_lossy(&text[at..text.len().min(at + 1 + LONGEST_CHARACTER)]);
        let mut after = after.chars();
        let goes_back = match before.chars().next_back() {
            Some('$') => matches!(self, Self::Letter),
            previous => previous.is_some_and(is_letter),
        };
        let goes_on = match (after.next(), after.next(), self) {
            // `${` inserts a value into a string.
            (Some('$'), Some('{'), _) | (Some('$'), _, Self::Sign) => false,
            (Some('$'), _, Self::Letter) => true,
            (Some('$'), following, Self::Suffix) => !following.is_some_and(is_letter),
            (next, ..) => next.is_some_and(is_letter),
        };
        goes_back && goes_on
    }
}

/// Digits and `_` count too, and a byte that is not UTF-8 may be a letter.
fn is_letter(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER || regex_syntax::is_word_character(character)
}
