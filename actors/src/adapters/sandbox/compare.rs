//! What a rehearsal changed: the paths that it touched, each as it is in the project and in the view. All of it blocks.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use xmd_runtime::files::{FileChange, FileKind, FileVersion, name_as_text};
use xmd_runtime::protocol::{ChangeKind, ChangedFile};

use super::entries;
use crate::adapters::git::IgnoredPaths;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_BYTES: u64 = 256 << 20;

/// Each list is in order of path.
#[derive(Debug, Default)]
pub(crate) struct Differences {
    pub changes: Vec<FileChange>,
    pub not_compared: Vec<ChangedFile>,
    pub ignored: Vec<String>,
}

impl Differences {
    /// What git ignores is only named, unless it is among the `written`.
    pub(super) fn among(touched: BTreeSet<PathBuf>, written: &[String], project: &Path, view: &Path) -> Self {
        let (mut differences, mut room) = (Self::default(), MAX_BYTES);
        let (mut ignored, mut rules) = (BTreeSet::new(), Rules::new(project, view));
        let written: BTreeSet<_> = written.iter().map(Path::new).collect();
        for path in touched {
            let name = path.iter().map(|name| name_as_text(name.as_bytes())).collect::<Vec<_>>().join("/");
            if let Some(top) = rules.ignored_part(&path, &name).filter(|_| !written.contains(Path::new(&name))) {
                ignored.insert(top.to_owned());
                continue;
            }
            let (before, after) = (Side::of(project, &path), Side::of(view, &path));
            let change = match (&before, &after) {
                (None, None) => continue,
                (None, _) => ChangeKind::Created,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            let mut read = |side: Option<Side>| side.map_or(Some(None), |side| side.read(&mut room).map(Some));
            match read(before).zip(read(after)) {
                Some((before, after)) if before == after => {}
                Some((before, after)) => differences.changes.push(FileChange::new(name, before, after)),
                None => differences.not_compared.push(ChangedFile::new(name, change)),
            }
        }
        Self { ignored: ignored.into_iter().collect(), ..differences }
    }
}

/// As in a run's checkpoint, what was there at the start keeps the rules of that time, whatever is done to them.
struct Rules<'a> {
    project: &'a Path,
    at_start: IgnoredPaths<'a>,
    at_end: IgnoredPaths<'a>,
}

impl<'a> Rules<'a> {
    fn new(project: &'a Path, view: &'a Path) -> Self {
        Self { project, at_start: IgnoredPaths::new(project, project), at_end: IgnoredPaths::new(project, view) }
    }

    /// `name` is the path as text.
    fn ignored_part<'n>(&mut self, path: &Path, name: &'n str) -> Option<&'n str> {
        let was_there =
            |depth| self.project.join(PathBuf::from_iter(path.iter().take(depth))).symlink_metadata().is_ok();
        match self.at_start.ignored_part(name) {
            Some(part) if was_there(part.split_terminator('/').count()) => Some(part),
            _ if was_there(usize::MAX) => None,
            _ => self.at_end.ignored_part(name),
        }
    }
}

/// A file or link in one of the two trees.
struct Side(PathBuf, Metadata);

impl Side {
    /// What lies behind a link to a directory is not in the tree.
    fn of(top: &Path, path: &Path) -> Option<Self> {
        let mut parents = path.ancestors().skip(1).filter(|parent| *parent != Path::new(""));
        let found = top.join(path).symlink_metadata().ok().filter(|found| found.is_file() || found.is_symlink())?;
        parents.all(|parent| is_directory(&top.join(parent))).then(|| Self(top.join(path), found))
    }

    fn read(self, room: &mut u64) -> Option<FileVersion> {
        let Self(path, found) = self;
        if found.is_symlink() {
            return Some(FileVersion::new(FileKind::Link, path.read_link().ok()?.into_os_string().into_vec()));
        }
        *room = room.checked_sub(found.len()).filter(|_| found.len() <= MAX_FILE_BYTES)?;
        let kind = if found.mode() & 0o100 == 0 { FileKind::Regular } else { FileKind::Executable };
        Some(FileVersion::new(kind, fs::read(path).ok()?))
    }
}

/// An overlay keeps all that was changed in `upper`, so only the directories that are there need to be looked at.
/// It does not look into those that were `copied` there.
pub(super) fn touched_in_overlay(project: &Path, view: &Path, upper: &Path, copied: &[&Path]) -> BTreeSet<PathBuf> {
    let (mut touched, mut open) = (BTreeSet::new(), vec![(PathBuf::new(), true)]);
    while let Some((directory, was_directory)) = open.pop() {
        for entry in entries(&upper.join(&directory)) {
            let path = directory.join(entry.file_name());
            let was_directory = was_directory && is_directory(&project.join(&path));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                open.extend((!copied.contains(&&*path)).then(|| (path.clone(), was_directory)));
                touched.extend(Side::of(project, &path).map(|_| path));
            } else {
                touched.extend(was_directory.then(|| files_under(project, &path)).into_iter().flatten());
                touched.insert(path);
            }
        }
        // A directory that was removed and made again leaves no mark for each file that it held.
        for entry in entries(&project.join(&directory)).filter(|_| was_directory) {
            let path = directory.join(entry.file_name());
            if view.join(&path).symlink_metadata().is_err() {
                touched.extend(if is_directory(&entry.path()) { files_under(project, &path) } else { vec![path] });
            }
        }
    }
    touched
}

/// All but the directories in and below `directory`, by their paths from `top`.
pub(super) fn files_under(top: &Path, directory: &Path) -> Vec<PathBuf> {
    let (mut files, mut open) = (Vec::new(), vec![directory.to_owned()]);
    while let Some(directory) = open.pop() {
        for entry in entries(&top.join(&directory)) {
            let list = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { &mut open } else { &mut files };
            list.push(directory.join(entry.file_name()));
        }
    }
    files
}

fn is_directory(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}
