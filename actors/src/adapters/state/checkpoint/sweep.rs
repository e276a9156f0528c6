//! Removes the objects that no record needs any more, and joins small packs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::super::durable::Lock;
use super::super::{At, Result, State, StateError, entries};
use super::id::Id;
use super::node::Node;
use super::objects::{self, Objects};
use super::pack::Pack;
use super::record::{LogLine, Record, Work};
use super::snapshot::Stored;
use super::store::Store;

/// Every run reads the index of every pack, so packs that hold less than this are joined.
const SMALL_PACK: u64 = 1 << 20;

/// Sweeps the store, with those that share its packs. It does nothing while any of them is in use.
pub fn sweep(state: &State, store: &Store) -> Result<()> {
    let Some(shared) = store.packs_path(state) else {
        // A store of format 1 has loose objects alone. Only an undo adds any, under this lock.
        let Some(lock) = store.try_lock()? else { return Ok(()) };
        let objects = Objects::under_lock(store.objects_path(), store.objects_path(), lock)?;
        return remove_loose(store, &needed_by(store, &objects)?);
    };
    let Some(lock) = Lock::try_take(&objects::lock_path(&shared))? else { return Ok(()) };
    let mut objects = Objects::under_lock(shared.clone(), store.objects_path(), lock)?;
    let mut needed = needed_by(store, &objects)?;
    remove_loose(store, &needed)?;
    for other in Store::all(state)?.iter().filter(|other| other.folder != store.folder) {
        // A store that has lost the name of its packs will choose these again, if they are its repository's.
        if other.packs_path(state).is_none_or(|packs| packs == shared) {
            needed.extend(needed_by(other, &objects)?);
        }
    }

    let packs = objects::packs_in(&shared)?;
    let small = packs.iter().filter(|pack| size(pack, |_| true) < SMALL_PACK).count();
    let stays = |pack: &&Pack| {
        let (all, used) = (size(pack, |_| true), size(pack, |id| needed.contains(id)));
        if all < SMALL_PACK { small == 1 && used == all } else { used >= all - all / 4 }
    };
    let staying: HashSet<PathBuf> = packs.iter().filter(stays).map(|pack| pack.path.clone()).collect();
    let before = entries(&shared)?;
    objects.rescue(&needed, |pack| !staying.contains(pack))?;
    let is_pack_or_draft = |path: &&PathBuf| path.extension().is_some();
    before
        .iter()
        .filter(is_pack_or_draft)
        .filter(|path| !staying.contains(*path))
        .try_for_each(|path| fs::remove_file(path).at(path))
}

/// An empty object counts too.
fn size(pack: &Pack, counts: impl Fn(&Id) -> bool) -> u64 {
    let sizes = pack.index.iter().filter(|(id, _)| counts(id)).map(|(_, location)| location.size.max(1));
    sizes.fold(0, u64::saturating_add)
}

fn remove_loose(store: &Store, needed: &HashSet<Id>) -> Result<()> {
    let _only_format_1_has_one = fs::remove_file(store.folder.join("latest.json"));
    let id_of = |path: &Path| Id::parse(path.file_name()?.to_str()?);
    let paths = entries(&store.objects_path())?;
    let mut unneeded = paths.into_iter().filter(|path| id_of(path).is_some_and(|id| !needed.contains(&id)));
    unneeded.try_for_each(|path| fs::remove_file(&path).at(&path))
}

fn needed_by(store: &Store, objects: &Objects) -> Result<HashSet<Id>> {
    let mut needed = HashSet::new();
    unless_damaged(add_tree(&store.scan_path(), objects, &mut needed))?;
    for record in store.records()? {
        unless_damaged(add_record(&record, objects, &mut needed))?;
    }
    Ok(needed)
}

/// What is damaged cannot be undone, so it needs nothing, and must not keep the rest from being swept.
fn unless_damaged(result: Result<()>) -> Result<()> {
    match result {
        Err(StateError::Damaged(_)) => Ok(()),
        Err(StateError::Io { cause, .. }) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn add_record(record: &Record, objects: &Objects, needed: &mut HashSet<Id>) -> Result<()> {
    if let Some(Work::Undo(undo)) = record.start()?.map(|start| start.work) {
        needed.extend(undo.changes.values().flat_map(|change| change.nodes()).filter_map(Node::content));
        needed.extend(undo.head.iter().flat_map(|head| [head.before.index, head.after.index]).flatten());
    }
    if let Some(end) = record.end()? {
        needed.extend(end.objects());
        record.remove_working_files();
    }
    for line in record.log()? {
        if let LogLine::Write(_, Some(node)) = line {
            needed.extend(node.content());
        }
    }
    add_tree(&record.tree_path(), objects, needed)
}

fn add_tree(path: &Path, objects: &Objects, needed: &mut HashSet<Id>) -> Result<()> {
    if let Some((stored, snapshot)) = Stored::read(path, objects)? {
        needed.extend(stored.listing);
        needed.extend(snapshot.tree.values().filter_map(Node::content));
    }
    Ok(())
}
