//! Cuts what `git log` and git's diffs print into commits and files, as it arrives.

use memchr::memmem;
use xmd_runtime::base::{Refusal, RefusalKind};
use xmd_runtime::files::{Commit, FileDiff};

/// No line of a diff starts with a zero byte, and no message holds one.
pub(super) const COMMIT_FORMAT: &str = "--format=%x00%H%x00%aI%x00%s%x00%b%x00";
const ZEROS_IN_COMMIT: usize = 5;
const FILE_START: &[u8] = b"diff --git ";
/// Git is told to take a large file for binary, but its attributes can overrule that.
const MAX_ITEM_BYTES: usize = 128 << 20;

pub(super) enum Item {
    Commit(Commit),
    File(FileDiff),
}

#[derive(Default)]
pub(super) struct Output {
    bytes: Vec<u8>,
    /// Where the next item starts.
    start: usize,
    /// How much of that item is known not to hold its end, so that a long one is searched only once.
    searched: usize,
}

impl Output {
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), Refusal> {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend_from_slice(chunk);
        if self.bytes.len() > MAX_ITEM_BYTES {
            let message = "a file that has changed is too large to compare. Keep to other files with `path`";
            return Err(Refusal::new(RefusalKind::Overflow, message));
        }
        Ok(())
    }

    /// The next item that is whole. `is_over` says that git has printed all.
    pub fn next(&mut self, is_over: bool) -> Option<Item> {
        loop {
            let rest = &self.bytes[self.start..];
            let (length, item) = if rest.starts_with(b"\0") {
                let length = memchr::memchr_iter(0, rest).nth(ZEROS_IN_COMMIT - 1)? + 1;
                (length, commit(&rest[..length]).map(Item::Commit))
            } else if rest.starts_with(FILE_START) {
                let Some(length) = end_of_file(rest, self.searched).or(is_over.then_some(rest.len())) else {
                    self.searched = rest.len() - FILE_START.len();
                    return None;
                };
                (length, FileDiff::parse(&rest[..length]).map(Item::File))
            } else {
                let length = memchr::memchr(b'\n', rest)? + 1;
                (length, named_file(&rest[..length - 1]).map(Item::File))
            };
            self.start += length;
            self.searched = 0;
            if item.is_some() {
                return item;
            }
        }
    }
}

/// Where the next file or commit starts.
fn end_of_file(bytes: &[u8], from: usize) -> Option<usize> {
    let next_file = memmem::find(&bytes[from..], b"\ndiff --git ").map(|newline| from + newline);
    let next_commit =
        memmem::find(&bytes[from..next_file.unwrap_or(bytes.len())], b"\n\0").map(|newline| from + newline);
    next_commit.or(next_file).map(|newline| newline + 1)
}

fn commit(bytes: &[u8]) -> Option<Commit> {
    let mut fields = bytes.split(|byte| *byte == 0).skip(1).map(|field| String::from_utf8_lossy(field).into_owned());
    Some(Commit::new(fields.next()?, fields.next()?, fields.next()?, fields.next()?))
}

/// Reads a line of `--name-status`: a letter, and one name or two.
fn named_file(line: &[u8]) -> Option<FileDiff> {
    let line = String::from_utf8_lossy(line);
    let mut names = line.split('\t').skip(1).map(FileDiff::unquoted);
    let old = names.next()?;
    Some(FileDiff::named(old.clone(), names.next().unwrap_or(old)))
}
