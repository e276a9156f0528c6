//! Makes untrusted text safe to show at a terminal.

use std::borrow::Cow;

/// Spells out control, invisible and direction-changing characters as `\u{…}`. Line feeds and tabs are kept.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(deceives) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character {
            '\r' => shown.push_str("\\r"),
            _ if deceives(character) => shown.extend(character.escape_unicode()),
            _ => shown.push(character),
        }
    }
    Cow::Owned(shown)
}

fn deceives(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => true,
        '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e007f}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn escapes_and_direction_changes_are_spelled_out() {
        assert_eq!(visible("a\x1b[2J\r\u{202e}\u{9b}é\t\n"), "a\\u{1b}[2J\\r\\u{202e}\\u{9b}é\t\n");
    }
}
