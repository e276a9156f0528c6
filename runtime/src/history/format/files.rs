//! The records of reads and changes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded;
use crate::files::{LineRange, Patterns, Search, WorkspacePath};
use crate::history::record::{Places, Request};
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileRead {
    pub fn of(path: &WorkspacePath, lines: Option<&LineRange>, directory: &Directory) -> Self {
        Self { path: path.to_string(), lines: lines.map(LineRange::to_string), directory: recorded(directory) }
    }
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl Glob {
    pub fn of(patterns: &Patterns, directory: &Directory) -> Self {
        let Patterns { include, exclude, gitignore } = patterns.clone();
        Self { include, exclude, gitignore, directory: recorded(directory) }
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
    directory: Option<String>,
}

impl Grep {
    pub fn of(search: &Search, directory: &Directory) -> Self {
        Self { pattern: search.pattern.clone(), files: Glob::of(&search.files, &None), directory: recorded(directory) }
    }
}

impl Request for Grep {
    type Result = Arc<Observation>;
    const PLACES: Places = Places { request: "a prop", result: "a read" };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileWrite {
    path: String,
    text: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileWrite {
    pub fn of(path: &WorkspacePath, text: &str, directory: &Directory) -> Self {
        Self { path: path.to_string(), text: text.into(), directory: recorded(directory) }
    }
}

impl Request for FileWrite {
    type Result = ();
    const PLACES: Places = Places { request: "a file to be written", result: "a file to be written" };

    fn is_sent_out(&self) -> bool {
        true
    }

    fn weight(&self) -> usize {
        self.text.len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileDelete {
    path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileDelete {
    pub fn of(path: &WorkspacePath, directory: &Directory) -> Self {
        Self { path: path.to_string(), directory: recorded(directory) }
    }
}

impl Request for FileDelete {
    type Result = ();
    const PLACES: Places = Places { request: "a prop", result: "a read" };

    fn is_sent_out(&self) -> bool {
        true
    }
}
