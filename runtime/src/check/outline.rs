//! The steps of a document that bear on files, in order. It is made from the syntax tree alone.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::Program;
use super::actions::{self, generates_writes, is_computed};
use super::bindings::bound_in;
use super::steps::{self, Around, Frame, Step, Visitor};
use crate::catalog::{Builtin, BuiltinId, Operation, PropValues};
use crate::files::{Change, Conflict, Edit, TextSource, WideChange, WorkspacePath};
use crate::protocol::{ActionKind, Profile, Uncertainty, UnknownChange};
use crate::syntax::template::{self, Piece};
use crate::syntax::{Document, Element, Engine, Node, Span, Verbatim};

#[derive(Clone, Default)]
pub struct Outline(pub(super) Vec<Item>);

#[derive(Clone)]
pub(super) enum Item {
    Known(Box<KnownChange>),
    /// Once its files have been listed, it follows the changes that it comes to.
    Wide(Box<KnownChange<WideChange>>, Listing),
    /// With the paths that it touches, as far as those are known.
    Unknown(UnknownChange, Vec<WorkspacePath>),
    /// The end of a directory's move that is sure to run: the directory itself, which is empty by then, and its new path.
    Directory(WorkspacePath, WorkspacePath),
    /// A command or a prompt, after which any file may be different.
    Process,
}

/// How far the files of a wide change are known.
#[derive(Clone)]
pub(super) enum Listing {
    Due,
    Done,
    /// Earlier steps change what git ignores, so the run may find other files.
    Doubtful,
    Failed,
    Conflict(Conflict),
}

#[derive(Clone)]
pub(super) struct KnownChange<C = Change> {
    pub change: C,
    /// The wide change that it is one of.
    pub part_of: Option<Arc<WideChange>>,
    /// Its element's place among all the elements and blocks that a run may come to.
    pub number: usize,
    pub line: usize,
    pub through: Option<String>,
    /// Set unless it runs exactly once.
    pub uncertainty: Option<Uncertainty>,
    pub document: Arc<Document>,
    pub tag: Span,
    pub fence: Option<Verbatim>,
}

impl<C> KnownChange<C> {
    /// Another change by the same element.
    pub fn with<D>(&self, change: D, part_of: Option<Arc<WideChange>>) -> Box<KnownChange<D>> {
        let Self { number, line, uncertainty, tag, .. } = *self;
        let (through, document) = (self.through.clone(), self.document.clone());
        Box::new(KnownChange { change, part_of, number, line, through, uncertainty, document, tag, fence: None })
    }
}

/// A place in a run: the offset of a node, then that of each element that invoked the component in which it stands.
pub type Position = Vec<usize>;

impl Outline {
    /// `props` are the root's, if they are known. With `from`, what comes before that place is left out.
    pub fn of(program: &Program, profile: Option<&Profile>, props: Option<&Json>, from: Option<Position>) -> Self {
        let mut bound = vec!["props"];
        for unit in std::iter::once(&program.root).chain(program.components.values()) {
            bound_in(&unit.document.nodes, &mut bound);
        }
        let mut builder = Builder {
            has_started: from.is_none(),
            is_ambiguous: false,
            profile,
            props,
            from,
            bound: bound.into_iter().collect(),
            items: Vec::new(),
            reached: 0,
            is_cut: false,
        };
        steps::walk(program, &mut builder);
        Self(if builder.is_ambiguous { Vec::new() } else { builder.items })
    }

    /// How many steps it has. Each file of a wide change is one.
    pub fn steps(&self) -> usize {
        self.0.len()
    }

    pub fn changes_files(&self) -> bool {
        self.0.iter().any(|item| !matches!(item, Item::Process))
    }

