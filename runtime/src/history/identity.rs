//! The header of a stream: what must be unchanged for its records to be reused.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::FORMAT;
use super::format::Bounds;
use crate::base::{Identity, digest};
use crate::catalog::{self, Component, Vocabulary};
use crate::protocol::{CAPTURE_FORMAT, Limits};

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
    /// The same for each component by itself, under the digest of its file's path. Older headers have none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, String>,
    builtins: Vec<String>,
    scope: String,
    /// The rest of the scope: the other directories that requests may read. Older headers have none, and accept any.
    #[serde(default)]
    other_directories: Option<String>,
    capture: u32,
    bounds: Bounds,
}

impl Identities {
    /// `source` is a [`digest`] of what the user wrote, and `limits` are the ones around generated text.
    pub fn new(source: String, vocabulary: &Vocabulary, scope: &str, limits: Limits) -> Self {
        let in_key_order = |mut props: Json| (props.sort_all_objects(), props.to_string()).1;
        let props: Vec<String> = vocabulary.project.iter().map(|entry| in_key_order(entry.props.clone())).collect();
        let components = vocabulary.project.iter().zip(&props).flat_map(|(entry, props)| [entry.name.as_str(), props]);
        let file = |entry: &Component| (path_digest(entry.file.as_deref().unwrap_or_default()), entry.body.clone());
        Self {
            source,
            files: vocabulary.project.iter().map(file).collect(),
            components: digest(components),
            bodies: digest(vocabulary.project.iter().map(|entry| entry.body.as_str())),
            builtins: catalog::ALL.iter().map(|builtin| builtin.name.to_owned()).collect(),
            // A provider's id may hold anything, and the header passes no gate.
            scope: digest([scope]),
            other_directories: Some(digest::<str>([])),
            capture: CAPTURE_FORMAT,
            bounds: limits.into(),
        }
    }

    /// The same, where requests may also read these directories, each given by its name and its path.
    #[must_use]
    pub fn with_other_directories<'a>(self, directories: impl IntoIterator<Item = [&'a OsStr; 2]>) -> Self {
        Self { other_directories: Some(digest(directories.into_iter().flatten().map(OsStr::as_encoded_bytes))), ..self }
    }

    pub fn header(&self, kind: StreamKind) -> String {
        json!({"type": "header", "format": FORMAT, "kind": kind, "identity": self}).to_string()
    }

    /// The first identity in which this run differs from a recorded one. A draft may use any component, and was reviewed
    /// with what that did then, so where there `was_planning` all of them are source.
    /// What became of the files in `own_writes` is the history's own doing, and no change.
    pub(super) fn change_since(&self, recorded: &Self, was_planning: bool, own_writes: &[&str]) -> Option<Identity> {
        let own_writes: HashSet<_> = own_writes.iter().map(|path| path_digest(path)).collect();
        let is_others = |(path, _): &(&String, &String)| !own_writes.contains(*path);
        let is_own_doing = self.files != recorded.files
            && self.files.iter().filter(is_others).eq(recorded.files.iter().filter(is_others));
        let keeps_builtins = recorded.builtins.iter().all(|name| self.builtins.contains(name));
        let reads_the_same =
            recorded.other_directories.is_none() || self.other_directories == recorded.other_directories;
        let comparisons = [
            (self.scope == recorded.scope && reads_the_same, Identity::FilesystemScope),
            (self.source == recorded.source, Identity::Source),
            ((self.components == recorded.components || is_own_doing) && keeps_builtins, Identity::LexicalReference),
            (self.bodies == recorded.bodies || is_own_doing || !was_planning, Identity::Source),
            (self.capture == recorded.capture, Identity::CaptureFormat),
            (self.bounds == recorded.bounds, Identity::Bounds),
        ];
        comparisons.into_iter().find_map(|(same, identity)| (!same).then_some(identity))
    }
}

fn path_digest(path: &str) -> String {
    digest(path.split('/').filter(|name| !matches!(*name, "" | ".")))
}
