//! The groups of flags that several commands take, each with the options that it stands for.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use xmd_actors::front_end::parse_duration;
use xmd_actors::workflow::Options;

// The options of the commands that plan.
#[derive(Args)]
#[command(group = ArgGroup::new("of_a_run").multiple(true).requires("run").args([
    "report", "checkpoint", "no_checkpoint", "undo_on_failure", "raw", "timeout_exec", "timeout_fetch",
    "approve_all", "approve_reads", "deny_all", "sandbox", "no_sandbox", "allow_write", "allow_net", "rehearse", "answer",
]))]
pub struct Planning {
    /// Run the Plan once it is approved, instead of printing it. With no Prompt, ask for one after another
    #[arg(long)]
    pub run: bool,
    /// Create this file with the Plan, and PATH.lock with what was approved, instead of printing it; - prints it
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Keep the planning under this name, or continue what is kept under it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["history", "no_session"])]
    pub session: Option<String>,
    /// Keep no planning, even at a terminal
    #[arg(long)]
    pub no_session: bool,
    /// Print events as JSON Lines, and nothing else. The last line has the Plan
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub budget: Budget,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub records: Records,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
    /// How many Plans in a row may end at a <Replan /> [default: 5 with --yes, else 25], or fail their rehearsal [default: 1]
    #[arg(long, value_name = "N", requires = "run")]
    pub attempts: Option<NonZeroUsize>,
    /// Plan and run in a new git worktree of the last commit, and commit on this new branch. Your checkout is not changed
    #[arg(long, value_name = "NAME", conflicts_with = "history", help_heading = "With --run")]
    pub branch: Option<String>,
}

impl Planning {
    pub fn options(&self) -> Options {
        let own = Options { branch: self.branch.clone(), ..self.budget.options() };
        let of_planning = own.or(self.common.options()).or(self.records.options());
        of_planning.or(self.recovery.options()).or(self.execution.options()).or(self.rehearsing.options())
    }

    /// The file for the Plan, if it is not to be printed.
    pub fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }
}

#[derive(Args)]
pub struct Budget {
    /// Begin no further turn of a plan that has used this many tokens, in and out
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU64>,
}

impl Budget {
    pub fn options(&self) -> Options {
        Options { max_tokens: self.max_tokens, ..Options::default() }
    }
}

// The options of every command that runs something.
#[derive(Args)]
pub struct Common {
    /// Approve the first draft that passes its check
    #[arg(short, long)]
    pub yes: bool,
    /// Take answers from a JSON Lines file, one for each question in order; - is standard input
    #[arg(long, value_name = "FILE")]
    pub answers: Option<PathBuf>,
    /// Answer the <Elicit> whose `as` is NAME; repeatable
    #[arg(long, value_name = "NAME=JSON", value_parser = named_answer)]
    pub answer: Vec<(String, serde_json::Value)>,
    /// Show each information request with its result, each draft and each check
    #[arg(short = 'V', long, short_alias = 'v')]
    pub verbose: bool,
    /// Stop the whole command after this long, such as 90s or 10m
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Tell the agent nothing of the project before its first request
    #[arg(long)]
    pub no_briefing: bool,
    /// Your test command. It runs in a sandbox, first on the project as it is and then on the changes of each draft
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// Run no check command, whatever the settings say
    #[arg(long, overrides_with = "check")]
    pub no_check: bool,
    /// The limit for each run of the check command [default: 10m]
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    pub check_timeout: Option<Duration>,
    /// Let information requests search file contents and read git's history, whatever the settings say
    #[arg(long, hide = true)]
    pub search: bool,
    /// Keep <Grep> and the reads of git from information requests
    #[arg(long, overrides_with = "search")]
    pub no_search: bool,
    /// Let the agent see this hidden file or directory, or this directory outside the project; repeatable
    #[arg(long, value_name = "PATH")]
    pub read: Vec<PathBuf>,
    #[command(flatten)]
    pub components: Components,
    #[command(flatten)]
    pub agent: AgentChoice,
}

