//! Puts a file on the disk as surely as its file system can.

use std::fs::File;
use std::io;

use rustix::io::Errno;

pub fn sync_all(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| plain_sync(file, error))
}

pub fn sync_data(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| plain_sync(file, error))
}

/// On macOS the standard library asks for `F_FULLFSYNC`, which SMB shares and FUSE do not have.
fn plain_sync(file: &File, error: io::Error) -> io::Result<()> {
    let is_unsupported = |errno| [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL].contains(&errno);
    if !Errno::from_io_error(&error).is_some_and(is_unsupported) {
        return Err(error);
    }
    rustix::fs::fsync(file).or_else(|errno| if is_unsupported(errno) { Ok(()) } else { Err(errno.into()) })
}
