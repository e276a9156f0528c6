//! What to run and with what, and what comes back.

mod approval;
pub(crate) mod approved_directory;
mod attachment;
mod blanking;
mod check_command;
mod checkpoint;
mod events;
mod invocation;
mod kept_conversation;
mod listing;
mod prepare;
mod project;
mod resources;
mod run_log;
mod run_services;
mod sandboxing;
mod search_path;
mod workspace;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::{Map, Value as Json};
use xmd_runtime::eval::Settings;
use xmd_runtime::plan::RoundSettings;
use xmd_runtime::protocol::{Limits, Profile};

use crate::adapters::briefing::Surveys;
use crate::adapters::sandbox::Sandbox;
use crate::adapters::state::{Session, State};
use crate::adapters::stores::FileStore;
use crate::ports::{Agent, AgentError, Files, Permissions, Questions, Store, Terminal, TokenCap};

pub use self::approval::KeepApproval;
pub(crate) use self::approval::{Approvals, Guard, InspectedFiles};
pub use self::attachment::Attachment;
pub(crate) use self::blanking::{Sources, blanked};
pub use self::check_command::CheckCommand;
pub(crate) use self::check_command::CheckOrigin;
pub use self::checkpoint::Checkpoint;
pub(crate) use self::events::Events;
pub use self::invocation::{Canceller, Finished, Invocation};
pub(crate) use self::kept_conversation::{KeptConversation, OpenConversation};
pub(crate) use self::prepare::Prepared;
pub use self::project::{Interface, Project};
pub(crate) use self::resources::HostResources;
pub(crate) use self::run_log::RunLog;
pub(crate) use self::run_services::{RunServices, WantedServices};
pub use self::sandboxing::Rehearsal;
pub(crate) use self::sandboxing::Sandboxing;
pub(crate) use self::workspace::Workspace;

static STANDARD_PROFILE: LazyLock<Arc<Profile>> = LazyLock::new(|| Arc::new(Profile::standard()));

pub(crate) type NamedAgents = Arc<dyn Fn(&str) -> Result<Arc<dyn Agent>, AgentError> + Send + Sync>;

/// One invocation, before it starts. It has the standard profile, and nothing else that it is not given.
#[must_use]
pub struct Job {
    pub(crate) task: Task,
    pub(crate) project: Project,
    pub(crate) settings: Settings,
    pub(crate) target: Option<String>,
    pub(crate) props: Map<String, Json>,
    pub(crate) files: Option<Arc<dyn Files>>,
    pub(crate) questions: Option<Arc<dyn Questions>>,
    pub(crate) providers: Providers,
    pub(crate) stores: Stores,
    pub(crate) wanted: WantedServices,
    pub(crate) timeout: Option<Duration>,
}

pub(crate) enum Task {
    Plan(String),
    Run { name: String, text: Arc<String> },
    Review { name: String, text: String },
    Evaluate { text: Arc<str>, allow: Vec<String>, limits: Limits },
}

/// What the Supervisor hands to its Agents and its Executor.
#[derive(Clone, Default)]
pub(crate) struct Providers {
    pub agent: Option<Arc<dyn Agent>>,
    pub named_agents: Option<NamedAgents>,
    pub permissions: Option<Arc<dyn Permissions>>,
    pub terminal: Option<Arc<dyn Terminal>>,
    pub token_caps: Vec<TokenCap>,
    /// Where the Plan writer's conversation is left for the next round, and may be found from the last one.
    pub kept_conversation: Option<KeptConversation>,
}

#[derive(Clone, Default)]
pub(crate) struct Stores {
    pub journal: Option<Arc<dyn Store>>,
    pub history: Option<Arc<dyn Store>>,
    pub retries_commands: bool,
    pub ungated: bool,
    pub force: bool,
}

impl Job {
    /// Has an agent write a Plan for `prompt`. It needs an [`agent`](Self::agent) and [`questions`](Self::questions).
    pub fn plan(project: impl Into<Project>, prompt: impl Into<String>) -> Self {
        Self::new(project.into(), Task::Plan(prompt.into()))
    }

    /// Checks and runs a document. `name` is what diagnostics call it.
    pub fn run(project: impl Into<Project>, name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::run_shared(project.into(), name.into(), Arc::new(text.into()))
    }

    pub(crate) fn run_shared(project: Project, name: String, text: Arc<String>) -> Self {
        Self::new(project, Task::Run { name, text })
    }

    /// Puts a saved Plan to a reviewer. Its output is the approved source.
    pub(crate) fn review(project: Project, name: String, text: String) -> Self {
        Self::new(project, Task::Review { name, text })
    }

