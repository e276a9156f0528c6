//! Gathers the result of a Grep.

use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::enclosing::EnclosingSearch;
use super::file_search::FileSearch;
use super::line_reader::{Chunk, LineReader};
use super::packages::NamedPackages;
use super::selector::Selector;
use super::{AccessPolicy, Enclosing, Fork, Listed, Patterns, Search};
use crate::base::{Refusal, RefusalKind, encoded_len, escaped_len};
use crate::secrets::Masker;

/// A line is held whole and its search cannot be interrupted, so this bounds memory and the wait for a cancel.
const MAX_LINE_BYTES: usize = 64 << 20;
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
    /// If it was asked for. It is boxed because a Grep may keep a million matches that have none.
    #[serde(flatten)]
    pub context: Option<Box<MatchContext>>,
    /// The line, or one of those around it, lies inside a private-key block.
    #[serde(skip)]
    pub(crate) key_material: bool,
    /// What it stands for, in a Grep that lists files or definitions. A provider passes it on like any other.
    #[serde(skip)]
    pub(crate) summary: Option<Box<Summary>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub(crate) enum Summary {
    File(MatchCount),
    Definition(Enclosing),
}

/// One file that a Grep with `files` found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchCount {
    /// Relative to the workspace.
    pub path: String,
    /// How many of its lines match.
    pub count: usize,
}

/// The lines around a match.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchContext {
    /// Those above it.
    pub before: Vec<String>,
    /// Those below it.
    pub after: Vec<String>,
}

impl Match {
    /// `line` only puts it in order.
    fn standing_for(summary: Summary, path: &str, line: usize) -> Self {
        let summary = Some(Box::new(summary));
        Self { path: path.to_owned(), line, text: String::new(), context: None, key_material: false, summary }
    }

    /// The bytes that it takes in a result.
    pub(super) fn encoded_len(&self) -> usize {
        const SYNTAX: usize = r#"{"path":"","line":,"text":""}"#.len();
        match (&self.summary, &self.context) {
            (Some(summary), _) => encoded_len(summary),
            (None, Some(_)) => encoded_len(self),
            // Measuring is several times faster than encoding.
            (None, None) => {
                SYNTAX + escaped_len(&self.path) + self.line.ilog10() as usize + 1 + escaped_len(&self.text)
            }
        }
    }

    /// All of its lines, each with its number.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (usize, &String)> {
        let (before, after): (&[String], &[String]) = match &self.context {
            Some(context) => (&context.before, &context.after),
            None => (&[], &[]),
        };
        (self.line.saturating_sub(before.len())..).zip(before.iter().chain([&self.text]).chain(after))
    }
}

/// Steers a provider's walk and searches the files that it opens. Paths are as for a `PathCollector`.
#[derive(Debug)]
pub struct MatchCollector {
    search: Arc<Search>,
    selector: Selector,
    packages: NamedPackages,
    reader: LineReader,
    access: AccessPolicy,
    room: Size,
    /// In no order between trims. One list takes half the memory of a list for each file and a result made from those.
    matches: Vec<Match>,
    /// Of `matches`, as JSON.
    bytes: usize,
    trim_at: Size,
    /// Once there is no more room, the path after which nothing could be kept.
    last_path: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Size {
    pub matches: usize,
    /// As JSON.
    pub bytes: usize,
}

impl MatchCollector {
    /// A collector with nothing in it yet.
    pub fn new(search: Search, access: AccessPolicy) -> Self {
        Self::empty(Selector::new(&search.files), Arc::new(search), access)
    }

    fn empty(selector: Selector, search: Arc<Search>, access: AccessPolicy) -> Self {
        let longest_line = if access.generated { MAX_LINE_BYTES.min(search.quick_line_bytes) } else { MAX_LINE_BYTES };
        let room = Size {
            matches: search.limit.unwrap_or(usize::MAX),
            bytes: access.meter.room().unwrap_or(MAX_UNBOUNDED_BYTES),
        };
        let reader = LineReader::new(longest_line);
        let packages = NamedPackages::new(&search.files);
        Self {
            search,
            selector,
            packages,
            reader,
            access,
            room,
            matches: Vec::new(),
            bytes: 0,
            trim_at: room,
            last_path: None,
        }
    }

    /// Whether generated text asks, in which case the provider leaves hidden files out.
    pub fn is_generated(&self) -> bool {
        self.access.generated
    }

    /// The files that are asked for.
    pub fn patterns(&self) -> &Patterns {
        &self.search.files
    }

    /// Whether the provider is to leave out `.git` and what Git ignores.
    pub fn obeys_gitignore(&self) -> bool {
        self.search.files.gitignore
    }

    /// Whether the files that match are parsed too, which takes far longer than searching them.
    pub fn parses(&self) -> bool {
        self.search.listed == Listed::Definitions
    }

    /// Whether a pattern that names `node_modules` or `site-packages` wants this path. Generated text lists what git
    /// ignores in those only then.
    pub fn names_packages(&mut self, path: &str, is_directory: bool) -> bool {
        self.packages.wants(path, is_directory)
    }

    /// Whether anything under this directory could be searched. If not, it need not be opened.
    pub fn wants_directory(&mut self, path: &str) -> bool {
        self.selector.wants_directory(path)
    }

    /// Whether [`search`](Self::search) would look at this file. If not, it need not be opened.
    pub fn wants_file(&mut self, path: &str) -> bool {
        self.last_path.as_deref().is_none_or(|last| path <= last) && self.selector.wants_file(path)
    }

