//! Finds the elements behind each changed file of a review, and what the file holds after each of them.

use std::collections::{BTreeMap, HashMap};

use crate::catalog::{self, Operation, PropValues};
use crate::files::{Change, FileChange, FileEntry, FileVersion, Lookup, Lookups, Presence, Tree, WorkspacePath};
use crate::protocol::{FileStep, Review, UnknownChange};
use crate::syntax::{Block, Document, Element, Node};

pub(super) struct Draft<'a> {
    pub document: &'a Document,
    /// By line and column.
    pub elements: BTreeMap<(usize, usize), &'a Element>,
    pub blocks: Vec<&'a Block>,
    /// For each of the preview's changes, the steps that lead to it, in order.
    pub steps: Vec<Vec<&'a FileStep>>,
}

impl<'a> Draft<'a> {
    pub fn of(review: &'a Review, document: &'a Document) -> Self {
        let (mut elements, mut blocks) = (BTreeMap::new(), Vec::new());
        let mut unvisited: Vec<_> = document.nodes.iter().collect();
        while let Some(node) = unvisited.pop() {
            match node {
                Node::Element(element) => {
                    elements.insert(document.source.position(element.span.start), &**element);
                    unvisited.extend(element.nodes());
                }
                Node::Block(block) => blocks.push(&**block),
                Node::Text(_) | Node::Broken(_) => {}
            }
        }
        Self { document, elements, blocks, steps: steps_by_change(review) }
    }

    /// `None` for a step that stands in one of the project's components.
    pub fn element_of(&self, step: &FileStep) -> Option<&'a Element> {
        self.elements.get(&(step.line, step.column)).copied().filter(|_| step.through.is_none())
    }

    pub fn elements_on(&self, line: usize) -> impl Iterator<Item = &'a Element> {
        self.elements.range((line, 0)..(line + 1, 0)).map(|(_, element)| *element)
    }

    /// `None` unless one element of the draft itself can be meant.
    pub fn element_of_unknown(&self, change: &UnknownChange) -> Option<&'a Element> {
        let path = change.path.as_deref().filter(|_| change.through.is_none())?;
        let path = WorkspacePath::parse(path).ok()?;
        let names_it = |element: &&Element| {
            element.text("path").is_some_and(|written| WorkspacePath::parse(written).is_ok_and(|it| it == path))
        };
        let mut candidates = self.elements_on(change.line).filter(names_it);
        candidates.next().filter(|_| candidates.next().is_none())
    }

    /// What an element asks to have done to the file at `path`, if its props alone say that.
    pub fn change_of(&self, element: &Element, path: &str) -> Option<Change> {
        match catalog::find(&element.name)?.literal_operation(element, &self.document.source.text)? {
            Ok(Operation::Change(change)) => Some(change),
            Ok(Operation::Wide(wide)) => wide.changes(&[path.to_owned()]).ok()?.pop(),
            _ => None,
        }
    }

    /// The file before its first step and after each. `None` if it is missing at some point, or a step cannot be redone.
    pub fn versions(&self, change: &FileChange, steps: &[&FileStep]) -> Option<Vec<FileVersion>> {
        let mut versions = vec![change.before.clone()?];
        for step in steps.split_last()?.1 {
            versions.push(self.after(step, &versions[0], versions.last()?)?);
        }
        versions.push(change.after.clone()?);
        Some(versions)
    }

    /// What a step makes of a file that held `original` at the start of the run.
    pub fn after(&self, step: &FileStep, original: &FileVersion, before: &FileVersion) -> Option<FileVersion> {
        match step.moved_from {
            Some(_) => Some(before.clone()),
            None => applied(&self.change_of(self.element_of(step)?, &step.path)?, original, before),
        }
    }
}

/// What a change to one file makes of it.
pub(super) fn applied(change: &Change, original: &FileVersion, before: &FileVersion) -> Option<FileVersion> {
    let path = change.path();
    let entry = FileEntry::new(path.as_str(), Presence::Read(before.clone()));
    let lookups = Lookups::from([(path.as_written().to_owned(), Lookup::Found(entry))]);
    let mut tree = Tree::new(&lookups);
    tree.set_past(path.as_str().to_owned(), Some(original.content.clone()), None);
    tree.apply(change).ok()?.after
}

/// Goes backwards, since a change is known by the path at which its file ends up.
fn steps_by_change(review: &Review) -> Vec<Vec<&FileStep>> {
    let changes = &review.preview.changes;
    let mut by_path: HashMap<_, _> = changes.iter().enumerate().map(|(index, it)| (it.path.as_str(), index)).collect();
    let mut steps = vec![Vec::new(); changes.len()];
    for step in review.preview.steps.iter().rev() {
        let Some(index) = by_path.get(step.path.as_str()).copied() else { continue };
        steps[index].push(step);
        by_path.extend(step.moved_from.as_deref().map(|source| (source, index)));
    }
    steps.iter_mut().for_each(|steps| steps.reverse());
    steps
}
