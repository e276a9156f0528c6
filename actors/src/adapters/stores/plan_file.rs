//! A saved Plan, and the lock beside it.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;
use xmd_runtime::check::Approval;
use xmd_runtime::files::decode;

use crate::sys::sync_all;

const MAX_LOCK_BYTES: u64 = 64 << 20;

/// The path of a saved Plan. Its lock has the same path with `.lock` added. The methods block.
#[derive(Debug, Clone)]
pub struct PlanFile {
    path: PathBuf,
    approved_in: Option<PathBuf>,
}

/// Why a Plan or its lock could not be read or saved.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum PlanFileError {
    /// Something has the Plan's path already.
    #[error("{} already exists. Remove it, or choose another path", .0.display())]
    Exists(PathBuf),
    /// A link, or a file that xmd did not write, has the lock's path.
    #[error("{} is where the Plan's lock belongs, and is no lock. Move it away, or give the Plan another name", .0.display())]
    NotALock(PathBuf),
    /// The Plan was edited in its review, and its file has changed meanwhile.
    #[error("{} has changed since its review began, so it was not replaced", .0.display())]
    Changed(PathBuf),
    /// The system would not read this file.
    #[error("{} cannot be read: {}", .0.display(), .1)]
    Unreadable(PathBuf, Arc<io::Error>),
    /// The system would not write this file.
    #[error("{} cannot be written: {}", .0.display(), .1)]
    Unwritable(PathBuf, Arc<io::Error>),
}

type Result<T> = std::result::Result<T, PlanFileError>;

