//! What a document will do to the files, as far as that is known without running it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Diagnostic;
use crate::files::FileChange;

/// Every element that changes a file is in `changes` or in `unknown`. Commands are among a report's actions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview {
    /// Each file before the run and after it, in the order in which they are first changed.
    pub changes: Vec<FileChange>,
    /// The elements whose effect `changes` does not hold, in document order.
    pub unknown: Vec<UnknownChange>,
    /// The changes that cannot be made. One is a warning if an earlier step may prepare its file, or if it may not run.
    ///
    /// A write that parts a file from its other hard links is here too, as a warning with the code `hard-link`.
    pub conflicts: Vec<Diagnostic>,
    /// The steps that add up to `changes`, in the order of the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<FileStep>,
}

/// One element's known change to one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileStep {
    /// The line of the document that leads to it.
    pub line: usize,
    /// The column at which its element starts.
    pub column: usize,
    /// The project's component in which it stands, if not in the document itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// The file's own path after the step.
    pub path: String,
    /// Its path before the step, if that moves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
}

impl Preview {
    pub(crate) const HARD_LINK: &str = "hard-link";
    pub(crate) const UNHIDES: &str = "unhides";
}

/// An element that changes files in a way that is known only when it runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UnknownChange {
    /// The line of the document that leads to it.
    pub line: usize,
    /// The project's component in which it stands, if not in the document itself.
    pub through: Option<String>,
    /// Its path, unless that is computed.
    pub path: Option<String>,
    /// Why it is not known.
    pub reason: Uncertainty,
    /// What it would do if it ran once, where that can be said.
    pub change: Option<FileChange>,
}

/// Why a change is not known. It displays as the end of a sentence about the element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Uncertainty {
    /// Its path is computed.
    ComputedPath,
    /// Its text, or another of its props, is computed.
    ComputedText,
    /// It stands in a branch, or where errors are caught.
    Conditional,
    /// It stands in a loop.
    Repeated,
    /// It evaluates generated text that may write.
    Generated,
    /// An earlier change to the same file is not known.
    AfterUnknown,
    /// The file is hidden, holds a secret, is too large, was not read in time, or lies behind a link that has changed.
    NotCompared,
    /// It cannot be made to the file as that is now.
    Conflict,
    /// The components are used too many times to follow each.
    TooManySteps,
    /// It changes the files that git does not ignore, and an earlier step changes a `.gitignore`.
    OtherIgnoreRules,
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ComputedPath => "its path is computed when it runs",
            Self::ComputedText => "its text is computed when it runs",
            Self::Conditional => "it may or may not run",
            Self::Repeated => "it is repeated in a loop",
            Self::Generated => "generated text may write or delete files",
            Self::AfterUnknown => "it follows a change to the same file that is not known",
            Self::NotCompared => "not compared: the file is hidden, holds a secret, or could not be read or followed",
            Self::Conflict => "it does not apply to the file as that is now",
            Self::TooManySteps => "components are used too many times to follow each",
            Self::OtherIgnoreRules => "it may come to other files too, since an earlier step changes a `.gitignore`",
        })
    }
}
