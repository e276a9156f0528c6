//! Says what is at a path that is about to be changed.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use cap_std::fs::Dir;
use rustix::io::Errno;
use xmd_runtime::files::{FileEntry, FileKind, FileVersion, Lookup, Presence, WorkspacePath};

use super::error::DiskError;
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
    let mut look_up = |path| match &root {
        Ok(root) => entry(root, path, &mut max_bytes).map(Lookup::Found).or_else(|error| refused(error, path)),
        Err(_) => Ok(Lookup::Unsupported),
    };
    paths.iter().map(&mut look_up).collect()
}

fn entry(root: &Root, path: &WorkspacePath, max_bytes: &mut u64) -> Result<FileEntry, DiskError> {
    let resolved = match resolve(root, path.as_written(), handles::inspect) {
        Err(error) if error.errno() == Some(Errno::NOTDIR) => {
            return Ok(FileEntry::new(path.as_str(), Presence::BelowFile));
        }
        resolved => resolved?,
    };
    let mut entry = FileEntry::new(resolved.path.to_string_lossy(), Presence::Missing);
    if !resolved.links.is_empty() {
        entry.link = link(root, path)?;
    }
    let Some(status) = &resolved.found else { return Ok(entry) };
    let size = status.st_size.cast_unsigned();
    (entry.read_only, entry.presence) = (status.st_mode & 0o222 == 0, Presence::Unread(size));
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

/// The link that is the path's last name, if that is one.
fn link(root: &Root, path: &WorkspacePath) -> Result<Option<(String, FileVersion)>, DiskError> {
    let last =
        resolve(root, path.as_written(), |directory: &Dir, name: &OsStr| Ok(directory.read_link_contents(name).ok()))?;
    let Some(target) = last.found.flatten() else { return Ok(None) };
    Ok(Some((
        last.path.to_string_lossy().into_owned(),
        FileVersion::new(FileKind::Link, target.as_os_str().as_bytes()),
    )))
}
