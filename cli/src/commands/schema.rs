//! `xmd schema`: the JSON Schema of `--json`, of a batch's rows and of `xmd serve`, generated from the types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value as Json, json};
use xmd_actors::Event;
use xmd_actors::state::LoggedRun;

use super::batch_row::Row;
use super::inspect::CheckedDocument;
use crate::serve;
use crate::terminal::json::Line;

pub fn whole() -> Json {
    // A member that may be left out of an input is always there in an output, so the two are generated apart.
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(without_rust));
    let mut outputs = settings.clone().for_serialize().into_generator();
    let mut inputs = settings.for_deserialize().into_generator();
    let mut all = vec![
        outputs.subschema_for::<Event>(),
        outputs.subschema_for::<Line>(),
        outputs.subschema_for::<Row>(),
        outputs.subschema_for::<Vec<CheckedDocument>>(),
        outputs.subschema_for::<Vec<LoggedRun>>(),
    ];
    all.extend(serve::schema::messages(&mut inputs, &mut outputs));
    let mut definitions: Map<_, _> = [inputs, outputs].into_iter().flat_map(definitions).collect();
    definitions.sort_keys();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Message",
        "description": "One line that xmd reads or prints.",
        "anyOf": all,
        "$defs": definitions,
    })
}

fn definitions(mut generator: SchemaGenerator) -> Map<String, Json> {
    let mut definitions = generator.take_definitions(true);
    for (name, definition) in &mut definitions {
        let alternatives = definition.get_mut("oneOf").and_then(Json::as_array_mut);
        alternatives.into_iter().flatten().for_each(|alternative| give_title(alternative, name));
    }
    definitions
}

/// Drops Rust's integer formats, which strict validators refuse, and the brackets of rustdoc's links.
fn without_rust(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Json::String(description)) = schema.get_mut("description") {
        *description = description.replace("[`", "`").replace("`]", "`");
    }
}

/// Names the `step_started` alternative of `Event` `StepStartedEvent`, for the tools that make types of a schema.
fn give_title(alternative: &mut Json, whole: &str) {
    let mut members = alternative["properties"].as_object().into_iter().flat_map(Map::values);
    let Some(tag) = members.find_map(|member| member["const"].as_str()) else { return };
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    alternative["title"] = (tag.split(['_', ' ']).map(capitalised).collect::<String>() + whole).into();
}
