//! `<Parse>` and `<SafeParse>`.

use serde_json::{Value as Json, json};

use super::{Ran, elicit};
use crate::base::Violation;
use crate::eval::{Call, Stop};

pub async fn strictly(call: &Call<'_>) -> Ran {
    let value = parse(call).await?.map_err(|(_, violations)| {
        let described: Vec<_> = violations.iter().take(5).map(Violation::describe).collect();
        Stop::raise("parse", format!("the content does not fit the schema: {}", described.join("; ")))
    })?;
    Ok(Some(value.into()))
}

pub async fn safely(call: &Call<'_>) -> Ran {
    Ok(Some(match parse(call).await? {
        Ok(value) => json!({"ok": true, "value": value}).into(),
        Err((input, errors)) => json!({"ok": false, "input": input, "errors": errors}).into(),
    }))
}

/// The value, or the input with what is wrong with it.
async fn parse(call: &Call<'_>) -> Result<Result<Json, (String, Vec<Violation>)>, Stop> {
    let schema = elicit::schema(call).await?;
    let input = call.content().await?;
    call.context.note_integers(&input, call.element.span.start);
    let validate = move || match crate::base::json::parse(&input) {
        Ok(value) => match schema.violations(&value) {
            violations if violations.is_empty() => Ok(value),
            violations => Err((input, violations)),
        },
        Err(error) => {
            let (keyword, message) = ("parse".into(), format!("it is not JSON: {error}"));
            Err((input, vec![Violation { instance_path: String::new(), schema_path: String::new(), keyword, message }]))
        }
    };
    Ok(call.context.run.workers.run(validate).await?)
}
