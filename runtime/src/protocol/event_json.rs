//! An event as JSON: one flat object, with a `type` and a name for each value.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use super::{Detail, Evaluation, Event, Phase, RunStep, Usage};
use crate::base::{Diagnostic, Refusal};

/// Something that happened in a job. A later release may add types and members.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum EventJson<'a> {
    /// The next piece of the rendered document.
    Output { text: &'a str },
    /// The next piece of a command's standard error.
    Stderr { text: &'a str },
    /// The check found something that does not stop the run.
    Warning { diagnostic: &'a Diagnostic },
    /// The history holds earlier work. The events that follow repeat it, but it is not done again.
    Replaying,
    /// Planning is about to do this. `count` starts at 1, and `text` says both in words.
    Phase { phase: PhaseName, count: u32, text: String },
    /// An information request, with its result or its refusal. Only a verbose job reports it.
    Request { request: &'a str, result: Option<&'a Evaluation>, refusal: Option<&'a Refusal> },
    /// A draft. Only a verbose job reports it.
    Draft { draft: &'a str },
    /// What the check of the last draft found. Only a verbose job reports it.
    Checked { diagnostics: &'a [Diagnostic] },
    /// An agent finished a turn, or a history replayed one.
    Turn { usage: Option<Usage>, replayed: bool },
    /// A `<Test>` ended.
    Test { name: &'a str, failure: Option<&'a Diagnostic> },
    /// The run is taking its checkpoint.
    Checkpointing,
    /// The run is about to do this.
    StepStarted { step: &'a RunStep },
    /// That step has ended.
    StepEnded { step: &'a RunStep },
    /// Something that the user should be told. The job goes on.
    Notice { message: &'a str },
}

/// A stage of planning.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PhaseName {
    Drafting,
    Request,
    Checking,
    Repairing,
    Reviewing,
    Explaining,
    TestingProject,
    TestingDraft,
}

impl<'a> From<&'a Event> for EventJson<'a> {
    fn from(event: &'a Event) -> Self {
        match event {
            Event::Output(text) => Self::Output { text },
            Event::Stderr(text) => Self::Stderr { text },
            Event::Warning(diagnostic) => Self::Warning { diagnostic },
            Event::Replaying => Self::Replaying,
            Event::Phase(phase) => {
                let (name, count) = named(*phase);
                Self::Phase { phase: name, count, text: phase.to_string() }
            }
            Event::Detail(Detail::Request(request, outcome)) => {
                Self::Request { request, result: outcome.as_deref().ok(), refusal: outcome.as_ref().err() }
            }
            Event::Detail(Detail::Draft(draft)) => Self::Draft { draft },
            Event::Detail(Detail::Diagnostics(diagnostics)) => Self::Checked { diagnostics },
            Event::Turn(usage) => Self::Turn { usage: *usage, replayed: false },
            Event::ReplayedTurn(usage) => Self::Turn { usage: *usage, replayed: true },
            Event::Test(test) => Self::Test { name: &test.name, failure: test.failure.as_ref() },
            Event::Checkpointing => Self::Checkpointing,
            Event::Step(step) => Self::StepStarted { step },
            Event::StepEnded(step) => Self::StepEnded { step },
            Event::Notice(message) => Self::Notice { message },
        }
    }
}

fn named(phase: Phase) -> (PhaseName, u32) {
    match phase {
        Phase::Drafting(count) => (PhaseName::Drafting, count),
        Phase::Request(count) => (PhaseName::Request, count),
        Phase::Checking(count) => (PhaseName::Checking, count),
        Phase::Repairing(count) => (PhaseName::Repairing, count),
        Phase::Reviewing(count) => (PhaseName::Reviewing, count),
        Phase::Explaining => (PhaseName::Explaining, 1),
        Phase::TestingProject => (PhaseName::TestingProject, 1),
        Phase::TestingDraft(count) => (PhaseName::TestingDraft, count),
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        EventJson::from(self).serialize(serializer)
    }
}

impl JsonSchema for Event {
    fn schema_name() -> Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        EventJson::json_schema(generator)
    }
}
