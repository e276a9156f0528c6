//! Decides what every job of a directory gets: its agent, profile, sandbox, checkpoint and approval guard.

use std::borrow::Cow;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use xmd_runtime::base::digest;
use xmd_runtime::check::Approval;
use xmd_runtime::protocol::{Limits, Profile};

use super::agents::Agents;
use super::document::Document;
use super::error::{OptionError, TaskError};
use super::options::Options;
use super::profiles;
use super::settings::{Settings, sandbox_of};
use crate::adapters::agents::Script;
use crate::adapters::git::is_branch_name;
use crate::adapters::sandbox::{self, Sandbox};
use crate::adapters::state::{Restrictions, Session, SessionPrompt, State};
use crate::adapters::stores::FileStore;
use crate::job::{Approvals, CheckCommand, CheckOrigin, Checkpoint, Job, Project};
use crate::ports::{Agent, AgentError, Terminal, TokenCap};

/// A user's [`Options`] over the [`Settings`] of one directory. Clones are cheap, and any number of tasks can share one.
#[derive(Clone)]
#[must_use]
pub struct Policy {
    directory: Arc<Path>,
    /// The same directory in the worktree of a task on a branch. Jobs work there, and the task is kept for the other.
    pub(super) worktree: Option<Arc<Path>>,
    /// What the user asked for this time.
    given: Arc<Options>,
    settings: Arc<Settings>,
    /// The two together, with the variables between them.
    pub(super) options: Arc<Options>,
    /// An agent that cannot be set up is no error until a step needs it, since the host may bring its own.
    agents: Result<Arc<Agents>, AgentError>,
    terminal: Option<Arc<dyn Terminal>>,
    shared_cap: Option<TokenCap>,
    /// Whether the sandbox is on because nobody reads the Plan, and has been found to work.
    pub(super) confines_unread: bool,
}

impl Policy {
    /// Puts `options` over `XMD_AGENT` and the settings of `directory`. This blocks.
    ///
    /// The `yes` of the settings counts only after [`obey_yes_setting`](Self::obey_yes_setting).
    pub fn resolve(directory: impl Into<PathBuf>, given: Options) -> Result<Self, TaskError> {
        let directory: PathBuf = directory.into();
        let settings = Settings::load(&directory)?;
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let agent = variable("XMD_AGENT").or_else(|| variable("DEFAULT_AGENT_NAME"));
        let variables = Options { agent, ..Options::default() };
        let options = given.clone().or(variables.or(Options { yes: None, ..settings.options.clone() }));

        if options.agent_command.is_some() && (given.model.is_some() || given.base_url.is_some()) {
            return Err(OptionError::ModelOfCommand.into());
        }
        // A path in the project may be made by a later step.
        let is_outside = |path: &&PathBuf| path.is_absolute() || path.starts_with("..");
        if let Some(missing) = given.read.iter().flatten().filter(is_outside).find(|it| !directory.join(it).exists()) {
            return Err(OptionError::NothingToRead(missing.clone()).into());
        }
        if given.undo_on_failure == Some(true) && given.checkpoint == Some(false) {
            return Err(OptionError::UndoWithoutCheckpoint.into());
        }
        if let Some(name) = options.branch.as_ref().filter(|name| !is_branch_name(name)) {
            return Err(OptionError::BadBranchName(name.clone()).into());
        }
        options.project(&directory).map(drop)?;
        Ok(Self {
            directory: directory.into(),
            worktree: None,
            given: given.into(),
            settings: settings.into(),
            agents: Agents::chosen_by(&options).map(Arc::new),
            options: options.into(),
            terminal: None,
            shared_cap: None,
            confines_unread: false,
        })
    }

    /// Has an agent of the host's own write the Plans, in place of the one that the options choose.
    pub fn agent(self, agent: Arc<dyn Agent>) -> Self {
        Self { agents: Ok(Agents::with_default(agent).into()), ..self }
    }

    /// Has scripted replies stand for every agent, also for those that a document names.
    pub fn script(self, script: Script) -> Self {
        Self { agents: Ok(Agents::scripted(script).into()), ..self }
    }

    /// A terminal to lend to commands that ask on one.
    pub fn terminal(self, terminal: Arc<dyn Terminal>) -> Self {
        Self { terminal: Some(terminal), ..self }
    }

    /// Counts the tokens of all planning against `cap`, which other policies may share.
    pub fn token_cap(self, cap: impl Into<Option<TokenCap>>) -> Self {
        Self { shared_cap: cap.into(), ..self }
    }

