//! Reads files of rules and settings, which a clone may have replaced with a pipe or with something huge.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::Errno;

const MAX_BYTES: u64 = 1 << 20;

/// The bytes of a regular file of at most 1 MiB, links followed.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_open(open(CWD, path, OFlags::empty())?)
}

pub(super) fn open(from: impl AsFd, path: &Path, flags: OFlags) -> io::Result<File> {
    // Without `NONBLOCK`, opening a pipe would wait for a writer.
    let flags = flags | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(from, path, flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// The same for a file that is open.
pub fn read_open(file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(Errno::FBIG.into()) } else { Ok(bytes) }
}

/// Whether the process is out of descriptors, which says nothing about the file.
pub fn is_exhaustion(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}
