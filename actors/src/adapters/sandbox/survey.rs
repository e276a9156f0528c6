//! Works out a sandbox's policy from what is on this machine. All of it blocks.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use xmd_runtime::base::Failure;

use super::caches::Cache;
use super::credentials;
use super::protected::Protected;
use super::scratch::Scratch;
use crate::adapters::git;
use crate::sys::{Confinement, Policy};

/// Other programs keep their sockets in these.
const TEMPORARY: &[&str] = &["/tmp", "/var/tmp"];
const SERVICES: &[&str] = &["/run", "/var/run"];
/// What programs need from those: the name servers, and on NixOS the system itself.
const NEEDED: &[&str] = &["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"];

/// The real paths of the directories that were asked for, less those that the project or another of them holds.
pub(super) fn writable(project: &Path, asked: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let find = |directory: &PathBuf| {
        let found = project.join(directory).canonicalize().ok().filter(|found| found.is_dir());
        let missing =
            || format!("the sandbox cannot allow writes in {}: there is no such directory", directory.display());
        found.ok_or_else(|| Failure::Usage(missing()))
    };
    let found = asked.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    Ok(outermost(found.into_iter().filter(|directory| !directory.starts_with(project))))
}

/// The caches that an overlay can be put on. None holds another, and none is where commands write in any case.
pub(super) fn cache_places(caches: &[Cache], open: &[PathBuf]) -> Vec<PathBuf> {
    let system = real_paths(&[TEMPORARY, SERVICES].concat());
    let places = caches.iter().map(|cache| cache.place.clone());
    outermost(places.filter(|place| place.is_dir() && !is_in(place, open) && !system.contains(place)))
}

/// The `layered` directories will have views, which are not in the policy yet.
pub(super) fn policy(
    project: PathBuf,
    writable: Vec<PathBuf>,
    layered: &[PathBuf],
    protected: &Protected,
    scratch: &Scratch,
) -> Policy {
    let (replaced, emptied) = (real_paths(TEMPORARY), real_paths(SERVICES));
    let covered = [&replaced[..], &emptied].concat();
    let is_covered = |path: &Path| covered.iter().any(|directory| path.starts_with(directory) && path != directory);
    let visible = outermost(needed(&project).into_iter().chain(layered.to_vec()).filter(|path| is_covered(path)));
    let open = [&writable[..], std::slice::from_ref(&project)].concat();
    let is_in_view =
        |path: &PathBuf| !Confinement::CAN_MOUNT || !is_covered(path) || is_in(path, &visible) || is_in(path, &open);

    // Whoever names a directory to work in means it to be seen.
    let holds_work = |path: &PathBuf| open.iter().any(|directory| directory.starts_with(path));
    let sockets = host_sockets().into_iter().chain(protected.sockets.iter().cloned());
    let hidden = credentials::files().into_iter().chain(sockets).filter(|path| !holds_work(path)).filter(is_in_view);
    let (hidden_directories, hidden_files) = outermost(hidden).into_iter().partition::<Vec<_>, _>(|path| path.is_dir());
    let logins = credentials::logins().into_iter().filter(is_in_view).filter(|file| !is_in(file, &hidden_directories));

    let read_only =
        outermost(protected.existing.iter().filter(|path| is_in(path, &open) || is_in(path, layered)).cloned());
    // A protected path would be of no use if the directory that holds it could be exchanged for another.
    let anchors = read_only.iter().filter(|path| !protected.unpinned.contains_key(*path));
    let above = anchors.chain([&project]).flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned);
    let mut pinned: Vec<_> = above.filter(|path| is_in(path, &open) && !open.contains(path)).collect();
    pinned.sort();
    pinned.dedup();
    let is_read_only = |directory: &Path| read_only.binary_search_by(|path| path.as_path().cmp(directory)).is_ok();
    let reserved = protected.unmountable().filter(|path| !path.parent().is_some_and(is_read_only));
    Policy {
        reserved: reserved.collect(),
        project,
        writable,
        pinned,
        read_only,
        logins: logins.collect(),
        hidden_directories,
        hidden_files,
        replaced,
        emptied,
        visible,
        temporary: scratch.temporary(),
        workplaces: scratch.workplaces(),
        empty_file: scratch.empty_file(),
        ..Policy::default()
    }
}

/// What commands read, even if it lies among temporary files: the project's surroundings, the user's home and programs.
fn needed(project: &Path) -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let programs = env::split_paths(&path).filter(|directory| directory.is_absolute() && directory.is_dir());
    let installations = programs.flat_map(|directory| {
        let prefix = directory.parent().filter(|_| directory.ends_with("bin")).map(Path::to_owned);
        prefix.into_iter().chain([directory])
    });
    let around = [project.parent(), git::top(project)].into_iter().flatten().map(Path::to_owned);
    // A linked worktree has git's own files elsewhere.
    let around = around.chain(git::Repository::around(project).and_then(|it| it.common_directory.canonicalize().ok()));
    let named = around.chain(env::home_dir()).chain(installations).chain(NEEDED.iter().map(PathBuf::from));
    named.flat_map(|path| [path.canonicalize().ok(), Some(path)]).flatten().collect()
}

/// A read-only mount does not keep a process from connecting to a socket, so each one that has a path is hidden.
fn host_sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths = outermost(table.lines().filter_map(|line| line.find(" /").map(|space| line[space + 1..].into())));
    let is_socket = |path: &PathBuf| path.metadata().is_ok_and(|found| found.file_type().is_socket());
    // Each process gets a `/dev` of its own.
    real_paths(&paths).into_iter().filter(|path| is_socket(path) && !path.starts_with("/dev")).collect()
}

fn real_paths(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    outermost(paths.iter().filter_map(|path| path.as_ref().canonicalize().ok()))
}

/// In order, and without those that another holds.
pub(super) fn outermost(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

pub(super) fn is_in(path: &Path, directories: &[PathBuf]) -> bool {
    directories.iter().any(|directory| path.starts_with(directory))
}