    /// Searches a regular file, blocking while it does. On an overflow the walk should stop.
    ///
    /// A file adds nothing if it is binary or fails to read, or if `cancel` fires meanwhile:
    /// look at the token before trusting the result.
    pub fn search(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        if !self.wants_file(path) {
            return Ok(());
        }
        match self.find(path, content, cancel) {
            Ok((mut found, bytes)) => {
                self.matches.append(&mut found);
                self.bytes += bytes;
            }
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                let path = super::quoted(path);
                let message = format!(
                    "{path} has a line that is too long to search. Add it to `exclude`, or shorten the pattern"
                );
                return Err(Refusal::new(RefusalKind::Overflow, message));
            }
            Err(_) => {}
        }
        self.check_growth()
    }

    /// The matches, sorted by path and then by line, or the overflow if there was one.
    pub fn finish(mut self) -> Result<Vec<Match>, Refusal> {
        self.trim();
        self.check_size()?;
        Ok(self.matches)
    }

    /// The matches in one file, and the bytes that they take.
    fn find(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> io::Result<(Vec<Match>, usize)> {
        // The pattern sees only what the agent may, or its matches would spell a masked value out.
        let mut masker = self.access.generated.then(Masker::default);
        let read = |take: &mut dyn FnMut(Chunk<'_>) -> io::Result<ControlFlow<()>>| {
            self.reader.read(content, |chunk| match &mut masker {
                Some(masker) => take(Chunk { lines: &masker.mask(chunk.lines), ..chunk }),
                None => take(chunk),
            })
        };
        let summaries = match self.search.listed {
            Listed::Lines => {
                let mut file = FileSearch::new(&self.search, path, cancel, self.room);
                read(&mut |chunk| file.take(chunk))?;
                return Ok((file.found, file.bytes));
            }
            Listed::Files => {
                let mut count = 0;
                read(&mut |chunk| {
                    count += self.search.matcher.matching_lines(chunk.lines).count();
                    if cancel.is_cancelled() {
                        Err(io::Error::other("cancelled"))
                    } else {
                        Ok(ControlFlow::Continue(()))
                    }
                })?;
                let file = || Match::standing_for(Summary::File(MatchCount { path: path.to_owned(), count }), path, 1);
                Vec::from_iter((count > 0).then(file))
            }
            Listed::Definitions => {
                let mut file = EnclosingSearch::new(&self.search, path, cancel, self.room.bytes);
                read(&mut |chunk| file.take(chunk))?;
                let numbered = (1..).zip(file.found);
                numbered.map(|(number, found)| Match::standing_for(Summary::Definition(found), path, number)).collect()
            }
        };
        let bytes = summaries.iter().map(Match::encoded_len).sum();
        Ok((summaries, bytes))
    }

    fn check_growth(&mut self) -> Result<(), Refusal> {
        if self.matches.len() >= self.trim_at.matches || self.bytes > self.trim_at.bytes {
            self.trim();
        }
        // Under a limit, a file that sorts earlier may yet push out what is too large.
        if self.search.limit.is_some() { Ok(()) } else { self.check_size() }
    }

    /// Sorts the matches, and drops repeats and those past the limit, or past one that overflows already.
    fn trim(&mut self) {
        sort(&mut self.matches);
        self.matches.dedup_by(|next, kept| {
            let is_repeat = next.line == kept.line && next.path == kept.path;
            self.bytes -= if is_repeat { next.encoded_len() } else { 0 };
            is_repeat
        });
        while let Some(without_last) = self.matches.last().map(|last| self.bytes - last.encoded_len())
            && (self.matches.len() > self.room.matches || without_last > self.room.bytes)
        {
            self.matches.pop();
            self.bytes = without_last;
        }
        let is_full = self.matches.len() == self.room.matches || self.bytes > self.room.bytes;
        if is_full && self.search.limit.is_some() {
            self.last_path = self.matches.last().map(|last| last.path.clone());
            // The search goes on, and sorting after every file would be quadratic.
            self.trim_at =
                Size { matches: self.room.matches.saturating_mul(2), bytes: self.room.bytes.saturating_mul(2) };
        }
    }

    fn check_size(&self) -> Result<(), Refusal> {
        let mut meter = self.access.meter;
        meter.charge(self.bytes)?;
        if self.bytes > self.room.bytes {
            let message = "the matches take more than 64 MiB. Narrow the pattern or the files, or set `limit`";
            return Err(Refusal::new(RefusalKind::Overflow, message));
        }
        Ok(())
    }
}

/// By path and then by line. The matches of a file come together, so its path is compared once and not for each.
fn sort(matches: &mut [Match]) {
    let mut paths: Vec<_> = matches.chunk_by(|one, next| one.path == next.path).map(|file| &file[0].path).collect();
    paths.sort_unstable();
    let ranks: foldhash::HashMap<String, usize> = paths.into_iter().cloned().zip(0..).collect();
    matches.sort_by_cached_key(|found| (ranks[&found.path], found.line));
}

#[doc(hidden)]
impl Fork for MatchCollector {
    fn fork(&self) -> Self {
        let empty = Self::empty(self.selector.clone(), self.search.clone(), self.access.clone());
        Self { last_path: self.last_path.clone(), ..empty }
    }

    fn join(&mut self, fork: &mut Self) -> Result<(), Refusal> {
        if !fork.matches.is_empty() {
            self.matches.append(&mut fork.matches);
            self.bytes += std::mem::take(&mut fork.bytes);
            self.check_growth()?;
        }
        fork.last_path.clone_from(&self.last_path);
        Ok(())
    }
}
