//! What a run knows of the files that it has read and written, so that no write of its loses someone's work.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::gate::Inspect;
use crate::base::digest;
use crate::files::{Encoding, FileChange, FileVersion, LineRange, Lookup, Lookups, Presence, WorkspacePath};

/// How many files are looked at again after each command and question. A loop may run a command for every file.
const MAX_WATCHED: usize = 256;

/// The digest of a file's text, whatever its encoding, or `None` for no file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(Option<String>);

impl Fingerprint {
    pub const ABSENT: Self = Self(None);

    pub fn of_text(text: &str) -> Self {
        Self(Some(digest([text])))
    }

    fn of(version: Option<&FileVersion>, lines: Option<&LineRange>) -> Self {
        let Some(FileVersion { content, .. }) = version else { return Self::ABSENT };
        let content = Encoding::take_off(content).map_or((**content).into(), |(_, text)| text);
        let Some(LineRange { numbers, .. }) = lines else { return Self(Some(digest([&*content]))) };
        let numbered = content.split_inclusive(|byte| *byte == b'\n').zip(1..);
        let wanted: Vec<_> = numbered.filter(|(_, number)| numbers.contains(number)).map(|(line, _)| line).collect();
        Self(Some(digest([&wanted.concat()])))
    }

    /// `None` if the lookup does not say.
    pub fn found(lookup: Option<&Lookup>, lines: Option<&LineRange>) -> Option<Self> {
        let Lookup::Found(entry) = lookup? else { return None };
        match &entry.presence {
            Presence::Read(version) => Some(Self::of(Some(version), lines)),
            Presence::Missing | Presence::BelowFile => Some(Self::ABSENT),
            Presence::Unread(_) => None,
        }
    }
}

/// What one change does to one path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Transition {
    pub path: String,
    pub before: Fingerprint,
    pub after: Fingerprint,
}

impl Transition {
    pub fn of(change: &FileChange) -> Vec<Self> {
        let (before, after) =
            (Fingerprint::of(change.before.as_ref(), None), Fingerprint::of(change.after.as_ref(), None));
        let path = change.path.clone();
        match change.moved_from.clone() {
            None => vec![Self { path, before, after }],
            Some(source) => vec![
                Self { path: source, before, after: Fingerprint::ABSENT },
                Self { path, before: Fingerprint::ABSENT, after },
            ],
        }
    }
}

impl Inspect for Vec<Transition> {
    fn weight(&self) -> usize {
        0
    }
}

impl Inspect for BTreeMap<String, Fingerprint> {
    fn weight(&self) -> usize {
        64 * self.len()
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    read: BTreeMap<String, Seen>,
    written: BTreeMap<String, Written>,
    /// Counts the steps that may have changed any file. What was seen before the last of them proves nothing.
    steps: usize,
}

enum Seen {
    As { lines: Option<LineRange>, fingerprint: Fingerprint, steps: usize },
    ChangedByOthers,
}

struct Written {
    /// Before the run first changed it. An older history does not say.
    first: Option<Fingerprint>,
    last: Fingerprint,
}

impl Ledger {
    pub fn note_read(&mut self, path: String, lines: Option<LineRange>, fingerprint: Fingerprint) {
        self.read.insert(path, Seen::As { lines, fingerprint, steps: self.steps });
    }

    pub fn note_change(&mut self, path: &str, before: Option<Fingerprint>, after: Fingerprint) {
        self.note_own_state(path, after.clone());
        self.written.entry(path.to_owned()).or_insert(Written { first: before, last: Fingerprint::ABSENT }).last =
            after;
    }

    /// A command or a prompt has run.
    pub fn note_step(&mut self) {
        self.steps += 1;
    }

    /// Takes the files as the run's own steps have left them.
    pub fn note_seen(&mut self, seen: &BTreeMap<String, Fingerprint>) {
        self.written.retain(|path, _| seen.contains_key(path));
        for (path, fingerprint) in seen {
            self.note_own_state(path, fingerprint.clone());
            self.written.entry(path.clone()).and_modify(|written| written.last = fingerprint.clone());
        }
    }

    fn note_own_state(&mut self, path: &str, fingerprint: Fingerprint) {
        if let Some(seen @ Seen::As { .. }) = self.read.get_mut(path) {
            *seen = Seen::As { lines: None, fingerprint, steps: self.steps };
        }
    }

    pub fn has_read(&self, path: &str) -> bool {
        self.read.contains_key(path)
    }

    /// Whether the file at `path`, found as `lookup`, has changed since it was read, and not by the run's doing.
    pub fn is_changed_by_others(&self, path: &str, lookup: Option<&Lookup>) -> bool {
        match self.read.get(path) {
            Some(Seen::ChangedByOthers) => true,
            Some(Seen::As { lines, fingerprint, steps }) if *steps == self.steps => {
                let differs = Fingerprint::found(lookup, lines.as_ref()).is_some_and(|now| now != *fingerprint);
                differs && !self.is_as_written(lookup)
            }
            Some(Seen::As { .. }) | None => false,
        }
    }

    /// The run may have written the file under another of its names.
    fn is_as_written(&self, lookup: Option<&Lookup>) -> bool {
        let Some(Lookup::Found(entry)) = lookup else { return false };
        self.written
            .get(&entry.path)
            .is_some_and(|written| Fingerprint::found(lookup, None).as_ref() == Some(&written.last))
    }

    /// The files to look at again.
    pub fn watched(&self) -> Vec<WorkspacePath> {
        let only_read = self.read.keys().filter(|path| !self.written.contains_key(*path));
        self.written
            .keys()
            .chain(only_read)
            .take(MAX_WATCHED)
            .filter_map(|path| WorkspacePath::parse(path).ok())
            .collect()
    }

    /// Remembers what others changed during a pause, since a later command would make that impossible to tell.
    pub fn note_pause(&mut self, lookups: &Lookups) {
        for (path, lookup) in lookups {
            if self.is_changed_by_others(path, Some(lookup)) {
                self.read.insert(path.clone(), Seen::ChangedByOthers);
            }
        }
    }

    /// The files that the run wrote, and that have since been put back or removed.
    pub fn lost_writes(&self, lookups: &Lookups) -> Vec<String> {
        let is_lost = |(path, written): &(&String, &Written)| {
            Fingerprint::found(lookups.get(*path), None).is_some_and(|now| {
                now != written.last && (now == Fingerprint::ABSENT || written.first.as_ref() == Some(&now))
            })
        };
        self.written.iter().filter(is_lost).map(|(path, _)| path.clone()).collect()
    }
}
