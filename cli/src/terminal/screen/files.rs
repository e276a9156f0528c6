//! What happens to each file: a heading that says which kind of change it is, and its diff.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use console::Style;
use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::{ActionKind, Part, Review};

use super::Page;
use super::code::Painter;
use super::diff::{Diff, Hunk};
use super::hunks::{Layout, Sides};
use crate::base::words::{counted, one_line};
use crate::terminal::look::{ACCENT, BAD, FAINT, GOOD, Look, PLAIN, STRONG, WARY};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    New,
    Edited,
    Overwritten,
    Moved,
    Deleted,
    /// It comes out otherwise than in the last review.
    Revised,
}

impl Kind {
    pub fn words(self) -> (&'static str, Style) {
        match self {
            Self::New => ("new", GOOD),
            Self::Edited => ("edited", ACCENT),
            Self::Overwritten => ("overwritten", WARY),
            Self::Moved => ("moved", ACCENT),
            Self::Deleted => ("deleted", BAD),
            Self::Revised => ("differs", ACCENT),
        }
    }
}

/// The files that a draft writes whole.
pub struct Writes<'a>(HashSet<&'a str>);

impl<'a> Writes<'a> {
    pub fn of(review: &'a Review) -> Self {
        let writes = review.actions.iter().filter(|action| action.kind == ActionKind::Write);
        let places: HashSet<_> = writes.map(|action| (action.line, &action.through)).collect();
        let steps = review.preview.steps.iter().filter(|step| places.contains(&(step.line, &step.through)));
        let unknown = review.preview.unknown.iter().filter(|change| places.contains(&(change.line, &change.through)));
        let conditional = unknown.filter_map(|unknown| Some(unknown.change.as_ref()?.path.as_str()));
        Self(steps.map(|step| step.path.as_str()).chain(conditional).collect())
    }
}

pub struct File<'a> {
    change: &'a FileChange,
    pub kind: Kind,
    /// `None` for binary data.
    diff: Option<Diff>,
}

impl<'a> File<'a> {
    pub fn of(change: &'a FileChange, writes: &Writes<'_>) -> Self {
        let kind = match (&change.before, &change.after) {
            (None, _) => Kind::New,
            (_, None) => Kind::Deleted,
            _ if change.moved_from.is_some() => Kind::Moved,
            _ if writes.0.contains(change.path.as_str()) => Kind::Overwritten,
            _ => Kind::Edited,
        };
        Self { change, kind, diff: Diff::of(change) }
    }

    /// A file as the last draft left it, and as this one does.
    pub fn revised(change: &'a FileChange) -> Self {
        Self { change, kind: Kind::Revised, diff: Diff::of(change) }
    }

    pub fn path(&self) -> &'a str {
        &self.change.path
    }

    /// The lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        self.diff.as_ref().map_or((0, 0), |diff| (diff.added, diff.removed))
    }

    /// The whole file, then each hunk if there are several.
    pub fn parts(&self) -> Vec<Part> {
        let hunks = self.diff.iter().filter(|diff| diff.hunks.len() > 1).flat_map(|diff| &diff.hunks);
        [Part::file(self.path())].into_iter().chain(hunks.map(|hunk| self.part(hunk))).collect()
    }

    fn part(&self, hunk: &Hunk) -> Part {
        match self.kind {
            Kind::New | Kind::Deleted => Part::file(self.path()),
            _ => Part::hunk(self.path(), hunk.lines.first().map_or(1, |line| line.old)),
        }
    }

    /// `None` if it has no lines to show.
    pub fn layout<'s>(&'s self, painter: &'s Painter, look: Look, sides: Sides) -> Option<Layout<'s>> {
        self.diff.as_ref().filter(|_| !self.is_only_a_link()).map(|diff| Layout::new(diff, painter, look, sides))
    }

    /// Adds the hunks with these indexes, or else all. `are_parts` says whether each can be dropped by itself.
    pub fn hunks<'s>(
        &'s self,
        page: &mut Page<'s>,
        layout: Option<Layout<'s>>,
        indexes: Option<&[usize]>,
        follow_heading: bool,
        are_parts: bool,
    ) {
        let (Some(diff), Some(layout)) = (&self.diff, layout) else { return };
        let (all, path) = (Vec::from_iter(0..diff.hunks.len()), Arc::from(self.path()));
        for (count, hunk) in indexes.unwrap_or(&all).iter().map(|index| &diff.hunks[*index]).enumerate() {
            if are_parts {
                page.part = Some(Rc::new(self.part(hunk)));
            }
            layout.push(page, hunk, &path, follow_heading && count == 0);
        }
    }

    /// The heading for a later step that changes it.
    pub fn later_heading(&self, page: &mut Page, remark: &str) {
        let (look, name) = (page.look, quoted(self.path()));
        let spans = [(&STRONG, &*name), (&FAINT, " · "), (&FAINT, remark)];
        page.heading_from(&name, &look.hang_spans(&look.paint(&FAINT, "── "), "   ", &spans));
    }

    /// Its heading, then `condition` if it may not happen, then what its lines do not show.
    pub fn heading(&self, page: &mut Page, condition: Option<&str>) {
        let (look, (word, style)) = (page.look, self.kind.words());
        let (word, style) = if condition.is_some() { (format!("maybe {word}"), WARY) } else { (word.into(), style) };
        let label = look.paint(&FAINT, "── ") + &look.paint(&style.bold(), &format!("{word} "));
        page.heading_from(&format!("{word} {}", self.name()), &self.title(look, &label, "   ", 0));
        let notes = condition.map(String::from).into_iter().chain(self.notes());
        notes.for_each(|note| page.push(&look.hang(&look.paint(&WARY, "  ↳ "), "    ", &WARY, &note)));
    }

    /// One row for each of `files`.
    pub fn list(files: &[Self], look: Look) -> Vec<String> {
        let words = files.iter().map(|file| file.kind.words().0.len()).max().unwrap_or(0);
        let widths = files.iter().map(|file| console::measure_text_width(&file.name()));
        let names = widths.filter(|width| words + width + 16 <= look.width).max().unwrap_or(0);
        let row = |file: &Self| {
            let (word, style) = file.kind.words();
            let label = look.paint(&style.bold(), &format!("  {word:words$}  "));
            file.title(look, &label, &" ".repeat(words + 4), names)
        };
        files.iter().map(row).collect()
    }

    fn title(&self, look: Look, label: &str, indent: &str, name_width: usize) -> String {
        let name = self.name();
        let gap = " ".repeat(name_width.saturating_sub(console::measure_text_width(&name)) + 1);
        let count = |sign, count| if count == 0 { String::new() } else { format!(" {sign}{count}") };
        let (added, removed) = (count('+', self.counts().0), count('-', self.counts().1));
        let tags = self.tags();
        let spans = [(&STRONG, &*name), (&PLAIN, &gap), (&GOOD, &added), (&BAD, &removed), (&WARY, &tags)];
        look.hang_spans(label, indent, &spans)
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
        match (self.kind, before, after) {
            (Kind::Revised, None, _) => notes.push("the last draft left no such file".into()),
            (Kind::Revised, _, None) => notes.push("this draft leaves no such file".into()),
            _ => {}
        }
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
            (Some(diff), ..) if diff.hunks.is_empty() => notes.push("empty".into()),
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
