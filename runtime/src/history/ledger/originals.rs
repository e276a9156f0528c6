//! What files held when a run first saw them, since that is where the line numbers of its hunks were counted.

use std::collections::HashMap;
use std::sync::Arc;

use crate::files::{Change, FileChange, FileEntry, Lookup, Lookups, Presence};
use crate::protocol::Directory;

const MAX_BYTES: usize = 32 << 20;

/// A file that has changed and whose text was not kept has an empty one here, in which no line number holds.
#[derive(Default)]
pub struct Originals {
    texts: HashMap<(Directory, String), Arc<[u8]>>,
    bytes: usize,
}

impl Originals {
    pub fn get(&self, directory: &Directory, path: &str) -> Option<Arc<[u8]>> {
        self.texts.get(&(directory.clone(), path.to_owned())).cloned()
    }

    /// Keeps the files that have not been seen before, so that it shows if a command moves their lines.
    pub fn note_lookups(&mut self, directory: &Directory, lookups: &Lookups) {
        for lookup in lookups.values() {
            if let Lookup::Found(FileEntry { path, presence: Presence::Read(version), .. }) = lookup
                && self.get(directory, path).is_none()
                && self.has_room(&version.content)
            {
                self.insert(directory, path, version.content.clone());
            }
        }
    }

    pub fn note_change(&mut self, directory: &Directory, change: &Change, made: &FileChange) {
        let kept = self.remove(directory, made.moved_from.as_ref().unwrap_or(&made.path));
        let original = match (change, &made.before) {
            _ if change.restarts_line_numbers() => None,
            (Change::Move { .. }, _) | (_, None) => kept,
            (_, Some(before)) => kept.or_else(|| Some(before.content.clone())),
        };
        if let Some(original) = original {
            self.insert(directory, &made.path, if self.has_room(&original) { original } else { Arc::default() });
        }
    }

    /// For a change that an earlier run made, of which a history has only digests.
    pub fn note_unseen_change(&mut self, directory: &Directory, path: &str, change: &Change) {
        self.remove(directory, path);
        if !change.restarts_line_numbers() {
            self.insert(directory, path, Arc::default());
        }
    }

    fn has_room(&self, text: &[u8]) -> bool {
        self.bytes + text.len() <= MAX_BYTES
    }

    fn insert(&mut self, directory: &Directory, path: &str, text: Arc<[u8]>) {
        self.remove(directory, path);
        self.bytes += text.len();
        self.texts.insert((directory.clone(), path.to_owned()), text);
    }

    fn remove(&mut self, directory: &Directory, path: &str) -> Option<Arc<[u8]>> {
        self.texts.remove(&(directory.clone(), path.to_owned())).inspect(|text| self.bytes -= text.len())
    }
}
