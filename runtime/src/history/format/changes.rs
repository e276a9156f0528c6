//! The records of changes, and of what the files held around them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded;
use super::{Places, Request};
use crate::files::{Edit, WideChange, WorkspacePath};
use crate::history::ledger::{Fingerprint, Transition};
use crate::protocol::Directory;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileWrite {
    path: String,
    text: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileWrite {
    pub fn of(path: &WorkspacePath, text: &Arc<str>, directory: &Directory) -> Self {
        Self { path: path.to_string(), text: text.clone(), directory: recorded(directory) }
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    path: String,
    #[serde(flatten)]
    edit: EditProps,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum EditProps {
    Hunks {
        hunks: String,
    },
    Replace {
        old: String,
        new: String,
        all: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        word: bool,
    },
}

impl FileEdit {
    pub fn of(path: &WorkspacePath, edit: &Edit, directory: &Directory) -> Self {
        let edit = match edit {
            Edit::Hunks(patch) => EditProps::Hunks { hunks: patch.text().to_owned() },
            Edit::Replace(text) => {
                EditProps::Replace { old: text.old.clone(), new: text.new.clone(), all: text.all, word: text.word }
            }
        };
        Self { path: path.to_string(), edit, directory: recorded(directory) }
    }
}

impl Request for FileEdit {
    type Result = ();
    const PLACES: Places = Places { request: "an edit", result: "an edit" };

    fn is_sent_out(&self) -> bool {
        true
    }

    fn weight(&self) -> usize {
        match &self.edit {
            EditProps::Hunks { hunks } => hunks.len(),
            EditProps::Replace { old, new, .. } => old.len() + new.len(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileCreate {
    #[serde(flatten)]
    pub file: FileWrite,
    pub executable: bool,
    pub replace: bool,
}

impl Request for FileCreate {
    type Result = ();
    const PLACES: Places = Places { request: "a file to be written", result: "a file to be written" };

    fn is_sent_out(&self) -> bool {
        true
    }

    fn weight(&self) -> usize {
        self.file.weight()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileMove {
    path: String,
    to: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileMove {
    pub fn of(path: &WorkspacePath, to: &WorkspacePath, directory: &Directory) -> Self {
        Self { path: path.to_string(), to: to.to_string(), directory: recorded(directory) }
    }
}

impl Request for FileMove {
    type Result = ();
    const PLACES: Places = Places { request: "a prop", result: "a prop" };

    fn is_sent_out(&self) -> bool {
        true
    }
}

/// The files of a wide change. The record of the change to each one follows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileList {
    /// The patterns, or the directory.
    of: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
}

impl FileList {
    pub fn of(change: &WideChange, directory: &Directory) -> Self {
        Self { of: change.subject(), directory: recorded(directory) }
    }
}

impl Request for FileList {
    type Result = Vec<String>;
    const PLACES: Places = Places { request: "a prop", result: "the name of a file" };
}

/// Comes before a change is made, so that a history can tell whether one that has no record was made or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeStarted {}

impl Request for ChangeStarted {
    type Result = Vec<Transition>;
    const PLACES: Places = Places { request: "a record", result: "the name of a file" };
}

/// Those of the files that the run has read or written which a command or a prompt changed, as it left them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FilesSeen {}

impl Request for FilesSeen {
    type Result = BTreeMap<String, Fingerprint>;
    const PLACES: Places = Places { request: "a record", result: "the name of a file" };
}
