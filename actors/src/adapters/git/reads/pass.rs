//! Goes once through the commits and files that git prints, and gives the collector those that may be seen.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

use xmd_runtime::base::Refusal;
use xmd_runtime::files::{FileDiff, GitCollector, GitQuery};

use super::output::Item;
use super::{CurrentFiles, refusals};

pub(super) struct Pass<'a> {
    pub collector: GitCollector,
    /// The paths whose text an agent was given, and that no longer exist.
    pub gone: BTreeSet<String>,
    pub commits_seen: usize,
    /// The id of the last commit that had such a path.
    pub oldest: Option<String>,
    files: &'a dyn CurrentFiles,
    /// Of files that are hidden now.
    earlier_names: &'a HashSet<String>,
    shallow_ends: Vec<String>,
    commit: Option<Current>,
}

struct Current {
    id: String,
    has_files: bool,
    /// How many commits the collector had before it.
    newer: usize,
}

impl<'a> Pass<'a> {
    pub fn new(
        collector: GitCollector,
        files: &'a dyn CurrentFiles,
        earlier_names: &'a HashSet<String>,
        shallow_ends: Vec<String>,
    ) -> Self {
        Self {
            collector,
            gone: BTreeSet::new(),
            commits_seen: 0,
            oldest: None,
            files,
            earlier_names,
            shallow_ends,
            commit: None,
        }
    }

    pub fn take(&mut self, item: Item) -> Result<ControlFlow<()>, Refusal> {
        match item {
            Item::File(file) => self.take_file(&file)?,
            Item::Commit(commit) => {
                self.end_commit()?;
                if self.collector.is_full() {
                    return Ok(ControlFlow::Break(()));
                }
                self.commits_seen += 1;
                self.commit =
                    Some(Current { id: commit.id.clone(), has_files: false, newer: self.collector.commits() });
                self.collector.begin_commit(commit);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn take_untracked(&mut self, path: &str) -> Result<(), Refusal> {
        let file = Some(path).filter(|path| !self.files.is_hidden(path)).and_then(|path| self.files.as_added(path));
        file.map_or(Ok(()), |file| self.collector.push(&file))
    }

    /// A merge or an empty commit is kept, while one that changed only hidden files is not.
    pub fn end_commit(&mut self) -> Result<(), Refusal> {
        if self.commit.take().is_some_and(|commit| !commit.has_files) { self.collector.keep_commit() } else { Ok(()) }
    }

    fn take_file(&mut self, file: &FileDiff) -> Result<(), Refusal> {
        self.commit.iter_mut().for_each(|commit| commit.has_files = true);
        let [old, new] = file.paths();
        let paths = if old == new { &[old][..] } else { &[old, new] };
        if paths.iter().any(|path| self.earlier_names.contains(*path) || self.files.is_hidden(path)) {
            return Ok(());
        }
        if self.collector.is_generated() && self.collector.needs_text() {
            for path in paths.iter().filter(|path| !self.files.exists(path)) {
                self.gone.insert((*path).to_owned());
                self.oldest = self.commit.as_ref().map(|commit| commit.id.clone());
            }
        }
        let pushed = self.collector.push(file);
        let Some(end) = self.commit.as_ref().filter(|commit| self.shallow_ends.contains(&commit.id)) else {
            return pushed;
        };
        let is_kept = !matches!(self.collector.query(), GitQuery::Log { .. }) || self.collector.commits() > end.newer;
        if is_kept { Err(refusals::at_end_of_shallow_clone(end.newer)) } else { pushed }
    }
}
