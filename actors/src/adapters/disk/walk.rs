//! Walks the tree for a Glob or a Grep, in slices, without recursion and with no descriptor kept between slices.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Instant;

use rustix::fs::FileType;
use rustix::io::Errno;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::{MatchCollector, PathCollector};

use super::error::DiskError;
use super::git::GitView;
use super::ignore_file::Rules;
use super::lanes::{Lane, SLICE};
use super::{Disk, Root, Workspace, handles};
use crate::ports::FileError;

/// The token and the clock cost more than matching a name does, so they are looked at for a few names at once.
const ENTRIES_PER_CHECK: usize = 16;
/// A walk is long once it passes either. Time alone would condemn a short walk whose thread was kept waiting.
const SHORT_WALK_ENTRIES: usize = 10_000;
const SHORT_WALK_SLICES: usize = 8;

pub(super) async fn glob(
    disk: &Disk,
    paths: PathCollector,
    cancel: &CancellationToken,
) -> Result<PathCollector, FileError> {
    Walk::new(paths.is_generated(), paths.obeys_gitignore(), paths, cancel).run(disk).await
}

pub(super) async fn grep(
    disk: &Disk,
    matches: MatchCollector,
    cancel: &CancellationToken,
) -> Result<MatchCollector, FileError> {
    Walk::new(matches.is_generated(), matches.obeys_gitignore(), matches, cancel).run(disk).await
}

/// What the walk needs of either collector. Both take the same file twice without harm, so a job can be done again.
trait Collector: Send + 'static {
    fn wants(&mut self, path: &str, is_directory: bool) -> bool;
    /// Takes a file by its name, or adds the job of opening it.
    fn take(&mut self, path: &str, jobs: &mut Vec<Job>) -> Result<(), Refusal>;
    fn search(&mut self, _path: &str, _content: impl Read, _cancel: &CancellationToken) -> Result<(), Refusal> {
        Ok(())
    }
}

impl Collector for PathCollector {
    fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        if is_directory { self.wants_directory(path) } else { self.wants_file(path) }
    }

    fn take(&mut self, path: &str, _: &mut Vec<Job>) -> Result<(), Refusal> {
        self.push(path)
    }
}

impl Collector for MatchCollector {
    fn wants(&mut self, path: &str, is_directory: bool) -> bool {
        if is_directory { self.wants_directory(path) } else { self.wants_file(path) }
    }

    fn take(&mut self, path: &str, jobs: &mut Vec<Job>) -> Result<(), Refusal> {
        jobs.push(Job::Search(path.to_owned()));
        Ok(())
    }

    fn search(&mut self, path: &str, content: impl Read, cancel: &CancellationToken) -> Result<(), Refusal> {
        MatchCollector::search(self, path, content, cancel)
    }
}

enum Job {
    List(String, Inherited),
    Search(String),
}

/// What a directory gets from those above it.
#[derive(Clone, Default)]
struct Inherited {
    hidden: Rules,
    /// Set if git's rules are obeyed.
    git: Option<GitView>,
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

struct Walk<C> {
    collector: C,
    generated: bool,
    cancel: CancellationToken,
    jobs: Vec<Job>,
    entries_seen: usize,
}

impl<C: Collector> Walk<C> {
    fn new(generated: bool, gitignore: bool, collector: C, cancel: &CancellationToken) -> Self {
        let jobs =
            vec![Job::List(String::new(), Inherited { git: gitignore.then(GitView::default), ..Inherited::default() })];
        Self { collector, generated, cancel: cancel.clone(), jobs, entries_seen: 0 }
    }

    async fn run(mut self, disk: &Disk) -> Result<C, FileError> {
        let (cancel, mut slices) = (self.cancel.clone(), 0);
        while !self.jobs.is_empty() {
            let is_short = slices < SHORT_WALK_SLICES && self.entries_seen < SHORT_WALK_ENTRIES;
            let lane = if is_short { Lane::Short } else { Lane::Long };
            let workspace = disk.workspace.clone();
            self = disk.lanes.run(lane, &cancel, move || self.slice(&workspace, lane).map(|()| self)).await?;
            slices += 1;
        }
        Ok(self.collector)
    }