impl Common {
    pub fn options(&self) -> Options {
        let own = Options {
            // The `yes` of the settings gives way to `--answers`.
            yes: switch(self.yes, self.answers.is_some()),
            answer: list(&self.answer).map(|answers| answers.into_iter().collect()),
            verbose: on(self.verbose),
            timeout: self.timeout,
            briefing: self.no_briefing.then_some(false),
            check: if self.no_check { Some(String::new()) } else { self.check.clone() },
            check_timeout: self.check_timeout,
            search: switch(self.search, self.no_search),
            read: list(&self.read),
            ..self.components.options()
        };
        own.or(self.agent.options())
    }
}

#[derive(Args)]
pub struct AgentChoice {
    /// One that `xmd agents` lists [default: $XMD_AGENT, $DEFAULT_AGENT_NAME, or the first installed]
    #[arg(long, value_name = "NAME", visible_alias = "default-agent")]
    pub agent: Option<String>,
    /// The model to ask for
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The address of the model API, as in its vendor's SDK
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// How many tokens a model API may spend on one reply, with its reasoning [default: what the model allows]
    #[arg(long, value_name = "N", conflicts_with_all = ["agent_command", "agent_script"])]
    pub max_reply_tokens: Option<NonZeroU32>,
    /// Any Agent Client Protocol agent. CMD is split into words; no shell runs it
    #[arg(long, value_name = "CMD", conflicts_with_all = ["agent", "model", "base_url"])]
    pub agent_command: Option<String>,
    /// Scripted replies instead of an agent: JSON Lines of {"reply":"…"}, with optional delay_ms
    #[arg(long, value_name = "FILE", conflicts_with_all = ["agent", "model", "base_url", "agent_command"])]
    pub agent_script: Option<PathBuf>,
}

impl AgentChoice {
    pub fn options(&self) -> Options {
        Options {
            agent: self.agent.clone(),
            model: self.model.clone(),
            base_url: self.base_url.clone(),
            max_reply_tokens: self.max_reply_tokens,
            agent_command: self.agent_command.clone(),
            ..Options::default()
        }
    }
}

#[derive(Args)]
pub struct Components {
    /// Look for components here, instead of in `components` and `.`; repeatable
    #[arg(long, value_name = "DIR", visible_alias = "component-dir")]
    pub include: Vec<PathBuf>,
}

impl Components {
    pub fn options(&self) -> Options {
        Options { include: list(&self.include), ..Options::default() }
    }
}

#[derive(Args)]
pub struct Records {
    /// Create this file, and write every record to it. It is never replayed
    #[arg(short, long, value_name = "PATH")]
    pub journal: Option<PathBuf>,
    /// Replay what this file holds, then continue it
    #[arg(long, value_name = "PATH")]
    pub history: Option<PathBuf>,
    /// Run the history's last command again, if it was interrupted or failed
    #[arg(long, requires = "history")]
    pub retry_interrupted: bool,
    /// Go on although files that the history wrote have since been put back or removed, or files that an
    /// approved Plan changes have since changed
    #[arg(long)]
    pub force: bool,
}

impl Records {
    pub fn options(&self) -> Options {
        Options {
            journal: self.journal.clone(),
            history: self.history.clone(),
            retry_interrupted: on(self.retry_interrupted),
            force: on(self.force),
            ..Options::default()
        }
    }
}

