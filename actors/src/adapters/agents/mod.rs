//! The agents and models that write Plans and answer `<Prompt>`.

mod acp;
mod api;
mod catalog;
mod overflow;
mod quote;
mod script;

pub use catalog::{Options, State, Status, command, first_installed, named, statuses};
pub use script::{Script, ScriptError};

use crate::ports::{AgentError, limit_reply};

/// Stands in for an agent's own system prompt, which is about its tools. The rules travel in the first prompt.
const WRITER_SYSTEM_PROMPT: &str = "You write documents for a program that reads your replies exactly as they are. \
                                    You have no tools.";

/// Adds streamed text to a reply, unless the reply would grow too long.
fn extend_reply(reply: &mut String, text: &str) -> Result<(), AgentError> {
    limit_reply(reply.len() + text.len()).map(|()| reply.push_str(text))
}

fn cut_off(name: &str) -> AgentError {
    AgentError::CutOff(format!("{name} reached its token limit before the reply was complete. Ask for less at a time"))
}

fn declined(name: &str) -> AgentError {
    AgentError::Failed(format!("{name} declined to answer. Reword the prompt or choose another agent"))
}
