//! The files that would let a confined run act later and unconfined: git's hooks and config, and xmd's own settings.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::{FileTypeExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;

use super::entries;
use crate::adapters::disk::SETTINGS_FILES;
use crate::adapters::git::{self, Controls, Repository, walk_unignored};

/// What a git directory obeys. `commondir` would send git elsewhere for all of them.
const IN_GIT_DIRECTORY: &[&str] = &["hooks", "config", "config.worktree", "commondir"];

/// The time that bubblewrap takes grows with the square of the mounts. So past this each repository gets one and not
/// four: its git directory is read-only as a whole, and only afterwards is it seen whether that was exchanged.
const MOST_OPEN_REPOSITORIES: usize = 100;

#[derive(Default)]
pub(super) struct Protected {
    /// By their real paths.
    pub existing: Vec<PathBuf>,
    /// Those of them whose directories are not held in place, each with its inode.
    pub unpinned: HashMap<PathBuf, u64>,
    /// The project's sockets, which were seen on the way.
    pub sockets: Vec<PathBuf>,
    /// Nothing can be mounted on a link, or where there is nothing. Each has what it led to, if it was a link.
    unmountable: Vec<(PathBuf, Option<PathBuf>)>,
    /// The links on the way to those, with their targets.
    links_on_the_way: HashMap<PathBuf, PathBuf>,
}

impl Protected {
    /// Looks through the project, but for the directories that git ignores, and at the top of each of the others.
    pub fn find(project: &Path, writable: &[PathBuf], cancel: &CancellationToken) -> Result<Self, Failure> {
        let mut found = Self::default();
        for top in writable.iter().map(PathBuf::as_path).chain([project]).chain(git::top(project)) {
            SETTINGS_FILES.iter().for_each(|name| found.add(top.join(name)));
            found.add_repository(top);
        }
        let mut inner = Vec::new();
        walk_unignored(project, cancel, |directory, name, kind| {
            if SETTINGS_FILES.iter().any(|settings| name == *settings) {
                found.add(directory.join(name));
            } else if name == ".git" && directory != project {
                inner.push(directory.to_owned());
            } else if kind.is_socket() {
                found.sockets.push(directory.join(name));
            }
        });
        inner.iter().for_each(|top| found.add_repository(top));
        if inner.len() > MOST_OPEN_REPOSITORIES {
            let repositories = inner.iter().filter_map(|top| Repository::at(top));
            found.existing.extend(repositories.filter_map(|repository| repository.git_directory.canonicalize().ok()));
            let with_inode = |path: PathBuf| path.symlink_metadata().ok().map(|entry| (path, entry.ino()));
            found.unpinned = inner.iter().filter_map(|top| with_inode(top.join(".git"))).collect();
        }
        found.unmountable.sort();
        found.unmountable.dedup();
        let on_the_way: HashSet<_> = found.unmountable.iter().flat_map(|(path, _)| path.ancestors().skip(1)).collect();
        let links = on_the_way.into_iter().filter_map(|path| Some((path.to_owned(), path.read_link().ok()?)));
        found.links_on_the_way = links.collect();
        if cancel.is_cancelled() { Err(Failure::Cancelled) } else { Ok(found) }
    }

    fn add_repository(&mut self, top: &Path) {
        let Some(repository) = Repository::at(top) else { return };
        let Controls { hooks, settings } = Controls::of(&repository);
        let directories = [repository.git_directory, repository.common_directory];
        let included = settings.into_iter().filter(|file| file.exists() || file.starts_with(top));
        if !top.join(".git").symlink_metadata().is_ok_and(|found| found.is_dir()) {
            self.add_link_or_file(top.join(".git"));
        }
        directories.iter().filter_map(|it| it.canonicalize().ok()).for_each(|it| self.add_git_directory(&it));
        hooks.iter().for_each(|directory| self.add_hooks(directory));
        hooks.into_iter().chain(included).for_each(|path| self.add(path));
    }

