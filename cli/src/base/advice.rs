//! The options that get past an error. The library's messages name none, since its other hosts have none.

use xmd_actors::agents::AgentError;
use xmd_actors::report::{RunReport, StepKind};
use xmd_actors::state::StateError;
use xmd_actors::workflow::Ran;
use xmd_actors::{Failure, HistoryError, Identity};

pub const CHOOSING_AGENTS: &str = "--agent NAME, --model NAME and --base-url URL choose the agent and its model";
pub const NO_REVIEWER: &str =
    "there is no terminal to review the Plan at. Pass --yes to approve it unseen, or --answers FILE";
pub const ANSWERING: &str =
    "there is no terminal to ask at. Pass --answer NAME=JSON or --answers FILE, or --yes for a review";

pub const BRANCH_NEEDS_RUN: &str = "--branch commits what a run has changed. Add --run";

/// The codes of a Plan whose lock is missing, damaged or for another text.
const NEED_A_REVIEW: [&str; 3] = ["no-lock", "damaged-approval", "other-text"];

/// The flag for an option of the library.
pub fn flag(option: &str) -> String {
    format!("--{}", option.replace('_', "-"))
}

pub fn after_failure(failure: &Failure) -> Option<&'static str> {
    match failure {
        Failure::Agent(AgentError::Unavailable(_) | AgentError::NotLoggedIn(_)) => Some(CHOOSING_AGENTS),
        Failure::CheckCommand(_) => {
            Some("or pass --no-check, and run the tests yourself: CMD 2>&1 | xmd plan … --attach -")
        }
        Failure::Agent(AgentError::CutOff(_)) => {
            Some("for a model API, --max-reply-tokens N sets the limit of a reply")
        }
        Failure::Checkpoint(_) => Some("pass --no-checkpoint to run without one"),
        Failure::History(HistoryError::Interrupted(_)) => Some("pass --retry-interrupted to run it again"),
        Failure::History(HistoryError::LostWrites(_)) => Some("pass --force to go on"),
        Failure::History(HistoryError::Stale(Identity::FilesystemScope)) => {
            Some("the scope is the working directory, and each --read of a directory outside it")
        }
        Failure::History(HistoryError::Stale(Identity::SelectedAuthority)) => {
            Some("--search and --no-search change the authority")
        }
        Failure::Document(problems) if problems.iter().any(|problem| problem.code == "changed-since-approval") => {
            Some("see what it would do now with `xmd review PLAN`, plan again with --from, or pass --force to go on")
        }
        Failure::Document(problems) if problems.iter().any(|problem| NEED_A_REVIEW.contains(&&*problem.code)) => {
            Some("`xmd review PLAN` shows what it would do, and writes its lock anew")
        }
        Failure::Document(problems) if problems.iter().any(|problem| problem.code == "sandbox-network") => {
            Some("pass --allow-net to give the sandbox the network")
        }
        _ => None,
    }
}

/// A process cannot tell xmd that it was the sandbox that stopped it, so the failure of any confined one gets this.
pub fn after_confined_run(ran: &Ran) -> Option<String> {
    let turning_off = if ran.was_confined_by_default {
        ". It is on because nobody read the Plan, and --no-sandbox turns it off"
    } else {
        ""
    };
    Some([widening(ran)?, turning_off].concat())
}

fn widening(ran: &Ran) -> Option<&'static str> {
    let failure = ran.outcome.as_ref().err().filter(|_| ran.was_confined)?;
    let report = ran.report.as_ref()?;
    let last = report.steps.last()?;
    let has_daemon = report.steps.iter().any(|step| step.kind == StepKind::Daemon);
    let may_be_a_command = has_daemon || last.kind == StepKind::Command && last.status != Some(0);
    match failure {
        Failure::Agent(_) if last.kind == StepKind::Prompt => Some(
            "the agent ran in the sandbox. If it must write its own state, name that directory with --allow-write DIR",
        ),
        Failure::Document(_) if may_be_a_command && ran.had_network => {
            Some("commands ran in the sandbox. If it denied a write outside the project, --allow-write DIR allows that")
        }
        Failure::Document(_) if may_be_a_command => Some(
            "commands ran in the sandbox. If it denied a write outside the project or a connection, --allow-write DIR or \
             --allow-net allows that. Git's config and hooks stay read-only",
        ),
        _ => None,
    }
}

/// What a run on a branch has made in vain.
pub fn not_committed(report: &RunReport) -> Option<String> {
    let paths = Some(report.not_committed.join(", ")).filter(|paths| !paths.is_empty())?;
    Some(format!("git ignores these files, so they were not committed, and went with the worktree: {paths}"))
}

pub fn after_state_error(error: &StateError) -> Option<&'static str> {
    match error {
        StateError::NoSuchRun(_) | StateError::CannotUndo { .. } => {
            Some("`xmd log` lists the runs, and `xmd undo N` takes one back")
        }
        StateError::LaterWork(_) | StateError::OnlyCopy(_) | StateError::HeadMoved(_) | StateError::NoEndState => {
            Some("pass --force to force it")
        }
        StateError::RedoRefused(why) => after_state_error(why),
        _ => None,
    }
}
