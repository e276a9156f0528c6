//! Asks about hidden files from outside a read: for an editor's text, for an agent's own tools, and for a fix.
//!
//! All of it blocks.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xmd_runtime::base::Refusal;

use super::error::DiskError;
use super::resolve::resolve;
use super::visibility::{HiddenBy, Privacy, Verdict, Visibility, real_path};
use super::{Root, Workspace, handles};

/// A search for hidden files gives up after so many entries.
const MAX_ENTRIES: usize = 200_000;
/// One ignored directory of build products must not use them all up.
const MAX_ENTRIES_IN_IGNORED: usize = 10_000;
/// Tools put one of these in a directory that holds only what they made or installed.
const SIGNS_OF_TOOLS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// The files in and around a project that an agent may not see.
pub(crate) struct PrivateFiles {
    directory: PathBuf,
    privacy: Privacy,
}

/// A file that an agent may not see.
pub(crate) struct PrivateFile {
    pub path: PathBuf,
    /// Only git's rules hide it, so it may as well be a product of the build.
    pub is_only_ignored: bool,
}

impl PrivateFile {
    /// Its text, unless it is binary, is no regular file, or has more bytes than `limit`.
    pub fn text(&self, limit: usize) -> Option<String> {
        self.path.metadata().ok().filter(|found| found.is_file() && found.len() <= limit as u64)?;
        let bytes = fs::read(&self.path).ok()?;
        let decoded = xmd_runtime::files::decode(bytes.clone()).ok();
        decoded.or_else(|| (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Whether it was created since `time`, or is a log that has been written since.
    pub fn is_output_since(&self, time: SystemTime) -> bool {
        let Ok(found) = self.path.metadata() else { return false };
        let is_log = self.path.extension().is_some_and(|extension| extension == "log");
        let made = if is_log { found.modified() } else { found.created() };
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

    /// Refuses a path that is hidden. It need not exist, and may lie outside the project.
    pub fn require_visible(&self, path: &Path) -> Result<(), Refusal> {
        let Some(error) = self.refusal(path) else { return Ok(()) };
        Err(error.showing(&path.strip_prefix(&self.directory).unwrap_or(path).display().to_string()))
    }

    /// The file at `path`, if there is one and it is hidden.
    pub fn at(&self, path: &Path) -> Option<PrivateFile> {
        let path = self.directory.join(path);
        let error = path.is_file().then(|| self.refusal(&path))??;
        Some(PrivateFile { path, is_only_ignored: matches!(error, DiskError::HiddenBy(HiddenBy::GitIgnore)) })
    }

    /// Whether each of these files of the project is hidden. Many at once cost far less than each by itself.
    pub fn are_hidden<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Vec<bool> {
        let workspace = Workspace::new(self.directory.clone(), self.privacy.clone());
        // Where the rules cannot be read, every file counts as hidden.
        let root = workspace.open(true).ok();
        paths.map(|path| root.as_ref().is_none_or(|root| root.require_visible(path, false).is_err())).collect()
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.directory.join(path).exists()
    }

    /// Whether a tool that reads the file, or searches the directory, could come upon something hidden.
    pub fn exposure(&self, path: &Path) -> Exposure {
        let path = self.directory.join(path);
        if !path.exists() {
            return Exposure::None;
        }
        if self.refusal(&path).is_some() {
            return Exposure::Hidden;
        }
        let mut holds_hidden = false;
        let is_complete = !path.is_dir()
            || self.search(&real_path(&path), |_| {
                holds_hidden = true;
                false
            });
        if holds_hidden || !is_complete { Exposure::HoldsHidden } else { Exposure::None }
    }

    /// The hidden files under a canonical directory, the nearest first, as far as they can be found soon.
    ///
    /// It leaves out installed packages, tools' caches, and git's and xmd's own directories.
    pub fn under(&self, directory: &Path) -> Vec<PrivateFile> {
        let mut found = Vec::new();
        self.search(directory, |file| {
            found.push(file);
            true
        });
        found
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

    /// Gives `visit` each hidden file for as long as it answers true. Tells whether the whole tree was seen.
    fn search(&self, directory: &Path, mut visit: impl FnMut(PrivateFile) -> bool) -> bool {
        let workspace = Workspace::new(directory.to_owned(), self.privacy.clone());
        // Where the rules cannot be read, every file counts as hidden.
        let root = workspace.open(true).ok();
        let top = root.as_ref().and_then(|root| root.visibility_in(Path::new("")).ok()?);
        // Each directory comes with the place of its count of entries. An ignored tree has a count of its own.
        let mut open = VecDeque::from([(String::new(), top, None::<usize>)]);
        let mut counts = Vec::new();
        let mut entries_seen = 0;
        while let Some((prefix, visibility, count)) = open.pop_front() {
            for entry in fs::read_dir(directory.join(&prefix)).into_iter().flatten().flatten() {
                entries_seen += 1;
                if entries_seen > MAX_ENTRIES {
                    return false;
                }
                if let Some(count) = count {
                    counts[count] += 1;
                    if counts[count] > MAX_ENTRIES_IN_IGNORED {
                        break;
                    }
                }
                let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let inside = visibility.as_ref().map(|visibility| visibility.in_subdirectory(&path));
                    let verdict = inside.as_ref().map(|inside| inside.of_directory(&path));
                    let is_ignored = verdict == Some(Verdict::ShownIfNamed);
                    let is_left_out =
                        matches!(verdict, Some(Verdict::Hidden(HiddenBy::GitDirectory | HiddenBy::StateDirectory)))
                            || is_ignored && inside.as_ref().is_some_and(Visibility::is_in_packages)
                            || is_ignored && SIGNS_OF_TOOLS.iter().any(|sign| entry.path().join(sign).exists());
                    if is_left_out {
                        continue;
                    }
                    let count = count.or_else(|| {
                        is_ignored.then(|| {
                            counts.push(0);
                            counts.len() - 1
                        })
                    });
                    let inside = root.as_ref().zip(inside).and_then(|(root, inside)| entered(root, inside, &path));
                    open.push_back((path + "/", inside, count));
                    continue;
                }
                let rule = match visibility.as_ref().map(|visibility| visibility.of_file(&path)) {
                    Some(Verdict::Shown | Verdict::ShownIfNamed | Verdict::Hidden(HiddenBy::GitDirectory)) => continue,
                    Some(Verdict::Hidden(rule)) => rule,
                    None => HiddenBy::List,
                };
                if !visit(PrivateFile { path: entry.path(), is_only_ignored: rule == HiddenBy::GitIgnore }) {
                    return false;
                }
            }
        }
        counts.iter().all(|count| *count <= MAX_ENTRIES_IN_IGNORED)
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

fn entered(root: &Root, mut visibility: Visibility, path: &str) -> Option<Visibility> {
    let directory = handles::enter_below(&root.handle, path).ok()?;
    root.add_own_rules(&mut visibility, &directory, &format!("{path}/")).ok()?;
    Some(visibility)
}
