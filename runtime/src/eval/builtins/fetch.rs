//! `<Fetch>`.

use serde_json::json;

use super::Ran;
use crate::catalog::PropValues;
use crate::catalog::builtins::network::request_fault;
use crate::eval::{Call, Stop};
use crate::protocol::Fetch;

pub async fn run(call: &Call<'_>) -> Ran {
    let (url, method) = (call.props.text("url"), call.props.text("method"));
    if let Some(fault) = request_fault(url, method) {
        return Err(Stop::raise("invalid-prop", fault));
    }
    call.context.refuse_altered("`url`", url.unwrap_or_default())?;
    let headers = call.props.json("headers").and_then(|headers| headers.as_object()).into_iter().flatten();
    let fetch = Fetch {
        url: url.unwrap_or_default().to_owned(),
        head_only: method.is_some_and(|method| method.eq_ignore_ascii_case("HEAD")),
        must_succeed: !call.is_captured(),
        headers: headers.map(|(name, value)| (name.clone(), crate::base::json::to_text(value))).collect(),
        timeout: call.props.duration("timeout").or(call.context.run.settings.fetch_timeout),
    };
    let response = call.context.world_at(call.element.span).await.fetch(fetch).await?;
    call.context.note_decoded(&response.body, call.element.span.start);
    Ok(Some(if call.is_captured() { json!(response).into() } else { response.body.into() }))
}
