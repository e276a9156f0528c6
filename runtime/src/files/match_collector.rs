//! Gathers the result of a Grep.

use std::collections::BTreeMap;
use std::io::{self, Read};

use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::selector::Selector;
use super::{AccessPolicy, LINE_HEAD, Search};
use crate::base::{Meter, Refusal};
use crate::secrets::KeyBlocks;

/// A line is held whole and its search cannot be interrupted, so this bounds memory and the wait for a cancel.
const MAX_LINE_BYTES: usize = 1 << 20;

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
    /// The line lies inside a private-key block.
    #[serde(skip)]
    pub(crate) key_material: bool,
}

/// Steers a provider's walk and searches the files that it opens. Paths are as for a `PathCollector`.
#[derive(Debug)]
pub struct MatchCollector {
    search: Search,
    selector: Selector,
    searcher: Searcher,
    access: AccessPolicy,
    by_path: BTreeMap<String, Vec<Match>>,
}

impl MatchCollector {
    /// A collector with nothing in it yet.
    pub fn new(search: Search, access: AccessPolicy) -> Self {
        let longest_line = if access.generated { MAX_LINE_BYTES.min(search.quick_line_bytes) } else { MAX_LINE_BYTES };
        let searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(longest_line))
            // Key blocks are followed through the lines that do not match, too.
            .passthru(true)
            .build();
        Self { selector: Selector::new(&search.files), search, searcher, access, by_path: BTreeMap::new() }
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
        self.selector.wants_file(path)
    }

    /// Searches a regular file, blocking while it does. On an overflow the walk should stop.
    ///
    /// A file adds nothing if it is binary, has a line that is too long or fails to read, or if `cancel` fires meanwhile:
    /// look at the token before trusting the result.
    pub fn search(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        if !self.wants_file(path) || self.by_path.contains_key(path) {
            return Ok(());
        }
        let mut file =
            FileSink { path, cancel, meter: self.access.meter, keys: KeyBlocks::default(), found: Vec::new() };
        if self.searcher.search_reader(&self.search.matcher, content, &mut file).is_ok() {
            self.access.meter = file.meter;
            if !file.found.is_empty() {
                self.by_path.insert(path.to_owned(), file.found);
            }
        }
        self.access.meter.charge(0)
    }

    /// The matches, sorted by path and then by line, or the overflow if there was one.
    pub fn finish(mut self) -> Result<Vec<Match>, Refusal> {
        self.access.meter.charge(0)?;
        Ok(self.by_path.into_values().flatten().collect())
    }
}

/// Takes the lines of one file. An error discards the file, and a full meter only stops the search.
struct FileSink<'a> {
    path: &'a str,
    cancel: &'a CancellationToken,
    meter: Meter,
    keys: KeyBlocks,
    found: Vec<Match>,
}

impl FileSink<'_> {
    /// Tells whether the line is key material.
    fn follow(&mut self, line: &[u8]) -> io::Result<bool> {
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        Ok(self.keys.is_key_material(&line[..line.len().min(LINE_HEAD)]))
    }

    fn keep(&mut self, line: usize, text: &str, key_material: bool) -> Result<(), Refusal> {
        let digits = line.checked_ilog10().unwrap_or(0) as usize + 1;
        self.meter.charge(r#"{"path":"","line":,"text":""}"#.len() + digits)?;
        self.meter.charge_text(self.path)?;
        self.meter.charge_text(text)?;
        self.found.push(Match { path: self.path.to_owned(), line, text: text.to_owned(), key_material });
        Ok(())
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let line = without_ending(found.bytes());
        let key_material = self.follow(line)?;
        let number = found.line_number().unwrap_or_default() as usize;
        Ok(self.keep(number, &String::from_utf8_lossy(line), key_material).is_ok())
    }

    fn context(&mut self, _: &Searcher, other: &SinkContext<'_>) -> io::Result<bool> {
        self.follow(without_ending(other.bytes())).map(|_| true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        Err(io::ErrorKind::InvalidData.into())
    }
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}
