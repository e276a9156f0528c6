//! Says what is at a path that is about to be changed.

use std::ffi::OsStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use cap_std::fs::Dir;
use rustix::fs::Stat;
use rustix::io::Errno;
use xmd_runtime::files::{FileEntry, FileKind, FileVersion, Lookup, Presence, WorkspacePath};

use super::error::DiskError;
use super::names::StoredPaths;
use super::resolve::resolve;
use super::{Root, Workspace, handles};
use crate::ports::FileError;

/// This blocks.
pub(super) fn inspect(
    workspace: &Workspace,
    paths: &[WorkspacePath],
    mut max_bytes: u64,
    generated: bool,
) -> Result<Vec<Lookup>, FileError> {
    let refused = |error: DiskError, path| match error.changing("changed", path) {
        FileError::Refused(refusal) => Ok(Lookup::Refused(refusal)),
        broken => Err(broken),
    };
    let root = workspace.open(generated);
    let directory = Arc::<str>::from(workspace.directory.to_string_lossy());
    let found = |mut entry: FileEntry| {
        entry.workspace = Some(directory.clone());
        Lookup::Found(entry)
    };
    let mut stored = StoredPaths::default();
    // Only a change asks for content.
    let is_for_change = max_bytes > 0;
    let mut look_up = |path| match (workspace.other_with(path, generated), &root) {
        (Some(_), _) if is_for_change => refused(DiskError::OtherDirectory, path),
        (Some((other, rest)), _) => measure_in(other, rest, path),
        (None, Ok(root)) => {
            entry(root, path, &mut stored, &mut max_bytes).map(found).or_else(|error| refused(error, path))
        }
        (None, Err(_)) => Ok(Lookup::Unsupported),
    };
    paths.iter().map(&mut look_up).collect()
}

/// For a `path` in another directory, where it is `rest`.
fn measure_in(other: &Workspace, rest: &str, path: &WorkspacePath) -> Result<Lookup, FileError> {
    Ok(match inspect(other, &[WorkspacePath::parse(rest)?], 0, true)?.pop() {
        Some(Lookup::Found(entry)) => Lookup::Found(FileEntry::new(path.as_str(), entry.presence)),
        other => other.unwrap_or(Lookup::Unsupported),
    })
}

fn entry(
    root: &Root,
    path: &WorkspacePath,
    stored: &mut StoredPaths,
    max_bytes: &mut u64,
) -> Result<FileEntry, DiskError> {
    let resolved = match resolve(root, path.as_written(), handles::inspect) {
        Err(error) if error.errno() == Some(Errno::NOTDIR) => {
            return Ok(FileEntry::new(path.as_str(), Presence::BelowFile));
        }
        resolved => resolved?,
    };
    let mut entry = FileEntry::new(stored.of(&root.handle, &resolved.path)?, Presence::Missing);
    if !resolved.links.is_empty() {
        entry.link = link(root, path, stored)?;
        let links = resolved.links.iter().map(|link| stored.of(&root.handle, link));
        entry.links_followed = links.collect::<Result<_, _>>()?;
    }
    if entry.link.is_none() {
        entry.other_spelling = other_spelling(&entry.path, path);
    }
    let Some(status) = &resolved.found else { return Ok(entry) };
    let size = status.st_size.cast_unsigned();
    (entry.read_only, entry.presence) = (status.st_mode & 0o222 == 0, Presence::Unread(size));
    entry.hard_link = (status.st_nlink > 1).then_some((status.st_dev as _, status.st_ino));
    entry.stamp = stamp(status);
    if size > *max_bytes {
        return Ok(entry);
    }
    // A file that may not be read can still be replaced or removed.
    let file = match handles::open_file(resolved.directory(root), &resolved.name) {
        Err(error) if error.errno() == Some(Errno::ACCESS) => return Ok(entry),
        opened => opened?.file,
    };
    let kind =
        if file.metadata()?.permissions().mode() & 0o100 == 0 { FileKind::Regular } else { FileKind::Executable };
    let mut content = Vec::with_capacity(size as usize + 1);
    file.take(max_bytes.saturating_add(1)).read_to_end(&mut content)?;
    if let Some(left) = max_bytes.checked_sub(content.len() as u64) {
        (*max_bytes, entry.presence) = (left, Presence::Read(FileVersion::new(kind, content)));
    }
    Ok(entry)
}

/// The stored path with the last name of the one that was asked for, if that differs.
fn other_spelling(stored: &str, asked: &WorkspacePath) -> Option<String> {
    let name = asked.as_str().rsplit('/').next()?;
    let (parents, stored_name) = stored.split_at(stored.rfind('/').map_or(0, |slash| slash + 1));
    (stored_name != name).then(|| format!("{parents}{name}"))
}

/// A file that has only just changed has none, since another change could get the same time.
fn stamp(status: &Stat) -> Option<u64> {
    let changed = Duration::new(status.st_ctime.try_into().ok()?, status.st_ctime_nsec.try_into().ok()?);
    let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
    let is_settled = UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(changed) > tick);
    let identity = (status.st_ino, status.st_size, status.st_mtime, changed);
    is_settled.then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one(identity))
}

/// The link that is the path's last name, if that is one.
fn link(
    root: &Root,
    path: &WorkspacePath,
    stored: &mut StoredPaths,
) -> Result<Option<(String, FileVersion)>, DiskError> {
    let last =
        resolve(root, path.as_written(), |directory: &Dir, name: &OsStr| Ok(directory.read_link_contents(name).ok()))?;
    let Some(target) = last.found.flatten() else { return Ok(None) };
    Ok(Some((stored.of(&root.handle, &last.path)?, FileVersion::new(FileKind::Link, target.as_os_str().as_bytes()))))
}
