//! `<Switch>` and `<Case>`.

use super::Ran;
use crate::catalog::builtins::control::is_default;
use crate::eval::{Call, RenderContext, Stop, Value};
use crate::syntax::Element;

pub async fn run(call: &Call<'_>) -> Ran {
    let value = call.props.value("value").cloned().unwrap_or_default();
    let mut chosen = call.element.child_elements().find(|case| is_default(case));
    for case in call.element.child_elements() {
        if let Some(candidate) = call.context.props_of(case).await?.value("value")
            && strictly_equal(call.context, &value, candidate).await?
        {
            chosen = Some(case);
            break;
        }
    }
    call.context.render(chosen.map(Element::nodes).unwrap_or_default()).await.map(|()| None)
}

async fn strictly_equal(context: RenderContext<'_>, a: &Value, b: &Value) -> Result<bool, Stop> {
    match (a, b) {
        (Value::Undefined, other) | (other, Value::Undefined) => Ok(matches!(other, Value::Undefined)),
        (Value::Json(a), Value::Json(b)) if !a.original().is_array() && !a.original().is_object() => {
            Ok(a.original() == b.original())
        }
        _ => Ok(context.compute("a === b", "a,b", vec![a.clone(), b.clone()]).await?.is_truthy()),
    }
}
