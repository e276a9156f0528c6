//! A piece of work, described once for every interface. The programs in `drivers/` read its steps as JSON.

use serde::{Deserialize, Serialize};
use xmd_actors::questions::Decision;
use xmd_actors::workflow::Options;

pub const PROMPT: &str = "Tidy the sources";
pub const FEEDBACK: &str = "Say more in each note";
pub const BRANCH: &str = "tidy";

#[derive(Default, Serialize, Deserialize)]
pub struct Scenario {
    /// The project's one commit: each path with its text.
    #[serde(skip)]
    pub files: Vec<(String, String)>,
    /// Written over that commit.
    #[serde(skip)]
    pub uncommitted: Vec<(String, String)>,
    /// Taken before the clock starts.
    #[serde(skip)]
    pub earlier: Vec<Step>,
    pub steps: Vec<Step>,
    /// They hold for each step that plans or runs.
    pub options: Options,
    #[serde(skip)]
    pub proof: Vec<Proof>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    /// Plans, reviews, approves and runs, and does so again after each `<Replan />`.
    Plan(Round),
    Ask(Round),
    /// Runs the document at this path of the project.
    Run {
        path: String,
    },
    Undo,
    Redo,
    Log,
    Sessions,
}

impl Step {
    pub fn replies(&self) -> &[String] {
        match self {
            Self::Plan(round) | Self::Ask(round) => &round.replies,
            _ => &[],
        }
    }

    pub fn drops(&self) -> bool {
        matches!(self, Self::Plan(round) if round.objections.iter().any(|it| matches!(it.decision, Decision::Drop { .. })))
    }
}

/// Every interface keeps a session, as the terminal and an editor do unasked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    pub prompt: String,
    pub session: String,
    pub follows_up: bool,
    /// What the agent says.
    pub replies: Vec<String>,
    /// What the reviewer does at the first reviews. Every later draft is approved.
    pub objections: Vec<Objection>,
}

impl Round {
    pub fn new(replies: impl IntoIterator<Item = String>) -> Self {
        let replies = replies.into_iter().collect();
        Self { prompt: PROMPT.into(), session: "tidy".into(), follows_up: false, replies, objections: Vec::new() }
    }
}

/// Feedback, or the drop of a hunk.
#[derive(Clone, Serialize, Deserialize)]
pub struct Objection {
    pub decision: Decision,
    /// For a drop: text of that hunk alone, by which a person finds it.
    pub landmark: String,
}

/// What shows that the work was done.
pub enum Proof {
    /// The file at this path has this text.
    File(String, String),
    Absent(String),
    /// The file at this path of [`BRANCH`] has this text.
    Committed(String, String),
    /// The interface has shown this, near the end.
    Shown(String),
    /// The session holds this, as it does all that the agent was told.
    Recorded(String),
}
