//! Replaces, moves and removes files, all or nothing.

mod attributes;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::{Gid, Mode, Stat, Uid};
use rustix::io::Errno;
use xmd_runtime::files::{FileChange, FileKind};

use super::error::DiskError;
use super::resolve::resolve;
use super::{Disk, Root, handles, names};

pub(super) fn apply(root: &Root, path: &str, change: &FileChange) -> Result<(), DiskError> {
    match &change.after {
        None => delete(root, path),
        Some(_) if change.moved_from.is_some() => rename(root, path, &change.path),
        Some(after) => put(root, path, &after.content, Some(after.kind == FileKind::Executable)),
    }
}

/// A file that exists keeps its mode, but for gaining the execute bits if `executable` is set.
pub(super) fn write(root: &Root, path: &str, content: &[u8], executable: bool) -> Result<(), DiskError> {
    put(root, path, content, executable.then_some(true))
}

/// Replaces the one name, as git does: other hard links, which may lie outside the project, keep the old text.
fn put(root: &Root, path: &str, content: &[u8], executable: Option<bool>) -> Result<(), DiskError> {
    let mut resolved = resolve(root, path, handles::inspect)?;
    root.guard(&resolved.path)?;
    resolved.create_parents(root)?;
    let (directory, name) = (resolved.directory(root), &resolved.name);
    let Some(mut status) = resolved.found else {
        return replace(directory, name, content, if executable == Some(true) { 0o777 } else { 0o666 }, None);
    };
    if status.st_mode & 0o222 == 0 {
        return Err(DiskError::ReadOnly);
    }
    match (status.st_mode & 0o100 != 0, executable) {
        (false, Some(true)) => status.st_mode |= 0o100 | (status.st_mode & 0o044) >> 2,
        (true, Some(false)) => status.st_mode &= !0o111,
        _ => {}
    }
    let opened = handles::open_file(directory, name).or_else(|_| handles::open_to_write(directory, name));
    let old = Replaced { status, file: opened?.file };
    let stored = other_stored_name(directory, name)?;
    // New text for a private file must not be readable even for a moment.
    replace(directory, stored.as_ref().unwrap_or(name), content, 0o600, Some(&old))
}

/// The file whose place a new one takes, with the mode that the new one is to have.
struct Replaced {
    status: Stat,
    file: File,
}

/// Writes beside the target and renames, so that readers and crashes see the old text or the new, never a part.
fn replace(directory: &Dir, name: &OsStr, content: &[u8], mode: u32, old: Option<&Replaced>) -> Result<(), DiskError> {
    let draft = temporary_name();
    let file = directory.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(mode))?;
    let outcome = fill(file.into_std(), content, old).and_then(|()| directory.rename(&draft, directory, name));
    if outcome.is_err() {
        directory.remove_file(&draft).ok();
    }
    Ok(outcome?)
}

fn temporary_name() -> String {
    format!(".xmd-{:016x}.tmp", fastrand::u64(..))
}

fn fill(mut file: File, content: &[u8], replaced: Option<&Replaced>) -> io::Result<()> {
    file.write_all(content)?;
    if let Some(Replaced { status, file: old }) = replaced {
        // Only root may give a file away, and only a member may give it to a group. Each is kept where it can be.
        rustix::fs::fchown(&file, None, Some(Gid::from_raw(status.st_gid))).ok();
        rustix::fs::fchown(&file, Some(Uid::from_raw(status.st_uid)), None).ok();
        Disk::copy_attributes(old, &file)?;
        rustix::fs::fchmod(&file, Mode::from_raw_mode(status.st_mode))?;
    }
    // Some file systems report a full disk only now.
    Ok(rustix::fs::fsync(&file)?)
}

/// The name under which a directory that folds case stores this one, if that is another.
fn other_stored_name(directory: &Dir, name: &OsStr) -> Result<Option<OsString>, DiskError> {
    if names::folds_case(directory) == Some(true) { names::as_stored(directory, name) } else { Ok(None) }
}

/// Like `mv`, moves a link and not the file behind it.
fn rename(root: &Root, path: &str, to: &str) -> Result<(), DiskError> {
    let (source, mut destination) = (resolve(root, path, any_entry)?, resolve(root, to, any_entry)?);
    root.guard(&source.path).and(root.guard(&destination.path))?;
    if destination.found.is_some() {
        let mut stored = names::StoredPaths::default();
        if stored.of(&root.handle, &source.path)? != stored.of(&root.handle, &destination.path)? {
            return Err(Errno::EXIST.into());
        }
        return respell(source.directory(root), &source.name, Path::new(to).file_name().ok_or(Errno::ISDIR)?);
    }
    destination.create_parents(root)?;
    Ok(source.directory(root).rename(&source.name, destination.directory(root), &destination.name)?)
}

/// One that is gone already is fine, since a history repeats this if it stopped before recording it.
pub(super) fn move_empty_directory(root: &Root, path: &str, to: &str) -> Result<(), DiskError> {
    let status = |directory: &Dir, name: &OsStr| Ok(directory.symlink_metadata(name)?);
    let source = resolve(root, path.trim_end_matches('/'), status)?;
    let mut destination = resolve(root, to.trim_end_matches('/'), any_entry)?;
    root.guard(&source.path).and(root.guard(&destination.path))?;
    let Some(found) = &source.found else { return Ok(()) };
    destination.create_parents(root)?;
    if destination.found.is_none() {
        destination.directory(root).create_dir(&destination.name)?;
    }
    destination.directory(root).set_permissions(&destination.name, found.permissions())?;
    Ok(source.directory(root).remove_dir(&source.name)?)
}

/// Changes the case of a name on a disk that folds it.
fn respell(directory: &Dir, name: &OsStr, to: &OsStr) -> Result<(), DiskError> {
    directory.rename(name, directory, to)?;
    // Linux takes that for a move onto itself, and does nothing.
    if other_stored_name(directory, to)?.is_some() {
        let detour = temporary_name();
        directory.rename(name, directory, &detour)?;
        directory.rename(&detour, directory, to).inspect_err(|_| drop(directory.rename(&detour, directory, name)))?;
    }
    Ok(())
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
