//! Turns options into a host and jobs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmd_actors::stores::FileStore;
use xmd_actors::{Capability, Host, HostBuilder, Job, Profile, Project, Sandbox, Settings};

use crate::agents::Agents;
use crate::args::{AgentChoice, Common, Components, Execution, Records, Rehearsing};
use crate::asking::{Announcements, Approval, Asker, Desk, Supplied};
use crate::ending::Ending;
use crate::input;
use crate::interrupt::Interrupts;
use crate::terminal::Tty;

/// What the jobs of one command share.
pub struct Setup {
    pub interrupts: Interrupts,
    pub desk: Desk,
    pub asker: Asker,
    pub announcements: Announcements,
    pub verbose: bool,
    /// The files' settings, with the variables and flags over them.
    pub settings: Settings,
    agents: Agents,
    tty: Option<Tty>,
}

impl Setup {
    pub async fn new(common: &Common, tty: Option<Tty>) -> Result<Self, Ending> {
        let settings = common.settings(Path::new("."))?;
        let interrupts = Interrupts::listen(settings.timeout)?;
        Self::with_settings(common, settings, interrupts, tty).await
    }

    /// For a command that works in several directories, each with settings of its own.
    pub async fn with_settings(
        common: &Common,
        settings: Settings,
        interrupts: Interrupts,
        tty: Option<Tty>,
    ) -> Result<Self, Ending> {
        let agents = match &common.agent.agent_script {
            Some(path) => Agents::scripted(path, &interrupts.during(input::text(path)).await?)?,
            None => Agents::chosen_by(&settings)?,
        };
        let supplied = match &common.answers {
            Some(path) => Some(Arc::new(interrupts.during(Supplied::load(path)).await?.into())),
            None => None,
        };
        let (desk, person) = Desk::at(tty.clone());
        let (announcements, announcer) = Announcements::channel();
        let named = Arc::new(common.answer.iter().cloned().collect());
        Ok(Self {
            interrupts,
            desk,
            asker: Asker { approves: settings.yes, named, supplied, person, announcer, ..Asker::default() },
            announcements,
            verbose: settings.verbose,
            settings,
            agents,
            tty,
        })
    }

    /// What progress calls the agent.
    pub fn agent_name(&self) -> &str {
        self.agents.name()
    }

    /// The sandbox that the settings and these options ask for, if any. What is rehearsed runs in the same one.
    pub fn sandbox(&self, execution: &Execution, rehearsing: Option<&Rehearsing>) -> Result<Option<Sandbox>, Ending> {
        let Execution { sandbox, allow_write, allow_net, .. } = execution;
        if !(*sandbox || self.settings.sandbox || rehearsing.is_some_and(|rehearsing| rehearsing.rehearse)) {
            let unconfined = "--allow-write and --allow-net widen the sandbox, and there is none. Add --sandbox";
            return if *allow_net || !allow_write.is_empty() { Err(Ending::usage(unconfined)) } else { Ok(None) };
        }
        let policy = self.settings.sandbox_policy().allow_net(*allow_net || self.settings.allow_net);
        let policy = policy.overlay(!rehearsing.is_some_and(|rehearsing| rehearsing.no_overlay));
        Ok(Some(allow_write.iter().fold(policy, Sandbox::allow_write)))
    }

    pub fn profile(searches: bool) -> Profile {
        Profile::standard().admit("read", searches.then_some(Capability::Grep))
    }

    pub fn equip(&self, job: Job, records: &Records) -> Job {
        equip(job, &self.settings, &self.agents, records).questions(Arc::new(self.asker.clone()))
    }

    /// The same for a job in a directory that has other settings.
    pub fn equip_elsewhere(&self, job: Job, records: &Records, settings: &Settings) -> Result<Job, Ending> {
        let is_same = self.agents.is_scripted || *settings == self.settings;
        let agents = if is_same { self.agents.clone() } else { Agents::chosen_by(settings)? };
        Ok(equip(job, settings, &agents, records).questions(Arc::new(self.asker.clone())))
    }

