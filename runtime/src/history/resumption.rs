//! Decides where a history goes on, from how its last step ended.

use super::record::{AnyStep, Record};
use crate::base::HistoryError;
use crate::protocol::Answer;

enum Resumption {
    AfterLastStep,
    /// The last step failed and did nothing, or the user has chosen to retry it.
    RepeatLastStep,
    /// The same for a command or a change, whose start has a record of its own.
    RepeatLastAndItsStart,
}

/// How many of the records still stand. The others are set aside, and their steps are done again.
pub(super) fn records_kept(records: &[Record], retries_commands: bool) -> Result<usize, HistoryError> {
    // A failure releases what was held on its way out, so the step that failed may not be the last record.
    let is_aftermath = |record: &Record| match record {
        Record::Release(step) => !step.is_refusal(),
        other => matches!(other, Record::FilesSeen(_)),
    };
    let Some(last) = records.iter().rposition(|record| !is_aftermath(record)) else { return Ok(records.len()) };
    Ok(match resumption(records[..last].last(), &records[last], retries_commands)? {
        Resumption::AfterLastStep => records.len(),
        Resumption::RepeatLastStep => last,
        Resumption::RepeatLastAndItsStart => last.saturating_sub(1),
    })
}

fn resumption(previous: Option<&Record>, last: &Record, retries_commands: bool) -> Result<Resumption, HistoryError> {
    use Resumption::{AfterLastStep, RepeatLastAndItsStart, RepeatLastStep};
    Ok(match last {
        Record::CommandStarted(_) | Record::Release(_) if retries_commands => RepeatLastStep,
        Record::CommandStarted(step) => return Err(interrupted(&step.request.0.code)),
        Record::Command(step) if retries_commands && !step.outcome().is_ok_and(|ran| ran.status == Some(0)) => {
            RepeatLastAndItsStart
        }
        Record::Daemon(step) if retries_commands && step.is_refusal() => RepeatLastAndItsStart,
        Record::Command(_) | Record::Daemon(_) | Record::Release(_) => AfterLastStep,
        // A refused request is an ordinary outcome, which the agent is told of.
        Record::PlanInformation(_) | Record::Evaluation(_) => AfterLastStep,
        Record::Script(step) if step.outcome().is_ok_and(|variation| variation.timed_out) => RepeatLastStep,
        // The check of an approved Plan fails only if a component was broken meanwhile, and that may be mended.
        Record::Check(step)
            if previous.is_some_and(is_decision) && step.outcome().is_ok_and(|report| !report.passed()) =>
        {
            RepeatLastStep
        }
        other if other.step().is_refusal() && matches!(previous, Some(Record::ChangeStarted(_))) => {
            RepeatLastAndItsStart
        }
        other if other.step().is_refusal() => RepeatLastStep,
        _ => AfterLastStep,
    })
}

fn is_decision(record: &Record) -> bool {
    matches!(record, Record::Answer(step) if matches!(step.outcome(), Ok(Answer::Value(_))))
}

pub(super) fn interrupted(code: &str) -> HistoryError {
    HistoryError::Interrupted(code.trim_end().to_owned())
}