    /// Keeps the steps that the start of a run has to look at: those whose conflicts are certain, and pasted diffs,
    /// whose names and line numbers are held against the files as they are then.
    #[must_use]
    pub fn for_preflight(mut self) -> Self {
        let first_process = self.0.iter().position(|item| matches!(item, Item::Process)).unwrap_or(self.0.len());
        let is_needed = |(index, item): (usize, &Item)| {
            let (uncertainty, is_pasted) = match item {
                Item::Known(known) => (
                    known.uncertainty,
                    matches!(&known.change, Change::Edit(_, Edit::Hunks(patch)) if patch.refers_to_the_original()),
                ),
                Item::Wide(wide, _) => (wide.uncertainty, false),
                Item::Unknown(..) | Item::Directory(..) | Item::Process => return false,
            };
            is_pasted || (index < first_process && uncertainty.is_none())
        };
        self.0.truncate(self.0.iter().enumerate().rposition(is_needed).map_or(0, |last| last + 1));
        self
    }

    /// The old and the new path of each directory that is sure to be moved, an inner one before the one around it.
    pub fn moved_directories(&self) -> impl Iterator<Item = (&WorkspacePath, &WorkspacePath)> {
        self.0.iter().filter_map(|item| if let Item::Directory(path, to) = item { Some((path, to)) } else { None })
    }

    /// Every path that is known, each once, even if what happens to it is not.
    pub fn named_paths(&self) -> Vec<WorkspacePath> {
        let paths = self.0.iter().flat_map(|item| match item {
            Item::Known(known) => known.change.paths().collect(),
            Item::Unknown(_, paths) => paths.iter().collect(),
            Item::Wide(..) | Item::Directory(..) | Item::Process => Vec::new(),
        });
        let mut seen = HashSet::new();
        paths.filter(|path| seen.insert(path.as_written())).cloned().collect()
    }
}

struct Builder<'a> {
    profile: Option<&'a Profile>,
    props: Option<&'a Json>,
    from: Option<Position>,
    has_started: bool,
    /// Whether the run comes to `from` more than once, so that it does not say what is left.
    is_ambiguous: bool,
    /// Every name that anything binds. Text with any other `{name}` in it is written as it stands.
    bound: HashSet<&'a str>,
    items: Vec<Item>,
    /// The elements and blocks so far.
    reached: usize,
    is_cut: bool,
}

impl<'a> Visitor<'a> for Builder<'_> {
    fn reach(&mut self, node: &'a Node, frame: &Frame<'a, '_>, around: Around) {
        self.reached += usize::from(matches!(node, Node::Element(_) | Node::Block(_)));
        let here = std::iter::once(node.span().start).chain(frame.invocations().map(|element| element.span.start));
        if self.from.as_ref().is_some_and(|from| here.eq(from.iter().copied())) {
            self.is_ambiguous |= self.has_started || around.is_repeated;
            self.has_started = true;
        }
    }

    fn step(&mut self, step: Step<'a, '_>) {
        let item = match (step.node, step.builtin) {
            _ if !self.has_started => None,
            (Node::Block(block), _) => block
                .directive
                .as_ref()
                .is_ok_and(|directive| directive.engine == Engine::Exec)
                .then_some(Item::Process),
            (_, Some(Builtin { id: BuiltinId::Prompt, .. })) => Some(Item::Process),
            (Node::Element(element), Some(builtin)) if !step.around.in_temp_dir => {
                self.element(builtin, element, &step)
            }
            _ => None,
        };
        self.items.extend(item);
    }

    fn skip(&mut self, line: usize) {
        if !std::mem::replace(&mut self.is_cut, true) {
            let reason = Uncertainty::TooManySteps;
            self.items.push(Item::Unknown(
                UnknownChange { line, through: None, path: None, reason, change: None },
                Vec::new(),
            ));
        }
        self.items.push(Item::Process);
    }
}

