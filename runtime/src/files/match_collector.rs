//! Gathers the result of a Grep.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};

use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::selector::Selector;
use super::{AccessPolicy, LINE_HEAD, Search};
use crate::base::{Refusal, RefusalKind, encoded_len};
use crate::secrets::KeyBlocks;

/// A line is held whole and its search cannot be interrupted, so this bounds memory and the wait for a cancel.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Where no bound is set. As a value, a match takes up to ten times the bytes of its JSON.
const MAX_UNBOUNDED_BYTES: usize = 64 << 20;

/// One line that a Grep found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// Relative to the workspace.
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// The line without its ending. Bytes that are not UTF-8 become U+FFFD.
    pub text: String,
    /// The lines above it, if `context` was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    /// The lines below it, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
    /// The line, or one of those around it, lies inside a private-key block.
    #[serde(skip)]
    pub(crate) key_material: bool,
}

impl Match {
    /// All of its lines, each with its number.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (usize, &String)> {
        let first = self.line.saturating_sub(self.before.as_ref().map_or(0, Vec::len));
        (first..).zip(self.before.iter().flatten().chain([&self.text]).chain(self.after.iter().flatten()))
    }
}

/// Steers a provider's walk and searches the files that it opens. Paths are as for a `PathCollector`.
#[derive(Debug)]
pub struct MatchCollector {
    search: Search,
    selector: Selector,
    searcher: Searcher,
    access: AccessPolicy,
    by_path: BTreeMap<String, Vec<Match>>,
    /// Of all that is in `by_path`.
    kept: Size,
    room: Size,
}

#[derive(Debug, Clone, Copy, Default)]
struct Size {
    matches: usize,
    /// As JSON.
    bytes: usize,
}

impl MatchCollector {
    /// A collector with nothing in it yet.
    pub fn new(search: Search, access: AccessPolicy) -> Self {
        let longest_line = if access.generated { MAX_LINE_BYTES.min(search.quick_line_bytes) } else { MAX_LINE_BYTES };
        let searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(longest_line))
            // Key blocks and context are followed through the lines that do not match.
            .passthru(true)
            .build();
        let room = Size {
            matches: search.limit.unwrap_or(usize::MAX),
            bytes: access.meter.room().unwrap_or(MAX_UNBOUNDED_BYTES),
        };
        let selector = Selector::new(&search.files);
        Self { selector, search, searcher, access, by_path: BTreeMap::new(), kept: Size::default(), room }
    }

    /// Whether generated text asks, in which case the provider leaves hidden files out.
    pub fn is_generated(&self) -> bool {
        self.access.generated
    }

    /// Whether the provider is to leave out `.git` and what Git ignores.
    pub fn obeys_gitignore(&self) -> bool {
        self.search.files.gitignore
    }

    /// Whether anything under this directory could be searched. If not, it need not be opened.
    pub fn wants_directory(&mut self, path: &str) -> bool {
        self.selector.wants_directory(path)
    }

    /// Whether [`search`](Self::search) would look at this file. If not, it need not be opened.
    pub fn wants_file(&mut self, path: &str) -> bool {
        let is_full = self.kept.matches == self.room.matches;
        let comes_too_late = is_full && self.by_path.last_key_value().is_some_and(|(last, _)| path > last.as_str());
        !comes_too_late && self.selector.wants_file(path)
    }

    /// Searches a regular file, blocking while it does. On an overflow the walk should stop.
    ///
    /// A file adds nothing if it is binary, has a line that is too long or fails to read, or if `cancel` fires meanwhile:
    /// look at the token before trusting the result.
    pub fn search(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        if !self.wants_file(path) || self.by_path.contains_key(path) {
            return Ok(());
        }
        let mut file = FileSink::new(path, cancel, self.search.context, self.room);
        if self.searcher.search_reader(&self.search.matcher, content, &mut file).is_ok() && !file.found.is_empty() {
            self.kept = Size { matches: self.kept.matches + file.found.len(), bytes: self.kept.bytes + file.bytes };
            self.by_path.insert(path.to_owned(), file.found);
            self.drop_surplus();
        }
        // Under a limit, a file that sorts earlier may yet push out what is too large.
        if self.search.limit.is_some() { Ok(()) } else { self.check_size() }
    }

    /// The matches, sorted by path and then by line, or the overflow if there was one.
    pub fn finish(self) -> Result<Vec<Match>, Refusal> {
        self.check_size()?;
        Ok(self.by_path.into_values().flatten().collect())
    }

    /// Drops the last matches while they are past the limit, or past one that overflows already.
    fn drop_surplus(&mut self) {
        while let Some(mut file) = self.by_path.last_entry() {
            let without_last = self.kept.bytes - file.get().last().map_or(0, encoded_len);
            if self.kept.matches <= self.room.matches && without_last <= self.room.bytes {
                return;
            }
            self.kept = Size { matches: self.kept.matches - 1, bytes: without_last };
            file.get_mut().pop();
            if file.get().is_empty() {
                file.remove();
            }
        }
    }

    fn check_size(&self) -> Result<(), Refusal> {
        let mut meter = self.access.meter;
        meter.charge(self.kept.bytes)?;
        if self.kept.bytes > self.room.bytes {
            let message = "the matches take more than 64 MiB. Narrow the pattern or the files, or set `limit`";
            return Err(Refusal::new(RefusalKind::Overflow, message));
        }
        Ok(())
    }
}

