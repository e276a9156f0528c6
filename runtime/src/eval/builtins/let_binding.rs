//! `<Let>`.

use super::Ran;
use crate::catalog::PropValues;
use crate::eval::{Call, Stop};
use crate::syntax::Selector;

pub async fn run(call: &Call<'_>) -> Ran {
    if let Some(value) = call.props.value("value") {
        return Ok(Some(value.clone()));
    }
    let selector =
        call.props.text("select").map(Selector::parse).transpose().map_err(|why| Stop::raise("invalid-prop", why))?;
    let mut text = call.content().await?;
    text.truncate(text.trim_end().len());
    if let Some(selector) = selector {
        text = call.context.run.workers.sized(text.len(), move || selector.first_in(&text).unwrap_or(text)).await?;
    }
    Ok(Some(text.into()))
}
