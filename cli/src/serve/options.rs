//! The options of each method.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};
use xmd_actors::workflow::Options;

/// The options of `plan` and `ask`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanOptions {
    #[serde(flatten)]
    pub common: Options,
    /// A file of scripted replies, in place of an agent.
    pub agent_script: Option<PathBuf>,
    /// Keep the task under this name. A session of that name for the same Prompt is continued, repeating no turn.
    pub session: Option<String>,
    /// Start another round of the task that `session` names. With a blank Prompt, the round goes on from a
    /// `<Replan />`, a failed run or a ninth request.
    pub follow_up: Option<bool>,
    /// Do the planning that `progress` finds to be next for this Prompt, and repeat no turn. If the task has a Plan that
    /// is still to run, that is the result.
    pub rest: Option<bool>,
}

/// The options of `progress`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgressOptions {
    /// The branch that the task works on.
    pub branch: Option<String>,
}

/// The options of `run`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunOptions {
    #[serde(flatten)]
    pub common: Options,
    /// A file of scripted replies, in place of an agent.
    pub agent_script: Option<PathBuf>,
    /// What diagnostics call the document. The default is `plan.md`.
    pub name: Option<String>,
    /// The text of the Plan's lock, which holds the run to the change that was approved.
    pub lock: Option<String>,
    /// The one section to run, as it is written after `#`.
    pub target: Option<String>,
    /// The root props.
    pub props: Option<Map<String, Json>>,
    /// The Prompt that the document was written for, which a failure's `fix_prompt` repeats.
    pub task: Option<String>,
    /// The `checkpoint` of the failed run that this one fixes. One `undo` then takes back both.
    pub fixes: Option<u64>,
    /// The task that the Plan was written in, whose next round is then told what this run did.
    pub session: Option<String>,
}

/// The options of `preview`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewOptions {
    /// What diagnostics call the document. The default is `plan.md`.
    pub name: Option<String>,
    /// Where to look for components, instead of in `components` and `.`.
    pub include: Option<Vec<PathBuf>>,
    /// The text of the Plan's lock. Whatever would stop a run that is held to it is among the conflicts.
    pub lock: Option<String>,
    /// Count it as a conflict if the Plan has no lock, or if its text is not the approved one.
    pub locked: Option<bool>,
}

/// The options of `check`.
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
    /// Let the text use `<Grep>` and read git. It may, unless the settings say otherwise.
    pub search: Option<bool>,
    /// The deadline, in seconds. The default is 10.
    pub timeout: Option<f64>,
    /// The bound on the encoded result. The default is 65,536.
    pub max_bytes: Option<usize>,
}

/// The options of `undo`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoOptions {
    /// The run to take back, as its report or the log gave it. Null is a run that took no checkpoint.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Option<u64>>,
    /// Take back the latest undo, as the method `redo` does.
    pub redo: Option<bool>,
    /// Go on although files have changed since the run, or the run was killed.
    pub force: Option<bool>,
    /// Only say what would be done.
    pub dry_run: Option<bool>,
}

/// The options of `redo`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RedoOptions {
    /// Go on although files have changed since the undo.
    pub force: Option<bool>,
    /// Only say what would be done.
    pub dry_run: Option<bool>,
}

/// Tells a null from a member that is left out.
fn present<'de, D: Deserializer<'de>>(member: D) -> Result<Option<Option<u64>>, D::Error> {
    Option::deserialize(member).map(Some)
}
