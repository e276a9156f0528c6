//! Digests of a file and of a change to it, which are the same in every checkout, whatever git makes of line endings.

use std::borrow::Cow;

use super::diff::{Comparison, DiffLine};
use super::hunk_place::places;
use super::{FileChange, FileKind, FileVersion};
use crate::base::digest;

/// As many as a review shows.
const CONTEXT_LINES: usize = 3;

impl FileVersion {
    pub(crate) fn digest(&self) -> String {
        digest([kind(self).as_bytes(), &with_lf(&self.content)])
    }
}

impl FileChange {
    /// It leaves out line numbers, which any change further up would shift, and has the place of each hunk instead.
    pub(crate) fn digest(&self) -> String {
        let (before, after) = (self.before.as_ref(), self.after.as_ref());
        let mut kinds = [before, after].map(|version| version.map_or("absent", kind));
        if kinds[0] == kinds[1] {
            kinds = [""; 2];
        }
        let header = [self.moved_from.as_ref().unwrap_or(&self.path), &self.path, kinds[0], kinds[1]];

        let [before, after] = [before, after].map(|version| version.map_or(Cow::default(), |it| with_lf(&it.content)));
        let comparison = Comparison::of(&before, &after);
        let hunks: Vec<_> = comparison.hunks(CONTEXT_LINES).collect();
        let places = places(&hunks, &comparison.before);
        let hunks = hunks.into_iter().zip(&places).flat_map(|(hunk, place)| {
            let lines = hunk.lines.into_iter().flat_map(|(role, line)| [mark(role).as_bytes(), line]);
            ["@@".as_bytes(), place.as_bytes()].into_iter().chain(lines)
        });
        digest(header.map(str::as_bytes).into_iter().chain(hunks))
    }
}

fn kind(version: &FileVersion) -> &'static str {
    match version.kind {
        FileKind::Regular => "regular",
        FileKind::Executable => "executable",
        FileKind::Link => "link",
    }
}

fn mark(role: DiffLine) -> &'static str {
    match role {
        DiffLine::Context => " ",
        DiffLine::Removed => "-",
        DiffLine::Added => "+",
    }
}

/// Git converts no file that has a NUL.
fn with_lf(content: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', content).is_none() || memchr::memchr(0, content).is_some() {
        return content.into();
    }
    let mut converted = Vec::with_capacity(content.len());
    let mut start = 0;
    for carriage_return in memchr::memmem::find_iter(content, b"\r\n") {
        converted.extend_from_slice(&content[start..carriage_return]);
        start = carriage_return + 1;
    }
    converted.extend_from_slice(&content[start..]);
    converted.into()
}
