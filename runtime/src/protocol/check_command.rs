//! The person's own test command, which runs on a throwaway view of the project while a Plan is written.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Directory, Id};

/// Asks for one run of the check command.
#[derive(Debug)]
pub struct CheckRequest {
    pub plan: Id,
    /// The number and the text of the draft to test. With `None` it runs on the project as it is.
    pub draft: Option<(u32, Arc<str>)>,
    pub directory: Directory,
}

/// How the check command went. It displays as the end of a sentence about the command, such as "failed with status 1".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckResult {
    /// The command, as the person wrote it.
    pub command: String,
    /// How it ended.
    pub ending: CheckEnding,
    /// Its exit status, if it exited by itself.
    pub status: Option<i32>,
    /// The start and the end of what it printed, with secrets masked. Pass it through `visible` before showing it.
    pub output: String,
    /// How many of the draft's steps the view did not include: its commands, and its changes that are not known.
    pub steps_left_out: usize,
}

/// How the check command ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckEnding {
    /// It exited with status 0.
    Passed,
    /// It exited with another status.
    #[default]
    Failed,
    /// It was stopped at its time limit.
    TimedOut,
    /// It was stopped because it printed without end.
    TooMuchOutput,
}

impl CheckResult {
    /// Whether the command exited with status 0.
    pub fn passed(&self) -> bool {
        self.ending == CheckEnding::Passed
    }

    /// The last `lines` lines of its output.
    pub fn end_of_output(&self, lines: usize) -> &str {
        let output = self.output.trim_end();
        let start = output.rmatch_indices('\n').nth(lines.saturating_sub(1));
        start.map_or(output, |(line_break, _)| &output[line_break + 1..])
    }
}

impl fmt::Display for CheckResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.ending, self.status) {
            (CheckEnding::Passed, _) => formatter.write_str("passed"),
            (CheckEnding::Failed, Some(status)) => write!(formatter, "failed with status {status}"),
            (CheckEnding::Failed, None) => formatter.write_str("failed"),
            (CheckEnding::TimedOut, _) => formatter.write_str("did not end within its time limit"),
            (CheckEnding::TooMuchOutput, _) => formatter.write_str("printed without end, and was stopped"),
        }
    }
}
