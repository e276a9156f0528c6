//! What each command takes.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use xmd_actors::workflow::Options;

use super::groups::{AgentChoice, Budget, Common, Components, Execution, Planning, Records, Recovery, Rehearsing, on};

#[derive(Args)]
pub struct Plan {
    /// What the Plan should do, in plain words; - reads them from standard input
    #[arg(required_unless_present_any = ["batch", "prompt_file", "resume", "session", "continues", "run", "each"])]
    pub prompt: Option<String>,
    /// Known only so that a Prompt without quotes can be told from other mistakes
    #[arg(hide = true)]
    pub more_words: Vec<String>,
    /// Take the Prompt from this file
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    pub prompt_file: Option<PathBuf>,
    /// Add this text file to the Prompt, with its secrets masked; - is standard input; repeatable
    #[arg(long, value_name = "FILE", conflicts_with_all = ["batch", "resume"])]
    pub attach: Vec<PathBuf>,
    /// Revise this saved Plan as the Prompt says
    #[arg(long, value_name = "PLAN")]
    pub from: Option<PathBuf>,
    /// Start another round of the last task in this directory, or of --session. The agent is told the earlier ones
    #[arg(long = "continue", conflicts_with_all = ["from", "resume", "batch", "history", "no_session"])]
    pub continues: bool,
    /// Go on with planning that was interrupted, repeating no turn
    #[arg(long, conflicts_with_all = ["prompt", "prompt_file", "from", "history", "no_session"])]
    pub resume: bool,
    /// Plan for each line of a JSON Lines file: {"prompt":"…"}, with optional id, cwd, branch, output, journal and history
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "prompt", "prompt_file", "from", "resume", "session", "report", "output", "journal", "history", "json",
    ])]
    pub batch: Option<PathBuf>,
    /// Carry the Prompt out in each of these directories. Giving the command again does only what is not done
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = [
        "batch", "from", "resume", "continues", "session", "no_session", "report", "output", "journal", "history", "json",
    ])]
    pub each: Vec<PathBuf>,
    /// How many tasks of a batch plan at once. As many run at once as there are cores [default: 4]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Begin no further turn once the plans of a batch have used this many tokens together
    #[arg(long, value_name = "N")]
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

// An answer has no review and no run, so it has no use for some of these options.
#[derive(Args)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    "yes" | "answer" | "answers" | "no_check" => arg.hide(true),
    "check" => arg.help("Run this command in a sandbox first, and give the agent its output"),
    _ => arg,
}))]
pub struct Ask {
    /// What you want to know about the project; - reads it from standard input
    pub question: String,
    /// Add this text file to the question, with its secrets masked; - is standard input; repeatable
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    /// Ask it as another round of the last task in this directory, or of --session
    #[arg(long = "continue", conflicts_with = "no_session")]
    pub continues: bool,
    /// Keep the round under this name
    #[arg(long, value_name = "NAME", conflicts_with = "no_session")]
    pub session: Option<String>,
    /// Keep nothing, even at a terminal
    #[arg(long)]
    pub no_session: bool,
    /// Print events as JSON Lines, and nothing else. The last line has the answer
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub budget: Budget,
    #[command(flatten)]
    pub common: Common,
}

impl Ask {
    pub fn options(&self) -> Options {
        // The check command of the settings is there to test changes, and would hold up every answer.
        let no_check = Options { check: Some(String::new()), ..Options::default() };
        self.budget.options().or(self.common.options()).or(no_check)
    }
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
    pub budget: Budget,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
}

impl Acp {
    pub fn options(&self) -> Options {
        let of_planning = self.budget.options().or(self.common.options());
        of_planning.or(self.recovery.options()).or(self.execution.options()).or(self.rehearsing.options())
    }
}

#[derive(Args)]
pub struct Serve {
    /// How many plans, runs and evaluations go on at once. The others wait
    #[arg(long, value_name = "N", default_value = "10000")]
    pub jobs: NonZeroUsize,
    /// How many may wait. One more fails at once [default: any number]
    #[arg(long, value_name = "N")]
    pub max_queued: Option<usize>,
    /// Begin no further turn of planning once all jobs together have used this many tokens
    #[arg(long, value_name = "N")]
    pub max_total_tokens: Option<NonZeroU64>,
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
    /// The run to take back, by its number in `xmd log`. Without one, the latest that changed something
    pub number: Option<u64>,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Consent {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Go on although files have changed since, or may be the only copy. What is replaced is kept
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
    /// Refuse a Plan that has no lock beside it, or whose text is not the approved one
    #[arg(long)]
    pub locked: bool,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub records: Records,
    /// Let secrets into the journal or history. Planning is gated all the same
    #[arg(long)]
    pub no_secret_detection: bool,
    #[command(flatten)]
    pub recovery: Recovery,
    #[command(flatten)]
    pub rehearsing: Rehearsing,
}

impl Run {
    pub fn options(&self) -> Options {
        let own = Options {
            no_secret_detection: on(self.no_secret_detection),
            locked: on(self.locked),
            ..self.common.options()
        };
        own.or(self.records.options())
            .or(self.recovery.options())
            .or(self.execution.options())
            .or(self.rehearsing.options())
    }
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
    /// Fail if the Plan has no lock beside it, or if its text is not the approved one
    #[arg(long)]
    pub locked: bool,
    #[command(flatten)]
    pub components: Components,
}

#[derive(Args)]
pub struct Review {
    /// The saved Plan
    pub plan: PathBuf,
    /// Approve it unseen, if it passes its check
    #[arg(short, long, conflicts_with = "answers")]
    pub yes: bool,
    /// Take the decision from a JSON Lines file; - is standard input
    #[arg(long, value_name = "FILE")]
    pub answers: Option<PathBuf>,
    #[command(flatten)]
    pub components: Components,
}

impl Review {
    pub fn options(&self) -> Options {
        Options { yes: on(self.yes), ..self.components.options() }
    }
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

impl Test {
    pub fn options(&self) -> Options {
        self.common.options().or(self.execution.options())
    }
}
