//! Applies git's ignore rules to a whole tree.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::path::Path;

use cap_std::fs::Dir;
use tokio_util::sync::CancellationToken;

use super::ignored::IgnoreRules;

/// Gives `visit` the directory, name and type of every entry, but enters no `.git` and nothing that git ignores.
pub fn walk_unignored(top: &Path, cancel: &CancellationToken, mut visit: impl FnMut(&Path, &OsStr, FileType)) {
    let mut open = vec![(top.to_owned(), String::new(), IgnoreRules::above(top).unwrap_or_default())];
    while let Some((directory, prefix, git)) = open.pop().filter(|_| !cancel.is_cancelled()) {
        let git = entered(git, top, &directory, &prefix);
        for entry in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            visit(&directory, &name, kind);
            if kind.is_dir() && name != ".git" {
                let path = format!("{prefix}{}", name.to_string_lossy());
                let inside = git.in_subdirectory(&path);
                if !inside.ignores_all() {
                    open.push((entry.path(), path + "/", inside));
                }
            }
        }
    }
}

/// Tells what git ignores in a view of a project, by the view's rules and the project's index.
pub struct IgnoredPaths<'a> {
    project: &'a Path,
    view: &'a Path,
    /// By the directory's path with its slash. `None` for one that is ignored.
    directories: HashMap<String, Option<IgnoreRules>>,
    top: IgnoreRules,
}

impl<'a> IgnoredPaths<'a> {
    pub fn new(project: &'a Path, view: &'a Path) -> Self {
        let top = entered(IgnoreRules::above(project).unwrap_or_default(), project, view, "");
        Self { project, view, directories: HashMap::new(), top }
    }

    /// Whether this directory at the top is ignored whole, as `.git` is.
    pub fn ignores_directory(&self, name: &str) -> bool {
        name == ".git" || self.top.in_subdirectory(name).ignores_all()
    }

    /// The shortest start of a file's path that is ignored. A directory's ends in a slash, and `.git/` counts.
    pub fn ignored_part<'p>(&mut self, path: &'p str) -> Option<&'p str> {
        let mut git = self.top.clone();
        for (slash, _) in path.match_indices('/') {
            let (directory, prefix) = (&path[..slash], &path[..=slash]);
            let inside = self.directories.entry(prefix.to_owned()).or_insert_with(|| {
                let git = git.in_subdirectory(directory);
                let is_kept = !git.ignores_all() && !Path::new(directory).ends_with(".git");
                is_kept.then(|| entered(git, self.project, &self.view.join(directory), prefix))
            });
            let Some(inside) = inside else { return Some(prefix) };
            git = inside.clone();
        }
        git.ignores_file(path).then_some(path)
    }
}

/// A directory whose rules cannot be read ignores nothing more.
fn entered(mut git: IgnoreRules, top: &Path, directory: &Path, prefix: &str) -> IgnoreRules {
    if let Ok(directory) = Dir::open_ambient_dir(directory, cap_std::ambient_authority()) {
        git.enter(&directory, top, prefix).ok();
    }
    git
}
