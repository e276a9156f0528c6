//! Finds the files that commands may have moved in from where the checkpoint does not look, and so may be the only copy.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::super::name::Name;
use super::node::{Change, Changes, Node};

/// A file system's clock may be coarse, or another machine's.
const CLOCK_ERROR: Duration = Duration::from_secs(2);

/// Such a file is known by being older than the run, which `began` at that many nanoseconds.
///
/// A move between file systems keeps only the time of the last write, as unpacking an archive does. Both count.
pub fn moved_in(done: &Changes, root: &Path, began: i64) -> HashSet<Name> {
    let began = UNIX_EPOCH + Duration::from_nanos(began.try_into().unwrap_or(0));
    let is_lost = |change: &Change| change.before.as_ref().is_some_and(|before| !before.can_be_restored());
    let margin = if done.values().any(is_lost) { Duration::ZERO } else { CLOCK_ERROR };
    let was_before = |time: std::io::Result<SystemTime>, margin| time.is_ok_and(|time| time < began - margin);

    let kept = done.values().filter_map(|change| match &change.before {
        Some(Node::File { stat, content: Some(content) }) => Some((stat.inode, *content)),
        _ => None,
    });
    let (inodes, contents): (HashSet<_>, HashSet<_>) = kept.unzip();
    let may_be_only_copy = |(name, change): &(&Name, &Change)| {
        let Some(Node::File { stat, content }) = &change.after else { return false };
        if change.edit || content.is_some_and(|content| contents.contains(&content)) {
            return false;
        }
        fs::symlink_metadata(root.join(name.path())).is_ok_and(|file| {
            let was_made_before = !inodes.contains(&stat.inode) && was_before(file.created(), CLOCK_ERROR);
            file.nlink() == 1 && (was_made_before || was_before(file.modified(), margin))
        })
    };
    done.iter().filter(may_be_only_copy).map(|(name, _)| name.clone()).collect()
}
