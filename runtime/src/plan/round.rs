//! One round of a task, as later rounds are told of it. These types are also stored, so a new field needs a default.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Goal;
use crate::protocol::{RunReport, RunStep, StepKind};
use crate::syntax::{Document, Node, Source};

/// A loop can make thousands of steps and a command thousands of changes. The agent needs a few.
const LISTED: usize = 100;
/// The Plan itself is in the Prompt too.
const LONGEST_STEP: usize = 4 << 10;

/// One `<Plan>` invocation of a task, and the runs of its Plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Round {
    /// Tells it from every other round of its task, whichever process added it.
    pub id: u32,
    pub cause: Cause,
    /// What the person said to begin it, if anything.
    pub words: String,
    /// The person's request that it serves, which the log of runs shows. For a fix, that is an earlier round's.
    pub task: String,
    pub goal: Goal,
    /// The session that has its planning.
    pub session: Option<String>,
    /// The checkpoint of the failed run that its Plan is to fix.
    pub fixes: Option<u64>,
    /// The changes that the person asked for at its reviews.
    pub feedback: Vec<String>,
    /// The draft that their last feedback was about, if the round then ended with no Plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_draft: Option<String>,
    /// Whether the person edited a draft, so that the Plan may not be the agent's own text.
    pub is_edited: bool,
    pub reply: Option<Reply>,
    /// Oldest first.
    pub runs: Vec<PastRun>,
}

/// Why a round began.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The person asked for something.
    #[default]
    Asked,
    /// A run or a rehearsal failed.
    Fix,
    /// A run ended at a `<Replan />`.
    Replan,
    /// The round before it ended with no Plan.
    Again,
}

/// What a round ended in.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Plan(Arc<String>),
    Answer(String),
}

/// A run or a rehearsal. Its text is ready for the agent, with secrets masked.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PastRun {
    pub ending: RunEnding,
    pub is_rehearsal: bool,
    pub checkpoint: Option<u64>,
    pub steps: String,
    pub changes: String,
    /// Whether it started a process, whose work an undo may not wholly take back.
    pub has_processes: bool,
    /// The file and line of its failure.
    pub place: Option<String>,
    pub failure: String,
    /// The end of what its failed command printed, or at a `<Replan />` of all that it printed.
    pub output: String,
    /// The SHA-256 of each file that it changed, as it left the file. `None` is no file.
    pub left: BTreeMap<String, Option<String>>,
    /// Whether a later round has been told of it.
    pub is_told: bool,
    pub is_undone: bool,
    /// Whether runs that are not its task's have changed the project since.
    #[serde(skip)]
    pub has_later_runs: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEnding {
    #[default]
    Succeeded,
    /// It ended at a `<Replan />`.
    Replan,
    /// The document failed.
    Failed,
    /// It was stopped from outside, or could not start.
    Stopped,
}

impl Round {
    /// The round that the person begins with these `words`.
    pub fn asked(words: String, goal: Goal) -> Self {
        Self { task: words.clone(), words, goal, ..Self::default() }
    }

    pub fn plan(&self) -> Option<&Arc<String>> {
        if let Some(Reply::Plan(plan)) = &self.reply { Some(plan) } else { None }
    }

    /// A rehearsal left nothing behind, so the next run or rehearsal takes its place.
    pub fn add_run(&mut self, run: PastRun) {
        self.runs.retain(|earlier| !earlier.is_rehearsal);
        self.runs.push(run);
    }
}

impl PastRun {
    /// The run of `plan` that ended in this report. Any failure counts as the document's own.
    pub fn of(plan: &Arc<String>, report: &RunReport) -> Self {
        let starts_process =
            |step: &RunStep| matches!(step.kind, StepKind::Command | StepKind::Daemon | StepKind::Prompt);
        let written = written_steps(plan);
        let run = Self {
            checkpoint: report.checkpoint,
            steps: last_lines(&report.steps, |step| describe(step, &written)),
            changes: last_lines(&report.changes, |file| format!("{} {}", file.change, file.path)),
            has_processes: report.steps.iter().any(starts_process),
            is_undone: report.undone,
            ..Self::default()
        };
        match (&report.failure, &report.replan) {
            (Some(failure), _) => Self {
                ending: RunEnding::Failed,
                place: failure.file.as_ref().zip(failure.line).map(|(file, line)| format!("{file}:{line}")),
                failure: failure.message.clone(),
                output: failure.output.clone().unwrap_or_default(),
                ..run
            },
            (None, Some(printed)) => Self { ending: RunEnding::Replan, output: printed.clone(), ..run },
            (None, None) => run,
        }
    }
}

/// The command or the opening tag that starts on each line of a Plan.
fn written_steps(plan: &Arc<String>) -> HashMap<usize, String> {
    let Document { source, nodes, .. } = Document::parse(Source::shared("", plan.clone()));
    let mut written = HashMap::<_, String>::new();
    let mut open: Vec<_> = nodes.iter().rev().collect();
    while let Some(node) = open.pop() {
        let text = match node {
            Node::Block(block) => block.code(),
            Node::Element(element) => {
                open.extend(element.children.iter().flatten().rev());
                element.tag.of(&source.text)
            }
            Node::Text(_) | Node::Broken(_) => continue,
        };
        written.entry(source.position(node.span().start).0).or_default().push_str(text);
    }
    written
}

fn describe(step: &RunStep, written: &HashMap<usize, String>) -> String {
    // A step's own subject has the inserted values in it, which may have come from a hidden file.
    let as_written = written.get(&step.line).map_or("", String::as_str);
    let is_path = matches!(step.kind, StepKind::Write | StepKind::Move | StepKind::Delete);
    let subject = if is_path { &step.subject } else { &as_written[..as_written.floor_char_boundary(LONGEST_STEP)] };
    let ending = match (step.status, step.finished) {
        (Some(status), _) => format!(" (status {status})"),
        (None, true) => String::new(),
        (None, false) => " (did not finish)".into(),
    };
    format!("{}{ending}: {}", step.kind, subject.trim_end().replace('\n', "\n    "))
}

pub(super) fn last_lines<T>(items: &[T], line: impl Fn(&T) -> String) -> String {
    let left_out = items.len().saturating_sub(LISTED);
    let heading = (left_out > 0).then(|| format!("({left_out} more before these)"));
    heading.into_iter().chain(items[left_out..].iter().map(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_keeps_its_end() {
        let listed = last_lines(&Vec::from_iter(1..=LISTED + 2), usize::to_string);
        assert!(listed.starts_with("(2 more before these)\n3\n") && listed.ends_with("\n102"), "{listed}");
    }
}
