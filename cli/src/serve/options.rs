//! The options of each method. Most are the command line's options of the same name.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

/// A length of time, in seconds.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline)]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let duration = Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or("give a number of seconds above 0")
    }
}

/// The options of `plan`. Relative paths start from `cwd`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanOptions {
    #[serde(flatten)]
    pub common: CommonOptions,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct CommonOptions {
    /// Approve the first draft that passes its check, and ask for no review.
    pub yes: Option<bool>,
    /// Let information requests use `<Grep>`. The default is in the settings.
    pub search: Option<bool>,
    /// Report each request, draft and check as an event.
    pub verbose: Option<bool>,
    /// The limit for the whole job, in seconds from when it leaves the queue.
    pub timeout: Option<Seconds>,
    /// Begin no further turn of planning once the job has used this many tokens, in and out.
    pub max_tokens: Option<NonZeroU64>,
    /// Where to look for components, instead of in `components` and `.`.
    pub include: Option<Vec<PathBuf>>,
    /// The model to ask the agent for.
    pub model: Option<String>,
    /// The address of the model API.
    pub base_url: Option<String>,
    /// The command line of any Agent Client Protocol agent.
    pub agent_command: Option<String>,
    /// A file of scripted replies, in place of an agent.
    pub agent_script: Option<PathBuf>,
    /// A new file, to which every record is written.
    pub journal: Option<PathBuf>,
    /// A file whose records are replayed, and then continued.
    pub history: Option<PathBuf>,
    /// Confine commands. A Plan is then held to what the sandbox allows. Settings that ask for one always get it.
    pub sandbox: Option<bool>,
    /// Let confined commands write in these directories too.
    pub allow_write: Option<Vec<PathBuf>>,
    /// Give confined commands the network, and allow `<Fetch>` and `<Prompt>`.
    pub allow_net: Option<bool>,
}

/// The options of `run`. Relative paths start from `cwd`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunOptions {
    #[serde(flatten)]
    pub common: CommonOptions,
    /// What diagnostics call the document. The default is `plan.md`.
    pub name: Option<String>,
    /// The one section to run, as it is written after `#`.
    pub target: Option<String>,
    /// The root props.
    pub props: Option<Map<String, Json>>,
    /// The Prompt that the document was written for, which a failure's `fix_prompt` repeats.
    pub task: Option<String>,
    /// Run in the sandbox on a throwaway view of the project, and give the real diff.
    pub rehearse: Option<bool>,
    /// Rehearse on a copy, even where an overlay works.
    pub no_overlay: Option<bool>,
    /// Take a checkpoint for `undo`, or do not run.
    pub checkpoint: Option<bool>,
    /// Take a checkpoint, and undo the run at once if it fails or is cancelled.
    pub undo_on_failure: Option<bool>,
    /// Go on although files have changed since the history or the approval.
    pub force: Option<bool>,
    /// Run the history's last command again, if it was interrupted or failed.
    pub retry_interrupted: Option<bool>,
    /// The limit for each command, in seconds.
    pub timeout_exec: Option<Seconds>,
    /// The limit for each `<Fetch>`, in seconds.
    pub timeout_fetch: Option<Seconds>,
}

/// The options of `check` and `preview`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceOptions {
    /// What diagnostics call the document. The default is `plan.md`.
    pub name: Option<String>,
    /// Where to look for components, instead of in `components` and `.`.
    pub include: Option<Vec<PathBuf>>,
}

/// The options of `evaluate`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluateOptions {
    /// Let the text use `<Grep>`. The default is in the settings.
    pub search: Option<bool>,
    /// The deadline, in seconds. The default is 10.
    pub timeout: Option<Seconds>,
    /// The bound on the encoded result. The default is 65,536.
    pub max_bytes: Option<usize>,
}

/// The options of `undo`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoOptions {
    /// Undo nothing unless the last checkpoint is this one, as a run's report gave it. Null is a run that took none.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Option<u64>>,
    /// Take back the last undo, which makes the run's changes again.
    pub redo: Option<bool>,
    /// Go on although files have changed since the run, or the run was killed.
    pub force: Option<bool>,
    /// Only say what would be done.
    pub dry_run: Option<bool>,
}

/// Tells a null from a member that is left out.
fn present<'de, D: Deserializer<'de>>(member: D) -> Result<Option<Option<u64>>, D::Error> {
    Option::deserialize(member).map(Some)
}
