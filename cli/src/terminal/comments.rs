//! Comments on lines of a review, and the feedback that quotes them.

use std::sync::Arc;

use crate::base::words::one_line;

/// A line that can be commented on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// The file whose diff it is in, or `None` for the Plan.
    pub file: Option<Arc<str>>,
    pub number: usize,
    /// In a diff, with its sign.
    pub text: String,
}

impl Line {
    pub fn of_plan(draft: &str) -> impl Iterator<Item = Self> {
        let lines = draft.split_terminator('\n').enumerate();
        lines.map(|(index, text)| Self { file: None, number: index + 1, text: text.into() })
    }
}

/// "line 3 of the Plan", "the change to a.txt, at lines 3-5".
pub fn place(lines: &[Line]) -> String {
    let numbers = || lines.iter().map(|line| line.number);
    let (first, last) = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
    let range = if first == last { format!("line {first}") } else { format!("lines {first}-{last}") };
    match lines.first().and_then(|line| line.file.as_ref()) {
        Some(path) => format!("the change to {}, at {range}", one_line(path)),
        None => format!("{range} of the Plan"),
    }
}

/// The lines of the Plan that "12" or "12-15" names.
pub fn named_lines(draft: &str, range: &str) -> Option<Vec<Line>> {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let range = first.trim().parse::<usize>().ok()?..=last.trim().parse().ok()?;
    let lines: Vec<_> = Line::of_plan(draft).filter(|line| range.contains(&line.number)).collect();
    (lines.first()?.number == *range.start() && lines.last()?.number == *range.end()).then_some(lines)
}

#[derive(Debug)]
pub struct Comment {
    pub lines: Vec<Line>,
    pub text: String,
}

/// In the order of their lines. At most one ends on any line.
#[derive(Debug, Default)]
pub struct Comments(Vec<Comment>);

impl Comments {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn ending_on(&self, line: &Line) -> Option<&Comment> {
        self.0.iter().find(|comment| comment.lines.last() == Some(line))
    }

    /// Replaces the comment that ends on the same line. Blank text only removes it.
    pub fn set(&mut self, lines: Vec<Line>, text: &str) {
        self.0.retain(|comment| comment.lines.last() != lines.last());
        if !text.trim().is_empty() {
            self.0.push(Comment { lines, text: text.trim().into() });
            self.0.sort_by(|one, other| one.lines.cmp(&other.lines));
        }
    }

    /// Moves each comment to the nearest of `lines` that reads as its last did. If there is none, it keeps its quotation.
    pub fn follow<'a>(&mut self, lines: impl Iterator<Item = &'a Line> + Clone) {
        for comment in &mut self.0 {
            let Some(last) = comment.lines.last().cloned() else { continue };
            let alike = lines.clone().filter(|line| line.file == last.file && line.text == last.text);
            let Some(nearest) = alike.min_by_key(|line| line.number.abs_diff(last.number)) else { continue };
            for line in &mut comment.lines {
                line.number = (line.number + nearest.number).saturating_sub(last.number);
            }
        }
    }

    /// `general`, then each comment under the lines that it is about.
    pub fn feedback(&self, general: &str) -> String {
        let mut feedback = general.trim().to_owned();
        for Comment { lines, text } in &self.0 {
            let quoted: String = lines.iter().map(|line| format!("> {}\n", line.text)).collect();
            feedback += &format!("\n\nOn {}:\n{quoted}\n{text}", place(lines));
        }
        feedback.trim_start().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str = "one\ntwo\nthree\n";

    #[test]
    fn feedback_quotes_each_comments_lines_in_order() {
        let mut comments = Comments::default();
        comments.set(vec![Line { file: Some("a.txt".into()), number: 7, text: "+new".into() }], "Why?");
        comments.set(named_lines(DRAFT, "2-3").unwrap(), "First thought.");
        comments.set(named_lines(DRAFT, "2 - 3").unwrap(), "Swap these.");
        comments.set(named_lines(DRAFT, "1").unwrap(), "Taken back.");
        comments.set(named_lines(DRAFT, "1").unwrap(), " ");
        let expected = "On lines 2-3 of the Plan:\n> two\n> three\n\nSwap these.\n\n\
                        On the change to a.txt, at line 7:\n> +new\n\nWhy?";
        assert_eq!(comments.feedback(""), expected);
        assert_eq!(comments.feedback("Shorter. "), format!("Shorter.\n\n{expected}"));
    }

    #[test]
    fn only_lines_that_exist_can_be_named() {
        for range in ["", "0", "0-1", "4", "2-4", "3-2", "-1", "one", "1-99999999999999999999999"] {
            assert_eq!(named_lines(DRAFT, range), None, "{range}");
        }
    }
}