// The options of the commands that run documents.
#[derive(Args)]
pub struct Execution {
    /// Print without terminal styling
    #[arg(long)]
    pub raw: bool,
    /// The limit for each command
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    pub timeout_exec: Option<Duration>,
    /// The limit for each <Fetch>
    #[arg(long, value_name = "D", value_parser = parse_duration)]
    pub timeout_fetch: Option<Duration>,
    /// Allow whatever a <Prompt> agent asks to do
    #[arg(long, group = "permissions")]
    pub approve_all: bool,
    /// Allow its reads and searches, and ask about the rest (the default)
    #[arg(long, group = "permissions", hide = true)]
    pub approve_reads: bool,
    /// Deny whatever it asks to do
    #[arg(long, group = "permissions")]
    pub deny_all: bool,
    /// Confine commands: no writes outside the working directory, no network and no credentials. The default for a
    /// Plan that --yes approves
    #[arg(long)]
    pub sandbox: bool,
    /// Do not confine a Plan that --yes approves
    #[arg(long, conflicts_with_all = ["sandbox", "allow_write", "allow_net"])]
    pub no_sandbox: bool,
    /// Let confined commands write in this directory too; repeatable
    #[arg(long, value_name = "DIR")]
    pub allow_write: Vec<PathBuf>,
    /// Give confined commands the network, and allow <Fetch> and <Prompt>
    #[arg(long)]
    pub allow_net: bool,
    /// Accepted for the command lines of the TypeScript xmd
    #[arg(long, value_parser = ["acpx"], hide = true)]
    pub agent_provider: Option<String>,
}

impl Execution {
    pub fn options(&self) -> Options {
        Options {
            timeout_exec: self.timeout_exec,
            timeout_fetch: self.timeout_fetch,
            approve_all: switch(self.approve_all, self.approve_reads || self.deny_all),
            deny_all: switch(self.deny_all, self.approve_reads || self.approve_all),
            sandbox: switch(self.sandbox, self.no_sandbox),
            allow_write: list(&self.allow_write),
            allow_net: on(self.allow_net),
            ..Options::default()
        }
    }
}

// The options for what comes after a run.
#[derive(Args)]
pub struct Recovery {
    /// Write the run's steps, changed files and failure to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Take a checkpoint for `xmd undo` although the settings turn that off
    #[arg(long, hide = true)]
    pub checkpoint: bool,
    /// Take no checkpoint. The run cannot be undone
    #[arg(long, conflicts_with_all = ["checkpoint", "undo_on_failure"])]
    pub no_checkpoint: bool,
    /// Undo the run at once if it fails
    #[arg(long)]
    pub undo_on_failure: bool,
}

impl Recovery {
    pub fn options(&self) -> Options {
        Options {
            checkpoint: switch(self.checkpoint, self.no_checkpoint),
            undo_on_failure: on(self.undo_on_failure),
            ..Options::default()
        }
    }
}

#[derive(Args)]
pub struct Rehearsing {
    /// Run in the sandbox on a throwaway view of the project, and show the real diff. Under --run the real run follows
    #[arg(long)]
    pub rehearse: bool,
    /// Rehearse on a copy. It takes longer to make, but a program can rename any directory in it
    #[arg(long, requires = "rehearse")]
    pub no_overlay: bool,
}

impl Rehearsing {
    pub fn options(&self) -> Options {
        Options { rehearse: on(self.rehearse), no_overlay: on(self.no_overlay), ..Options::default() }
    }
}

/// A flag that is not given leaves its option to the settings.
pub(super) fn on(flag: bool) -> Option<bool> {
    flag.then_some(true)
}

fn switch(turns_on: bool, turns_off: bool) -> Option<bool> {
    on(turns_on).or(turns_off.then_some(false))
}

fn list<T: Clone>(values: &[T]) -> Option<Vec<T>> {
    (!values.is_empty()).then(|| values.to_vec())
}

fn named_answer(written: &str) -> Result<(String, serde_json::Value), String> {
    let (name, value) = written.split_once('=').ok_or("write the name, `=` and the answer, as in ok=true")?;
    let advice = |error| format!("the answer is not JSON: {error}. Text needs its quotes, as in '{name}=\"text\"'");
    Ok((name.to_owned(), serde_json::from_str(value).map_err(advice)?))
}
