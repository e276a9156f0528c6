//! Binding, parsing and showing values.

use crate::catalog::{Builtin, BuiltinId, Form, Kind, Prop};
use crate::syntax::{Element, Problem, Selector};

pub static LET: Builtin = Builtin {
    id: BuiltinId::Let,
    name: "Let",
    summary: "Binds a value, or its rendered content.",
    documentation: include_str!("../docs/let.md"),
    forms: &[
        Form::self_closing(&[Prop::REQUIRED_AS, Prop::required("value", Kind::Any)]),
        Form::paired(&[Prop::REQUIRED_AS, Prop::optional("select", Kind::Text)]),
    ],
    rules: let_rules,
    ..Builtin::RESERVED
};

fn let_rules(element: &Element, _: &str) -> Option<Problem> {
    if element.children.as_ref().is_some_and(Vec::is_empty) && element.attribute("value").is_none() {
        let problem = Problem::new("wrong-form", element.tag, "`<Let>` has nothing to bind");
        return Some(problem.hint("give it content, or write `<Let as=\"…\" value={…} />`"));
    }
    let why = Selector::parse(element.literal("select")?.as_str()?).err()?;
    Some(Problem::new("invalid-prop", element.attribute("select")?.span, why))
}

pub static JSON: Builtin = Builtin {
    id: BuiltinId::Json,
    name: "Json",
    summary: "Yields a value as indented JSON.",
    documentation: include_str!("../docs/json.md"),
    forms: &[Form::self_closing(&[Prop::required("value", Kind::Any), Prop::AS])],
    ..Builtin::PLAIN
};

const LANGUAGE: Prop = Prop::optional("language", Kind::Text);

pub static CODE_BLOCK: Builtin = Builtin {
    id: BuiltinId::CodeBlock,
    name: "CodeBlock",
    summary: "Yields text in a fence that it cannot break out of.",
    documentation: include_str!("../docs/code_block.md"),
    forms: &[
        Form::self_closing(&[Prop::required("value", Kind::Text), LANGUAGE, Prop::AS]),
        Form::paired(&[LANGUAGE, Prop::AS]),
    ],
    rules: |element, _| {
        Some(Problem::new("invalid-prop", element.tag, language_fault(element.literal("language")?.as_str()?)?))
    },
    ..Builtin::PLAIN
};

pub(crate) fn language_fault(language: &str) -> Option<&'static str> {
    let breaks_the_fence = |character: char| character == '`' || character.is_whitespace();
    language.contains(breaks_the_fence).then_some("`language` must be one word, with no backtick")
}

const FORMS: &[Form] = &[Form::paired(&[Prop::required("schema", Kind::Schema), Prop::REQUIRED_AS])];

pub static PARSE: Builtin = Builtin {
    id: BuiltinId::Parse,
    name: "Parse",
    summary: "Binds its content as JSON that fits the schema.",
    documentation: include_str!("../docs/parse.md"),
    forms: FORMS,
    ..Builtin::PLAIN
};

pub static SAFE_PARSE: Builtin = Builtin {
    id: BuiltinId::SafeParse,
    name: "SafeParse",
    summary: "The same, but binds `{ok: true, value}` or `{ok: false, input, errors}`.",
    documentation: include_str!("../docs/parse.md"),
    forms: FORMS,
    ..Builtin::PLAIN
};
