//! The records of reads.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded;
use super::{Places, Request};
use crate::files::{LineRange, Listed, Patterns, Search, WorkspacePath};
use crate::protocol::{Directory, Observation};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Syntax {
    pub names: Option<Vec<String>>,
}

impl Request for Syntax {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRead {
    path: String,
    lines: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileRead {
    pub fn of(path: &WorkspacePath, lines: Option<&LineRange>, optional: bool, directory: &Directory) -> Self {
        Self {
            path: path.to_string(),
            lines: lines.map(LineRange::to_string),
            optional,
            directory: recorded(directory),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileOutline(pub FileRead);

impl Request for FileOutline {
    type Result = Arc<Observation>;
    const PLACES: Places = FileRead::PLACES;
}

impl Request for FileRead {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Glob {
    include: Vec<String>,
    exclude: Vec<String>,
    gitignore: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sizes: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl Glob {
    pub fn of(patterns: &Patterns, sizes: bool, directory: &Directory) -> Self {
        let Patterns { include, exclude, gitignore } = patterns.clone();
        Self { include, exclude, gitignore, sizes, directory: recorded(directory) }
    }
}

impl Request for Glob {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grep {
    pattern: String,
    files: Glob,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    context: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limit: Option<usize>,
    /// The prop `files`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    counts: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    enclosing: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl Grep {
    pub fn of(search: &Search, directory: &Directory) -> Self {
        Self {
            pattern: search.pattern.clone(),
            files: Glob::of(&search.files, false, &None),
            context: search.context,
            limit: search.limit,
            counts: search.listed == Listed::Files,
            enclosing: search.listed == Listed::Definitions,
            directory: recorded(directory),
        }
    }
}

impl Request for Grep {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}
