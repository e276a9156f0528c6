//! Lists a whole tree, and reads no file's content.

use std::fs::{self, DirEntry, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio_util::sync::CancellationToken;

use super::super::name::Name;
use super::super::{At, Result, StateError};
use super::look::{self, is_out_of_reach, unless_gone};
use super::node::Node;
use super::parallel::in_shares;
use super::snapshot::Snapshot;
use crate::adapters::git::{self, IgnoreRules};

/// Nothing says where a directory outside git ends: it may be a whole home. So only a small one is followed.
const MOST_ENTRIES_OUTSIDE_GIT: u64 = 20_000;
const MOST_BYTES_OUTSIDE_GIT: u64 = 256 << 20;
pub const TOO_LARGE: &str = "outside git, a checkpoint holds at most 20,000 files and 256 MiB";

pub struct Walk<'a> {
    pub root: &'a Path,
    /// The last scan. A file that looks the same gets its content's name from there.
    pub known: &'a Snapshot,
    /// Whether `known` is the start of this same run. What it skipped and covered then still holds, whatever the
    /// run did to the ignore rules: a file that merely stopped being ignored must not be taken for a new one.
    pub is_end_of_run: bool,
    /// The devices and inodes of xmd's own files.
    pub own: &'a [(u64, u64)],
    pub cancel: &'a CancellationToken,
}

pub struct Entry {
    pub name: Name,
    pub node: Node,
    pub is_ignored: bool,
}

#[derive(Default)]
pub struct Listing {
    /// In order of name.
    pub entries: Vec<Entry>,
    /// The directories that git ignores.
    pub ignored: Vec<Name>,
    /// The directories that cannot be looked into.
    pub closed: Vec<Name>,
    /// The directories still to be listed, with the rules that they inherit.
    ahead: Vec<(Name, IgnoreRules)>,
}

impl Listing {
    fn append(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.ignored.append(&mut other.ignored);
        self.closed.append(&mut other.closed);
        self.ahead.append(&mut other.ahead);
    }
}

impl Walk<'_> {
    /// `None` if the tree is [too large](TOO_LARGE).
    pub fn list(&self) -> Result<Option<Listing>> {
        let is_bounded = !self.is_end_of_run && !git::is_top(self.root);
        let seen = AtomicU64::new(0);
        let has_room = || !is_bounded || seen.fetch_add(1, Ordering::Relaxed) < MOST_ENTRIES_OUTSIDE_GIT;
        let mut all = Listing::default();
        all.ahead.push((Name::default(), IgnoreRules::default()));
        while !all.ahead.is_empty() {
            let level = std::mem::take(&mut all.ahead);
            let shares = in_shares(&level, 8, |share| {
                let mut listing = Listing::default();
                for (directory, rules) in share {
                    self.list_directory(directory, rules, &has_room, &mut listing)?;
                }
                Ok(listing)
            })?;
            shares.into_iter().for_each(|listing| all.append(listing));
        }
        let size = |entry: &Entry| match entry.node {
            Node::File { stat, .. } if !entry.is_ignored => stat.size,
            _ => 0,
        };
        let is_too_large = || {
            seen.load(Ordering::Relaxed) > MOST_ENTRIES_OUTSIDE_GIT
                || all.entries.iter().map(size).fold(0, u64::saturating_add) > MOST_BYTES_OUTSIDE_GIT
        };
        if is_bounded && is_too_large() {
            return Ok(None);
        }
        // Each directory is in order already, which this sort makes use of.
        all.entries.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Some(all))
    }

    fn list_directory(
        &self,
        directory: &Name,
        inherited: &IgnoreRules,
        has_room: &(impl Fn() -> bool + Sync),
        listing: &mut Listing,
    ) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(StateError::Cancelled);
        }
        let path = self.root.join(directory.path());
        let list = || {
            let found = fs::read_dir(&path)?.take_while(|_| has_room()).map(|it| it.map(|it| (it.file_name(), it)));
            let mut found = found.collect::<io::Result<Vec<_>>>()?;
            found.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
            let mut rules = inherited.clone();
            if found.iter().any(|(name, _)| name == ".git" || name == ".gitignore") {
                let prefix = directory.join("");
                rules.enter(File::open(&path)?, self.root, &prefix.path().to_string_lossy())?;
            }
            let mut own = Listing { entries: Vec::with_capacity(found.len()), ..Listing::default() };
            for (name, entry) in found {
                unless_gone(self.add(directory.join(name), &entry, &rules, &mut own))?;
            }
            Ok(own)
        };
        match unless_gone(list()) {
            Err(error) if is_out_of_reach(&error) && *directory != Name::default() => {
                listing.closed.push(directory.clone())
            }
            own => listing.append(own.at(&path)?.unwrap_or_default()),
        }
        Ok(())
    }

    fn add(&self, name: Name, entry: &DirEntry, rules: &IgnoreRules, listing: &mut Listing) -> io::Result<()> {
        let metadata = entry.metadata()?;
        let known = self.known.tree.get(&name);
        let text = name.path().to_string_lossy();
        let inside = metadata.is_dir().then(|| rules.in_subdirectory(&text));
        let is_ignored = match (known, &inside) {
            (Some(known), _) if self.is_end_of_run => *known == Node::Skipped,
            (_, Some(inside)) => inside.ignores_all(),
            (_, None) => rules.ignores_file(&text),
        };
        // In a submodule or a linked worktree `.git` is a file, which is restored like any other.
        let is_git = metadata.is_dir() && name.path().ends_with(".git");
        let mut node = look::node_of(&metadata, || fs::read_link(entry.path()))?;
        if is_git || self.own.contains(&(metadata.dev(), metadata.ino())) {
            node = Node::Skipped;
        } else if is_ignored && (self.is_end_of_run || metadata.is_dir()) {
            listing.ignored.extend(metadata.is_dir().then(|| name.clone()));
            node = Node::Skipped;
        } else if let Some(inside) = inside {
            listing.ahead.push((name.clone(), inside));
        } else if let (Node::File { stat, content }, Some(Node::File { stat: last, content: id })) = (&mut node, known)
            && stat == last
            && stat.was_settled_at(self.known.time)
        {
            *content = *id;
        }
        listing.entries.push(Entry { name, node, is_ignored });
        Ok(())
    }
}
