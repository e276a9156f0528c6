//! The lines that `--json` prints beside a job's events.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;
use xmd_actors::questions::Review;
use xmd_actors::report::{ChangedFile, RunReport};
use xmd_actors::{ErrorReport, Rehearsal};

/// A line that `xmd plan` and `xmd run` print beside the events.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    /// An `<Elicit>` is about to be answered, with a value that passes `schema`. `name` is its `as`.
    Question { message: String, schema: Json, name: Option<String> },
    /// A draft is about to be decided on. `schema` has the decisions that are allowed.
    Review { review: Review, schema: Json },
    /// A run has ended, and changed these files. If it is `undone`, they have been put back.
    Changed { files: Vec<ChangedFile>, undone: bool },
    /// A rehearsal has ended, and left the project untouched.
    Rehearsed {
        passed: bool,
        #[serde(flatten)]
        rehearsal: Rehearsal,
    },
    /// The last line. `status` is the exit status, and `error` is null only if that is 0.
    Finished {
        status: i32,
        error: Option<ErrorReport>,
        #[serde(flatten)]
        results: Results,
    },
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Results {
    /// The last Plan that was approved.
    pub plan: Option<String>,
    /// What the document returned, if it declares `returns`.
    pub value: Option<Json>,
    /// What the last run did.
    pub report: Option<RunReport>,
}
