//! Finds the one place in a file where a hunk belongs, or says why there is none.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use super::hunks::{Hunk, Patch, Role};
use super::{Conflict, MAX_LISTED, listed};
use crate::base::abridged;
use crate::files::encoding::BOM;

/// Hunks made only of lines that the file is full of would take quadratic time, so the lines compared are counted.
const SPARE_COMPARISONS: usize = 20_000_000;
const COMPARISONS_PER_LINE: usize = 32;

/// A file's lines, without their endings.
pub(super) struct Locator<'a> {
    lines: Vec<&'a [u8]>,
    /// The lines that may be searched for.
    sought: Vec<&'a [u8]>,
    /// Where each of those occurs. Hunks that are where their headers say never need it.
    index: OnceCell<HashMap<&'a [u8], Vec<usize>>>,
    comparisons_left: Cell<usize>,
}

struct TooCostly;

impl<'a> Locator<'a> {
    pub fn new(lines: impl Iterator<Item = &'a [u8]>, sought: impl Iterator<Item = &'a [u8]>) -> Self {
        let lines: Vec<_> = lines.map(without_bom).collect();
        let comparisons_left = Cell::new(SPARE_COMPARISONS + COMPARISONS_PER_LINE * lines.len());
        Self { lines, sought: sought.map(without_bom).collect(), index: OnceCell::new(), comparisons_left }
    }

    /// The index of the line at which the hunk starts. That is at `from` or later.
    pub fn locate(&self, patch: &Patch, hunk: &Hunk, from: usize) -> Result<usize, Conflict> {
        let wanted: Vec<_> = hunk.old_lines().map(|line| without_bom(patch.content(line).as_bytes())).collect();
        if wanted.is_empty() {
            return self.insertion_point(hunk, from);
        }
        let is_at =
            |start: &usize| *start >= from && self.lines.get(*start..).is_some_and(|rest| rest.starts_with(&wanted));
        if hunk.ends_the_file() {
            let last = self.lines.len().checked_sub(wanted.len()).filter(is_at);
            return last.ok_or_else(|| self.explain_miss(patch, hunk, &wanted, from));
        }
        if let Some(start) = hunk.header_line.and_then(|line| line.checked_sub(1)).filter(is_at) {
            return Ok(start);
        }
        match self.matches(&wanted, from).as_deref() {
            Ok([only]) => Ok(*only),
            Ok([]) => Err(self.explain_miss(patch, hunk, &wanted, from)),
            Ok(several) => {
                let lines: Vec<_> = several.iter().map(|start| start + 1).collect();
                let next_step = "add lines of context until it is unique, or give its line, as in `@@ -12 @@`";
                Err(Conflict::new(format!("matches in several places, at lines {}", listed(&lines)), next_step))
            }
            Err(TooCostly) => Err(Conflict::new(
                "has only lines that the file repeats too often to search",
                "give each hunk its line, as in `@@ -12 @@`",
            )),
        }
    }

    fn insertion_point(&self, hunk: &Hunk, from: usize) -> Result<usize, Conflict> {
        let next_step = "add a line of context, or give the line to insert after, as in `@@ -12,0 @@`";
        let last = self.lines.len();
        match hunk.header_line {
            None if last == 0 => Ok(0),
            None => Err(Conflict::new("only adds lines, and does not say where", next_step)),
            Some(line) if line > last => {
                Err(Conflict::new(format!("goes after line {line}, but the file has {last}"), next_step))
            }
            Some(line) if line < from => Err(Conflict::new("goes before the previous hunk", IN_ORDER)),
            Some(line) if line < last && hunk.ends_the_file() => Err(not_at_the_end()),
            Some(line) => Ok(line),
        }
    }