    fn slice(&mut self, workspace: &Workspace, lane: Lane) -> Result<(), FileError> {
        let root = workspace.open(self.generated).map_err(DiskError::walking)?;
        let end = Instant::now() + SLICE;
        // The long lane lets a job run over, or one that takes more than a slice would never finish.
        let give_up = (lane == Lane::Short).then_some(end);
        while let Some(job) = self.jobs.pop() {
            let waiting = self.jobs.len();
            let (path, outcome) = match &job {
                Job::List(path, inherited) => (path, self.list(&root, path, inherited.clone(), give_up)),
                Job::Search(path) => (path, self.search(&root, path, give_up)),
            };
            match outcome {
                Ok(()) => {}
                Err(Stop::TooLong) => {
                    self.jobs.truncate(waiting);
                    self.jobs.push(job);
                }
                Err(Stop::DiskError(error)) if !path.is_empty() && is_out_of_reach(&error) => {}
                Err(Stop::DiskError(error)) => return Err(error.walking()),
                Err(Stop::Ended(error)) => return Err(error),
            }
            if self.cancel.is_cancelled() {
                return Err(FileError::Cancelled);
            }
            if Instant::now() >= end {
                break;
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        root: &Root,
        path: &str,
        Inherited { mut hidden, mut git }: Inherited,
        give_up: Option<Instant>,
    ) -> Result<(), Stop> {
        let directory = handles::open_listing(&root.handle, path)?;
        let mut child = if path.is_empty() { String::new() } else { format!("{path}/") };
        // Reading a large index must not make the listing start again, and read it again.
        let started = Instant::now();
        if path.is_empty() {
            (hidden, git) = (root.rules_in(Path::new(""))?, git.map(|_| GitView::above(root.directory)).transpose()?);
        } else {
            root.add_own_list(&mut hidden, &directory, &child)?;
        }
        if let Some(git) = &mut git {
            git.enter(&directory, root.directory, &child)?;
        }
        let give_up = give_up.map(|time| time + started.elapsed());
        let prefix = child.len();
        handles::list(&directory, |name, kind| {
            self.entries_seen += 1;
            if self.entries_seen.is_multiple_of(ENTRIES_PER_CHECK) {
                if self.cancel.is_cancelled() {
                    return Err(Stop::Ended(FileError::Cancelled));
                }
                if has_passed(give_up) {
                    return Err(Stop::TooLong);
                }
            }
            child.truncate(prefix);
            child.push_str(name);
            let is_directory = kind == FileType::Directory;
            let is_wanted = (is_directory || kind == FileType::RegularFile)
                && self.collector.wants(&child, is_directory)
                && !hidden.ignore(&child, is_directory)
                && !(git.is_some() && name == ".git");
            if !is_wanted {
                return Ok(());
            }
            match git.as_ref().map(|git| git.of_entry(&child, is_directory)) {
                Some(None) => {}
                view if is_directory => {
                    self.jobs.push(Job::List(child.clone(), Inherited { hidden: hidden.clone(), git: view.flatten() }))
                }
                _ => self.collector.take(&child, &mut self.jobs)?,
            }
            Ok(())
        })
    }

    fn search(&mut self, root: &Root, path: &str, give_up: Option<Instant>) -> Result<(), Stop> {
        let file = handles::open_file_below(&root.handle, path)?.file;
        let mut content = Watched { file, give_up, stop: None };
        self.collector.search(path, &mut content, &self.cancel)?;
        content.stop.map_or(Ok(()), Err)
    }
}

/// Something that is forbidden, hidden by a list that cannot be read, or that was removed or replaced since it was listed, is passed over.
fn is_out_of_reach(error: &DiskError) -> bool {
    matches!(error, DiskError::Special | DiskError::BadHiddenList(_))
        || matches!(
            error.errno(),
            Some(Errno::ACCESS | Errno::PERM | Errno::NOENT | Errno::NOTDIR | Errno::ISDIR | Errno::LOOP)
        )
}

fn has_passed(time: Option<Instant>) -> bool {
    time.is_some_and(|time| Instant::now() >= time)
}

/// Remembers why a file's reading failed, since the collector only passes over such a file.
struct Watched {
    file: File,
    give_up: Option<Instant>,
    stop: Option<Stop>,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stop = Some(if has_passed(self.give_up) {
            Stop::TooLong
        } else {
            match rustix::io::retry_on_intr(|| rustix::io::read(&self.file, &mut *buffer)) {
                Ok(length) => return Ok(length),
                Err(errno) => Stop::DiskError(errno.into()),
            }
        });
        Err(io::ErrorKind::Other.into())
    }
}
