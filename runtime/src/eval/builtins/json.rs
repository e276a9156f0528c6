//! `<Json>`.

use super::Ran;
use crate::base::json;
use crate::eval::{Call, Stop};

pub async fn run(call: &Call<'_>) -> Ran {
    let value = call.props.value("value").cloned().unwrap_or_default();
    let value = if value.json().is_some() { value } else { call.context.copy(value).await? };
    let weight = value.json().map_or(0, json::weight);
    let text =
        call.context.run.workers.sized(weight, move || value.json().map(|value| json::stringify(value, true))).await?;
    Ok(Some(text.ok_or_else(|| Stop::raise("invalid-prop", "`value` is undefined, which has no JSON form"))?.into()))
}
