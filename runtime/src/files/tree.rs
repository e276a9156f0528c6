//! Works out what a change does to the files as they would then be. The preview and the run both ask here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::edit::rewrite;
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
    /// It was computed after this file had been read in this encoding, which it keeps even if the file has gone since.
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

    /// Whether it is the last step of moving a directory, which changes no file.
    pub(crate) fn is_of_empty_directory(&self) -> bool {
        self.path().as_str().ends_with('/')
    }

    /// Whether the line numbers of later hunks are counted in the text that it leaves, and not in the earlier one.
    pub fn restarts_line_numbers(&self) -> bool {
        matches!(self, Self::Create { .. } | Self::Delete(_) | Self::Write { source: TextSource::Fixed, .. })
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
    /// A conflict within the document, which no command can cure.
    Contradiction(Conflict),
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
    /// By [`File::key`].
    changed: BTreeMap<String, File>,
    /// By own path.
    pasts: HashMap<String, Past>,
}

/// What is known of a file from the steps that came before it was looked up.
#[derive(Debug, Clone, Default)]
struct Past {
    /// What it held before them.
    original: Option<Arc<[u8]>>,
    /// The spelling under which one of them last wrote it.
    written_as: Option<String>,
}

#[derive(Clone)]
struct File {
    /// Its own path as it was looked up, which is the same for every spelling.
    key: String,
    /// Its own path as it is stored by now.
    path: String,
    version: Option<FileVersion>,
    read_only: bool,
    /// The text in which the line numbers of hunks are counted.
    original: Option<Arc<[u8]>>,
    /// The spelling under which a step last wrote it.
    written_as: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Links {
    Follow,
    /// Like `rm` and `mv`, the change is to a link itself.
    Keep,
}

impl<'a> Tree<'a> {
    pub fn new(lookups: &'a Lookups) -> Self {
        Self { lookups, changed: BTreeMap::new(), pasts: HashMap::new() }
    }

    /// Tells of the steps that were made outside this tree to the file with this own path.
    pub fn set_past(&mut self, path: String, original: Option<Arc<[u8]>>, written_as: Option<String>) {
        self.pasts.insert(path, Past { original, written_as });
    }

    /// Makes the change in this tree, and gives it as a value.
    pub fn apply(&mut self, change: &Change) -> Result<FileChange, Obstacle> {
        let (file, after) = match change {
            Change::Move { path, to } => return self.rename(path, to),
            Change::Delete(path) => (self.removable(path)?, None),
            Change::Write { path, text, source } => {
                let file = self.writable(path)?;
                let read_as = if let TextSource::SameFile(encoding) = source { Some(*encoding) } else { None };
                let after = FileVersion::new(file.kind(), rewrite(file.content(), text, read_as)?);
                (file, Some(after))
            }
            Change::Edit(path, edit) => self.edit(path, edit).map(|(file, after)| (file, Some(after)))?,
            Change::Create { path, text, executable, replace } => {
                if !replace {
                    self.require_absent(path, "it exists already", "edit it, or set `replace` to overwrite it")?;
                }
                let file = self.writable(path)?;
                let kind = if *executable { FileKind::Executable } else { file.kind() };
                let after = FileVersion::new(kind, rewrite(file.content(), text, None)?);
                (file, Some(after))
            }
        };
        let original = file.original.clone().filter(|_| !change.restarts_line_numbers());
        self.put(File {
            version: after.clone(),
            read_only: file.read_only && after.is_some(),
            original: original.or_else(|| Some(after.as_ref()?.content.clone())),
            written_as: after.as_ref().and(self.spelling(change.path(), &file)).map(str::to_owned),
            ..file.clone()
        });
        Ok(FileChange::new(file.path, file.version, after))
    }

