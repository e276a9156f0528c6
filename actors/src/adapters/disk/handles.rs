//! Opens and lists through directory handles, never following a link.
//!
//! cap-std's own calls follow links that stay inside, which would hide from `.xmdignore` where a path really leads.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use xmd_runtime::files::name_as_text;

use super::error::DiskError;
use super::names;

/// Without `NONBLOCK`, opening a FIFO would wait for a writer.
const FILE: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
const LISTING: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY);
/// Passing through a directory takes no permission to list it, where the system can tell the two apart.
#[cfg(target_os = "linux")]
const PASSAGE: OFlags = OFlags::PATH.union(OFlags::DIRECTORY);
#[cfg(not(target_os = "linux"))]
const PASSAGE: OFlags = LISTING;

/// An open regular file.
pub(super) struct Regular {
    pub file: File,
    pub size: u64,
}

/// Opens the subdirectory `name`, to reach what is in it.
pub(super) fn enter(parent: &Dir, name: &OsStr) -> Result<Dir, DiskError> {
    Ok(open_name(parent, name, PASSAGE)?.into())
}

/// Opens the regular file `name`. A link is `ELOOP`.
pub(super) fn open_file(parent: &Dir, name: &OsStr) -> Result<Regular, DiskError> {
    regular(open_name(parent, name, FILE))
}

/// Opens the regular file `name`, to be written in place.
pub(super) fn open_to_write(parent: &Dir, name: &OsStr) -> Result<Regular, DiskError> {
    regular(open_name(parent, name, FILE | OFlags::WRONLY))
}

/// Opens the regular file at a path of plain names, none of them a link.
pub(super) fn open_file_below(parent: &Dir, path: &str) -> Result<Regular, DiskError> {
    regular(open_below(parent, path, FILE))
}

/// Opens the directory at a path of plain names, none of them a link, to reach what is in it.
pub(super) fn enter_below(root: &Dir, path: &str) -> Result<Dir, DiskError> {
    Ok(open_below(root, path, PASSAGE)?.into())
}

/// Opens for [`list`] the directory at a path of plain names, none of them a link.
pub(super) fn open_listing(root: &Dir, path: &str) -> Result<Dir, DiskError> {
    Ok(open_below(root, if path.is_empty() { "." } else { path }, LISTING)?.into())
}

/// The permissions and owner of the regular file `name`, without opening it. A link is `ELOOP`.
pub(super) fn inspect(parent: &Dir, name: &OsStr) -> Result<rustix::fs::Stat, DiskError> {
    let status = rustix::fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
    match FileType::from_raw_mode(status.st_mode) {
        FileType::RegularFile => Ok(status),
        FileType::Directory => Err(Errno::ISDIR.into()),
        FileType::Symlink => Err(Errno::LOOP.into()),
        _ => Err(DiskError::Special),
    }
}

fn regular(opened: Result<OwnedFd, Errno>) -> Result<Regular, DiskError> {
    let file = match opened {
        Err(Errno::NXIO | Errno::NODEV | Errno::OPNOTSUPP) => return Err(DiskError::Special),
        opened => File::from(opened?),
    };
    // The handle is asked and not the name, which may by now be something else.
    let metadata = file.metadata()?;
    match metadata.file_type() {
        kind if kind.is_file() => Ok(Regular { file, size: metadata.len() }),
        kind if kind.is_dir() => Err(Errno::ISDIR.into()),
        _ => Err(DiskError::Special),
    }
}

fn open_name(parent: impl AsFd, name: &OsStr, flags: OFlags) -> Result<OwnedFd, Errno> {
    rustix::io::retry_on_intr(|| {
        rustix::fs::openat(&parent, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
    })
}

fn open_below(root: &Dir, path: &str, flags: OFlags) -> Result<OwnedFd, Errno> {
    #[cfg(target_os = "linux")]
    if !path.contains(char::REPLACEMENT_CHARACTER) {
        use rustix::fs::{ResolveFlags, openat2};
        let strictly = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
        let opened = open_in_strides(root, path, flags, 4000, |parent, stride, flags| {
            openat2(parent, stride, flags | OFlags::CLOEXEC, Mode::empty(), strictly)
        });
        // Old kernels and some sandboxes have no `openat2`.
        if !matches!(opened, Err(Errno::NOSYS | Errno::PERM | Errno::AGAIN | Errno::INTR)) {
            return opened;
        }
    }
    open_in_strides(root, path, flags, 0, |parent, name, flags| {
        open_name(parent, names::with_own_bytes(parent, name.as_ref()).as_deref().unwrap_or(name.as_ref()), flags)
    })
}

/// Goes down a path of any length with two descriptors, by as many names as fit in `stride` bytes, and at least one.
fn open_in_strides(
    root: &Dir,
    mut path: &str,
    flags: OFlags,
    stride: usize,
    open: impl Fn(BorrowedFd, &str, OFlags) -> Result<OwnedFd, Errno>,
) -> Result<OwnedFd, Errno> {
    let mut reached: Option<OwnedFd> = None;
    loop {
        let parent = reached.as_ref().map_or(root.as_fd(), AsFd::as_fd);
        let head = path.as_bytes().get(..stride);
        let Some(slash) = head.and_then(|head| head.iter().rposition(|&byte| byte == b'/').or(path.find('/'))) else {
            return open(parent, path, flags);
        };
        reached = Some(open(parent, &path[..slash], PASSAGE)?);
        path = &path[slash + 1..];
    }
}

/// Shows `visit` the name and type of each entry.
pub(super) fn list<E: From<DiskError>>(
    directory: &Dir,
    mut visit: impl FnMut(&str, FileType) -> Result<(), E>,
) -> Result<(), E> {
    let mut show = |name: &CStr, kind| match (&*name_as_text(name.to_bytes()), kind) {
        ("." | "..", _) => Ok(()),
        (text, FileType::Unknown) => {
            let status = rustix::fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW);
            visit(text, status.map_or(kind, |status| FileType::from_raw_mode(status.st_mode)))
        }
        (text, _) => visit(text, kind),
    };
    // Linux can lend each name from one buffer.
    #[cfg(target_os = "linux")]
    let mut buffer = [std::mem::MaybeUninit::uninit(); 32 * 1024];
    #[cfg(target_os = "linux")]
    let mut entries = rustix::fs::RawDir::new(directory, &mut buffer);
    #[cfg(not(target_os = "linux"))]
    let mut entries = rustix::fs::Dir::read_from(directory).map_err(DiskError::from)?;
    #[allow(clippy::while_let_on_iterator, reason = "on Linux it is not an iterator")]
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(DiskError::from)?;
        show(entry.file_name(), entry.file_type())?;
    }
    Ok(())
}
