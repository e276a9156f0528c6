//! Removes elements from a draft's source, narrows them, and writes new ones.

use std::collections::BTreeMap;

use serde_json::json;

use crate::catalog::PropValues;
use crate::files::literal_pattern;
use crate::syntax::{Document, Element, Span};

pub(super) struct Rewriter<'a> {
    text: &'a str,
    /// What takes the place of each span, by its start and its end.
    edits: BTreeMap<(usize, usize), String>,
}

impl<'a> Rewriter<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { text: &document.source.text, edits: BTreeMap::new() }
    }

    /// The new source. It ends with `note` as a paragraph, unless it has that already.
    pub fn finish_with_note(self, note: &str) -> String {
        let ending = self.line_ending();
        let (mut rewritten, mut copied) = (String::new(), 0);
        for ((start, end), replacement) in self.edits {
            rewritten.extend([&self.text[copied..start.max(copied)], &replacement]);
            copied = end;
        }
        rewritten += &self.text[copied..];
        match rewritten.contains(note) {
            true => rewritten,
            false => [rewritten.trim_end_matches(['\r', '\n']), ending, ending, note, ending].concat(),
        }
    }

    /// An element that has its lines to itself takes them along, and one of the blank lines around it.
    pub fn remove(&mut self, element: &Element) {
        let (lead, mut rest) = (self.lead(element), self.text[element.span.end..].split_inclusive('\n'));
        let tail = rest.next().unwrap_or_default();
        let mut span = element.span;
        if is_blank(lead) && tail.trim().is_empty() {
            span = Span::new(span.start - lead.len(), span.end + tail.len());
            if self.text[..span.start].lines().next_back().is_some_and(is_blank) {
                span.end += rest.next().filter(|line| is_blank(line)).map_or(0, str::len);
            }
        }
        self.put(span, String::new());
    }

    /// Adds a file to the `exclude` of an element that has an `include`.
    pub fn exclude(&mut self, element: &Element, path: &str) {
        let mut patterns = element.texts("exclude").unwrap_or_default();
        patterns.push(literal_pattern(path));
        let exclude = format!("exclude={{{}}}", json!(patterns));
        match (element.attribute("exclude"), element.attribute("include")) {
            (Some(old), _) => self.put(old.span, exclude),
            (None, Some(include)) => self.put(Span::new(include.span.end, include.span.end), format!(" {exclude}")),
            (None, None) => {}
        }
    }

    pub fn edit_instead(&mut self, element: &Element, path: &str, hunks: &str) {
        // It keeps the path as it is written, which may lead through a link.
        let path = element.attribute("path").map_or_else(|| prop("path", path), |it| it.span.of(self.text).to_owned());
        self.put(element.span, edit(&path, hunks).replace('\n', &self.line_break(element)));
    }

    pub fn edit_after(&mut self, element: &Element, path: &str, hunks: &str) {
        self.add_after(element, &edit(&prop("path", path), hunks));
    }

    pub fn move_after(&mut self, element: &Element, path: &str, to: &str) {
        self.add_after(element, &format!("<File.Move {} {} />", prop("path", path), prop("to", to)));
    }

    fn add_after(&mut self, element: &Element, source: &str) {
        let source = format!("\n{source}").replace('\n', &self.line_break(element));
        self.put(Span::new(element.span.end, element.span.end), source);
    }

    fn put(&mut self, span: Span, source: String) {
        self.edits.insert((span.start, span.end), source);
    }

    /// What stands before an element on its line.
    fn lead(&self, element: &Element) -> &'a str {
        self.text[..element.span.start].rsplit('\n').next().unwrap_or_default()
    }

    /// The draft's line ending, then what keeps the next line in the element's list item or quote.
    fn line_break(&self, element: &Element) -> String {
        let is_mark = |character: &char| character.is_ascii_digit() || " \t>-+*.)".contains(*character);
        let marks: String = self.lead(element).chars().take_while(is_mark).collect();
        let marks = marks.trim_end_matches(|character| !" \t>".contains(character));
        self.line_ending().to_owned() + &marks.replace(|character| !"\t>".contains(character), " ")
    }

    fn line_ending(&self) -> &'static str {
        let is_crlf = self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        if is_crlf { "\r\n" } else { "\n" }
    }
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|character| character.is_whitespace() || character == '>')
}

fn edit(path_prop: &str, hunks: &str) -> String {
    let longest_run = hunks.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("<File.Edit {path_prop}>\n\n{fence}diff\n{hunks}{fence}\n\n</File.Edit>")
}

fn prop(name: &str, value: &str) -> String {
    let literal = json!(value).to_string();
    if literal.contains('\\') { format!("{name}={{{literal}}}") } else { format!("{name}={literal}") }
}
