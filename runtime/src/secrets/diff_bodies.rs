//! Masks, in a run's output, the diffs of hidden files. Their old lines are in no file, so only the header tells.

use std::sync::LazyLock;

use regex::Regex;

use super::MASK;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("it is valid"));
/// The diff of a merge has more ranges and more marks.
static HUNK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^@@+ (?:-\d+(?:,(\d+))? )+\+\d+(?:,(\d+))? @@+").expect("it is valid"));

/// `text` with one mask for each hunk of a hidden file. `is_hidden` is given a name as the diff's header has it.
pub fn mask_diffs(text: &str, mut is_hidden: impl FnMut(&str) -> bool) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut is_in_hidden_file = false;
    let mut hunk = Hunk::default();
    for line in text.split_inclusive('\n') {
        let plain = COLOUR.replace_all(line, "");
        if let Some((header, next)) = Hunk::start(&plain).filter(|_| is_in_hidden_file) {
            // The rest of the header quotes a line of the file.
            masked.extend([header, "\n", MASK, "\n"]);
            hunk = next;
            continue;
        }
        if plain.starts_with("diff --") {
            hunk = Hunk::default();
            is_in_hidden_file = false;
        } else if hunk.take(&plain) {
            continue;
        } else if let Some(old_name) = plain.strip_prefix("--- ") {
            is_in_hidden_file = is_hidden(old_name.trim_end());
        } else if let Some(new_name) = plain.strip_prefix("+++ ") {
            is_in_hidden_file |= is_hidden(new_name.trim_end());
        }
        masked.push_str(line);
    }
    masked
}

/// How many lines of each side are still to come.
#[derive(Default)]
struct Hunk {
    old: usize,
    new: usize,
}

impl Hunk {
    fn start(line: &str) -> Option<(&str, Self)> {
        let found = HUNK.captures(line)?;
        let count = |side| found.get(side).map_or(1, |count| count.as_str().parse().unwrap_or(usize::MAX));
        // A merge's lines are not counted, so all up to the next file is masked.
        let [old, new] = if line.starts_with("@@@") { [usize::MAX; 2] } else { [1, 2].map(count) };
        Some((found.get(0)?.as_str(), Self { old, new }))
    }

    /// Counts the line, if it belongs to the hunk.
    fn take(&mut self, line: &str) -> bool {
        let belongs = self.old > 0 || self.new > 0;
        self.old = self.old.saturating_sub(usize::from(!line.starts_with(['+', '\\'])));
        self.new = self.new.saturating_sub(usize::from(!line.starts_with(['-', '\\'])));
        belongs
    }
}
