//! One thread's stretch of a walk: it lists directories and searches files until its time is up.

use std::io::{self, Read};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use rustix::fs::FileType;
use rustix::io::Errno;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;

use super::filter::Filter;
use super::{Collector, Walk, lock};
use crate::adapters::disk::error::DiskError;
use crate::adapters::disk::handles::{self, Regular};
use crate::adapters::disk::lanes::{Lane, SLICE, SpareCore};
use crate::adapters::disk::{Root, xmdignore};
use crate::ports::FileError;

/// It is longer than a slice in a lane, since it ends as soon as the core is wanted.
const SPARE_SLICE: Duration = Duration::from_millis(20);
/// The token and the clock cost more than matching a name does, so they are looked at for a few names at once.
const ENTRIES_PER_CHECK: usize = 16;
/// So few entries are listed by one system call, which no rename can hide a list from.
const SMALL_DIRECTORY: usize = 6 * ENTRIES_PER_CHECK;

pub(super) enum Place {
    Lane(Lane),
    Spare(SpareCore),
}

pub(super) enum Job {
    List(String, Filter),
    Search(String),
}

impl Job {
    /// The workspace inherits no filter: it finds its own.
    pub fn first() -> Self {
        Self::List(String::new(), Filter::Nothing)
    }
}

/// Why a job did not reach its end.
enum Stop {
    /// Its slice of the short lane is over, so it starts again in the next.
    TooLong,
    DiskError(DiskError),
    Ended(FileError),
}

impl From<DiskError> for Stop {
    fn from(error: DiskError) -> Self {
        Self::DiskError(error)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Ended(refusal.into())
    }
}

pub(super) fn run<C: Collector>(walk: &Walk<C>, place: &Place) -> Result<(), FileError> {
    let fork = lock(&walk.collector).fork();
    let root = walk.workspace.open().map_err(DiskError::walking)?;
    let end = Instant::now() + if let Place::Spare(_) = place { SPARE_SLICE } else { SLICE };
    // Elsewhere a job may run over, or one that takes more than a slice would never finish.
    let give_up = matches!(place, Place::Lane(Lane::Short)).then_some(end);
    // A token takes a lock to be read, so each thread has its own.
    let watch = Watch { stop: walk.stop.child_token(), give_up };
    let mut slice = Slice { root, fork, watch, new_jobs: Vec::new(), entries_seen: 0 };
    loop {
        let Some(job) = lock(&walk.jobs).pop() else { break };
        slice.work_on(job)?;
        if slice.watch.stop.is_cancelled() {
            return Err(FileError::Cancelled);
        }
        lock(&walk.collector).join(&mut slice.fork)?;
        if !slice.new_jobs.is_empty() {
            lock(&walk.jobs).append(&mut slice.new_jobs);
        }
        if Instant::now() >= end || matches!(place, Place::Spare(core) if core.is_wanted()) {
            break;
        }
    }
    walk.entries_seen.fetch_add(slice.entries_seen, Ordering::Relaxed);
    Ok(())
}

struct Slice<'a, C> {
    root: Root<'a>,
    fork: C,
    watch: Watch,
    new_jobs: Vec<Job>,
    entries_seen: usize,
}

/// What interrupts a job.
struct Watch {
    stop: CancellationToken,
    give_up: Option<Instant>,
}

impl Watch {
    fn check(&self) -> Result<(), Stop> {
        if self.stop.is_cancelled() {
            return Err(Stop::Ended(FileError::Cancelled));
        }
        if self.give_up.is_some_and(|time| Instant::now() >= time) { Err(Stop::TooLong) } else { Ok(()) }
    }
}

/// A directory that is being listed. Most hold no ignore file, and the listing shows that for less than looking would cost.
struct Listing<'a> {
    directory: &'a Dir,
    /// Its path, which is empty or ends in a slash.
    prefix: &'a str,
    filter: Filter,
    has_own_rules: bool,
    /// The entries that the patterns want and the rules have yet to judge, each with whether it is a directory.
    candidates: Vec<(String, bool)>,
}

