//! Replaces and removes files, all or nothing.

use std::ffi::OsStr;
use std::io::{self, Write};

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};
use rustix::fs::{Gid, Mode, Stat, Uid};
use rustix::io::Errno;

use super::error::DiskError;
use super::resolve::resolve;
use super::{Root, handles};

/// Writes beside the target and renames, so that readers and crashes see the old text or the new, never a part.
pub(super) fn write(root: &Root, path: &str, text: &str) -> Result<(), DiskError> {
    let mut resolved = resolve(root, path, handles::inspect)?;
    root.hidden.guard(&resolved.path)?;
    resolved.create_parents(root)?;
    let directory = resolved.directory(root);

    let draft = format!(".xmd-{:016x}.tmp", fastrand::u64(..));
    // New text for a private file must not be readable even for a moment.
    let mode = if resolved.found.is_some() { 0o600 } else { 0o666 };
    let file = directory.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(mode))?;
    let outcome =
        fill(file, text, resolved.found.as_ref()).and_then(|()| directory.rename(&draft, directory, &resolved.name));
    if outcome.is_err() {
        directory.remove_file(&draft).ok();
    }
    Ok(outcome?)
}

fn fill(mut file: File, text: &str, replaced: Option<&Stat>) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    if let Some(old) = replaced {
        // Only root may give a file away, and only a member may give it to a group. Each is kept where it can be.
        rustix::fs::fchown(&file, None, Some(Gid::from_raw(old.st_gid))).ok();
        rustix::fs::fchown(&file, Some(Uid::from_raw(old.st_uid)), None).ok();
        rustix::fs::fchmod(&file, Mode::from_raw_mode(old.st_mode))?;
    }
    // Some file systems report a full disk only now.
    Ok(rustix::fs::fsync(&file)?)
}

/// Like `rm`, removes a link and not the file behind it. The link must still lead somewhere that may be touched.
pub(super) fn delete(root: &Root, path: &str) -> Result<(), DiskError> {
    let remove = || {
        root.hidden.guard(&resolve(root, path, handles::inspect)?.path)?;
        let entry = resolve(root, path, |directory: &Dir, name: &OsStr| Ok(directory.symlink_metadata(name)?))?;
        root.hidden.guard(&entry.path)?;
        match entry.found {
            Some(_) => Ok(entry.directory(root).remove_file(&entry.name)?),
            None => Ok(()),
        }
    };
    remove().or_else(|error: DiskError| match error.errno() {
        Some(Errno::NOENT | Errno::NOTDIR) => Ok(()),
        _ => Err(error),
    })
}
