//! Finds the [`Visibility`] of the directories that one call passes. Lists nest and are inherited, as `.gitignore` files are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cap_std::fs::Dir;
use rustix::io::Errno;
use xmd_runtime::check::ChangedRules;

use super::error::DiskError;
use super::resolve::resolve;
use super::visibility::{Places, Privacy, Verdict, Visibility};
use super::xmdignore::{self, LIST};
use super::{Root, handles};
use crate::adapters::git::patterns::Rules;
use crate::adapters::git::read_open;

/// What one call may not touch. The default, for authored text, is nothing.
#[derive(Debug, Default)]
pub(super) struct Hidden {
    /// What the workspace inherits, if the call is an agent's.
    above: Option<(Arc<Places>, Rules)>,
    /// Each directory that has been asked about, by its path.
    known: RefCell<HashMap<PathBuf, Visibility>>,
    /// The files of the lists that are links, and the links that lead to them.
    linked: RefCell<Vec<PathBuf>>,
    /// What counts in place of the files on the disk, to judge a draft.
    changed_rules: ChangedRules,
}

/// All that is in force in the workspace's own directory.
#[derive(Debug, Clone)]
pub(super) struct TopRules {
    above: (Arc<Places>, Rules),
    visibility: Visibility,
}

/// It does not know which lists are links, so it is only for reading.
impl From<TopRules> for Hidden {
    fn from(TopRules { above, visibility }: TopRules) -> Self {
        Self { above: Some(above), known: HashMap::from([(PathBuf::new(), visibility)]).into(), ..Self::default() }
    }
}

impl Hidden {
    /// For an agent's call.
    pub fn load(workspace: &Path, privacy: &Privacy) -> Result<Self, DiskError> {
        HiddenCache::default().load(workspace, privacy)
    }

    /// Goes by the rules as they would be after these changes.
    pub fn with_changed_rules(self, changed_rules: ChangedRules) -> Self {
        Self { changed_rules, ..self }
    }

    fn changed_text(&self, prefix: &str, name: &str) -> Option<Vec<u8>> {
        if self.changed_rules.is_empty() {
            return None;
        }
        self.changed_rules.get(&format!("{prefix}{name}")).map(|text| text.to_vec())
    }

    pub fn top_rules(&self, visibility: Visibility) -> Option<TopRules> {
        Some(TopRules { above: self.above.clone()?, visibility })
    }

    pub fn applies(&self) -> bool {
        self.above.is_some()
    }

    /// Refuses a change that would alter or add a list, also by making a directory in its place or on a case-blind disk.
    pub fn guard(&self, changed: &Path) -> Result<(), DiskError> {
        let is_list = |path: &Path| {
            path.file_name().is_some_and(|name| [LIST, ".gitignore"].iter().any(|it| name.eq_ignore_ascii_case(it)))
                || self.linked.borrow().iter().any(|linked| linked.as_os_str().eq_ignore_ascii_case(path))
        };
        if self.applies() && changed.ancestors().any(is_list) { Err(DiskError::Protected) } else { Ok(()) }
    }
}

