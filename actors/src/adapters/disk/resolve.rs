//! Follows a path one name at a time, so that what was checked is what gets opened, even while the tree changes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use rustix::io::Errno;
use xmd_runtime::files::name_as_text;

use super::error::DiskError;
use super::{Root, handles, names};

const MAX_LINKS: usize = 40;
/// A `..` starts again from the root, so links full of them could otherwise cost quadratic time.
const MAX_STEPS: usize = 16 * 1024;
/// Bounds what links can make of a path, since the hidden list is asked about each parent.
const MAX_LENGTH: usize = 8 * 1024;
/// How many names of an absolute link are looked at in search of the workspace.
const MAX_NAMES_OUTSIDE: usize = 64;

/// Where a path leads.
pub(super) struct Resolved<T> {
    /// The deepest directory on the way that exists. `None` is the root.
    directory: Option<Dir>,
    /// The directories from there on, which do not exist.
    pub missing: Vec<OsString>,
    pub name: OsString,
    /// The file's own path in the workspace.
    pub path: PathBuf,
    /// The own paths of the links that were followed.
    pub links: Vec<PathBuf>,
    /// `None` if the file does not exist.
    pub found: Option<T>,
}

impl<T> Resolved<T> {
    pub fn directory<'a>(&'a self, root: &'a Root) -> &'a Dir {
        self.directory.as_ref().unwrap_or(&root.handle)
    }

    /// Creates the directories that are missing.
    pub fn create_parents(&mut self, root: &Root) -> Result<(), DiskError> {
        for name in std::mem::take(&mut self.missing) {
            match self.directory(root).create_dir(&name) {
                Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => return Err(error.into()),
                _ => self.directory = Some(handles::enter(self.directory(root), &name)?),
            }
        }
        Ok(())
    }
}

/// Follows `written` and calls `open` on its last name. Where that fails and the name is a link, the link is followed.
pub(super) fn resolve<T>(
    root: &Root,
    written: &str,
    open: impl Fn(&Dir, &OsStr) -> Result<T, DiskError>,
) -> Result<Resolved<T>, DiskError> {
    let mut route = Route { root, directory: None, path: PathBuf::new(), missing: Vec::new(), ahead: Vec::new() };
    let mut links = Vec::new();
    if written.ends_with('/') || written.ends_with("/.") {
        // `Path` would drop the ending that makes this a directory.
        route.ahead.push(".".into());
    }
    route.go_by(Path::new(written));
    route.check_destination()?;

    for _ in 0..MAX_STEPS {
        let name = route.ahead.pop().ok_or(Errno::ISDIR)?;
        if name == "." {
            continue;
        }
        if name == ".." {
            route.go_up()?;
            continue;
        }
        let (here, is_last) = (route.directory.as_ref().unwrap_or(&root.handle), route.ahead.is_empty());
        let (name, path) = route.judge(here, name)?;
        let step = match (route.missing.is_empty(), is_last) {
            (false, _) => Err(Errno::NOENT.into()),
            (true, false) => handles::enter(here, &name).map(Step::Directory),
            (true, true) => open(here, &name).map(Step::File),
        };
        let found = match step {
            Ok(Step::File(found)) => Some(found),
            Ok(Step::Directory(directory)) => {
                (route.directory, route.path) = (Some(directory), path);
                continue;
            }
            Err(error) => match error.errno() {
                Some(Errno::NOENT) if is_last => None,
                Some(Errno::NOENT) => {
                    route.missing.push(name);
                    route.path = path;
                    continue;
                }
                Some(Errno::ISDIR) => return root.require_visible(&path, true).and(Err(error)),
                Some(errno @ (Errno::LOOP | Errno::NOTDIR)) if links.len() < MAX_LINKS => {
                    match here.read_link_contents(&name) {
                        Ok(target) => {
                            route.follow(&target)?;
                            links.push(path);
                        }
                        // It was a link a moment ago.
                        Err(_) if errno == Errno::LOOP => route.ahead.push(name),
                        Err(_) => return Err(error),
                    }
                    continue;
                }
                _ => return Err(error),
            },
        };
        return Ok(Resolved { directory: route.directory, missing: route.missing, name, path, links, found });
    }
    Err(Errno::LOOP.into())
}

