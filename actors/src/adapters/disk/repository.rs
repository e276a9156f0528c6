//! What a sandbox must know of git: which files it obeys, and which it ignores. All of it blocks.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use tokio_util::sync::CancellationToken;

use super::git::{GitView, Repository};
use super::git_config::GitConfig;

/// Where a working tree's git finds settings and programs to run.
pub(crate) struct GitControls {
    pub directories: [PathBuf; 2],
    /// What `core.hooksPath` names.
    pub hooks: Option<PathBuf>,
    /// The files of settings, with those that they include.
    pub included: Vec<PathBuf>,
}

impl GitControls {
    pub fn of(top: &Path) -> Option<Self> {
        let Repository { own, common, .. } = Repository::at(top)?;
        let config = GitConfig::of_repository(&common);
        let included = config.files().filter(|file| file.exists() || file.starts_with(top)).cloned().collect();
        Some(Self { directories: [own, common], hooks: config.hooks(top), included })
    }
}

/// Gives `visit` the directory, name and type of every entry, but enters no `.git` and nothing that git ignores.
pub(crate) fn walk_unignored(top: &Path, cancel: &CancellationToken, mut visit: impl FnMut(&Path, &OsStr, FileType)) {
    let mut open = vec![(top.to_owned(), String::new(), GitView::above(top).unwrap_or_default())];
    while let Some((directory, prefix, git)) = open.pop().filter(|_| !cancel.is_cancelled()) {
        let git = entered(git, top, &directory, &prefix);
        for entry in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            visit(&directory, &name, kind);
            if kind.is_dir() && name != ".git" {
                let path = format!("{prefix}{}", name.to_string_lossy());
                open.extend(git.of_entry(&path, true).map(|git| (entry.path(), path + "/", git)));
            }
        }
    }
}

/// Tells what git ignores in a view of a project, by the view's rules and the project's index.
pub(crate) struct IgnoredPaths<'a> {
    project: &'a Path,
    view: &'a Path,
    /// By the directory's path with its slash. `None` for one that is ignored.
    directories: HashMap<String, Option<GitView>>,
    top: GitView,
}

impl<'a> IgnoredPaths<'a> {
    pub fn new(project: &'a Path, view: &'a Path) -> Self {
        let top = entered(GitView::above(project).unwrap_or_default(), project, view, "");
        Self { project, view, directories: HashMap::new(), top }
    }

    /// The shortest start of a file's path that is ignored. A directory's ends in a slash, and `.git/` counts.
    pub fn ignored_part<'p>(&mut self, path: &'p str) -> Option<&'p str> {
        let mut git = self.top.clone();
        for (slash, _) in path.match_indices('/') {
            let (directory, prefix) = (&path[..slash], &path[..=slash]);
            let inside = self.directories.entry(prefix.to_owned()).or_insert_with(|| {
                let git = git.of_entry(directory, true).filter(|_| !Path::new(directory).ends_with(".git"))?;
                Some(entered(git, self.project, &self.view.join(directory), prefix))
            });
            let Some(inside) = inside else { return Some(prefix) };
            git = inside.clone();
        }
        git.of_entry(path, false).is_none().then_some(path)
    }
}

/// A directory whose rules cannot be read ignores nothing more.
fn entered(mut git: GitView, top: &Path, directory: &Path, prefix: &str) -> GitView {
    if let Ok(directory) = Dir::open_ambient_dir(directory, cap_std::ambient_authority()) {
        git.enter(&directory, top, prefix).ok();
    }
    git
}
