//! `<File>` and its family, `<Glob>`, `<Grep>` and `<Syntax>` in authored text.

use std::sync::Arc;

use super::Ran;
use crate::catalog::{Builtin, Operation};
use crate::check::fixed_content;
use crate::eval::{Call, Value};
use crate::files::{AccessPolicy, Change, TextSource};
use crate::protocol::{ChangeRequest, Observation, ReadRequest, SyntaxRequest};

pub async fn run(builtin: &Builtin, call: &Call<'_>) -> Ran {
    let Some(describe) = builtin.operation else { return Ok(None) };
    let (run, access, directory) = (call.context.run, AccessPolicy::default(), call.context.directory.clone());
    let change = match describe(&call.props, call.element, &call.context.source().text)? {
        Operation::Read(read) => return value(run.world().await.read(ReadRequest { read, access, directory }).await?),
        Operation::Syntax(names) => {
            return value(
                run.world().await.syntax(SyntaxRequest { names, selection: None, is_for_agent: false }).await?,
            );
        }
        Operation::Write(path) => Change::Write { path, source: text_source(call), text: call.content().await?.into() },
        Operation::Change(change) => change,
    };
    call.context.world_at(call.element.span).await.change(ChangeRequest { change, access, directory }).await?;
    Ok(None)
}

/// It is judged as the preview judges it, so that the two agree on the file's encoding.
fn text_source(call: &Call<'_>) -> TextSource {
    let context = call.context;
    let is_bound = |name: &str| context.scope.get(name).is_some();
    match fixed_content(call.element, &context.unit.document, || Some(context.props.clone()), is_bound) {
        Some(_) => TextSource::Fixed,
        None => TextSource::Computed,
    }
}

fn value(observation: Arc<Observation>) -> Ran {
    Ok(Some(match Arc::unwrap_or_clone(observation) {
        Observation::Grep(matches) => Value::of_matches(matches),
        other => other.into_value().into(),
    }))
}
