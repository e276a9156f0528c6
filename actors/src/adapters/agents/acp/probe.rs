//! Completes a recipe with what only the installed program knows, such as the user's MCP servers.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::setup::Setup;
use crate::adapters::agents::quote;

/// One run of the program, and what to do with its output.
#[derive(Deserialize)]
pub(super) struct Probe {
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: Map<String, Value>,
    #[serde(flatten)]
    purpose: Purpose,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Purpose {
    /// The output must be this.
    Expect(String),
    /// Adds a layer for each `{name}` at a JSON pointer: the keys of an object, or the `name` of each item.
    ForEach { at: String, add: Box<Setup> },
    /// Saves the output as a file, with the fields of `set`, a JSON object, in each item at a JSON pointer.
    Rewrite { at: String, set: String, file: String },
}

impl Probe {
    /// The error says what is wrong with the output. JSON is never quoted, since settings hold keys.
    pub fn apply(&self, output: &[u8], setup: &mut Setup) -> Result<(), String> {
        let unexpected = || "gave an answer of an unknown form".to_owned();
        let json = || serde_json::from_slice::<Value>(output).map_err(|_| unexpected());
        match &self.purpose {
            Purpose::Expect(expected) => {
                let found = String::from_utf8_lossy(output);
                if found.trim() != expected {
                    return Err(format!("gave `{}` and not `{expected}`", quote::opening(&found)));
                }
            }
            Purpose::ForEach { at, add } => {
                for name in names(json()?.pointer(at)).ok_or_else(unexpected)? {
                    setup.add(add, &[("{name}", name)]);
                }
            }
            Purpose::Rewrite { at, set, file } => {
                let fields: Map<String, Value> = serde_json::from_str(set).map_err(|_| unexpected())?;
                let mut json = json()?;
                for item in json.pointer_mut(at).and_then(Value::as_array_mut).ok_or_else(unexpected)? {
                    item.as_object_mut().ok_or_else(unexpected)?.extend(fields.clone());
                }
                setup.files.insert(file.clone(), json);
            }
        }
        Ok(())
    }
}

fn names(collection: Option<&Value>) -> Option<Vec<&str>> {
    match collection {
        None => Some(Vec::new()),
        Some(Value::Object(table)) => Some(table.keys().map(String::as_str).collect()),
        Some(Value::Array(items)) => items.iter().map(|item| item["name"].as_str()).collect(),
        Some(_) => None,
    }
}
