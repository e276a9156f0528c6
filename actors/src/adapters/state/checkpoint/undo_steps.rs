//! Works out what an undo must do to each path, from the files as they are now. It stores nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::super::name::Name;
use super::super::{At, Result, StateError};
use super::look;
use super::node::{Change, Changes, Node, is_directory, is_same};
use super::subject::Subject;

#[derive(Debug, Default)]
pub struct Steps {
    /// From what is there now to what was there before.
    pub changes: Changes,
    pub later_work: Vec<Name>,
    /// What would be replaced, and may be the only copy.
    pub only_copies: Vec<Name>,
    /// What stays as it is, and why.
    pub left: Vec<(Name, &'static str)>,
}

impl Steps {
    pub fn back_from(subject: &Subject, root: &Path, is_forced: bool) -> Result<Self> {
        let (done, is_resumed) = (&subject.done.changes, subject.unfinished.is_some());
        let mut steps = Self::default();
        let is_too_large = |node: &Option<Node>| matches!(node, Some(Node::File { content: None, .. }));
        let lost_a_large_file = done.values().any(|change| is_too_large(&change.before) && change.after.is_none());
        for (name, change @ Change { before, after, .. }) in done {
            let is_moved_in = subject.moved_in.contains(name);
            let why_left = match (before, after) {
                (Some(Node::Skipped), _) => Some("removed, and not in the checkpoint"),
                (None, Some(Node::Skipped)) => Some("new, but ignored by git or not a regular file"),
                _ if is_too_large(before) => Some("too large for the checkpoint, or not readable"),
                (None, _) if lost_a_large_file && is_too_large(after) => {
                    Some("new, but may hold a large file that is gone")
                }
                (None, _) if is_moved_in && !is_forced => {
                    Some("moved here or unpacked, so it may be the only copy. Only a forced undo removes it")
                }
                _ => None,
            };
            if let Some(why) = why_left {
                steps.left.push((name.clone(), why));
                continue;
            }
            let found = look_to_compare(root, name, change)?;
            if is_same(found.as_ref(), before.as_ref()) {
                continue;
            } else if !can_be_kept(root, name, found.as_ref())? {
                steps.left.push((name.clone(), "not a file that can be read"));
                continue;
            }
            // A directory is only ever removed when empty, so its mode is all that could be lost.
            let is_as_left = is_same(found.as_ref(), after.as_ref())
                || is_directory(found.as_ref()) && (is_resumed || is_directory(after.as_ref()))
                || is_resumed && found.is_none();
            if change.shared || !is_as_left || subject.touched_later.contains(name) {
                steps.later_work.push(name.clone());
            } else if is_moved_in {
                steps.only_copies.push(name.clone());
            }
            steps.changes.insert(name.clone(), Change::new(found, before.clone()));
        }
        steps.add_missing_parents(root)?;
        steps.clear_the_way(root)?;
        steps.spare_directories_in_use(root);
        Ok(steps)
    }

    /// Later work may have removed a file's directory, or put a link in its place that must not be written through.
    /// It may also have put the file into a directory that a joined run made, which then stays.
    fn add_missing_parents(&mut self, root: &Path) -> Result<()> {
        let restored = self.changes.iter().filter(|(_, change)| change.after.is_some());
        let parents: BTreeSet<Name> = restored.flat_map(|(name, _)| name.parents().map(Name::new)).collect();
        for parent in parents {
            let found = look::at(root, &parent)?;
            let will_be = self.changes.get(&parent).map_or(found.as_ref(), |change| change.after.as_ref());
            if is_directory(will_be) {
                continue;
            } else if is_directory(found.as_ref()) {
                self.spare_directory(parent);
            } else {
                self.later_work.extend(found.is_some().then(|| parent.clone()));
                self.changes.insert(parent, Change::new(found, Some(Node::Directory { mode: 0o755, owner: None })));
            }
        }
        Ok(())
    }

    /// A file can come back in the place of a directory only if all that is in it goes, which takes force.
    fn clear_the_way(&mut self, root: &Path) -> Result<()> {
        let is_in_the_way = |change: &Change| is_removal_of_directory(change) && change.after.is_some();
        let mut ahead = self.names_where(is_in_the_way);
        while let Some(directory) = ahead.pop() {
            let path = root.join(directory.path());
            for entry in fs::read_dir(&path).at(&path)? {
                let name = directory.join(entry.at(&path)?.file_name());
                let found = look::at(root, &name)?;
                ahead.extend(is_directory(found.as_ref()).then(|| name.clone()));
                if self.changes.contains_key(&name) {
                    continue;
                } else if !can_be_kept(root, &name, found.as_ref())? {
                    return Err(StateError::InTheWay(root.join(name.path())));
                }
                self.later_work.push(name.clone());
                self.changes.insert(name, Change::new(found, None));
            }
        }
        self.left.retain(|(name, _)| !self.changes.contains_key(name));
        Ok(())
    }

    fn spare_directories_in_use(&mut self, root: &Path) {
        for name in self.names_where(is_removal_of_directory).into_iter().rev() {
            let is_emptied = fs::read_dir(root.join(name.path())).is_ok_and(|mut entries| {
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

    fn names_where(&self, test: impl Fn(&Change) -> bool) -> Vec<Name> {
        self.changes.iter().filter(|(_, change)| test(change)).map(|(name, _)| name.clone()).collect()
    }
}

fn is_removal_of_directory(change: &Change) -> bool {
    is_directory(change.before.as_ref()) && !is_directory(change.after.as_ref())
}

/// A file is read only if its size does not already tell it from both ends of the change.
fn look_to_compare(root: &Path, name: &Name, change: &Change) -> Result<Option<Node>> {
    let found = look::at(root, name)?;
    let Some(Node::File { stat: now, .. }) = found else { return Ok(found) };
    let may_match = |node: &Node| matches!(node, Node::File { stat, content: Some(_) } if stat.size == now.size);
    if change.nodes().any(may_match) { look::hashed(root, name) } else { Ok(found) }
}

fn can_be_kept(root: &Path, name: &Name, found: Option<&Node>) -> Result<bool> {
    Ok(match found {
        Some(Node::File { content: None, .. }) => look::open(&root.join(name.path()))?.is_some(),
        found => found != Some(&Node::Skipped),
    })
}
