//! What happens to each file: a heading that says which kind of change it is, and its diff.

use std::path::{Component, Path};
use std::rc::Rc;
use std::time::Instant;

use console::Style;
use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::{Action, ActionKind};

use super::Page;
use super::diff::{Diff, Numbers};
use crate::base::words::{counted, one_line};
use crate::terminal::look::{ACCENT, BAD, FAINT, GOOD, PLAIN, STRONG, WARY};

const CONTEXT_LINES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    New,
    Edited,
    Overwritten,
    Moved,
    Deleted,
}

impl Kind {
    pub fn words(self) -> (&'static str, Style) {
        match self {
            Self::New => ("new", GOOD),
            Self::Edited => ("edited", ACCENT),
            Self::Overwritten => ("overwritten", WARY),
            Self::Moved => ("moved", ACCENT),
            Self::Deleted => ("deleted", BAD),
        }
    }
}

pub struct File<'a> {
    change: &'a FileChange,
    pub kind: Kind,
    /// `None` for binary data.
    diff: Option<Diff>,
}

impl<'a> File<'a> {
    pub fn of(change: &'a FileChange, actions: &[Action], deadline: Instant) -> Self {
        let kind = match (&change.before, &change.after) {
            (None, _) => Kind::New,
            (_, None) => Kind::Deleted,
            _ if change.moved_from.is_some() => Kind::Moved,
            _ if is_only_edited(&change.path, actions) => Kind::Edited,
            _ => Kind::Overwritten,
        };
        Self { change, kind, diff: Diff::of(change, CONTEXT_LINES, deadline) }
    }

