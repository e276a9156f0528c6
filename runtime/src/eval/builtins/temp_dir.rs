//! `<TempDir>`.

use std::path::Path;

use super::Ran;
use crate::eval::{Call, RenderContext, Stop};

pub async fn run(call: &Call<'_>) -> Ran {
    let run = call.context.run;
    let (mark, id) = (run.mark(), run.new_id());
    let path = run.world().await.temp_dir(id).await?;
    run.hold(id);
    let Some(children) = &call.element.children else { return Ok(Some((*path).into())) };
    let rendered = RenderContext { directory: &Some(Path::new(&*path).into()), ..call.context }.render(children).await;
    if !matches!(rendered, Err(Stop::Terminal(_))) {
        run.end_conversations(|conversation| conversation > mark).await?;
    }
    run.release_since(mark, rendered).await.map(|()| None)
}
