//! The name under which a directory stores an entry, where that is not the name that was asked for.

use std::ffi::{OsStr, OsString};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use rustix::fs::{AtFlags, Dir, Mode, OFlags, statat};
use rustix::io::Errno;
use xmd_runtime::files::name_bytes;

use super::error::DiskError;

/// The name that is not UTF-8 for which this one stands, unless an entry has this very name.
pub(super) fn with_own_bytes(directory: impl AsFd, name: &OsStr) -> Option<OsString> {
    let bytes = name_bytes(name.to_str()?)?;
    statat(directory, name, AtFlags::SYMLINK_NOFOLLOW).is_err().then(|| OsString::from_vec(bytes))
}

/// On a file system that folds case or Unicode normalisation, the entry that another spelling of its name would open.
pub(super) fn as_stored(directory: impl AsFd, name: &OsStr) -> Result<Option<OsString>, DiskError> {
    let identity = |name: &OsStr| {
        statat(&directory, name, AtFlags::SYMLINK_NOFOLLOW).ok().map(|found| (found.st_dev, found.st_ino))
    };
    let other_case = name.as_bytes().iter().map(|byte| if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { *byte });
    // Listing is slow, and is not needed where a plain name has only one spelling.
    let may_fold = !name.is_ascii() || identity(OsStr::from_bytes(&other_case.collect::<Vec<_>>())).is_some();
    let Some(wanted) = may_fold.then(|| identity(name)).flatten() else { return Ok(None) };
    if entries(&directory)?.any(|stored| stored == name) {
        return Ok(None);
    }
    // With no name to judge it by, it cannot be let through.
    entries(&directory)?.find(|stored| identity(stored) == Some(wanted)).map(Some).ok_or(DiskError::Hidden)
}

fn entries(directory: impl AsFd) -> Result<impl Iterator<Item = OsString>, Errno> {
    let listing =
        rustix::fs::openat(directory, ".", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    Ok(Dir::new(listing)?.map_while(Result::ok).map(|entry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned()))
}
