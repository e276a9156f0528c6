//! A review as rows of the window, with what a pager needs to know about them.

use std::rc::Rc;

use crate::terminal::comments::{Comments, Line, place};
use crate::terminal::look::{FAINT, Look, REMARK};

/// Rules stop here, so that they do not dominate a wide window.
const RULE_WIDTH: usize = 100;

pub struct Page {
    pub look: Look,
    pub rows: Vec<Row>,
    pub sections: Vec<Section>,
}

pub struct Row {
    /// Styled, and safe to print.
    pub text: String,
    /// Counts the pieces of text that were added. Unlike a row's index, it is the same at every width.
    pub block: usize,
    pub line: Option<Rc<Line>>,
}

pub struct Section {
    pub row: usize,
    pub title: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, rows: Vec::new(), sections: Vec::new() }
    }

    pub fn text(&self) -> String {
        self.rows.iter().flat_map(|row| [&row.text, "\n"]).collect()
    }

    /// Adds rendered rows, each with its line feed.
    pub fn push(&mut self, rendered: &str) {
        self.push_line(rendered, None);
    }

    /// The same, for rows that show `line`.
    pub fn push_line(&mut self, rendered: &str, line: Option<Line>) {
        let (block, line) = (self.rows.last().map_or(0, |row| row.block + 1), line.map(Rc::new));
        self.rows.extend(rendered.lines().map(|text| Row { text: text.into(), block, line: line.clone() }));
    }

    /// Starts a section under a rule. The words are xmd's own.
    pub fn heading(&mut self, title: &str, detail: &str) {
        self.section(title, &self.look.rule(title, detail, RULE_WIDTH));
    }

    /// Starts a section under a title that is already rendered. The rule fills what is left of its last row.
    pub fn heading_from(&mut self, title: &str, rendered: &str) {
        let used = rendered.lines().next_back().map_or(0, console::measure_text_width);
        let rule = "─".repeat(self.look.width.min(RULE_WIDTH).saturating_sub(used + 1));
        self.section(title, format!("{} {}", rendered.trim_end(), self.look.paint(&FAINT, &rule)).trim_end());
    }

    fn section(&mut self, title: &str, rendered: &str) {
        if !self.rows.is_empty() {
            self.push("\n");
        }
        self.sections.push(Section { row: self.rows.len(), title: title.into() });
        self.push(rendered);
    }

    /// With each comment under its last line.
    pub fn with(mut self, comments: &Comments) -> Self {
        let margin = self.look.paint(&REMARK, "    ┃ ");
        for index in (0..self.rows.len()).rev() {
            let Row { block, line: Some(line), .. } = &self.rows[index] else { continue };
            let is_last_row = self.rows.get(index + 1).is_none_or(|next| next.block != *block);
            let Some(comment) = comments.ending_on(line).filter(|_| is_last_row) else { continue };
            let about = if comment.lines.len() > 1 { format!(", on {}", place(&comment.lines)) } else { String::new() };
            let text = format!("You{about}: {}", comment.text);
            let rendered = self.look.hang(&margin, &margin, &REMARK, &text);
            let row = |text: &str| Row { text: text.into(), block: *block, line: Some(line.clone()) };
            let rows: Vec<_> = rendered.lines().map(row).collect();
            self.sections.iter_mut().filter(|section| section.row > index).for_each(|later| later.row += rows.len());
            self.rows.splice(index + 1..index + 1, rows);
        }
        self
    }
}
