//! Replaces, moves and removes files, all or nothing.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};
use rustix::fs::{Gid, Mode, Stat, Uid};
use rustix::io::Errno;
use xmd_runtime::files::{FileChange, FileKind};

use super::error::DiskError;
use super::resolve::resolve;
use super::{Root, handles};

pub(super) fn apply(root: &Root, path: &str, change: &FileChange) -> Result<(), DiskError> {
    match &change.after {
        None => delete(root, path),
        Some(_) if change.moved_from.is_some() => rename(root, path, &change.path),
        Some(after) => write(root, path, &after.content, after.kind == FileKind::Executable),
    }
}

/// A file that exists keeps its mode, but for gaining the execute bits if `executable` is set.
pub(super) fn write(root: &Root, path: &str, content: &[u8], executable: bool) -> Result<(), DiskError> {
    let mut resolved = resolve(root, path, handles::inspect)?;
    root.guard(&resolved.path)?;
    resolved.create_parents(root)?;
    let (directory, name) = (resolved.directory(root), &resolved.name);
    let Some(mut old) = resolved.found else {
        return replace(directory, name, content, if executable { 0o777 } else { 0o666 }, None);
    };
    if old.st_mode & 0o222 == 0 {
        return Err(DiskError::ReadOnly);
    }
    if executable && old.st_mode & 0o100 == 0 {
        old.st_mode |= 0o100 | (old.st_mode & 0o044) >> 2;
    }
    if old.st_nlink > 1 {
        return rewrite(directory, name, content, &old);
    }
    // New text for a private file must not be readable even for a moment.
    replace(directory, name, content, 0o600, Some(&old))
}

/// Writes beside the target and renames, so that readers and crashes see the old text or the new, never a part.
fn replace(directory: &Dir, name: &OsStr, content: &[u8], mode: u32, old: Option<&Stat>) -> Result<(), DiskError> {
    let draft = format!(".xmd-{:016x}.tmp", fastrand::u64(..));
    let file = directory.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(mode))?;
    let outcome = fill(file, content, old).and_then(|()| directory.rename(&draft, directory, name));
    if outcome.is_err() {
        directory.remove_file(&draft).ok();
    }
    Ok(outcome?)
}

fn fill(mut file: File, content: &[u8], replaced: Option<&Stat>) -> io::Result<()> {
    file.write_all(content)?;
    if let Some(old) = replaced {
        // Only root may give a file away, and only a member may give it to a group. Each is kept where it can be.
        rustix::fs::fchown(&file, None, Some(Gid::from_raw(old.st_gid))).ok();
        rustix::fs::fchown(&file, Some(Uid::from_raw(old.st_uid)), None).ok();
        rustix::fs::fchmod(&file, Mode::from_raw_mode(old.st_mode))?;
    }
    // Some file systems report a full disk only now.
    Ok(rustix::fs::fsync(&file)?)
}

/// Writes in place, since a rename would part the file from its other names.
fn rewrite(directory: &Dir, name: &OsStr, content: &[u8], old: &Stat) -> Result<(), DiskError> {
    let file = handles::open_to_write(directory, name)?.file;
    let old_length = old.st_size.cast_unsigned();
    // What is new goes first, so that a full disk is met while the old text is still whole.
    let (overlap, growth) = content.split_at(content.len().min(old_length as usize));
    if let Err(error) = file.write_all_at(growth, old_length).and_then(|()| file.sync_data()) {
        file.set_len(old_length)?;
        return Err(error.into());
    }
    file.write_all_at(overlap, 0)?;
    file.set_len(content.len() as u64)?;
    if rustix::fs::fstat(&file)?.st_mode != old.st_mode {
        rustix::fs::fchmod(&file, Mode::from_raw_mode(old.st_mode))?;
    }
    Ok(file.sync_all()?)
}

/// Like `mv`, moves a link and not the file behind it.
fn rename(root: &Root, path: &str, to: &str) -> Result<(), DiskError> {
    let (source, mut destination) = (resolve(root, path, any_entry)?, resolve(root, to, any_entry)?);
    root.guard(&source.path).and(root.guard(&destination.path))?;
    if destination.found.is_some() {
        return Err(Errno::EXIST.into());
    }
    destination.create_parents(root)?;
    Ok(source.directory(root).rename(&source.name, destination.directory(root), &destination.name)?)
}

fn any_entry(directory: &Dir, name: &OsStr) -> Result<(), DiskError> {
    Ok(directory.symlink_metadata(name).map(drop)?)
}

/// Like `rm`, removes a link and not the file behind it. The link must still lead somewhere that may be touched.
pub(super) fn delete(root: &Root, path: &str) -> Result<(), DiskError> {
    let remove = || {
        root.guard(&resolve(root, path, handles::inspect)?.path)?;
        let entry = resolve(root, path, any_entry)?;
        root.guard(&entry.path)?;
        match entry.found {
            Some(()) => Ok(entry.directory(root).remove_file(&entry.name)?),
            None => Ok(()),
        }
    };
    remove().or_else(|error: DiskError| match error.errno() {
        Some(Errno::NOENT | Errno::NOTDIR) => Ok(()),
        _ => Err(error),
    })
}