    /// Runs a document with its `<Test>`s, each of which is reported as an event. One that fails does not fail the job.
    pub fn test(project: impl Into<Project>, name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut job = Self::run(project, name, text);
        job.settings.runs_tests = true;
        job
    }

    /// Evaluates generated text as `<Evaluate>` does, under `limits`. A refusal ends it as [`Failure::Refused`](crate::Failure::Refused).
    pub fn evaluate(project: impl Into<Project>, text: &str, allow: &[&str], limits: Limits) -> Self {
        let allow = allow.iter().map(|table| (*table).to_owned()).collect();
        Self::new(project.into(), Task::Evaluate { text: text.into(), allow, limits })
    }

    fn new(project: Project, task: Task) -> Self {
        Self {
            task,
            project,
            settings: Settings { profile: Some(STANDARD_PROFILE.clone()), ..Settings::default() },
            target: None,
            props: Map::new(),
            files: None,
            questions: None,
            providers: Providers::default(),
            stores: Stores::default(),
            wanted: WantedServices::default(),
            timeout: None,
        }
    }

    /// The agent that writes Plans, and answers each `<Prompt>` that names no other.
    pub fn agent(mut self, agent: Arc<dyn Agent>) -> Self {
        self.providers.agent = Some(agent);
        self
    }

    /// Finds the agents that `<Agent name>` and `<Prompt agent>` name. It must not block.
    pub fn named_agents(
        mut self,
        find: impl Fn(&str) -> Result<Arc<dyn Agent>, AgentError> + Send + Sync + 'static,
    ) -> Self {
        self.providers.named_agents = Some(Arc::new(find));
        self
    }

    /// Decides the permission requests of `<Prompt>` agents. Without it they may only read. It never reaches a Plan writer.
    pub fn permissions(mut self, permissions: Arc<dyn Permissions>) -> Self {
        self.providers.permissions = Some(permissions);
        self
    }

    /// Answers reviews and `<Elicit>`.
    pub fn questions(mut self, questions: Arc<dyn Questions>) -> Self {
        self.questions = Some(questions);
        self
    }

    /// Takes the place of the project's directory for `<File>`, `<Glob>`, `<Grep>` and all else that it chooses to serve. Commands still run on the disk.
    pub fn files(mut self, files: Arc<dyn Files>) -> Self {
        self.files = Some(files);
        self
    }

    /// Lets agents see these files and directories, which would be hidden, as [`Project::read`] does.
    pub fn read(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.project = self.project.read(paths);
        self
    }

    /// What generated text may do. With `None`, `<Evaluate>` and `<Plan>` fail.
    pub fn profile(mut self, profile: impl Into<Option<Profile>>) -> Self {
        let share = |profile| if profile == **STANDARD_PROFILE { STANDARD_PROFILE.clone() } else { Arc::new(profile) };
        self.settings.profile = profile.into().map(share);
        self
    }

    /// The same for a profile that many jobs have.
    pub(crate) fn shared_profile(mut self, profile: Arc<Profile>) -> Self {
        self.settings.profile = Some(profile);
        self
    }

    /// Writes every record to an empty store, from which nothing is ever replayed.
    pub fn journal(mut self, store: Arc<dyn Store>) -> Self {
        self.stores.journal = Some(store);
        self
    }

    /// Replays what the store holds, then continues it.
    pub fn history(mut self, store: Arc<dyn Store>) -> Self {
        self.stores.history = Some(store);
        self
    }

    /// For a plan of the session's Prompt: keeps its history and its approved Plan there, and continues it if it has begun.
    pub fn session(mut self, session: &Session) -> Self {
        self.wanted.session = Some(session.clone());
        self.settings.round.get_or_insert_default().goal = session.prompt.goal;
        self.history(Arc::new(FileStore::history(session.history_path())))
    }

    /// Where a plan records its approval, as a session always does, and where a run looks for one of this very text. The
    /// run may then change a file only if its content is as it was, or if its patch is still the same.
    pub fn approvals(mut self, state: impl Into<Option<State>>) -> Self {
        self.wanted.approvals.state = state.into();
        self
    }

    /// Makes a plan a round of a task, whose conversation may be kept.
    pub(crate) fn round(mut self, round: RoundSettings, conversation: Option<KeptConversation>) -> Self {
        self.settings.round = Some(round);
        self.providers.kept_conversation = conversation;
        self
    }

    pub(crate) fn with_approvals(mut self, approvals: Approvals) -> Self {
        self.wanted.approvals = approvals;
        self
    }

    /// Whether to tell each [`Event::Step`](crate::Event::Step), and to make an [`Invocation::report`].
    pub fn report(mut self, reports: bool) -> Self {
        self.wanted.report = reports;
        self
    }

