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

/// `text` in a code fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let fence = fence_around(text);
    format!("{fence}\n{text}{}{fence}\n", if text.ends_with('\n') { "" } else { "\n" })
}

/// `text` if it has at most `start + end` bytes, and otherwise that much of its two ends, cut at lines where it has any.
pub fn both_ends(text: &str, start: usize, end: usize) -> String {
    if text.len() <= start + end {
        return text.to_owned();
    }
    let first = &text[..text.floor_char_boundary(start)];
    let first = first.rsplit_once('\n').map_or(first, |(whole_lines, _)| whole_lines);
    let last = &text[text.ceil_char_boundary(text.len() - end)..];
    let last = last.split_once('\n').map(|(_, lines)| lines).filter(|lines| !lines.is_empty()).unwrap_or(last);
    format!("{first}\n[the middle is left out]\n{last}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_whole_lines_of_both_ends() {
        assert_eq!(both_ends("one\ntwo\n", 4, 4), "one\ntwo\n");
        assert_eq!(both_ends("one\ntwo\nthree\nfour\nfive\n", 6, 8), "one\n[the middle is left out]\nfive\n");
        assert_eq!(both_ends("ééééé\n", 3, 4), "é\n[the middle is left out]\né\n");
    }
}