impl<C: Collector> Slice<'_, C> {
    fn work_on(&mut self, job: Job) -> Result<(), FileError> {
        let (path, outcome) = match &job {
            Job::List(path, inherited) => (path, self.list(path, inherited.clone())),
            Job::Search(path) => (path, self.search(path)),
        };
        match outcome {
            Ok(()) => {}
            Err(Stop::TooLong) => self.new_jobs = vec![job],
            Err(Stop::DiskError(error)) if !path.is_empty() && is_out_of_reach(&error) => {}
            Err(Stop::DiskError(error)) => return Err(error.walking()),
            Err(Stop::Ended(error)) => return Err(error),
        }
        Ok(())
    }

    fn list(&mut self, path: &str, filter: Filter) -> Result<(), Stop> {
        let directory = &handles::open_listing(&self.root.handle, path)?;
        let prefix = &if path.is_empty() { String::new() } else { [path, "/"].concat() };
        let mut listing = Listing { directory, prefix, filter, has_own_rules: false, candidates: Vec::new() };
        if path.is_empty() {
            self.add_own_rules(&mut listing)?;
        }
        let takes_links = self.fork.wants_links_and_directories();
        if takes_links && !path.is_empty() {
            self.fork.take(prefix, io::empty(), &self.watch.stop)?;
        }
        let (mut child, mut entries) = (String::with_capacity(prefix.len() + 64) + prefix, 0);
        handles::list(directory, |name, kind| {
            (entries, self.entries_seen) = (entries + 1, self.entries_seen + 1);
            if entries == SMALL_DIRECTORY || may_give_rules(name) {
                self.add_own_rules(&mut listing)?;
            }
            if entries.is_multiple_of(ENTRIES_PER_CHECK) {
                self.watch.check()?;
            }
            child.truncate(prefix.len());
            child.push_str(name);
            let is_directory = kind == FileType::Directory;
            let is_file = kind == FileType::RegularFile || (takes_links && kind == FileType::Symlink);
            let is_wanted = (is_directory || is_file) && self.fork.wants(&child, is_directory);
            listing.candidates.extend(is_wanted.then(|| (child.clone(), is_directory)));
            if listing.has_own_rules { self.take_candidates(&mut listing) } else { Ok(()) }
        })?;
        self.take_candidates(&mut listing)
    }

    fn add_own_rules(&mut self, listing: &mut Listing) -> Result<(), DiskError> {
        if std::mem::replace(&mut listing.has_own_rules, true) {
            return Ok(());
        }
        let started = Instant::now();
        if listing.prefix.is_empty() {
            listing.filter = Filter::at_top(&self.root, &mut self.fork)?;
        } else {
            listing.filter.add_own_rules(&self.root, listing.directory, listing.prefix)?;
        }
        // Reading a large index must not make the listing start again, and read it again.
        self.watch.give_up = self.watch.give_up.map(|time| time + started.elapsed());
        Ok(())
    }

    fn take_candidates(&mut self, listing: &mut Listing) -> Result<(), Stop> {
        for (path, is_directory) in listing.candidates.drain(..) {
            if is_directory {
                let inside = listing.filter.in_subdirectory(&path, &mut self.fork);
                self.new_jobs.extend(inside.map(|inside| Job::List(path, inside)));
            } else if !listing.filter.keeps_file(&path, &mut self.fork) {
                continue;
            } else if C::READS_FILES {
                self.new_jobs.push(Job::Search(path));
            } else {
                self.fork.take(&path, io::empty(), &self.watch.stop)?;
            }
        }
        Ok(())
    }

    fn search(&mut self, path: &str) -> Result<(), Stop> {
        // The limit may have been reached since it was listed.
        if !self.fork.wants(path, false) {
            return Ok(());
        }
        let (source, stop) = (handles::open_file_below(&self.root.handle, path)?, self.watch.stop.clone());
        let mut content = Watched { source, bytes_read: 0, is_at_end: false, watch: &mut self.watch, failure: None };
        self.fork.take(path, &mut content, &stop)?;
        content.failure.map_or(Ok(()), Err)
    }
}

/// Whether this could be `.xmdignore`, `.gitignore` or `.git`, also on a disk that folds case or Unicode.
fn may_give_rules(name: &str) -> bool {
    !name.is_ascii() || [xmdignore::LIST, ".gitignore", ".git"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Something that is forbidden, hidden by a list that cannot be read, or that was removed or replaced since it was listed, is passed over.
fn is_out_of_reach(error: &DiskError) -> bool {
    matches!(error, DiskError::Special | DiskError::BadHiddenList(_))
        || matches!(
            error.errno(),
            Some(Errno::ACCESS | Errno::PERM | Errno::NOENT | Errno::NOTDIR | Errno::ISDIR | Errno::LOOP)
        )
}

/// Remembers why a file's reading failed, since the collector only passes over such a file.
struct Watched<'a> {
    source: Regular,
    bytes_read: u64,
    is_at_end: bool,
    watch: &'a mut Watch,
    failure: Option<Stop>,
}

impl Watched<'_> {
    fn try_read(&mut self, buffer: &mut [u8]) -> Result<usize, Stop> {
        if self.is_at_end {
            return Ok(0);
        }
        self.watch.check()?;
        let read = rustix::io::retry_on_intr(|| rustix::io::read(&self.source.file, &mut *buffer));
        let length = read.map_err(DiskError::from)?;
        self.bytes_read += length as u64;
        // The size is only a hint, but a short read that agrees with it saves a call for each file.
        self.is_at_end = self.bytes_read == self.source.size && length < buffer.len();
        Ok(length)
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.try_read(buffer).map_err(|stop| {
            self.failure = Some(stop);
            io::ErrorKind::Other.into()
        })
    }
}
