//! The messages of `xmd serve`, as JSON Schema.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use xmd_actors::front_end::Diagnosis;
use xmd_actors::questions::Decision;
use xmd_actors::workflow::Progress;
use xmd_actors::{Evaluation, Report};

use super::methods::{
    AskResult, CancelParams, DoctorParams, EvaluateParams, EventParams, LogParams, LogResult, PermissionParams,
    PlanParams, PlanResult, PreviewParams, PreviewResult, ProgressParams, QuestionParams, RedoParams, ReviewParams,
    RunParams, RunResult, SourceParams, TurnParams, TurnResult, UndoParams, UndoResult,
};
use super::rpc::{Id, RpcError};

/// Every message in either direction. `inputs` gets the types that xmd reads, and `outputs` those that it writes.
pub fn messages(inputs: &mut SchemaGenerator, outputs: &mut SchemaGenerator) -> Vec<Schema> {
    let id = outputs.subschema_for::<Id>();
    let methods = [
        ("plan", inputs.subschema_for::<PlanParams>(), outputs.subschema_for::<PlanResult>()),
        ("ask", inputs.subschema_for::<PlanParams>(), outputs.subschema_for::<AskResult>()),
        ("progress", inputs.subschema_for::<ProgressParams>(), outputs.subschema_for::<Progress>()),
        ("run", inputs.subschema_for::<RunParams>(), outputs.subschema_for::<RunResult>()),
        ("check", inputs.subschema_for::<SourceParams>(), outputs.subschema_for::<Report>()),
        ("preview", inputs.subschema_for::<PreviewParams>(), outputs.subschema_for::<PreviewResult>()),
        ("evaluate", inputs.subschema_for::<EvaluateParams>(), outputs.subschema_for::<Evaluation>()),
        ("undo", inputs.subschema_for::<UndoParams>(), outputs.subschema_for::<UndoResult>()),
        ("redo", inputs.subschema_for::<RedoParams>(), outputs.subschema_for::<UndoResult>()),
        ("log", inputs.subschema_for::<LogParams>(), outputs.subschema_for::<LogResult>()),
        ("doctor", inputs.subschema_for::<DoctorParams>(), outputs.subschema_for::<Diagnosis>()),
        ("cancel", inputs.subschema_for::<CancelParams>(), outputs.subschema_for::<()>()),
        ("review", outputs.subschema_for::<ReviewParams>(), inputs.subschema_for::<Decision>()),
        ("question", outputs.subschema_for::<QuestionParams>(), inputs.subschema_for::<Json>()),
        ("permission", outputs.subschema_for::<PermissionParams>(), inputs.subschema_for::<bool>()),
        ("turn", outputs.subschema_for::<TurnParams>(), inputs.subschema_for::<TurnResult>()),
    ];
    let named = |method: &str| json_schema!({"const": method});
    let mut messages = Vec::new();
    for (method, params, result) in methods {
        let request = [("id", id.clone()), ("method", named(method)), ("params", params)];
        messages.push(message(format!("{method} request"), request));
        messages.push(message(format!("{method} response"), [("id", id.clone()), ("result", result)]));
    }
    let notifications =
        [("event", outputs.subschema_for::<EventParams>()), ("cancel", inputs.subschema_for::<CancelParams>())];
    for (method, params) in notifications {
        messages.push(message(format!("{method} notification"), [("method", named(method)), ("params", params)]));
    }
    let error = [("id", outputs.subschema_for::<Option<Id>>()), ("error", outputs.subschema_for::<RpcError>())];
    messages.push(message("error response".into(), error));
    messages
}

fn message<const N: usize>(title: String, members: [(&str, Schema); N]) -> Schema {
    let members = [("jsonrpc", json_schema!({"const": "2.0"}))].into_iter().chain(members);
    let properties: serde_json::Map<_, _> = members.map(|(name, schema)| (name.to_owned(), schema.into())).collect();
    let required: Vec<_> = properties.keys().collect();
    json_schema!({"title": title, "type": "object", "required": required, "properties": properties})
}
