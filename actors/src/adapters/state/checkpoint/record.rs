//! The record of one run or undo: a numbered folder, whose files are each written whole.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::super::name::Name;
use super::super::{At, FailedRun, Result, StateError, durable};
use super::head::{HeadMove, RefChanges};
use super::id::Id;
use super::node::{Changes, Node, as_pairs};
use crate::adapters::git::Head;
use crate::sys::sync_data;

/// Enough for the records of a run's end and of its undo, and for a few files.
const RESERVED_BYTES: u64 = 256 << 10;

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
    Run(RunStart),
    Undo(UndoStart),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunStart {
    /// The failed run that this one fixes, and is undone together with.
    pub continues: Option<u64>,
    /// The first line of its Prompt, or else the document's name.
    #[serde(default)]
    pub task: Option<String>,
    /// Set if the run is only noted, and nothing is kept for it.
    #[serde(default)]
    pub no_checkpoint: bool,
}

/// An undo, or a redo.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct UndoStart {
    /// What it sets out to do.
    #[serde(with = "as_pairs")]
    pub changes: Changes,
    /// The runs that it undoes or redoes. With none, it takes back the record before it in its directory.
    #[serde(default)]
    pub runs: Vec<u64>,
    /// The undo that it takes back, if it is a redo.
    #[serde(default)]
    pub redoes: Option<u64>,
    #[serde(default)]
    pub head: Option<Box<HeadMove>>,
}

impl UndoStart {
    /// The error that says how to finish it.
    pub fn unfinished(&self, cause: Option<StateError>) -> StateError {
        let cause = cause.map(Box::new);
        if self.redoes.is_some() { StateError::RedoUnfinished(cause) } else { StateError::UndoUnfinished(cause) }
    }
}

/// What a run is about to do.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLine {
    /// A component will write here, where there is this now.
    Write(Name, Option<Node>),
    /// `HEAD` is here, ahead of the first command.
    Head(Head),
    /// A command or an agent will start.
    Command,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct End {
    #[serde(with = "as_pairs")]
    pub changes: Changes,
    pub commands: Commands,
    #[serde(default)]
    pub failed: bool,
    #[serde(default)]
    pub head: Option<Box<HeadMove>>,
    #[serde(default)]
    pub refs: RefChanges,
    /// The directories in which commands were not followed.
    #[serde(default)]
    pub skipped: Vec<Name>,
}

impl End {
    /// The objects that taking it back needs.
    pub fn objects(&self) -> impl Iterator<Item = Id> {
        let files = self.changes.values().filter_map(|change| change.before.as_ref()?.content());
        files.chain(self.head.iter().filter_map(|head| head.before.index))
    }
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

    pub fn write_end(&self, end: &End) -> Result<()> {
        durable::write_json(&self.folder.join("end.json"), end)?;
        self.remove_working_files();
        Ok(())
    }

    /// Its start, if it is known to be an undo or a redo.
    pub fn as_undo(&self) -> Option<UndoStart> {
        if let Ok(Some(Start { work: Work::Undo(start), .. })) = self.start() { Some(start) } else { None }
    }

    pub fn has_end(&self) -> bool {
        self.folder.join("end.json").exists()
    }

    /// They served only to work out the end. What cannot be removed now is pruned later.
    pub fn remove_working_files(&self) {
        self.remove_packs();
        let _ = [self.tree_path(), self.log_path(), self.overlap_path()].map(fs::remove_file);
    }

    pub fn remove_packs(&self) {
        let _it_may_have_none = fs::remove_dir_all(self.packs_path());
    }

    /// Where a run has the copies that may turn out to be needless, those of hidden files among them.
    pub fn packs_path(&self) -> PathBuf {
        self.folder.join("packs")
    }

    /// Exists if another run or an undo went on at the same time.
    pub fn overlap_path(&self) -> PathBuf {
        self.folder.join("overlap")
    }

    /// Sets room aside where the file system can, so that a command which fills the disk can still be undone.
    pub fn reserve_room(&self) {
        if let Ok(file) = File::create(self.folder.join("reserve")) {
            let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, RESERVED_BYTES);
        }
    }

    pub fn release_room(&self) {
        let _it_may_have_none = fs::remove_file(self.folder.join("reserve"));
    }

    pub fn failure(&self) -> Result<Option<FailedRun>> {
        durable::read_json(&self.folder.join("failure.json"))
    }

    pub fn has_failure(&self) -> bool {
        self.folder.join("failure.json").exists()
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
            let written = file.write_all(&durable::json_line(line)?).and_then(|()| sync_data(&file));
            // The run may go on, and the next line must not follow half of this one.
            written.inspect_err(|_| drop(file.set_len(length)))
        };
        append().at(&self.log_path())
    }

    fn log_path(&self) -> PathBuf {
        self.folder.join("log.jsonl")
    }
}
