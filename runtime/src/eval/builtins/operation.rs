//! `<File>`, `<File.Delete>`, `<Glob>`, `<Grep>` and `<Syntax>` in authored text.

use std::sync::Arc;

use super::Ran;
use crate::catalog::{Builtin, Operation};
use crate::eval::Call;
use crate::files::AccessPolicy;
use crate::protocol::{Change, ChangeRequest, Observation, ReadRequest, SyntaxRequest};

pub async fn run(builtin: &Builtin, call: &Call<'_>) -> Ran {
    let Some(describe) = builtin.operation else { return Ok(None) };
    let (run, access, directory) = (call.context.run, AccessPolicy::default(), call.context.directory.clone());
    let change = match describe(&call.props, call.element)? {
        Operation::Read(read) => return value(run.world().await.read(ReadRequest { read, access, directory }).await?),
        Operation::Syntax(names) => {
            return value(run.world().await.syntax(SyntaxRequest { names, selection: None }).await?);
        }
        Operation::Write(path) => Change::Write(path, call.content().await?),
        Operation::Delete(path) => Change::Delete(path),
    };
    run.world().await.change(ChangeRequest { change, access, directory }).await?;
    Ok(None)
}

fn value(observation: Arc<Observation>) -> Ran {
    Ok(Some(Arc::unwrap_or_clone(observation).into_value().into()))
}