    /// Gives the first step of a task this journal and this history.
    pub fn records(mut self, journal: Option<PathBuf>, history: Option<PathBuf>) -> Self {
        if (&journal, &history) != (&self.options.journal, &self.options.history) {
            let options = Arc::make_mut(&mut self.options);
            options.journal = journal;
            options.history = history;
        }
        self
    }

    /// Lets `yes` in the user's settings approve drafts. That is meant for their own command line: in an editor or
    /// another program it would run a Plan that nobody has seen.
    pub fn obey_yes_setting(mut self) -> Self {
        Arc::make_mut(&mut self.options).yes = self.given.yes.or(self.settings.yes);
        self
    }

    /// Says that each Plan is run once it is approved. Under `yes` that makes it `unread`, so drafts are held to the
    /// sandbox in which they will run.
    pub fn running_plans(mut self) -> Self {
        if self.options.yes == Some(true) {
            Arc::make_mut(&mut self.options).unread = Some(true);
        }
        self
    }

    /// Takes `timeout` out, for a front end that keeps the time itself, across steps or between them.
    pub fn take_timeout(&mut self) -> Option<Duration> {
        Arc::make_mut(&mut self.options).timeout.take()
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The project's directory, with the places where its components are found.
    pub fn project(&self) -> Project {
        self.options_for_jobs().project_unchecked(self.working_directory())
    }

    /// What progress calls the agent. This may search `PATH`, which blocks.
    pub fn agent_name(&self) -> Result<&str, TaskError> {
        Ok(self.agents()?.name())
    }

    /// Fails if the options name an agent that cannot be set up, as the first step would.
    pub fn require_agent(&self) -> Result<(), TaskError> {
        self.agents().map(drop)
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(super) fn working_directory(&self) -> &Path {
        self.worktree.as_ref().unwrap_or(&self.directory)
    }

    /// A path that leads out of the project means what lies beside the checkout, and not beside a worktree.
    fn options_for_jobs(&self) -> Cow<'_, Options> {
        if self.worktree.is_none() {
            return Cow::Borrowed(&self.options);
        }
        let mut options = Options::clone(&self.options);
        let paths = [&mut options.read, &mut options.include, &mut options.allow_write].into_iter().flatten().flatten();
        for path in paths.filter(|path| path.iter().any(|name| name == "..")) {
            *path = std::path::absolute(self.directory.join(&path)).unwrap_or_else(|_| path.clone());
        }
        Cow::Owned(options)
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What it asks for that must still hold when a Plan is taken up later.
    pub(super) fn restrictions(&self) -> Restrictions {
        let options = &self.options;
        let mut restrictions = Restrictions::including(options.include.as_deref().unwrap_or_default());
        restrictions.sandbox = options.sandbox == Some(true);
        restrictions.rehearse = options.rehearse == Some(true);
        restrictions.no_overlay = options.no_overlay == Some(true);
        restrictions.deny_all = options.deny_all == Some(true);
        restrictions.branch.clone_from(&options.branch);
        restrictions
    }

    /// This policy, for a Plan that has these restrictions.
    pub(super) fn restricted(&self, restrictions: &Restrictions) -> Self {
        if self.restrictions().and(restrictions.clone()) == self.restrictions() {
            return self.clone();
        }
        let include: Vec<_> = restrictions.include().map(Path::to_owned).collect();
        let kept = Options {
            sandbox: restrictions.sandbox.then_some(true),
            rehearse: restrictions.rehearse.then_some(true),
            no_overlay: restrictions.no_overlay.then_some(true),
            deny_all: restrictions.deny_all.then_some(true),
            branch: self.options.branch.clone().or_else(|| restrictions.branch.clone()),
            include: Some(include).filter(|include| !include.is_empty()),
            ..Options::default()
        };
        Self { options: kept.or(Options::clone(&self.options)).into(), ..self.clone() }
    }

    /// Whether an agent that was briefed under `other` is this policy's too, and would be told the same rules.
    pub(super) fn has_same_writer(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|policy| policy.clone().records(None, None));
        let agents = own.agents.iter().zip(&others.agents).any(|(own, others)| own.has_same_default(others));
        agents && own.options == others.options && own.directory == others.directory
    }

    pub(super) fn rehearses(&self) -> bool {
        self.options.rehearse == Some(true)
    }

    pub(super) fn searches(&self) -> bool {
        self.options.search != Some(false)
    }

    fn profile(&self, searches: bool) -> Arc<Profile> {
        match (searches, self.given.search) {
            (false, _) => profiles::WITHOUT_SEARCH.clone(),
            (true, Some(true)) => profiles::WITH_SEARCH.clone(),
            (true, _) => profiles::DEFAULT.clone(),
        }
    }

    /// What is rehearsed runs in the same sandbox afterwards.
    pub(super) fn sandbox(&self) -> Result<Option<Sandbox>, TaskError> {
        if self.requires_sandbox() || self.confines_unread {
            return Ok(Some(sandbox_of(&self.options_for_jobs())));
        }
        let widens = self.given.allow_net == Some(true) || self.given.allow_write.iter().flatten().next().is_some();
        if widens && !self.prefers_sandbox() { Err(OptionError::NothingToWiden.into()) } else { Ok(None) }
    }

    fn requires_sandbox(&self) -> bool {
        self.options.sandbox == Some(true) || self.rehearses()
    }

    fn prefers_sandbox(&self) -> bool {
        self.options.unread == Some(true) && self.options.sandbox.is_none()
    }

    /// Turns the sandbox on for a Plan that nobody reads, if it works here. Also gives what a run must say first.
    pub(super) async fn with_sandbox_settled(mut self) -> Result<(Self, Option<String>), TaskError> {
        let mut notice = None;
        if self.requires_sandbox() && self.given.sandbox == Some(false) {
            notice =
                Some("the sandbox stays on, because the settings, a rehearsal or the Plan's session ask for it".into());
        } else if !self.requires_sandbox() && self.prefers_sandbox() {
            let why = Box::pin(sandbox::why_unavailable()).await?;
            self.confines_unread = why.is_none();
            notice = why.map(|why| format!("this Plan runs unconfined, because the sandbox is not available: {why}"));
        }
        Ok((self, notice))
    }

    /// The job that has an agent write a Plan, and records its approval as `approvals` says.
    pub(super) fn planning(
        &self,
        prompt: &SessionPrompt,
        session: Option<&Session>,
        approvals: Approvals,
    ) -> Result<Job, TaskError> {
        Ok(self.equip(self.bare_planning(prompt, session))?.with_approvals(approvals))
    }

    /// The job that puts a saved Plan to its reviewer. It needs no agent.
    pub(super) fn review(&self, document: Document, approvals: Approvals) -> Job {
        let job = Job::review(self.project(), document.name, document.text.to_string())
            .shared_profile(self.profile(self.searches()));
        job.timeout(self.options.timeout).with_approvals(approvals)
    }

    /// With no agent, it can only replay.
    pub(super) fn bare_planning(&self, prompt: &SessionPrompt, session: Option<&Session>) -> Job {
        // A session goes on with the authority that it began with, unless the user now forbids that.
        let searches = prompt.searches && self.given.search != Some(false);
        let job = Job::plan(self.project(), &prompt.text).shared_profile(self.profile(searches));
        session.into_iter().fold(job, Job::session)
    }

    /// The job that runs or rehearses a document. `own` is its approval, if the task has that.
    pub(super) fn execution(
        &self,
        document: Document,
        own: Option<Arc<Approval>>,
        rehearses: bool,
    ) -> Result<Job, TaskError> {
        let approvals = Approvals { own, ..document.approvals(self.options.locked == Some(true)) };
        let Document { name, text, lock: _, saved_in: _, target, props, task, fixes, tests_in } = document;
        if approvals.is_locked && target.is_some() {
            return Err(OptionError::LockedSection.into());
        }
        if self.worktree.is_some() && self.options.history.is_some() {
            return Err(OptionError::HistoryOnBranch.into());
        }
        let mut project = self.project();
        // Tests leave nothing to undo, and neither does a run in a worktree.
        let checkpoint =
            if rehearses || tests_in.is_some() || self.worktree.is_some() { None } else { self.checkpoint() };
        let job = match tests_in {
            Some(directory) => {
                project.search_path.insert(0, directory);
                Job::test(project, name, text.as_str())
            }
            None => Job::run_shared(project, name, text),
        };
        let job = target.into_iter().fold(job, Job::target);
        let job = task.into_iter().fold(job, Job::task);
        let job = self.terminal.clone().into_iter().fold(job, Job::terminal);
        let agents = self.agents()?.clone();
        Ok(self
            .equip(job)?
            .props(props)
            .shared_profile(self.profile(self.searches()))
            .named_agents(move |name| agents.named(name))
            .exec_timeout(self.options.timeout_exec)
            .fetch_timeout(self.options.timeout_fetch)
            .secret_detection(self.options.no_secret_detection != Some(true))
            .with_approvals(approvals)
            .rehearse(rehearses)
            .checkpoint(checkpoint.map(|checkpoint| checkpoint.continuing(fixes))))
    }

    /// The job that evaluates text which can only read.
    pub(super) fn evaluation(&self, text: &str, limits: Limits) -> Job {
        Job::evaluate(self.project(), text, &["read"], limits).shared_profile(self.profile(self.searches()))
    }

    /// What planning and running have in common.
    fn equip(&self, job: Job) -> Result<Job, TaskError> {
        let options = &self.options;
        let mut job = job
            .agent(self.agents()?.default.clone())
            .sandbox(self.sandbox()?)
            .briefing(options.briefing != Some(false))
            .check(self.check_command())
            .verbose(options.verbose == Some(true))
            .force(options.force == Some(true))
            .timeout(options.timeout)
            .token_cap(options.max_tokens.map(|limit| TokenCap::new(limit.get())))
            .token_cap(self.shared_cap.clone());
        if let Some(notes) = &options.notes {
            job = job.notes(notes);
        }
        if let Some(path) = &options.journal {
            job = job.journal(Arc::new(FileStore::journal(self.path(path))));
        }
        if let Some(path) = &options.history {
            job = job.history(Arc::new(FileStore::history(self.path(path))));
            job = job.retry_interrupted(options.retry_interrupted == Some(true));
        }
        Ok(job)
    }

    pub(super) fn has_check_command(&self) -> bool {
        self.check_command().is_some()
    }

    pub(super) fn digest_of_check(&self) -> Option<Box<str>> {
        self.check_command().and(self.options.check.as_deref()).map(|text| digest([text]).into())
    }

    /// Whether the user has now named a check command, and it is not the one with this digest.
    pub(super) fn asks_for_other_check(&self, digest: Option<&str>) -> bool {
        self.given.check.is_some() && self.digest_of_check().is_some_and(|own| Some(&*own) != digest)
    }

    fn check_command(&self) -> Option<CheckCommand> {
        let options = &self.options;
        let text = options.check.as_deref().filter(|text| !text.trim().is_empty())?;
        let mut command =
            CheckCommand::new(text).timeout(options.check_timeout).overlay(options.no_overlay != Some(true));
        if self.given.check.is_none() && self.settings.is_check_of_project {
            let checkout = self.worktree.as_ref().and_then(|_| self.directory.canonicalize().ok());
            command.origin = CheckOrigin::Project { may_ask: options.yes != Some(true), checkout };
        }
        Some(command)
    }

    /// What a review must say of each command, if what commands change here could not be undone. This blocks.
    pub(super) fn note_on_commands(&self) -> Option<String> {
        let why = State::of_user().ok()?.why_commands_are_not_covered(&self.directory)?;
        Some(format!("cannot be undone here: {why}"))
    }

    fn checkpoint(&self) -> Option<Checkpoint> {
        let undoes_failure = self.options.undo_on_failure == Some(true);
        if self.options.checkpoint == Some(false) && !undoes_failure {
            return State::of_user().ok().map(Checkpoint::declined);
        }
        let mut checkpoint = Checkpoint::in_state_of_user();
        checkpoint.restrictions = self.restrictions();
        // These may be files in the project, which are still written to after the run has ended.
        let streams = ["/dev/stdout", "/dev/stderr"].map(PathBuf::from);
        let records = self.options.journal.iter().chain(&self.options.history).map(|path| self.path(path));
        Some(records.chain(streams).fold(checkpoint.undo_on_failure(undoes_failure), Checkpoint::leaving_out))
    }

    fn agents(&self) -> Result<&Arc<Agents>, TaskError> {
        self.agents.as_ref().map_err(|error| error.clone().into())
    }

    /// Messages show the result, so it does not start with a needless `./`.
    pub(super) fn path(&self, relative: &Path) -> PathBuf {
        self.directory.strip_prefix(".").unwrap_or(&self.directory).join(relative)
    }
}

impl Options {
    /// The project in `directory`, with the places for components that `include` names and what `read` shows. This blocks.
    pub fn project(&self, directory: impl AsRef<Path>) -> Result<Project, TaskError> {
        let directory = directory.as_ref();
        match self.include.iter().flatten().find(|included| !directory.join(included).is_dir()) {
            Some(missing) => Err(OptionError::NoSuchDirectory(missing.clone()).into()),
            None => Ok(self.project_unchecked(directory)),
        }
    }

    fn project_unchecked(&self, directory: &Path) -> Project {
        let project = Project::new(directory).read(self.read.iter().flatten());
        match &self.include {
            Some(include) if !include.is_empty() => project.search_path(include),
            _ => project,
        }
    }
}
