//! `<CodeBlock>`.

use super::Ran;
use crate::base::fence_around;
use crate::catalog::PropValues;
use crate::catalog::builtins::values::language_fault;
use crate::eval::{Call, Stop};

pub async fn run(call: &Call<'_>) -> Ran {
    let language = call.props.text("language").unwrap_or_default();
    if let Some(fault) = language_fault(language) {
        return Err(Stop::raise("invalid-prop", fault));
    }
    let text = call.text_or_content("value").await?;
    let fence = fence_around(&text);
    Ok(Some(format!("{fence}{language}\n{text}\n{fence}").into()))
}
