//! What is known of a run short of its end, and the changes that follow from that.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use tokio_util::sync::CancellationToken;

use super::super::Result;
use super::super::name::Name;
use super::head::Watched;
use super::node::{Change, Node, is_same};
use super::objects::Objects;
use super::place::Place;
use super::record::{Commands, End, LogLine, Record};
use super::snapshot::{Snapshot, Stored};
use super::walk::Walk;
use super::{look, scan};

#[derive(Default)]
pub struct Progress {
    /// The tree before the first command. `None` until then, or if it is too large.
    pub tree: Option<Snapshot>,
    pub skipped: Vec<Name>,
    pub repository: Option<Watched>,
    pub written: BTreeMap<Name, Written>,
    /// How many commands and agents have been started.
    pub commands: usize,
    /// The devices and inodes of xmd's own files.
    pub own: Vec<(u64, u64)>,
}

/// A path that components have written to.
pub struct Written {
    /// From what the run found there to what the last write left.
    pub change: Change,
    /// How many commands had been started when the last write ended. `None` until it has.
    pub commands_before: Option<usize>,
}

impl Written {
    pub fn new(before: Option<Node>) -> Self {
        Self { change: Change { edit: true, ..Change::new(before, None) }, commands_before: None }
    }

    /// Notes what is there now. If that is not what the last write left, a command or someone else has been at it.
    pub fn compare(&mut self, found: Option<&Node>, commands: usize) {
        match self.commands_before {
            Some(_) if is_same(self.change.after.as_ref(), found) => {}
            Some(before) if before == commands => self.change.shared = true,
            Some(_) => self.change.edit = false,
            None => self.change.edit &= commands == 0,
        }
    }
}

impl Progress {
    /// What a run that was killed had come to.
    pub fn read(place: &Place, record: &Record, objects: &Objects) -> Result<Self> {
        let tree = Stored::read(&record.tree_path(), objects)?.map(|(_, snapshot)| snapshot);
        let mut progress = Self { tree, ..Self::default() };
        for line in record.log()? {
            match line {
                LogLine::Write(name, before) => drop(progress.written.insert(name, Written::new(before))),
                LogLine::Head(head) => progress.repository = Some(Watched::from_log(head)),
                LogLine::Command => progress.commands = 1,
            }
        }
        // The kill may have fallen between the write of a new text and its rename.
        let parents: BTreeSet<_> =
            progress.written.keys().filter_map(|name| name.path().parent()).map(Name::new).collect();
        for parent in parents {
            let names = fs::read_dir(place.root.join(parent.path())).into_iter().flatten().flatten();
            let names = names.filter_map(|entry| entry.file_name().into_string().ok());
            for draft in names.filter(|name| name.starts_with(".xmd-") && name.ends_with(".tmp")) {
                progress.written.entry(parent.join(draft)).or_insert_with(|| Written::new(None));
            }
        }
        Ok(progress)
    }

    /// The changes from the start until now, and the tree as it is now if that had to be scanned.
    pub fn end(&mut self, place: &Place, objects: &mut Objects) -> Result<(End, Option<Snapshot>)> {
        let (mut end, mut tree) = (End::default(), None);
        if self.commands > 0 {
            end.commands = Commands::NotCovered;
            if let Some(first) = &self.tree {
                let never = CancellationToken::new();
                let walk =
                    Walk { root: &place.root, known: first, is_end_of_run: true, own: &self.own, cancel: &never };
                let last = scan::last(&walk)?;
                end.changes = first.changes_to(&last.snapshot);
                end.commands = Commands::Covered;
                end.skipped = [last.skipped, self.skipped.clone()].concat();
                tree = Some(last.snapshot);
            }
            if let Some(repository) = &self.repository {
                (end.head, end.refs) = repository.end(&place.root, objects)?;
            }
        }
        for (name, written) in &mut self.written {
            // With no command since the last write, whatever has happened to the file is not this run's work.
            if written.commands_before != Some(self.commands) {
                let found = look::hashed(&place.root, name)?;
                if found != Some(Node::Skipped) {
                    written.compare(found.as_ref(), self.commands);
                    written.change.after = found;
                }
            }
            end.changes.insert(name.clone(), written.change.clone());
        }
        end.changes.retain(|_, change| !change.is_nothing());
        Ok((end, tree))
    }
}
