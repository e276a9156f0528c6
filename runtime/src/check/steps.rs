//! Follows a document in the order in which it runs, through its components and the content that they are given.
//!
//! The list of actions and the preview are both made from this walk, so neither can miss what the other has.

use std::collections::HashSet;

use super::{MAX_COMPONENT_DEPTH, Program, Unit};
use crate::catalog::{self, Body, Builtin, BuiltinId, PropValues};
use crate::syntax::{Element, Node};

/// Components that each use the next twice make an endless walk. After this many of their nodes, none is seen again.
const MAX_COMPONENT_NODES: usize = 50_000;

/// A block or a built-in that a run may come to.
pub(super) struct Step<'a, 'f> {
    pub node: &'a Node,
    /// `None` for a block.
    pub builtin: Option<&'static Builtin>,
    pub frame: &'f Frame<'a, 'f>,
    pub around: Around,
}

/// A document that is being followed.
pub(super) struct Frame<'a, 'f> {
    pub unit: &'a Unit,
    /// The element that invoked it and where that stands, unless it is the root.
    pub caller: Option<(&'a Element, &'f Frame<'a, 'f>)>,
}

/// What the elements around a step make of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Around {
    pub is_repeated: bool,
    /// It may not run, or its error may be caught.
    pub is_conditional: bool,
    pub in_temp_dir: bool,
    pub answerer: Answerer,
}

/// Who answers a question.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Answerer {
    #[default]
    Person,
    DocumentOrPerson,
    Document,
}

pub(super) trait Visitor<'a> {
    /// Is told of every node, whatever it is, before that is looked at.
    fn reach(&mut self, _node: &'a Node, _frame: &Frame<'a, '_>, _around: Around) {}

    fn step(&mut self, step: Step<'a, '_>);

    /// Some of what follows from this line is not followed, because it was before.
    fn skip(&mut self, line: usize);
}

impl<'a> Frame<'a, '_> {
    pub fn text(&self) -> &'a str {
        &self.unit.document.source.text
    }

    /// The elements that lead here, the innermost first.
    pub fn invocations(&self) -> impl Iterator<Item = &'a Element> {
        std::iter::successors(self.caller, |(_, frame)| frame.caller).map(|(element, _)| element)
    }

    pub fn component(&self) -> Option<String> {
        self.invocations().next().map(|element| element.name.clone())
    }

    /// The line of the root document that leads to this offset.
    pub fn root_line(&self, offset: usize) -> usize {
        match self.caller {
            Some((element, caller)) => caller.root_line(element.span.start),
            None => self.unit.document.source.position(offset).0,
        }
    }
}

pub(super) fn walk<'a>(program: &'a Program, visitor: &mut impl Visitor<'a>) {
    let mut walk = Walk { program, visitor, component_nodes: 0, seen: HashSet::new(), may_have_ended: false };
    walk.nodes(program.document().nodes.iter(), &Frame { unit: &program.root, caller: None }, Around::default());
}

