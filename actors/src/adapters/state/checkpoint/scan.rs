//! The two scans of a run with commands: the first keeps what they could change, and the last finds what they did.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::super::name::Name;
use super::super::{Result, now};
use super::id::Id;
use super::look;
use super::node::{Node, is_directory, is_same};
use super::objects::Objects;
use super::pack::PackWriter;
use super::parallel::in_shares;
use super::snapshot::Snapshot;
use super::walk::{Entry, Listing, Walk};
use crate::adapters::disk::{Privacy, PrivateFiles};

/// A data set or a disk image that nobody thought to ignore must not be copied before every run.
const LARGEST_FILE: u64 = 256 << 20;
/// The same for very many smaller ones: what one scan may read.
const MOST_BYTES: u64 = 2 << 30;
/// Ignored files are copied anew for every run, and most are a build's products. So only the smallest are.
const LARGEST_IGNORED_FILE: u64 = 1 << 20;
const MOST_IGNORED_BYTES: u64 = 16 << 20;
const MOST_IGNORED_FILES: usize = 2000;
const FILES_WORTH_A_THREAD: usize = 256;

pub struct Scanned {
    pub snapshot: Snapshot,
    /// The directories that were not looked into.
    pub skipped: Vec<Name>,
    /// What is not covered although git does not ignore it.
    pub gaps: Vec<Name>,
}

/// A file to read, by its place among the entries.
struct Unread {
    place: usize,
    size: u64,
}

/// Stores each file that is not stored yet. Hidden ones go to `hidden_packs`. `None` if the tree is too large.
pub fn first(walk: &Walk<'_>, objects: &mut Objects, hidden_packs: &Path) -> Result<Option<Scanned>> {
    let time = now();
    let Some(Listing { mut entries, mut ignored, closed, .. }) = walk.list()? else { return Ok(None) };
    for entry in &mut entries {
        if let Node::File { content, .. } = &mut entry.node {
            content.take_if(|id| !objects.has(*id));
        }
    }
    let mut unread = within(MOST_BYTES, LARGEST_FILE, unread_files(&entries, |entry| !entry.is_ignored));
    let mut small = unread_files(&entries, |entry| entry.is_ignored);
    small.sort_by_key(|file| file.size);
    small.truncate(MOST_IGNORED_FILES);
    unread.append(&mut within(MOST_IGNORED_BYTES, LARGEST_IGNORED_FILE, small));

    let claimed = Mutex::new(HashSet::new());
    let is_new = |id| !objects.has(id) && claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(id);
    let private = PrivateFiles::new(walk.root, Privacy::default());
    let shares = in_shares(&unread, FILES_WORTH_A_THREAD, |share| {
        let (mut shared, mut hidden) = (PackWriter::in_folder(&objects.shared), PackWriter::in_folder(hidden_packs));
        let are_hidden = private.are_hidden(share.iter().map(|file| entries[file.place].name.path()));
        let mut ids = Vec::with_capacity(share.len());
        for (file, is_hidden) in share.iter().zip(are_hidden) {
            let entry = &entries[file.place];
            let pack = if is_hidden || entry.is_ignored { &mut hidden } else { &mut shared };
            ids.push(look::read(&walk.root.join(entry.name.path()), file.size, Some((pack, &is_new)), walk.cancel)?);
        }
        Ok((ids, [shared.finish()?, hidden.finish()?]))
    })?;
    let (ids, packs): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
    packs.into_iter().flatten().for_each(|pack| objects.add(pack));
    fill_in(&mut entries, &unread, ids);

    let mut gaps = closed.clone();
    let not_kept = unread_files(&entries, |entry| !entry.is_ignored);
    gaps.extend(not_kept.iter().map(|file| entries[file.place].name.clone()));
    let mut snapshot = snapshot(time, entries);
    snapshot.tree.extend(closed.iter().map(|name| (name.clone(), Node::Skipped)));
    ignored.extend(closed);
    Ok(Some(Scanned { snapshot, skipped: ignored, gaps }))
}

/// Names the content of each file that has changed, and stores none: an undo keeps what it replaces.
pub fn last(walk: &Walk<'_>) -> Result<Scanned> {
    let time = now();
    let Listing { mut entries, closed, .. } = walk.list()?.unwrap_or_default();
    let was_left_out = |entry: &Entry| {
        let known = walk.known.tree.get(&entry.name);
        known.is_some_and(|known| known.content().is_none() && is_same(Some(known), Some(&entry.node)))
    };
    let unread = within(MOST_BYTES, LARGEST_FILE, unread_files(&entries, |entry| !was_left_out(entry)));
    let ids = in_shares(&unread, FILES_WORTH_A_THREAD, |share| {
        let path = |file: &Unread| walk.root.join(entries[file.place].name.path());
        share.iter().map(|file| look::read(&path(file), file.size, None, walk.cancel)).collect()
    })?;
    fill_in(&mut entries, &unread, ids);

    let mut snapshot = snapshot(time, entries);
    // What is in a directory that a command has closed is not gone.
    for directory in &closed {
        let prefix = directory.join("");
        let inside =
            walk.known.tree.range(prefix.clone()..).take_while(|(name, _)| name.path().starts_with(prefix.path()));
        snapshot.tree.extend(inside.map(|(name, node)| (name.clone(), node.clone())));
        if !is_directory(walk.known.tree.get(directory)) {
            snapshot.tree.insert(directory.clone(), Node::Skipped);
        }
    }
    Ok(Scanned { snapshot, skipped: closed, gaps: Vec::new() })
}

fn unread_files(entries: &[Entry], is_wanted: impl Fn(&Entry) -> bool) -> Vec<Unread> {
    let unread = |(place, entry): (usize, &Entry)| match entry.node {
        Node::File { stat, content: None } if is_wanted(entry) => Some(Unread { place, size: stat.size }),
        _ => None,
    };
    entries.iter().enumerate().filter_map(unread).collect()
}

fn within(mut room: u64, largest: u64, mut files: Vec<Unread>) -> Vec<Unread> {
    files.retain(|file| {
        let fits = file.size <= largest.min(room);
        room -= if fits { file.size } else { 0 };
        fits
    });
    files
}

fn fill_in(entries: &mut [Entry], files: &[Unread], ids: Vec<Vec<Option<Id>>>) {
    for (file, id) in files.iter().zip(ids.into_iter().flatten()) {
        if let Node::File { content, .. } = &mut entries[file.place].node {
            *content = id;
        }
    }
}

fn snapshot(time: i64, entries: Vec<Entry>) -> Snapshot {
    Snapshot { time, tree: entries.into_iter().map(|entry| (entry.name, entry.node)).collect() }
}
