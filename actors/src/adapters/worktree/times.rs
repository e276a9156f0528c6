//! Lets git trust the times of a new worktree's files.
//!
//! Git cannot tell by its time whether a file has changed in the second in which the index was written. So each of its
//! commands reads all such files again, and in a new worktree that is most of them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use ignore::WalkBuilder;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

/// Dates what was written in this second to the end of the last, so none of it is older than a file that came before.
/// This blocks.
pub(super) fn backdate_newest(top: &Path) {
    let this_second = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs().cast_signed());
    let earlier = Timespec { tv_sec: this_second - 1, tv_nsec: 999_999_999 };
    let times = Timestamps { last_access: earlier, last_modification: earlier };
    for entry in WalkBuilder::new(top).standard_filters(false).build().flatten() {
        if entry.metadata().is_ok_and(|found| !found.is_dir() && found.mtime() >= this_second) {
            let _it_only_saves_time = utimensat(CWD, entry.path(), &times, AtFlags::SYMLINK_NOFOLLOW);
        }
    }
}
