//! Works out what a change does to the files as they would then be. The preview and the run both ask here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::encoding::Encoding;
use super::{Conflict, Edit, FileChange, FileEntry, FileKind, FileVersion, Lookup, Lookups, Presence, WorkspacePath};

/// What an element asks to have done.
#[derive(Debug, Clone)]
pub enum Change {
    Write { path: WorkspacePath, text: Arc<str>, source: TextSource },
    Delete(WorkspacePath),
    Edit(WorkspacePath, Edit),
    Create { path: WorkspacePath, text: Arc<str>, executable: bool, replace: bool },
    Move { path: WorkspacePath, to: WorkspacePath },
}

/// Where the text of a write comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextSource {
    /// It stands in the document.
    Fixed,
    Computed,
    /// It was computed after this file had been read, and so goes back in the file's encoding.
    SameFile(Encoding),
}

impl Change {
    pub fn path(&self) -> &WorkspacePath {
        let (Self::Write { path, .. }
        | Self::Delete(path)
        | Self::Edit(path, _)
        | Self::Create { path, .. }
        | Self::Move { path, .. }) = self;
        path
    }

    /// The paths to look up before it can be worked out.
    pub fn paths(&self) -> impl Iterator<Item = &WorkspacePath> {
        let destination = if let Self::Move { to, .. } = self { Some(to) } else { None };
        std::iter::once(self.path()).chain(destination)
    }

    /// Roughly its size in bytes.
    pub fn weight(&self) -> usize {
        match self {
            Self::Write { text, .. } | Self::Create { text, .. } => text.len(),
            Self::Edit(_, Edit::Hunks(patch)) => patch.text().len(),
            // Each occurrence multiplies it.
            Self::Edit(_, Edit::Replace(replacement)) => 256 * replacement.new.len(),
            Self::Delete(_) | Self::Move { .. } => 0,
        }
    }

    /// The start of a message that says why it cannot be made.
    pub fn cannot(&self) -> String {
        match self {
            Self::Write { path, .. } => format!("`{path}` cannot be written"),
            Self::Delete(path) => format!("`{path}` cannot be deleted"),
            Self::Edit(path, _) => format!("`{path}` cannot be edited"),
            Self::Create { path, .. } => format!("`{path}` cannot be created"),
            Self::Move { path, to } => format!("`{path}` cannot be moved to `{to}`"),
        }
    }
}

/// Why a change has no [`FileChange`].
#[derive(Debug)]
pub enum Obstacle {
    Conflict(Conflict),
    /// The provider will not have that path touched, and says why.
    Refused(String),
    /// What the file holds is not known.
    NotCompared,
}

impl From<Conflict> for Obstacle {
    fn from(conflict: Conflict) -> Self {
        Self::Conflict(conflict)
    }
}

/// The files that were looked up, with the changes so far on top.
pub struct Tree<'a> {
    lookups: &'a Lookups,
    changed: BTreeMap<String, File>,
    /// The name under which each file with several was written.
    hard_links: HashMap<(u64, u64), String>,
}

#[derive(Clone)]
struct File {
    /// Its own path.
    path: String,
    version: Option<FileVersion>,
    read_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Links {
    Follow,
    /// Like `rm` and `mv`, the change is to a link itself.
    Keep,
}

impl<'a> Tree<'a> {
    pub fn new(lookups: &'a Lookups) -> Self {
        Self { lookups, changed: BTreeMap::new(), hard_links: HashMap::new() }
    }

    /// Makes the change in this tree, and gives it as a value.
    pub fn apply(&mut self, change: &Change) -> Result<FileChange, Obstacle> {
        let (file, after) = match change {
            Change::Move { path, to } => return self.rename(path, to),
            Change::Delete(path) => (self.unless_directory(self.file(path, Links::Keep)?)?, None),
            Change::Write { path, text, source } => {
                let file = self.writable(path)?;
                let encoding = if let TextSource::SameFile(encoding) = source { *encoding } else { Encoding::Unmarked };
                let after = FileVersion::new(file.kind(), encoding.put_on(text.as_bytes().to_vec()));
                (file, Some(after))
            }
            Change::Edit(path, edit) => {
                let file = self.writable(path)?;
                let missing = || Conflict::new("it does not exist", "check the path, or use `<File.Create>`");
                let after =
                    FileVersion::new(file.kind(), edit.apply(&file.version.as_ref().ok_or_else(missing)?.content)?);
                (file, Some(after))
            }
            Change::Create { path, text, executable, replace } => {
                if !replace && self.exists(path)? {
                    return Err(Conflict::new("it exists already", "edit it, or set `replace` to overwrite it").into());
                }
                let file = self.writable(path)?;
                let kind = if *executable { FileKind::Executable } else { file.kind() };
                (file, Some(FileVersion::new(kind, text.as_bytes())))
            }
        };
        if let Some(identity) = self.entry(change.path())?.hard_link.filter(|_| after.is_some()) {
            self.hard_links.insert(identity, file.path.clone());
        }
        let read_only = file.read_only && after.is_some();
        self.put(File { path: file.path.clone(), version: after.clone(), read_only });
        Ok(FileChange::new(file.path, file.version, after))
    }

