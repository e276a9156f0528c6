//! Asking a person.

use serde_json::Value as Json;

use crate::base::json;
use crate::catalog::{Builtin, BuiltinId, Form, Kind, Placement, Prop};
use crate::syntax::{Node, Problem};

const PROPS: &[Prop] = &[Prop::required("schema", Kind::Schema), Prop::REQUIRED_AS];

pub static ELICIT: Builtin = Builtin {
    id: BuiltinId::Elicit,
    name: "Elicit",
    summary: "Asks the person, and binds an answer that fits the JSON Schema.",
    documentation: include_str!("../docs/elicit.md"),
    forms: &[Form::paired(PROPS), Form::self_closing(PROPS)],
    ..Builtin::PLAIN
};

const VALUE: Prop = Prop::required("value", Kind::Data);

pub static ANSWERS: Builtin = Builtin {
    id: BuiltinId::Answers,
    name: "Answers",
    summary: "Answers the questions inside it from its `<Answer>`s.",
    documentation: include_str!("../docs/answers.md"),
    forms: &[Form::paired(&[Prop::optional("delegate", Kind::Flag)])],
    ..Builtin::RESERVED
};

pub static ANSWER: Builtin = Builtin {
    id: BuiltinId::Answer,
    name: "Answer",
    summary: "One answer, for the questions that match its template.",
    forms: &[Form::self_closing(&[VALUE, Prop::optional("template", Kind::Text)]), Form::paired(&[VALUE])],
    placement: Placement::ChildOf("Answers"),
    documentation: include_str!("../docs/answers.md"),
    rules: |element, _| {
        if let Some(Err(why)) = element.literal("value").map(structured) {
            return Some(Problem::new("invalid-prop", element.tag, why));
        }
        let is_plain = element.nodes().iter().all(|node| matches!(node, Node::Text(_) | Node::Broken(_)));
        let problem = Problem::new("misplaced", element.tag, "the template of an `<Answer>` is plain text");
        (!is_plain).then(|| problem.hint("bind the changing part with `<Let>`, and refer to it as `{name}`"))
    },
    ..Builtin::RESERVED
};

pub(crate) fn structured(value: &Json) -> Result<Json, String> {
    let Json::String(text) = value else { return Ok(value.clone()) };
    json::parse(text)
        .map_err(|error| format!("a string `value` is JSON text ({error}); for a word, write value='\"word\"'"))
}
