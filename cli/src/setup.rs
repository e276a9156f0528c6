//! Turns options into a host and jobs.

use std::path::PathBuf;
use std::sync::Arc;

use xmd_actors::agents::{self, Agent, Options, Script};
use xmd_actors::stores::FileStore;
use xmd_actors::{Capability, Host, HostBuilder, Job, Profile, Project};

use crate::args::{AgentChoice, Common, Components, Execution, Records};
use crate::asking::{Approval, Asker, Desk, Supplied};
use crate::ending::Ending;
use crate::input;
use crate::interrupt::Interrupts;
use crate::terminal::Tty;

/// What the jobs of one command share.
pub struct Setup {
    pub interrupts: Interrupts,
    pub desk: Desk,
    pub asker: Asker,
    pub verbose: bool,
    agent: Arc<dyn Agent>,
    agent_options: Options,
    is_scripted: bool,
    tty: Option<Tty>,
    searches: bool,
}

impl Setup {
    pub async fn new(common: &Common, tty: Option<Tty>) -> Result<Self, Ending> {
        let interrupts = Interrupts::listen(common.timeout)?;
        let mut agent_options = Options::default();
        (agent_options.model, agent_options.base_url) = (common.agent.model.clone(), common.agent.base_url.clone());
        let agent = interrupts.during(choose_agent(&common.agent, &agent_options)).await?;
        let supplied = match &common.answers {
            Some(path) => Some(Arc::new(interrupts.during(Supplied::load(path)).await?.into())),
            None => None,
        };
        let (desk, person) = Desk::at(tty.clone());
        Ok(Self {
            interrupts,
            desk,
            asker: Asker { approves: common.yes, supplied, person, label: None, noted: Arc::default() },
            verbose: common.verbose,
            agent,
            agent_options,
            is_scripted: common.agent.agent_script.is_some(),
            tty,
            searches: common.search,
        })
    }

    /// What progress calls the agent.
    pub fn agent_name(&self) -> &str {
        if self.is_scripted { "scripted replies" } else { self.agent.name() }
    }

    pub fn equip(&self, job: Job, records: &Records) -> Job {
        let profile = Profile::standard().admit("read", self.searches.then_some(Capability::Grep));
        let mut job = job
            .profile(profile)
            .agent(self.agent.clone())
            .questions(Arc::new(self.asker.clone()))
            .verbose(self.verbose)
            .force(records.force);
        if let Some(path) = &records.journal {
            job = job.journal(Arc::new(FileStore::journal(path)));
        }
        if let Some(path) = &records.history {
            job = job.history(Arc::new(FileStore::history(path))).retry_interrupted(records.retry_interrupted);
        }
        job
    }

    /// Adds what only a document needs.
    pub fn equip_to_execute(&self, job: Job, execution: &Execution) -> Job {
        let approval = match execution {
            Execution { approve_all: true, .. } => Approval::All,
            Execution { deny_all: true, .. } => Approval::Nothing,
            _ => Approval::Reads(self.asker.clone()),
        };
        // `--model` and `--base-url` are about the default agent, and would be wrong for any other.
        let (default, options) = (self.agent.name().to_owned(), self.agent_options.clone());
        let script = self.is_scripted.then(|| self.agent.clone());
        let find = move |name: &str| match &script {
            // A rehearsal must not start the real agent that a document names.
            Some(script) => Ok(script.clone()),
            None => agents::named(name, &if name == default { options.clone() } else { Options::default() }),
        };
        let job = job.named_agents(find).permissions(Arc::new(approval));
        let job = job.exec_timeout(execution.timeout_exec).fetch_timeout(execution.timeout_fetch);
        self.tty.iter().fold(job, |job, tty| job.terminal(Arc::new(tty.clone())))
    }
}

async fn choose_agent(choice: &AgentChoice, options: &Options) -> Result<Arc<dyn Agent>, Ending> {
    if let Some(path) = &choice.agent_script {
        let script = Script::parse(&input::text(path).await?);
        return Ok(Arc::new(script.map_err(|error| Ending::Failed(format!("{}: {error}", input::name(path))))?));
    }
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let name = choice.agent.clone().or_else(|| variable("XMD_AGENT")).or_else(|| variable("DEFAULT_AGENT_NAME"));
    match (&choice.agent_command, name) {
        (Some(line), _) => agents::command(line).map_err(Ending::usage),
        (None, Some(name)) => agents::named(&name, options).map_err(Ending::usage),
        (None, None) => Ok(agents::first_installed(options)),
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
    pub fn search_path(&self) -> Result<Vec<PathBuf>, Ending> {
        match self.include.iter().find(|directory| !directory.is_dir()) {
            Some(missing) => Err(Ending::Usage(format!("--include {}: there is no such directory", missing.display()))),
            None if self.include.is_empty() => Ok(Project::SEARCH_PATH.iter().map(PathBuf::from).collect()),
            None => Ok(self.include.clone()),
        }
    }

    pub fn project(&self) -> Result<Project, Ending> {
        Ok(Project::new(".").search_path(self.search_path()?))
    }
}