    /// Submodules and linked worktrees have git directories inside it.
    fn add_git_directory(&mut self, directory: &Path) {
        if directory.join("HEAD").exists() {
            IN_GIT_DIRECTORY.iter().for_each(|name| self.add(directory.join(name)));
            self.add_hooks(&directory.join("hooks"));
        }
        let holders = match directory.join("HEAD").exists() {
            true => vec![directory.join("modules"), directory.join("worktrees")],
            false => vec![directory.to_owned()],
        };
        let inner = holders.iter().flat_map(|holder| entries(holder));
        inner
            .filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|it| self.add_git_directory(&it.path()));
    }

    /// A hook is often a link to a script among the project's files.
    fn add_hooks(&mut self, directory: &Path) {
        let links = entries(directory).filter(|hook| hook.file_type().is_ok_and(|kind| kind.is_symlink()));
        self.existing.extend(links.filter_map(|hook| hook.path().canonicalize().ok()));
    }

    /// A `.git` that is no directory says where the git directory is.
    fn add_link_or_file(&mut self, path: PathBuf) {
        match path.is_dir() {
            true => self.unmountable.push((path.clone(), path.read_link().ok())),
            false => self.add(path),
        }
    }

    fn add(&mut self, path: PathBuf) {
        let real = path.canonicalize().ok();
        if real.is_none() || path.is_symlink() {
            self.unmountable.push((path.clone(), path.read_link().ok()));
        }
        self.existing.extend(real);
    }

    pub fn unmountable(&self) -> impl Iterator<Item = PathBuf> {
        self.unmountable.iter().map(|(path, _)| path.clone())
    }

    pub fn paths_in(&self, project: &Path) -> Vec<PathBuf> {
        let paths = self.existing.iter().cloned().chain(self.unmountable());
        paths.filter_map(|path| path.strip_prefix(project).map(Path::to_owned).ok()).collect()
    }

    fn has_new_link_on_the_way(&self, path: &Path, project: &Path, location: &Path) -> bool {
        path.ancestors().skip(1).filter(|directory| *directory != project).any(|directory| {
            let target = location.join(directory.strip_prefix(project).unwrap_or(directory)).read_link();
            target.is_ok_and(|target| self.links_on_the_way.get(directory) != Some(&target))
        })
    }

    /// Once no command runs, takes back what was done where nothing could be mounted. The project's files are at `location`.
    pub fn restore(&self, project: &Path, location: &Path) -> Result<(), Failure> {
        // In a view no directory is held in its place, as it would be in the run.
        let in_view =
            self.existing.iter().filter(|_| project != location).filter_map(|it| it.strip_prefix(project).ok());
        let pinned = in_view.filter(|path| !project.join(path).ancestors().any(|it| self.unpinned.contains_key(it)));
        let moved = pinned.filter(|path| location.join(path).symlink_metadata().is_err());
        let mut problems: Vec<_> = moved.take(1).map(|path| format!("`{}` was moved", path.display())).collect();
        let is_exchanged =
            |(path, inode): &(&PathBuf, &u64)| path.symlink_metadata().is_ok_and(|now| now.ino() != **inode);
        let exchanged = self.unpinned.iter().filter(|_| project == location).filter(is_exchanged);
        let exchanged: Vec<_> = exchanged.map(|(path, _)| (path.clone(), None)).collect();
        for (path, link) in exchanged.iter().chain(&self.unmountable) {
            let shown = path.strip_prefix(project).unwrap_or(path);
            let place = location.join(shown);
            if place.read_link().ok() == *link && (link.is_some() || place.symlink_metadata().is_err()) {
                continue;
            }
            // It may lead out of the sandbox, to a file that xmd must not rename.
            if self.has_new_link_on_the_way(path, project, location) {
                problems.push(format!("a new link is on the way to `{}`. Check it", shown.display()));
                continue;
            }
            problems.push(match put_back(&place, link.as_deref()) {
                Ok(None) => format!("`{}` was removed, and has been put back", shown.display()),
                Ok(Some(ending)) => format!("`{0}` was made, and has been renamed to `{0}{ending}`", shown.display()),
                Err(error) => format!("`{}` was changed, and cannot be put back: {error}. Check it", shown.display()),
            });
        }
        match problems.is_empty() {
            true => Ok(()),
            false => Err(Failure::Sandbox(format!(
                "the sandbox protects git's hooks and config, xmd.toml and .xmdignore, but {}",
                problems.join("; ")
            ))),
        }
    }
}

/// What stands there is renamed and not removed, since the user may have made it meanwhile. Gives its new ending.
fn put_back(place: &Path, link: Option<&Path>) -> io::Result<Option<String>> {
    let ending = place.symlink_metadata().is_ok().then(|| format!(".refused-{:08x}", fastrand::u32(..)));
    if let Some(ending) = &ending {
        let mut aside = place.as_os_str().to_owned();
        aside.push(ending);
        fs::rename(place, aside)?;
    }
    link.map_or(Ok(()), |target| symlink(target, place))?;
    Ok(ending)
}
