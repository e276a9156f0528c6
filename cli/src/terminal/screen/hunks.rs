//! Lays a file's hunks out, in one column or on two sides.

use std::sync::Arc;

use console::Style;
use xmd_actors::front_end::DiffLine;

use super::code::{CodeLine, Painter};
use super::diff::{Diff, Hunk};
use super::page::Blocks;
use super::{Page, digits};
use crate::terminal::comments::Line;
use crate::terminal::look::{ACCENT, BAD, FAINT, GOOD, Look};

/// Each side then has room for a line of 72 characters.
const WIDTH_FOR_TWO_SIDES: usize = 158;
const LEAST_WIDTH_OF_A_SIDE: usize = 24;

/// How many sides a diff has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sides {
    /// Two in a wide window, for a file whose lines are replaced, unless that takes more rows.
    #[default]
    AsFits,
    One,
    Two,
}

impl Sides {
    /// What the key for it switches to.
    pub fn other(self, look: Look) -> Self {
        match self {
            Self::AsFits if look.width < WIDTH_FOR_TWO_SIDES => Self::Two,
            Self::AsFits | Self::Two => Self::One,
            Self::One => Self::Two,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    diff: &'a Diff,
    painter: &'a Painter,
    /// That of one side.
    look: Look,
    digits: usize,
    has_two_sides: bool,
}

/// The indexes in a hunk of the lines that share their rows: the old one and the new one.
type Pair = [Option<usize>; 2];

impl<'a> Layout<'a> {
    pub fn new(diff: &'a Diff, painter: &'a Painter, look: Look, sides: Sides) -> Self {
        let last = diff.hunks.last().and_then(|hunk| hunk.lines.last());
        let digits = digits(last.map_or(0, |line| line.old.max(line.new)));
        let one = Self { diff, painter, look, digits, has_two_sides: false };
        let two = Self { look: Look { width: look.width.saturating_sub(1) / 2, ..look }, has_two_sides: true, ..one };
        let has_both = diff.added > 0 && diff.removed > 0;
        match sides {
            Sides::Two if has_both && two.look.width >= LEAST_WIDTH_OF_A_SIDE => two,
            Sides::AsFits if has_both && look.width >= WIDTH_FOR_TWO_SIDES && two.height() <= one.height() => two,
            _ => one,
        }
    }

    /// `follows_heading` spares the row that parts a hunk from the one before.
    pub fn push(self, page: &mut Page<'a>, hunk: &'a Hunk, file: &Arc<str>, follows_heading: bool) {
        if !follows_heading || !hunk.within.is_empty() {
            let header = self.margin(None, '@', &ACCENT) + &self.look.paint(&ACCENT, &hunk.within);
            page.push(page.look.cut(&header).trim_end());
        }
        page.push_all(LaidOutHunk { layout: self, hunk, pairs: self.pairs(hunk), file: file.clone() });
    }

    fn pairs(self, hunk: &Hunk) -> Vec<Pair> {
        let alone = |index: usize| match hunk.lines[index].role {
            DiffLine::Context if self.has_two_sides => [Some(index); 2],
            DiffLine::Removed => [Some(index), None],
            DiffLine::Context | DiffLine::Added => [None, Some(index)],
        };
        let (mut pairs, mut next) = (Vec::with_capacity(hunk.lines.len()), 0);
        for [removed, added] in hunk.replacements.iter().filter(|_| self.has_two_sides) {
            pairs.extend((next..removed.start).map(alone));
            let rows = 0..removed.len().max(added.len());
            pairs.extend(rows.map(|row| [removed.clone().nth(row), added.clone().nth(row)]));
            next = added.end;
        }
        pairs.extend((next..hunk.lines.len()).map(alone));
        pairs
    }

    fn height(self) -> usize {
        let of_hunk = |hunk| self.pairs(hunk).into_iter().map(move |pair| self.height_of(hunk, pair));
        self.diff.hunks.iter().flat_map(of_hunk).sum()
    }

    fn height_of(self, hunk: &Hunk, pair: Pair) -> usize {
        let of_line = |index: usize| {
            let line = &hunk.lines[index];
            let note = if line.has_ending { 0 } else { self.no_newline().lines().count() };
            self.look.height(self.digits + 3, &line.text) + note
        };
        distinct(pair).map(of_line).max().unwrap_or(0)
    }

    fn paint(self, hunk: &Hunk, [old, new]: Pair) -> String {
        let left = old.map(|index| self.line(hunk, index, hunk.lines[index].old)).unwrap_or_default();
        let right = new.map(|index| self.line(hunk, index, hunk.lines[index].new)).unwrap_or_default();
        if !self.has_two_sides {
            return left + &right;
        }
        let (mut lefts, mut rights) = (left.lines(), right.lines());
        let row = |_| {
            let left =
                console::pad_str(lefts.next().unwrap_or_default(), self.look.width, console::Alignment::Left, None);
            format!("{left} {}", rights.next().unwrap_or_default()).trim_end().to_owned() + "\n"
        };
        (0..left.lines().count().max(right.lines().count())).map(row).collect()
    }

    fn line(self, hunk: &Hunk, index: usize, number: usize) -> String {
        let line = &hunk.lines[index];
        let (sign, style) = match line.role {
            DiffLine::Context => ('│', FAINT),
            DiffLine::Removed => ('-', BAD),
            DiffLine::Added => ('+', GOOD),
        };
        // What is removed has no syntax colours, so that what stays stands out.
        let place = self.diff.code.as_ref().filter(|_| line.role != DiffLine::Removed).map(|code| (code, line.new - 1));
        let marks = if self.look.colour { hunk.marks(index) } else { &[] };
        let code = CodeLine { text: &line.text, role: line.role, marks, place };
        let (first, rest) = (self.margin(Some(number), sign, &style), self.margin(None, '┆', &style));
        let rows = self.painter.hang(self.look, &first, &rest, &code);
        if line.has_ending { rows } else { rows + &self.no_newline() }
    }

    fn no_newline(self) -> String {
        let margin = self.margin(None, '\\', &FAINT);
        self.look.hang(&margin, &margin, &FAINT, "No newline at end of file")
    }

    fn margin(self, number: Option<usize>, sign: char, style: &Style) -> String {
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        self.look.paint(style, &format!("{number:>0$} {sign} ", self.digits))
    }
}

/// It has a block for each pair.
struct LaidOutHunk<'a> {
    layout: Layout<'a>,
    hunk: &'a Hunk,
    pairs: Vec<Pair>,
    file: Arc<str>,
}

impl Blocks for LaidOutHunk<'_> {
    fn count(&self) -> usize {
        self.pairs.len()
    }

    fn height(&self, index: usize) -> usize {
        self.layout.height_of(self.hunk, self.pairs[index])
    }

    fn lines(&self, index: usize) -> Vec<Line> {
        distinct(self.pairs[index]).map(|index| commentable(self.hunk, index, &self.file)).collect()
    }

    fn line_count(&self, index: usize) -> usize {
        distinct(self.pairs[index]).count()
    }

    fn paint(&self, index: usize) -> String {
        self.layout.paint(self.hunk, self.pairs[index])
    }
}

/// A line that stays is on both sides, and counts once.
fn distinct([old, new]: Pair) -> impl Iterator<Item = usize> {
    old.into_iter().chain(new.filter(|_| new != old))
}

fn commentable(hunk: &Hunk, index: usize, file: &Arc<str>) -> Line {
    let line = &hunk.lines[index];
    let (sign, number) = match line.role {
        DiffLine::Context => (" ", line.new),
        DiffLine::Removed => ("-", line.old),
        DiffLine::Added => ("+", line.new),
    };
    Line { file: Some(file.clone()), number, text: [sign, &line.text].concat() }
}
