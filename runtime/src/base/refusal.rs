//! The recoverable side of failure. The terminal side is `Failure`, a separate type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Work that was declined or could not be done, after which an agent or a document may go on.
///
/// The message says what to do instead. It may quote the request, but never file content, a partial result or an
/// absolute host path, and a refused read never quotes the operating system.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, JsonSchema)]
#[error("{message}")]
#[non_exhaustive]
pub struct Refusal {
    /// What went wrong. Decide by this, never by the message.
    pub kind: RefusalKind,
    /// The cause and the next step, for a person or a model.
    pub message: String,
}

/// The kinds of [`Refusal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RefusalKind {
    /// Bad syntax, props, pattern or Syntax name.
    Malformed,
    /// Not admitted, hidden, or a path or pattern that is absolute or leaves the workspace.
    Unauthorized,
    /// Missing, a directory, a special file, not text, or no permission.
    ReadFailed,
    /// The deadline passed.
    Timeout,
    /// The result would pass its byte bound.
    Overflow,
    /// A write, command, fetch or question did not succeed. A read-only request never ends so.
    Failed,
}

impl Refusal {
    /// A refusal of that kind.
    pub fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// A [`RefusalKind::Malformed`] refusal.
    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Malformed, message)
    }

    /// A [`RefusalKind::Unauthorized`] refusal.
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Unauthorized, message)
    }

    /// A [`RefusalKind::ReadFailed`] refusal.
    pub fn read_failed(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::ReadFailed, message)
    }

    /// A [`RefusalKind::Failed`] refusal.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Failed, message)
    }
}
