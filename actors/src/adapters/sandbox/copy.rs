//! Copies a project for a rehearsal, and tells afterwards which paths of the copy were touched.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata, OpenOptions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

use rustix::fs::OFlags;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, panicked};

use super::compare::files_under;
use super::entries;

const MAX_THREADS: usize = 4;
/// A thread takes so many files in a row, which keeps two from waiting for one directory.
const BATCH: usize = 256;

/// Each file and link of a copy as it was made, by its path from the top.
#[derive(Default)]
pub(crate) struct Manifest(HashMap<PathBuf, Stamp>);

/// The kernel sets the time of the last change, so no write can keep a stamp.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    bytes: u64,
    mode: u32,
    is_link: bool,
    times: [i64; 4],
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Self { inode: file.ino(), bytes: file.len(), mode: file.mode(), is_link: file.is_symlink(), times }
    }
}

/// A limit on what is worth copying.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub entries: usize,
    pub bytes: u64,
}

impl Size {
    /// Whether these directories together are no larger. It looks no further than it must.
    pub fn holds(self, directories: impl IntoIterator<Item = PathBuf>) -> bool {
        let (mut open, mut seen, mut bytes) = (Vec::from_iter(directories), 0, 0);
        while let Some(directory) = open.pop() {
            for entry in entries(&directory) {
                match entry.metadata() {
                    Ok(found) if found.is_dir() => open.push(entry.path()),
                    found => bytes += found.map_or(0, |found| found.len()),
                }
                seen += 1;
                if seen > self.entries || bytes > self.bytes {
                    return false;
                }
            }
        }
        true
    }
}

impl Manifest {
    pub fn links(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(|(_, stamp)| stamp.is_link).map(|(path, _)| path)
    }

    pub fn touched_in(&self, copy: &Path) -> BTreeSet<PathBuf> {
        let mut touched = BTreeSet::from_iter(self.0.keys().cloned());
        // A command may have put a link to any directory in its place.
        let is_there = copy.symlink_metadata().is_ok_and(|found| found.is_dir());
        for path in is_there.then(|| files_under(copy, Path::new(""))).into_iter().flatten() {
            let now = copy.join(&path).symlink_metadata().ok().map(|file| Stamp::of(&file));
            match now.as_ref() == self.0.get(&path) {
                true => touched.remove(&path),
                false => touched.insert(path),
            };
        }
        touched
    }
}

/// Modes and times are kept, so that build tools do not start again. What a command could not read is left out, and so
/// are sockets, pipes and devices.
pub(crate) fn copy_tree(project: &Path, copy: &Path, cancel: &CancellationToken) -> Result<Manifest, Failure> {
    let failed = |path: &Path, error: io::Error| {
        let path = project.join(path);
        Failure::Sandbox(format!(
            "{} cannot be copied for the rehearsal, so nothing was run: {error}. Set TMPDIR to a disk with room for the project",
            path.display()
        ))
    };
    let (mut directories, mut files) = (vec![PathBuf::new()], Vec::new());
    let mut listed = 0;
    while let Some(directory) = directories.get(listed).cloned().filter(|_| !cancel.is_cancelled()) {
        listed += 1;
        fs::create_dir(copy.join(&directory)).map_err(|error| failed(&directory, error))?;
        let listing = unless_out_of_reach(fs::read_dir(project.join(&directory)));
        for entry in listing.map_err(|error| failed(&directory, error))?.into_iter().flatten() {
            let named = entry.and_then(|entry| Ok((directory.join(entry.file_name()), entry.file_type()?)));
            match named.map_err(|error| failed(&directory, error))? {
                (path, kind) if kind.is_dir() => directories.push(path),
                (path, kind) if kind.is_file() || kind.is_symlink() => files.push((path, kind.is_symlink())),
                _ => {}
            }
        }
    }

    let (batches, taken): (Vec<_>, _) = (files.chunks(BATCH).collect(), AtomicUsize::new(0));
    let copy_batches = || {
        let mut stamps = Vec::new();
        let own = std::iter::from_fn(|| batches.get(taken.fetch_add(1, Ordering::Relaxed)).copied()).flatten();
        for (path, is_link) in own.take_while(|_| !cancel.is_cancelled()) {
            let copy_one = if *is_link { copy_link } else { copy_file };
            let copied = unless_out_of_reach(copy_one(&project.join(path), &copy.join(path)));
            stamps.extend(copied.map_err(|error| failed(path, error))?.map(|file| (path.clone(), Stamp::of(&file))));
        }
        Ok(stamps)
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(batches.len());
    let stamps = thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, copy_batches)).collect();
        let own = copy_batches();
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|_| Err(panicked("the copy"))));
        others.chain([own]).collect::<Result<Vec<_>, Failure>>()
    })?;
    if cancel.is_cancelled() {
        return Err(Failure::Cancelled);
    }
    // Last, since filling a directory needs its write bit and changes its time.
    for directory in directories.iter().rev() {
        let copied =
            project.join(directory).metadata().and_then(|it| keep_attributes(&File::open(copy.join(directory))?, &it));
        unless_out_of_reach(copied).map_err(|error| failed(directory, error))?;
    }
    Ok(Manifest(stamps.into_iter().flatten().collect()))
}

fn copy_link(from: &Path, to: &Path) -> io::Result<Metadata> {
    symlink(from.read_link()?, to)?;
    to.symlink_metadata()
}

/// The standard library's calls have the file system share the blocks where it can, as Btrfs, XFS and APFS do.
fn copy_file(from: &Path, to: &Path) -> io::Result<Metadata> {
    // It may have become a link or a pipe since it was listed.
    let careful = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let mut source = OpenOptions::new().read(true).custom_flags(careful).open(from)?;
    let original = source.metadata()?;
    let copy = if cfg!(target_os = "macos") {
        fs::copy(from, to).and_then(|_| File::open(to))?
    } else {
        let mut copy = OpenOptions::new().write(true).create_new(true).mode(0o600).open(to)?;
        io::copy(&mut source, &mut copy)?;
        copy
    };
    keep_attributes(&copy, &original)?;
    copy.metadata()
}

fn keep_attributes(copy: &File, original: &Metadata) -> io::Result<()> {
    copy.set_modified(original.modified()?)?;
    copy.set_permissions(original.permissions())
}

fn unless_out_of_reach<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => Ok(None),
        other => other.map(Some),
    }
}
