//! `<Elicit>`.

use serde_json::Value as Json;

use super::Ran;
use crate::base::{Schema, json};
use crate::catalog::PropValues;
use crate::eval::{Call, RenderContext, Stop};
use crate::protocol::{Answer, Question};

pub async fn run(call: &Call<'_>) -> Ran {
    let schema = schema(call).await?;
    let name = call.element.quoted("as").map(str::to_owned);
    match ask(call.context, Question { name, ..Question::new(call.content().await?, schema.json) }).await? {
        Answer::Value(value) => {
            json::require_exact_integers(&value)
                .map_err(|why| Stop::raise("inexact", format!("invalid answer: {why}")))?;
            Ok(Some(json::as_javascript_reads_it(value).into()))
        }
        Answer::Edited(_) | Answer::Dropped(_) => {
            Err(Stop::raise("failed", "only a review can be answered with an edit"))
        }
    }
}

/// Compiles the `schema` prop.
pub(super) async fn schema(call: &Call<'_>) -> Result<Schema, Stop> {
    let given = call.props.json("schema").cloned().unwrap_or(Json::Null);
    call.context.run.workers.run(move || Schema::compile(&given)).await?.map_err(|why| Stop::raise("invalid-prop", why))
}

/// Gets a validated answer from the enclosing `<Answers>`, or else from the host.
pub(super) async fn ask(context: RenderContext<'_>, question: Question) -> Result<Answer, Stop> {
    let given = match context.answers {
        Some(answers) => Box::pin(answers.to(&question.message)).await?,
        None => None,
    };
    Ok(context.run.world().await.ask(Box::new(question), given).await?)
}
