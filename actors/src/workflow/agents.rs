//! The agents of a job: its default, and those that its document names.

use std::sync::{Arc, OnceLock};

use super::options::Options;
use crate::adapters::agents::{self, Script};
use crate::ports::{Agent, AgentError, Conversation, Role};

#[derive(Clone)]
pub(super) struct Agents {
    pub default: Arc<dyn Agent>,
    origin: Origin,
    /// They are about the default agent, and would be wrong for any other.
    options: agents::Options,
}

#[derive(Clone, PartialEq)]
enum Origin {
    Host,
    Script(Script),
    Options,
}

impl Agents {
    pub fn with_default(default: Arc<dyn Agent>) -> Self {
        Self { default, origin: Origin::Host, options: agents::Options::default() }
    }

    pub fn scripted(script: Script) -> Self {
        Self { origin: Origin::Script(script.clone()), ..Self::with_default(Arc::new(script)) }
    }

    pub fn chosen_by(chosen: &Options) -> Result<Self, AgentError> {
        let options = agents::Options {
            model: chosen.model.clone(),
            base_url: chosen.base_url.clone(),
            max_reply_tokens: chosen.max_reply_tokens,
        };
        let default = match (&chosen.agent_command, &chosen.agent) {
            (Some(line), _) => agents::command(line)?,
            (None, Some(name)) => agents::named(name, &options)?,
            (None, None) => Arc::new(FirstInstalled { options: options.clone(), found: OnceLock::new() }),
        };
        Ok(Self { default, origin: Origin::Options, options })
    }

    /// Whether the two have the same default, given that the same options are in force.
    pub fn has_same_default(&self, other: &Self) -> bool {
        self.origin == other.origin && (self.origin != Origin::Host || Arc::ptr_eq(&self.default, &other.default))
    }

    fn is_scripted(&self) -> bool {
        matches!(self.origin, Origin::Script(_))
    }

    /// What progress calls the default agent.
    pub fn name(&self) -> &str {
        if self.is_scripted() { "scripted replies" } else { self.default.name() }
    }

    pub fn named(&self, name: &str) -> Result<Arc<dyn Agent>, AgentError> {
        if self.is_scripted() {
            // A scripted run must not start the real agent that a document names.
            Ok(self.default.clone())
        } else if name == self.default.name() {
            agents::named(name, &self.options)
        } else {
            agents::named(name, &agents::Options::default())
        }
    }
}

/// Looked for only once it is needed: most documents need no agent, and the search costs more than their whole run.
struct FirstInstalled {
    options: agents::Options,
    found: OnceLock<Arc<dyn Agent>>,
}

impl FirstInstalled {
    fn agent(&self) -> &dyn Agent {
        self.found.get_or_init(|| agents::first_installed(&self.options)).as_ref()
    }
}

impl Agent for FirstInstalled {
    fn name(&self) -> &str {
        self.agent().name()
    }

    fn converse(&self, role: Role) -> Box<dyn Conversation> {
        self.agent().converse(role)
    }
}
