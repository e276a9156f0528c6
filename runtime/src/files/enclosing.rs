//! Finds the definitions around the matches of a Grep in one file.

use std::io;
use std::ops::ControlFlow;

use memchr::memchr_iter;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::line_reader::Chunk;
use super::{Definition, LineSpan, Search, definitions, key_lines};
use crate::base::encoded_len;
use crate::secrets::KeyBlocks;

/// A match in the head of a large class would otherwise take all of a request's bytes.
const MAX_WHOLE_LINES: usize = 200;
/// How many lines come before and after a match in such a definition.
const PART_CONTEXT: usize = 15;

/// The definition around one or more matches of a Grep.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Enclosing {
    /// Relative to the workspace.
    pub path: String,
    /// As in an outline. `None` is for matching lines that stand in no definition.
    pub name: Option<String>,
    /// The lines that `text` holds.
    pub lines: LineSpan,
    /// All the lines of a definition that is too long, and of which `text` is only the part around the matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<LineSpan>,
    /// With the endings of its lines. Bytes that are not UTF-8 become U+FFFD.
    pub text: String,
    /// The first line of its name or its text that lies inside a private-key block.
    #[serde(skip)]
    pub(crate) key_material: Option<usize>,
}

/// Holds a file's text until its end, since a definition is known only from the whole.
pub(super) struct EnclosingSearch<'a> {
    search: &'a Search,
    path: &'a str,
    cancel: &'a CancellationToken,
    /// The bytes that the result may take. The search stops once it has passed them.
    room: usize,
    held: Vec<u8>,
    /// The offset in `held` of each line that matches.
    matching: Vec<usize>,
    /// A file that is too large for definitions is taken in parts. This many lines came before the one that is held.
    lines_before: usize,
    keys: KeyBlocks,
    pub found: Vec<Enclosing>,
    bytes: usize,
}

/// Lines to show, and the definition that they are of.
struct Part<'a> {
    lines: LineSpan,
    definition: Option<&'a Definition>,
}

impl<'a> EnclosingSearch<'a> {
    pub fn new(search: &'a Search, path: &'a str, cancel: &'a CancellationToken, room: usize) -> Self {
        let (held, matching, keys, found) = Default::default();
        Self { search, path, cancel, room, held, matching, lines_before: 0, keys, found, bytes: 0 }
    }

    pub fn take(&mut self, Chunk { lines, is_last }: Chunk<'_>) -> io::Result<ControlFlow<()>> {
        let offset = self.held.len();
        self.matching.extend(self.search.matcher.matching_lines(lines).map(|start| offset + start));
        if is_last && self.matching.is_empty() {
            return Ok(ControlFlow::Break(()));
        }
        self.held.extend_from_slice(lines);
        if is_last || self.held.len() > definitions::MAX_BYTES {
            self.take_held();
        }
        if self.cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        Ok(if self.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn is_full(&self) -> bool {
        self.bytes > self.room || Some(self.found.len()) == self.search.limit
    }

    fn take_held(&mut self) {
        let held = std::mem::take(&mut self.held);
        let in_keys = key_lines(&held, &mut self.keys);
        let mut starts: Vec<_> = std::iter::once(0).chain(memchr_iter(b'\n', &held).map(|end| end + 1)).collect();
        starts.extend((starts.last() != Some(&held.len())).then_some(held.len()));
        let line_count = starts.len() - 1;

        let matching = self.matching.drain(..).map(|offset| starts.partition_point(|start| *start <= offset));
        let matching: Vec<_> = matching.collect();
        let is_whole = self.lines_before == 0 && held.len() <= definitions::MAX_BYTES;
        let definitions = match is_whole {
            true => definitions::find_around(self.path, &String::from_utf8_lossy(&held), &matching, self.cancel),
            false => Vec::new(),
        };
        for Part { lines, definition } in parts(matching.into_iter(), &definitions, self.search.context, line_count) {
            if self.is_full() {
                break;
            }
            let in_text = in_keys.get(in_keys.partition_point(|line| *line < lines.first));
            let in_name = definition.map(|it| it.name_line).filter(|line| in_keys.binary_search(line).is_ok());
            let key_material = in_text.copied().filter(|line| *line <= lines.last).or(in_name);
            let enclosing = Enclosing {
                path: self.path.to_owned(),
                name: definition.map(|definition| definition.name.clone()),
                lines: LineSpan { first: self.lines_before + lines.first, last: self.lines_before + lines.last },
                whole: definition.map(|definition| definition.lines).filter(|it| it.count() > MAX_WHOLE_LINES),
                text: String::from_utf8_lossy(&held[starts[lines.first - 1]..starts[lines.last]]).into_owned(),
                key_material: key_material.map(|line| self.lines_before + line),
            };
            self.bytes += encoded_len(&enclosing);
            self.found.push(enclosing);
        }
        self.lines_before += line_count;
    }
}

/// What to show for these matching lines, in order. A definition is left out if one around it is shown whole.
fn parts<'a>(
    matching: impl Iterator<Item = usize>,
    definitions: &'a [Definition],
    context: Option<usize>,
    line_count: usize,
) -> Vec<Part<'a>> {
    let mut parts = Vec::<Part<'_>>::new();
    let (mut ahead, mut open) = (definitions.iter().peekable(), Vec::new());
    for line in matching {
        open.extend(std::iter::from_fn(|| ahead.next_if(|next| next.lines.first <= line)));
        while open.pop_if(|definition| definition.lines.last < line).is_some() {}
        let definition = open.last().copied();
        let around = |context: usize, within: LineSpan| LineSpan {
            first: line.saturating_sub(context).max(within.first),
            last: (line + context).min(within.last),
        };
        let mut lines = match definition.map(|definition| definition.lines) {
            Some(whole) if whole.count() <= MAX_WHOLE_LINES => whole,
            Some(whole) => around(context.unwrap_or(PART_CONTEXT), whole),
            None => around(context.unwrap_or(0), LineSpan { first: 1, last: line_count }),
        };
        lines.last = lines.last.min(line_count);
        match parts.last_mut() {
            Some(last) if last.lines.first <= lines.first && lines.last <= last.lines.last => {}
            Some(last) if last.definition == definition && lines.first <= last.lines.last + 1 => {
                last.lines.last = lines.last;
            }
            _ => {
                let is_inside =
                    |inner: &mut Part<'_>| inner.lines.first >= lines.first && inner.lines.last <= lines.last;
                while parts.pop_if(is_inside).is_some() {}
                parts.push(Part { lines, definition });
            }
        }
    }
    parts
}
