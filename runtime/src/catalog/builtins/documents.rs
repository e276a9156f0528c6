//! What a document takes from its caller and gives back.

use crate::catalog::{Builtin, BuiltinId, Form, Kind, Placement, Prop};
use crate::syntax::{Document, Element, Node, Problem, Span};

pub static CONTENT: Builtin = Builtin {
    id: BuiltinId::Content,
    name: "Content",
    summary: "In a component, renders what its caller gave it.",
    documentation: include_str!("../docs/content.md"),
    forms: &[Form::self_closing(&[Prop::optional("slot", Kind::Text)])],
    placement: Placement::InComponent,
    ..Builtin::RESERVED
};

pub static OUTPUT: Builtin = Builtin {
    id: BuiltinId::Output,
    name: "Output",
    summary: "At the top level: only these regions print.",
    documentation: include_str!("../docs/output.md"),
    placement: Placement::TopLevel,
    ..Builtin::RESERVED
};

pub static RETURN: Builtin = Builtin {
    id: BuiltinId::Return,
    name: "Return",
    summary: "The value of a document whose frontmatter has `returns`.",
    documentation: include_str!("../docs/return.md"),
    forms: &[Form::self_closing(&[Prop::required("value", Kind::Data)])],
    placement: Placement::TopLevel,
    ..Builtin::RESERVED
};

pub fn return_problems(document: &Document) -> Vec<Problem> {
    let named = |name: &'static str| {
        document.nodes.iter().filter_map(Node::element).filter(move |element| element.name == name)
    };
    let misplaced = |message: &'static str, hint: &'static str| {
        move |element: &Element| Problem::new("misplaced", element.tag, message).hint(hint)
    };
    if document.declarations.returns.is_none() {
        return named("Return")
            .map(misplaced("`<Return>` needs `returns` in the frontmatter", "declare the value's schema there"))
            .collect();
    }
    let missing =
        Problem::new("missing-return", Span::default(), "the frontmatter has `returns`, but nothing is returned");
    let missing = named("Return").next().is_none().then(|| missing.hint("add one top-level `<Return value={…} />`"));
    let repeated = named("Return")
        .skip(1)
        .map(misplaced("a document has only one `<Return>`", "choose the value in its expression"));
    let printing = named("Output")
        .map(misplaced("a document that returns a value prints no text", "remove `<Output>`, or `returns`"));
    missing.into_iter().chain(repeated).chain(printing).collect()
}
