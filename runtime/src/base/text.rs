//! Text for messages.

/// Cuts what a message quotes, so that hostile input cannot swell its own error.
pub(crate) fn abridged(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The backticks of a code fence that nothing in `text` can close.
pub fn fence_around(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(longest_run.max(2) + 1)
}
