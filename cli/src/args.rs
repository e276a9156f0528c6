//! The commands and their options. Help, completions and the man page all come from these definitions.
#![allow(rustdoc::invalid_html_tags, reason = "the comments here are help text, which is not Markdown")]

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ArgGroup, Args, CommandFactory, Parser, Subcommand};
use xmd_actors::{Project, parse_duration};

const EXAMPLES: &str = "\
Examples:
  xmd plan \"Add a changelog\" --run
  xmd undo
  xmd plan \"Write release notes from the git log\" --output notes.plan.md
  xmd run notes.plan.md
  xmd plan \"Bump the version\" | xmd run -

Exit status: 0 done, 1 failure, 2 bad usage, 3 no Plan, 124 --timeout, 128+N signal N.";

/// Plan with a coding agent that has no tools, review the Plan, then run it
#[derive(Parser)]
#[command(name = "xmd", version, disable_version_flag = true, arg_required_else_help = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Do everything as if from this directory. It may stand anywhere on the line
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    directory: Option<PathBuf>,
    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: (),
}

// Only the command that is named has its options built. A doc comment on a struct of options would then replace the
// command's description, so those structs have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have an agent write a Plan, review it, and print it. Nothing is run without --run
    Plan(Plan),
    /// Plan again from the last failed run in this directory
    Fix(Fix),
    /// Put back what the last run in this directory changed
    Undo(Undo),
    /// Check and run a document. `xmd DOC` and `xmd -e TEXT` do the same
    #[command(disable_help_flag = true)]
    Run(Run),
    /// Report every problem in documents, without running them
    Check(Check),
    /// Print what a Plan would do to the files, as a patch that `git apply` takes. Nothing is run or changed
    Diff(Diff),
    /// List the components, or document the ones named
    Syntax(Syntax),
    /// Run the tests in a document, or in every *.test.md under a directory
    Test(Test),
    /// List the planning that is kept for this directory, print an approved Plan again, or remove some
    Sessions(Sessions),
    /// Be an Agent Client Protocol agent, so that an editor can plan, review, run and undo
    Acp(Acp),
    /// Write a starter xmd.toml and .xmdignore
    Init,
    /// List the agents and model APIs, each with its state and next step
    Agents {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run many jobs for another program, over JSON-RPC on standard input and output
    Serve(Serve),
    /// Print the JSON Schema of what --json prints and what `xmd serve` speaks
    Schema,
    /// Say what is installed and what works: agents, the sandbox, git, the state directory and the settings
    Doctor(Doctor),
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Explain the language: fences, references and frontmatter. `xmd help language` does the same
    #[command(long_about = Project::LANGUAGE)]
    Language,
    /// Print the man page
    Man,
    /// Known only so that it can be refused by name
    #[command(hide = true)]
    Workflow {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
}

#[derive(Args)]
pub struct Plan {
    /// What the Plan should do, in plain words; - reads them from standard input
    #[arg(required_unless_present_any = ["batch", "prompt_file", "resume", "session"])]
    pub prompt: Option<String>,
    /// Known only so that a Prompt without quotes can be told from other mistakes
    #[arg(hide = true)]
    pub more_words: Vec<String>,
    /// Take the Prompt from this file
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    pub prompt_file: Option<PathBuf>,
    /// Revise this saved Plan as the Prompt says
    #[arg(long, value_name = "PLAN")]
    pub from: Option<PathBuf>,
    /// Continue the last planning in this directory
    #[arg(long, conflicts_with_all = ["prompt", "prompt_file", "from", "history", "no_session"])]
    pub resume: bool,
    /// Plan for each line of a JSON Lines file: {"prompt":"…"}, with optional id, cwd, output, journal and history
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "prompt", "prompt_file", "from", "resume", "session", "run", "output", "journal", "history", "json",
    ])]
    pub batch: Option<PathBuf>,
    /// How many plans of a batch run at once [default: 4]
    #[arg(long, value_name = "N", conflicts_with = "prompt")]
    pub jobs: Option<NonZeroUsize>,
    /// Begin no further turn once the plans of a batch have used this many tokens together
    #[arg(long, value_name = "N", requires = "batch", conflicts_with_all = ["prompt", "prompt_file", "resume", "session"])]
    pub max_batch_tokens: Option<NonZeroU64>,
    #[command(flatten)]
    pub planning: Planning,
}

