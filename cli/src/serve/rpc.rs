//! The envelope of JSON-RPC 2.0.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::methods::{JobFailure, Request};
use crate::wire::{self, Line, json_line};

/// Names a request. The id of a request that starts a job is that job's id.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Id {
    Number(i64),
    Text(String),
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde_json::json!(self).fmt(formatter)
    }
}

/// Why a request has no result.
#[derive(Serialize, JsonSchema)]
pub struct RpcError {
    /// 1 for a job that failed. The codes of JSON-RPC itself mean that nothing was started.
    code: i32,
    /// The cause and the next step.
    message: String,
    /// Present if the code is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<JobFailure>>,
}

impl RpcError {
    fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    pub fn invalid_request(message: impl ToString) -> Self {
        Self::new(-32600, message)
    }

    pub fn unknown_method(message: impl ToString) -> Self {
        Self::new(-32601, message)
    }

    pub fn invalid_params(message: impl ToString) -> Self {
        Self::new(-32602, message)
    }
}

impl From<JobFailure> for RpcError {
    fn from(failure: JobFailure) -> Self {
        Self { code: 1, message: failure.error.message.clone(), data: Some(Box::new(failure)) }
    }
}

/// A longer batch is refused whole, since its responses are all held until the last is there.
const MAX_BATCH: usize = 10_000;

/// What one line holds.
pub enum Received {
    One(Incoming),
    Batch(Vec<Incoming>),
}

pub enum Incoming {
    Request(Id, Request),
    Notification(Request),
    /// The client's result, or the message of its error.
    Response(Id, Result<Json, String>),
    /// It gets this error, under its id if that could be read.
    Invalid(Option<Id>, RpcError),
    /// A notification or a response that cannot be used. Neither is ever answered, or two peers could go on for ever.
    Useless,
}

pub fn parse(line: Line) -> Received {
    let line = match line {
        Ok(line) => line,
        Err(too_long) => return Received::One(unreadable(&too_long.head, RpcError::invalid_request(&too_long))),
    };
    let line = str::from_utf8(&line).map_or(&line[..], |text| xmd_actors::front_end::without_bom(text).as_bytes());
    match serde_json::from_slice(line) {
        Ok(Json::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
            Received::Batch(batch.into_iter().map(read).collect())
        }
        Ok(Json::Array(_)) => Received::One(invalid(None, &format!("a batch must hold 1 to {MAX_BATCH} messages"))),
        Ok(message) => Received::One(read(message)),
        Err(error) => {
            let error = RpcError::new(-32700, format!("{error}. Each line must be one whole JSON message"));
            Received::One(unreadable(line, error))
        }
    }
}

fn read(message: Json) -> Incoming {
    let Json::Object(mut members) = message else { return invalid(None, "a message must be an object") };
    let id = members.remove("id").map(serde_json::from_value::<Id>).transpose();
    let Some(method) = members.remove("method") else { return response_in(members, id.ok().flatten()) };
    let Ok(id) = id else { return invalid(None, "`id` must be a string or an integer") };
    if members.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return invalid(id, "`jsonrpc` must be \"2.0\"");
    }
    let Json::String(method) = method else { return invalid(id, "`method` must be a string") };
    match (Request::parse(&method, members.remove("params")), id) {
        (Ok(request), Some(id)) => Incoming::Request(id, request),
        (Ok(request), None) => Incoming::Notification(request),
        (Err(error), Some(id)) => Incoming::Invalid(Some(id), error),
        (Err(_), None) => Incoming::Useless,
    }
}

fn response_in(mut members: Map<String, Json>, id: Option<Id>) -> Incoming {
    let (result, error) = (members.remove("result"), members.remove("error").filter(|error| !error.is_null()));
    match (id, result, error) {
        (None, None, None) => invalid(None, "a message needs a `method`, or the `id` that it answers"),
        (None, ..) => Incoming::Useless,
        (Some(id), _, Some(error)) => {
            Incoming::Response(id, Err(error["message"].as_str().unwrap_or("it gave no reason").to_owned()))
        }
        (Some(id), result, None) => {
            Incoming::Response(id, result.ok_or_else(|| "its response has neither `result` nor `error`".into()))
        }
    }
}

fn invalid(id: Option<Id>, why: &str) -> Incoming {
    Incoming::Invalid(id, RpcError::invalid_request(why))
}

/// A message that cannot be read may still show its id, and somebody is waiting for what comes of it.
fn unreadable(line: &[u8], error: RpcError) -> Incoming {
    let envelope = wire::envelope(line);
    match Id::deserialize(&envelope["id"]).ok() {
        Some(id) if envelope["method"].is_null() => Incoming::Response(id, Err(error.message)),
        id => Incoming::Invalid(id, error),
    }
}

#[derive(Serialize)]
struct Message<I, T> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<I>,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<T> {
    Result(T),
    Error(RpcError),
}

pub fn response(id: &Id, outcome: Result<impl Serialize, RpcError>) -> String {
    json_line(&Message { jsonrpc: "2.0", id: Some(id), content: outcome.map_or_else(Outcome::Error, Outcome::Result) })
}

pub fn error_response(id: Option<&Id>, error: RpcError) -> String {
    json_line(&Message { jsonrpc: "2.0", id: Some(id), content: Outcome::<()>::Error(error) })
}

/// The one line that answers a batch.
pub fn batch_response(responses: &[String]) -> String {
    format!("[{}]\n", responses.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join(","))
}

/// A request, or with no id a notification. `call` serialises to a method and its params.
pub fn call(id: Option<i64>, call: impl Serialize) -> String {
    json_line(&Message { jsonrpc: "2.0", id, content: call })
}
