//! Notes where each text of one document goes. Once all documents are walked, that decides which must be exact.

use std::collections::HashSet;

use super::flow::{Flow, Part, Place, Purpose, Purposes};
use super::inexact::Inexact;
use crate::catalog::BuiltinId;
use crate::syntax::script::identifier_length;
use crate::syntax::template::Piece;
use crate::syntax::{Element, Problem};

/// Adds to the flow what the texts of one document read.
pub(super) struct Reads<'a> {
    pub flow: &'a mut Flow,
    pub component: &'a str,
    /// The component whose content this is, and which lends its bindings.
    pub lender: Option<&'a str>,
}

impl Reads<'_> {
    pub fn references<'t>(&mut self, pieces: impl Iterator<Item = Piece<'t>>, to: Place) {
        for piece in pieces.take_while(|_| to != Place::PRINTED) {
            match piece {
                Piece::Prop(path) => self.prop(path.split('.').next().unwrap_or_default(), to),
                Piece::Binding(reference) => match (reference.root(), reference.members().next()) {
                    ("props", Some(prop)) => self.prop(prop, to),
                    // A command's status holds nothing of its output.
                    (_, Some("exitCode")) => {}
                    (name, _) => self.binding(name, to),
                },
                Piece::Text(_) | Piece::Meta(_) => {}
            }
        }
    }

    pub fn javascript(&mut self, code: &str, free_names: &[String], to: Place) {
        for name in free_names {
            if name != "props" {
                self.binding(name, to);
                continue;
            }
            for after in code.split("props").skip(1) {
                match after.strip_prefix('.') {
                    Some(member) => self.prop(&member[..identifier_length(member)], to),
                    None => self.binding("props", to),
                }
            }
        }
    }

    fn binding(&mut self, name: &str, to: Place) {
        for component in std::iter::once(self.component).chain(self.lender) {
            self.flow.pass_from(component, Part::Binding(name.into()), to);
        }
        if name == "props" {
            self.flow.pass_from(self.component, Part::Spread, to);
        }
    }

    fn prop(&mut self, name: &str, to: Place) {
        self.flow.pass_from(self.component, Part::Prop(name.into()), to);
        self.flow.pass_from(self.component, Part::Spread, to);
    }
}

/// Where a built-in puts one of its props, given where its `result` goes.
pub(super) fn of_prop(builtin: BuiltinId, prop: &str, result: Place) -> Place {
    use BuiltinId::*;
    match (builtin, prop) {
        (FileEdit, "old" | "new") => Place::of(Purpose::File),
        (File | FileEdit | FileCreate | FileMove | FileDelete, "path" | "to" | "into" | "") | (Fetch, "url" | "") => {
            Place::of(Purpose::Argument)
        }
        (Prompt, "text") => Place::of(Purpose::Prompt),
        (Let | Json | CodeBlock | Return, "value" | "") => result,
        _ => Place::PRINTED,
    }
}

/// Where a built-in puts its content, likewise.
pub(super) fn of_content(builtin: BuiltinId, result: Place) -> Place {
    use BuiltinId::*;
    match builtin {
        File => Place::of(Purpose::File),
        Prompt | Plan => Place::of(Purpose::Prompt),
        Elicit | Answer | Evaluate | Assert(_) | AssertThrows => Place::PRINTED,
        _ => result,
    }
}

/// Where an element's result goes, if the text around it goes to `outside`.
pub(super) fn of_result(element: &Element, outside: Place, component: &str, flow: &mut Flow) -> Place {
    element.quoted("as").map_or(outside, |name| flow.place(component, Part::Binding(name.into())))
}

/// What a document's walk leaves to be decided.
#[derive(Default)]
pub(super) struct Pending {
    /// Where the text, prop or block at each offset goes.
    pub destinations: Vec<(usize, Place)>,
    pub inexact: Vec<PendingProblem>,
}

pub(super) struct PendingProblem {
    pub inexact: Inexact,
    pub to: Place,
    /// The offset of the node that raises it at run time, if it is left to that.
    pub deferred_to: Option<usize>,
}

impl Pending {
    pub fn note(&mut self, offset: usize, to: Place) {
        self.destinations.extend((to != Place::PRINTED).then_some((offset, to)));
    }

    pub fn exact_offsets(&self, purposes: &Purposes) -> HashSet<usize> {
        self.destinations.iter().filter(|(_, to)| purposes.of(*to) >= Purpose::File).map(|(at, _)| *at).collect()
    }

    /// Each error, with the node that it is left to.
    pub fn errors(self, purposes: &Purposes) -> impl Iterator<Item = (Problem, Option<usize>)> {
        let errors = self.inexact.into_iter().filter(|found| purposes.of(found.to) >= found.inexact.error_from);
        errors.map(|found| (found.inexact.problem, found.deferred_to))
    }
}