enum Step<T> {
    Directory(Dir),
    File(T),
}

struct Route<'a> {
    root: &'a Root<'a>,
    directory: Option<Dir>,
    /// The names passed so far, missing ones included. None is a link.
    path: PathBuf,
    missing: Vec<OsString>,
    /// The names still to go, the next one last.
    ahead: Vec<OsString>,
}

impl Route<'_> {
    /// The next name as `here` stores it, and its path, unless that is hidden.
    fn judge(&self, here: &Dir, name: OsString) -> Result<(OsString, PathBuf), DiskError> {
        let (exists, is_directory) = (self.missing.is_empty(), !self.ahead.is_empty());
        let mut name = exists.then(|| names::with_own_bytes(here, &name)).flatten().unwrap_or(name);
        if exists && self.root.hidden.applies() {
            name = names::as_stored(here, &name)?.unwrap_or(name);
        }
        let path = self.path.join(&*name_as_text(name.as_encoded_bytes()));
        self.root.require_visible(&path, is_directory)?;
        Ok((name, path))
    }

    fn go_by(&mut self, relative: &Path) {
        self.ahead.extend(relative.iter().rev().map(OsStr::to_owned));
    }

    /// Opening `..` would leave the workspace if this directory had just been moved, so the way is walked again.
    fn go_up(&mut self) -> Result<(), DiskError> {
        if !self.path.pop() {
            return Err(DiskError::Outside);
        }
        if self.missing.pop().is_none() {
            let parent = std::mem::take(&mut self.path);
            self.directory = None;
            self.go_by(&parent);
        }
        Ok(())
    }

    fn follow(&mut self, target: &Path) -> Result<(), DiskError> {
        // The names passed are no links, so a leading `..` can be settled without the disk.
        let mut absolute = self.root.directory.join(&self.path);
        let mut rest = target;
        while let Ok(after) = rest.strip_prefix("..") {
            absolute.pop();
            rest = after;
        }
        if target.is_relative() && !target.starts_with("..") {
            self.go_by(target);
        } else {
            absolute.push(rest);
            let relative = way_back_in(self.root.directory, &absolute).ok_or(DiskError::Outside)?;
            (self.directory, self.path) = (None, PathBuf::new());
            self.go_by(&relative);
        }
        self.check_destination()
    }

    /// A rule may name a file by a path that has a link in it, so the path is also judged as it is spelled.
    fn check_destination(&self) -> Result<(), DiskError> {
        if !self.root.hidden.applies() {
            return Ok(());
        }
        let length = self.ahead.iter().map(|name| name.len() + 1).sum::<usize>() + self.path.as_os_str().len();
        if length > MAX_LENGTH {
            return Err(Errno::NAMETOOLONG.into());
        }
        let mut spelled = self.path.clone();
        for (left, name) in self.ahead.iter().enumerate().rev() {
            if name == ".." {
                spelled.pop();
            } else if name != "." {
                spelled.push(name);
                // A list that cannot be read is met again on the real way, if that leads past it.
                if let hidden @ Err(DiskError::HiddenBy(_)) = self.root.require_visible(&spelled, left > 0) {
                    return hidden;
                }
            }
        }
        Ok(())
    }
}

/// The part of `absolute` that lies in the workspace, which it may reach by another name, as `/tmp` is `/private/tmp`.
/// The answer grants nothing: it is walked from the root's handle like any other path.
fn way_back_in(root: &Path, absolute: &Path) -> Option<PathBuf> {
    if let Ok(inner) = absolute.strip_prefix(root) {
        return Some(inner.to_owned());
    }
    let (mut outer, mut rest) = (PathBuf::new(), absolute.components());
    for _ in 0..MAX_NAMES_OUTSIDE {
        outer = outer.join(rest.next()?).canonicalize().ok()?;
        if let Ok(inner) = outer.strip_prefix(root) {
            return Some(inner.join(rest));
        }
    }
    None
}
