//! A working directory, and the project whose store has its runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::super::name::Name;
use super::super::{At, Result, State, canonical};
use super::objects::Objects;
use super::record::Record;
use super::store::{Running, Store};
use crate::adapters::git;

#[derive(Debug, Clone)]
pub struct Place {
    pub state: State,
    pub store: Store,
    /// The top of the working tree, or outside git the working directory itself.
    pub root: PathBuf,
    /// From the root.
    pub directory: Name,
}

impl Place {
    /// Where a run in this canonical directory is recorded.
    pub fn for_run(state: &State, directory: &Path) -> Self {
        Self::new(state, git::top(directory).unwrap_or(directory), directory)
    }

    /// Where the last run is, as seen from `directory`. It may itself have made or removed the repository around it.
    pub fn of_last_run(state: &State, directory: &Path) -> Result<Option<Self>> {
        let directory = canonical(directory)?;
        if !state.exists()? {
            return Ok(None);
        }
        let own = Self::for_run(state, &directory);
        let mut newest: Option<(i64, Self)> = None;
        for place in directory.ancestors().map(|root| Self::new(state, root, &directory)) {
            let is_own = place.root == own.root;
            let records = place.store.records()?;
            let mut starts = records.iter().filter_map(|record| record.start().ok().flatten());
            let time = starts.find(|start| is_own || start.directory == place.directory).map(|start| start.time);
            // Damaged records must be listed too.
            let time = time.or((is_own && !records.is_empty()).then_some(i64::MIN));
            if time > newest.as_ref().map(|(time, _)| *time) {
                newest = time.map(|time| (time, place));
            }
        }
        Ok(newest.map(|(_, place)| place))
    }

    fn new(state: &State, root: &Path, directory: &Path) -> Self {
        let directory = Name::new(directory.strip_prefix(root).unwrap_or(Path::new("")));
        Self { state: state.clone(), store: Store::of(state, root), root: root.to_owned(), directory }
    }

    pub fn objects(&self) -> Result<Objects> {
        self.store.objects(&self.state, &self.root)
    }

    pub fn shown(&self, name: &Name) -> String {
        name.shown_from(&self.directory)
    }

    /// Marks the record as running. It and all that runs in this project, or in one around it, then overlap.
    ///
    /// Each marks itself before it looks for others, so of two that begin at once, at least one sees the other.
    pub fn begin(&self, record: &Record) -> Result<Running> {
        let running = self.store.mark_running(record)?;
        for store in self.root.ancestors().map(|root| Store::of(&self.state, root)) {
            let others = store.marked_running()?.into_iter().filter(|other| other.folder != record.folder);
            for other in others.filter(|other| store.is_running(other)) {
                for path in [other.overlap_path(), record.overlap_path()] {
                    File::create(&path).at(&path)?;
                }
            }
        }
        Ok(running)
    }
}