    /// Takes over a change that was made in another tree.
    pub fn follow(&mut self, other: &Self, change: &FileChange) {
        let paths = std::iter::once(&change.path).chain(&change.moved_from);
        paths.filter_map(|path| other.changed.get(path)).for_each(|file| self.put(file.clone()));
    }

    /// Makes one file as it is in another tree.
    pub fn reset(&mut self, other: &Self, path: &WorkspacePath) {
        let name = self.name(path);
        self.changed.remove(&name);
        self.changed.extend(other.changed.get(&name).map(|file| (name, file.clone())));
    }

    /// The size of the file that was found at `path`.
    pub fn size(&self, path: &WorkspacePath) -> usize {
        self.entry(path).ok().and_then(FileEntry::size).unwrap_or(0) as usize
    }

    /// The own path of the file to which `path` leads.
    pub fn name(&self, path: &WorkspacePath) -> String {
        match self.entry(path) {
            Ok(entry) => entry.path.clone(),
            Err(_) => path.as_str().to_owned(),
        }
    }

    fn rename(&mut self, path: &WorkspacePath, to: &WorkspacePath) -> Result<FileChange, Obstacle> {
        let source = self.file(path, Links::Keep)?;
        if source.version.is_none() {
            return Err(Conflict::new("it does not exist", "check the path").into());
        }
        if self.exists(to)? {
            return Err(Conflict::new("that exists already", "delete it first, or choose another name").into());
        }
        let destination = self.writable(to)?.path;
        self.put(File { path: source.path.clone(), version: None, read_only: false });
        self.put(File { path: destination.clone(), ..source.clone() });
        Ok(FileChange {
            path: destination,
            moved_from: Some(source.path),
            before: source.version.clone(),
            after: source.version,
        })
    }

    fn put(&mut self, file: File) {
        self.changed.insert(file.path.clone(), file);
    }

    fn entry(&self, path: &WorkspacePath) -> Result<&'a FileEntry, Obstacle> {
        match self.lookups.get(path.as_written()) {
            Some(Lookup::Found(entry)) => Ok(entry),
            Some(Lookup::Refused(refusal)) => Err(Obstacle::Refused(refusal.message.clone())),
            Some(Lookup::Unsupported) | None => Err(Obstacle::NotCompared),
        }
    }

    fn exists(&self, path: &WorkspacePath) -> Result<bool, Obstacle> {
        match self.entry(path)? {
            FileEntry { presence: Presence::Unread(_), path, .. } if !self.changed.contains_key(path) => Ok(true),
            _ => Ok(self.file(path, Links::Keep)?.version.is_some()),
        }
    }

    fn file(&self, path: &WorkspacePath, links: Links) -> Result<File, Obstacle> {
        let entry = self.entry(path)?;
        // Where the path leads once a link on its way has changed was not looked up, nor were a file's other names.
        let own_link = entry.link.as_ref().map(|(link, _)| link);
        let has_new_route =
            entry.links_followed.iter().any(|link| Some(link) != own_link && self.changed.contains_key(link));
        let other_name =
            entry.hard_link.and_then(|identity| self.hard_links.get(&identity)).filter(|name| **name != entry.path);
        if has_new_route || other_name.is_some() {
            return Err(Obstacle::NotCompared);
        }
        let file = match &entry.link {
            Some((link, _)) if self.changed.contains_key(link) => self.changed[link].clone(),
            Some((link, version)) if links == Links::Keep => {
                File { path: link.clone(), version: Some(version.clone()), read_only: false }
            }
            _ if self.changed.contains_key(&entry.path) => self.changed[&entry.path].clone(),
            _ => {
                let version = match &entry.presence {
                    Presence::Missing | Presence::BelowFile => None,
                    Presence::Read(version) => Some(version.clone()),
                    Presence::Unread(_) => return Err(Obstacle::NotCompared),
                };
                File { path: entry.path.clone(), version, read_only: entry.read_only }
            }
        };
        // Where a link leads once it has been moved was not looked up.
        if links == Links::Follow && file.kind() == FileKind::Link { Err(Obstacle::NotCompared) } else { Ok(file) }
    }

    fn writable(&self, path: &WorkspacePath) -> Result<File, Obstacle> {
        let file = self.file(path, Links::Follow)?;
        if file.read_only {
            return Err(
                Conflict::new("it is read-only", "if it may be changed, give it a write bit with `chmod u+w`").into()
            );
        }
        let parents = file.path.match_indices('/').filter_map(|(end, _)| self.changed.get(&file.path[..end]));
        let is_below_file = match parents.map(|parent| parent.version.is_some()).max() {
            Some(is_file) => is_file,
            None => matches!(self.entry(path)?.presence, Presence::BelowFile),
        };
        if is_below_file {
            return Err(Conflict::new("one of its parents is not a directory", "choose another path").into());
        }
        self.unless_directory(file)
    }

    fn unless_directory(&self, file: File) -> Result<File, Obstacle> {
        let inside = format!("{}/", file.path);
        if self.changed.range(inside.clone()..).next().is_some_and(|(other, _)| other.starts_with(&inside)) {
            return Err(Conflict::new("an earlier step makes it a directory", "give the path of a file").into());
        }
        Ok(file)
    }
}

impl File {
    fn kind(&self) -> FileKind {
        self.version.as_ref().map_or(FileKind::Regular, |version| version.kind)
    }
}
