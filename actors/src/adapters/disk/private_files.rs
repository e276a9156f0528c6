//! Asks about hidden files from outside a read: for an editor's text, for an agent's own tools, and for a fix.
//!
//! All of it blocks.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use xmd_runtime::base::Refusal;
use xmd_runtime::check::ChangedRules;

use super::error::DiskError;
use super::hidden::Hidden;
use super::hidden_search;
use super::resolve::resolve;
use super::visibility::{HiddenBy, Privacy, real_path};
use super::{Workspace, handles};
use crate::adapters::git;

/// The files in and around a project that an agent may not see.
pub(crate) struct PrivateFiles {
    directory: PathBuf,
    privacy: Privacy,
}

/// A file that an agent may not see.
#[derive(Clone)]
pub(crate) struct PrivateFile {
    pub path: PathBuf,
    /// Only git's rules hide it, so it may as well be a product of the build.
    pub is_only_ignored: bool,
}

impl PrivateFile {
    /// Its text, unless it is binary, is no regular file, or has more bytes than `limit`.
    pub fn text(&self, limit: usize) -> Option<String> {
        text_of(&self.path, limit)
    }

    pub fn is_log(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "log")
    }

    /// Whether it was created since `time`, or is a log that has been written since.
    pub fn is_output_since(&self, time: SystemTime) -> bool {
        let Ok(found) = self.path.metadata() else { return false };
        let made = if self.is_log() { found.modified() } else { found.created() };
        made.is_ok_and(|made| made >= time)
    }
}

impl PrivateFiles {
    pub fn new(directory: &Path, privacy: Privacy) -> Self {
        let directory = real_path(directory);
        Self { privacy: privacy.starting_at(&directory), directory }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The names by which requests read the directories that the user has added.
    pub fn other_directories(&self) -> Vec<String> {
        self.privacy.other_directories(&self.directory).into_iter().map(|other| other.name).collect()
    }

    /// Refuses a path that is hidden. It need not exist, and may lie outside the project.
    pub fn require_visible(&self, path: &Path) -> Result<(), Refusal> {
        let Some(error) = self.refusal(path) else { return Ok(()) };
        Err(error.showing(&path.strip_prefix(&self.directory).unwrap_or(path).display().to_string()))
    }

    /// The file at `path`, if there is one and it is hidden.
    pub fn at(&self, path: &Path) -> Option<PrivateFile> {
        let path = self.locate(path);
        let error = path.is_file().then(|| self.refusal(&path))??;
        Some(PrivateFile { path, is_only_ignored: matches!(error, DiskError::HiddenBy(HiddenBy::GitIgnore)) })
    }

    /// The text of a file in the project that an agent may read, unless it has more bytes than `limit`.
    pub fn visible_text(&self, path: &Path, limit: usize) -> Option<String> {
        let path = self.directory.join(path);
        let is_visible =
            path.is_file() && real_path(&path).starts_with(&self.directory) && self.refusal(&path).is_none();
        is_visible.then(|| text_of(&path, limit))?
    }

    /// Whether each of these files of the project is hidden. Many at once cost far less than each by itself.
    pub fn are_hidden<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Vec<bool> {
        self.would_be_hidden(ChangedRules::new(), paths)
    }

    /// The same once the rules have changed so. The files need not exist.
    pub fn would_be_hidden<'a>(&self, rules: ChangedRules, paths: impl Iterator<Item = &'a Path>) -> Vec<bool> {
        let workspace = Workspace::new(self.directory.clone(), self.privacy.clone());
        let hidden = Hidden::load(&self.directory, &self.privacy);
        // Where the rules cannot be read, every file counts as hidden.
        let root = hidden.and_then(|hidden| workspace.open_with(hidden.with_changed_rules(rules))).ok();
        paths.map(|path| root.as_ref().is_none_or(|root| root.require_visible(path, false).is_err())).collect()
    }

