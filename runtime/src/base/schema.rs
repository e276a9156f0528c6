//! JSON Schema draft-07, strict about keywords and never reaching for a remote `$ref`.

mod cost;

use serde::Serialize;
use serde_json::Value as Json;

use self::cost::Size;
use super::suggest;

const HOLDS_A_SCHEMA: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "propertyNames",
    "then",
];
const HOLDS_NAMED_SCHEMAS: &[&str] = &["$defs", "definitions", "dependencies", "patternProperties", "properties"];
const HOLDS_DATA: &[&str] = &[
    "$comment",
    "$id",
    "$ref",
    "$schema",
    "const",
    "contentEncoding",
    "contentMediaType",
    "default",
    "deprecated",
    "description",
    "enum",
    "examples",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "pattern",
    "readOnly",
    "required",
    "title",
    "type",
    "uniqueItems",
    "writeOnly",
];

/// A compiled schema.
#[derive(Debug)]
pub struct Schema {
    pub json: Json,
    validator: jsonschema::Validator,
    size: Size,
}

/// One way in which a value fails a schema.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub instance_path: String,
    pub schema_path: String,
    pub keyword: String,
    pub message: String,
}

impl Schema {
    /// Compiles a schema given as a value or as JSON text.
    pub fn compile(given: &Json) -> Result<Self, String> {
        let json = match given {
            Json::String(text) => {
                crate::base::json::parse(text).map_err(|error| format!("the schema is not JSON: {error}"))?
            }
            _ => given.clone(),
        };
        reject_unknown_keywords(&json)?;
        let size = Size::of(&json)?;
        let validator = size.compiling(|| jsonschema::draft7::options().should_validate_formats(false).build(&json));
        let validator = validator
            .map_err(|error| format!("invalid schema: {}", placed(&error.instance_path().to_string(), &error)))?;
        Ok(Self { json, validator, size })
    }

    pub fn violations(&self, value: &Json) -> Vec<Violation> {
        let violation = |error: jsonschema::ValidationError<'_>| Violation {
            instance_path: error.instance_path().to_string(),
            schema_path: format!("#{}", error.schema_path()),
            keyword: error.kind().keyword().to_owned(),
            // A message that quoted a large value whole would bury its cause.
            message: match crate::base::json::weight(error.instance()) {
                ..200 => error.to_string(),
                _ => error.masked().to_string(),
            },
        };
        self.size.validating(value, || match self.validator.is_valid(value) {
            true => Vec::new(),
            false if cost::can_list_violations(&self.json, value) => {
                self.validator.iter_errors(value).map(violation).collect()
            }
            false => vec![Violation {
                instance_path: String::new(),
                schema_path: "#".into(),
                keyword: "schema".into(),
                message: "it does not fit, and the schema has too many branches to say where".into(),
            }],
        })
    }

    /// Says in one line what is wrong with a value.
    pub fn validate(&self, value: &Json) -> Result<(), String> {
        let violations: Vec<String> = self.violations(value).iter().take(5).map(Violation::describe).collect();
        if violations.is_empty() { Ok(()) } else { Err(violations.join("; ")) }
    }

    /// Fills absent members with their defaults, also inside the objects and arrays that are given.
    pub fn fill_defaults(&self, value: &mut Json) -> Result<(), String> {
        let mut room = cost::allowance(value);
        fill_defaults(&self.json, &self.json, value, 0, &mut room)
            .ok_or_else(|| "the schema's defaults multiply without end: take `default` out of its inner parts".into())
    }
}

impl Violation {
    pub fn describe(&self) -> String {
        placed(&self.instance_path, &self.message)
    }
}

fn placed(pointer: &str, message: &impl std::fmt::Display) -> String {
    match pointer.strip_prefix('/') {
        Some(path) => format!("`{}`: {message}", path.replace('/', ".")),
        None => message.to_string(),
    }
}

fn reject_unknown_keywords(schema: &Json) -> Result<(), String> {
    let keywords = match schema {
        Json::Array(schemas) => return schemas.iter().try_for_each(reject_unknown_keywords),
        Json::Object(keywords) => keywords,
        _ => return Ok(()),
    };
    keywords.iter().try_for_each(|(keyword, value)| match keyword.as_str() {
        "$ref" if value.as_str().is_some_and(|target| !target.starts_with('#')) => {
            Err(format!("the schema's `$ref` to {value} is remote: copy it under `definitions`"))
        }
        known if HOLDS_DATA.contains(&known) => Ok(()),
        known if HOLDS_A_SCHEMA.contains(&known) => reject_unknown_keywords(value),
        known if HOLDS_NAMED_SCHEMAS.contains(&known) => {
            value.as_object().into_iter().flat_map(|named| named.values()).try_for_each(reject_unknown_keywords)
        }
        unknown => {
            let known = [HOLDS_DATA, HOLDS_A_SCHEMA, HOLDS_NAMED_SCHEMAS].concat();
            let advice = suggest::closest(unknown, known).map(|near| format!(": did you mean `{near}`?"));
            Err(format!("`{unknown}` is not a keyword of JSON Schema draft-07{}", advice.unwrap_or_default()))
        }
    })
}

/// Gives `None` once the defaults have used up their `room`.
fn fill_defaults(root: &Json, schema: &Json, value: &mut Json, depth: usize, room: &mut usize) -> Option<()> {
    // A schema that refers to itself could fill defaults forever.
    if depth > 64 {
        return Some(());
    }
    if let Some(target) = cost::target(root, schema) {
        return fill_defaults(root, target, value, depth + 1, room);
    }
    match value {
        Json::Object(members) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let member = match (members.contains_key(name), property.get("default")) {
                    (true, _) => &mut members[name],
                    (false, Some(default)) => {
                        *room = room.checked_sub(16 + name.len() + crate::base::json::weight(default))?;
                        let filled = members.entry(name).or_insert(default.clone());
                        if property.get("$ref").is_some() {
                            continue;
                        }
                        filled
                    }
                    (false, None) => continue,
                };
                fill_defaults(root, property, member, depth + 1, room)?;
            }
        }
        Json::Array(items) if schema["items"].is_object() => {
            items.iter_mut().try_for_each(|item| fill_defaults(root, &schema["items"], item, depth + 1, room))?;
        }
        _ => {}
    }
    Some(())
}

#[cfg(test)]
mod tests;