impl Builder<'_> {
    fn element(&self, builtin: &Builtin, element: &Element, step: &Step<'_, '_>) -> Option<Item> {
        use ActionKind::{Delete, Move, Write};
        let writes_generated = generates_writes(builtin.id, element, self.profile);
        if !writes_generated
            && !matches!(actions::kind(builtin.id, element), Some((Write | ActionKind::Edit | Move | Delete, _)))
        {
            return None;
        }
        let (frame, text) = (step.frame, step.frame.text());
        let (line, through) = (frame.root_line(element.span.start), frame.component());
        let unknown = |reason, paths: Vec<WorkspacePath>| {
            let path = paths.first().map(WorkspacePath::to_string);
            Some(Item::Unknown(UnknownChange { line, through: through.clone(), path, reason, change: None }, paths))
        };
        if writes_generated {
            return unknown(Uncertainty::Generated, Vec::new());
        }
        let is_of_form = |prop: &str| builtin.form_of(element).is_some_and(|form| form.prop(prop).is_some());
        if ["path", "to", "include", "exclude", "into"]
            .iter()
            .any(|prop| is_of_form(prop) && is_computed(element, prop))
        {
            return unknown(Uncertainty::ComputedPath, Vec::new());
        }
        let uncertainty = match step.around {
            around if around.is_repeated => Some(Uncertainty::Repeated),
            around => around.is_conditional.then_some(Uncertainty::Conditional),
        };
        let (document, tag) = (frame.unit.document.clone(), element.tag);
        let place = KnownChange {
            change: (),
            part_of: None,
            number: self.reached,
            line,
            through: through.clone(),
            uncertainty,
            document,
            tag,
            fence: None,
        };
        let change = match builtin.literal_operation(element, text) {
            Some(Ok(Operation::Wide(wide))) => return Some(Item::Wide(place.with(wide, None), Listing::Due)),
            Some(Ok(Operation::Change(change))) => Some(change),
            Some(Ok(Operation::Write(path))) => {
                let content = fixed_content(
                    element,
                    &frame.unit.document,
                    || self.props_in(frame),
                    |name| self.bound.contains(name),
                );
                content.map(|content| Change::Write { path, text: content.into(), source: TextSource::Fixed })
            }
            _ => None,
        };
        let Some(change) = change else {
            let paths = ["path", "to"].into_iter().filter_map(|prop| WorkspacePath::parse(element.text(prop)?).ok());
            return unknown(Uncertainty::ComputedText, paths.collect());
        };
        let mut known = place.with(change, None);
        known.fence = (builtin.id == BuiltinId::FileEdit).then(|| Verbatim::of(element, text).ok()).flatten();
        Some(Item::Known(known))
    }

    /// A component's props are known if they are all literals.
    fn props_in(&self, frame: &Frame<'_, '_>) -> Option<Json> {
        let Some((element, _)) = frame.caller else { return self.props.cloned() };
        let given = element.attributes.iter().filter(|attribute| !matches!(attribute.name.as_str(), "as" | "slot"));
        let given = given.map(|attribute| Some((attribute.name.clone(), attribute.value.literal()?.clone())));
        frame.unit.document.declarations.complete_props(given.collect::<Option<Map<_, _>>>()?).ok()
    }
}

/// What an element's children render as, if that takes no binding and runs nothing.
pub fn fixed_content(
    element: &Element,
    document: &Document,
    props: impl FnOnce() -> Option<Json>,
    is_bound: impl Fn(&str) -> bool,
) -> Option<String> {
    let (mut content, props) = (String::new(), std::cell::LazyCell::new(props));
    for node in element.nodes() {
        let span = match node {
            Node::Text(span) => span,
            // Its characters follow as text.
            Node::Broken(_) => continue,
            Node::Element(_) | Node::Block(_) => return None,
        };
        for piece in template::in_prose(&document.source[*span]) {
            content.push_str(&match piece {
                Piece::Text(text) => document.source.with_lf(text),
                Piece::Meta(path) => template::declared_text(&document.declarations.meta, path),
                Piece::Prop(path) => template::declared_text(props.as_ref()?, path),
                Piece::Binding(reference) if is_bound(reference.root()) => return None,
                Piece::Binding(reference) => reference.0.into(),
            });
        }
    }
    Some(content)
}
