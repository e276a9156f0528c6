//! `.xmdignore`: the files that generated text cannot reach. Lists nest and are inherited, as `.gitignore` files are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::io::Errno;

use super::error::DiskError;
use super::ignore_file::{self, Base, Rules};
use super::resolve::resolve;
use super::{Root, handles};

pub(super) const LIST: &str = ".xmdignore";

/// What one call may not touch. The default, for authored text, is nothing.
#[derive(Debug, Default)]
pub(super) struct Hidden {
    /// The rules at the top of the workspace, if any can apply.
    top: Option<Rules>,
    /// The rules in each directory below that has been asked about, by its path.
    below: RefCell<HashMap<PathBuf, Rules>>,
    /// The files of the lists that are links, and the links that lead to them.
    linked: RefCell<Vec<PathBuf>>,
}

impl Hidden {
    pub fn applies(&self) -> bool {
        self.top.is_some()
    }

    /// Refuses a change that would alter or add a list, also by making a directory in its place or on a case-blind disk.
    pub fn guard(&self, changed: &Path) -> Result<(), DiskError> {
        let is_list = |path: &Path| {
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(LIST))
                || self.linked.borrow().iter().any(|linked| linked.as_os_str().eq_ignore_ascii_case(path))
        };
        if self.applies() && changed.ancestors().any(is_list) { Err(DiskError::Protected) } else { Ok(()) }
    }
}

impl Root<'_> {
    /// Judges this path alone. Callers ask about each parent on their way down, as git does.
    pub fn hides(&self, path: &Path, is_directory: bool) -> Result<bool, DiskError> {
        if !self.hidden.applies() {
            return Ok(false);
        }
        Ok(self.rules_in(path.parent().unwrap_or(path))?.ignore(&path.to_string_lossy(), is_directory))
    }

    /// The lists in force in a directory of the workspace.
    pub fn rules_in(&self, directory: &Path) -> Result<Rules, DiskError> {
        let Some(top) = &self.hidden.top else { return Ok(Rules::default()) };
        let known = |directory: &Path| self.hidden.below.borrow().get(directory).cloned();
        let is_unknown = |directory: &&Path| !directory.as_os_str().is_empty() && known(directory).is_none();
        let unknown: Vec<_> = directory.ancestors().take_while(is_unknown).collect();
        let mut rules = directory.ancestors().nth(unknown.len()).and_then(known).unwrap_or_else(|| top.clone());
        for directory in unknown.into_iter().rev() {
            let prefix = format!("{}/", directory.display());
            self.add_list(&mut rules, &self.handle, &format!("{prefix}{LIST}"), &prefix)?;
            self.hidden.below.borrow_mut().insert(directory.to_owned(), rules.clone());
        }
        Ok(rules)
    }

    /// Adds the list of a directory below the workspace, whose path with a final slash is `prefix`.
    pub fn add_own_list(&self, rules: &mut Rules, directory: &Dir, prefix: &str) -> Result<(), DiskError> {
        if self.hidden.applies() { self.add_list(rules, directory, LIST, prefix) } else { Ok(()) }
    }

    fn add_list(&self, rules: &mut Rules, from: &Dir, list: &str, prefix: &str) -> Result<(), DiskError> {
        if let Some(bytes) = self.read_list(from, list, prefix)? {
            rules.push(Base::Inside(prefix.len()), compile(bytes).map_err(DiskError::BadHiddenList)?.into());
        }
        Ok(())
    }

    /// Fails closed: only a list that plainly is not there hides nothing.
    fn read_list(&self, from: &Dir, list: &str, prefix: &str) -> Result<Option<Vec<u8>>, DiskError> {
        let file = match handles::open_file_below(from, list) {
            Err(error) if matches!(error.errno(), Some(Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG)) => {
                return Ok(None);
            }
            Err(error) if error.errno() == Some(Errno::LOOP) => {
                let plain = Root { handle: self.handle.try_clone()?, hidden: Hidden::default(), ..*self };
                let resolved = resolve(&plain, &format!("{prefix}{LIST}"), handles::open_file).map_err(unreadable)?;
                if resolved.found.is_none() && !resolved.links.iter().any(|link| link.ends_with(LIST)) {
                    return Ok(None);
                }
                self.hidden.linked.borrow_mut().extend(resolved.links.into_iter().chain([resolved.path]));
                resolved.found.ok_or(Errno::NOENT.into())
            }
            opened => opened,
        };
        file.and_then(ignore_file::read).map(Some).map_err(unreadable)
    }
}

