//! What git ignores: the rules of the user, of the repository and of each directory, less the files that it tracks.
//!
//! Git itself is not run, since a repository's settings can make it start other programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use ignore::gitignore::GitignoreBuilder;

use super::error::DiskError;
use super::git_config::GitConfig;
use super::git_index::TrackedFiles;
use super::handles;
use super::ignore_file::{self, Base, Rules};

/// Git's view of one directory.
#[derive(Debug, Clone, Default)]
pub(super) struct GitView {
    rules: Rules,
    tracked: Option<(Base, Arc<TrackedFiles>)>,
    /// It was entered only for its tracked files.
    is_ignored: bool,
    ignores_case: bool,
}

impl GitView {
    /// What the workspace inherits from the repository around it, if it is not the top of one.
    pub fn above(workspace: &Path) -> Result<Self, DiskError> {
        let top = workspace.ancestors().find_map(|directory| Some((directory, Repository::at(directory)?)));
        let Some((top, repository)) = top.filter(|(top, _)| *top != workspace) else { return Ok(Self::default()) };
        let mut view = Self::of_repository(&repository, Base::of_parent(top, workspace))?;
        let parents: Vec<_> = workspace.ancestors().skip(1).take_while(|parent| parent.starts_with(top)).collect();
        for parent in parents.into_iter().rev() {
            view.add(Base::of_parent(parent, workspace), ignore_file::read_outside(&parent.join(".gitignore")))?;
        }
        Ok(Self { is_ignored: view.rules.ignore_the_workspace(), ..view })
    }

    /// Adds the rules of `directory`, whose path in `workspace` is `prefix`: empty, or ending in a slash.
    pub fn enter(&mut self, directory: &Dir, workspace: &Path, prefix: &str) -> Result<(), DiskError> {
        let base = Base::Inside(prefix.len());
        // A submodule, or any other repository inside, has only its own rules.
        if directory.symlink_metadata(".git").is_ok()
            && let Some(repository) = Repository::at(&workspace.join(prefix))
        {
            *self = Self::of_repository(&repository, base.clone())?;
        }
        self.add(base, handles::open_file_below(directory, ".gitignore").and_then(ignore_file::read))
    }

    /// The view for an entry of the directory last entered, or `None` if git leaves that out.
    pub fn of_entry(&self, path: &str, is_directory: bool) -> Option<Self> {
        let is_ignored = self.is_ignored || self.rules.ignore(path, is_directory);
        let is_tracked =
            || self.tracked.as_ref().is_some_and(|(base, tracked)| tracked.has(&base.path(path), is_directory));
        (!is_ignored || is_tracked()).then(|| Self { is_ignored, ..self.clone() })
    }

    fn of_repository(repository: &Repository, base: Base) -> Result<Self, DiskError> {
        let config = GitConfig::of_repository(&repository.common);
        let (tracked, ignores_case) =
            (TrackedFiles::read(&repository.own, config.uses_sha256())?, config.ignores_case());
        let mut view = Self { tracked: Some((base.clone(), Arc::new(tracked))), ignores_case, ..Self::default() };
        for file in config.user_excludes(&repository.top).into_iter().chain([repository.common.join("info/exclude")]) {
            view.add(base.clone(), ignore_file::read_outside(&file))?;
        }
        Ok(view)
    }

    /// Like git, passes over a file that cannot be read and a rule that is not valid.
    fn add(&mut self, base: Base, file: Result<Vec<u8>, DiskError>) -> Result<(), DiskError> {
        let bytes = match file {
            Ok(bytes) => bytes,
            Err(error) if error.is_exhaustion() => return Err(error),
            Err(_) => return Ok(()),
        };
        let mut rules = GitignoreBuilder::new(".");
        rules.allow_unclosed_class(false).case_insensitive(self.ignores_case).ok();
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            ignore_file::add_rule(&mut rules, line);
        }
        if let Ok(rules) = rules.build() {
            self.rules.push(base, Arc::new(rules));
        }
        Ok(())
    }
}

pub(super) struct Repository {
    top: PathBuf,
    /// Holds the index. A worktree and a submodule have it elsewhere than in `.git`.
    pub own: PathBuf,
    /// Holds what all the worktrees share.
    pub common: PathBuf,
}

impl Repository {
    pub fn at(top: &Path) -> Option<Self> {
        let text = |path: PathBuf| Some(String::from_utf8_lossy(&ignore_file::read_outside(&path).ok()?).into_owned());
        let own = match top.join(".git") {
            directory if directory.is_dir() => directory,
            file => top.join(text(file)?.strip_prefix("gitdir:")?.trim()),
        };
        let common = text(own.join("commondir")).map_or(own.clone(), |relative| own.join(relative.trim()));
        Some(Self { top: top.to_owned(), own, common })
    }
}
