//! The checkpoints of one working tree, or of one directory outside git.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::super::durable::{self, Lock};
use super::super::name::Name;
use super::super::{At, Result, State, StateError, entries, key};
use super::node::{Change, Node};
use super::objects::Objects;
use super::record::{LogLine, Record, Start, Work};
use super::snapshot::Stored;

/// Long enough for a short run to end. Waiting for good would hang an xmd that a run itself has started.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
    pub objects: Objects,
}

impl Store {
    pub fn of(state: &State, root: &Path) -> Self {
        Self::in_folder(state.path.join("checkpoints").join(key(root)))
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        Self { objects: Objects::in_folder(folder.join("objects")), folder }
    }

    /// It is held for the whole of a run, since the changes of two runs at once could not be told apart.
    pub fn lock(&self, root: &Path, cancel: &CancellationToken) -> Result<Lock> {
        durable::create_directory(&self.folder)?;
        let began = Instant::now();
        loop {
            match self.try_lock()? {
                Some(lock) => return Ok(lock),
                None if cancel.is_cancelled() => return Err(StateError::Cancelled),
                None if began.elapsed() > PATIENCE => return Err(StateError::Busy(root.to_owned())),
                None => std::thread::sleep(POLL),
            }
        }
    }

    pub fn try_lock(&self) -> Result<Option<Lock>> {
        Lock::try_take(&self.folder.join("lock"))
    }

    /// The last scan.
    pub fn latest_path(&self) -> PathBuf {
        self.folder.join("latest.json")
    }

    /// Exists if a run with no checkpoint went on beside the one that holds the lock.
    pub fn overlap_path(&self) -> PathBuf {
        self.folder.join("overlap")
    }

    pub fn record(&self, number: u64) -> Record {
        Record { number, folder: self.folder.join("runs").join(number.to_string()) }
    }

    /// Newest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        let number = |folder: PathBuf| folder.file_name()?.to_str()?.parse().ok();
        let mut numbers: Vec<u64> = entries(&self.folder.join("runs"))?.into_iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers.into_iter().rev().map(|number| self.record(number)).collect())
    }

    /// The runs and undos in that working directory, newest first.
    pub fn records_in<'a>(
        &self,
        directory: &'a Name,
    ) -> Result<impl Iterator<Item = Result<(Record, Start)>> + use<'a>> {
        let started =
            |record: Record| Ok(record.start()?.filter(|it| it.directory == *directory).map(|it| (record, it)));
        Ok(self.records()?.into_iter().map(started).filter_map(Result::transpose))
    }

    pub fn new_record(&self) -> Result<Record> {
        let record = self.record(self.records()?.first().map_or(1, |last| last.number.saturating_add(1)));
        durable::create_directory(&record.folder)?;
        Ok(record)
    }

    /// Removes the objects that nothing names any more. The lock must be held.
    pub fn sweep(&self) -> Result<()> {
        let mut named = HashSet::new();
        let mut name = |node: &Node| named.extend(node.content().map(str::to_owned));
        let (mut trees, mut listings) = (vec![self.latest_path()], Vec::new());
        for record in self.records()? {
            let intended = record.start()?.and_then(|start| match start.work {
                Work::Undo { changes } => Some(changes),
                Work::Run { .. } => None,
            });
            for changes in intended.into_iter().chain(record.end()?.map(|end| end.changes)) {
                changes.values().flat_map(Change::nodes).for_each(&mut name);
            }
            for line in record.log()? {
                if let LogLine::Write(_, Some(node)) = line {
                    name(&node);
                }
            }
            trees.push(record.tree_path());
        }
        for path in trees {
            if let Some((stored, snapshot)) = Stored::read(&path, &self.objects)? {
                snapshot.tree.values().for_each(&mut name);
                listings.extend(stored.listing);
            }
        }
        named.extend(listings);
        let is_named =
            |path: &PathBuf| path.file_name().and_then(|id| id.to_str()).is_some_and(|id| named.contains(id));
        let mut unnamed = entries(&self.objects.folder)?.into_iter().filter(|path| !is_named(path));
        unnamed.try_for_each(|path| fs::remove_file(&path).at(&path))
    }
}