    /// The lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        self.diff.as_ref().map_or((0, 0), |diff| (diff.added, diff.removed))
    }

    /// Whether its diff shows what `action` does.
    pub fn shows(&self, action: &Action) -> bool {
        match (action.kind, &self.change.moved_from) {
            (ActionKind::Move, Some(source)) => action.subject == format!("{source} → {}", self.change.path),
            (ActionKind::Move, None) => false,
            (ActionKind::Delete, _) => self.kind == Kind::Deleted && names(action, &self.change.path),
            _ => self.kind != Kind::Deleted && names(action, &self.change.path),
        }
    }

    /// Its heading, then `condition` if it may not happen, then its diff.
    pub fn render(&self, page: &mut Page, condition: Option<&str>) {
        let (look, (word, style)) = (page.look, self.kind.words());
        let (word, style) = if condition.is_some() { (format!("maybe {word}"), WARY) } else { (word.into(), style) };
        let label = look.paint(&FAINT, "── ") + &look.paint(&style.bold(), &format!("{word} "));
        page.heading_from(&format!("{word} {}", self.name()), &self.title(page, &label, "   ", 0));
        let notes = condition.map(String::from).into_iter().chain(self.notes());
        notes.for_each(|note| page.push(&look.hang(&look.paint(&WARY, "  ↳ "), "    ", &WARY, &note)));
        let numbers = match self.kind {
            Kind::New => Numbers::New,
            Kind::Deleted => Numbers::Old,
            Kind::Edited | Kind::Overwritten | Kind::Moved => Numbers::Both,
        };
        if let Some(diff) = self.diff.as_ref().filter(|_| !self.is_only_a_link()) {
            diff.render(page, numbers, Some(&Rc::from(self.change.path.as_str())));
        }
    }

    /// One row for each of `files`.
    pub fn list(files: &[Self], page: &mut Page) {
        let words = files.iter().map(|file| file.kind.words().0.len()).max().unwrap_or(0);
        let widths = files.iter().map(|file| console::measure_text_width(&file.name()));
        let names = widths.filter(|width| words + width + 16 <= page.look.width).max().unwrap_or(0);
        for file in files {
            let (word, style) = file.kind.words();
            let label = page.look.paint(&style.bold(), &format!("  {word:words$}  "));
            page.push(&file.title(page, &label, &" ".repeat(words + 4), names));
        }
    }

    fn title(&self, page: &Page, label: &str, indent: &str, name_width: usize) -> String {
        let name = self.name();
        let gap = " ".repeat(name_width.saturating_sub(console::measure_text_width(&name)) + 1);
        let count = |sign, count| if count == 0 { String::new() } else { format!(" {sign}{count}") };
        let (added, removed) = (count('+', self.counts().0), count('-', self.counts().1));
        let tags = self.tags();
        let spans = [(&STRONG, &*name), (&PLAIN, &gap), (&GOOD, &added), (&BAD, &removed), (&WARY, &tags)];
        page.look.hang_spans(label, indent, &spans)
    }

    /// Its target is then said in words, and not shown as a line of text.
    fn is_only_a_link(&self) -> bool {
        self.change.before.iter().chain(&self.change.after).all(|version| version.kind == FileKind::Link)
    }

    /// A word for each thing that the counts leave out.
    fn tags(&self) -> String {
        let kinds = [&self.change.before, &self.change.after].map(|version| version.as_ref().map(|it| it.kind));
        let mode = match kinds {
            _ if kinds.contains(&Some(FileKind::Link)) => " link",
            [None | Some(FileKind::Regular), Some(FileKind::Executable)] => " executable",
            [Some(FileKind::Executable), Some(FileKind::Regular)] => " not executable",
            _ => "",
        };
        format!("{mode}{}", if self.diff.is_none() { " binary" } else { "" })
    }

    fn name(&self) -> String {
        match &self.change.moved_from {
            Some(source) => format!("{} → {}", quoted(source), quoted(&self.change.path)),
            None => quoted(&self.change.path),
        }
    }

    /// What the lines of the diff do not show.
    fn notes(&self) -> Vec<String> {
        let (before, after) = (self.change.before.as_ref(), self.change.after.as_ref());
        let mut notes = Vec::new();
        match (before.map(nature), after.map(nature)) {
            (Some(old), Some(new)) if old != new => notes.push(format!("was {old}, becomes {new}")),
            (Some(only), None) | (None, Some(only)) if self.is_only_a_link() => notes.push(only),
            _ => {}
        }
        let size = |version: &FileVersion| counted(version.content.len(), "byte");
        match (&self.diff, before, after) {
            (_, Some(old), Some(new)) if old.content == new.content => notes.push("its contents stay the same".into()),
            (None, ..) => notes.push(before.into_iter().chain(after).map(size).collect::<Vec<_>>().join(" → ")),
            (Some(_), Some(old), Some(new)) if old.encoding_name() != new.encoding_name() => {
                notes.push(format!("was {}, becomes {}", old.encoding_name(), new.encoding_name()));
            }
            (Some(diff), ..) if diff.is_empty() => notes.push("empty".into()),
            (Some(diff), None, _) if diff.is_crlf => notes.push("its lines end in CRLF".into()),
            _ => {}
        }
        notes
    }
}

fn nature(version: &FileVersion) -> String {
    match version.kind {
        FileKind::Executable => "an executable file".into(),
        FileKind::Link => format!("a link to {}", quoted(&String::from_utf8_lossy(&version.content))),
        _ => "a file that is not executable".into(),
    }
}

/// A path, in quotes if any of it could be taken for the words around it.
pub fn quoted(path: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || (character.is_ascii_graphic() && character != '"');
    if path.chars().all(is_plain) { one_line(path) } else { format!("\"{}\"", one_line(path).replace('"', "\\\"")) }
}

/// No action names a file that is reached through a link, so that one counts as edited only if nothing is written whole.
fn is_only_edited(path: &str, actions: &[Action]) -> bool {
    let is_named = actions.iter().any(|action| action.kind.changes_files() && names(action, path));
    !actions.iter().any(|action| action.kind == ActionKind::Write && (!is_named || names(action, path)))
}

fn names(action: &Action, path: &str) -> bool {
    let parts = |path| Path::new(path).components().filter(|part| *part != Component::CurDir);
    !action.computed && parts(action.subject.as_str()).eq(parts(path))
}
