//! The records of one project: a working tree, or a directory outside git.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::super::durable::{self, Lock};
use super::super::{At, Result, State, StateError, entries, key};
use super::objects::Objects;
use super::record::Record;
use crate::adapters::git::Repository;

/// Long enough for an undo to end, unless it waits for a person.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);

#[derive(Debug, Clone)]
pub struct Store {
    pub folder: PathBuf,
}

/// Shows other processes that a run or an undo is going on, for as long as it exists.
#[derive(Debug)]
pub struct Running {
    _lock: Lock,
}

impl Store {
    pub fn of(state: &State, root: &Path) -> Self {
        Self::named(state, &key(root))
    }

    fn named(state: &State, key: &str) -> Self {
        Self { folder: state.path.join("checkpoints").join(key) }
    }

    pub fn all(state: &State) -> Result<Vec<Self>> {
        Ok(entries(&state.path.join("checkpoints"))?.into_iter().map(|folder| Self { folder }).collect())
    }

    /// Excludes other undos, and pruning. Runs do not take it.
    pub fn lock(&self, root: &Path) -> Result<Lock> {
        let began = Instant::now();
        loop {
            match self.try_lock()? {
                Some(lock) => return Ok(lock),
                None if began.elapsed() > PATIENCE => return Err(StateError::Busy(root.to_owned())),
                None => std::thread::sleep(POLL),
            }
        }
    }

    pub fn try_lock(&self) -> Result<Option<Lock>> {
        Lock::try_take(&self.folder.join("lock"))
    }

    /// The last scan.
    pub fn scan_path(&self) -> PathBuf {
        self.folder.join("scan.json")
    }

    pub fn objects_path(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// The folder of its packs, once that has been chosen.
    pub fn packs_path(&self, state: &State) -> Option<PathBuf> {
        let name: String = durable::read_json(&self.folder.join("packs.json")).ok()??;
        name.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| Self::named(state, &name).objects_path())
    }

    /// All worktrees use the packs of the main one. That choice is stored, because a run may make or remove the repository.
    pub fn objects(&self, state: &State, root: &Path) -> Result<Objects> {
        let packs = match self.packs_path(state) {
            Some(packs) => packs,
            None => {
                let repository = Repository::at(root).and_then(|it| it.common_directory.canonicalize().ok());
                let main =
                    repository.as_deref().map(|git| git.parent().filter(|_| git.ends_with(".git")).unwrap_or(git));
                let name = key(main.unwrap_or(root));
                durable::create_directory(&self.folder)?;
                durable::write_json(&self.folder.join("packs.json"), &name)?;
                Self::named(state, &name).objects_path()
            }
        };
        Objects::open(packs, self.objects_path())
    }

    pub fn record(&self, number: u64) -> Record {
        Record { number, folder: self.folder.join("runs").join(number.to_string()) }
    }

    /// Newest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        self.records_named_in("runs")
    }

    /// Creating the folder claims its number, so that two runs at once get one each.
    pub fn new_record(&self) -> Result<Record> {
        durable::create_directory(&self.folder.join("runs"))?;
        let mut number = self.records()?.first().map_or(0, |last| last.number);
        loop {
            number = number.checked_add(1).ok_or_else(|| StateError::Damaged(self.record(number).folder))?;
            let record = self.record(number);
            match DirBuilder::new().mode(0o700).create(&record.folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.at(&record.folder).map(|()| record),
            }
        }
    }

    pub fn mark_running(&self, record: &Record) -> Result<Running> {
        durable::create_directory(&self.folder.join("running"))?;
        Ok(Running { _lock: Lock::create(&self.running_path(record))? })
    }

    pub fn is_running(&self, record: &Record) -> bool {
        Lock::is_held(&self.running_path(record))
    }

    /// The records that are going on, and those that have stopped since anyone last looked.
    pub fn marked_running(&self) -> Result<Vec<Record>> {
        self.records_named_in("running")
    }

    pub fn unmark_running(&self, record: &Record) {
        let _it_is_only_looked_at_again = fs::remove_file(self.running_path(record));
    }

    fn running_path(&self, record: &Record) -> PathBuf {
        self.folder.join("running").join(record.number.to_string())
    }

    fn records_named_in(&self, folder: &str) -> Result<Vec<Record>> {
        let number = |path: PathBuf| path.file_name()?.to_str()?.parse().ok();
        let mut numbers: Vec<u64> = entries(&self.folder.join(folder))?.into_iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers.into_iter().rev().map(|number| self.record(number)).collect())
    }
}
