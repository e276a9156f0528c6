//! Text for messages.

/// Cuts what a message quotes, so that hostile input cannot swell its own error.
pub(crate) fn abridged(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
