//! What an agent has been shown of each file, so that its draft does not replace text that it has not seen.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::quality::FixedState;

use super::{AccessPolicy, LineRange, TextCollector, WorkspacePath};

/// Each range is compared by going through the file again.
const MAX_RANGES: usize = 64;

/// For each file, the ranges that were read. A range of `None` is the whole file.
#[derive(Debug, Clone, Default)]
pub struct AgentReads(HashMap<String, Vec<(Option<LineRange>, Shown)>>);

/// The hash of a text, or `None` for a file that did not exist.
type Shown = Option<u64>;

impl AgentReads {
    /// `text` is `None` if the file did not exist. Reading a file, or the same range, again replaces the earlier read.
    pub(crate) fn note(&mut self, path: &str, lines: Option<LineRange>, text: Option<&str>) {
        let lines = lines.filter(|_| text.is_some());
        let ranges = self.0.entry(path.to_owned()).or_default();
        ranges.retain(|(earlier, _)| lines.is_some() && *earlier != lines);
        if ranges.len() < MAX_RANGES {
            ranges.push((lines, text.map(hash)));
        }
    }

    /// Counts the file as known in a version that is gone, until the whole of it is read again.
    pub fn note_outdated(&mut self, path: &str) {
        self.note(path, None, None);
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Whether some text of the file at `path` was read.
    pub fn has_text_of(&self, path: &str) -> bool {
        self.0.get(path).into_iter().flatten().any(|(_, shown)| shown.is_some())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the file at `path` was read, and would read differently now that it holds `content`.
    pub fn is_outdated(&self, path: &str, content: &[u8]) -> bool {
        let mut ranges = self.0.get(path).into_iter().flatten();
        ranges.any(|(lines, shown)| shown.is_none() || as_read(path, lines.clone(), content) != *shown)
    }
}

/// The reads of one conversation, which may go on from round to round. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct SharedReads(Arc<Mutex<AgentReads>>);

impl SharedReads {
    pub fn lock(&self) -> MutexGuard<'_, AgentReads> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The collector decodes and masks the text as it did for the agent.
fn as_read(path: &str, lines: Option<LineRange>, content: &[u8]) -> Shown {
    let access = AccessPolicy { generated: true, ..AccessPolicy::default() };
    let mut collector = TextCollector::new(WorkspacePath::parse(path).ok()?, lines, access);
    let _there_is_no_more = collector.push(content).ok()?;
    Some(hash(&collector.finish().ok()?.text))
}

fn hash(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}
