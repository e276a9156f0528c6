//! Lists what a document will do to the world, for the person who reviews it.

use std::collections::{HashMap, HashSet};

use super::{Program, Unit};
use crate::catalog;
use crate::protocol::{Action, ActionKind};
use crate::syntax::template::{self, Piece};
use crate::syntax::{Element, Engine, Node, Written};

/// Content with elements in it is listed again for each of them that acts, so it is cut.
const MAX_NESTED_SUBJECT: usize = 4096;

/// Past this many actions, a component's are no longer listed again at each of its uses.
const MAX_REPEATED: usize = 10_000;

/// Every branch counts, whether or not it will be taken.
pub(super) fn of(program: &Program) -> Vec<Action> {
    let source = &program.document().source;
    let (mut actions, mut of_components) = (Vec::new(), HashMap::new());
    for (node, repeats) in flatten(&program.root) {
        let first = actions.len();
        match component(program, node) {
            Some((name, _)) if first > MAX_REPEATED && of_components.contains_key(name) => {}
            Some((name, unit)) => {
                actions.extend_from_slice(of_components.entry(name).or_insert_with(|| through(program, name, unit)));
                // Its props decide what the computed ones come to.
                let tag =
                    node.element().filter(|element| !element.attributes.is_empty()).map(|element| &source[element.tag]);
                for action in actions[first..].iter_mut().filter(|action| action.computed) {
                    action.notes.extend(tag.map(|tag| format!("for {}", crate::base::abridged(tag))));
                }
            }
            None => actions.extend(action(node, &source.text)),
        }
        for action in &mut actions[first..] {
            action.line = source.position(node.span().start).0;
            note_repetition(action, repeats);
        }
    }
    actions
}

fn component<'a>(program: &'a Program, node: &Node) -> Option<(&'a String, &'a Unit)> {
    program.components.get_key_value(&node.element()?.name)
}

/// The actions of a component and of all that it reaches, each once.
fn through(program: &Program, name: &String, unit: &Unit) -> Vec<Action> {
    let (mut actions, mut seen) = (Vec::new(), HashSet::from([name]));
    let mut open = vec![(name, unit, flatten(unit), false)];
    while let Some((name, unit, nodes, is_repeated)) = open.last_mut() {
        let Some((node, repeats)) = nodes.next() else {
            open.pop();
            continue;
        };
        let repeats = repeats || *is_repeated;
        match component(program, node) {
            Some((name, unit)) => open.extend(seen.insert(name).then(|| (name, unit, flatten(unit), repeats))),
            None => actions.extend(action(node, &unit.document.source.text).map(|mut action| {
                note_repetition(&mut action, repeats);
                Action { through: Some((*name).clone()), ..action }
            })),
        }
    }
    actions
}

fn note_repetition(action: &mut Action, repeats: bool) {
    const NOTE: &str = "repeated in a loop";
    if repeats && !action.notes.iter().any(|note| note == NOTE) {
        action.notes.push(NOTE.into());
    }
}

/// The nodes of a document at every depth, in order, each with whether a loop surrounds it.
fn flatten(unit: &Unit) -> impl Iterator<Item = (&Node, bool)> {
    let mut levels = vec![(unit.document.nodes.iter(), false)];
    std::iter::from_fn(move || {
        loop {
            let (nodes, repeats) = levels.last_mut()?;
            let (Some(node), repeats) = (nodes.next(), *repeats) else {
                levels.pop();
                continue;
            };
            let is_loop = |element: &Element| matches!(element.name.as_str(), "Each" | "Loop");
            levels.extend(node.element().map(|element| (element.nodes().iter(), repeats || is_loop(element))));
            return Some((node, repeats));
        }
    })
}

/// The action of one node, without its line.
fn action(node: &Node, text: &str) -> Option<Action> {
    match node {
        Node::Block(block) => {
            let directive = block.directive.as_ref().ok().filter(|directive| directive.engine == Engine::Exec)?;
            let code = block.content.of(text).trim_end();
            let is_shell = matches!(directive.language.as_str(), "bash" | "sh");
            let subject = if is_shell { code.to_owned() } else { format!("{}: {code}", directive.language) };
            let notes =
                [(directive.raw, "`raw`, so its values run as code"), (directive.daemon, "runs in the background")];
            let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect();
            Some(Action {
                computed: has_references(template::in_code(code)),
                notes,
                ..Action::new(ActionKind::Command, subject, 0)
            })
        }
        Node::Element(element) => {
            let (kind, prop) = (catalog::find(&element.name)?.action)(element)?;
            let (subject, computed) = subject(element, prop, text);
            // Headers can carry a file's content away, and another agent has other powers.
            let telling = ["headers", "agent", "allow"].into_iter().filter_map(|prop| element.attribute(prop));
            let notes =
                telling.map(|attribute| format!("with {}", crate::base::abridged(attribute.span.of(text)))).collect();
            Some(Action { computed: computed || element.has_spread(), notes, ..Action::new(kind, subject, 0) })
        }
        Node::Text(_) | Node::Broken(_) => None,
    }
}

/// The prop as it is written, or else the content.
fn subject(element: &Element, prop: &str, text: &str) -> (String, bool) {
    match element.attribute(prop).map(|attribute| &attribute.value) {
        Some(Written::Quoted(value) | Written::Literal(value)) => (crate::base::json::to_text(value), false),
        Some(Written::Expression(expression) | Written::Spread(expression)) => {
            (format!("{{{}}}", expression.code.of(text)), true)
        }
        None if element.has_spread() => (element.tag.of(text).to_owned(), true),
        None => {
            let content = element.inside().of(text).trim();
            let is_plain = element.nodes().iter().all(|node| matches!(node, Node::Text(_)));
            if is_plain {
                return (content.to_owned(), has_references(template::in_prose(content)));
            }
            let end = content.floor_char_boundary(MAX_NESTED_SUBJECT);
            (format!("{}{}", &content[..end], if end < content.len() { "…" } else { "" }), true)
        }
    }
}

fn has_references<'a>(mut pieces: impl Iterator<Item = Piece<'a>>) -> bool {
    pieces.any(|piece| !matches!(piece, Piece::Text(_)))
}
