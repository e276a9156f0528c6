//! The changed lines of one file, with their numbers and their context.

use std::cell::OnceCell;
use std::ops::Range;

use xmd_actors::files::FileChange;
use xmd_actors::front_end::{DiffHunk, DiffLine};
use xmd_actors::questions::Part;

use super::marks::{self, Marks};
use super::syntax::Code;
use crate::base::words::one_line;

const LONGEST_DEFINITION: usize = 200;
/// The removed lines, and the added ones, whose words are compared when one of them is first drawn.
const LINES_COMPARED_TOGETHER: usize = 32;

/// All that does not depend on the window, so that a resize compares nothing again.
pub struct Diff {
    pub hunks: Vec<Hunk>,
    pub added: usize,
    pub removed: usize,
    /// Whether every line ends in CRLF, which is then not spelled out on each.
    pub is_crlf: bool,
    /// The file as it will be.
    pub code: Option<Code>,
}

pub struct Hunk {
    /// The nearest line above that looks like the start of a definition, unless the hunk begins with one.
    pub within: String,
    pub lines: Vec<NumberedLine>,
    /// Each run of removed lines, with the added ones that follow it.
    pub replacements: Vec<[Range<usize>; 2]>,
}

pub struct NumberedLine {
    pub role: DiffLine,
    pub old: usize,
    pub new: usize,
    pub text: String,
    pub has_ending: bool,
    marks: OnceCell<Marks>,
}

impl Diff {
    /// `None` for binary data.
    pub fn of(change: &FileChange) -> Option<Self> {
        let hunks = change.hunks(Part::CONTEXT_LINES)?;
        let lines = || hunks.iter().flat_map(|hunk| &hunk.lines);
        let count = |wanted| lines().filter(|(role, _)| *role == wanted).count();
        let (added, removed) = (count(DiffLine::Added), count(DiffLine::Removed));
        let ended = || lines().filter(|(_, text)| text.ends_with('\n'));
        let is_crlf = ended().next().is_some() && ended().all(|(_, text)| text.ends_with("\r\n"));

        let before = change.before.as_ref().and_then(|version| str::from_utf8(&version.content).ok());
        let (mut above, mut within) = (before.unwrap_or_default().lines().enumerate().peekable(), "");
        let hunk = |hunk: DiffHunk| {
            while let Some((_, line)) = above.next_if(|(index, _)| *index < hunk.before.start) {
                if starts_definition(line) {
                    within = line;
                }
            }
            let first = hunk.lines.iter().map(|(_, text)| text).find(|text| !text.trim().is_empty());
            let within = if first.is_some_and(|first| starts_definition(first)) { "" } else { within };
            let within = one_line(&within[..within.floor_char_boundary(LONGEST_DEFINITION)]);
            let lines = numbered(hunk, if is_crlf { "\r\n" } else { "\n" });
            Hunk { within, replacements: replacements(&lines), lines }
        };
        let code =
            change.after.as_ref().map(|it| Code { name: change.path.as_str().into(), content: it.content.clone() });
        Some(Self { hunks: hunks.into_iter().map(hunk).collect(), added, removed, is_crlf, code })
    }
}

impl Hunk {
    /// The changed words of the line with this index.
    pub fn marks(&self, index: usize) -> &[Range<usize>] {
        let replacement = self.replacements.get(self.replacements.partition_point(|[_, added]| added.end <= index));
        if self.lines[index].marks.get().is_none()
            && let Some(sides) = replacement
            && let Some(own) = sides.iter().find(|side| side.contains(&index))
        {
            let above = (index - own.start) / LINES_COMPARED_TOGETHER * LINES_COMPARED_TOGETHER;
            let lines = |side: &Range<usize>| self.lines[side.clone()].iter().skip(above).take(LINES_COMPARED_TOGETHER);
            let [removed, added] = sides.each_ref().map(|side| lines(side).map(|it| &*it.text).collect::<Vec<_>>());
            for (line, marks) in sides.iter().flat_map(lines).zip(marks::changed(&removed, &added)) {
                line.marks.get_or_init(|| marks);
            }
        }
        self.lines[index].marks.get().map_or(&[], Vec::as_slice)
    }
}

/// The guess that git makes for a hunk's header.
fn starts_definition(line: &str) -> bool {
    line.starts_with(|first: char| first.is_alphabetic() || matches!(first, '_' | '$'))
}

fn numbered(hunk: DiffHunk, ending: &str) -> Vec<NumberedLine> {
    let (mut old, mut new) = (hunk.before.start + 1, hunk.after.start + 1);
    let mut lines = Vec::new();
    for (role, mut text) in hunk.lines {
        let has_ending = text.ends_with(ending);
        text.truncate(text.len() - if has_ending { ending.len() } else { 0 });
        lines.push(NumberedLine { role, old, new, text, has_ending, marks: OnceCell::new() });
        old += usize::from(role != DiffLine::Added);
        new += usize::from(role != DiffLine::Removed);
    }
    lines
}

fn replacements(lines: &[NumberedLine]) -> Vec<[Range<usize>; 2]> {
    let (mut replacements, mut start) = (Vec::new(), 0);
    for run in lines.split(|line| line.role == DiffLine::Context) {
        let first_added = start + run.partition_point(|line| line.role == DiffLine::Removed);
        replacements.extend((!run.is_empty()).then_some([start..first_added, first_added..start + run.len()]));
        start += run.len() + 1;
    }
    replacements
}
