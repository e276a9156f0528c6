//! Looks at the user's files, and keeps the bytes of those that are not kept yet. It follows no link.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread;

use rustix::fs::OFlags;
use tokio_util::sync::CancellationToken;

use super::super::name::Name;
use super::super::{At, Result, StateError, now};
use super::git;
use super::node::{Node, Stat, Tree, is_directory};
use super::objects::Objects;
use super::snapshot::Snapshot;
use crate::adapters::git::is_top;

/// A data set or a disk image that nobody thought to ignore must not be copied before every run.
const LARGEST_FILE: u64 = 256 << 20;
/// The same for very many smaller ones: what one run may add to the store.
const MOST_BYTES: u64 = 2 << 30;
const MAX_THREADS: usize = 8;

pub struct Scanner<'a> {
    pub root: &'a Path,
    pub objects: &'a Objects,
    pub cancel: &'a CancellationToken,
}

/// What a scan of the whole tree goes by.
pub struct Rules<'a> {
    /// The last scan, whose files need not be read again if they look the same.
    pub known: &'a Snapshot,
    /// Whether `known` is the start of this same run. What it skipped and covered then still holds, whatever the
    /// run did to the ignore rules: a file that merely stopped being ignored must not be taken for a new one.
    pub is_end_of_run: bool,
    /// The devices and inodes of xmd's own files.
    pub own: &'a [(u64, u64)],
}

