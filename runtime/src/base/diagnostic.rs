//! A problem in a document, with its place and a next step.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::visible;

/// One problem that the check or a run found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops a run.
    pub severity: Severity,
    /// A stable name for the kind of problem, such as `unknown-component`.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// The document, as it was named.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// The source line. A very long one is cut to the part around the column, and `…` marks each cut.
    pub source: String,
    /// Where the problem starts and ends in `source`, in bytes.
    pub highlight: (usize, usize),
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// How much a [`Diagnostic`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The document cannot run.
    Error,
    /// The document runs, but perhaps not as its author meant.
    Warning,
}

impl Diagnostic {
    /// Whether it stops a run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The problem with its source line, ready for a terminal: the document's own text is made visible.
    pub fn render(&self, colour: bool) -> String {
        let (start, end) = self.highlight;
        let part = |range| visible(self.source.get(range).unwrap_or_default());
        let (before, marked) = (part(0..start), part(start..end));
        let line = format!("{before}{marked}{}", part(end..self.source.len()));
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let place = annotate_snippets::Origin::path(visible(&self.file)).line(self.line).char_column(self.column);
        let snippet = Snippet::source(&line)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + marked.len()));
        let title = level.primary_title(visible(&self.message)).id(&self.code);
        // A snippet counts its own column, which is wrong once the line has been cut or escaped.
        let mut group = if before.chars().count() + 1 == self.column {
            title.element(snippet.path(visible(&self.file)))
        } else {
            title.element(place).element(snippet)
        };
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(visible(hint)));
        }
        (if colour { Renderer::styled() } else { Renderer::plain() }).render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}: {}", self.file, self.line, self.column, self.message)?;
        self.hint.iter().try_for_each(|hint| write!(formatter, " ({hint})"))
    }
}
