//! What a step came to.

use xmd_runtime::base::{AgentError, Failure, NoPlan};
use xmd_runtime::protocol::{BranchCommit, Event, Phase, RunReport, Usage};

use crate::adapters::state::Session;
use crate::job::{Finished, Rehearsal};

/// What planning, or the review of a saved Plan, came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Planned {
    /// The exact source of the approved Plan.
    pub outcome: Result<String, Failure>,
    /// If the round ended in an answer, and not in a Plan: its text without the title.
    pub answer: Option<String>,
    /// The draft that this step had approved. Beside a failure, this is its only copy.
    pub approved: Option<String>,
    /// The text of its lock, to be saved beside it. An approval from a state directory of format 1 has none.
    pub lock: Option<String>,
    /// Whether the approval was given to an earlier command, whose Plan may have run already.
    pub is_replayed: bool,
    /// Whether the Plan is to be rehearsed before it runs.
    pub rehearses: bool,
    /// Whether the Plan is to run in the sandbox.
    pub is_confined: bool,
    /// The branch that the Plan is to run on.
    pub branch: Option<String>,
    /// The commit of the earlier runs, if this round ended a task on a branch with an answer.
    pub commit: Option<BranchCommit>,
    /// Where the planning is kept.
    pub session: Option<Session>,
    /// What it used.
    pub cost: Cost,
}

impl Planned {
    /// Whether it ended at a ninth request. [`Task::go_on`](super::Task::go_on) gives the agent another eight.
    pub fn ran_out_of_requests(&self) -> bool {
        matches!(self.outcome, Err(Failure::NoPlan(NoPlan::TooManyRequests)))
    }

    /// Whether the conversation outgrew the model's context. A later round begins without this one's reads.
    pub fn was_too_long(&self) -> bool {
        matches!(self.outcome, Err(Failure::Agent(AgentError::ContextOverflow(_))))
    }

    /// Whether it stopped at something that can pass, and [`Task::resume`](super::Task::resume) can go on from there.
    pub fn can_resume(&self) -> bool {
        let can_pass = |failure: &Failure| {
            matches!(
                failure,
                Failure::Agent(_)
                    | Failure::Unanswered(_)
                    | Failure::Secret { .. }
                    | Failure::Cancelled
                    | Failure::TimedOut
                    | Failure::NoPlan(NoPlan::TokenCap(_))
            )
        };
        self.session.is_some() && self.outcome.as_ref().is_err_and(can_pass)
    }
}

/// What a run or a rehearsal came to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ran {
    /// The document's value, and the output that was not taken as events.
    pub outcome: Result<Finished, Failure>,
    /// What it did. There is none if it never started, or the task [makes no reports](super::Task::report).
    pub report: Option<RunReport>,
    /// The real diff, if it was a rehearsal that got as far as its view.
    pub rehearsal: Option<Rehearsal>,
    /// Whether a question had nobody to answer it.
    pub lacked_answer: bool,
    /// Whether it worked in the worktree of a branch.
    pub was_on_branch: bool,
    /// Whether it was in the sandbox.
    pub was_confined: bool,
    /// Whether that was only because nobody had read the Plan.
    pub was_confined_by_default: bool,
    /// Whether its commands had the network.
    pub had_network: bool,
}

impl Ran {
    /// Whether it ended at a `<Replan />`. [`Task::go_on`](super::Task::go_on) begins the round that this asks for.
    pub fn replans(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|finished| finished.replans)
    }

    /// Whether the document failed, and was not stopped from outside. [`Task::fix`](super::Task::fix) can follow that.
    pub fn can_be_fixed(&self) -> bool {
        matches!(self.outcome, Err(Failure::Document(_)))
    }
}

/// The turns, requests and tokens of planning.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Cost {
    /// The turns of this step.
    pub turns: u32,
    /// The turns that a history replayed.
    pub earlier_turns: u32,
    /// The information requests, replayed ones included.
    pub requests: u32,
    /// The tokens of all those turns, if the agent reports them.
    pub usage: Option<Usage>,
}

impl Cost {
    pub(super) fn count(&mut self, event: &Event) {
        match event {
            Event::Phase(Phase::Request(count)) => self.requests = *count,
            Event::Turn(usage) => {
                self.turns += 1;
                self.add(*usage);
            }
            Event::ReplayedTurn(usage) => {
                self.earlier_turns += 1;
                self.add(*usage);
            }
            _ => {}
        }
    }

    fn add(&mut self, usage: Option<Usage>) {
        let Some(usage) = usage else { return };
        let total = self.usage.get_or_insert_default();
        total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
    }
}
