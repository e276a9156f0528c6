//! `--json`: JSON Lines on standard output, and nothing else there.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;
use xmd_actors::questions::{Question, Review};
use xmd_actors::report::{ChangedFile, RunReport};
use xmd_actors::workflow::Ran;
use xmd_actors::{ErrorReport, Event, Rehearsal};

use crate::base::{Ending, complain, delivery, print, within, write};
use crate::wire::json_line;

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
    /// The text of its lock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<String>,
    /// The agent's answer, if the last round ended in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// What the document returned, if it declares `returns`.
    pub value: Option<Json>,
    /// What the last run did.
    pub report: Option<RunReport>,
}

/// Prints a command's updates for a program, and gathers what its last line will hold.
#[derive(Default)]
pub struct JsonReporter {
    results: Results,
}

impl JsonReporter {
    pub async fn event(&self, event: &Event) -> Result<(), Ending> {
        print_line(event).await
    }

    pub async fn question(&self, question: &Question) -> Result<(), Ending> {
        let Question { message, schema, review, name, .. } = question.clone();
        match review {
            Some(review) => print_line(&Line::Review { review, schema }).await,
            None => print_line(&Line::Question { message, schema, name }).await,
        }
    }

    pub fn approved(&mut self, plan: &str, lock: Option<&str>) {
        self.results.plan = Some(plan.to_owned());
        self.results.lock = lock.map(str::to_owned);
    }

    pub fn answered(&mut self, answer: &str) {
        self.results.answer = Some(answer.to_owned());
    }

    /// Prints what a run changed.
    pub async fn ran(&mut self, ran: &Ran) -> Result<(), Ending> {
        self.results.value = ran.outcome.as_ref().ok().and_then(|finished| finished.value.clone());
        let Some(report) = &ran.report else { return Ok(()) };
        self.results.report = Some(report.clone());
        match ran.rehearsal.clone() {
            Some(rehearsal) => print_line(&Line::Rehearsed { passed: report.failure.is_none(), rehearsal }).await,
            None if report.changes.is_empty() => Ok(()),
            None => print_line(&Line::Changed { files: report.changes.clone(), undone: report.undone }).await,
        }
    }

    /// Prints the last line, and gives the exit status.
    pub fn finish(self, ending: Option<&Ending>) -> i32 {
        let status = ending.map_or(0, Ending::status);
        let unrun_plan = self.results.plan.clone().filter(|_| self.results.report.is_none());
        let lock = self.results.lock.clone();
        let last = json_line(&Line::Finished { status, error: ending.map(Ending::error), results: self.results });
        let printed = within(ending.map_or(Duration::MAX, Ending::patience), move || print(last));
        let Err(unprinted) = printed.unwrap_or(Err(Ending::ClosedPipe)) else { return status };
        if let Some(plan) = unrun_plan {
            complain(&format!("the output was not read to its end. {}", delivery::rescue(&plan, lock.as_deref())));
        }
        if status == 0 { unprinted.report() } else { status }
    }
}

async fn print_line(message: &impl Serialize) -> Result<(), Ending> {
    write(tokio::io::stdout(), &json_line(message)).await
}
