//! Branches, loops and errors.

use serde_json::Value as Json;

use crate::catalog::{Body, Builtin, BuiltinId, Form, Kind, Placement, Prop};
use crate::syntax::{Element, Node, Problem};

pub static IF: Builtin = Builtin {
    id: BuiltinId::If,
    name: "If",
    summary: "Renders its content if the condition is truthy.",
    documentation: include_str!("../docs/if.md"),
    forms: &[Form::paired(&[Prop::required("condition", Kind::Any)])],
    rules: if_rules,
    ..Builtin::RESERVED
};

pub static ELSE: Builtin = Builtin {
    id: BuiltinId::Else,
    name: "Else",
    summary: "The other branch, last inside its `<If>`.",
    documentation: include_str!("../docs/if.md"),
    placement: Placement::ChildOf("If"),
    ..Builtin::RESERVED
};

/// The nodes before `<Else>`, and the nodes from it on.
pub(crate) fn branches(element: &Element) -> (&[Node], &[Node]) {
    let nodes = element.nodes();
    let is_else = |node: &Node| node.element().is_some_and(|child| child.name == "Else");
    nodes.split_at(nodes.iter().position(is_else).unwrap_or(nodes.len()))
}

fn if_rules(element: &Element, text: &str) -> Option<Problem> {
    let stray = branches(element).1.iter().skip(1).find(|node| !node.is_blank(text))?;
    let problem = Problem::new("misplaced", stray.span(), "only whitespace may follow `<Else>…</Else>`");
    Some(problem.hint("move this before `<Else>`, or after `</If>`"))
}

pub static SWITCH: Builtin = Builtin {
    id: BuiltinId::Switch,
    name: "Switch",
    summary: "Renders the first `<Case>` that is strictly equal.",
    documentation: include_str!("../docs/switch.md"),
    forms: &[Form::paired(&[Prop::required("value", Kind::Any)])],
    rules: switch_rules,
    ..Builtin::RESERVED
};

pub static CASE: Builtin = Builtin {
    id: BuiltinId::Case,
    name: "Case",
    summary: "One branch of a `<Switch>`, with either prop.",
    documentation: include_str!("../docs/switch.md"),
    forms: &[Form::paired(&[Prop::optional("value", Kind::Any), Prop::optional("default", Kind::Flag)])],
    placement: Placement::ChildOf("Switch"),
    rules: |element, _| {
        let problem = Problem::new("wrong-form", element.tag, "`<Case>` takes either `value` or a bare `default`");
        (element.attribute("value").is_some() == is_default(element)).then_some(problem)
    },
    ..Builtin::RESERVED
};

pub(crate) fn is_default(case: &Element) -> bool {
    case.literal("default") == Some(&Json::Bool(true))
}

fn switch_rules(element: &Element, text: &str) -> Option<Problem> {
    let mut nodes = element.nodes().iter().filter(|node| !node.is_blank(text));
    if let Some(stray) = nodes.find(|node| node.element().is_none_or(|child| child.name != "Case")) {
        let problem = Problem::new("misplaced", stray.span(), "`<Switch>` holds only `<Case>` elements");
        return Some(problem.hint("move this into a `<Case>`, or out of the `<Switch>`"));
    }
    let second = element.child_elements().filter(|case| is_default(case)).nth(1)?;
    Some(Problem::new("misplaced", second.tag, "`<Switch>` has more than one `<Case default>`").hint("remove one"))
}

pub static EACH: Builtin = Builtin {
    id: BuiltinId::Each,
    name: "Each",
    summary: "Renders its content for each item. What it binds inside does not last.",
    documentation: include_str!("../docs/each.md"),
    forms: &[Form::paired(&[Prop::required("in", Kind::List), Prop::required("let", Kind::Binding), Prop::AS])],
    body: Body::PerItem,
    ..Builtin::RESERVED
};

pub static LOOP: Builtin = Builtin {
    id: BuiltinId::Loop,
    name: "Loop",
    summary: "Renders its content up to `max` times.",
    documentation: include_str!("../docs/loop.md"),
    forms: &[Form::paired(&[Prop::required("max", Kind::Count), Prop::optional("name", Kind::Text)])],
    body: Body::Repeated,
    ..Builtin::RESERVED
};

pub static BREAK: Builtin = Builtin {
    id: BuiltinId::Break,
    name: "Break",
    summary: "Leaves the nearest `<Loop>`.",
    documentation: include_str!("../docs/loop.md"),
    forms: &[Form::self_closing(&[])],
    placement: Placement::InLoop,
    ..Builtin::RESERVED
};

pub static FAIL: Builtin = Builtin {
    id: BuiltinId::Fail,
    name: "Fail",
    summary: "Stops the run with that error.",
    documentation: include_str!("../docs/fail.md"),
    forms: &[Form::self_closing(&[Prop::required("message", Kind::Text)])],
    ..Builtin::PLAIN
};

pub static REPLAN: Builtin = Builtin {
    id: BuiltinId::Replan,
    name: "Replan",
    summary: "Ends the run well, and asks the agent for another Plan with what the run printed.",
    documentation: include_str!("../docs/replan.md"),
    forms: &[Form::self_closing(&[])],
    ..Builtin::PLAIN
};

pub static PRINT_ERRORS: Builtin = Builtin {
    id: BuiltinId::PrintErrors,
    name: "PrintErrors",
    summary: "Prints errors inside it as comments, and goes on.",
    documentation: include_str!("../docs/print_errors.md"),
    body: Body::Caught,
    ..Builtin::RESERVED
};
