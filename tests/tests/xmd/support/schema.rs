//! What `xmd schema` prints, to hold messages to.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::Project;

pub struct Schema(jsonschema::Validator);

impl Schema {
    pub fn printed() -> &'static Self {
        static PRINTED: LazyLock<Schema> = LazyLock::new(|| {
            let schema = serde_json::from_str(&Project::new().shell("xmd schema").ok()).unwrap();
            Schema(jsonschema::validator_for(&schema).unwrap())
        });
        &PRINTED
    }

    #[track_caller]
    pub fn parse(&self, line: &str) -> Json {
        let message = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        assert!(self.0.is_valid(&message), "the schema does not allow {line}");
        message
    }
}