    /// Makes the run one that can be undone and fixed. It then has a [report](Self::report) too.
    pub fn checkpoint(mut self, checkpoint: impl Into<Option<Checkpoint>>) -> Self {
        self.wanted.checkpoint = checkpoint.into();
        self
    }

    /// Confines the run's commands. If this machine cannot, the job ends as [`Failure::Sandbox`](crate::Failure::Sandbox)
    /// before anything runs. A plan ends so before its first turn, and its drafts are held to what the sandbox allows.
    pub fn sandbox(mut self, sandbox: impl Into<Option<Sandbox>>) -> Self {
        self.wanted.sandbox = sandbox.into();
        self
    }

    /// Whether to run on a throwaway view of the project, in the job's [sandbox](Self::sandbox) or else the default one.
    ///
    /// The run then has an [`Invocation::rehearsal`] and a [report](Self::report), and takes no checkpoint. It can have
    /// neither a history nor [files](Self::files) of the host's own. Planning itself is never rehearsed.
    pub fn rehearse(mut self, rehearses: bool) -> Self {
        self.wanted.rehearses = rehearses;
        self
    }

    /// The Prompt that the document was written for, which a checkpoint or a rehearsal keeps for a fix.
    pub fn task(mut self, prompt: impl Into<String>) -> Self {
        self.wanted.task = Some(prompt.into());
        self
    }

    /// Text for the first prompt of every Plan, such as how the tests are run. It is no part of a history's identity.
    pub fn notes(mut self, notes: impl Into<String>) -> Self {
        self.settings.notes = Some(notes.into().into());
        self
    }

    /// Whether the first prompt of each Plan describes the project: its files, its `AGENTS.md`, the state of its
    /// repository and its test commands. By default it does not.
    pub fn briefing(mut self, briefs: bool) -> Self {
        self.wanted.briefs = briefs;
        self
    }

    /// A `<Plan>` in a document gets a briefing of its own, since earlier steps may have changed the files.
    pub(crate) fn share_briefing(&mut self, surveys: &Surveys) {
        if self.wanted.briefs && self.files.is_none() && matches!(self.task, Task::Plan(_)) {
            self.wanted.briefing_ticket = Some(surveys.ticket(&self.project.directory));
        }
    }

    /// Tests the project before the first turn of each Plan, and then each draft's changes before its review.
    pub fn check(mut self, command: impl Into<Option<CheckCommand>>) -> Self {
        self.wanted.check = command.into().map(Arc::new);
        self
    }

    /// Lets a history run its last command again, if that was interrupted or failed.
    pub fn retry_interrupted(mut self, retries: bool) -> Self {
        self.stores.retries_commands = retries;
        self
    }

    /// Lets a history continue although files that it wrote have since been put back or removed. Nothing is repeated.
    /// It also lets a Plan change files that have changed since its [approval](Self::approvals).
    pub fn force(mut self, force: bool) -> Self {
        self.stores.force = force;
        self
    }

    /// Whether the secret gate guards the records of a run, and the result of an evaluation. It always guards authorship.
    pub fn secret_detection(mut self, detects: bool) -> Self {
        self.stores.ungated = !detects;
        self
    }

    /// Whether to report [`Event::Detail`](crate::Event::Detail).
    pub fn verbose(mut self, verbose: bool) -> Self {
        self.settings.verbose = verbose;
        self
    }

    /// A deadline for the whole job, counted from when it starts to run.
    pub fn timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.timeout = limit.into();
        self
    }

    /// Counts the tokens of the job's Plan writers against `cap`. A job can have several: its own, and its batch's.
    pub fn token_cap(mut self, cap: impl Into<Option<TokenCap>>) -> Self {
        self.providers.token_caps.extend(cap.into());
        self
    }

    /// The limit for each command that states none.
    pub fn exec_timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.settings.exec_timeout = limit.into();
        self
    }

    /// The limit for each `<Fetch>` that states none.
    pub fn fetch_timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.settings.fetch_timeout = limit.into();
        self
    }

    /// The root props of a document.
    pub fn props(mut self, props: Map<String, Json>) -> Self {
        self.props = props;
        self
    }

    /// The one section of a document to run, as it is written after `#`.
    pub fn target(mut self, target: impl Into<String>) -> Self {
        self.target = Some(target.into());
        self
    }

    /// A terminal to lend to commands that ask on one.
    pub fn terminal(mut self, terminal: Arc<dyn Terminal>) -> Self {
        self.providers.terminal = Some(terminal);
        self
    }
}
