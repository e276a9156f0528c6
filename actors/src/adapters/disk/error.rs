//! What can go wrong on disk, and how it is told: by the path as written and no other.

use std::io::{self, ErrorKind};

use rustix::io::Errno;
use xmd_runtime::base::Refusal;
use xmd_runtime::files::WorkspacePath;

use super::visibility::HiddenBy;
use crate::adapters::git::is_exhaustion;
use crate::ports::FileError;

#[derive(Debug)]
pub(super) enum DiskError {
    Outside,
    HiddenBy(HiddenBy),
    /// The name under which it is stored cannot be found, so the rules cannot judge it.
    Hidden,
    /// A generated change to the list of hidden files.
    Protected,
    /// A generated change in a directory that the user only lets requests read.
    OtherDirectory,
    /// A change to what a sandbox protects.
    Sandboxed,
    /// The list of hidden files is unusable, for this reason.
    BadHiddenList(String),
    /// A FIFO, a socket or a device.
    Special,
    /// The file has no write bit, which holds even for root.
    ReadOnly,
    Io(io::Error),
}

impl From<io::Error> for DiskError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Errno> for DiskError {
    fn from(errno: Errno) -> Self {
        Self::Io(errno.into())
    }
}

impl DiskError {
    pub fn errno(&self) -> Option<Errno> {
        match self {
            Self::Io(error) => Errno::from_io_error(error),
            _ => None,
        }
    }

    /// The process is out of descriptors, which says nothing about the file.
    pub fn is_exhaustion(&self) -> bool {
        matches!(self, Self::Io(error) if is_exhaustion(error))
    }

    pub fn reading(self, path: &WorkspacePath) -> FileError {
        self.tell(&format!("`{path}` cannot be read"), Refusal::read_failed, |error| {
            match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => "it does not exist. Use `<Glob>` to see what does",
                ErrorKind::IsADirectory => "it is a directory. Use `<Glob>` to list the files in it",
                ErrorKind::PermissionDenied => "there is no permission to read it. Choose another file",
                ErrorKind::InvalidFilename => "its name is too long. Check the path",
                _ => "the disk did not deliver it. Try again, or choose another file",
            }
            .to_owned()
        })
    }

    pub fn showing(self, path: &str) -> Refusal {
        match self.tell(&format!("`{path}` cannot be shown to the agent"), Refusal::read_failed, ToString::to_string) {
            FileError::Refused(refusal) => refusal,
            other => Refusal::read_failed(other.to_string()),
        }
    }

    pub fn walking(self) -> FileError {
        self.tell("the working directory cannot be listed", Refusal::read_failed, |error| {
            match error.kind() {
                ErrorKind::NotFound => "it no longer exists. Start again in one that does",
                ErrorKind::PermissionDenied => "there is no permission to read it. Read files by name instead",
                _ => "the disk did not deliver a part of it. Try again, or narrow the patterns",
            }
            .to_owned()
        })
    }

    pub fn changing(self, verb: &str, path: &WorkspacePath) -> FileError {
        self.tell(&format!("`{path}` cannot be {verb}"), Refusal::failed, |error| match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                "the disk is full, or its quota is used up. The file is as it was: free some space and run again".into()
            }
            ErrorKind::IsADirectory => "it is a directory, or a link to one. Give the path of a file".into(),
            ErrorKind::NotADirectory => "one of its parents is not a directory. Choose another path".into(),
            ErrorKind::PermissionDenied => "there is no permission. Check the permissions of its directory".into(),
            _ => format!("{error}. The file is as it was: remove the cause and run again"),
        })
    }

    fn tell(self, lead: &str, failed: fn(String) -> Refusal, explain: impl Fn(&io::Error) -> String) -> FileError {
        if self.is_exhaustion() {
            return FileError::Broken(format!("{lead}: too many files are open. Raise the limit with `ulimit -n`"));
        }
        let unauthorized = |why: &str| Refusal::unauthorized(format!("{lead}: {why}"));
        FileError::Refused(match &self {
            Self::Outside => unauthorized("a link leads outside the working directory. Choose a file inside it"),
            Self::HiddenBy(rule) => unauthorized(&rule.explain()),
            Self::Hidden => unauthorized("its directory lists it under no name. Give the path that `<Glob>` lists"),
            Self::Protected => {
                unauthorized("generated text may not alter `.xmdignore` or `.gitignore`. Ask the user to edit it")
            }
            Self::OtherDirectory => unauthorized(
                "it lies in another directory, which only requests can read. Change the project's own files",
            ),
            Self::Sandboxed => unauthorized(
                "the sandbox protects git's own files and hooks, `xmd.toml` and `.xmdignore`. Change it outside the sandbox",
            ),
            Self::BadHiddenList(why) => unauthorized(&format!(
                "`.xmdignore` {why}, so every file under it counts as hidden. Ask the user to fix it"
            )),
            Self::ReadOnly => {
                failed(format!("{lead}: it is read-only. If it may be changed, give it a write bit with `chmod u+w`"))
            }
            Self::Special => failed(format!("{lead}: it is a pipe, a socket or a device. Choose a regular file")),
            Self::Io(_) if self.errno() == Some(Errno::LOOP) => {
                failed(format!("{lead}: it leads through too many links. Give the path of the file itself"))
            }
            Self::Io(error) => failed(format!("{lead}: {}", explain(error))),
        })
    }
}
