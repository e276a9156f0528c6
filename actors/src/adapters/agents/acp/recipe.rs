//! What is known about each agent, read from the files in `recipes/`.

use std::path::{self, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::probe::Probe;
use super::routing::SignIn;
use super::setup::Setup;
use super::trust::{ProjectSettings, TRUST_VARIABLE};
use super::user_file::UserFile;
use crate::adapters::agents::{Options, State, Status, quote};
use crate::ports::AgentError;

/// In order of preference.
const RECIPES: [&str; 5] = [
    include_str!("../recipes/claude.toml"),
    include_str!("../recipes/codex.toml"),
    include_str!("../recipes/gemini.toml"),
    include_str!("../recipes/opencode.toml"),
    include_str!("../recipes/copilot.toml"),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::adapters::agents) struct Recipe {
    pub name: String,
    pub(super) program: String,
    /// Arguments that the user gave with the program. Unlike those of a [`Setup`], they hold no placeholders.
    #[serde(skip)]
    pub(super) own_arguments: Vec<String>,
    /// The npm package that holds the program.
    pub(super) package: Option<Package>,
    /// The command that people know, where the program only adapts it. `npx` fetches a missing adapter.
    pub(super) adapts: Option<String>,
    /// How to log in, as a sentence without its full stop.
    pub(super) login: String,
    pub(super) quirks: Quirks,
    /// What to ask the program before it writes a Plan.
    pub(super) probes: Vec<Probe>,
    pub(super) always: Setup,
    /// Takes the tools away.
    pub(super) writer: Setup,
    /// Makes the agent ask for permission.
    pub(super) worker: Setup,
    pub(super) model: Option<Setup>,
    pub(super) base_url: Option<Setup>,
    pub(super) sign_in: Option<SignIn>,
    pub(super) project_settings: Option<ProjectSettings>,
    /// Variables that the agent would not look for from a Plan writer's directory.
    pub(super) dotenv: Option<UserFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Package {
    pub name: String,
    /// The version that was tested. An older one might ignore the recipe, so it writes no Plan.
    pub version: String,
    /// Whether a newer one might too.
    #[serde(default)]
    exact: bool,
    /// Packages to install beside it, with their versions.
    #[serde(default)]
    beside: Vec<String>,
}

/// Where an agent departs from what the others do.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Quirks {
    /// Usage covers the session and not the turn.
    pub usage_is_running_total: bool,
    /// Text without a message id is the agent's own.
    pub model_text_has_id: bool,
    /// A new message id may mean only that a reply goes on past the token limit.
    pub reply_spans_messages: bool,
    /// Text often comes after the end of its turn.
    pub text_lags: bool,
    /// A chunk that starts with one of these is a status line, if the model has said nothing yet.
    pub status_prefixes: Vec<String>,
    /// A last chunk that starts with one of these reports a failed turn.
    pub error_prefixes: Vec<String>,
    /// A session update with this value at this JSON pointer reports a failed turn.
    pub failure: Option<(String, Value)>,
}

impl Recipe {
    pub fn known() -> impl Iterator<Item = Self> {
        RECIPES.iter().map(|source| toml::from_str(source).expect("a test parses every packaged recipe"))
    }

    pub fn for_command(program: &str, arguments: &[String]) -> Self {
        let absolute = |word: &str| path::absolute(word).ok().and_then(|path| path.into_os_string().into_string().ok());
        let anchored = |word: &str, is_path: bool| is_path.then(|| absolute(word)).flatten().unwrap_or(word.to_owned());
        let names_a_file = |word: &str| word.contains(['/', '.']) && Path::new(word).is_file();
        let name = program.rsplit('/').next().unwrap_or(program);
        let text_lags = Self::known().any(|known| known.program == name && known.quirks.text_lags);
        Self {
            name: quote::opening(name),
            quirks: Quirks { text_lags, ..Quirks::default() },
            program: anchored(program, program.contains('/')),
            own_arguments: arguments.iter().map(|word| anchored(word, names_a_file(word))).collect(),
            login: "Run the agent by itself and log in".to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn check(&self, options: &Options) -> Result<(), AgentError> {
        let option = match (options, self) {
            (Options { model: Some(_), .. }, Self { model: None, .. }) => "a model",
            (Options { base_url: Some(_), .. }, Self { base_url: None, .. }) => "a base URL",
            (Options { max_reply_tokens: Some(_), .. }, _) => "a limit for its replies",
            _ => return Ok(()),
        };
        Err(AgentError::Unavailable(format!(
            "{} does not take {option}. Set it in the agent's own settings",
            self.name
        )))
    }

    /// The packages to install, at the versions that were tested.
    pub(super) fn packages(&self) -> Vec<String> {
        let Some(package) = &self.package else { return Vec::new() };
        [vec![format!("{}@{}", package.name, package.version)], package.beside.clone()].concat()
    }

    /// The command that installs it.
    pub fn install(&self) -> String {
        format!("npm install -g {}", self.packages().join(" "))
    }

    /// Refuses a version with which the tools may stay on.
    pub(super) fn check_version(&self, found: Option<&str>) -> Result<(), AgentError> {
        let Some(Package { version: tested, exact, .. }) = &self.package else { return Ok(()) };
        let numbers =
            |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u64>>();
        match found {
            Some(found) if found == tested || !exact && numbers(found) >= numbers(tested) => Ok(()),
            _ => Err(self.cannot_disarm(&format!("it is version {}", quote::opening(found.unwrap_or("unknown"))))),
        }
    }

    pub(super) fn cannot_disarm(&self, reason: &str) -> AgentError {
        AgentError::Unavailable(format!(
            "{} cannot be started without its tools: {reason}. Install the tested version with `{}`, or choose \
             another agent",
            self.name,
            self.install()
        ))
    }

    pub(super) fn cannot_ignore(&self, settings: &Path) -> AgentError {
        AgentError::Unavailable(format!(
            "{0} would load {1}, which can start programs without asking. Read it, then run `{0}` there once and \
             trust the project, or set {TRUST_VARIABLE}=1",
            self.name,
            settings.display()
        ))
    }

    pub(super) fn not_found(&self) -> AgentError {
        AgentError::Unavailable(match self.package {
            Some(_) => format!("{} is not installed. Run `{}`. {}", self.name, self.install(), self.login),
            None => format!(
                "there is no program `{}` that can be run. Check the agent command",
                quote::opening(&self.program)
            ),
        })
    }

    /// Searches `PATH`, as do the two below.
    pub fn status(&self) -> Status {
        let is_adaptable = || self.adapts.as_deref().and_then(find).is_some() && self.npx().is_some();
        let (state, next_step) = if self.installed().is_some() || is_adaptable() {
            (State::Installed, format!("Not logged in? {}", self.login))
        } else {
            (State::NotInstalled, format!("Run `{}`", self.install()))
        };
        Status { name: self.name.clone(), state, next_step }
    }

    pub(super) fn installed(&self) -> Option<PathBuf> {
        find(&self.program)
    }

    pub(super) fn npx(&self) -> Option<PathBuf> {
        self.adapts.as_ref().and_then(|_| find("npx"))
    }
}

/// Symbolic links are kept, since some programs go by the name that they are called by.
fn find(program: &str) -> Option<PathBuf> {
    path::absolute(which::which(program).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(name: &str, version: Option<&str>) -> bool {
        Recipe::known().find(|recipe| recipe.name == name).unwrap().check_version(version).is_ok()
    }

    #[test]
    fn no_plan_is_written_by_an_older_version_or_by_any_other_codex() {
        assert!(accepts("claude", Some("0.101.0")) && accepts("claude", Some("1.2.0-beta")));
        assert!(!accepts("claude", Some("0.99.9")) && !accepts("claude", Some("dev")) && !accepts("claude", None));
        assert!(accepts("codex", Some("2.13.0")) && !accepts("codex", Some("2.13.1")));
    }

    #[test]
    fn a_command_keeps_its_meaning_in_another_directory() {
        let recipe = Recipe::for_command("bin/agent", &["Cargo.toml", "src", "v1.2", "{model}"].map(String::from));
        let here = |name| std::env::current_dir().unwrap().join(name).to_str().unwrap().to_owned();
        assert_eq!((recipe.name.as_str(), &recipe.program), ("agent", &here("bin/agent")));
        assert_eq!(recipe.own_arguments, [&here("Cargo.toml"), "src", "v1.2", "{model}"]);
    }
}
