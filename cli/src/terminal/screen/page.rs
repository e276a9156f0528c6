//! A review as rows of the window, with what a pager needs to know about them.

use std::ops::Range;
use std::rc::Rc;

use xmd_actors::questions::Part;

use crate::terminal::comments::{Comments, Line, place};
use crate::terminal::look::{FAINT, Look, REMARK};

/// Rules stop here, since output that is not a window has no width.
const RULE_WIDTH: usize = 400;

pub struct Page<'a> {
    pub look: Look,
    pub blocks: Vec<Block<'a>>,
    pub sections: Vec<Section>,
    /// What the blocks that are added from now on show.
    pub part: Option<Rc<Part>>,
    /// The position at which the Plan itself starts.
    plan_start: usize,
    next_position: usize,
    /// Whether the last block is prose, which the next section belongs to.
    pub ends_in_prose: bool,
}

/// A piece of text, and the rows that it takes at this width.
pub struct Block<'a> {
    pub rows: Range<usize>,
    pub part: Option<Rc<Part>>,
    /// Counts the lines before it. Unlike a row's index, it is the same in every window.
    position: usize,
    /// What it is one of, and which.
    among: Rc<dyn Blocks + 'a>,
    index: usize,
    comments: Box<str>,
}

/// Blocks that follow one another. A page only measures them, since a large review would be slow to lay out if each
/// were painted or copied then.
pub trait Blocks {
    fn count(&self) -> usize;

    fn height(&self, index: usize) -> usize;

    /// The lines that can be commented on. Two stand side by side.
    fn lines(&self, index: usize) -> Vec<Line>;

    /// How many those are.
    fn line_count(&self, index: usize) -> usize;

    /// Its rows, each with its line feed, styled and safe to print.
    fn paint(&self, index: usize) -> String;
}

struct OneBlock<P> {
    line: Option<Line>,
    height: usize,
    paint: P,
}

impl<P: Fn() -> String> Blocks for OneBlock<P> {
    fn count(&self) -> usize {
        1
    }

    fn height(&self, _: usize) -> usize {
        self.height
    }

    fn lines(&self, _: usize) -> Vec<Line> {
        Vec::from_iter(self.line.clone())
    }

    fn line_count(&self, _: usize) -> usize {
        self.line.iter().len()
    }

    fn paint(&self, _: usize) -> String {
        (self.paint)()
    }
}

pub struct Section {
    pub block: usize,
    pub title: String,
}

/// A place in a review, counted from the start of the Plan so that it outlasts a change to what stands above that.
#[derive(Debug, Clone, Copy)]
pub struct Position(isize);

impl<'a> Page<'a> {
    pub fn new(look: Look) -> Self {
        let (blocks, sections) = Default::default();
        Self { look, blocks, sections, part: None, plan_start: 0, next_position: 0, ends_in_prose: false }
    }

    pub fn height(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.rows.end)
    }

    pub fn text(&self) -> String {
        self.blocks.iter().map(Block::text).collect()
    }

    pub fn rows(&self, wanted: Range<usize>) -> Vec<String> {
        let mut rows = Vec::new();
        for block in self.blocks[self.block_at(wanted.start)..].iter().take_while(|it| it.rows.start < wanted.end) {
            let (text, above) = (block.text(), wanted.start.saturating_sub(block.rows.start));
            rows.extend(text.lines().skip(above).take(wanted.len() - rows.len()).map(String::from));
        }
        rows
    }

    /// The index of the block that has this row.
    pub fn block_at(&self, row: usize) -> usize {
        self.blocks.partition_point(|block| block.rows.end <= row)
    }

    pub fn position_of(&self, block: usize) -> Position {
        Position(self.blocks.get(block).map_or(0, |block| block.position).cast_signed() - self.plan_start.cast_signed())
    }

    pub fn row_at(&self, Position(from_the_plan): Position) -> usize {
        let position = self.plan_start.saturating_add_signed(from_the_plan);
        self.blocks.iter().rfind(|block| block.position <= position).map_or(0, |block| block.rows.start)
    }

    pub fn start_the_plan(&mut self) {
        self.plan_start = self.next_position;
    }

    /// Adds rendered rows.
    pub fn push(&mut self, rendered: &str) {
        let rows: String = rendered.lines().flat_map(|row| [row, "\n"]).collect();
        self.push_all(OneBlock { line: None, height: rendered.lines().count(), paint: move || rows.clone() });
    }

    /// Adds the `height` rows that show `line`. `paint` gives each with its line feed.
    pub fn push_line(&mut self, line: Line, height: usize, paint: impl Fn() -> String + 'a) {
        self.push_all(OneBlock { line: Some(line), height, paint });
    }

    pub fn push_all(&mut self, blocks: impl Blocks + 'a) {
        let blocks = Rc::new(blocks);
        for index in 0..blocks.count() {
            self.blocks.push(Block {
                rows: self.height()..self.height() + blocks.height(index),
                part: self.part.clone(),
                position: self.next_position,
                among: blocks.clone(),
                index,
                comments: Box::default(),
            });
            self.next_position += blocks.line_count(index).max(1);
        }
        self.ends_in_prose = false;
    }

    /// A blank row, unless the page is empty.
    pub fn separate(&mut self) {
        if !self.blocks.is_empty() {
            let part = self.part.take();
            self.push("\n");
            self.part = part;
        }
    }

    /// Starts a section under a rule. The words are xmd's own.
    pub fn heading(&mut self, title: &str, detail: &str) {
        self.ends_in_prose = false;
        self.section(title, &self.look.rule(title, detail, RULE_WIDTH));
    }

    /// Starts a section under a title that is already rendered. The rule fills what is left of its last row.
    pub fn heading_from(&mut self, title: &str, rendered: &str) {
        let used = rendered.lines().next_back().map_or(0, console::measure_text_width);
        let rule = "─".repeat(self.look.width.min(RULE_WIDTH).saturating_sub(used + 1));
        self.section(title, format!("{} {}", rendered.trim_end(), self.look.paint(&FAINT, &rule)).trim_end());
    }

    /// With each comment under its last line.
    pub fn with(mut self, comments: &Comments) -> Self {
        if comments.count() == 0 {
            return self;
        }
        let (margin, mut row) = (self.look.paint(&REMARK, "    ┃ "), 0);
        for block in &mut self.blocks {
            let mut painted = String::new();
            for comment in block.lines().iter().filter_map(|line| comments.ending_on(line)) {
                let about = if comment.lines.len() > 1 { format!(", on {}", place(&comment.lines)) } else { "".into() };
                painted += &self.look.hang(&margin, &margin, &REMARK, &format!("You{about}: {}", comment.text));
            }
            block.comments = painted.into();
            block.rows = row..row + block.rows.len() + block.comments.lines().count();
            row = block.rows.end;
        }
        self
    }

    fn section(&mut self, title: &str, rendered: &str) {
        if !self.ends_in_prose {
            self.separate();
        }
        self.sections.push(Section { block: self.blocks.len(), title: title.into() });
        self.push(rendered);
    }
}

impl Block<'_> {
    pub fn text(&self) -> String {
        self.among.paint(self.index) + &self.comments
    }

    pub fn lines(&self) -> Vec<Line> {
        self.among.lines(self.index)
    }
}