struct Walk<'a, 'v, V> {
    program: &'a Program,
    visitor: &'v mut V,
    component_nodes: usize,
    /// The components, and the content given to them, that have been followed.
    seen: HashSet<Followed<'a>>,
    /// Set once a `<Replan />` has been passed, after which no step is sure to run.
    may_have_ended: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Followed<'a> {
    Component(&'a str),
    Content(*const Element, Option<&'a str>),
}

impl<'a, V: Visitor<'a>> Walk<'a, '_, V> {
    fn nodes(&mut self, nodes: impl Iterator<Item = &'a Node>, frame: &Frame<'a, '_>, around: Around) {
        stacker::maybe_grow(128 << 10, 4 << 20, || {
            for node in nodes {
                let around = Around { is_conditional: around.is_conditional || self.may_have_ended, ..around };
                self.visitor.reach(node, frame, around);
                match node {
                    Node::Block(_) => self.visitor.step(Step { node, builtin: None, frame, around }),
                    Node::Element(element) => self.element(node, element, frame, around),
                    Node::Text(_) | Node::Broken(_) => {}
                }
            }
        });
    }

    fn element(&mut self, node: &'a Node, element: &'a Element, frame: &Frame<'a, '_>, around: Around) {
        if let Some(unit) = self.program.components.get(&element.name) {
            return self.invoke(unit, element, frame, around);
        }
        let Some(builtin) = catalog::find(&element.name) else {
            return self.nodes(element.nodes().iter(), frame, around);
        };
        self.visitor.step(Step { node, builtin: Some(builtin), frame, around });
        self.may_have_ended |= builtin.id == BuiltinId::Replan;
        match (builtin.id, builtin.body) {
            (BuiltinId::Content, _) => self.content(element, frame, around),
            (_, Body::Verbatim) => {}
            _ => self.nodes(element.nodes().iter(), frame, inside(builtin, element, around)),
        }
    }

    fn invoke(&mut self, unit: &'a Unit, element: &'a Element, frame: &Frame<'a, '_>, around: Around) {
        let is_recursive = frame.invocations().any(|outer| outer.name == element.name);
        if is_recursive || frame.invocations().count() >= MAX_COMPONENT_DEPTH {
            return self.nodes(element.nodes().iter(), frame, around);
        }
        if self.may_follow(Followed::Component(&element.name), unit.document.source.text.len(), element, frame) {
            return self.nodes(unit.document.nodes.iter(), &Frame { unit, caller: Some((element, frame)) }, around);
        }
        if self.seen.insert(Followed::Content(element, Some(""))) {
            self.nodes(element.nodes().iter(), frame, Around { is_repeated: true, ..around });
        }
    }

    fn content(&mut self, content: &'a Element, frame: &Frame<'a, '_>, around: Around) {
        let Some((invoking, caller)) = frame.caller else { return };
        let slot = content.text("slot");
        let length = invoking.span.end - invoking.span.start;
        if !self.may_follow(Followed::Content(invoking, slot), length, content, frame) {
            return;
        }
        if content.has_only_literals() {
            self.nodes(
                invoking.nodes().iter().filter(|node| node.element().and_then(Element::slot) == slot),
                caller,
                around,
            );
        } else {
            self.nodes(invoking.nodes().iter(), caller, Around { is_conditional: true, ..around });
        }
    }

    /// Only following something again is counted, so a document of any size is followed whole once.
    fn may_follow(&mut self, followed: Followed<'a>, bytes: usize, element: &Element, frame: &Frame<'a, '_>) -> bool {
        const BYTES_PER_NODE: usize = 64;
        if self.seen.insert(followed) {
            return true;
        }
        self.component_nodes += 1 + bytes / BYTES_PER_NODE;
        if self.component_nodes > MAX_COMPONENT_NODES {
            self.visitor.skip(frame.root_line(element.span.start));
        }
        self.component_nodes <= MAX_COMPONENT_NODES
    }
}

fn inside(builtin: &Builtin, element: &Element, around: Around) -> Around {
    match (builtin.id, builtin.body) {
        (_, Body::PerItem | Body::Repeated) => Around { is_repeated: true, ..around },
        (BuiltinId::If | BuiltinId::Switch, _) | (_, Body::Caught | Body::Test) => {
            Around { is_conditional: true, ..around }
        }
        (BuiltinId::TempDir, _) => Around { in_temp_dir: true, ..around },
        (BuiltinId::Answers, _) => Around { answerer: answerer(element).max(around.answerer), ..around },
        _ => around,
    }
}

fn answerer(answers: &Element) -> Answerer {
    let may_delegate = answers.flag("delegate") || !answers.has_only_literals();
    let fits_all = |answer: &Element| {
        answer.name == "Answer"
            && answer.children.is_none()
            && answer.attribute("template").is_none()
            && !answer.has_spread()
    };
    if may_delegate && !answers.child_elements().any(fits_all) {
        Answerer::DocumentOrPerson
    } else {
        Answerer::Document
    }
}