    /// The first few places, found by way of the line that is rarest in the file.
    fn matches(&self, wanted: &[&[u8]], from: usize) -> Result<Vec<usize>, TooCostly> {
        let index = self.index.get_or_init(|| {
            let mut index: HashMap<_, _> = self.sought.iter().map(|line| (*line, Vec::new())).collect();
            for (at, line) in self.lines.iter().enumerate() {
                if let Some(places) = index.get_mut(line) {
                    places.push(at);
                }
            }
            index
        });
        let places_of = |(offset, line): (usize, &&[u8])| {
            let all = index.get(*line).map_or(&[][..], Vec::as_slice);
            (offset, &all[all.partition_point(|at| *at < from + offset)..])
        };
        let rarest = wanted.iter().enumerate().map(places_of).min_by_key(|(_, places)| places.len());
        let (offset, places) = rarest.unwrap_or_default();
        let mut found = Vec::new();
        for start in places.iter().map(|at| at - offset) {
            if self.matching_lines(wanted, start)? == wanted.len() {
                found.push(start);
            }
            if found.len() > MAX_LISTED {
                break;
            }
        }
        Ok(found)
    }

    /// How many of the wanted lines stand at `start`.
    fn matching_lines(&self, wanted: &[&[u8]], start: usize) -> Result<usize, TooCostly> {
        let count = self.lines[start..].iter().zip(wanted).take_while(|(line, wanted)| line == wanted).count();
        self.comparisons_left.set(self.comparisons_left.get().checked_sub(count + 1).ok_or(TooCostly)?);
        Ok(count)
    }

    fn has(&self, wanted: &[&[u8]], from: usize) -> bool {
        self.matches(wanted, from).is_ok_and(|found| !found.is_empty())
    }

    fn explain_miss(&self, patch: &Patch, hunk: &Hunk, wanted: &[&[u8]], from: usize) -> Conflict {
        if hunk.ends_the_file() && self.has(wanted, from) {
            return not_at_the_end();
        }
        if self.has(wanted, 0) {
            return Conflict::new("matches only before the end of the previous hunk", IN_ORDER);
        }
        let longest = (from..self.lines.len()).map_while(|start| self.matching_lines(wanted, start).ok()).max();
        let Some(missing) = hunk.old_lines().nth(longest.unwrap_or(0)) else { return not_at_the_end() };
        let place = if longest > Some(0) { " after the lines above it" } else { "" };
        let cause = format!("does not match: `{}` was not found{place}", abridged(patch.content(missing)));

        let new_lines = hunk.lines.iter().filter(|line| line.role != Role::Removed);
        let new_lines: Vec<_> = new_lines.map(|line| patch.content(line).as_bytes()).collect();
        let adds_lines = hunk.lines.iter().any(|line| line.role == Role::Added);
        let conflict = if let Some(start) = self.match_but_for_blanks(wanted, from) {
            let cause = format!("{cause}. Only blanks differ from the lines at line {}", start + 1);
            Conflict::new(
                cause,
                "copy the file's spaces and tabs exactly, after the one space or `-` that starts a line",
            )
        } else if adds_lines && self.has(&new_lines, from) {
            Conflict::new(
                format!("{cause}. Its new lines are there already"),
                "if the edit was made before, leave it out",
            )
        } else {
            Conflict::new(cause, "read that part of the file again, and copy whole lines with none left out")
        };
        conflict.at(missing.fence_line)
    }

    fn match_but_for_blanks(&self, wanted: &[&[u8]], from: usize) -> Option<usize> {
        let squeezed =
            |line: &&[u8]| line.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        let (lines, wanted): (Vec<_>, Vec<_>) =
            (self.lines.iter().map(squeezed).collect(), wanted.iter().map(squeezed).collect());
        let wanted: Vec<_> = wanted.iter().map(Vec::as_slice).collect();
        Locator::new(lines.iter().map(Vec::as_slice), wanted.iter().copied())
            .matches(&wanted, from)
            .ok()?
            .first()
            .copied()
    }
}

const IN_ORDER: &str = "put the hunks in the order of the file, and join those that overlap";

fn not_at_the_end() -> Conflict {
    Conflict::new(
        "has a line with no newline, but is not at the end of the file",
        "remove `\\ No newline at end of file`",
    )
}

/// A diff of a file with a byte order mark has that mark in its first line.
fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line)
}
