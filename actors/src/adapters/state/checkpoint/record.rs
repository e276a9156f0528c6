//! The record of one run or undo: a numbered folder, whose files are each written whole.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::super::name::Name;
use super::super::{At, FailedRun, Result, StateError, durable};
use super::node::{Changes, Node, as_pairs};

#[derive(Debug, Clone)]
pub struct Record {
    pub number: u64,
    pub folder: PathBuf,
}

/// Until this is written the record does not exist, and no file of the user's has been touched.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    /// The working directory, from the root.
    pub directory: Name,
    pub time: i64,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Run {
        /// The failed run that this one fixes, and is undone together with.
        continues: Option<u64>,
    },
    Undo {
        /// What it sets out to do.
        #[serde(with = "as_pairs")]
        changes: Changes,
    },
}

/// What a run is about to do.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLine {
    /// A component will write here, where there is this now.
    Write(Name, Option<Node>),
    /// A command or an agent will start.
    Command,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct End {
    #[serde(with = "as_pairs")]
    pub changes: Changes,
    pub commands: Commands,
}

/// Whether any command or agent ran, and if so whether its changes are known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Commands {
    #[default]
    None,
    Covered,
    NotCovered,
}

impl Record {
    pub fn start(&self) -> Result<Option<Start>> {
        durable::read_json(&self.folder.join("start.json"))
    }

    pub fn write_start(&self, start: &Start) -> Result<()> {
        durable::write_json(&self.folder.join("start.json"), start)
    }

    pub fn end(&self) -> Result<Option<End>> {
        durable::read_json(&self.folder.join("end.json"))
    }

    /// The tree and the log served only to work out the end.
    pub fn write_end(&self, end: &End) -> Result<()> {
        durable::write_json(&self.folder.join("end.json"), end)?;
        let _pruned_later = [self.tree_path(), self.log_path()].map(std::fs::remove_file);
        Ok(())
    }

    pub fn failure(&self) -> Result<Option<FailedRun>> {
        durable::read_json(&self.folder.join("failure.json"))
    }

    pub fn write_failure(&self, failed: &FailedRun) -> Result<()> {
        durable::write_json(&self.folder.join("failure.json"), failed)
    }

    pub fn tree_path(&self) -> PathBuf {
        self.folder.join("tree.json")
    }

    /// A torn last line announced something that then never began.
    pub fn log(&self) -> Result<Vec<LogLine>> {
        let bytes = durable::read(&self.log_path())?.unwrap_or_default();
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        lines.map(|line| serde_json::from_slice(line).map_err(|_| StateError::Damaged(self.log_path()))).collect()
    }

    pub fn append(&self, line: &LogLine) -> Result<()> {
        let append = || {
            let mut file = File::options().append(true).create(true).mode(0o600).open(self.log_path())?;
            let length = file.metadata()?.len();
            let written = file.write_all(&durable::json_line(line)?).and_then(|()| file.sync_data());
            // The run may go on, and the next line must not follow half of this one.
            written.inspect_err(|_| drop(file.set_len(length)))
        };
        append().at(&self.log_path())
    }

    fn log_path(&self) -> PathBuf {
        self.folder.join("log.jsonl")
    }
}
