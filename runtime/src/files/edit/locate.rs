//! Finds the one place in a file where a hunk belongs, or says why there is none.

use foldhash::HashMap;

use super::conflict::{Conflict, listed};
use super::header::second_file;
use super::hunks::{Hunk, Line, Patch, Role};
use super::line_index::{LineIndex, TooCostly};
use super::near_miss::{self, Extent};
use super::numbering::Numbering;
use super::scope;
use crate::base::abridged;
use crate::files::encoding::without_bom;

const IN_ORDER: &str = "put the hunks in the order of the file, and join those that overlap";

pub(super) struct Locator<'a> {
    patch: &'a Patch,
    file: LineIndex<'a>,
    /// The index of the line that each scope names.
    scopes: HashMap<&'a [u8], usize>,
    numbering: Numbering<'a>,
}

/// A hunk that is being looked for.
struct Sought<'a> {
    hunk: &'a Hunk,
    /// Its kept and removed lines.
    lines: Vec<&'a [u8]>,
    /// The index of the first line after the previous hunk.
    after_previous: usize,
    /// The scope that it stands under, and the index of that line.
    scope: Option<(&'a str, usize)>,
}

impl Sought<'_> {
    /// Its changes lie no higher than its scope, though its context may.
    fn earliest_start(&self) -> usize {
        let context = || self.hunk.lines.iter().take_while(|line| line.role == Role::Context).count();
        self.after_previous.max(self.scope.map_or(0, |(_, line)| line.saturating_sub(context())))
    }

    /// Why it cannot stand at `start`, which is before its earliest.
    fn too_early(&self, start: usize) -> Conflict {
        match self.scope.filter(|_| start >= self.after_previous) {
            Some((scope, line)) => Conflict::new(
                format!("matches at line {}, which is above `{}` at line {}", start + 1, abridged(scope), line + 1),
                "copy the lines again from below that one, or remove the text after `@@` if the hunk belongs above it",
            ),
            None => {
                Conflict::new(format!("matches at line {}, before the end of the previous hunk", start + 1), IN_ORDER)
            }
        }
    }
}

