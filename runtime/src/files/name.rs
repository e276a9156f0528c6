//! File names that are not UTF-8. Documents are text, so U+FFFD and two hexadecimal digits stand for each other byte.

use std::borrow::Cow;
use std::fmt::Write;

pub fn name_as_text(name: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(name) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(&chunk.valid().replace(char::REPLACEMENT_CHARACTER, "\u{fffd}EF\u{fffd}BF\u{fffd}BD"));
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\u{fffd}{byte:02X}"));
    }
    text.into()
}

/// The name that [`name_as_text`] would have given this text for, if that is not the text itself.
pub fn name_bytes(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split(char::REPLACEMENT_CHARACTER);
    let mut name = parts.next().filter(|first| first.len() < text.len())?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        // No ASCII byte is ever spelled so, which keeps a slash or a dot from being smuggled in.
        name.push(u8::from_str_radix(digits, 16).ok().filter(|byte| !byte.is_ascii())?);
        name.extend(rest.bytes());
    }
    (name_as_text(&name) == text).then_some(name)
}
