//! The agents of a job: its default, and those that its document names.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use xmd_actors::Settings;
use xmd_actors::agents::{self, Agent, AgentError, Conversation, Options, Role, Script};

use crate::ending::Ending;
use crate::input;

#[derive(Clone)]
pub struct Agents {
    pub default: Arc<dyn Agent>,
    pub is_scripted: bool,
    /// They are about the default agent, and would be wrong for any other.
    options: Options,
}

impl Agents {
    pub fn with_default(default: Arc<dyn Agent>) -> Self {
        Self { default, is_scripted: false, options: Options::default() }
    }

    /// `script` is the text of the file at `path`.
    pub fn scripted(path: &Path, script: &str) -> Result<Self, Ending> {
        let script =
            Script::parse(script).map_err(|error| Ending::Failed(format!("{}: {error}", input::name(path))))?;
        Ok(Self { is_scripted: true, ..Self::with_default(Arc::new(script)) })
    }

    pub fn chosen_by(settings: &Settings) -> Result<Self, Ending> {
        let mut options = Options::default();
        (options.model, options.base_url) = (settings.model.clone(), settings.base_url.clone());
        let default = match (&settings.agent_command, &settings.agent) {
            (Some(line), _) => agents::command(line).map_err(Ending::usage)?,
            (None, Some(name)) => agents::named(name, &options).map_err(Ending::usage)?,
            (None, None) => Arc::new(FirstInstalled { options: options.clone(), found: OnceLock::new() }),
        };
        Ok(Self { options, ..Self::with_default(default) })
    }

    /// What progress calls the default agent.
    pub fn name(&self) -> &str {
        if self.is_scripted { "scripted replies" } else { self.default.name() }
    }

    pub fn by_name(self) -> impl Fn(&str) -> Result<Arc<dyn Agent>, AgentError> + Send + Sync + 'static {
        move |name| match name {
            // A scripted run must not start the real agent that a document names.
            _ if self.is_scripted => Ok(self.default.clone()),
            _ if name == self.default.name() => agents::named(name, &self.options),
            _ => agents::named(name, &Options::default()),
        }
    }
}

/// Looked for only once it is needed: most documents need no agent, and the search costs more than their whole run.
struct FirstInstalled {
    options: Options,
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
