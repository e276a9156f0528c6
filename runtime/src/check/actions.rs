//! Lists what a document will do to the world, for the person who reviews it.

use super::Program;
use super::steps::{self, Answerer, Step, Visitor};
use crate::base::{abridged, json};
use crate::catalog::{BuiltinId, PropValues};
use crate::protocol::{Action, ActionKind, Profile, Selection};
use crate::syntax::template::{self, Piece};
use crate::syntax::{Block, Element, Engine, Node, Written};

/// Content with elements in it is listed again for each of them that acts, so it is cut.
const MAX_NESTED_SUBJECT: usize = 4096;

/// Every branch counts, whether or not it will be taken.
pub(super) fn of(program: &Program, profile: Option<&Profile>) -> Vec<Action> {
    let mut list = List { profile, actions: Vec::new(), is_cut: false };
    steps::walk(program, &mut list);
    if list.is_cut {
        list.actions
            .iter_mut()
            .for_each(|action| action.notes.push("perhaps repeated more often than is listed".into()));
    }
    list.actions
}

struct List<'p> {
    profile: Option<&'p Profile>,
    actions: Vec<Action>,
    is_cut: bool,
}

impl<'a> Visitor<'a> for List<'_> {
    fn step(&mut self, step: Step<'a, '_>) {
        let text = step.frame.text();
        match (step.node, step.builtin) {
            (Node::Block(block), _) => self.add(&step, command(block)),
            (Node::Element(element), Some(builtin)) => {
                self.add(&step, kind(builtin.id, element).map(|(kind, prop)| action(kind, element, prop, text)));
                let writes = generates_writes(builtin.id, element, self.profile);
                self.add(&step, writes.then(|| action(ActionKind::GeneratedWrite, element, "text", text)));
                let replans = builtin.id == BuiltinId::Replan;
                self.add(&step, replans.then(|| Action::new(ActionKind::Replan, "with what the run has printed", 0)));
            }
            _ => {}
        }
    }

    fn skip(&mut self, _: usize) {
        self.is_cut = true;
    }
}

impl List<'_> {
    fn add(&mut self, Step { node, frame, around, .. }: &Step<'_, '_>, action: Option<Action>) {
        let Some(mut action) = action else { return };
        (action.line, action.through) = (frame.root_line(node.span().start), frame.component());
        let is_question = action.kind == ActionKind::Question;
        let notes = [
            (around.is_repeated, "repeated in a loop"),
            (around.in_temp_dir && !is_question, "in a temporary directory"),
            (
                is_question && around.answerer == Answerer::Document,
                "answered by the document itself, so nobody is asked",
            ),
            (is_question && around.answerer == Answerer::DocumentOrPerson, "the document may answer it itself"),
        ];
        action.notes.extend(applying(notes));
        // The props of the outermost component decide what the computed parts come to.
        let mut callers = std::iter::successors(frame.caller, |(_, caller)| caller.caller).last().into_iter();
        if let Some((element, root)) = callers.find(|(element, _)| action.computed && !element.attributes.is_empty()) {
            action.notes.push(format!("for {}", abridged(element.tag.of(root.text()))));
        }
        self.actions.push(action);
    }
}

fn applying<const N: usize>(notes: [(bool, &str); N]) -> impl Iterator<Item = String> {
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned())
}

/// What a built-in does to the world, and the prop that says to what.
pub(super) fn kind(builtin: BuiltinId, element: &Element) -> Option<(ActionKind, &'static str)> {
    let files = if element.attribute("include").is_some() { "include" } else { "path" };
    match builtin {
        BuiltinId::File if element.children.is_some() => Some((ActionKind::Write, "path")),
        BuiltinId::FileCreate => Some((ActionKind::Write, "path")),
        BuiltinId::FileEdit => Some((ActionKind::Edit, files)),
        BuiltinId::FileMove => Some((ActionKind::Move, files)),
        BuiltinId::FileDelete => Some((ActionKind::Delete, "path")),
        BuiltinId::Fetch => Some((ActionKind::Fetch, "url")),
        BuiltinId::Elicit => Some((ActionKind::Question, "message")),
        BuiltinId::Prompt | BuiltinId::Plan => Some((ActionKind::Prompt, "text")),
        _ => None,
    }
}

/// Whether it evaluates generated text that the host's profile may let write.
pub(super) fn generates_writes(builtin: BuiltinId, element: &Element, profile: Option<&Profile>) -> bool {
    let allow = match builtin {
        BuiltinId::Evaluate if is_computed(element, "allow") => return true,
        BuiltinId::Evaluate => element.texts("allow"),
        BuiltinId::Plan => None,
        _ => return false,
    };
    let allow = allow.unwrap_or_else(|| vec!["read".into()]);
    match profile.map(|profile| Selection::of(profile, &allow)) {
        Some(Ok(selection)) => selection.changes_files(),
        // Another host may run it, with tables of its own.
        Some(Err(_)) | None => allow.iter().any(|table| table != "read"),
    }
}

/// Whether the value of a prop is known only at run time. A spread may override what stands before it.
pub(super) fn is_computed(element: &Element, prop: &str) -> bool {
    let mut latest_first = element.attributes.iter().rev();
    let deciding =
        latest_first.find(|attribute| attribute.name == prop || matches!(attribute.value, Written::Spread(_)));
    deciding.is_some_and(|attribute| attribute.value.literal().is_none())
}

fn command(block: &Block) -> Option<Action> {
    let directive = block.directive.as_ref().ok().filter(|directive| directive.engine == Engine::Exec)?;
    let code = block.code().trim_end();
    let is_shell = crate::shell::is_bash(&directive.language);
    let subject = if is_shell { code.to_owned() } else { format!("{}: {code}", directive.language) };
    let notes = [(directive.raw, "`raw`, so its values run as code"), (directive.daemon, "runs in the background")];
    let computed = has_references(template::in_code(code));
    Some(Action { computed, notes: applying(notes).collect(), ..Action::new(ActionKind::Command, subject, 0) })
}

fn action(kind: ActionKind, element: &Element, prop: &str, text: &str) -> Action {
    let (mut subject, mut computed) = subject(element, prop, text);
    if kind == ActionKind::Move && !element.has_spread() {
        let (destination, is_computed) = self::subject(element, if prop == "include" { "into" } else { "to" }, text);
        (subject, computed) = (format!("{subject} → {destination}"), computed || is_computed);
    }
    // Headers can carry a file's content away, and another agent has other powers.
    let telling = ["headers", "agent", "allow", "exclude"].into_iter().filter_map(|prop| element.attribute(prop));
    let notes = telling.map(|attribute| format!("with {}", abridged(attribute.span.of(text)))).collect();
    Action { computed: computed || element.has_spread(), notes, ..Action::new(kind, subject, 0) }
}

/// The prop as it is written, or else the content.
fn subject(element: &Element, prop: &str, text: &str) -> (String, bool) {
    if element.has_spread() && is_computed(element, prop) {
        return (element.tag.of(text).to_owned(), true);
    }
    match element.attribute(prop).map(|attribute| &attribute.value) {
        Some(Written::Quoted(value) | Written::Literal(value)) => (json::to_text(value), false),
        Some(Written::Expression(expression) | Written::Spread(expression)) => {
            (format!("{{{}}}", expression.code.of(text)), true)
        }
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
