//! Lets the reads that wait together for one workspace share one reading of its rules for hidden files.
//!
//! The rules are in a dozen files, and cost more to read than a small file does. A read only shares a reading that begins
//! after it was asked for, so it sees every change that it would have seen by itself.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::error::DiskError;
use super::hidden::{Hidden, TopRules};
use super::{Root, Workspace};

/// With more workspaces than this at once, few reads would find another of their own.
const MAX_WORKSPACES: usize = 8;

/// The readings that have yet to begin.
#[derive(Debug, Default)]
pub(super) struct SharedRules(Mutex<Vec<Weak<Reading>>>);

#[derive(Debug)]
struct Reading {
    /// Of the first read that asked.
    workspace: Arc<Workspace>,
    has_begun: AtomicBool,
    /// `None` if they cannot be read. Each read then finds out why.
    rules: OnceLock<Option<TopRules>>,
}

/// A workspace that a read is waiting to open.
pub(super) struct Asked {
    workspace: Arc<Workspace>,
    /// Only generated text has rules.
    reading: Option<Arc<Reading>>,
}

impl SharedRules {
    pub fn ask(&self, workspace: &Arc<Workspace>, generated: bool) -> Asked {
        Asked { workspace: workspace.clone(), reading: generated.then(|| self.next_reading(workspace)) }
    }

    fn next_reading(&self, workspace: &Arc<Workspace>) -> Arc<Reading> {
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let not_begun = |reading: &Weak<Reading>| reading.upgrade().filter(|it| !it.has_begun.load(Ordering::SeqCst));
        if let Some(reading) = waiting.iter().filter_map(not_begun).find(|it| it.workspace.has_rules_of(workspace)) {
            return reading;
        }
        waiting.retain(|reading| not_begun(reading).is_some());
        let reading =
            Arc::new(Reading { workspace: workspace.clone(), has_begun: false.into(), rules: OnceLock::new() });
        if waiting.len() < MAX_WORKSPACES {
            waiting.push(Arc::downgrade(&reading));
        }
        reading
    }
}

impl Asked {
    /// This blocks.
    pub fn open(&self) -> Result<Root<'_>, DiskError> {
        let Some(reading) = &self.reading else { return self.workspace.open(false) };
        reading.has_begun.store(true, Ordering::SeqCst);
        let is_alone = Arc::strong_count(reading) == 1 && reading.rules.get().is_none();
        match if is_alone { &None } else { reading.rules.get_or_init(|| self.workspace.read_top_rules()) } {
            Some(rules) => self.workspace.open_with(Hidden::from(rules.clone())),
            None => self.workspace.open(true),
        }
    }
}

impl Workspace {
    fn has_rules_of(&self, other: &Self) -> bool {
        self.directory == other.directory && self.location() == other.location() && self.privacy == other.privacy
    }

    /// What this workspace remembers of its parents may be older than the other reads, so that is read again too.
    fn read_top_rules(&self) -> Option<TopRules> {
        let root = self.open_with(Hidden::load(&self.directory, &self.privacy).ok()?).ok()?;
        root.hidden.top_rules(root.visibility_in(Path::new("")).ok()??)
    }
}
