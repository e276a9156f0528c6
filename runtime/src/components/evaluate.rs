//! `<Evaluate>`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{Builtin, Form, Kind, Prop, Ran};
use crate::effect::Effect;
use crate::eval::{Call, Stop};
use crate::failure::Failure;
use crate::generated::{self, Context, Limits, Selection};
use crate::question::ActionKind;
use crate::syntax::Element;

const ALLOW: Prop = Prop::optional("allow", Kind::Texts);

pub static EVALUATE: Builtin = Builtin {
    name: "Evaluate",
    summary: "Runs generated XMD that may only read, or with `allow={[\"write\"]}` write, files.",
    documentation: include_str!("evaluate.md"),
    forms: &[
        Form::self_closing(&[Prop::required("text", Kind::Text), ALLOW, Prop::AS]),
        Form::paired(&[ALLOW, Prop::AS]),
    ],
    action: |element| (!only_reads(element)).then_some((ActionKind::GeneratedWrite, "text")),
    run: |call| Box::pin(run(call)),
    ..Builtin::RESERVED
};

fn only_reads(element: &Element) -> bool {
    let is_read = |allow: &Json| allow.as_array().is_some_and(|tables| tables.iter().all(|table| table == "read"));
    !element.has_spread() && element.attribute("allow").is_none_or(|allow| allow.value.literal().is_some_and(is_read))
}

async fn run(call: &Call<'_>) -> Ran {
    let run = call.site.run;
    let allow = call.props.texts("allow").unwrap_or_else(|| vec!["read".into()]);
    let profile = run.settings.profile.as_ref().ok_or(Failure::MissingProfile)?;
    let selection = Selection::of(profile, &allow).map_err(|why| Stop::raise("invalid-prop", why))?;
    let text = Arc::<str>::from(call.text_or_content("text").await?);
    run.perform(Effect::Admit { text: text.clone(), selection: selection.clone() }).await?;
    let context = Context {
        world: run.world().await?,
        workers: run.workers,
        selection: &selection,
        directory: call.site.directory,
    };
    let evaluation = generated::evaluate(text, Limits::NONE, context).await?;
    Ok(Some(if call.is_captured() { json!(evaluation).into() } else { evaluation.output.into() }))
}
