//! The parts of what stands under the page.

use crate::terminal::entry::Entry;
use crate::terminal::frame::Focus;
use crate::terminal::look::{ACCENT, FAINT, Look};

const HELP: [(&str, &str); 13] = [
    ("↑ ↓  j k", "a line"),
    ("Space  b", "a page; d and u for half"),
    ("g  G", "the start, the end"),
    ("Tab  ⇧Tab", "the next file or section, the previous; also ] and ["),
    ("/  n  N", "search, the next match, the previous"),
    ("c", "comment on this line, or change its comment"),
    ("v", "select lines from here, to comment on them together"),
    ("Alt-Enter", "a new line in a comment"),
    ("x  X", "drop this hunk, or this file, from the Plan"),
    ("z", "put back what was dropped last"),
    ("s", "the Plan's exact source, and back"),
    ("w", "two sides, or one"),
    ("q", "go to the decision"),
];

pub const WHILE_READING: &[(&str, &str)] = &[
    ("q", "decide"),
    ("?", "keys"),
    ("Tab", "next file"),
    ("c", "comment"),
    ("x", "drop hunk"),
    ("X", "file"),
    ("s", "source"),
];
pub const IN_THE_SOURCE: &[(&str, &str)] =
    &[("q", "decide"), ("?", "keys"), ("s", "back to the diffs"), ("c", "comment"), ("/", "search")];
pub const WHILE_SELECTING: &[(&str, &str)] = &[("↑↓", "select"), ("c", "comment on these lines"), ("Esc", "cancel")];

pub fn keys(keys: &[(&str, &str)], look: Look) -> String {
    let keys = keys.iter().map(|(key, does)| format!("{} {}", look.paint(&ACCENT, key), look.paint(&FAINT, does)));
    keys.collect::<Vec<_>>().join("   ")
}

pub fn help(look: Look) -> Vec<String> {
    let keys = HELP.map(|(key, does)| format!(" {} {does}", look.paint(&ACCENT, &format!("{key:11}"))));
    [look.rule("Keys", "", look.width)].into_iter().chain(keys).collect()
}

/// A rule, and under it at most `height` rows of what is being typed.
pub fn typing(title: &str, hint: &str, entry: &Entry, look: Look, height: usize) -> (Vec<String>, Focus) {
    let (rows, focus) = entry.render(look);
    let top = (focus.row + 1).saturating_sub(height);
    let rows = [look.rule(title, hint, look.width)].into_iter().chain(rows.into_iter().skip(top).take(height));
    (rows.collect(), Focus { row: focus.row - top + 1, ..focus })
}
