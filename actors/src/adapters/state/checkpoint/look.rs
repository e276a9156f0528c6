//! Looks at one of the user's files. It follows no link.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;
use tokio_util::sync::CancellationToken;

use super::super::name::Name;
use super::super::{At, Result, StateError};
use super::id::Id;
use super::node::{Node, Stat};
use super::pack::PackWriter;

/// What is at a path, without a file's content. What cannot be reached is [`Node::Skipped`].
pub fn at(root: &Path, name: &Name) -> Result<Option<Node>> {
    let path = root.join(name.path());
    let parents: Vec<_> = name.parents().collect();
    let look = || {
        for parent in parents.iter().rev() {
            if !fs::symlink_metadata(root.join(parent))?.is_dir() {
                return Err(ErrorKind::NotADirectory.into());
            }
        }
        node_of(&fs::symlink_metadata(&path)?, || fs::read_link(&path))
    };
    match unless_gone(look()) {
        Err(error) if is_out_of_reach(&error) => Ok(Some(Node::Skipped)),
        found => found.at(&path),
    }
}

/// The same, with the name of a file's content.
pub fn hashed(root: &Path, name: &Name) -> Result<Option<Node>> {
    let mut node = at(root, name)?;
    if let Some(Node::File { stat, content }) = &mut node {
        *content = read(&root.join(name.path()), stat.size, None, &CancellationToken::new())?;
    }
    Ok(node)
}

pub fn node_of(metadata: &Metadata, target: impl FnOnce() -> io::Result<std::path::PathBuf>) -> io::Result<Node> {
    let stat = Stat::of(metadata);
    Ok(match metadata.file_type() {
        kind if kind.is_file() => Node::File { stat, content: None },
        kind if kind.is_dir() => Node::Directory { mode: stat.mode, owner: Some((stat.uid, stat.gid)) },
        kind if kind.is_symlink() => Node::Link(Name::new(target()?)),
        _ => Node::Skipped,
    })
}

/// A pack to copy content to, and whether a name is new to the store.
pub type Destination<'a> = (&'a mut PackWriter, &'a dyn Fn(Id) -> bool);

/// Names the first `size` bytes of a file, and may copy them. `None` if it is gone or cannot be opened.
pub fn read(path: &Path, size: u64, to: Option<Destination<'_>>, cancel: &CancellationToken) -> Result<Option<Id>> {
    let Some(file) = open(path)? else { return Ok(None) };
    let source = Cancellable(file, cancel);
    let id = match to {
        Some((pack, is_new)) => pack.add(source, size, is_new),
        None => Id::of_stream(source.take(size), |_| Ok(())),
    };
    if cancel.is_cancelled() { Err(StateError::Cancelled) } else { id.map(Some).at(path) }
}

pub fn open(path: &Path) -> Result<Option<File>> {
    // It may have become a link or a named pipe just now.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    match unless_gone(File::options().read(true).custom_flags(flags).open(path)) {
        Err(error) if is_out_of_reach(&error) => Ok(None),
        opened => opened.at(path),
    }
}

struct Cancellable<'a>(File, &'a CancellationToken);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Err(ErrorKind::Other.into()) } else { self.0.read(buffer) }
    }
}

pub fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// It is closed to this user, or its path is longer than the system takes.
pub fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidFilename)
}
