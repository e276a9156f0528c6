//! `<If>`, `<Each>` and `<Loop>`.

use super::Ran;
use super::match_lines::Template;
use crate::catalog::PropValues;
use crate::catalog::builtins::control::branches;
use crate::eval::{Call, Helper, RenderContext, Scope, ScopeKind, Stop, Value};

pub async fn if_else(call: &Call<'_>) -> Ran {
    let (then, otherwise) = branches(call.element);
    let chosen = if call.props.value("condition").is_some_and(Value::is_truthy) {
        then
    } else {
        otherwise.get(..1).unwrap_or_default()
    };
    call.context.render(chosen).await.map(|()| None)
}

pub async fn each(call: &Call<'_>) -> Ran {
    let list = call.props.value("in").cloned().unwrap_or_default();
    let name = call.props.text("let").unwrap_or_default();
    if let Some(matches) = list.as_matches()
        && let Some(template) = Template::of(call, name)
    {
        return template.render(matches, call).await.map(|()| None);
    }
    let items: Box<dyn Iterator<Item = Value>> = match list.items() {
        Some(items) => Box::new(items),
        None => Box::new(call.context.script(Helper::Items, "", vec![list], None).await?.into_iter()),
    };
    for item in items {
        let _entered = call.context.enter(ScopeKind::Round);
        let scope = Scope::over(call.context.scope);
        scope.bind(name, item);
        RenderContext { scope: &scope, ..call.context }.render(call.element.nodes()).await?;
    }
    Ok(None)
}

pub async fn repeat(call: &Call<'_>) -> Ran {
    let rounds = call.props.json("max").and_then(|max| max.as_f64()).unwrap_or_default() as u64;
    for _ in 0..rounds {
        match call.context.render(call.element.nodes()).await {
            Err(Stop::Break) => break,
            other => other?,
        }
    }
    Ok(None)
}