impl<'a> Locator<'a> {
    /// A diff of a file with a byte order mark has that mark in its first line, so lines are compared without it.
    pub fn new(patch: &'a Patch, lines: impl Iterator<Item = &'a [u8]>, numbering: Numbering<'a>) -> Self {
        let lines: Vec<_> = lines.map(without_bom).collect();
        let sought = patch.hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| bytes_of(patch, line));
        let scopes = patch.hunks.iter().flat_map(|hunk| patch.scopes(hunk)).map(str::as_bytes);
        let scopes = scope::find(scopes.collect(), &lines);
        Self { patch, file: LineIndex::new(lines, sought.collect()), scopes, numbering }
    }

    /// The index of the line at which the hunk starts. That is at `after_previous` or later.
    pub fn locate(&self, hunk: &'a Hunk, after_previous: usize) -> Result<usize, Conflict> {
        let scopes = self.patch.scopes(hunk).filter_map(|scope| Some((scope, *self.scopes.get(scope.as_bytes())?)));
        let sought = Sought {
            hunk,
            lines: hunk.old_lines().map(|line| bytes_of(self.patch, line)).collect(),
            after_previous,
            scope: scopes.max_by_key(|(_, line)| *line),
        };
        if sought.lines.is_empty() { self.insertion_point(&sought) } else { self.find(&sought) }
    }

    fn find(&self, sought: &Sought<'_>) -> Result<usize, Conflict> {
        let (hunk, from) = (sought.hunk, sought.earliest_start());
        let is_at = |start: &usize| self.file.is_at(&sought.lines, *start);
        let own_place = hunk.header_line.and_then(|line| line.checked_sub(1)).filter(is_at);
        if let Some(start) = own_place.filter(|start| *start < from) {
            return Err(sought.too_early(start));
        }
        if hunk.ends_the_file() {
            let last = self.file.lines.len().checked_sub(sought.lines.len()).filter(|start| *start >= from);
            return match (last.filter(is_at), own_place) {
                (Some(last), Some(own)) if last != own && self.holds(own) => Err(not_at_the_end()),
                (Some(last), _) => Ok(last),
                (None, _) => Err(self.explain_miss(sought)),
            };
        }
        if let Some(start) = own_place.filter(|_| self.numbering.is_unchanged()) {
            return Ok(start);
        }
        match (self.file.matches(&sought.lines, from).as_deref(), own_place) {
            (Ok([only]), _) => Ok(*only),
            (Ok([]), _) => Err(self.explain_miss(sought)),
            (_, Some(start)) if self.holds(start) => Ok(start),
            (Ok(several), _) => {
                let lines: Vec<_> = several.iter().map(|start| start + 1).collect();
                let next_step = match self.numbering.is_unchanged() {
                    true => "add lines of context until it is unique, or give its line, as in `@@ -12 @@`",
                    false => "add lines of context until it is unique. An earlier step has changed the file",
                };
                Err(Conflict::new(format!("matches in several places, at lines {}", listed(&lines)), next_step))
            }
            (Err(TooCostly), _) => Err(Conflict::new(
                "has only lines that the file repeats too often to search",
                "give each hunk its line, as in `@@ -12 @@`",
            )),
        }
    }

    /// Whether the line with this index has the number that it had before any earlier step.
    fn holds(&self, index: usize) -> bool {
        self.numbering.holds_up_to(index + 1, &self.file.lines)
    }

    fn insertion_point(&self, sought: &Sought<'_>) -> Result<usize, Conflict> {
        let next_step = "add a line of context, or give the line to insert after, as in `@@ -12,0 @@`";
        let last = self.file.lines.len();
        match sought.hunk.header_line {
            None if last == 0 => Ok(0),
            None => Err(Conflict::new("only adds lines, and does not say where", next_step)),
            Some(line) if !self.numbering.holds_up_to(line, &self.file.lines) => Err(Conflict::new(
                "is placed by its line number alone, but an earlier step has moved the file's lines",
                "add the line that it follows as context, after a space",
            )),
            Some(line) if line > last => {
                Err(Conflict::new(format!("goes after line {line}, but the file has {last}"), next_step))
            }
            Some(line) if line < sought.after_previous => Err(Conflict::new("goes before the previous hunk", IN_ORDER)),
            Some(line) if line < sought.earliest_start() => Err(sought.too_early(line)),
            Some(line) if line < last && sought.hunk.ends_the_file() => Err(not_at_the_end()),
            Some(line) => Ok(line),
        }
    }

    fn explain_miss(&self, sought: &Sought<'_>) -> Conflict {
        let (hunk, wanted, from) = (sought.hunk, &sought.lines, sought.earliest_start());
        if hunk.ends_the_file() && self.file.has(wanted, from) {
            return not_at_the_end();
        }
        if let Ok([start, ..]) = self.file.matches(wanted, 0).as_deref() {
            return sought.too_early(*start);
        }
        let starts = from..self.file.lines.len();
        let longest = starts.map_while(|start| self.file.matching_lines(wanted, start).ok()).max();
        let Some(missing) = hunk.old_lines().nth(longest.unwrap_or(0)) else { return not_at_the_end() };
        let (text, place) =
            (self.patch.content(missing), if longest > Some(0) { " after the lines above it" } else { "" });
        let cause = format!("does not match: `{}` was not found{place}", abridged(text));

        let conflict = if let Some(start) = self.near_match(wanted, from) {
            let found = self.file.lines[start..start + wanted.len()].join(&b'\n');
            near_miss::explain(
                &cause,
                &String::from_utf8_lossy(&wanted.join(&b'\n')),
                &found,
                start + 1,
                Extent::WholeLines,
            )
        } else if self.is_made_already(hunk, from) {
            let cause = format!("{cause}. Its new lines are there already");
            Conflict::new(cause, "if the edit was made before, leave it out")
        } else if self.starts_a_file(hunk, missing) {
            Conflict { cause: format!("{cause}. It looks like the header of a second file"), ..second_file() }
        } else {
            let next_step = "read that part of the file again, and copy whole lines with none left out";
            near_miss::masked(&cause, text).unwrap_or_else(|| Conflict::new(cause, next_step))
        };
        conflict.at(missing.fence_line)
    }

    fn near_match(&self, wanted: &[&[u8]], from: usize) -> Option<usize> {
        let [lines, wanted] = [&self.file.lines[..], wanted]
            .map(|lines| lines.iter().map(|line| near_miss::simplified(line)).collect::<Vec<_>>());
        let [lines, wanted] = [&lines, &wanted].map(|lines| lines.iter().map(Vec::as_slice).collect::<Vec<_>>());
        LineIndex::new(lines, wanted.clone()).matches(&wanted, from).ok()?.first().copied()
    }

    fn is_made_already(&self, hunk: &Hunk, from: usize) -> bool {
        let new_lines = hunk.lines.iter().filter(|line| line.role != Role::Removed);
        let new_lines: Vec<_> = new_lines.map(|line| bytes_of(self.patch, line)).collect();
        hunk.lines.iter().any(|line| line.role == Role::Added) && self.file.has(&new_lines, from)
    }

    /// `--- name` and `+++ name` read as a removed and an added line.
    fn starts_a_file(&self, hunk: &Hunk, line: &Line) -> bool {
        let is = |line: &Line, role, start| line.role == role && self.patch.content(line).starts_with(start);
        let next = hunk.lines.iter().find(|next| next.fence_line > line.fence_line);
        is(line, Role::Removed, "-- ") && next.is_some_and(|next| is(next, Role::Added, "++ "))
    }
}

fn bytes_of<'a>(patch: &'a Patch, line: &Line) -> &'a [u8] {
    without_bom(patch.content(line).as_bytes())
}

fn not_at_the_end() -> Conflict {
    Conflict::new(
        "has a line with no newline, but is not at the end of the file",
        "remove `\\ No newline at end of file`",
    )
}
