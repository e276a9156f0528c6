//! Works out what an undo must do to each path, from the files as they are now.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use tokio_util::sync::CancellationToken;

use super::super::Result;
use super::super::name::Name;
use super::Place;
use super::node::{Change, Changes, Node, is_directory, is_same};
use super::open::scanner;

#[derive(Debug, Default)]
pub(super) struct Steps {
    /// From what is there now to what was there before.
    pub changes: Changes,
    pub later_work: Vec<Name>,
    /// What stays as it is, and why.
    pub left: Vec<(Name, &'static str)>,
}

impl Steps {
    pub fn back_from(done: &Changes, moved_in: &HashSet<Name>, place: &Place, is_resumed: bool) -> Result<Self> {
        let (never, mut steps) = (CancellationToken::new(), Self::default());
        let scanner = scanner(place, &never);
        let is_too_large = |node: &Option<Node>| matches!(node, Some(Node::File { content: None, .. }));
        let lost_a_large_file = done.values().any(|change| is_too_large(&change.before) && change.after.is_none());
        for (name, Change { before, after, shared }) in done {
            let why_left = match (before, after) {
                (Some(Node::Skipped), _) => Some("removed, and not in the checkpoint"),
                (None, Some(Node::Skipped)) => Some("new, but ignored by git or not a regular file"),
                _ if moved_in.contains(name) => Some("moved here from where the checkpoint does not look"),
                _ if is_too_large(before) => Some("too large for the checkpoint, or not readable"),
                (None, _) if lost_a_large_file && is_too_large(after) => {
                    Some("new, but may hold a large file that is gone")
                }
                _ => None,
            };
            if let Some(why) = why_left {
                steps.left.push((name.clone(), why));
                continue;
            }
            let found = scanner.one(name)?;
            if is_same(found.as_ref(), before.as_ref()) {
                continue;
            } else if found.as_ref().is_some_and(|found| !found.can_be_restored()) {
                steps.left.push((name.clone(), "not a file that can be read"));
                continue;
            }
            // A directory is only ever removed when empty, so its mode is all that could be lost.
            let is_as_left = is_same(found.as_ref(), after.as_ref())
                || is_directory(found.as_ref()) && (is_resumed || is_directory(after.as_ref()))
                || is_resumed && found.is_none();
            if *shared || !is_as_left {
                steps.later_work.push(name.clone());
            }
            steps.changes.insert(name.clone(), Change::new(found, before.clone()));
        }
        steps.add_missing_parents(place)?;
        steps.spare_directories_in_use(place);
        Ok(steps)
    }

    /// Later work may have removed a file's directory, or put a link in its place that must not be written through.
    /// It may also have put the file into a directory that a joined run made, which then stays.
    fn add_missing_parents(&mut self, place: &Place) -> Result<()> {
        let restored = self.changes.iter().filter(|(_, change)| change.after.is_some());
        let parents: BTreeSet<Name> = restored.flat_map(|(name, _)| name.parents().map(Name::new)).collect();
        for parent in parents {
            let found = scanner(place, &CancellationToken::new()).one(&parent)?;
            let will_be = self.changes.get(&parent).map_or(found.as_ref(), |change| change.after.as_ref());
            if is_directory(will_be) {
                continue;
            } else if is_directory(found.as_ref()) {
                self.spare_directory(parent);
            } else {
                self.later_work.extend(found.is_some().then(|| parent.clone()));
                self.changes.insert(parent, Change::new(found, Some(Node::Directory { mode: 0o755 })));
            }
        }
        Ok(())
    }

    fn spare_directories_in_use(&mut self, place: &Place) {
        let goes = |change: &Change| is_directory(change.before.as_ref()) && !is_directory(change.after.as_ref());
        let going: Vec<Name> = self.changes.iter().filter(|(_, it)| goes(it)).map(|(name, _)| name.clone()).collect();
        for name in going.into_iter().rev() {
            let is_emptied = fs::read_dir(place.root.join(name.path())).is_ok_and(|mut entries| {
                entries.all(|entry| entry.is_ok_and(|entry| self.changes.contains_key(&name.join(entry.file_name()))))
            });
            if !is_emptied {
                self.spare_directory(name);
            }
        }
    }

    fn spare_directory(&mut self, name: Name) {
        self.changes.remove(&name);
        self.left.push((name, "a directory that holds other files"));
    }
}
