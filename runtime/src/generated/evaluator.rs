//! Evaluates admitted text, metering the encoded result as it grows. It has no way to the JavaScript engine.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::admission::{Admitted, Step, at};
use super::{admit, advice};
use crate::base::{EffectError, Meter, Refusal, RefusalKind, Workers};
use crate::catalog::{Operation, Vocabulary};
use crate::files::{AccessPolicy, Change, TextSource};
use crate::protocol::{
    ChangeEffects, ChangeRequest, Directory, Evaluation, Limits, Observation, Read, ReadEffects, ReadRequest,
    Selection, SyntaxRequest,
};
use crate::secrets::{MASK, has_mask};
use crate::syntax::template::{self, Piece, Reference};

const EMPTY_RESULT: &str = r#"{"observations":[],"output":""}"#;

/// What generated text is evaluated in.
pub struct Context<'a> {
    pub reads: &'a dyn ReadEffects,
    /// A read-only request has nobody to send a change to.
    pub changes: Option<&'a dyn ChangeEffects>,
    pub vocabulary: Arc<Vocabulary>,
    pub workers: &'a Workers,
    pub selection: &'a Selection,
    pub directory: &'a Directory,
}

/// The whole of `<Evaluate>`: admits `text`, and only then runs it. The deadline is the caller's to keep.
pub async fn evaluate(text: Arc<str>, limits: Limits, context: Context<'_>) -> Result<Evaluation, EffectError> {
    let (selection, vocabulary) = (context.selection.clone(), context.vocabulary.without_hidden());
    let admitted = context.workers.sized(text.len(), move || admit(text, &selection, &vocabulary)).await??;
    run(admitted, Meter::new(limits.bytes), context).await
}

async fn run(admitted: Admitted, mut meter: Meter, context: Context<'_>) -> Result<Evaluation, EffectError> {
    meter.charge(EMPTY_RESULT.len())?;
    let files_read = admitted.files_read();
    let (observations, captures) = Default::default();
    let mut evaluator = Evaluator { text: &admitted.text, context, meter, observations, captures, has_printed: false };
    match evaluator.render(admitted.steps).await {
        Ok(output) => Ok(Evaluation { observations: evaluator.observations, output }),
        // With no bound each read is recorded by itself, and a replay must meet the same ones.
        Err(EffectError::Refused(refusal)) if meter.room().is_some() => {
            Err(Box::pin(advice::complete(refusal, files_read, &evaluator.context)).await?.into())
        }
        Err(other) => Err(other),
    }
}

struct Evaluator<'a> {
    text: &'a str,
    context: Context<'a>,
    meter: Meter,
    observations: Vec<Observation>,
    /// Each captured observation by its index, with its value once prose has referred to it.
    captures: HashMap<String, (usize, OnceCell<Json>)>,
    /// Whether the text of a read has gone to the output, where it counts again.
    has_printed: bool,
}

impl Evaluator<'_> {
    async fn render(&mut self, steps: Vec<Step>) -> Result<String, EffectError> {
        let mut output = String::new();
        for step in steps {
            match step {
                Step::Text(span) => {
                    let room = self.meter.room();
                    let printed = self.prose(span.of(self.text), &mut output).await;
                    printed.map_err(|refusal| self.advised(refusal, room, "Write less text beside the reads"))?;
                }
                Step::Element { tag, operation, capture, content } => {
                    let (room, advice) = (self.meter.room(), advice::for_overflow(&operation, self.context.selection));
                    self.element(*operation, capture, content, &mut output).await.map_err(|error| match error {
                        EffectError::Refused(refusal) => at(self.text, tag, self.advised(refusal, room, advice)).into(),
                        terminal @ EffectError::Terminal(_) => terminal,
                    })?;
                }
            }
        }
        Ok(output)
    }

    /// `room` is what was left of the bound before the step that was refused.
    fn advised(&self, refusal: Refusal, room: Option<usize>, advice: &str) -> Refusal {
        let Some(room) = room.filter(|_| refusal.kind == RefusalKind::Overflow) else { return refusal };
        let mut message = format!("{}. {advice}", refusal.message);
        if !self.observations.is_empty() {
            message += &format!(". The reads before it left {room} bytes");
        }
        if self.has_printed {
            message += ". Give every read an `as`, since printed text counts twice";
        }
        Refusal::new(refusal.kind, message)
    }

    async fn prose(&mut self, text: &str, output: &mut String) -> Result<(), Refusal> {
        for piece in template::in_generated(text) {
            tokio::task::consume_budget().await;
            let start = output.len();
            output.push_str(&match piece {
                Piece::Binding(reference) => self.captured(reference).unwrap_or(reference.0.into()),
                Piece::Text(text) | Piece::Meta(text) | Piece::Prop(text) => text.into(),
            });
            self.meter.charge_text(&output[start..])?;
        }
        Ok(())
    }

    fn captured(&self, reference: Reference<'_>) -> Option<Cow<'_, str>> {
        let (index, value) = self.captures.get(reference.root())?;
        template::bound_text(value.get_or_init(|| self.observations[*index].clone().into_value()), reference)
    }

    async fn element(
        &mut self,
        operation: Operation,
        capture: Option<String>,
        content: Vec<Step>,
        output: &mut String,
    ) -> Result<(), EffectError> {
        tokio::task::consume_budget().await;
        self.has_printed |=
            capture.is_none() && matches!(operation, Operation::Read(Read::File { .. }) | Operation::Syntax(_));
        let observation = Arc::unwrap_or_clone(match operation {
            Operation::Read(read) => {
                let directory = self.context.directory.clone();
                self.context.reads.read(ReadRequest { read, access: self.access(), directory }).await?
            }
            Operation::Syntax(names) => {
                let selection = Some(self.context.selection.clone());
                self.context.reads.syntax(SyntaxRequest { names, selection, is_for_agent: true }).await?
            }
            Operation::Write(path) => {
                let text = self.written(content).await?;
                return self.change(Change::Write { path, text: text.into(), source: TextSource::Computed }).await;
            }
            Operation::Change(change) => return self.change(change).await,
            Operation::Wide(_) => return Err(Refusal::unauthorized("no profile admits this element").into()),
        });
        self.meter.charge(usize::from(!self.observations.is_empty()))?;
        observation.charge(&mut self.meter)?;
        match (capture, observation.text()) {
            (Some(name), _) => drop(self.captures.insert(name, (self.observations.len(), OnceCell::new()))),
            (None, Some(text)) => self.meter.charge_text(text).map(|()| output.push_str(text))?,
            (None, None) => {}
        }
        self.observations.push(observation);
        Ok(())
    }

    fn access(&self) -> AccessPolicy {
        AccessPolicy { meter: self.meter, generated: true }
    }

    async fn change(&self, change: Change) -> Result<(), EffectError> {
        let changes = self.context.changes.ok_or_else(|| Refusal::unauthorized("nothing may be changed here"))?;
        changes.change(ChangeRequest { change, access: self.access(), directory: self.context.directory.clone() }).await
    }

    /// Text bound for a file is held to the bound while it is built, but is no part of the result.
    async fn written(&mut self, content: Vec<Step>) -> Result<String, EffectError> {
        let text = Box::pin(self.render(content)).await?;
        if has_mask(&text) {
            let message =
                format!("the text holds `{MASK}`, which would replace a real value. Leave that file to the user");
            return Err(Refusal::unauthorized(message).into());
        }
        self.meter.refund_text(&text);
        Ok(text)
    }
}
