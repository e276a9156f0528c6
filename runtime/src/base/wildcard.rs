//! Matching text against fixed parts with wildcards between them.

/// Whether `text` is `parts` in order, with anything between one part and the next.
pub fn matches(parts: &[impl AsRef<str>], text: &str) -> bool {
    let [first, middle @ .., last] = parts else {
        return parts.first().map_or("", AsRef::as_ref) == text;
    };
    let between = text.strip_prefix(first.as_ref()).and_then(|rest| rest.strip_suffix(last.as_ref()));
    let after = |rest, part: &_| str::split_once(rest, AsRef::<str>::as_ref(part)).map(|(_, after)| after);
    between.and_then(|between| middle.iter().try_fold(between, after)).is_some()
}
