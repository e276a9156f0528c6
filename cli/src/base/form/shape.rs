//! Reads from a JSON Schema how a value is best asked for.

use serde_json::Value;

/// How far `$ref`s and wrappers are followed, since they can form a cycle.
const MOST_HOPS: usize = 16;

pub enum Shape<'a> {
    Text,
    Number,
    YesOrNo,
    OneOf(Vec<Alternative<'a>>),
    SomeOf(Vec<Alternative<'a>>),
    List(&'a Value),
    /// Each property's name, its schema and whether it is required.
    Object(Vec<(&'a str, &'a Value, bool)>),
    /// The last resort.
    Json,
}

pub struct Alternative<'a> {
    pub label: String,
    pub value: &'a Value,
}

pub fn shape<'a>(schema: &'a Value, root: &'a Value) -> Shape<'a> {
    if let Some(alternatives) = alternatives(schema) {
        return Shape::OneOf(alternatives);
    }
    let kinds: Vec<_> = kinds(schema).filter(|kind| *kind != "null").collect();
    match kinds[..] {
        ["string"] => Shape::Text,
        ["number" | "integer"] => Shape::Number,
        ["boolean"] => Shape::YesOrNo,
        ["array"] if schema["items"].is_object() => {
            alternatives(resolve(&schema["items"], root)).map_or(Shape::List(&schema["items"]), Shape::SomeOf)
        }
        ["object"] | [] => object(schema),
        _ => Shape::Json,
    }
}

/// Looks through a local `$ref`, an `allOf` of one, and a choice between one schema and null.
pub fn resolve<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let inner = |schema: &&'a Value| match schema["$ref"].as_str() {
        Some(reference) => root.pointer(reference.strip_prefix('#')?),
        None if schema.get("type").is_some() || schema.get("properties").is_some() => None,
        None => {
            let branches = branches(schema).or(schema["allOf"].as_array())?;
            let mut others = branches.iter().filter(|branch| branch["type"] != "null");
            others.next().filter(|_| others.next().is_none())
        }
    };
    std::iter::successors(Some(schema), inner).take(MOST_HOPS).last().unwrap_or(schema)
}

pub fn takes_null(schema: &Value) -> bool {
    kinds(schema).any(|kind| kind == "null") || branches(schema).into_iter().flatten().any(|it| it["type"] == "null")
}

/// A value as a person would write it.
pub fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        _ => value.to_string(),
    }
}

fn kinds(schema: &Value) -> impl Iterator<Item = &str> {
    let kind = &schema["type"];
    kind.as_array().into_iter().flatten().chain([kind]).filter_map(Value::as_str)
}

fn branches(schema: &Value) -> Option<&Vec<Value>> {
    schema["oneOf"].as_array().or(schema["anyOf"].as_array())
}

fn alternatives(schema: &Value) -> Option<Vec<Alternative<'_>>> {
    let plain = |value| Alternative { label: spelled(value), value };
    let alternatives: Vec<_> = match (schema["enum"].as_array(), schema.get("const")) {
        (Some(values), _) => values.iter().map(plain).collect(),
        (None, Some(value)) => vec![plain(value)],
        (None, None) => branches(schema)?.iter().map(titled).collect::<Option<_>>()?,
    };
    (!alternatives.is_empty()).then_some(alternatives)
}

fn titled(branch: &Value) -> Option<Alternative<'_>> {
    let value = branch.get("const")?;
    Some(Alternative { label: branch["title"].as_str().map_or_else(|| spelled(value), str::to_owned), value })
}

fn object(schema: &Value) -> Shape<'_> {
    let Some(properties) = schema["properties"].as_object().filter(|properties| !properties.is_empty()) else {
        return Shape::Json;
    };
    let required: Vec<_> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let declared = properties.iter().filter(|(_, property)| **property != false);
    let declared = declared.map(|(name, property)| (name.as_str(), property, required.contains(&name.as_str())));
    let undeclared = required.iter().filter(|name| !properties.contains_key(**name));
    let fields: Vec<_> = declared.chain(undeclared.map(|name| (*name, &Value::Bool(true), true))).collect();
    if fields.is_empty() { Shape::Json } else { Shape::Object(fields) }
}
