//! Decides whether an agent may see a path. Every route to an agent asks [`Visibility`], and nothing else decides.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use ignore::gitignore::Gitignore;
use xmd_runtime::files::{PACKAGE_DIRECTORIES, name_as_text};

use super::credential_names::{is_credential_directory, is_credential_file};
use crate::adapters::git::patterns::{Base, Rules};
use crate::adapters::git::{self, IgnoreRules, Repository};
use crate::adapters::places;

/// What the user and the host add to the rules. No file in the project has a say in it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Privacy {
    /// The files and directories that the user lets the agent read. Relative ones start from the workspace.
    pub readable: Vec<PathBuf>,
    /// Those that the host uses, beside the user's own.
    pub state_directories: Vec<PathBuf>,
}

impl Privacy {
    /// The same for a workspace other than `project`, from which relative paths start.
    pub fn starting_at(self, project: &Path) -> Self {
        Self { readable: self.readable.iter().map(|path| project.join(path)).collect(), ..self }
    }
}

/// The rule that hides a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum HiddenBy {
    StateDirectory,
    GitDirectory,
    CredentialName,
    List,
    ListInParent,
    GitIgnore,
    UnreadableGitRules,
}

impl HiddenBy {
    pub fn explain(self) -> String {
        let why = match self {
            Self::StateDirectory => return "xmd's state directory is always hidden. Go on without it".into(),
            Self::GitDirectory => "git's own directory is hidden",
            Self::CredentialName => "it is hidden because its name, or its directory's, is a usual one for credentials",
            Self::List => "`.xmdignore` hides it",
            Self::ListInParent => "`.xmdignore` in a parent directory names the working directory itself",
            Self::GitIgnore => "it is hidden because git ignores it",
            Self::UnreadableGitRules => {
                "it is hidden because it is untracked, and git's config or ignore rules cannot be read"
            }
        };
        format!("{why}. Go on without it. Only the user can allow it, with `--read PATH`")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Shown,
    /// An installed package that git ignores, or a directory that may hold one. A walk takes it only if its patterns
    /// name the packages' directory.
    ShownIfNamed,
    Hidden(HiddenBy),
}

/// What an agent may see in one directory. Paths are from the workspace, and are those of that directory's entries.
#[derive(Debug, Clone)]
pub(super) struct Visibility {
    places: Arc<Places>,
    lists: Rules,
    git: IgnoreRules,
    /// What hides the directory itself. Git's rules are not among these, since they spare tracked files.
    hidden_by: Option<HiddenBy>,
    /// The user has named the directory or a parent, so git's rules hide nothing in it.
    is_readable: bool,
    is_in_packages: bool,
}

impl Visibility {
    /// For the workspace, before its own rules are added. `lists` are those of its parents.
    pub fn above(workspace: &Path, places: Arc<Places>, lists: Rules) -> io::Result<Self> {
        let is_readable = places.is_readable("");
        let top = git::top(workspace);
        // A repository is a project of its own, wherever it has been put.
        let way_down = top.and_then(|top| workspace.strip_prefix(top).ok()).unwrap_or(workspace);
        let names = || way_down.iter().filter_map(|name| name.to_str());
        let hidden_by = if places.is_state("") {
            Some(HiddenBy::StateDirectory)
        } else if is_readable {
            None
        } else if lists.ignore_the_workspace() {
            Some(HiddenBy::ListInParent)
        } else {
            names().find_map(directory_name_rule)
        };
        let is_in_packages = names().any(|name| PACKAGE_DIRECTORIES.contains(&name));
        let is_readable = is_readable || is_in_packages;
        Ok(Self {
            places,
            lists,
            git: IgnoreRules::between(top, workspace)?,
            hidden_by,
            is_readable,
            is_in_packages: false,
        })
    }

    /// Adds the directory's own `.xmdignore` and git's rules. Its path in `workspace` is `prefix`. A `gitignore`
    /// takes the place of its own.
    pub fn enter(
        &mut self,
        list: Option<Arc<Gitignore>>,
        gitignore: Option<Vec<u8>>,
        directory: Option<&Dir>,
        workspace: &Path,
        prefix: &str,
    ) -> io::Result<()> {
        if let Some(list) = list {
            self.lists.push(Base::Inside(prefix.len()), list);
        }
        self.git.enter_with(directory, workspace, prefix, gitignore)
    }

    pub fn git(&self) -> &IgnoreRules {
        &self.git
    }

