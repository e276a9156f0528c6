//! A change to a file as a value. The preview, the write, the report and undo all use it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One file before and after.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileChange {
    /// The file's own path in the workspace, with no link on the way to it.
    pub path: String,
    /// Where `before` was, if the file is renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// `None` for a new file.
    pub before: Option<FileVersion>,
    /// `None` for a file that is removed.
    pub after: Option<FileVersion>,
}

impl FileChange {
    /// A change that leaves the file where it is.
    pub fn new(path: impl Into<String>, before: Option<FileVersion>, after: Option<FileVersion>) -> Self {
        Self { path: path.into(), moved_from: None, before, after }
    }

    /// The bytes on both sides.
    pub(crate) fn weight(&self) -> usize {
        self.before.iter().chain(&self.after).map(|version| version.content.len()).sum()
    }
}

/// What a file holds at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileVersion {
    /// Whether it is executable, or a link.
    pub kind: FileKind,
    /// Its bytes, or a link's target. In JSON this is `text`, or `base64` for what is not UTF-8.
    #[serde(flatten, with = "text_or_base64")]
    #[schemars(with = "text_or_base64::Members")]
    pub content: Arc<[u8]>,
}

impl FileVersion {
    /// A version of that kind.
    pub fn new(kind: FileKind, content: impl Into<Arc<[u8]>>) -> Self {
        Self { kind, content: content.into() }
    }

    pub(crate) fn is_link(&self) -> bool {
        self.kind == FileKind::Link
    }
}

/// As much of a file's mode as git knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileKind {
    /// A regular file.
    Regular,
    /// A regular file that its owner may execute.
    Executable,
    /// A symbolic link.
    Link,
}

mod text_or_base64 {
    use std::borrow::Cow;
    use std::sync::Arc;

    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Content<'a> {
        Text(Cow<'a, str>),
        Base64(String),
    }

    /// [`Content`] as a schema describes it. As alternatives, they would make two types of each version.
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    pub struct Members {
        /// The content, if it is UTF-8.
        #[schemars(with = "String", default, skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        /// The content otherwise.
        #[schemars(with = "String", default, skip_serializing_if = "Option::is_none")]
        base64: Option<String>,
    }

    pub fn serialize<S: Serializer>(bytes: &Arc<[u8]>, serializer: S) -> Result<S::Ok, S::Error> {
        match std::str::from_utf8(bytes) {
            Ok(text) => Content::Text(text.into()).serialize(serializer),
            Err(_) => Content::Base64(STANDARD.encode(bytes)).serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
        match Content::deserialize(deserializer)? {
            Content::Text(text) => Ok(text.as_bytes().into()),
            Content::Base64(encoded) => STANDARD.decode(encoded).map(Into::into).map_err(D::Error::custom),
        }
    }
}