    /// Adds what only a document needs.
    pub fn equip_to_execute(&self, job: Job, execution: &Execution) -> Job {
        let approval = match execution {
            Execution { approve_all: true, .. } => Approval::All,
            Execution { deny_all: true, .. } => Approval::Nothing,
            Execution { approve_reads: false, .. } if self.settings.deny_all => Approval::Nothing,
            Execution { approve_reads: false, .. } if self.settings.approve_all => Approval::All,
            _ => Approval::Reads(self.asker.clone()),
        };
        let job = job.named_agents(self.agents.clone().by_name()).permissions(Arc::new(approval));
        let job = job.exec_timeout(execution.timeout_exec.or(self.settings.timeout_exec));
        let job = job.fetch_timeout(execution.timeout_fetch.or(self.settings.timeout_fetch));
        match &self.tty {
            Some(tty) => job.terminal(Arc::new(tty.clone())),
            None => job,
        }
    }
}

/// What every job with an agent gets from the settings.
pub fn equip(job: Job, settings: &Settings, agents: &Agents, records: &Records) -> Job {
    let mut job = job
        .profile(Setup::profile(settings.search))
        .agent(agents.default.clone())
        .verbose(settings.verbose)
        .force(records.force);
    if let Some(notes) = &settings.notes {
        job = job.notes(notes);
    }
    if let Some(path) = &records.journal {
        job = job.journal(Arc::new(FileStore::journal(path)));
    }
    if let Some(path) = &records.history {
        job = job.history(Arc::new(FileStore::history(path))).retry_interrupted(records.retry_interrupted);
    }
    job
}

impl AgentChoice {
    /// The settings for `directory`, with the variables and then this choice over those of its files.
    pub fn settings(&self, directory: &Path) -> Result<Settings, Ending> {
        let Self { agent, model, base_url, agent_command, .. } = self;
        let mut settings = Settings::load(directory).map_err(Ending::Settings)?;
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        if let Some(name) = agent.clone().or_else(|| variable("XMD_AGENT")).or_else(|| variable("DEFAULT_AGENT_NAME")) {
            settings.choose_agent(&name);
        }
        if settings.agent_command.is_some() && (model.is_some() || base_url.is_some()) {
            return Err(Ending::usage(
                "--model and --base-url do not apply to the `agent-command` of your settings. Add --agent",
            ));
        }
        settings.agent_command = agent_command.clone().or(settings.agent_command);
        settings.model = model.clone().or(settings.model);
        settings.base_url = base_url.clone().or(settings.base_url);
        Ok(settings)
    }
}

impl Common {
    /// The settings for `directory`, with the variables and then the flags over those of its files.
    pub fn settings(&self, directory: &Path) -> Result<Settings, Ending> {
        let mut settings = self.agent.settings(directory)?;
        settings.search = !self.no_search && (self.search || settings.search);
        settings.yes = self.yes || (settings.yes && self.answers.is_none());
        settings.verbose |= self.verbose;
        settings.timeout = self.timeout.or(settings.timeout);
        Ok(settings)
    }
}

pub fn start_host(builder: HostBuilder) -> Result<Host, Ending> {
    builder.build().map_err(|error| Ending::Failed(format!("xmd could not start its threads: {error}")))
}

/// A host for one job at a time.
pub fn small_host() -> Result<Host, Ending> {
    start_host(Host::builder().arbiters(1))
}

impl Components {
    /// For a project in `root`, from which relative directories start.
    pub fn search_path(&self, root: &Path) -> Result<Vec<PathBuf>, Ending> {
        match self.include.iter().find(|directory| !root.join(directory).is_dir()) {
            Some(missing) => Err(Ending::Usage(format!("--include {}: there is no such directory", missing.display()))),
            None if self.include.is_empty() => Ok(Project::SEARCH_PATH.iter().map(PathBuf::from).collect()),
            None => Ok(self.include.clone()),
        }
    }

    pub fn project(&self) -> Result<Project, Ending> {
        self.project_in(Path::new("."))
    }

    pub fn project_in(&self, root: &Path) -> Result<Project, Ending> {
        Ok(Project::new(root).search_path(self.search_path(root)?))
    }
}