    /// Takes over a change that was made in another tree.
    pub fn follow(&mut self, other: &Self, change: &Change) {
        for entry in change.paths().filter_map(|path| other.entry(path).ok()) {
            let keys = std::iter::once(&entry.path).chain(entry.link.as_ref().map(|(link, _)| link));
            keys.filter_map(|key| other.changed.get(key)).for_each(|file| self.put(file.clone()));
        }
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

    pub fn has_lookup(&self, path: &WorkspacePath) -> bool {
        self.lookups.contains_key(path.as_written())
    }

    /// Whether a walk would find a file at `path` by now whose text passes `test`, or might.
    pub fn may_hold(&self, path: &WorkspacePath, test: impl FnOnce(&[u8]) -> bool) -> bool {
        match self.file(path, Links::Keep) {
            Ok(file) if file.kind() == FileKind::Link || file.path != path.as_str() => false,
            Ok(file) => file.content().and_then(Encoding::take_off).is_some_and(|(_, text)| test(&text)),
            Err(_) => true,
        }
    }

    /// The own path of the file to which `path` leads.
    pub fn name(&self, path: &WorkspacePath) -> String {
        match self.entry(path) {
            Ok(entry) => entry.path.clone(),
            Err(_) => path.as_str().to_owned(),
        }
    }

    fn edit(&self, path: &WorkspacePath, edit: &Edit) -> Result<(File, FileVersion), Obstacle> {
        let mut new_kind = None;
        if let Edit::Hunks(patch) = edit {
            let entry = self.entry(path)?;
            let paths = [path.as_str(), &entry.path];
            patch.check_names(&paths, entry.workspace.as_deref()).map_err(Obstacle::Contradiction)?;
            new_kind = patch.new_kind();
        }
        let file = self.writable(path)?;
        let missing = || Conflict::new("it does not exist", "check the path, or use `<File.Create>`");
        let before = file.content().ok_or_else(missing)?;
        let content = edit.apply_since(file.original.as_deref().unwrap_or(before), before)?;
        let after = FileVersion::new(new_kind.unwrap_or(file.kind()), content);
        Ok((file, after))
    }

    fn removable(&self, path: &WorkspacePath) -> Result<File, Obstacle> {
        let file = self.unless_directory(self.file(path, Links::Keep)?)?;
        match file.written_as.as_deref().filter(|written| Some(*written) != self.spelling(path, &file)) {
            Some(written) => Err(Obstacle::Contradiction(Conflict::new(
                format!("on this disk it is the file that an earlier step writes as `{written}`"),
                RESPELL,
            ))),
            None => Ok(file),
        }
    }

    fn rename(&mut self, path: &WorkspacePath, to: &WorkspacePath) -> Result<FileChange, Obstacle> {
        let source = self.file(path, Links::Keep)?;
        if source.version.is_none() {
            return Err(Conflict::new("it does not exist", "check the path").into());
        }
        let is_link = self.entry(to)?.link.is_some();
        let respelling = self.spelling(to, &source).filter(|spelling| !is_link && *spelling != source.path);
        let (key, destination) = match respelling {
            Some(spelling) => (source.key.clone(), spelling.to_owned()),
            None => {
                self.require_absent(to, "that exists already", "delete it first, or choose another name")?;
                self.writable(to).map(|file| (file.key, file.path))?
            }
        };
        self.put(File::new(&source.key, None));
        self.put(File { key, path: destination.clone(), written_as: None, ..source.clone() });
        Ok(FileChange {
            path: destination,
            moved_from: Some(source.path),
            before: source.version.clone(),
            after: source.version,
        })
    }

    fn put(&mut self, file: File) {
        self.changed.insert(file.key.clone(), file);
    }

    /// The own path of `file` as `path` spells it, if that leads to this file.
    fn spelling(&self, path: &WorkspacePath, file: &File) -> Option<&'a str> {
        let entry = self.entry(path).ok().filter(|entry| entry.path == file.key)?;
        Some(entry.other_spelling.as_ref().unwrap_or(&entry.path))
    }

