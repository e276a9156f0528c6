//! Tries what xmd stands on, and says what works.

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use xmd_runtime::base::Failure;

use super::agents::Agents;
use super::options::Options;
use super::policy::Policy;
use super::settings;
use crate::adapters::agents::{self, State as AgentState, Status};
use crate::adapters::places::empty_directory;
use crate::adapters::sandbox::Sandbox;
use crate::adapters::settings::Author;
use crate::adapters::state::State;
use crate::host::Host;
use crate::job::Job;
use crate::sys::apparmor_remedy;

const PATIENCE: Duration = Duration::from_secs(60);

/// What is installed, and what works.
#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    version: &'static str,
    findings: Vec<Finding>,
    agents: Vec<Status>,
    /// Those that differ from their defaults.
    settings: Map<String, Json>,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    topic: &'static str,
    state: Health,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    /// xmd works without it, but cannot do all that it could.
    Missing,
    Broken,
}

impl Finding {
    fn new(topic: &'static str, found: Result<String, String>, otherwise: Health) -> Self {
        let state = if found.is_ok() { Health::Ok } else { otherwise };
        Self { topic, state, detail: found.unwrap_or_else(|why| why) }
    }
}

impl Diagnosis {
    /// Tries `directory` with its settings, and with `options` over them.
    pub async fn of(directory: &Path, options: Options, host: &Host) -> Self {
        let policy =
            Policy::resolve(directory, options).map(Policy::obey_yes_setting).map_err(|error| error.to_string());
        let options = policy.as_ref().map(|policy| policy.options().clone()).unwrap_or_default();
        let without_sandbox = if options.sandbox == Some(true) { Health::Broken } else { Health::Missing };
        let findings = vec![
            Finding::new("agent", agent(&options), Health::Missing),
            Finding::new("sandbox", sandbox(directory, host).await, without_sandbox),
            Finding::new("rehearsal", rehearsal(host).await, Health::Missing),
            Finding::new("git", git(directory, host).await, Health::Missing),
            Finding::new("state", state(), Health::Broken),
            Finding::new("settings", policy.map(|policy| sources(&policy)), Health::Broken),
        ];
        Self { version: env!("CARGO_PKG_VERSION"), findings, agents: agents::statuses(), settings: in_force(options) }
    }

    /// Whether something that xmd needs does not work.
    pub fn is_broken(&self) -> bool {
        self.findings.iter().any(|finding| finding.state == Health::Broken)
    }

    /// The findings, for a person.
    pub fn text(&self) -> String {
        let mut text = format!("xmd {}\n\n", self.version);
        for Finding { topic, state, detail } in &self.findings {
            let (state, detail) = (json!(state), detail.replace('\n', &format!("\n{:20}", "")));
            text += &format!("{topic:<10} {:<8} {detail}\n", state.as_str().unwrap_or_default());
        }
        text += "\nAgents:\n";
        for Status { name, state, next_step, .. } in &self.agents {
            text += &format!("  {name:<10} {state:<14} {next_step}\n");
        }
        text += if self.settings.is_empty() { "\nEvery setting has its default.\n" } else { "\nSettings in force:\n" };
        text.extend(self.settings.iter().map(|(key, value)| format!("  {key} = {value}\n")));
        text
    }
}

fn agent(options: &Options) -> Result<String, String> {
    let agents = Agents::chosen_by(options).map_err(|error| error.to_string())?;
    let name = agents.name();
    match agents::statuses().into_iter().find(|status| status.name == name) {
        _ if options.agent_command.is_some() => Ok(format!("{name}, from `agent-command`. It was not started")),
        Some(status)
            if matches!(status.state, AgentState::Installed | AgentState::Configured) || options.base_url.is_some() =>
        {
            Ok(format!("{name} writes Plans. Its login was not tried"))
        }
        Some(status) => Err(format!("{name}: {}. {}", status.state, status.next_step)),
        None => Err("none is installed, so nothing can be planned. The list below says how to get one".into()),
    }
}

fn command(project: &Path, line: &str) -> Job {
    Job::run(project, "xmd doctor", format!("```sh exec\n{line}\n```\n")).timeout(PATIENCE)
}

async fn sandbox(directory: &Path, host: &Host) -> Result<String, String> {
    let outcome = host.start(command(directory, "true").sandbox(Sandbox::new())).outcome().await;
    outcome
        .map_err(|failure| [failure.to_string()].into_iter().chain(apparmor_remedy()).collect::<Vec<_>>().join("\n"))?;
    Ok("a confined command ran here, and the project is hidden from the Plan writer".into())
}

/// It is tried on an empty directory, since a copy of the project could take minutes.
async fn rehearsal(host: &Host) -> Result<String, String> {
    let project = empty_directory().map_err(|error| format!("no temporary directory can be made: {error}"))?;
    let mut invocation = host.start(command(project.path(), "echo > made").rehearse(true));
    while invocation.next_event().await.is_some() {}
    let used_overlay = invocation.rehearsal().is_some_and(|rehearsal| rehearsal.used_overlay);
    match invocation.outcome().await {
        Ok(_) if used_overlay => Ok("on an overlay".into()),
        Ok(_) => Ok("on a copy. An overlay is quicker, and needs Linux 5.11 and a temporary directory that is not on an overlay itself".into()),
        Err(Failure::Sandbox(_)) => Err("it needs the sandbox".into()),
        Err(failure) => Err(failure.to_string()),
    }
}

async fn git(directory: &Path, host: &Host) -> Result<String, String> {
    match host.start(command(directory, "git --version")).outcome().await {
        Ok(finished) => Ok(finished.output.trim().to_owned()),
        Err(_) => Err("it does not run. Without it, `xmd undo` cannot take back what commands did".into()),
    }
}

fn state() -> Result<String, String> {
    let state = State::of_user().map_err(|error| error.to_string())?;
    state.check().map(|()| state.path().display().to_string()).map_err(|error| error.to_string())
}

fn sources(policy: &Policy) -> String {
    let files: Vec<_> = policy.settings().files.iter().map(|file| file.display().to_string()).collect();
    if files.is_empty() { "no file. `xmd init` writes one".into() } else { files.join("\n") }
}

/// The options that a settings file can have, as it would have them.
fn in_force(mut options: Options) -> Map<String, Json> {
    // A report gets passed around, and a command line may hold a key.
    let program = options.agent_command.as_ref().and_then(|line| line.split_whitespace().next());
    options.agent_command = program.map(|program| format!("{program} …"));
    let values = serde_json::to_value(options).unwrap_or_default();
    let entry = |key: String| match values.get(key.replace('-', "_"))? {
        Json::Bool(false) if key != "checkpoint" => None,
        Json::Number(seconds) => Some((key, json!(format!("{:?}", Duration::from_secs_f64(seconds.as_f64()?))))),
        value => Some((key, value.clone())),
    };
    settings::keys(Author::User).filter_map(entry).collect()
}
