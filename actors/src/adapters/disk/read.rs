//! Reads one file: a small one in a single blocking call, a large one in slices.

use std::io::{ErrorKind, Read};
use std::time::Instant;

use rustix::io::Errno;
use tokio_util::sync::CancellationToken;
use xmd_runtime::files::{Excerpt, TextCollector};

use super::error::DiskError;
use super::handles::{self, Regular};
use super::lanes::{Lane, SLICE};
use super::resolve::resolve;
use super::shared_rules::Asked;
use super::{Disk, Workspace};
use crate::ports::FileError;

const SMALL_FILE_BYTES: u64 = 512 * 1024;
const CHUNK_BYTES: u64 = 64 * 1024;

pub(super) async fn read(disk: &Disk, text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
    let (workspace, token) = (disk.workspace.clone(), cancel.clone());
    let asked = disk.lanes.rules.ask(&workspace, text.is_generated());
    let if_small = move || {
        let mut reading = Reading::open(&workspace, &asked, text)?;
        let is_done = reading.source.size <= SMALL_FILE_BYTES && reading.go_on(&token, None)?;
        // A large file is closed again, because any number of them may be waiting their turn.
        Ok((reading.text, is_done))
    };
    let (text, is_done) = disk.lanes.run(Lane::Short, cancel, if_small).await?;
    // The box keeps this future small for the usual case.
    if is_done { Ok(text.finish()?) } else { Box::pin(read_in_slices(disk, text, cancel)).await }
}

async fn read_in_slices(disk: &Disk, text: TextCollector, cancel: &CancellationToken) -> Result<Excerpt, FileError> {
    let _place = disk.lanes.keep_open(cancel).await?;
    let workspace = disk.workspace.clone();
    let asked = disk.lanes.rules.ask(&workspace, text.is_generated());
    let mut reading = disk.lanes.run(Lane::Long, cancel, move || Reading::open(&workspace, &asked, text)).await?;
    loop {
        let token = cancel.clone();
        let slice = move || Ok((reading.go_on(&token, Some(Instant::now() + SLICE))?, reading));
        match disk.lanes.run(Lane::Long, cancel, slice).await? {
            (true, done) => return Ok(done.text.finish()?),
            (false, unfinished) => reading = unfinished,
        }
    }
}

struct Reading {
    source: Regular,
    text: TextCollector,
}

impl Reading {
    fn open(workspace: &Workspace, asked: &Asked, mut text: TextCollector) -> Result<Self, FileError> {
        let mut open = || -> Result<Regular, DiskError> {
            let other = workspace.other_with(text.path(), text.is_generated());
            let (root, path) = match other {
                Some((other, rest)) => (other.open(true)?, rest),
                None => (asked.open()?, text.path().as_written()),
            };
            let resolved = resolve(&root, path, handles::open_file)?;
            if !resolved.links.is_empty() {
                let way_in = other.and_then(|_| text.path().as_str().strip_suffix(path)).unwrap_or_default();
                text.resolved_to(format!("{way_in}{}", resolved.path.to_string_lossy()));
            }
            Ok(resolved.found.ok_or(Errno::NOENT)?)
        };
        let source = open().map_err(|error| error.reading(text.path()))?;
        Ok(Self { source, text })
    }

    /// Tells whether the read is done.
    fn go_on(&mut self, cancel: &CancellationToken, until: Option<Instant>) -> Result<bool, FileError> {
        // The size is only a hint: files grow, and some report none. A byte to spare shows when it was right.
        let mut chunk = vec![0; self.source.size.clamp(1024, CHUNK_BYTES) as usize + 1];
        while !cancel.is_cancelled() {
            let length = match self.source.file.read(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                outcome => outcome.map_err(|error| DiskError::from(error).reading(self.text.path()))?,
            };
            let is_whole = length as u64 == self.source.size && length < chunk.len();
            if length == 0 || self.text.push(&chunk[..length])?.is_break() || is_whole {
                return Ok(true);
            }
            if until.is_some_and(|until| Instant::now() >= until) {
                return Ok(false);
            }
        }
        Err(FileError::Cancelled)
    }
}
