//! `<Test>`.

use std::time::Duration;

use super::Ran;
use crate::catalog::PropValues;
use crate::eval::{Call, RenderContext, Scope, ScopeKind, Stop};
use crate::protocol::{Event, TestReport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

pub async fn run(call: &Call<'_>) -> Ran {
    let (run, source, tag) = (call.context.run, call.context.source(), call.element.tag);
    if !run.settings.runs_tests {
        return Ok(None);
    }
    let (mark, scope) = (run.mark(), Scope::over(call.context.scope));
    let _entered = call.context.enter(ScopeKind::Test);
    let limit = call.props.duration("timeout").unwrap_or(DEFAULT_TIMEOUT);
    let body = RenderContext { scope: &scope, prints_errors: false, ..call.context }.render(call.element.nodes());
    let late =
        |_| Err(Stop::raise("timeout", format!("the test did not end within {limit:?}; `timeout` gives it longer")));
    let ending = tokio::time::timeout(limit, body).await.unwrap_or_else(late);
    let failure = match run.release_since(mark, ending).await.map_err(|stop| stop.placed(source, tag)) {
        Err(Stop::Error(diagnostic)) => Some(*diagnostic),
        other => other.map(|()| None)?,
    };
    run.end_conversations(|conversation| conversation > mark).await?;
    let name = call.props.text("name").map_or_else(|| format!("line {}", source.position(tag.start).0), str::to_owned);
    run.world().await.report(Event::Test(Box::new(TestReport { name, failure }))).await;
    Ok(None)
}