    fn entry(&self, path: &WorkspacePath) -> Result<&'a FileEntry, Obstacle> {
        match self.lookups.get(path.as_written()) {
            Some(Lookup::Found(entry)) => Ok(entry),
            Some(Lookup::Refused(refusal)) => Err(Obstacle::Refused(refusal.message.clone())),
            Some(Lookup::Unsupported) | None => Err(Obstacle::NotCompared),
        }
    }

    fn require_absent(&self, path: &WorkspacePath, cause: &str, next_step: &str) -> Result<(), Obstacle> {
        let entry = self.entry(path)?;
        let is_unread = matches!(entry.presence, Presence::Unread(_)) && !self.changed.contains_key(&entry.path);
        let conflict = match entry.other_spelling {
            _ if !is_unread && self.file(path, Links::Keep)?.version.is_none() => return Ok(()),
            Some(_) => Conflict::new(format!("{cause}, as `{}`, since this disk folds case", entry.path), RESPELL),
            None => Conflict::new(cause, next_step),
        };
        Err(conflict.into())
    }

    fn file(&self, path: &WorkspacePath, links: Links) -> Result<File, Obstacle> {
        let entry = self.entry(path)?;
        // Where the path leads once a link on its way has changed was not looked up.
        let own_link = entry.link.as_ref().map(|(link, _)| link);
        let has_new_route =
            entry.links_followed.iter().any(|link| Some(link) != own_link && self.changed.contains_key(link));
        if has_new_route {
            return Err(Obstacle::NotCompared);
        }
        let file = match &entry.link {
            Some((link, _)) if self.changed.contains_key(link) => self.changed[link].clone(),
            Some((link, version)) if links == Links::Keep => File::new(link, Some(version.clone())),
            _ if self.changed.contains_key(&entry.path) => self.changed[&entry.path].clone(),
            _ => {
                let version = match &entry.presence {
                    Presence::Missing | Presence::BelowFile => None,
                    Presence::Read(version) => Some(version.clone()),
                    Presence::Unread(_) => return Err(Obstacle::NotCompared),
                };
                let file = File::new(&entry.path, version);
                let Past { original, written_as } = self.pasts.get(&entry.path).cloned().unwrap_or_default();
                File { read_only: entry.read_only, original: original.or(file.original.clone()), written_as, ..file }
            }
        };
        // Where a link leads once it has been moved was not looked up.
        if links == Links::Follow && file.kind() == FileKind::Link { Err(Obstacle::NotCompared) } else { Ok(file) }
    }

    fn writable(&self, path: &WorkspacePath) -> Result<File, Obstacle> {
        let mut file = self.file(path, Links::Follow)?;
        if let Some(spelling) = self.spelling(path, &file).filter(|_| file.version.is_none()) {
            file.path = spelling.to_owned();
        }
        if file.read_only {
            return Err(
                Conflict::new("it is read-only", "if it may be changed, give it a write bit with `chmod u+w`").into()
            );
        }
        let parents = file.key.match_indices('/').filter_map(|(end, _)| self.changed.get(&file.key[..end]));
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
        let inside = format!("{}/", file.key);
        if self.changed.range(inside.clone()..).next().is_some_and(|(other, _)| other.starts_with(&inside)) {
            return Err(Conflict::new("an earlier step makes it a directory", "give the path of a file").into());
        }
        Ok(file)
    }
}

const RESPELL: &str = "to change the case of a name, use `<File.Move>`, and then edit the file under its new name";

impl File {
    fn new(path: &str, version: Option<FileVersion>) -> Self {
        let original = version.as_ref().map(|version| version.content.clone());
        Self { key: path.to_owned(), path: path.to_owned(), version, read_only: false, original, written_as: None }
    }

    fn content(&self) -> Option<&[u8]> {
        Some(&self.version.as_ref()?.content)
    }

    fn kind(&self) -> FileKind {
        self.version.as_ref().map_or(FileKind::Regular, |version| version.kind)
    }
}
