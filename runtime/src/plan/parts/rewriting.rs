//! Removes elements from a draft's source, and writes edits in their place.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::CannotDrop;
use super::draft::applied;
use crate::files::{
    Change, DiffHunk, DiffLine, Edit, Encoding, FileChange, FileKind, FileVersion, Patch, WorkspacePath,
};
use crate::secrets;
use crate::syntax::{Document, Element, Span};

/// The lines of context that are tried in turn. None suits lines that cannot be quoted, and many suit those that repeat.
const CONTEXTS: [usize; 4] = [3, 0, 12, 48];

pub(super) struct Rewriter<'a> {
    text: &'a str,
    /// What takes the place of each span, by its start.
    edits: BTreeMap<usize, (Span, String)>,
}

impl<'a> Rewriter<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { text: &document.source.text, edits: BTreeMap::new() }
    }

    pub fn finish(self) -> String {
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (span, replacement) in self.edits.into_values() {
            rewritten.extend([&self.text[copied..span.start.max(copied)], &replacement]);
            copied = span.end;
        }
        rewritten + &self.text[copied..]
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
        self.edits.insert(span.start, (span, String::new()));
    }

    /// Puts an edit in its place that turns `from` into `to`, in a file that held `original` at the start of the run.
    pub fn replace(
        &mut self,
        element: &Element,
        path: &str,
        original: &FileVersion,
        from: &FileVersion,
        to: &FileVersion,
    ) -> Result<(), CannotDrop> {
        let hunks = hunks(path, original, from, to, self.text)?;
        let longest_run = hunks.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let path = element.attribute("path").map_or_else(|| prop("path", path), |it| it.span.of(self.text).to_owned());
        let edit = format!("<File.Edit {path}>\n\n{fence}diff\n{hunks}{fence}\n\n</File.Edit>");
        self.edits.insert(element.span.start, (element.span, edit.replace('\n', &self.line_break(element))));
        Ok(())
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
        let is_crlf = self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let ending = if is_crlf { "\r\n" } else { "\n" };
        ending.to_owned() + &marks.replace(|character| !"\t>".contains(character), " ")
    }
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|character| character.is_whitespace() || character == '>')
}

fn prop(name: &str, value: &str) -> String {
    let literal = serde_json::json!(value).to_string();
    if literal.contains('\\') { format!("{name}={{{literal}}}") } else { format!("{name}={literal}") }
}

/// The text of hunks that are sure to give `to`.
fn hunks(
    path: &str,
    original: &FileVersion,
    from: &FileVersion,
    to: &FileVersion,
    draft: &str,
) -> Result<String, CannotDrop> {
    let workspace_path = WorkspacePath::parse(path).map_err(|_| CannotDrop::NotWritable)?;
    let change = FileChange::new(path, Some(from.clone()), Some(to.clone()));
    let mut refusal = CannotDrop::NotWritable;
    for context in CONTEXTS {
        let hunks = change.hunks(context).ok_or(CannotDrop::NotWritable)?;
        let text = mode_header(from.kind, to.kind) + &hunks.iter().map(written).collect::<String>();
        let Ok(patch) = Patch::parse(text.clone()) else { continue };
        let edit = Change::Edit(workspace_path.clone(), Edit::Hunks(Arc::new(patch)));
        if applied(&edit, original, from).as_ref() != Some(to) {
            continue;
        }
        if !quotes_a_secret(&change, &hunks, draft) {
            return Ok(text);
        }
        refusal = CannotDrop::WouldQuoteSecret;
    }
    Err(refusal)
}

fn mode_header(from: FileKind, to: FileKind) -> String {
    let mode = |kind| if kind == FileKind::Executable { "100755" } else { "100644" };
    if from == to { String::new() } else { format!("old mode {}\nnew mode {}\n", mode(from), mode(to)) }
}

fn written(hunk: &DiffHunk) -> String {
    let mut text = format!("@@ -{} @@\n", hunk.before.start + usize::from(!hunk.before.is_empty()));
    for (role, line) in &hunk.lines {
        let sign = match role {
            DiffLine::Context => ' ',
            DiffLine::Removed => '-',
            DiffLine::Added => '+',
        };
        text += &format!("{sign}{}\n", without_ending(line));
        if !line.ends_with('\n') {
            text += "\\ No newline at end of file\n";
        }
    }
    text
}

fn without_ending(line: &str) -> &str {
    line.lines().next().unwrap_or_default()
}

/// The edited draft goes to the agent and may be committed, so it may gain no line that a request would not have shown.
fn quotes_a_secret(change: &FileChange, hunks: &[DiffHunk], draft: &str) -> bool {
    let mut masked_lines = HashSet::new();
    for version in change.before.iter().chain(&change.after) {
        let content = Encoding::take_off(&version.content).map(|(_, content)| content).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let masked = secrets::masked(&text);
        let differing = text.lines().zip(masked.lines()).filter(|(line, masked)| line != masked);
        masked_lines.extend(differing.map(|(line, _)| line.to_owned()));
    }
    let quoted = || hunks.iter().flat_map(|hunk| &hunk.lines).map(|(_, line)| line.as_str());
    quoted().map(without_ending).any(|line| masked_lines.contains(line) && !draft.contains(line))
        || !matches!(secrets::scan(&quoted().collect::<String>(), Some(&change.path)), Ok(None))
}
