//! What git ignores: the rules of the user, of the repository and of each directory, less the files that it tracks.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::{AtFlags, OFlags};

use super::config::Config;
use super::file::{self, is_exhaustion, read_file};
use super::index::Index;
use super::patterns::{self, Base, Dialect, Rules};
use super::repository::{Repository, top};

/// What git ignores in one directory. Paths are from the workspace.
#[derive(Debug, Clone, Default)]
pub struct IgnoreRules {
    rules: Rules,
    index: Option<(Base, Arc<Index>)>,
    /// The rules match the directory or a parent, so only tracked files are kept in it.
    is_ignored: bool,
    /// No file in it is tracked either.
    ignores_all: bool,
    ignores_case: bool,
    is_incomplete: bool,
}

impl IgnoreRules {
    /// What the workspace inherits from the repository around it, if it is not the top of one.
    pub fn above(workspace: &Path) -> io::Result<Self> {
        Self::between(top(workspace), workspace)
    }

    /// The same, for a caller that has found the [`top`] already.
    pub fn between(top: Option<&Path>, workspace: &Path) -> io::Result<Self> {
        let Some(repository) = top.filter(|top| *top != workspace).and_then(Repository::at) else {
            return Ok(Self::default());
        };
        let mut rules = Self::of_repository(&repository, Base::of_parent(&repository.top, workspace))?;
        let parents = workspace.ancestors().skip(1).take_while(|parent| parent.starts_with(&repository.top));
        for parent in parents.collect::<Vec<_>>().into_iter().rev() {
            rules.add(Base::of_parent(parent, workspace), read_file(&parent.join(".gitignore")))?;
        }
        rules.is_ignored = rules.rules.ignore_the_workspace();
        let way_down = workspace.strip_prefix(&repository.top).unwrap_or(workspace).to_string_lossy();
        rules.ignores_all = rules.is_ignored && !rules.index.iter().any(|(_, index)| index.has(&way_down, true));
        Ok(rules)
    }

    /// Adds the rules of `directory`, whose path in `workspace` is `prefix`: empty, or ending in a slash.
    pub fn enter(&mut self, directory: impl AsFd, workspace: &Path, prefix: &str) -> io::Result<()> {
        self.enter_with(Some(directory), workspace, prefix, None)
    }

    /// The same for a directory that need not exist, with `gitignore` in place of its own if that is given.
    pub fn enter_with(
        &mut self,
        directory: Option<impl AsFd>,
        workspace: &Path,
        prefix: &str,
        gitignore: Option<Vec<u8>>,
    ) -> io::Result<()> {
        if self.ignores_all {
            return Ok(());
        }
        let base = Base::Inside(prefix.len());
        // A submodule, or any other repository inside, has only its own rules.
        if let Some(directory) = &directory
            && rustix::fs::statat(directory, ".git", AtFlags::SYMLINK_NOFOLLOW).is_ok()
            && let Some(repository) = Repository::at(&workspace.join(prefix))
        {
            *self = Self::of_repository(&repository, base.clone())?;
        }
        let read = |directory| file::open(directory, ".gitignore".as_ref(), OFlags::NOFOLLOW).and_then(file::read_open);
        gitignore.map(Ok).or_else(|| directory.map(read)).map_or(Ok(()), |file| self.add(base, file))
    }

    /// Reads the index now, so that a failure is told. Otherwise it is read when a rule first matches, and a failure
    /// means that nothing is tracked.
    pub fn load_index(&self) -> io::Result<()> {
        match &self.index {
            Some((_, index)) if !self.rules.is_empty() => index.load(),
            _ => Ok(()),
        }
    }

    /// Whether git leaves out this file of the directory last entered.
    pub fn ignores_file(&self, path: &str) -> bool {
        self.ignores_all || self.matches(path, false) && !self.is_tracked(path, false)
    }

    /// What a subdirectory inherits from the directory last entered.
    pub fn in_subdirectory(&self, path: &str) -> Self {
        let is_ignored = self.matches(path, true);
        let ignores_all = self.ignores_all || is_ignored && !self.is_tracked(path, true);
        Self { is_ignored, ignores_all, ..self.clone() }
    }

    /// Whether git leaves out the whole directory.
    pub fn ignores_all(&self) -> bool {
        self.ignores_all
    }

    /// Whether git may ignore this file by rules or settings that could not be read.
    pub fn is_unsure_of(&self, path: &str) -> bool {
        self.is_incomplete && !self.is_tracked(path, false)
    }

    fn matches(&self, path: &str, is_directory: bool) -> bool {
        self.is_ignored || self.rules.ignore(path, is_directory)
    }

    fn is_tracked(&self, path: &str, is_directory: bool) -> bool {
        self.index.as_ref().is_some_and(|(base, index)| index.has(&base.path(path), is_directory))
    }

    fn of_repository(repository: &Repository, base: Base) -> io::Result<Self> {
        let mut rules = Self::default();
        let config = match Config::of(repository) {
            Ok(config) => config,
            Err(error) if is_exhaustion(&error) => return Err(error),
            Err(_) => {
                rules.is_incomplete = true;
                Config::default()
            }
        };
        rules.index = Some((base.clone(), Arc::new(Index::new(&repository.git_directory, config.uses_sha256()))));
        rules.ignores_case = config.ignores_case();
        for file in excludes_files(repository, &config) {
            rules.add(base.clone(), read_file(&file))?;
        }
        Ok(rules)
    }

    /// Like git, passes over a file that cannot be opened and a rule that is not valid.
    fn add(&mut self, base: Base, file: io::Result<Vec<u8>>) -> io::Result<()> {
        let bytes = match file {
            Ok(bytes) => bytes,
            Err(error) if is_exhaustion(&error) => return Err(error),
            Err(error) => {
                self.is_incomplete |= error.kind() == ErrorKind::FileTooLarge;
                return Ok(());
            }
        };
        let ignores_case = self.ignores_case;
        match patterns::compiled(Dialect::Git { ignores_case }, bytes, |bytes| compile(bytes, ignores_case)) {
            Ok(rules) => self.rules.push(base, rules),
            Err(_) => self.is_incomplete = true,
        }
        Ok(())
    }
}

impl Repository {
    /// The files that hold its ignore rules, beside each `.gitignore`. They need not exist.
    pub fn excludes_files(&self) -> Vec<PathBuf> {
        excludes_files(self, &Config::of(self).unwrap_or_default())
    }
}

fn excludes_files(repository: &Repository, config: &Config) -> Vec<PathBuf> {
    let own = repository.common_directory.join("info/exclude");
    config.user_excludes(&repository.top).into_iter().chain([own]).collect()
}

fn compile(bytes: &[u8], ignores_case: bool) -> Result<Gitignore, ignore::Error> {
    let mut rules = GitignoreBuilder::new(".");
    rules.allow_unclosed_class(false).case_insensitive(ignores_case)?;
    // To git a rule is bytes, so one that is not UTF-8 must not spoil the others.
    let text = xmd_runtime::files::decode(bytes.to_vec());
    for line in text.unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned()).lines() {
        patterns::add_rule(&mut rules, line);
    }
    rules.build()
}
