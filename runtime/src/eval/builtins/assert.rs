//! The assertions.

use super::Ran;
use crate::base::abridged;
use crate::catalog::PropValues;
use crate::catalog::builtins::testing::Assertion;
use crate::eval::{Call, Helper, Sink, Stop, Value};

const MATCHES: &str = "typeof actual === 'string' && actual.search(expected) >= 0";
const DOES_NOT_MATCH: &str = "typeof actual === 'string' && actual.search(expected) < 0";

#[derive(Clone, Copy)]
enum Holds {
    If(&'static str),
    IfDeeplyEqual(bool),
}

fn condition(assertion: Assertion) -> Holds {
    match assertion {
        Assertion::True => Holds::If("actual"),
        Assertion::False => Holds::If("!actual"),
        Assertion::Exists => Holds::If("actual != null"),
        Assertion::Equals => Holds::IfDeeplyEqual(true),
        Assertion::NotEquals => Holds::IfDeeplyEqual(false),
        Assertion::StrictEquals => Holds::If("Object.is(actual, expected)"),
        Assertion::NotStrictEquals => Holds::If("!Object.is(actual, expected)"),
        Assertion::StringIncludes => Holds::If("typeof actual === 'string' && actual.includes(expected)"),
        Assertion::Match => Holds::If(MATCHES),
        Assertion::NotMatch => Holds::If(DOES_NOT_MATCH),
        Assertion::Greater => Holds::If("actual > expected"),
        Assertion::GreaterOrEqual => Holds::If("actual >= expected"),
        Assertion::Less => Holds::If("actual < expected"),
        Assertion::LessOrEqual => Holds::If("actual <= expected"),
    }
}

pub async fn assert(call: &Call<'_>, assertion: Assertion) -> Ran {
    let actual = call.props.value("actual").or(call.props.value("expr")).cloned().unwrap_or_default();
    let expected = match call.element.children {
        Some(_) => Some(call.content().await?.trim_end().into()),
        None => call.props.value("expected").cloned(),
    };
    verify(call, assertion.claim(), condition(assertion), actual, expected).await
}

pub async fn throws(call: &Call<'_>) -> Ran {
    let message = match call.context.diverted(Sink::Drop).render(call.element.nodes()).await {
        Err(Stop::Error(error)) => error.message,
        Ok(()) => return Err(failure(call, "expected an error, but none was raised".into())),
        Err(other) => return Err(other),
    };
    let fits = Holds::If("typeof expected === 'string' ? actual.includes(expected) : actual.search(expected) >= 0");
    verify(call, "be an error with", fits, message.into(), call.props.value("message").cloned()).await
}

async fn verify(call: &Call<'_>, claim: &str, holds: Holds, actual: Value, expected: Option<Value>) -> Ran {
    let operands = vec![actual.clone(), expected.clone().unwrap_or_default()];
    let held = match holds {
        Holds::If(code) => call.context.compute(code, "actual,expected", operands).await?.is_truthy(),
        Holds::IfDeeplyEqual(wanted) => call.context.helper(Helper::DeeplyEqual, operands).await?.is_truthy() == wanted,
    };
    if held {
        return Ok(None);
    }
    let describe = async |value| -> Result<String, Stop> {
        Ok(abridged(call.context.helper(Helper::Describe, vec![value]).await?.as_str().unwrap_or_default()))
    };
    let mut message = format!("expected {} to {claim}", describe(actual).await?);
    if let Some(expected) = expected {
        message = format!("{message} {}", describe(expected).await?);
    }
    Err(failure(call, message))
}

fn failure(call: &Call<'_>, detail: String) -> Stop {
    Stop::raise("assertion", call.props.text("msg").map(|message| format!("{message}: {detail}")).unwrap_or(detail))
}