    /// The paths in the project of git's ignore rules, other than each `.gitignore`.
    pub fn excludes_files(&self) -> Vec<String> {
        let repository = git::top(&self.directory).and_then(git::Repository::at);
        let files = repository.iter().flat_map(git::Repository::excludes_files);
        let spellings = files.flat_map(|file| [real_path(&file), file]);
        spellings.filter_map(|file| Some(file.strip_prefix(&self.directory).ok()?.to_str()?.to_owned())).collect()
    }

    /// What a tool that reads the file, or searches the directory, could come upon. `None` if there is no such thing.
    pub fn exposure(&self, path: &Path) -> Option<Exposure> {
        let path = Some(self.locate(path)).filter(|path| path.exists())?;
        if self.refusal(&path).is_some() {
            return Some(Exposure::Hidden);
        }
        if !path.is_dir() {
            return Some(Exposure::None);
        }
        let found = hidden_search::search(&real_path(&path), &self.privacy, 1);
        Some(if found.is_complete && found.files.is_empty() { Exposure::None } else { Exposure::HoldsHidden })
    }

    /// The hidden files under a canonical directory, the nearest first, as far as they can be found soon.
    ///
    /// It leaves out installed packages, tools' caches, and git's and xmd's own directories.
    pub fn under(&self, directory: &Path) -> Vec<PrivateFile> {
        let found = hidden_search::search(directory, &self.privacy, usize::MAX).files.into_iter();
        found.map(|(path, rule)| PrivateFile { path, is_only_ignored: rule == HiddenBy::GitIgnore }).collect()
    }

    /// Those of the project's `hidden` files that are so by name or by `.xmdignore`, and that git has no copy of.
    pub fn untracked_secrets(&self, hidden: &[PrivateFile]) -> Vec<PathBuf> {
        let tracked = git::TrackedFiles::around(&self.directory);
        let secrets = hidden.iter().filter(|file| !file.is_only_ignored);
        let untracked = secrets.filter(|file| !tracked.as_ref().is_some_and(|tracked| tracked.has(&file.path)));
        untracked.filter_map(|file| self.path_inside(file)).map(Path::to_owned).collect()
    }

    /// Its path from the project's directory, if it lies there.
    pub fn path_inside<'a>(&self, file: &'a PrivateFile) -> Option<&'a Path> {
        file.path.strip_prefix(&self.directory).ok()
    }

    fn refusal(&self, path: &Path) -> Option<DiskError> {
        let spelled = self.directory.join(path);
        let by_real_parent = spelled.parent().zip(spelled.file_name()).map(|(it, name)| real_path(it).join(name));
        let spellings = [Some(spelled.clone()).filter(|it| it.starts_with(&self.directory)), by_real_parent];
        spellings.into_iter().flatten().chain([real_path(&spelled)]).find_map(|path| self.judge(&path).err())
    }

    /// Judges an absolute path. One outside the project is judged by the rules of the directory that holds it.
    fn judge(&self, path: &Path) -> Result<(), DiskError> {
        let holder = match path.starts_with(&self.directory) {
            true => self.directory.clone(),
            false => real_path(path.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(path)),
        };
        let Ok(inside) = path.strip_prefix(&holder) else { return Ok(()) };
        let workspace = Workspace::new(holder, self.privacy.clone());
        let root = workspace.open(true)?;
        match resolve(&root, &inside.to_string_lossy(), handles::inspect) {
            Err(DiskError::Outside | DiskError::Special) => Ok(()),
            Err(error) if error.errno().is_some() && !error.is_exhaustion() => Ok(()),
            resolved => resolved.map(drop),
        }
    }

    /// The path that a command or a tool means by these words.
    fn locate(&self, path: &Path) -> PathBuf {
        let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home).ok());
        in_home.and_then(|path| Some(env::home_dir()?.join(path))).unwrap_or_else(|| self.directory.join(path))
    }
}

/// What an agent's own tool could come upon at a path, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    None,
    /// A directory that may be seen, with a hidden file somewhere in it.
    HoldsHidden,
    Hidden,
}

fn text_of(path: &Path, limit: usize) -> Option<String> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= limit as u64)?;
    let bytes = fs::read(path).ok()?;
    let decoded = xmd_runtime::files::decode(bytes.clone()).ok();
    decoded.or_else(|| (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned()))
}
