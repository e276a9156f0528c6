//! The loop of rehearsing, running and planning again, for one task at the terminal and for each task of a batch.

use std::num::NonZeroUsize;

use super::execute::{Executed, Kind};
use super::round::{Approved, Subject};
use crate::base::Ending;

/// How a front end takes each step, and what it decides between them.
pub trait Steps {
    /// Gives the approved Plan, or `None` if the round ended in an answer.
    async fn write_plan(&mut self, subject: Subject) -> Result<Option<Approved>, Ending>;

    async fn execute(&mut self, kind: Kind) -> Result<Executed, Ending>;

    /// Succeeds if the Plan, which has passed any rehearsal, is to run now.
    async fn before_run(&mut self, approved: &Approved) -> Result<(), Ending>;

    /// Succeeds if the Plan that has failed so is to be fixed. Otherwise it gives how the task ends.
    async fn after_failure(&mut self, approved: &Approved, failed: Failed) -> Result<(), Ending>;
}

/// A run or a rehearsal that did not succeed.
pub struct Failed {
    pub kind: Kind,
    pub ending: Ending,
    pub can_be_fixed: bool,
    pub has_checkpoint: bool,
}

/// Runs the Plan, and those that its `<Replan />` and its failures lead to. Of the Plans in a row that fail their
/// rehearsal, all but the last of `attempts` are replaced unasked.
pub async fn run_to_end(
    steps: &mut impl Steps,
    mut approved: Approved,
    attempts: Option<NonZeroUsize>,
) -> Result<(), Ending> {
    let mut failed_rehearsals = 0;
    loop {
        let subject = if approved.rehearses
            && let Err(failed) = execute(steps, &approved, Kind::RehearsalBeforeRun).await?
        {
            failed_rehearsals += 1;
            if !failed.can_be_fixed || failed_rehearsals >= attempts.map_or(1, NonZeroUsize::get) {
                steps.after_failure(&approved, failed).await?;
            }
            Subject::Failure { note: None }
        } else {
            failed_rehearsals = 0;
            steps.before_run(&approved).await?;
            match execute(steps, &approved, Kind::Run).await? {
                Ok(Succeeded::Finished) => return Ok(()),
                Ok(Succeeded::Replans) => Subject::LeftOpen,
                Err(failed) => {
                    steps.after_failure(&approved, failed).await?;
                    Subject::Failure { note: None }
                }
            }
        };
        let Some(next) = steps.write_plan(subject).await? else { return Ok(()) };
        approved = next;
    }
}

enum Succeeded {
    Finished,
    Replans,
}

/// The outer error is that of a step which could not begin.
async fn execute(steps: &mut impl Steps, approved: &Approved, kind: Kind) -> Result<Result<Succeeded, Failed>, Ending> {
    let Executed { outcome, can_be_fixed, has_checkpoint, replans } =
        steps.execute(kind).await.map_err(|ending| approved.left_after(ending))?;
    Ok(match outcome {
        Ok(()) if replans => Ok(Succeeded::Replans),
        Ok(()) => Ok(Succeeded::Finished),
        Err(ending) => Err(Failed { kind, ending, can_be_fixed, has_checkpoint }),
    })
}
