//! Leaves a file or a hunk out of a draft, by editing the draft's source.

use std::ops::Range;

use super::draft::{Draft, applied};
use super::hunk_text::hunks_between;
use super::rewriting::Rewriter;
use crate::base::abridged;
use crate::files::{DiffHunk, FileChange, FileVersion};
use crate::plan::commit_message::DROPPED;
use crate::protocol::{FileStep, Part, Review, UnknownChange};
use crate::syntax::{Document, Element, Node, Source};

/// Each step's version of the file is held at once.
const MAX_VERSION_BYTES: usize = 256 << 20;

/// Why a part cannot be left out. Lines are the Plan's, except where it says otherwise.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CannotDrop {
    /// No diff of the review has this path.
    #[error("the draft has no diff of `{}`. Give the path as the review shows it", abridged(.0))]
    NoSuchFile(String),
    /// No hunk covers this line of the file.
    #[error("no hunk covers line {0} of the file. Give a line that the diff shows, counted in the file as it is now")]
    NoSuchHunk(usize),
    /// The element at this line would no longer apply.
    #[error("the change at line {0} of the Plan needs this one. Drop that one first, or edit the Plan")]
    NeededLater(usize),
    /// The element at this line does something else too.
    #[error("line {0} of the Plan makes this change together with another. Drop that one, or edit the Plan")]
    Inseparable(usize),
    /// One of the project's components makes the change.
    #[error("the component `<{}>` makes this change, at line {line} of the Plan. Edit the Plan instead", abridged(.name))]
    InComponent {
        /// The component's name.
        name: String,
        /// Where it is invoked.
        line: usize,
    },
    /// The remaining hunks would put a password of the file into the Plan.
    #[error("the other hunks would quote a password from the file. Drop the whole file, or edit the Plan")]
    WouldQuoteSecret,
    /// The remaining changes cannot be written as hunks.
    #[error("the file's other changes cannot be written without this one. Drop the whole file, or edit the Plan")]
    NotWritable,
}

impl Review {
    /// The draft's source without one file's changes, or without one hunk. Its prose stays as it is, and gains a last
    /// line which says that it may be outdated.
    pub fn without(&self, part: &Part) -> Result<String, CannotDrop> {
        let document = Document::parse(Source::new("draft", self.draft.clone()));
        let draft = Draft::of(self, &document);
        let mut dropper = Dropper { review: self, draft: &draft, rewriter: Rewriter::new(&document) };
        let index = self.preview.changes.iter().position(|change| change.path == part.path);
        match (index, part.line) {
            (Some(index), Some(line)) => dropper.hunk(&self.preview.changes[index], &draft.steps[index], line)?,
            (Some(index), None) => dropper.file(&part.path, &draft.steps[index])?,
            (None, None) if dropper.unknown_changes(&part.path).next().is_some() => dropper.file(&part.path, &[])?,
            (None, _) => return Err(CannotDrop::NoSuchFile(part.path.clone())),
        }
        let byte_order_mark = &self.draft[..self.draft.len() - document.source.text.len()];
        Ok(byte_order_mark.to_owned() + &dropper.rewriter.finish_with_note(DROPPED))
    }
}

struct Dropper<'a> {
    review: &'a Review,
    draft: &'a Draft<'a>,
    rewriter: Rewriter<'a>,
}

impl<'a> Dropper<'a> {
    fn file(&mut self, path: &str, steps: &[&FileStep]) -> Result<(), CannotDrop> {
        self.require_own_steps(path, steps)?;
        let origin = steps.iter().find_map(|step| step.moved_from.as_deref()).unwrap_or(path);
        for step in steps {
            self.leave_out(step, origin)?;
        }
        for unknown in self.unknown_changes(path) {
            let element = self.draft.element_of_unknown(unknown).ok_or(CannotDrop::Inseparable(unknown.line))?;
            if element.nodes().iter().any(|node| matches!(node, Node::Element(_) | Node::Block(_))) {
                return Err(CannotDrop::Inseparable(unknown.line));
            }
            self.rewriter.remove(element);
        }
        Ok(())
    }

    /// Keeps a step's element from changing the file, which is at `path` by then.
    fn leave_out(&mut self, step: &FileStep, path: &str) -> Result<(), CannotDrop> {
        let element = self.element(step)?;
        if !self.changes_other_files(step) {
            self.rewriter.remove(element);
        } else if element.attribute("include").is_some() {
            self.rewriter.exclude(element, path);
        } else if step.moved_from.as_deref() == Some(path) {
            // A directory is moved whole.
            self.rewriter.move_after(element, &step.path, path);
        }
        Ok(())
    }

    fn changes_other_files(&self, step: &FileStep) -> bool {
        let preview = &self.review.preview;
        let is_of_its_element = |other: &&FileStep| (other.line, other.column) == (step.line, step.column);
        let is_wide =
            self.draft.element_of(step).is_some_and(|it| it.name == "File.Move" || it.attribute("include").is_some());
        preview.steps.iter().filter(is_of_its_element).any(|other| other.path != step.path)
            || (is_wide && preview.unknown.iter().any(|unknown| unknown.line == step.line))
    }

