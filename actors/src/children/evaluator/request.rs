//! The world of one request. It has a Reader, and no address of anything that it was not granted.

use std::sync::Arc;

use actix::Recipient;
use async_trait::async_trait;
use xmd_runtime::base::{Refusal, Workers};
use xmd_runtime::catalog::Vocabulary;
use xmd_runtime::files::{Change, Lookups};
use xmd_runtime::generated::{self, Context};
use xmd_runtime::protocol::{
    ChangeEffects, ChangeRequest, EffectResult, Evaluation, InspectRequest, Observation, ReadEffects, ReadRequest,
    Scope, SyntaxRequest, Write, WriteRequest,
};
use xmd_runtime::secrets::masked;

use crate::children::{ReadMessage, WriteMessage, ask};

pub struct RequestWorld {
    pub vocabulary: Arc<Vocabulary>,
    pub reader: Recipient<ReadMessage>,
    /// Only if the selection admits writing, which `<Plan>`'s does not unless a host says so.
    pub executor: Option<Recipient<WriteMessage>>,
}

struct Changes(Recipient<WriteMessage>);

impl RequestWorld {
    pub async fn evaluate(mut self, scope: Scope, workers: Workers) -> EffectResult<Evaluation> {
        let changes = self.executor.take().map(Changes);
        let context = Context {
            reads: &self,
            changes: changes.as_ref().map(|changes| changes as &dyn ChangeEffects),
            vocabulary: self.vocabulary.clone(),
            workers: &workers,
            selection: &scope.selection,
            directory: &scope.directory,
        };
        generated::evaluate(scope.text, scope.limits, context).await
    }
}

#[async_trait(?Send)]
impl ReadEffects for RequestWorld {
    async fn read(&self, request: ReadRequest) -> EffectResult<Arc<Observation>> {
        ask(&self.reader, |reply| ReadMessage::Read(request, reply)).await
    }

    async fn inspect(&self, request: InspectRequest) -> EffectResult<Lookups> {
        ask(&self.reader, |reply| ReadMessage::Inspect(request, reply)).await
    }

    async fn syntax(&self, request: SyntaxRequest) -> EffectResult<Arc<Observation>> {
        document(&self.vocabulary, &request)
    }
}

#[async_trait(?Send)]
impl ChangeEffects for Changes {
    async fn change(&self, ChangeRequest { change, access, directory }: ChangeRequest) -> EffectResult<()> {
        let (path, write) = match change {
            Change::Write { path, text, .. } => (path, Write::Text(text)),
            Change::Delete(path) => (path, Write::Removal),
            Change::Edit(..) | Change::Create { .. } | Change::Move { .. } => {
                return Err(Refusal::unauthorized("no profile admits this element").into());
            }
        };
        ask(&self.0, |reply| WriteMessage(WriteRequest { path, write, access, directory }, reply)).await
    }
}

pub(super) fn document(vocabulary: &Arc<Vocabulary>, request: &SyntaxRequest) -> EffectResult<Arc<Observation>> {
    let vocabulary = if request.is_for_agent { vocabulary.without_hidden() } else { vocabulary.clone() };
    let documentation = vocabulary.describe(request.names.as_deref(), request.selection.as_ref())?;
    let documentation = if request.is_for_agent { masked(&documentation).into_owned() } else { documentation };
    Ok(Arc::new(Observation::Syntax(documentation)))
}
