//! `<CodeBlock>`.

use super::{Builtin, Form, Kind, Prop, Ran};
use crate::eval::{Call, Stop};
use crate::syntax::Problem;

const LANGUAGE: Prop = Prop::optional("language", Kind::Text);

pub static CODE_BLOCK: Builtin = Builtin {
    name: "CodeBlock",
    summary: "Yields text in a fence that it cannot break out of.",
    documentation: include_str!("code_block.md"),
    forms: &[
        Form::self_closing(&[Prop::required("value", Kind::Text), LANGUAGE, Prop::AS]),
        Form::paired(&[LANGUAGE, Prop::AS]),
    ],
    rules: |element, _| Some(Problem::new("invalid-prop", element.tag, fault(element.literal("language")?.as_str()?)?)),
    run: |call| Box::pin(run(call)),
    ..Builtin::PLAIN
};

fn fault(language: &str) -> Option<&'static str> {
    let breaks_the_fence = |character: char| character == '`' || character.is_whitespace();
    language.contains(breaks_the_fence).then_some("`language` must be one word, with no backtick")
}

async fn run(call: &Call<'_>) -> Ran {
    let language = call.props.text("language").unwrap_or_default();
    if let Some(fault) = fault(language) {
        return Err(Stop::raise("invalid-prop", fault));
    }
    let text = call.text_or_content("value").await?;
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    Ok(Some(format!("{fence}{language}\n{text}\n{fence}").into()))
}
