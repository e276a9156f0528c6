//! Chooses an agent: by name, by command line, or the first that is installed.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::{env, fmt};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;

use super::acp::{AcpAgent, Recipe};
use super::api::{ModelApi, VENDORS};
use crate::ports::{Agent, AgentError, Conversation, Pulse, Reply, Role};

/// Settings of a named agent. One that the agent cannot honour is an error.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The model, as the agent or the API names it.
    pub model: Option<String>,
    /// Where the model is served, as the vendor's SDK takes it.
    pub base_url: Option<String>,
    /// How many tokens a model API may spend on one reply, with its reasoning.
    pub max_reply_tokens: Option<NonZeroU32>,
}

/// Whether a known agent can be used on this machine.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "AgentStatus")]
#[non_exhaustive]
pub struct Status {
    /// What [`named`] takes.
    pub name: String,
    /// What was found.
    pub state: State,
    /// What to do about it.
    pub next_step: String,
}

/// What was found of an agent. Nothing is started to find out, so a login is not checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "AgentState")]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// Its program is on `PATH`, or the agent is and `npx` can fetch its adapter.
    Installed,
    /// Its program is missing.
    NotInstalled,
    /// A model API with a key or a base URL.
    Configured,
    /// A model API with neither.
    NoKey,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Installed => "installed",
            Self::NotInstalled => "not installed",
            Self::Configured => "configured",
            Self::NoKey => "no key",
        })
    }
}

/// Any Agent Client Protocol agent. The line is split into words as a shell would, and no shell runs it.
///
/// The agent starts in another directory, so a relative program, and any argument that names a file such as
/// `agent.py`, is made absolute first.
pub fn command(line: &str) -> Result<Arc<dyn Agent>, AgentError> {
    let unusable = |problem| AgentError::Unavailable(format!("the agent command {problem}"));
    let words = shell_words::split(line).map_err(|_| unusable("has a quote that is not closed. Close it"))?;
    let Some((program, arguments)) = words.split_first().filter(|(program, _)| !program.is_empty()) else {
        return Err(unusable("is empty. Give a program and its arguments"));
    };
    Ok(Arc::new(AcpAgent::new(Recipe::for_command(program, arguments), &Options::default())?))
}

/// A known agent (`claude`, `codex`, `gemini`, `opencode`, `copilot`) or model API (`anthropic`, `openai`).
///
/// Only an unknown name or a bad option is an error here. A missing program or key fails the first turn, so that a
/// finished history replays without either.
pub fn named(name: &str, options: &Options) -> Result<Arc<dyn Agent>, AgentError> {
    options.check()?;
    if let Some(vendor) = VENDORS.iter().find(|vendor| vendor.name == name) {
        return Ok(Arc::new(ModelApi::new(vendor, options, variable)));
    }
    let Some(recipe) = Recipe::known().find(|recipe| recipe.name == name) else {
        let agents = Recipe::known().map(|recipe| recipe.name);
        let names: Vec<_> = agents.chain(VENDORS.iter().map(|vendor| vendor.name.to_owned())).collect();
        let names = names.join(", ");
        return Err(AgentError::Unavailable(format!("there is no agent named {name:?}. Choose one of {names}")));
    };
    Ok(Arc::new(AcpAgent::new(recipe, options)?))
}

/// The first agent of [`statuses`] that is installed, and never a model API. It searches `PATH`, which blocks.
///
/// With none, or with options that it cannot honour, the first turn fails and says what to do.
pub fn first_installed(options: &Options) -> Arc<dyn Agent> {
    let installed = Recipe::known().find(|recipe| recipe.status().state == State::Installed);
    let agent = installed.ok_or_else(nothing_installed).and_then(|recipe| named(&recipe.name, options));
    agent.unwrap_or_else(|error| Arc::new(Absent(error)))
}

/// Every known agent and model API, in order of preference. It searches `PATH`, which blocks.
pub fn statuses() -> Vec<Status> {
    let agents = Recipe::known().map(|recipe| recipe.status());
    agents.chain(VENDORS.iter().map(|vendor| ModelApi::new(vendor, &Options::default(), variable).status())).collect()
}

impl Options {
    fn check(&self) -> Result<(), AgentError> {
        if self.model.as_ref().is_some_and(|model| model.trim().is_empty()) {
            return Err(AgentError::Unavailable("the model's name is blank. Give a name, or none".to_owned()));
        }
        self.base_url.iter().try_for_each(|url| super::api::parse_base_url(url, "the base URL").map(drop))
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn nothing_installed() -> AgentError {
    let choices: String =
        Recipe::known().map(|recipe| format!("  {:<10}{}\n", recipe.name, recipe.install())).collect();
    AgentError::Unavailable(format!(
        "no coding agent is installed. Install one:\n{choices}\
         or choose a model API, `anthropic` or `openai`, and a model"
    ))
}

/// Holds an error back until a turn is needed.
#[derive(Clone)]
struct Absent(AgentError);

impl Agent for Absent {
    fn name(&self) -> &str {
        "no agent"
    }

    fn converse(&self, _role: Role) -> Box<dyn Conversation> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Conversation for Absent {
    async fn turn(&mut self, _prompt: String, _pulse: &Pulse) -> Result<Reply, AgentError> {
        Err(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(agent: Result<Arc<dyn Agent>, AgentError>) -> String {
        agent.err().expect("it was accepted").to_string()
    }

    #[test]
    fn every_listed_agent_can_be_named_and_takes_a_model() {
        let names: Vec<_> = statuses().into_iter().map(|status| status.name).collect();
        assert_eq!(names, ["claude", "codex", "gemini", "opencode", "copilot", "anthropic", "openai"]);
        for name in names {
            assert_eq!(
                named(&name, &Options { model: Some("m".into()), base_url: None, ..Options::default() })
                    .unwrap()
                    .name(),
                name
            );
        }
    }

    #[test]
    fn bad_names_options_and_commands_are_refused() {
        let at = |url: &str| Options { model: None, base_url: Some(url.into()), ..Options::default() };
        assert!(refusal(named("clod", &Options::default())).contains("claude, codex"));
        assert!(refusal(named("opencode", &at("http://localhost"))).contains("base URL"));
        assert!(refusal(named("openai", &at("localhost:8080"))).contains("http://"));
        assert!(
            refusal(named("claude", &Options { model: Some(" ".into()), base_url: None, ..Options::default() }))
                .contains("blank")
        );
        assert!(refusal(command(" ")).contains("empty"));
        assert!(refusal(command("agent 'a")).contains("quote"));
    }
}