    pub fn of_file(&self, path: &str) -> Verdict {
        if self.hidden_by != Some(HiddenBy::StateDirectory) && self.places.is_readable(path) {
            return Verdict::Shown;
        }
        let name = last_name(path);
        let by_name = || match name.eq_ignore_ascii_case(".git") {
            true => Some(HiddenBy::GitDirectory),
            false => is_credential_file(path, name).then_some(HiddenBy::CredentialName),
        };
        let by_list = || self.lists.ignore(path, false).then_some(HiddenBy::List);
        if let Some(rule) = self.hidden_by.or_else(by_list).or_else(by_name) {
            return Verdict::Hidden(rule);
        }
        let by_git = match self.git.ignores_file(path) {
            true => Some(HiddenBy::GitIgnore),
            false => self.git.is_unsure_of(path).then_some(HiddenBy::UnreadableGitRules),
        };
        match by_git {
            Some(_) if self.is_in_packages => Verdict::ShownIfNamed,
            Some(rule) if !self.is_readable => Verdict::Hidden(rule),
            _ => Verdict::Shown,
        }
    }

    /// What a subdirectory inherits.
    pub fn in_subdirectory(&self, path: &str) -> Self {
        let name = last_name(path);
        let is_named_by_user = self.places.is_readable(path);
        let hidden_by = if self.places.is_state(path) {
            Some(HiddenBy::StateDirectory)
        } else if is_named_by_user {
            None
        } else {
            self.hidden_by
                .or_else(|| self.lists.ignore(path, true).then_some(HiddenBy::List))
                .or_else(|| self.places.is_git_directory(path).then_some(HiddenBy::GitDirectory))
                .or_else(|| directory_name_rule(name))
        };
        Self {
            places: self.places.clone(),
            lists: self.lists.clone(),
            git: self.git.in_subdirectory(path),
            hidden_by,
            is_readable: self.is_readable || is_named_by_user,
            is_in_packages: !is_named_by_user && (self.is_in_packages || PACKAGE_DIRECTORIES.contains(&name)),
        }
    }

    /// Whether anything in the directory itself, which is at `path`, may be seen.
    pub fn of_directory(&self, path: &str) -> Verdict {
        match self.hidden_by {
            Some(HiddenBy::StateDirectory) => Verdict::Hidden(HiddenBy::StateDirectory),
            _ if self.places.has_readable_below(path) => Verdict::Shown,
            Some(rule) => Verdict::Hidden(rule),
            None if self.git.ignores_all() && (self.is_in_packages || !self.is_readable) => Verdict::ShownIfNamed,
            None => Verdict::Shown,
        }
    }

    /// Whether the directory is `node_modules` or `site-packages`, or lies in one.
    pub fn is_in_packages(&self) -> bool {
        self.is_in_packages
    }
}

fn directory_name_rule(name: &str) -> Option<HiddenBy> {
    match name.eq_ignore_ascii_case(".git") {
        true => Some(HiddenBy::GitDirectory),
        false => is_credential_directory(name).then_some(HiddenBy::CredentialName),
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The paths of a workspace that have a rule of their own. The empty path is the workspace.
#[derive(Debug)]
pub(super) struct Places {
    readable: Vec<String>,
    state: Vec<String>,
    /// A git directory need not be called `.git`.
    git: Vec<String>,
}

impl Places {
    pub fn find(workspace: &Path, privacy: &Privacy) -> Self {
        let below = |path: &Path| {
            let inside = path.strip_prefix(workspace).ok()?;
            Some(name_as_text(inside.as_os_str().as_encoded_bytes()).into_owned())
        };
        let below_or_all =
            |path: PathBuf| if workspace.starts_with(&path) { Some(String::new()) } else { below(&path) };
        // A link is named together with what it leads to.
        let readable = privacy.readable.iter().map(|path| workspace.join(path)).flat_map(|path| {
            let link = path.parent().zip(path.file_name()).map(|(parent, name)| real_path(parent).join(name));
            link.into_iter().chain([real_path(&path)])
        });
        let mut state = places::state_directories();
        state.extend(privacy.state_directories.iter().cloned());
        state.dedup();
        let git = Repository::around(workspace).into_iter().flat_map(|it| [it.git_directory, it.common_directory]);
        Self {
            // A parent is another directory to read, and lifts none of the workspace's own rules.
            readable: readable.filter_map(|path| below(&path)).collect(),
            state: state.iter().map(|path| real_path(path)).filter_map(below_or_all).collect(),
            git: git.filter_map(|path| below(&real_path(&path))).collect(),
        }
    }

    fn is_readable(&self, path: &str) -> bool {
        self.readable.iter().any(|readable| readable == path)
    }

    fn has_readable_below(&self, directory: &str) -> bool {
        self.readable.iter().any(|readable| readable != directory && Path::new(readable).starts_with(directory))
    }

    fn is_state(&self, path: &str) -> bool {
        self.state.iter().any(|state| Path::new(path).starts_with(state))
    }

    fn is_git_directory(&self, path: &str) -> bool {
        self.git.iter().any(|git| git == path)
    }
}

/// The absolute path with no link in it, of something that need not exist yet.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let with_rest = |existing: &Path| {
        let mut real = existing.canonicalize().ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    };
    path.ancestors().find_map(with_rest).unwrap_or_else(|| path.clone())
}
