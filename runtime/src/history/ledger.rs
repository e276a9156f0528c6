//! What a run knows of the files that it has read and written, so that no write of its loses someone's work.

mod last_reads;
mod originals;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use self::last_reads::LastReads;
use self::originals::Originals;
use super::gate::Inspect;
use crate::base::{Decoder, digest};
use crate::files::{Encoding, FileChange, FileEntry, FileVersion, LineRange, Lookup, Presence};
use crate::protocol::Directory;

/// The digest of a file's text, whatever its encoding, or `None` for no file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(Option<String>);

impl Fingerprint {
    pub const ABSENT: Self = Self(None);

    pub fn of_text(text: &str) -> Self {
        Self(Some(digest([text])))
    }

    fn of(version: Option<&FileVersion>, lines: Option<&LineRange>) -> Self {
        version.map_or(Self::ABSENT, |version| Self::of_lines(&text_of(version), lines))
    }

    fn of_lines(text: &[u8], lines: Option<&LineRange>) -> Self {
        let Some(LineRange { numbers, .. }) = lines else { return Self(Some(digest([text]))) };
        let numbered = text.split_inclusive(|byte| *byte == b'\n').zip(1..);
        let wanted: Vec<_> = numbered.filter(|(_, number)| numbers.contains(number)).map(|(line, _)| line).collect();
        Self(Some(digest([&wanted.concat()])))
    }

    /// Whether a read would give this now. A read has U+FFFD for each byte that is not UTF-8.
    fn is_of_lossy_read(&self, lookup: Option<&Lookup>, lines: Option<&LineRange>) -> bool {
        let Some(Lookup::Found(FileEntry { presence: Presence::Read(version), .. })) = lookup else { return false };
        *self == Self::of_lines(Decoder::new().lossy(&version.content).as_bytes(), lines)
    }