#[derive(Args)]
pub struct Fix {
    /// What else the agent should know
    pub note: Option<String>,
    #[command(flatten)]
    pub planning: Planning,
}

// The options of the commands that plan.
#[derive(Args)]
#[command(group = ArgGroup::new("of_a_run").multiple(true).requires("run").args([
    "report", "checkpoint", "no_checkpoint", "undo_on_failure", "raw", "timeout_exec", "timeout_fetch",
    "approve_all", "approve_reads", "deny_all", "sandbox", "allow_write", "allow_net", "rehearse",
]))]
pub struct Planning {
    /// Run the Plan once it is approved, instead of printing it. At a terminal a failure offers Fix, Undo or Leave
    #[arg(long)]
    pub run: bool,
    /// Create this file with the Plan, instead of printing it; - prints it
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
    /// Begin no further turn of a plan that has used this many tokens, in and out
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU64>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub records: Records,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten, next_help_heading = "With --run")]
    pub execution: Execution,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
    /// With --rehearse, how many Plans may be rehearsed before a failure ends the command or is put to you [default: 1]
    #[arg(long, value_name = "N", requires = "rehearse", help_heading = "Sandbox")]
    pub attempts: Option<NonZeroUsize>,
}

// The editor answers and shows, so it has no use for some of these options.
#[derive(Args)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "yes" | "answer" | "answers" | "report" | "raw" => arg.hide(true),
    "timeout" => arg.help("Stop the work on one prompt after this long, such as 90s or 10m"),
    "rehearse" => arg.help("Rehearse every Plan that is approved, as /rehearse does"),
    _ => arg,
}))]
pub struct Acp {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten, next_help_heading = "Runs")]
    pub execution: Execution,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
}

#[derive(Args)]
pub struct Serve {
    /// How many plans and runs go on at once. The others wait
    #[arg(long, value_name = "N", default_value = "10000")]
    pub jobs: NonZeroUsize,
    /// How many may wait. One more fails at once [default: any number]
    #[arg(long, value_name = "N")]
    pub max_queued: Option<usize>,
    /// Begin no further turn of planning once all jobs together have used this many tokens
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU64>,
}

#[derive(Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub agent: AgentChoice,
}

