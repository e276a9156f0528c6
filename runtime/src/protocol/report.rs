//! What the check says of a document.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Action;
use crate::base::Diagnostic;

/// What the check says of a document.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Every problem, the document's own first, in order.
    pub diagnostics: Vec<Diagnostic>,
    /// What the document will do when it runs.
    pub actions: Vec<Action>,
    /// The `as` of each question that it or its components can ask, sorted. This is not kept in JSON.
    #[serde(skip)]
    pub questions: Vec<String>,
}

impl Report {
    /// Whether nothing stops the document from running.
    pub fn passed(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
