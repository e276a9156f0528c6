//! The Plan as it is read: its prose, with diffs and commands in the place of their elements. And its exact source.

use std::collections::HashMap;
use std::rc::Rc;

use console::Style;
use xmd_actors::front_end::{DiffLine, Passage, passages};
use xmd_actors::questions::{Action, Part, Review};

use super::code::CodeLine;
use super::hunks::Sides;
use super::page::Blocks;
use super::problems::why;
use super::syntax::Code;
use super::{Page, Screen, actions, digits};
use crate::base::markdown_lines::{Kind, Lines};
use crate::terminal::comments::Line;
use crate::terminal::look::{FAINT, Look, STRONG, WARY};
use crate::terminal::styled_markdown::style_of;

pub struct Plan {
    /// The heading that it starts with.
    title: Option<Line>,
    passages: Vec<Passage>,
    /// By the index of their action.
    commands: HashMap<usize, Code>,
}

impl Plan {
    pub fn of(review: &Review) -> Self {
        let mut passages = passages(review);
        let command = |passage: &Passage| {
            let Passage::Command { action, info, code, .. } = passage else { return None };
            let language = info.split_whitespace().next().unwrap_or_default();
            Some((*action, Code { name: language.into(), content: code.as_bytes().into() }))
        };
        let commands = passages.iter().filter_map(command).collect();
        Self { title: passages.first_mut().and_then(take_title), passages, commands }
    }

    pub fn shows_command(&self, action: usize) -> bool {
        self.commands.contains_key(&action)
    }

    pub fn title(&self, page: &mut Page<'_>) {
        self.title.iter().for_each(|title| prose_line(page, title.clone(), STRONG));
    }
}

impl Screen<'_> {
    pub(super) fn plan<'s>(&'s self, page: &mut Page<'s>, sides: Sides) {
        let (mut markdown, mut open_file) = (Lines::default(), None);
        let mut layouts = HashMap::new();
        page.start_the_plan();
        for passage in &self.plan.passages {
            let last_file = open_file.take();
            match passage {
                Passage::Text { line, text } => prose(page, *line, text, &mut markdown),
                Passage::Command { action, line, info, code } => self.command(page, *action, *line, info, code),
                Passage::Diff { change, hunks } => {
                    let (file, continues) = (&self.files[*change], last_file == Some(*change));
                    let is_first = !layouts.contains_key(change);
                    let layout =
                        *layouts.entry(*change).or_insert_with(|| file.layout(&self.painter, page.look, sides));
                    page.part = Some(Rc::new(Part::file(file.path())));
                    match hunks.as_deref() {
                        _ if is_first => file.heading(page, None),
                        _ if continues => {}
                        Some([]) => file.later_heading(page, "in its diff above"),
                        _ => file.later_heading(page, "continued"),
                    }
                    file.hunks(page, layout, hunks.as_deref(), !continues, true);
                    open_file = Some(*change);
                }
                Passage::Conditional { unknown } => self.conditional(page, *unknown, sides),
            }
            page.part = None;
        }
    }

    /// The draft with nothing left out or replaced.
    pub fn source<'s>(&'s self, page: &mut Page<'s>) {
        let mut markdown = Lines::default();
        let lines = self.review.draft.split_terminator('\n').map(|text| (markdown.advance(text), text));
        page.push_all(SourceLines { look: page.look, lines: lines.collect() });
    }

    fn conditional<'s>(&'s self, page: &mut Page<'s>, index: usize, sides: Sides) {
        let (unknown, file) = (&self.review.preview.unknown[index], &self.conditional[&index]);
        // Dropping the file would take its certain changes along.
        let stands_alone = self.files.iter().all(|certain| certain.path() != file.path());
        page.part = stands_alone.then(|| Rc::new(Part::file(file.path())));
        file.heading(page, Some(&format!("line {} of the Plan: {}", unknown.line, why(unknown))));
        file.hunks(page, file.layout(&self.painter, page.look, sides), None, true, false);
    }

    fn command<'s>(&'s self, page: &mut Page<'s>, index: usize, opening: usize, info: &str, script: &'s str) {
        let (look, action, code) = (page.look, &self.review.actions[index], &self.plan.commands[&index]);
        page.heading_from("run", &(look.paint(&FAINT, "── ") + &look.paint(&WARY.bold(), "run")));
        for (index, text) in script.split('\n').enumerate() {
            let line = Line { file: None, number: opening + 1 + index, text: text.into() };
            page.push_line(line, look.height(6, text), move || {
                let first = look.paint(&WARY, if index == 0 { "    $ " } else { "    │ " });
                let line = CodeLine { text, role: DiffLine::Context, marks: &[], place: Some((code, index)) };
                self.painter.hang(look, &first, &look.paint(&WARY, "    ┆ "), &line)
            });
        }
        let notes = command_notes(action, info);
        if !notes.is_empty() {
            page.push(&look.hang(&look.paint(&WARY, "  ↳ "), "    ", &WARY, &notes.join("; ")));
        }
    }
}

/// It has a block for each line of the draft.
struct SourceLines<'a> {
    look: Look,
    lines: Vec<(Kind, &'a str)>,
}

impl Blocks for SourceLines<'_> {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn height(&self, index: usize) -> usize {
        self.look.height(digits(self.count()) + 3, self.lines[index].1)
    }

    fn lines(&self, index: usize) -> Vec<Line> {
        vec![Line { file: None, number: index + 1, text: self.lines[index].1.into() }]
    }

    fn line_count(&self, _: usize) -> usize {
        1
    }

    fn paint(&self, index: usize) -> String {
        let (look, digits, (kind, text)) = (self.look, digits(self.count()), self.lines[index]);
        let first = look.paint(&FAINT, &format!("{:digits$} │ ", index + 1));
        look.hang(&first, &look.paint(&FAINT, &format!("{:digits$} ┆ ", "")), &style_of(kind), text)
    }
}

fn command_notes(action: &Action, info: &str) -> Vec<String> {
    let is_plain = matches!(info.split_whitespace().collect::<Vec<_>>()[..], ["sh" | "bash", "exec"]);
    (!is_plain).then(|| format!("in a block of `{info}`")).into_iter().chain(actions::notes(action)).collect()
}

fn take_title(first: &mut Passage) -> Option<Line> {
    let Passage::Text { line, text } = first else { return None };
    let heading = text.lines().next().filter(|heading| Lines::default().kind(heading) == Kind::Heading)?;
    let title = Line { file: None, number: *line, text: heading.into() };
    let above = text.split_inclusive('\n').enumerate().take_while(|(index, it)| *index == 0 || it.trim().is_empty());
    let (lines, bytes) = above.fold((0, 0), |(lines, bytes), (_, it)| (lines + 1, bytes + it.len()));
    *line += lines;
    text.drain(..bytes);
    Some(title)
}

fn prose(page: &mut Page<'_>, first_line: usize, text: &str, markdown: &mut Lines) {
    if text.is_empty() {
        return;
    }
    page.separate();
    for (text, number) in text.lines().zip(first_line..) {
        prose_line(page, Line { file: None, number, text: text.into() }, style_of(markdown.advance(text)));
    }
    page.ends_in_prose = true;
}

fn prose_line(page: &mut Page<'_>, line: Line, style: Style) {
    let (look, text) = (page.look, line.text.clone());
    page.push_line(line, look.height(2, &text), move || {
        look.hang(&look.paint(&FAINT, "│ "), &look.paint(&FAINT, "┆ "), &style, &text)
    });
}