impl Scanner<'_> {
    /// One path, with its bytes kept whatever their size.
    pub fn one(&self, name: &Name) -> Result<Option<Node>> {
        let is_real = |parent| fs::symlink_metadata(self.root.join(parent)).is_ok_and(|found| found.is_dir());
        if !name.parents().all(is_real) {
            return Ok(None);
        }
        let path = self.root.join(name.path());
        let Some(metadata) = unless_gone(fs::symlink_metadata(&path)).at(&path)? else { return Ok(None) };
        self.node(name, &metadata, true)
    }

    /// Everything that git does not ignore. `ignored` is git's answer for the root.
    pub fn all(&self, ignored: Vec<PathBuf>, rules: &Rules<'_>) -> Result<Snapshot> {
        let (time, mut found) = (now(), Vec::new());
        let mut ignored: HashSet<Name> = ignored.into_iter().map(Name::new).collect();
        let mut level = vec![Name::default()];
        while !level.is_empty() {
            let listed = in_parallel(&level, |directory| self.list(directory, &ignored, rules))?;
            level.clear();
            for Listing { nodes, nested_ignored } in listed {
                level.extend(nodes.iter().filter(|(_, node)| is_directory(Some(node))).map(|(name, _)| name.clone()));
                ignored.extend(nested_ignored);
                found.extend(nodes);
            }
        }
        // Of two nodes with one name, the later stands.
        Ok(Snapshot { time, tree: Tree::from_iter(found) })
    }

    fn list(&self, directory: &Name, ignored: &HashSet<Name>, rules: &Rules<'_>) -> Result<Listing> {
        let (path, is_root) = (self.root.join(directory.path()), *directory == Name::default());
        let skipped = || Listing { nodes: vec![(directory.clone(), Node::Skipped)], nested_ignored: HashSet::new() };
        let entries = match unless_gone(fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>)) {
            Err(error) if is_out_of_reach(&error) && !is_root => return Ok(skipped()),
            entries => entries.at(&path)?.unwrap_or_default(),
        };
        let is_nested = !is_root && entries.iter().any(|entry| entry.file_name() == ".git") && is_top(&path);
        let nested_ignored = match is_nested.then(|| git::ignored(&path, self.cancel)).transpose() {
            Ok(paths) => paths.into_iter().flatten().map(|path| directory.join(path)).collect(),
            Err(StateError::Git(_)) if rules.is_end_of_run => HashSet::new(),
            Err(StateError::Git(_)) => return Ok(skipped()),
            Err(error) => return Err(error),
        };
        let nodes = self.nodes(directory, &entries, if is_nested { &nested_ignored } else { ignored }, rules)?;
        Ok(nodes.map_or_else(skipped, |nodes| Listing { nodes, nested_ignored }))
    }

    /// `None` if the entries cannot be looked at.
    fn nodes(
        &self,
        directory: &Name,
        entries: &[fs::DirEntry],
        ignored: &HashSet<Name>,
        rules: &Rules<'_>,
    ) -> Result<Option<Vec<(Name, Node)>>> {
        let mut nodes = Vec::with_capacity(entries.len());
        for entry in entries {
            if self.cancel.is_cancelled() {
                return Err(StateError::Cancelled);
            }
            let name = directory.join(entry.file_name());
            let metadata = match unless_gone(entry.metadata()) {
                Ok(Some(metadata)) => metadata,
                Ok(None) => continue,
                Err(error) if is_out_of_reach(&error) => return Ok(None),
                Err(error) => return Err(error).at(&entry.path()),
            };
            let known = rules.known.tree.get(&name);
            let is_ignored = match known {
                Some(known) if rules.is_end_of_run => *known == Node::Skipped,
                _ => ignored.contains(&name),
            };
            let is_git = metadata.is_dir() && name.path().ends_with(".git");
            let node = match known {
                _ if is_ignored || is_git || rules.own.contains(&(metadata.dev(), metadata.ino())) => {
                    Some(Node::Skipped)
                }
                Some(Node::File { stat, .. })
                    if metadata.is_file() && *stat == Stat::of(&metadata) && stat.was_settled_at(rules.known.time) =>
                {
                    known.cloned()
                }
                _ => {
                    let fits = metadata.len() <= LARGEST_FILE && self.objects.added_bytes() <= MOST_BYTES;
                    self.node(&name, &metadata, fits)?
                }
            };
            nodes.extend(node.map(|node| (name, node)));
        }
        Ok(Some(nodes))
    }

    fn node(&self, name: &Name, metadata: &Metadata, keeps_bytes: bool) -> Result<Option<Node>> {
        let (path, stat) = (self.root.join(name.path()), Stat::of(metadata));
        if metadata.is_dir() {
            return Ok(Some(Node::Directory { mode: stat.mode }));
        } else if metadata.is_symlink() {
            return Ok(unless_gone(fs::read_link(&path)).at(&path)?.map(|target| Node::Link(Name::new(target))));
        } else if !metadata.is_file() {
            return Ok(Some(Node::Skipped));
        } else if !keeps_bytes {
            return Ok(Some(Node::File { stat, content: None }));
        }
        // It may have become a link or a named pipe just now.
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        let content = match unless_gone(File::options().read(true).custom_flags(flags).open(&path)) {
            Ok(Some(file)) => Some(self.objects.add_file(file, &path, stat.size, self.cancel)?),
            Ok(None) => return Ok(None),
            Err(error) if is_out_of_reach(&error) => None,
            Err(error) => return Err(error).at(&path),
        };
        Ok(Some(Node::File { stat, content }))
    }
}

/// What is in one directory.
struct Listing {
    nodes: Vec<(Name, Node)>,
    /// A submodule, or any other repository inside this one, has ignore rules of its own.
    nested_ignored: HashSet<Name>,
}

fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// It is closed to this user, or its path is longer than the system takes.
fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidFilename)
}

fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let share = |items: &[T]| items.iter().map(&work).collect::<Result<Vec<_>>>();
    thread::scope(|scope| {
        let start = |items| thread::Builder::new().spawn_scoped(scope, move || share(items)).map_err(|_| items);
        let started: Vec<_> = items.chunks(items.len().div_ceil(threads)).map(start).collect();
        let mut results = Vec::with_capacity(items.len());
        for thread in started {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                Err(no_thread_for_these) => share(no_thread_for_these)?,
            });
        }
        Ok(results)
    })
}