fn unreadable(error: DiskError) -> DiskError {
    let why = "is not a readable file of at most 1 MiB inside the workspace";
    if error.is_exhaustion() { error } else { DiskError::BadHiddenList(why.into()) }
}

#[derive(Debug, Default)]
pub(super) struct HiddenCache {
    /// The lists above the workspace, which nothing in it can change, are read once.
    inherited: OnceLock<Rules>,
    /// Its own is read on every call, so an edit counts at once, but compiled only when its bytes have changed.
    own: Mutex<Option<(Vec<u8>, Arc<Gitignore>)>>,
}

impl HiddenCache {
    pub fn load(&self, root: &Root) -> Result<Hidden, DiskError> {
        let mut rules = match self.inherited.get() {
            Some(rules) => rules.clone(),
            None => inherited(root.directory).map(|rules| self.inherited.get_or_init(|| rules).clone())?,
        };
        if let Some(bytes) = root.read_list(&root.handle, LIST, "")? {
            rules.push(Base::Inside(0), self.compiled(bytes)?);
        }
        Ok(Hidden { top: Some(rules), below: RefCell::default(), linked: root.hidden.linked.take().into() })
    }

    fn compiled(&self, bytes: Vec<u8>) -> Result<Arc<Gitignore>, DiskError> {
        let mut cached = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rules)) = cached.as_ref().filter(|(source, _)| *source == bytes) {
            return Ok(rules.clone());
        }
        let rules = Arc::new(compile(bytes.clone()).map_err(DiskError::BadHiddenList)?);
        *cached = Some((bytes, rules.clone()));
        Ok(rules)
    }
}

/// Unlike git, this does not stop at the top of a repository: hiding more is the safe mistake.
fn inherited(workspace: &Path) -> Result<Rules, DiskError> {
    let mut rules = Rules::default();
    for parent in workspace.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
        let in_parent = |why: &str| DiskError::BadHiddenList(format!("in a parent directory {why}"));
        let list = parent.join(LIST);
        if list.symlink_metadata().is_ok() {
            let bytes = ignore_file::read_outside(&list);
            let bytes =
                bytes.map_err(|error| if error.is_exhaustion() { error } else { in_parent("cannot be read") })?;
            rules.push(Base::of_parent(parent, workspace), compile(bytes).map_err(|why| in_parent(&why))?.into());
        }
    }
    if rules.ignore_the_workspace() {
        return Err(DiskError::BadHiddenList("in a parent directory names the working directory itself".into()));
    }
    Ok(rules)
}

fn compile(bytes: Vec<u8>) -> Result<Gitignore, String> {
    let text = xmd_runtime::files::decode(bytes).map_err(|error| format!("is not text at line {}", error.line))?;
    let mut rules = GitignoreBuilder::new(".");
    // On a Mac's usual disk, `.ENV` opens `.env`.
    rules.allow_unclosed_class(false).case_insensitive(cfg!(target_os = "macos")).ok();
    for (index, line) in text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')).enumerate() {
        if !ignore_file::add_rule(&mut rules, line) {
            return Err(format!("has an invalid pattern at line {}", index + 1));
        }
        // Whoever writes `*.{pem,key}` means both, though Git would not read it so. Hiding more is the safe mistake.
        if (1..=16).contains(&line.matches('{').count()) && !line.starts_with('!') {
            rules.add_line(None, line).ok();
        }
    }
    rules.build().map_err(|_| "has too many patterns".into())
}
