//! Finds the files that a run moved to a new name from where the checkpoint does not look. An undo would remove the only copy.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::super::name::Name;
use super::node::{Changes, Node};

/// A file system's clock may be coarse, or another machine's.
const CLOCK_ERROR: Duration = Duration::from_secs(2);

/// `began` is the start of the run, in nanoseconds.
pub(super) fn moved_in(done: &Changes, root: &Path, began: i64) -> HashSet<Name> {
    let began = UNIX_EPOCH + Duration::from_nanos(began.try_into().unwrap_or(0));
    let lost_an_ignored_path = done.values().any(|change| change.before == Some(Node::Skipped));
    // An archive's files are new with an old time, so that counts only if something is missing.
    let is_older = |file: &Metadata| {
        let was_before = |time: std::io::Result<SystemTime>, margin| time.is_ok_and(|time| time < began - margin);
        was_before(file.created(), CLOCK_ERROR) || lost_an_ignored_path && was_before(file.modified(), Duration::ZERO)
    };
    let (inodes, contents): (HashSet<_>, HashSet<_>) = done.values().filter_map(|change| kept(&change.before)).unzip();
    let unknown = done.iter().filter(|(_, change)| {
        let is_unknown = |(inode, content)| !inodes.contains(&inode) && !contents.contains(&content);
        change.before.is_none() && kept(&change.after).is_some_and(is_unknown)
    });
    let is_only_copy = |name: &&Name| {
        fs::symlink_metadata(root.join(name.path())).is_ok_and(|file| file.nlink() == 1 && is_older(&file))
    };
    unknown.map(|(name, _)| name).filter(is_only_copy).cloned().collect()
}

/// The inode and the content of a file that the checkpoint has.
fn kept(node: &Option<Node>) -> Option<(u64, &str)> {
    match node {
        Some(Node::File { stat, content: Some(content) }) => Some((stat.inode, content)),
        _ => None,
    }
}