/// Takes the lines of one file. An error discards the file, and running out of room only stops the search.
struct FileSink<'a> {
    path: &'a str,
    cancel: &'a CancellationToken,
    context: Option<usize>,
    room: Size,
    keys: KeyBlocks,
    /// The lines above this one, each with whether it is key material.
    recent: VecDeque<(String, bool)>,
    found: Vec<Match>,
    bytes: usize,
}

impl<'a> FileSink<'a> {
    fn new(path: &'a str, cancel: &'a CancellationToken, context: Option<usize>, room: Size) -> Self {
        Self {
            path,
            cancel,
            context,
            room,
            keys: KeyBlocks::default(),
            recent: VecDeque::new(),
            found: Vec::new(),
            bytes: 0,
        }
    }

    /// Tells whether to go on.
    fn take(&mut self, line: &[u8], number: Option<u64>, is_match: bool) -> io::Result<bool> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        let (line, number) = (without_ending(line), number.unwrap_or_default() as usize);
        let key_material = self.keys.is_key_material(&line[..line.len().min(LINE_HEAD)]);
        let context = self.context.unwrap_or(0);
        if context == 0 && !is_match {
            return Ok(true);
        }
        let text = String::from_utf8_lossy(line).into_owned();
        for earlier in self.found.iter_mut().rev().take_while(|earlier| earlier.line + context >= number) {
            let after = earlier.after.get_or_insert_default();
            self.bytes += usize::from(!after.is_empty()) + encoded_len(&text);
            after.push(text.clone());
            earlier.key_material |= key_material;
        }
        if is_match && !self.is_full() {
            self.keep(number, text.clone(), key_material);
        }
        self.recent.push_back((text, key_material));
        self.recent.drain(..self.recent.len().saturating_sub(context));
        // Even a match that overflows gets its whole context, since it is counted to the byte.
        let awaits_context = self.found.last().is_some_and(|last| last.line + context > number);
        Ok(!self.is_full() || awaits_context)
    }

    fn is_full(&self) -> bool {
        self.found.len() == self.room.matches || self.bytes > self.room.bytes
    }

    fn keep(&mut self, line: usize, text: String, key_material: bool) {
        let found = Match {
            path: self.path.to_owned(),
            line,
            text,
            before: self.context.map(|_| self.recent.iter().map(|(text, _)| text.clone()).collect()),
            after: self.context.map(|_| Vec::new()),
            key_material: key_material || self.recent.iter().any(|(_, key_material)| *key_material),
        };
        self.bytes += encoded_len(&found);
        self.found.push(found);
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.take(found.bytes(), found.line_number(), true)
    }

    fn context(&mut self, _: &Searcher, other: &SinkContext<'_>) -> io::Result<bool> {
        self.take(other.bytes(), other.line_number(), false)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        Err(io::ErrorKind::InvalidData.into())
    }
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}
