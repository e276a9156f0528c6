//! A patch and its summary as `xmd diff` shows them.

use xmd_actors::files::FileChange;
use xmd_actors::visible;

use super::look::{ACCENT, BAD, GOOD, Look, PLAIN, STRONG};
use crate::base::words::{counted, one_line};

/// The patch in git's colours, with control characters spelled out.
pub fn for_terminal(patch: &str, look: Look) -> String {
    let mut in_header = false;
    let mut paint = |line: &str| {
        in_header = line.starts_with("diff ") || (in_header && !line.starts_with("@@"));
        let style = match line.as_bytes().first() {
            _ if in_header => STRONG,
            Some(b'@') => ACCENT,
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => PLAIN,
        };
        look.paint(&style, &visible(line)) + "\n"
    };
    patch.lines().map(&mut paint).collect()
}

/// A line for each file, then the totals.
pub fn stat(changes: &[FileChange], look: Look) -> String {
    let name = |change: &FileChange| match &change.moved_from {
        Some(source) => one_line(&format!("{source} → {}", change.path)),
        None => one_line(&change.path),
    };
    let width = changes.iter().map(|change| name(change).chars().count()).max().unwrap_or(0);
    let (mut text, mut total) = (String::new(), (0, 0));
    for change in changes {
        let counts = change.line_counts();
        let (added, removed) = counts.unwrap_or_default();
        total = (total.0 + added, total.1 + removed);
        let lines = format!("{} {}", look.paint(&GOOD, &format!("+{added}")), look.paint(&BAD, &format!("-{removed}")));
        let state = match (&change.before, &change.after) {
            (None, _) => " (new)",
            (_, None) => " (deleted)",
            _ => "",
        };
        text += &format!("{:width$} | {}{state}\n", name(change), if counts.is_some() { &lines } else { "binary" });
    }
    text + &format!("{} changed, +{} -{}\n", counted(changes.len(), "file"), total.0, total.1)
}
