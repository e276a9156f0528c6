//! Looks for the hidden files under a directory, the nearest first. It blocks.
//!
//! It leaves out installed packages, tools' caches, and git's and xmd's own directories.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::visibility::{HiddenBy, Privacy, Verdict, Visibility};
use super::{Root, Workspace, handles};

const MAX_ENTRIES: usize = 200_000;
/// One ignored tree of build products must not use them all up.
const MAX_ENTRIES_IN_IGNORED: usize = 10_000;
/// Tools put one of these in a directory that holds only what they made or installed.
const SIGNS_OF_TOOLS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub(super) struct Found {
    pub files: Vec<(PathBuf, HiddenBy)>,
    /// Whether every entry was seen.
    pub is_complete: bool,
}

/// One that is yet to be listed.
struct Directory {
    /// Empty, or ending in a slash.
    prefix: String,
    /// `None` where the rules cannot be read, so that every file counts as hidden.
    visibility: Option<Visibility>,
    /// The entries seen in the ignored tree to which it belongs, if it belongs to one.
    ignored_entries: Option<Rc<Cell<usize>>>,
}

/// Stops once it has found `wanted` files under the canonical directory `top`.
pub(super) fn search(top: &Path, privacy: &Privacy, wanted: usize) -> Found {
    let workspace = Workspace::new(top.to_owned(), privacy.clone());
    let root = workspace.open(true).ok();
    let visibility = root.as_ref().and_then(|root| root.visibility_in(Path::new("")).ok()?);
    let mut open = VecDeque::from([Directory { prefix: String::new(), visibility, ignored_entries: None }]);
    let mut found = Found { files: Vec::new(), is_complete: true };
    let mut entries = 0;
    while let Some(directory) = open.pop_front() {
        for entry in fs::read_dir(top.join(&directory.prefix)).into_iter().flatten().flatten() {
            entries += 1;
            if entries > MAX_ENTRIES || found.files.len() == wanted {
                return Found { is_complete: false, ..found };
            }
            if !directory.admit_entry() {
                found.is_complete = false;
                break;
            }
            let path = format!("{}{}", directory.prefix, entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                open.extend(directory.subdirectory(root.as_ref(), &path));
            } else if let Some(rule) = directory.rule_for(&path) {
                found.files.push((entry.path(), rule));
            }
        }
    }
    found
}

impl Directory {
    fn admit_entry(&self) -> bool {
        let Some(entries) = &self.ignored_entries else { return true };
        entries.update(|entries| entries + 1);
        entries.get() <= MAX_ENTRIES_IN_IGNORED
    }

    fn rule_for(&self, file: &str) -> Option<HiddenBy> {
        match self.visibility.as_ref().map(|visibility| visibility.of_file(file)) {
            Some(Verdict::Shown | Verdict::ShownIfNamed | Verdict::Hidden(HiddenBy::GitDirectory)) => None,
            Some(Verdict::Hidden(rule)) => Some(rule),
            None => Some(HiddenBy::List),
        }
    }

    /// `None` for one that is left out.
    fn subdirectory(&self, root: Option<&Root>, path: &str) -> Option<Self> {
        let prefix = format!("{path}/");
        let mut ignored_entries = self.ignored_entries.clone();
        let (Some(root), Some(parent)) = (root, &self.visibility) else {
            return Some(Self { prefix, visibility: None, ignored_entries });
        };
        let mut visibility = parent.in_subdirectory(path);
        let handle = handles::enter_below(&root.handle, path).ok()?;
        match visibility.of_directory(path) {
            Verdict::Hidden(HiddenBy::GitDirectory | HiddenBy::StateDirectory) => return None,
            Verdict::ShownIfNamed if visibility.is_in_packages() => return None,
            Verdict::ShownIfNamed if SIGNS_OF_TOOLS.iter().any(|sign| handle.exists(sign)) => return None,
            Verdict::ShownIfNamed => ignored_entries = ignored_entries.or_else(|| Some(Rc::default())),
            Verdict::Shown | Verdict::Hidden(_) => {}
        }
        let has_rules = root.add_own_rules(&mut visibility, &handle, &prefix).is_ok();
        Some(Self { prefix, visibility: has_rules.then_some(visibility), ignored_entries })
    }
}
