//! `<Evaluate>`.

use std::sync::Arc;

use serde_json::json;

use super::Ran;
use crate::base::Failure;
use crate::catalog::PropValues;
use crate::eval::{Call, Stop};
use crate::generated::{self, Context};
use crate::protocol::{Limits, Selection};

pub async fn run(call: &Call<'_>) -> Ran {
    let run = call.context.run;
    let allow = call.props.texts("allow").unwrap_or_else(|| vec!["read".into()]);
    let profile = run.settings.profile.as_ref().ok_or(Failure::MissingProfile)?;
    let selection = Selection::of(profile, &allow).map_err(|why| Stop::raise("invalid-prop", why))?;
    let text = Arc::<str>::from(call.text_or_content("text").await?);
    let world = call.context.world_at(call.element.span).await;
    world.note_generated(text.clone(), &selection).await?;
    let context = Context {
        reads: world,
        changes: Some(world),
        vocabulary: run.vocabulary.get().await?,
        workers: run.workers,
        selection: &selection,
        directory: call.context.directory,
    };
    let evaluation = generated::evaluate(text, Limits::NONE, context).await?;
    Ok(Some(if call.is_captured() { json!(evaluation).into() } else { evaluation.output.into() }))
}