impl Root<'_> {
    /// Refuses a file that is hidden, or a directory in which everything is.
    pub fn require_visible(&self, path: &Path, is_directory: bool) -> Result<(), DiskError> {
        let Some(parent) = self.visibility_in(path.parent().unwrap_or(path))? else { return Ok(()) };
        let path = path.to_string_lossy();
        let verdict =
            if is_directory { parent.in_subdirectory(&path).of_directory(&path) } else { parent.of_file(&path) };
        match verdict {
            Verdict::Hidden(rule) => Err(DiskError::HiddenBy(rule)),
            Verdict::Shown | Verdict::ShownIfNamed => Ok(()),
        }
    }

    /// What an agent may see in a directory of the workspace, which need not exist. `None` if no agent asks.
    pub fn visibility_in(&self, directory: &Path) -> Result<Option<Visibility>, DiskError> {
        let Some((places, lists)) = &self.hidden.above else { return Ok(None) };
        let known = |directory: &Path| self.hidden.known.borrow().get(directory).cloned();
        let unknown: Vec<_> = directory.ancestors().take_while(|directory| known(directory).is_none()).collect();
        let mut reached = directory.ancestors().nth(unknown.len()).and_then(known);
        for directory in unknown.into_iter().rev() {
            let visibility = match reached {
                Some(parent) => self.in_subdirectory(&parent, &directory.to_string_lossy())?,
                None => {
                    let mut top = Visibility::above(self.directory, places.clone(), lists.clone())?;
                    self.add_own_rules(&mut top, &self.handle, "")?;
                    top
                }
            };
            self.hidden.known.borrow_mut().insert(directory.to_owned(), visibility.clone());
            reached = Some(visibility);
        }
        Ok(reached)
    }

    fn in_subdirectory(&self, parent: &Visibility, path: &str) -> Result<Visibility, DiskError> {
        let mut visibility = parent.in_subdirectory(path);
        let directory = match handles::enter_below(&self.handle, path) {
            Ok(directory) => Some(directory),
            // A link's target has its rules read when the way leads there.
            Err(error) if is_absent(&error) || error.errno() == Some(Errno::LOOP) => None,
            Err(error) => return Err(error),
        };
        self.add_rules(&mut visibility, directory.as_ref(), &format!("{path}/"))?;
        Ok(visibility)
    }

    /// Adds the rules that a directory holds. Its path is `prefix`: empty, or ending in a slash.
    pub fn add_own_rules(&self, visibility: &mut Visibility, directory: &Dir, prefix: &str) -> Result<(), DiskError> {
        self.add_rules(visibility, Some(directory), prefix)
    }

    /// A directory that does not exist has only the rules that a draft would give it.
    fn add_rules(&self, visibility: &mut Visibility, directory: Option<&Dir>, prefix: &str) -> Result<(), DiskError> {
        let list = match (self.hidden.changed_text(prefix, LIST), directory) {
            (None, Some(directory)) => self.read_list(directory, prefix)?,
            (changed, _) => changed,
        };
        let list = list.map(xmdignore::compiled).transpose().map_err(DiskError::BadHiddenList)?;
        let gitignore = self.hidden.changed_text(prefix, ".gitignore");
        Ok(visibility.enter(list, gitignore, directory, self.directory, prefix)?)
    }

    /// Fails closed: only a list that plainly is not there hides nothing.
    fn read_list(&self, directory: &Dir, prefix: &str) -> Result<Option<Vec<u8>>, DiskError> {
        let opened = match handles::open_file(directory, LIST.as_ref()) {
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) if error.errno() == Some(Errno::LOOP) => {
                let plain = Root { handle: self.handle.try_clone()?, hidden: Hidden::default(), ..*self };
                let resolved = resolve(&plain, &format!("{prefix}{LIST}"), handles::open_file).map_err(unreadable)?;
                self.hidden.linked.borrow_mut().extend(resolved.links.into_iter().chain([resolved.path]));
                resolved.found.ok_or(Errno::NOENT.into())
            }
            opened => opened,
        };
        opened.and_then(|list| Ok(read_open(list.file)?)).map(Some).map_err(unreadable)
    }
}

fn is_absent(error: &DiskError) -> bool {
    matches!(error.errno(), Some(Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG))
}

fn unreadable(error: DiskError) -> DiskError {
    let why = "is not a readable file of at most 1 MiB inside the workspace";
    if error.is_exhaustion() { error } else { DiskError::BadHiddenList(why.into()) }
}

/// What lies above a workspace, which nothing in it can change, is looked up once.
#[derive(Debug, Default)]
pub(super) struct HiddenCache(OnceLock<(Arc<Places>, Rules)>);

impl HiddenCache {
    pub fn load(&self, workspace: &Path, privacy: &Privacy) -> Result<Hidden, DiskError> {
        let above = match self.0.get() {
            Some(above) => above,
            None => {
                let lists = xmdignore::inherited(workspace)?;
                self.0.get_or_init(|| (Arc::new(Places::find(workspace, privacy)), lists))
            }
        };
        Ok(Hidden { above: Some(above.clone()), ..Hidden::default() })
    }
}
