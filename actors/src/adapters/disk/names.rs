//! The name under which a directory stores an entry, where that is not the name that was asked for.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use rustix::fs::{AtFlags, Dir, Mode, OFlags, statat};
use rustix::io::Errno;
use xmd_runtime::files::{name_as_text, name_bytes};

use super::error::DiskError;

const NO_FOLLOW: AtFlags = AtFlags::SYMLINK_NOFOLLOW;

/// The name that is not UTF-8 for which this one stands, unless an entry has this very name.
pub(super) fn with_own_bytes(directory: impl AsFd, name: &OsStr) -> Option<OsString> {
    let bytes = name_bytes(name.to_str()?)?;
    statat(directory, name, NO_FOLLOW).is_err().then(|| OsString::from_vec(bytes))
}

/// On a file system that folds case or Unicode normalisation, the entry that another spelling of its name would open.
pub(super) fn as_stored(directory: impl AsFd, name: &OsStr) -> Result<Option<OsString>, DiskError> {
    let identity = |name: &OsStr| statat(&directory, name, NO_FOLLOW).ok().map(|found| (found.st_dev, found.st_ino));
    // Listing is slow, and is not needed where a plain name has only one spelling.
    let may_fold = !name.is_ascii() || in_other_case(name).is_some_and(|other| identity(&other).is_some());
    let Some(wanted) = may_fold.then(|| identity(name)).flatten() else { return Ok(None) };
    if entries(&directory)?.any(|stored| stored == name) {
        return Ok(None);
    }
    // With no name to judge it by, it cannot be let through.
    entries(&directory)?.find(|stored| identity(stored) == Some(wanted)).map(Some).ok_or(DiskError::Hidden)
}

/// Whether a directory takes names that differ in case for one. `None` if it has no name to try that with.
pub(super) fn folds_case(directory: impl AsFd) -> Option<bool> {
    let other = entries(&directory).ok()?.find_map(|name| in_other_case(&name))?;
    let opens = statat(&directory, &other, NO_FOLLOW).is_ok();
    Some(opens && entries(&directory).ok()?.all(|stored| stored != other))
}

/// Spells paths as the disk stores them, or as it will once the missing ones are created in the order of asking.
#[derive(Default)]
pub(super) struct StoredPaths {
    /// By the path of each directory that was passed.
    folds_case: HashMap<String, bool>,
    /// The first spelling of each missing name, by its directory and its lower case.
    planned: HashMap<(String, String), String>,
}

impl StoredPaths {
    /// `path` leads from `root`, and has no link on the way to its last name.
    pub fn of(&mut self, root: impl AsFd, path: &Path) -> Result<String, DiskError> {
        let (mut directory, mut stored) = (Some(root.as_fd().try_clone_to_owned()?), String::new());
        // A directory that cannot be tried is taken to be like its parent.
        let mut folds = cfg!(target_os = "macos");
        for name in path {
            if let Some(here) = &directory {
                folds = *self.folds_case.entry(stored.clone()).or_insert_with(|| folds_case(here).unwrap_or(folds));
            }
            let on_disk = directory.as_ref().and_then(|here| with_own_bytes(here, name)).unwrap_or(name.to_owned());
            let holder = directory.as_ref().filter(|here| folds && statat(here, &on_disk, NO_FOLLOW).is_ok());
            let spelling = match holder {
                Some(here) => text_of(as_stored(here, &on_disk)?.as_ref().unwrap_or(&on_disk)),
                None if folds => {
                    let key = (stored.clone(), text_of(name).to_lowercase());
                    self.planned.entry(key).or_insert_with(|| text_of(name)).clone()
                }
                None => text_of(name),
            };
            stored = if stored.is_empty() { spelling } else { format!("{stored}/{spelling}") };
            directory = directory.and_then(|here| open_directory(here, &on_disk).ok());
        }
        Ok(stored)
    }
}

fn text_of(name: &OsStr) -> String {
    name_as_text(name.as_bytes()).into_owned()
}

/// The name with the case of its ASCII letters swapped, if it has any.
fn in_other_case(name: &OsStr) -> Option<OsString> {
    let swapped = name.as_bytes().iter().map(|byte| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { *byte });
    Some(OsString::from_vec(swapped.collect())).filter(|other| other != name)
}

fn open_directory(parent: impl AsFd, name: &OsStr) -> Result<OwnedFd, Errno> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(parent, name, flags, Mode::empty())
}

fn entries(directory: impl AsFd) -> Result<impl Iterator<Item = OsString>, Errno> {
    let listing = open_directory(directory, ".".as_ref())?;
    Ok(Dir::new(listing)?.map_while(Result::ok).map(|entry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned()))
}
