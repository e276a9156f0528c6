//! What `xmd plan` asks between its steps.

use serde_json::{Value as Json, json};
use xmd_actors::NoPlan;
use xmd_actors::questions::Question;

use crate::base::{Ending, complain, words};
use crate::terminal::{Console, is_attended};

#[derive(PartialEq)]
pub enum Next {
    Fix,
    Undo,
    Leave,
}

pub fn has_person(console: &Console<'_>) -> bool {
    is_attended() && console.asker.is_a_person()
}

/// After a failure. Only a person is asked.
pub async fn what_next(console: &mut Console<'_>, failure: &str, can_undo: bool) -> Result<Next, Ending> {
    if !has_person(console) {
        return Ok(Next::Leave);
    }
    let choices = [
        Some(("Fix", "plan again from this failure")),
        can_undo.then_some(("Undo", "put the files back as they were")),
        Some(("Leave", "end with the files as they are")),
    ];
    let choices = choices
        .into_iter()
        .flatten()
        .map(|(name, effect)| json!({"const": name, "title": format!("{name:<6} {effect}")}));
    let question = Question::new(failure, json!({"title": "What next?", "oneOf": choices.collect::<Vec<_>>()}));
    Ok(match console.asker.ask(question, &console.interrupts).await?.as_str() {
        Some("Fix") => Next::Fix,
        Some("Undo") => Next::Undo,
        _ => Next::Leave,
    })
}

/// After a ninth request. Only a person is asked.
pub async fn wants_another_round(console: &mut Console<'_>) -> Result<bool, Ending> {
    if !has_person(console) {
        return Ok(false);
    }
    let schema = json!({"type": "boolean", "title": words::ANOTHER_ROUND, "default": true});
    let question = Question::new(words::OUT_OF_REQUESTS, schema);
    Ok(console.asker.ask(question, &console.interrupts).await? == Json::Bool(true))
}

/// Succeeds if the Plan that has passed its rehearsal is to be run for real.
pub async fn confirm_run(console: &mut Console<'_>) -> Result<(), Ending> {
    let schema = json!({"type": "boolean", "title": "Run it on the project?", "default": false});
    match console.ask(Question::new("The real run does every step again.", schema)).await? {
        Json::Bool(true) => Ok(()),
        Json::Bool(false) => {
            complain("the Plan was not run");
            Err(Ending::Reported(Box::new(Ending::Job(NoPlan::Stopped.into()))))
        }
        _ => Err(Ending::failed("the answer to whether the rehearsed Plan is to run must be true or false")),
    }
}
