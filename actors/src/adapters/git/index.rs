//! The paths in git's index, in versions 2 to 4 of its format.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::{CWD, OFlags};

use super::file::{self, is_exhaustion};

/// The times, device, inode, mode, owner, group and size of an entry.
const STATUS_BYTES: usize = 40;
const HAS_MORE_FLAGS: u16 = 0x4000;
/// Version 4 can spell far more than the file holds.
const MAX_PATH_BYTES_IN_ALL: usize = 256 << 20;

/// Most reads never ask what is tracked, so the file is read on first use.
#[derive(Debug)]
pub(super) struct Index {
    git_directory: PathBuf,
    id_bytes: usize,
    /// Sorted.
    paths: OnceLock<Vec<Box<str>>>,
}

impl Index {
    pub fn new(git_directory: &Path, uses_sha256: bool) -> Self {
        let id_bytes = if uses_sha256 { 32 } else { 20 };
        Self { git_directory: git_directory.to_owned(), id_bytes, paths: OnceLock::new() }
    }

    pub fn load(&self) -> io::Result<()> {
        if self.paths.get().is_none() {
            let paths = self.read()?;
            self.paths.get_or_init(|| paths);
        }
        Ok(())
    }

    /// An index that is missing or cannot be understood tracks nothing.
    fn read(&self) -> io::Result<Vec<Box<str>>> {
        let (mut paths, mut next) = (Vec::new(), Some("index".to_owned()));
        // A split index names the shared one that it adds to. That one's files count even if they have been removed since.
        for _ in 0..2 {
            let Some(name) = next.take() else { break };
            match file::open(CWD, &self.git_directory.join(name), OFlags::empty()) {
                Ok(index) => {
                    next = read_index(&mut BufReader::new(index), self.id_bytes, &mut paths).unwrap_or_default()
                }
                Err(error) if is_exhaustion(&error) => return Err(error),
                Err(_) => {}
            }
        }
        paths.sort_unstable();
        Ok(paths)
    }

    /// A directory is tracked if it is a submodule, or if any file in it is.
    pub fn has(&self, path: &str, is_directory: bool) -> bool {
        let paths = self.paths.get_or_init(|| self.read().unwrap_or_default());
        let first_from = |start: &str| paths.get(paths.partition_point(|tracked| &**tracked < start));
        let inside = format!("{path}/");
        first_from(path).is_some_and(|tracked| &**tracked == path)
            || (is_directory && first_from(&inside).is_some_and(|tracked| tracked.starts_with(&inside)))
    }
}

/// Gives the name of the shared index, if there is one.
fn read_index(index: &mut impl BufRead, id_bytes: usize, paths: &mut Vec<Box<str>>) -> io::Result<Option<String>> {
    let (signature, version, entries) =
        (take(index)?, u32::from_be_bytes(take(index)?), u32::from_be_bytes(take(index)?));
    if &signature != b"DIRC" || !(2..=4).contains(&version) {
        return Ok(None);
    }
    let (mut path, mut total) = (Vec::new(), 0);
    for _ in 0..entries {
        skip(index, STATUS_BYTES + id_bytes)?;
        let more_flags = if u16::from_be_bytes(take(index)?) & HAS_MORE_FLAGS == 0 { 0 } else { 2 };
        skip(index, more_flags)?;
        // Version 4 gives what to drop from the previous path and what to add. The others pad to eight bytes.
        let kept = if version == 4 { path.len().saturating_sub(offset(index)?) } else { 0 };
        path.truncate(kept);
        index.take(1 << 16).read_until(0, &mut path)?;
        if version < 4 {
            let length = STATUS_BYTES + id_bytes + 2 + more_flags + path.len();
            skip(index, length.next_multiple_of(8) - length)?;
        }
        total += path.len();
        if path.pop() != Some(0) || total > MAX_PATH_BYTES_IN_ALL {
            return Ok(None);
        }
        paths.push(String::from_utf8_lossy(&path).into());
    }
    loop {
        let (extension, length) = (take(index)?, u32::from_be_bytes(take(index)?));
        if &extension == b"link" {
            let id = (0..id_bytes).map(|_| take(index).map(|[byte]| format!("{byte:02x}")));
            return Ok(Some(format!("sharedindex.{}", id.collect::<io::Result<String>>()?)));
        }
        skip(index, length as usize)?;
    }
}

/// Seven bits a byte, the highest first, where each byte that is continued also adds one.
fn offset(index: &mut impl Read) -> io::Result<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(index)?;
        value = value.saturating_mul(128).saturating_add(usize::from(byte & 0x7f));
        if byte < 0x80 {
            return Ok(value);
        }
        value = value.saturating_add(1);
    }
}

fn take<const N: usize>(index: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    index.read_exact(&mut bytes).map(|()| bytes)
}

fn skip(index: &mut impl Read, bytes: usize) -> io::Result<()> {
    io::copy(&mut index.take(bytes as u64), &mut io::sink()).map(drop)
}