    /// Refuses where a move ties the file to another.
    fn require_own_steps(&self, path: &str, steps: &[&FileStep]) -> Result<(), CannotDrop> {
        let all = &self.review.preview.steps;
        if steps.is_empty() && self.review.preview.changes.iter().any(|change| change.path == path) {
            let taking = all.iter().find(|step| step.moved_from.as_deref() == Some(path));
            return Err(taking.map_or(CannotDrop::NotWritable, |step| CannotDrop::Inseparable(step.line)));
        }
        for moving in steps.iter().filter(|step| step.moved_from.is_some()) {
            let mut later = all.iter().skip_while(|step| step != moving).filter(|step| !steps.contains(step));
            if let Some(step) = later.find(|step| Some(&step.path) == moving.moved_from.as_ref()) {
                return Err(CannotDrop::NeededLater(step.line));
            }
        }
        Ok(())
    }

    fn hunk(&mut self, change: &FileChange, steps: &[&FileStep], line: usize) -> Result<(), CannotDrop> {
        let (Some(before), Some(after)) = (&change.before, &change.after) else {
            return self.file(&change.path, steps);
        };
        let hunks = change.hunks(Part::CONTEXT_LINES).unwrap_or_default();
        let covers = |hunk: &&DiffHunk| hunk.before.start < line && line <= hunk.before.end.max(1);
        let lines = &hunks.iter().find(covers).ok_or(CannotDrop::NoSuchHunk(line))?.before;
        let elements = steps.iter().map(|step| self.element(step)).collect::<Result<Vec<_>, _>>()?;
        if change.weight().saturating_mul(steps.len()) > MAX_VERSION_BYTES {
            return Err(CannotDrop::NotWritable);
        }
        let planned = self.draft.versions(change, steps).ok_or(CannotDrop::NotWritable)?;
        let wanted: Option<Vec<_>> = planned.iter().map(|version| version.with_lines_of(before, lines)).collect();
        let wanted = wanted.ok_or(CannotDrop::NotWritable)?;

        for (index, (step, element)) in steps.iter().zip(elements).enumerate() {
            let (from, to) = (&wanted[index], &wanted[index + 1]);
            let makes_the_hunk = differ_in(before, &planned[index], &planned[index + 1], lines);
            if makes_the_hunk && from == to {
                self.leave_out(step, &step.path)?;
            } else if self.draft.after(step, before, from).as_ref() == Some(to) {
                continue;
            } else if makes_the_hunk {
                let hunks = hunks_between(&step.path, before, from, to, &self.review.draft)?;
                if self.changes_other_files(step) {
                    self.rewriter.exclude(element, &step.path);
                    self.rewriter.edit_after(element, &step.path, &hunks);
                } else {
                    self.rewriter.edit_instead(element, &step.path, &hunks);
                }
            } else {
                return Err(CannotDrop::NeededLater(step.line));
            }
        }
        self.require_unknown_changes_apply(&change.path, before, after, &wanted[steps.len()])
    }

    fn require_unknown_changes_apply(
        &self,
        path: &str,
        original: &FileVersion,
        planned: &FileVersion,
        wanted: &FileVersion,
    ) -> Result<(), CannotDrop> {
        for unknown in self.unknown_changes(path) {
            let element = self.draft.element_of_unknown(unknown);
            let Some(change) = element.and_then(|element| self.draft.change_of(element, path)) else { continue };
            if applied(&change, original, planned).is_some() && applied(&change, original, wanted).is_none() {
                return Err(CannotDrop::NeededLater(unknown.line));
            }
        }
        Ok(())
    }

    fn unknown_changes<'p>(&self, path: &'p str) -> impl Iterator<Item = &'a UnknownChange> + use<'a, 'p> {
        self.review.preview.unknown.iter().filter(move |unknown| {
            unknown.path.as_deref() == Some(path) || unknown.change.as_ref().is_some_and(|change| change.path == path)
        })
    }

    fn element(&self, step: &FileStep) -> Result<&'a Element, CannotDrop> {
        match &step.through {
            Some(name) => Err(CannotDrop::InComponent { name: name.clone(), line: step.line }),
            None => self.draft.element_of(step).ok_or(CannotDrop::NotWritable),
        }
    }
}

/// Whether two later versions of `original` have done different things to these lines of it.
fn differ_in(original: &FileVersion, one: &FileVersion, other: &FileVersion, lines: &Range<usize>) -> bool {
    let runs = |version: &FileVersion| {
        let runs = FileChange::new("", Some(original.clone()), Some(version.clone())).hunks(0).unwrap_or_default();
        let within = runs.into_iter().filter(|run| run.before.start <= lines.end && lines.start <= run.before.end);
        within.map(|run| (run.before, run.lines)).collect::<Vec<_>>()
    };
    runs(one) != runs(other)
}
