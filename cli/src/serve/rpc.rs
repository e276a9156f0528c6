//! The envelope of JSON-RPC 2.0.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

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

pub enum Incoming {
    Request(Id, Request),
    Notification(Request),
    /// The client's result, or the message of its error.
    Response(Id, Result<Json, String>),
}

/// A message, or the error for it with its id if that could be read.
pub fn parse(line: Line) -> Result<Incoming, (Option<Id>, RpcError)> {
    let line = match line {
        Ok(line) => line,
        Err(too_long) => return unreadable(&too_long.head, RpcError::invalid_request(&too_long)),
    };
    let line = str::from_utf8(&line).map_or(&line[..], |text| xmd_actors::front_end::without_bom(text).as_bytes());
    let message = match serde_json::from_slice(line) {
        Ok(message) => message,
        Err(error) => {
            return unreadable(
                line,
                RpcError::new(-32700, format!("{error}. Each line must be one whole JSON message")),
            );
        }
    };
    let Json::Object(mut members) = message else {
        return Err((None, RpcError::invalid_request("a message must be an object. Send a batch a line at a time")));
    };
    let id: Option<Id> = serde_json::from_value(members.remove("id").unwrap_or_default())
        .map_err(|_| (None, RpcError::invalid_request("`id` must be a string or an integer")))?;
    match (members.remove("method"), id) {
        (Some(_), id) if members.get("jsonrpc").is_none_or(|version| version != "2.0") => {
            Err((id, RpcError::invalid_request("`jsonrpc` must be \"2.0\"")))
        }
        (Some(Json::String(method)), id) => match (Request::parse(&method, members.remove("params")), id) {
            (Ok(request), Some(id)) => Ok(Incoming::Request(id, request)),
            (Ok(request), None) => Ok(Incoming::Notification(request)),
            (Err(error), id) => Err((id, error)),
        },
        (Some(_), id) => Err((id, RpcError::invalid_request("`method` must be a string"))),
        (None, Some(id)) => Ok(Incoming::Response(
            id,
            match (members.remove("result"), members.remove("error").filter(|error| !error.is_null())) {
                (_, Some(error)) => Err(error["message"].as_str().unwrap_or("it gave no reason").to_owned()),
                (Some(result), None) => Ok(result),
                (None, None) => Err("its response has neither `result` nor `error`".into()),
            },
        )),
        (None, None) => {
            Err((None, RpcError::invalid_request("a message needs a `method`, or the `id` that it answers")))
        }
    }
}

/// A message that cannot be read may still show its id, and somebody is waiting for what comes of it.
fn unreadable(line: &[u8], error: RpcError) -> Result<Incoming, (Option<Id>, RpcError)> {
    let envelope = wire::envelope(line);
    match Id::deserialize(&envelope["id"]).ok() {
        Some(id) if envelope["method"].is_null() => Ok(Incoming::Response(id, Err(error.message))),
        id => Err((id, error)),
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

/// A request, or with no id a notification. `call` serialises to a method and its params.
pub fn call(id: Option<i64>, call: impl Serialize) -> String {
    json_line(&Message { jsonrpc: "2.0", id, content: call })
}
