//! Each file as the run last read it. Text for a whole file may come from that read, and would undo any change since.

use std::collections::HashMap;

use super::{Fingerprint, MAX_PARTS, Part};
use crate::files::{LineRange, Lookup};

#[derive(Default)]
pub struct LastReads(HashMap<String, Vec<Part>>);

impl LastReads {
    /// Reading the whole file, or the same range, again replaces the earlier read.
    pub fn note_read(&mut self, path: String, lines: Option<LineRange>, fingerprint: Fingerprint) {
        let parts = self.0.entry(path).or_default();
        parts.retain(|(earlier, _)| lines.is_some() && *earlier != lines);
        if parts.len() < MAX_PARTS {
            parts.push((lines, fingerprint));
        }
    }

    /// The run knows all that is in a file which it has itself replaced or removed.
    pub fn note_replaced(&mut self, path: &str, fingerprint: &Fingerprint) {
        if let Some(parts) = self.0.get_mut(path) {
            *parts = vec![(None, fingerprint.clone())];
        }
    }

    pub fn note_move(&mut self, from: &str, to: &str) {
        self.0.extend(self.0.get(from).cloned().map(|parts| (to.to_owned(), parts)));
        self.note_replaced(from, &Fingerprint::ABSENT);
    }

    /// Whether the file, found as `lookup`, has changed since it was read. The first of its `names` that was read counts.
    pub fn is_outdated<'a>(&self, mut names: impl Iterator<Item = &'a str>, lookup: Option<&Lookup>) -> bool {
        names
            .find_map(|name| self.0.get(name))
            .is_some_and(|parts| parts.iter().any(|part| super::differs(part, lookup)))
    }
}
