//! Searches a file for runs of whole lines, in linear time.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use super::conflict::MAX_LISTED;

/// Hunks made only of lines that the file is full of would take quadratic time, so the lines compared are counted.
const SPARE_COMPARISONS: usize = 20_000_000;
const COMPARISONS_PER_LINE: usize = 32;

pub(super) struct LineIndex<'a> {
    /// The file's lines, without their endings.
    pub lines: Vec<&'a [u8]>,
    /// The lines that may be searched for.
    sought: Vec<&'a [u8]>,
    /// Where each of those occurs. Hunks that are where their headers say never need it.
    index: OnceCell<HashMap<&'a [u8], Vec<usize>>>,
    comparisons_left: Cell<usize>,
}

pub(super) struct TooCostly;

impl<'a> LineIndex<'a> {
    pub fn new(lines: Vec<&'a [u8]>, sought: Vec<&'a [u8]>) -> Self {
        let comparisons_left = Cell::new(SPARE_COMPARISONS + COMPARISONS_PER_LINE * lines.len());
        Self { lines, sought, index: OnceCell::new(), comparisons_left }
    }

    pub fn is_at(&self, wanted: &[&[u8]], start: usize) -> bool {
        self.lines.get(start..).is_some_and(|rest| rest.starts_with(wanted))
    }

    /// The first few places, found by way of the line that is rarest in the file.
    pub fn matches(&self, wanted: &[&[u8]], from: usize) -> Result<Vec<usize>, TooCostly> {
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
    pub fn matching_lines(&self, wanted: &[&[u8]], start: usize) -> Result<usize, TooCostly> {
        let count = self.lines[start..].iter().zip(wanted).take_while(|(line, wanted)| line == wanted).count();
        self.comparisons_left.set(self.comparisons_left.get().checked_sub(count + 1).ok_or(TooCostly)?);
        Ok(count)
    }

    pub fn has(&self, wanted: &[&[u8]], from: usize) -> bool {
        self.matches(wanted, from).is_ok_and(|found| !found.is_empty())
    }
}