#[derive(Args)]
pub struct Undo {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Go on although files have changed since the run, or the run was killed
    #[arg(long)]
    pub force: bool,
    /// Only list what would be done
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Sessions {
    #[command(subcommand)]
    pub action: Option<SessionsAction>,
    /// List them as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum SessionsAction {
    /// Print an approved Plan again
    Show {
        /// The session [default: the last one that has a Plan]
        name: Option<String>,
    },
    /// Remove sessions, with their Plans
    Remove {
        /// The sessions
        #[arg(value_name = "NAME", required_unless_present = "all")]
        names: Vec<String>,
        /// Every one of this directory
        #[arg(long, conflicts_with = "names")]
        all: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// The document, or - for standard input. DOC#Heading runs one section
    #[arg(value_name = "DOC")]
    pub document: Option<OsString>,
    /// Run this text instead of a document
    #[arg(short, long, value_name = "TEXT", conflicts_with = "document", allow_hyphen_values = true)]
    pub eval: Option<String>,
    /// Root props as a JSON object. Each prop also has an option of its own, --props-NAME
    #[arg(long, value_name = "JSON")]
    pub props: Option<String>,
    /// Print help, and with DOC its props and targets
    #[arg(short, long)]
    pub help: bool,
    /// Print events as JSON Lines, and nothing else
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub records: Records,
    /// Let secrets into the journal or history. Planning is gated all the same
    #[arg(long, help_heading = "Records")]
    pub no_secret_detection: bool,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
}

#[derive(Args)]
#[command(next_help_heading = "Sandbox")]
pub struct Rehearsing {
    /// Run in the sandbox on a throwaway view of the project, and show the real diff. Under --run the real run follows
    #[arg(long)]
    pub rehearse: bool,
    /// Rehearse on a copy. It takes longer to make, but a program can rename the project's directories in it
    #[arg(long, requires = "rehearse")]
    pub no_overlay: bool,
}

// The options for what comes after a run.
#[derive(Args)]
#[command(next_help_heading = "Report and undo")]
pub struct Recovery {
    /// Write the run's steps, changed files and failure to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Take a checkpoint for `xmd undo`, or do not run. At a terminal and under --run one is taken if it can be
    #[arg(long)]
    pub checkpoint: bool,
    /// Take no checkpoint
    #[arg(long, conflicts_with_all = ["checkpoint", "undo_on_failure"])]
    pub no_checkpoint: bool,
    /// Take a checkpoint, and undo the run at once if it fails
    #[arg(long)]
    pub undo_on_failure: bool,
}

#[derive(Args)]
pub struct Check {
    /// The documents, or - for standard input
    #[arg(required = true, value_name = "DOC")]
    pub documents: Vec<PathBuf>,
    /// List what each will write, delete, run, fetch and ask, as a review does
    #[arg(long)]
    pub actions: bool,
    /// Print the diagnostics as a JSON array; with --actions, an array of {file, diagnostics, actions}
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub components: Components,
}

#[derive(Args)]
pub struct Diff {
    /// The Plan, or - for standard input
    #[arg(value_name = "PLAN")]
    pub document: PathBuf,
    /// Print a line for each file instead
    #[arg(long, conflicts_with = "json")]
    pub stat: bool,
    /// Print the preview as JSON instead
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub components: Components,
}

#[derive(Args)]
pub struct Syntax {
    /// The components to document in full
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Print a JSON array
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub components: Components,
}

#[derive(Args)]
pub struct Test {
    /// A document or a directory
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Which files under a directory hold tests; repeatable
    #[arg(long, value_name = "GLOB", default_value = "**/*.test.md")]
    pub pattern: Vec<String>,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Components {
    /// Look for components here, instead of in `components` and `.`; repeatable
    #[arg(long, value_name = "DIR", visible_alias = "component-dir")]
    pub include: Vec<PathBuf>,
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
    /// Let information requests search file contents with <Grep>
    #[arg(long)]
    pub search: bool,
    /// Do not, whatever the settings say
    #[arg(long, overrides_with = "search")]
    pub no_search: bool,
    #[command(flatten)]
    pub components: Components,
    #[command(flatten)]
    pub agent: AgentChoice,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Agent")]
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
    /// Any Agent Client Protocol agent. CMD is split into words; no shell runs it
    #[arg(long, value_name = "CMD", conflicts_with_all = ["agent", "model", "base_url"])]
    pub agent_command: Option<String>,
    /// Scripted replies instead of an agent: JSON Lines of {"reply":"…"}, with optional delay_ms
    #[arg(long, value_name = "FILE", conflicts_with_all = ["agent", "model", "base_url", "agent_command"])]
    pub agent_script: Option<PathBuf>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Records")]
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
    /// approved Plan replaces have since changed
    #[arg(long)]
    pub force: bool,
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
    #[arg(long, group = "permissions", help_heading = "Agent")]
    pub approve_all: bool,
    /// Allow its reads and searches, and ask about the rest (the default)
    #[arg(long, group = "permissions", help_heading = "Agent")]
    pub approve_reads: bool,
    /// Deny whatever it asks to do
    #[arg(long, group = "permissions", help_heading = "Agent")]
    pub deny_all: bool,
    /// Confine commands: no writes outside the working directory, no network and no credentials
    #[arg(long, help_heading = "Sandbox")]
    pub sandbox: bool,
    /// Let confined commands write in this directory too; repeatable
    #[arg(long, value_name = "DIR", help_heading = "Sandbox")]
    pub allow_write: Vec<PathBuf>,
    /// Give confined commands the network, and allow <Fetch> and <Prompt>
    #[arg(long, help_heading = "Sandbox")]
    pub allow_net: bool,
    /// Accepted for the command lines of the TypeScript xmd
    #[arg(long, value_parser = ["acpx"], hide = true)]
    pub agent_provider: Option<String>,
}

fn named_answer(written: &str) -> Result<(String, serde_json::Value), String> {
    let (name, value) = written.split_once('=').ok_or("write the name, `=` and the answer, as in ok=true")?;
    let advice = |error| format!("the answer is not JSON: {error}. Text needs its quotes, as in '{name}=\"text\"'");
    Ok((name.to_owned(), serde_json::from_str(value).map_err(advice)?))
}

pub fn definition() -> clap::Command {
    let mut definition = Cli::command();
    definition.build();
    definition
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn building_a_commands_options_leaves_its_description_alone() {
        let built = definition();
        for listed in Cli::command().get_subcommands() {
            let built = built.find_subcommand(listed.get_name()).unwrap();
            assert_eq!((built.get_about(), built.get_long_about()), (listed.get_about(), listed.get_long_about()));
        }
    }
}