impl PlanFile {
    /// The Plan at `path`, which need not exist.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), approved_in: None }
    }

    /// Has the lock that it writes say how to get from the Plan to this working directory.
    #[must_use]
    pub fn approved_in(self, directory: impl Into<PathBuf>) -> Self {
        Self { approved_in: Some(directory.into()), ..self }
    }

    /// The canonical directory of the Plan and its lock.
    pub fn directory(&self) -> Option<PathBuf> {
        parent(&self.followed().path).canonicalize().ok()
    }

    /// Where its lock is saved.
    pub fn lock_path(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(".lock");
        path.into()
    }

    /// The text of its lock, if it has one. A link to a Plan has the lock of that Plan.
    pub fn read_lock(&self) -> Result<Option<String>> {
        let path = self.followed().lock_path();
        match fs::symlink_metadata(&path) {
            Err(error) if is_absent(&error) => Ok(None),
            _ => {
                let bytes = read_lock(&path)?;
                Ok(Some(decode(bytes.clone()).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned())))
            }
        }
    }

    /// Refuses, before any work, what [`create`](Self::create) would.
    pub fn require_free(&self) -> Result<()> {
        match fs::symlink_metadata(&self.path) {
            Ok(_) => Err(PlanFileError::Exists(self.path.clone())),
            Err(_) => self.require_room_for_lock(),
        }
    }

    /// Refuses a lock's path at which there is anything but an earlier lock.
    pub fn require_room_for_lock(&self) -> Result<()> {
        let path = self.followed().lock_path();
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(unwritable(&path, error)),
            Ok(found) if found.is_file() && Approval::resembles_lock(&read_lock(&path)?) => Ok(()),
            Ok(_) => Err(PlanFileError::NotALock(path)),
        }
    }

    /// Creates the Plan with its lock.
    ///
    /// Half a Plan would run as if it were whole, and one with no lock would run unguarded. So the Plan gets its name
    /// last, once both are complete.
    pub fn create(&self, plan: &str, lock: Option<&str>) -> Result<()> {
        let unnamed = filled(&self.path, plan)?;
        self.require_free()?;
        lock.map_or(Ok(()), |lock| self.write_lock(lock))?;
        let named = match unnamed.persist_noclobber(&self.path).map_err(io::Error::from) {
            // Some file systems have neither hard links nor a rename that refuses to replace.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => File::create_new(&self.path)
                .and_then(|file| fill(&file, plan).inspect_err(|_| drop(fs::remove_file(&self.path)))),
            named => named.map(drop),
        };
        // If another xmd has taken the path meanwhile, the lock may be that one's.
        if named.is_err() && lock.is_some() && !self.path.exists() {
            let _it_guards_nothing = fs::remove_file(self.lock_path());
        }
        named.map_err(|error| unwritable(&self.path, error))
    }

    /// Saves the outcome of a review of the text `opened`: the new lock, and the Plan if the reviewer edited it.
    pub fn update(&self, opened: &str, plan: &str, lock: &str) -> Result<()> {
        let file = self.followed();
        if plan == opened {
            return file.write_lock(lock);
        }
        let unnamed = filled(&file.path, plan)?;
        if fs::read(&file.path).ok().and_then(|bytes| decode(bytes).ok()).as_deref() != Some(opened) {
            return Err(PlanFileError::Changed(file.path));
        }
        file.write_lock(lock)?;
        let replace = || {
            unnamed.as_file().set_permissions(fs::metadata(&file.path)?.permissions())?;
            Ok(unnamed.persist(&file.path).map(drop)?)
        };
        replace().map_err(|error| unwritable(&file.path, error))
    }

    /// Keeps a Plan that could not go where it should wherever there is room, and gives its path.
    pub fn rescue(plan: &str, lock: Option<&str>) -> Option<PathBuf> {
        let save = |directory: PathBuf| -> io::Result<PathBuf> {
            let mut file = tempfile::Builder::new().prefix("xmd-plan-").suffix(".md").tempfile_in(directory)?;
            if let Some(lock) = lock {
                Self::new(file.path()).write_lock(lock).map_err(io::Error::other)?;
            }
            let lock_path = Self::new(file.path()).lock_path();
            file.write_all(plan.as_bytes()).inspect_err(|_| drop(fs::remove_file(lock_path)))?;
            Ok(file.keep()?.1)
        };
        let places = [Some(std::env::temp_dir()), std::env::home_dir(), Some(".".into())];
        places.into_iter().flatten().find_map(|directory| save(directory).ok())
    }

    /// A rename replaces the name, so even a link that has only just been put there is not followed.
    fn write_lock(&self, lock: &str) -> Result<()> {
        let path = self.lock_path();
        let unnamed = filled(&path, self.with_directory(lock).as_deref().unwrap_or(lock))?;
        self.require_room_for_lock()?;
        unnamed.persist(&path).map(drop).map_err(|error| unwritable(&path, error.error))
    }

    fn with_directory(&self, lock: &str) -> Option<String> {
        let (from, to) = (self.directory()?, self.approved_in.as_ref()?.canonicalize().ok()?);
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        let path: PathBuf = from.iter().skip(shared).map(|_| OsStr::new("..")).chain(to.iter().skip(shared)).collect();
        let mut approval: Approval = lock.parse().ok()?;
        approval.directory.from_plan = Some(if from == to { "." } else { path.to_str()? }.to_owned());
        Some(approval.lock())
    }

    fn followed(&self) -> Self {
        let target = self.path.is_symlink().then(|| self.path.canonicalize().ok()).flatten();
        Self { path: target.unwrap_or_else(|| self.path.clone()), ..self.clone() }
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

/// A named pipe or a device would keep a read waiting.
fn read_lock(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| PlanFileError::Unreadable(path.to_owned(), Arc::new(error));
    let found = fs::metadata(path).map_err(unreadable)?;
    if !found.is_file() || found.len() > MAX_LOCK_BYTES {
        return Err(PlanFileError::NotALock(path.to_owned()));
    }
    fs::read(path).map_err(unreadable)
}

/// A file with `text` in it, beside `path` and under a temporary name.
fn filled(path: &Path, text: &str) -> Result<NamedTempFile> {
    let as_umask_allows = Permissions::from_mode(0o666);
    let unnamed = tempfile::Builder::new().prefix(".xmd-").permissions(as_umask_allows).tempfile_in(parent(path));
    unnamed.and_then(|file| fill(file.as_file(), text).map(|()| file)).map_err(|error| unwritable(path, error))
}

fn fill(mut file: &File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    sync_all(file)
}

fn unwritable(path: &Path, error: io::Error) -> PlanFileError {
    PlanFileError::Unwritable(path.to_owned(), Arc::new(error))
}
