//! The records of agents, generated text and questions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::recorded;
use super::{Places, Request};
use crate::base::json;
use crate::history::gate::Inspect;
use crate::protocol::{self, Limits, Question, Report, Selection, Speaker, Turn};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanStarted {
    pub prompt: Arc<str>,
    pub authority: Selection,
}

impl Request for PlanStarted {
    type Result = ();
    const PLACES: Places = Places { request: "the Prompt", result: "the Prompt" };

    fn weight(&self) -> usize {
        self.prompt.len()
    }

    fn authority(&self) -> Option<&Selection> {
        Some(&self.authority)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Briefing {}

impl Request for Briefing {
    type Result = Arc<str>;
    const PLACES: Places = Places { request: "the briefing", result: "the briefing" };
}

/// Generated text that is evaluated in place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Generated {
    pub text: Arc<str>,
    pub authority: Selection,
}

impl Request for Generated {
    type Result = ();
    const PLACES: Places = Places { request: "generated text", result: "the output of generated text" };

    fn weight(&self) -> usize {
        self.text.len()
    }

    fn authority(&self) -> Option<&Selection> {
        Some(&self.authority)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    deadline_ms: Option<u64>,
    bytes: Option<usize>,
}

impl From<Limits> for Bounds {
    fn from(limits: Limits) -> Self {
        let deadline_ms = limits.deadline.map(|deadline| u64::try_from(deadline.as_millis()).unwrap_or(u64::MAX));
        Self { deadline_ms, bytes: limits.bytes }
    }
}

/// An information request.
pub type PlanInformation = Scope<true>;
/// A limited scope that a host opened.
pub type Evaluation = Scope<false>;

/// Two kinds of record, which differ only in name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scope<const IS_FOR_PLAN: bool> {
    text: Arc<str>,
    authority: Selection,
    bounds: Bounds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl<const IS_FOR_PLAN: bool> From<&protocol::Scope> for Scope<IS_FOR_PLAN> {
    fn from(scope: &protocol::Scope) -> Self {
        Self {
            text: scope.text.clone(),
            authority: scope.selection.clone(),
            bounds: scope.limits.into(),
            directory: recorded(&scope.directory),
        }
    }
}

impl<const IS_FOR_PLAN: bool> Request for Scope<IS_FOR_PLAN> {
    type Result = Arc<protocol::Evaluation>;
    const PLACES: Places = Places { request: "generated text", result: "the output of generated text" };
    const IS_CHILD_COROUTINE: bool = true;

    fn is_sent_out(&self) -> bool {
        self.authority.changes_files()
    }

    fn weight(&self) -> usize {
        self.text.len()
    }

    fn authority(&self) -> Option<&Selection> {
        Some(&self.authority)
    }

    fn bounds(&self) -> Option<Bounds> {
        Some(self.bounds)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum AgentTurn {
    PlanWriter,
    Worker {
        prompt: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        directory: Option<String>,
    },
}

impl From<&Turn> for AgentTurn {
    fn from(turn: &Turn) -> Self {
        match &turn.speaker {
            Speaker::PlanWriter => Self::PlanWriter,
            Speaker::Worker { directory, .. } => {
                Self::Worker { prompt: turn.prompt.clone(), directory: recorded(directory) }
            }
        }
    }
}

impl Request for AgentTurn {
    type Result = Arc<str>;
    const PLACES: Places = Places { request: "a prompt", result: "the agent's reply" };

    fn is_sent_out(&self) -> bool {
        matches!(self, Self::Worker { .. })
    }

    fn weight(&self) -> usize {
        match self {
            Self::PlanWriter => 0,
            Self::Worker { prompt, .. } => prompt.len(),
        }
    }
}

/// What the turn before it cost, so that a continued plan can count all that it used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Usage {}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Inspect for Tokens {
    fn weight(&self) -> usize {
        0
    }
}

impl Request for Usage {
    type Result = Tokens;
    const PLACES: Places = Places { request: "a record", result: "a record" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {}

impl Request for Check {
    type Result = Report;
    const PLACES: Places = Places { request: "a draft", result: "a component that the draft uses" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preview {}

impl Request for Preview {
    type Result = protocol::Preview;
    const PLACES: Places = Places { request: "a draft", result: "a file as the draft would leave it" };
}

/// The command is in the result, so that a history can go on with another one, or with none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckCommand {}

impl Inspect for Option<protocol::CheckResult> {
    fn weight(&self) -> usize {
        self.as_ref().map_or(0, |result| result.output.len())
    }
}

impl Request for CheckCommand {
    type Result = Option<protocol::CheckResult>;
    const PLACES: Places = Places { request: "the check command", result: "the output of the check command" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Answer {
    Review { review: u32 },
    Question { message: String, schema: Json },
}

impl From<&Question> for Answer {
    fn from(question: &Question) -> Self {
        match &question.review {
            Some(review) => Self::Review { review: review.number },
            None => Self::Question { message: question.message.clone(), schema: question.schema.clone() },
        }
    }
}

impl Request for Answer {
    type Result = protocol::Answer;
    const PLACES: Places = Places { request: "a question", result: "an answer" };

    fn is_sent_out(&self) -> bool {
        matches!(self, Self::Question { .. })
    }

    fn weight(&self) -> usize {
        match self {
            Self::Review { .. } => 0,
            Self::Question { message, schema } => message.len() + json::weight(schema),
        }
    }
}
