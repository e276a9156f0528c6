//! Hides in a worktree what is hidden in its checkout, whether or not the person has committed the rules for that.
//!
//! All of it blocks.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::BranchError;
use crate::adapters::disk::{Privacy, PrivateFiles};
use crate::adapters::git::{StatusEntry, read_file};

const LIST: &str = ".xmdignore";

/// The place in `folder` for the top of the worktree. A `.xmdignore` above the checkout hides files in it, so each of
/// those is copied, and the worktree lies as far below the copy.
pub(super) fn place_below_lists(checkout: &Path, folder: &Path) -> Result<PathBuf, BranchError> {
    let parents: Vec<_> = checkout.ancestors().skip(1).filter(|parent| has_list(parent)).collect();
    let highest = parents.last().copied().or(checkout.parent()).unwrap_or(checkout);
    let place = |path: &Path| folder.join(path.strip_prefix(highest).unwrap_or(Path::new("")));
    for parent in parents {
        fs::create_dir_all(place(parent)).map_err(|cause| BranchError::at(folder, &cause))?;
        copy_list(parent, &place(parent))?;
    }
    Ok(place(checkout))
}

/// Gives each directory of the worktree the list that it has in the checkout. Git's status would not name them all.
pub(super) fn copy_lists(checkout: &Path, worktree: &Path) -> Result<(), BranchError> {
    let mut ahead = vec![(checkout.to_owned(), worktree.to_owned())];
    while let Some((original, directory)) = ahead.pop() {
        if has_list(&original) {
            copy_list(&original, &directory)?;
        }
        let mut look_inside = || {
            for entry in fs::read_dir(&directory)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    ahead.push((original.join(entry.file_name()), entry.path()));
                }
            }
            Ok(())
        };
        look_inside().map_err(|cause| BranchError::at(&directory, &cause))?;
    }
    Ok(())
}

/// After `git rm --cached`, the checkout hides a file that git ignores. The worktree tracks that file and would show it,
/// so a list beside the worktree names it.
pub(super) fn hide_untracked(status: &[StatusEntry], checkout: &Path, worktree: &Path) -> Result<(), BranchError> {
    let paths = |letters: [u8; 2]| status.iter().filter(move |it| it.letters == letters).map(|it| it.path.as_path());
    let (Some(name), Some(_)) = (worktree.file_name(), paths(*b"D ").next()) else { return Ok(()) };
    let are_hidden = PrivateFiles::new(checkout, Privacy::default()).are_hidden(paths(*b"D "));
    let hidden = paths(*b"D ").zip(are_hidden).filter_map(|(path, is_hidden)| is_hidden.then_some(path));
    // One line for a directory that is ignored as a whole keeps the list short.
    let ignored: HashSet<_> = paths(*b"!!").collect();
    let named: BTreeSet<_> =
        hidden.map(|path| path.ancestors().find(|it| ignored.contains(it)).unwrap_or(path)).collect();
    let lines: String =
        named.into_iter().map(|path| format!("\n/{}", pattern_for(&Path::new(name).join(path)))).collect();

    let list = worktree.with_file_name(LIST);
    let add = || -> io::Result<()> {
        // The list that was copied there may have another encoding.
        let earlier = if list.exists() { read_file(&list)? } else { Vec::new() };
        let earlier = xmd_runtime::files::decode(earlier).map_err(|_| io::ErrorKind::InvalidData)?;
        File::create(&list)?.write_all((earlier + &lines).as_bytes())
    };
    add().map_err(|cause| BranchError::at(&list, &cause))
}

/// Whatever could have a meaning in a pattern matches any text, since hiding more is the safe mistake.
fn pattern_for(path: &Path) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "/._-".contains(character);
    let path = path.to_string_lossy();
    let mut pattern: Vec<_> = path.chars().map(|character| if is_plain(character) { character } else { '*' }).collect();
    pattern.dedup_by(|later, earlier| [*later, *earlier] == ['*', '*']);
    pattern.into_iter().collect()
}

fn has_list(directory: &Path) -> bool {
    directory.join(LIST).symlink_metadata().is_ok()
}

fn copy_list(from: &Path, to: &Path) -> Result<(), BranchError> {
    let (list, copy) = (from.join(LIST), to.join(LIST));
    let text = read_file(&list).map_err(|cause| BranchError::at(&list, &cause))?;
    if read_file(&copy).is_ok_and(|committed| committed == text) {
        return Ok(());
    }
    // The commit may have a link there, which must not be written through.
    let _may_be_missing = fs::remove_file(&copy);
    fs::write(&copy, text).map_err(|cause| BranchError::at(&copy, &cause))
}
