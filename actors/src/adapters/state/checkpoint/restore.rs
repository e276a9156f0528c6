//! Carries out the steps of an undo, in an order that a later undo can take up at any point.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown, lchown, symlink};
use std::path::Path;

use super::super::durable::Draft;
use super::super::{At, Result};
use super::node::{Change, Changes, Node, Stat, is_directory};
use super::objects::Objects;
use crate::adapters::disk::Disk;
use crate::sys::sync_all;

/// One fixed name, so that what a kill leaves behind can be found.
const DRAFT: &str = ".xmd-undo.tmp";

pub fn apply(root: &Path, objects: &Objects, changes: &Changes) -> Result<()> {
    let steps = || changes.iter().map(|(name, change)| (root.join(name.path()), change));
    steps().try_for_each(|(path, change)| open_up(&path, change).at(&path))?;
    steps().rev().try_for_each(|(path, change)| remove(&path, change).at(&path))?;
    steps().try_for_each(|(path, change)| put_back(&path, change, objects))?;
    steps().rev().try_for_each(|(path, change)| match change.after {
        Some(Node::Directory { mode, .. }) => set_mode(&path, mode).at(&path),
        _ => Ok(()),
    })
}

pub fn remove_drafts(root: &Path, changes: &Changes) {
    let drafts: HashSet<_> = changes.keys().map(|name| root.join(name.path()).with_file_name(DRAFT)).collect();
    drafts.into_iter().for_each(|draft| drop(fs::remove_file(draft)));
}

/// Nothing can be put into a read-only directory, or taken out of it.
fn open_up(path: &Path, change: &Change) -> io::Result<()> {
    match change.before {
        Some(Node::Directory { mode, .. }) if mode & 0o700 != 0o700 => set_mode(path, mode | 0o700),
        _ => Ok(()),
    }
}

/// A file or link that another replaces stays until then, so that its path is never empty.
fn remove(path: &Path, Change { before, after, .. }: &Change) -> io::Result<()> {
    match (is_directory(before.as_ref()), is_directory(after.as_ref())) {
        (true, false) => fs::remove_dir(path),
        (false, becomes_directory) if before.is_some() && (becomes_directory || after.is_none()) => {
            fs::remove_file(path)
        }
        _ => Ok(()),
    }
}

fn put_back(path: &Path, change: &Change, objects: &Objects) -> Result<()> {
    let done = match &change.after {
        Some(Node::Directory { owner, .. }) if !is_directory(change.before.as_ref()) => make_directory(path, *owner),
        Some(Node::Link(target)) => make_link(path, target.path()),
        Some(Node::File { stat, content: Some(id) }) => write(path, stat, &mut objects.reader(*id)?),
        _ => Ok(()),
    };
    done.at(path)
}

fn make_directory(path: &Path, owner: Option<(u32, u32)>) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    if let Some((user, group)) = owner {
        let _as_far_as_allowed = (lchown(path, None, Some(group)), lchown(path, Some(user), None));
    }
    Ok(())
}

fn make_link(path: &Path, target: &Path) -> io::Result<()> {
    let draft = path.with_file_name(DRAFT);
    symlink(target, &draft)?;
    fs::rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Replaces the one name, as a run's own writes do, so that no other hard link changes.
fn write(path: &Path, stat: &Stat, object: &mut dyn Read) -> io::Result<()> {
    let found = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
    match Draft::named(path.with_file_name(DRAFT)) {
        Ok(mut draft) => {
            let replaced = found.and_then(|_| File::open(path).ok());
            fill(&mut draft.file, stat, object, replaced.as_ref())?;
            draft.rename(path)
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied && found.is_some_and(|file| file.nlink() == 1) => {
            write_in_place(path, stat, object)
        }
        Err(error) => Err(error),
    }
}

fn write_in_place(path: &Path, stat: &Stat, object: &mut dyn Read) -> io::Result<()> {
    let _the_open_will_tell = set_mode(path, stat.mode | 0o200);
    fill(&mut File::create(path)?, stat, object, None)
}

fn fill(file: &mut File, stat: &Stat, object: &mut dyn Read, replaced: Option<&File>) -> io::Result<()> {
    io::copy(object, file)?;
    // Only root may give a file away, and only a member may give it to a group. Each is kept where it can be.
    let _ = (fchown(&*file, None, Some(stat.gid)), fchown(&*file, Some(stat.uid), None));
    replaced.map_or(Ok(()), |replaced| Disk::copy_attributes(replaced, file))?;
    if file.metadata()?.mode() & 0o7777 != stat.mode {
        file.set_permissions(Permissions::from_mode(stat.mode))?;
    }
    // Some file systems report a full disk only now.
    sync_all(file)
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}