    /// For a path that is spelled as it was stored: a file that has another spelling by now is no longer there.
    pub fn stored_at(lookup: Option<&Lookup>) -> Option<Self> {
        if is_respelled(lookup) { Some(Self::ABSENT) } else { Self::found(lookup, None) }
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

fn text_of(version: &FileVersion) -> Cow<'_, [u8]> {
    Encoding::take_off(&version.content).map_or((*version.content).into(), |(_, text)| text)
}

fn is_respelled(lookup: Option<&Lookup>) -> bool {
    matches!(lookup, Some(Lookup::Found(FileEntry { other_spelling: Some(_), .. })))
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

/// A loop may read a file one line at a time.
const MAX_PARTS: usize = 64;

/// A range of a file, or with `None` all of it, as it was read.
type Part = (Option<LineRange>, Fingerprint);

fn differs((lines, fingerprint): &Part, lookup: Option<&Lookup>) -> bool {
    Fingerprint::found(lookup, lines.as_ref()).is_some_and(|now| now != *fingerprint)
        && !fingerprint.is_of_lossy_read(lookup, lines.as_ref())
}

#[derive(Default)]
pub(super) struct Ledger {
    read: BTreeMap<String, Seen>,
    written: BTreeMap<String, Written>,
    /// Counts the steps that may have changed any file. What was seen before the last of them proves nothing.
    steps: usize,
    /// Each file's stamp when it was last compared, so that it is not read again until that changes.
    stamps: HashMap<String, u64>,
    /// The files that were read, in any directory, with their encoding once that has been seen.
    encodings: HashMap<(Directory, String), Option<Encoding>>,
    /// The spelling under which each file was last written, by its own path. They differ only where case is folded.
    spellings: HashMap<(Directory, String), String>,
    pub originals: Originals,
    pub last_reads: LastReads,
    /// Every file that an element has changed.
    pub changed: HashSet<String>,
}

#[derive(Clone)]
enum Seen {
    /// The whole file, or the ranges of it that were read.
    As {
        parts: Vec<Part>,
        steps: usize,
    },
    ChangedByOthers,
}

struct Written {
    /// Before the run first changed it. An older history does not say.
    first: Option<Fingerprint>,
    last: Fingerprint,
}

impl Ledger {
    /// Text from an earlier read may still be written, so reading a part again takes nothing away.
    pub fn note_read(&mut self, path: String, lines: Option<LineRange>, fingerprint: Fingerprint) {
        self.last_reads.note_read(path.clone(), lines.clone(), fingerprint.clone());
        match self.read.get_mut(&path).filter(|_| lines.is_some()) {
            Some(Seen::ChangedByOthers) => {}
            Some(Seen::As { parts, steps }) if *steps == self.steps => {
                parts.extend((parts.len() < MAX_PARTS).then_some((lines, fingerprint)))
            }
            Some(Seen::As { .. }) | None => {
                self.stamps.remove(&path);
                self.read.insert(path, Seen::As { parts: vec![(lines, fingerprint)], steps: self.steps });
            }
        }
    }

    /// `entry` is how the file was found by the path in the element.
    pub fn note_spelling(&mut self, directory: &Directory, entry: &FileEntry, made: &FileChange) {
        let key = (directory.clone(), made.moved_from.as_ref().unwrap_or(&made.path).clone());
        self.spellings.remove(&key);
        if made.after.is_some() && made.moved_from.is_none() {
            self.spellings.insert(key, entry.other_spelling.as_ref().unwrap_or(&made.path).clone());
        }
    }

    pub fn written_as(&self, directory: &Directory, path: &str) -> Option<String> {
        self.spellings.get(&(directory.clone(), path.to_owned())).cloned()
    }

    pub fn note_text_taken(&mut self, directory: &Directory, path: String) {
        self.encodings.entry((directory.clone(), path)).or_default();
    }

    /// The encoding that text goes back to this file in, if it was read. It is kept, since the file may be moved away.
    pub fn encoding(&mut self, directory: &Directory, path: &str, lookup: Option<&Lookup>) -> Option<Encoding> {
        let known = self.encodings.get_mut(&(directory.clone(), path.to_owned()))?;
        if let Some(Lookup::Found(FileEntry { presence: Presence::Read(version), .. })) = lookup {
            *known = Encoding::take_off(&version.content).map(|(encoding, _)| encoding);
        }
        *known
    }

    pub fn note_change(&mut self, path: &str, before: Option<Fingerprint>, after: Fingerprint) {
        self.changed.insert(path.to_owned());
        self.note_own_state(path, after.clone());
        self.written.entry(path.to_owned()).or_insert(Written { first: before, last: Fingerprint::ABSENT }).last =
            after;
    }

    /// What was read from a file is still that file's text under its new name.
    pub fn note_move(&mut self, from: &str, to: &str) {
        self.last_reads.note_move(from, to);
        self.read.extend(self.read.get(from).cloned().map(|seen| (to.to_owned(), seen)));
    }

    /// A command or a prompt has run.
    pub fn note_step(&mut self) {
        self.steps += 1;
    }

    /// Takes the files as the run's own steps have left them. Any that is not named is as it was.
    pub fn note_seen(&mut self, changed: &BTreeMap<String, Fingerprint>) {
        for seen in self.read.values_mut() {
            if let Seen::As { steps, .. } = seen {
                *steps = self.steps;
            }
        }
        for (path, fingerprint) in changed {
            self.note_own_state(path, fingerprint.clone());
            self.written.entry(path.clone()).and_modify(|written| written.last = fingerprint.clone());
        }
    }

    /// Nothing says what the last step did, so a file that is gone may have gone by its doing.
    pub fn forget_writes(&mut self) {
        self.written.clear();
    }

    fn note_own_state(&mut self, path: &str, fingerprint: Fingerprint) {
        if let Some(seen @ Seen::As { .. }) = self.read.get_mut(path) {
            *seen = Seen::As { parts: vec![(None, fingerprint)], steps: self.steps };
        }
    }

    pub fn has_read(&self, path: &str) -> bool {
        self.read.contains_key(path)
    }

    /// Whether the file at `path`, found as `lookup`, has changed since it was read, and not by the run's doing.
    pub fn is_changed_by_others(&self, path: &str, lookup: Option<&Lookup>) -> bool {
        match self.read.get(path) {
            Some(Seen::ChangedByOthers) => true,
            Some(Seen::As { parts, steps }) if *steps == self.steps => {
                parts.iter().any(|part| differs(part, lookup)) && !self.is_as_written(lookup)
            }
            Some(Seen::As { .. }) | None => false,
        }
    }

    /// The run may have read the file through a link, and written it under its own path.
    fn is_as_written(&self, lookup: Option<&Lookup>) -> bool {
        let (Some(Lookup::Found(entry)), Some(now)) = (lookup, Fingerprint::found(lookup, None)) else { return false };
        self.written.get(&entry.path).is_some_and(|written| written.last == now)
    }

    pub fn watched(&self) -> impl Iterator<Item = &String> {
        self.written.keys().chain(self.read.keys().filter(|path| !self.written.contains_key(*path)))
    }

    /// Notes a file's stamp, and tells whether the file has to be read to be compared.
    pub fn needs_comparing(&mut self, path: &str, lookup: &Lookup) -> bool {
        match lookup {
            Lookup::Found(FileEntry { stamp: Some(stamp), .. }) => {
                self.stamps.insert(path.to_owned(), *stamp) != Some(*stamp)
            }
            Lookup::Found(_) | Lookup::Refused(_) => {
                self.stamps.remove(path);
                true
            }
            Lookup::Unsupported => false,
        }
    }

    /// The file's fingerprint, unless that is the one that the ledger has.
    pub fn news_of(&self, path: &str, lookup: &Lookup) -> Option<Fingerprint> {
        let now = Fingerprint::found(Some(lookup), None).unwrap_or_else(|| Fingerprint(Some("unreadable".into())));
        let differs_from_read = match self.read.get(path) {
            Some(Seen::As { parts, .. }) => !matches!(&parts[..], [(None, seen), ..] if *seen == now),
            // A continued history must find that change again.
            Some(Seen::ChangedByOthers) => return None,
            None => false,
        };
        (differs_from_read || self.written.get(path).is_some_and(|written| written.last != now)).then_some(now)
    }

    /// Remembers a change by others, since a later command would make it impossible to tell.
    pub fn note_pause(&mut self, path: &str, lookup: &Lookup) {
        if self.is_changed_by_others(path, Some(lookup)) {
            self.read.insert(path.to_owned(), Seen::ChangedByOthers);
        }
    }

    /// Whether the run wrote the file, and that has since been put back or removed.
    pub fn is_lost(&self, path: &str, lookup: &Lookup) -> bool {
        let (Some(written), Some(now)) = (self.written.get(path), Fingerprint::found(Some(lookup), None)) else {
            return false;
        };
        !is_respelled(Some(lookup)) && now != written.last && (now == Fingerprint::ABSENT || written.first == Some(now))
    }
}
