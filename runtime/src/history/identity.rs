//! The header of a stream: what must be unchanged for its records to be reused.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::FORMAT;
use crate::components;
use crate::failure::Identity;
use crate::generated::{CAPTURE_FORMAT, Limits};
use crate::vocabulary::Vocabulary;

/// 128 bits of SHA-256 over the parts, each behind its length, in hexadecimal.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    let first_half = hash.finalize()[..16].iter().fold(0, |number, byte| number << 8 | u128::from(*byte));
    format!("{first_half:032x}")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StreamKind {
    Journal,
    History,
}

/// Five of the six identities. The selected authority is in each record that selects one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Identities {
    source: String,
    components: String,
    bodies: String,
    builtins: Vec<String>,
    scope: String,
    capture: u32,
    bounds: Json,
}

impl Identities {
    /// `source` is a [`digest`] of what the user wrote, and `limits` are the ones around generated text.
    pub fn new(source: String, vocabulary: &Vocabulary, scope: &str, limits: Limits) -> Self {
        let in_key_order = |mut props: Json| (props.sort_all_objects(), props.to_string()).1;
        let props: Vec<String> = vocabulary.project.iter().map(|entry| in_key_order(entry.props.clone())).collect();
        let components = vocabulary.project.iter().zip(&props).flat_map(|(entry, props)| [entry.name.as_str(), props]);
        Self {
            source,
            components: digest(components),
            bodies: digest(vocabulary.project.iter().map(|entry| entry.body.as_str())),
            builtins: components::ALL.iter().map(|builtin| builtin.name.to_owned()).collect(),
            // A provider's id may hold anything, and the header passes no gate.
            scope: digest([scope]),
            capture: CAPTURE_FORMAT,
            bounds: bounds(limits),
        }
    }

    pub fn header(&self, kind: StreamKind) -> String {
        json!({"type": "header", "format": FORMAT, "kind": kind, "identity": self}).to_string()
    }

    /// The first identity in which this run differs from a recorded one. A draft may use any component, and was reviewed
    /// with what that did then, so where there `was_planning` all of them are source.
    pub(super) fn change_since(&self, recorded: &Self, was_planning: bool) -> Option<Identity> {
        let keeps_builtins = recorded.builtins.iter().all(|name| self.builtins.contains(name));
        let comparisons = [
            (self.scope == recorded.scope, Identity::FilesystemScope),
            (self.source == recorded.source, Identity::Source),
            (self.components == recorded.components && keeps_builtins, Identity::LexicalReference),
            (self.bodies == recorded.bodies || !was_planning, Identity::Source),
            (self.capture == recorded.capture, Identity::CaptureFormat),
            (self.bounds == recorded.bounds, Identity::Bounds),
        ];
        comparisons.into_iter().find_map(|(same, identity)| (!same).then_some(identity))
    }
}

pub(super) fn bounds(limits: Limits) -> Json {
    let deadline = limits.deadline.map(|deadline| u64::try_from(deadline.as_millis()).unwrap_or(u64::MAX));
    json!({"deadline_ms": deadline, "bytes": limits.bytes})
}
