//! Says where a hunk is without a line number: what encloses it, and which of its twins it is.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::diff::{DiffLine, Hunk};
use crate::base::digest;

/// A changed line with its context. The limit keeps the search for twins linear.
const TWIN_LINES: usize = 7;

/// The place of each of these hunks, which are in order, in the file that had these lines.
pub(super) fn places<'a>(hunks: &[Hunk<'a>], lines: &[&'a [u8]]) -> Vec<String> {
    let opening = |hunk: &Hunk<'_>| &lines[hunk.before.start..][..hunk.before.len().min(TWIN_LINES)];
    let mut starts: HashMap<_, Vec<usize>> = hunks.iter().map(|hunk| (opening(hunk), Vec::new())).collect();
    let lengths: BTreeSet<_> = starts.keys().map(|opening| opening.len()).filter(|length| *length > 0).collect();
    for (start, window) in lengths.into_iter().flat_map(|length| lines.windows(length).enumerate()) {
        if let Some(starts) = starts.get_mut(window) {
            starts.push(start);
        }
    }

    let (mut blocks, mut passed) = (OpenBlocks::default(), 0);
    let mut places = Vec::new();
    for hunk in hunks {
        let lead = hunk.lines.iter().take_while(|(role, _)| *role == DiffLine::Context).count();
        let first_change = hunk.before.start + lead;
        lines[passed..first_change].iter().for_each(|line| blocks.pass(line));
        passed = first_change;

        let mut changed = hunk.lines[lead..].iter().take_while(|(role, _)| *role != DiffLine::Context);
        let enclosing = blocks.digest_around(changed.find_map(|(_, line)| depth(line)).unwrap_or(usize::MAX));
        let twins = &starts[opening(hunk)];
        let earlier = twins.partition_point(|start| *start < hunk.before.start);
        places.push(format!("{enclosing} {earlier}/{}", twins.len()));
    }
    places
}

/// How deeply a line is nested. A `[section]` encloses even what is not indented.
///
/// A blank line, a comment and a line that starts with a brace or a closing bracket name no block, and have no depth.
fn depth(line: &[u8]) -> Option<usize> {
    let text = line.trim_ascii_start();
    match text.first()? {
        b'{' | b'}' | b')' | b']' | b'#' | b'/' | b'*' => None,
        b'[' if text.len() == line.len() => Some(0),
        _ => Some(1 + line.len() - text.len()),
    }
}

/// The lines whose blocks have not ended yet, the outermost first.
#[derive(Default)]
struct OpenBlocks<'a> {
    /// Each with its depth.
    lines: Vec<(usize, &'a [u8])>,
    /// The digest of each line together with those outside it, as far as a hunk has needed them.
    digests: Vec<String>,
}

impl<'a> OpenBlocks<'a> {
    fn pass(&mut self, line: &'a [u8]) {
        let Some(depth) = depth(line) else { return };
        let still_open = self.count_around(depth);
        self.lines.truncate(still_open);
        self.digests.truncate(still_open);
        self.lines.push((depth, line));
    }

    fn count_around(&self, depth: usize) -> usize {
        self.lines.partition_point(|(outer, _)| *outer < depth)
    }

    fn digest_around(&mut self, depth: usize) -> &str {
        let count = self.count_around(depth);
        for (_, line) in self.lines[..count].iter().skip(self.digests.len()) {
            let outer = self.digests.last().map_or("", String::as_str);
            self.digests.push(digest([outer.as_bytes(), line]));
        }
        self.digests[..count].last().map_or("", String::as_str)
    }
}
