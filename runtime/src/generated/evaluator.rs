//! Evaluates admitted text, metering the encoded result as it grows. It has no way to the JavaScript engine.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::admission::{Admitted, Step, at};
use super::{Evaluation, Limits, Observation, Selection, admit};
use crate::components::Operation;
use crate::effect::{Change, Directory, Effect, World};
use crate::eval::template::{self, Piece, Reference};
use crate::failure::Fault;
use crate::files::Terms;
use crate::meter::Meter;
use crate::refusal::Refusal;
use crate::vocabulary::Vocabulary;
use crate::workers::Workers;

const EMPTY_RESULT: &str = r#"{"observations":[],"output":""}"#;

/// What generated text is evaluated in.
pub struct Context<'a> {
    pub world: &'a dyn World,
    pub workers: &'a Workers,
    pub selection: &'a Selection,
    pub directory: &'a Directory,
}

/// The whole of `<Evaluate>`: admits `text`, and only then runs it. The deadline is the caller's to keep.
pub async fn evaluate(text: Arc<str>, limits: Limits, context: Context<'_>) -> Result<Evaluation, Fault> {
    let vocabulary: Arc<Vocabulary> = context.world.get(Effect::Vocabulary).await?;
    let selection = context.selection.clone();
    let admitted = context.workers.sized(text.len(), move || admit(text, &selection, &vocabulary)).await??;
    run(admitted, Meter::new(limits.bytes), context).await
}

async fn run(admitted: Admitted, mut meter: Meter, context: Context<'_>) -> Result<Evaluation, Fault> {
    meter.charge(EMPTY_RESULT.len())?;
    let mut evaluator =
        Evaluator { text: &admitted.text, context, meter, observations: Vec::new(), captures: HashMap::new() };
    let output = evaluator.render(admitted.steps).await?;
    Ok(Evaluation { observations: evaluator.observations, output })
}

struct Evaluator<'a> {
    text: &'a str,
    context: Context<'a>,
    meter: Meter,
    observations: Vec<Observation>,
    /// Each captured observation by its index, with its value once prose has referred to it.
    captures: HashMap<String, (usize, OnceCell<Json>)>,
}

impl Evaluator<'_> {
    async fn render(&mut self, steps: Vec<Step>) -> Result<String, Fault> {
        let mut output = String::new();
        for step in steps {
            match step {
                Step::Text(span) => self.prose(span.of(self.text), &mut output).await?,
                Step::Element { tag, operation, capture, content } => {
                    self.element(*operation, capture, content, &mut output).await.map_err(|fault| match fault {
                        Fault::Refused(refusal) => at(self.text, tag, refusal).into(),
                        terminal @ Fault::Terminal(_) => terminal,
                    })?;
                }
            }
        }
        Ok(output)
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
    ) -> Result<(), Fault> {
        tokio::task::consume_budget().await;
        let (world, directory) = (self.context.world, self.context.directory.clone());
        let terms = Terms { meter: self.meter, generated: true };
        let effect = match operation {
            Operation::Read(read) => Effect::Read { read, terms, directory },
            Operation::Syntax(names) => Effect::Syntax { names, selection: Some(self.context.selection.clone()) },
            Operation::Write(path) => {
                let change = Change::Write(path, self.written(content).await?);
                return world.perform(Effect::Change { change, terms, directory }).await.map(drop);
            }
            Operation::Delete(path) => {
                return world
                    .perform(Effect::Change { change: Change::Delete(path), terms, directory })
                    .await
                    .map(drop);
            }
        };
        let observation = Arc::unwrap_or_clone(world.get::<Arc<Observation>>(effect).await?);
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

    /// Text bound for a file is held to the bound while it is built, but is no part of the result.
    async fn written(&mut self, content: Vec<Step>) -> Result<String, Fault> {
        let text = Box::pin(self.render(content)).await?;
        self.meter.refund_text(&text);
        Ok(text)
    }
}
