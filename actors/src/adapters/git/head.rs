//! Where `HEAD` is, and moving it back for an undo.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::fs::{CWD, OFlags};
use serde::{Deserialize, Serialize};

use super::repository::Repository;
use super::{command, file};
use crate::sys::sync_all;

const REFLOG_MESSAGE: &str = "xmd: undo or redo";
const LIST_STAGED: [&str; 3] = ["ls-files", "-z", "--stage"];
/// Git has one of these while it waits for the user to finish something.
const UNDER_WAY: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// Its full name. `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// `None` on a branch with no commit yet.
    pub commit: Option<String>,
}

impl fmt::Display for Head {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commit = self.commit.as_ref().map_or("no commit", |commit| commit.get(..10).unwrap_or(commit));
        match &self.branch {
            Some(branch) => write!(formatter, "{} at {commit}", branch.strip_prefix("refs/heads/").unwrap_or(branch)),
            None => formatter.write_str(commit),
        }
    }
}

/// Tells later which references have been written. Git writes one by replacing its file.
#[derive(Debug, Default)]
pub struct RefStamps(BTreeMap<PathBuf, (u64, i64, i64)>);

impl RefStamps {
    /// The files of references that have come, gone or changed, from git's directory.
    pub fn differences(&self, later: &Self) -> Vec<PathBuf> {
        let names = self.0.keys().chain(later.0.keys());
        names.filter(|name| self.0.get(*name) != later.0.get(*name)).cloned().collect()
    }
}

impl Repository {
    pub fn head(&self) -> io::Result<Head> {
        if self.uses_reftable() {
            let branch = self.ask(&["branch", "--show-current"])?.map(|name| format!("refs/heads/{name}"));
            let commit = branch.as_ref().map_or_else(|| self.ask(&["rev-parse", "HEAD"]), |it| self.commit_of(it))?;
            return Ok(Head { branch, commit });
        }
        Ok(match self.branch() {
            Some(branch) => Head { commit: self.commit_of(&branch)?, branch: Some(branch) },
            None => {
                Head { branch: None, commit: Some(commit_in(&file::read_file(&self.git_directory.join("HEAD"))?)?) }
            }
        })
    }

    /// `branch` is a full name.
    pub fn commit_of(&self, branch: &str) -> io::Result<Option<String>> {
        if !branch.starts_with("refs/") || branch.contains("..") {
            return Err(ErrorKind::InvalidData.into());
        } else if self.uses_reftable() {
            return self.ask(&["for-each-ref", "--count=1", "--format=%(objectname)", branch]);
        }
        match file::read_file(&self.common_directory.join(branch)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            line => return commit_in(&line?).map(Some),
        }
        let packed = match file::open(CWD, &self.common_directory.join("packed-refs"), OFlags::empty()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            packed => packed?,
        };
        let ending = format!(" {branch}");
        for line in BufReader::new(packed).split(b'\n') {
            if let Some(commit) = line?.strip_suffix(ending.as_bytes()) {
                return commit_in(commit).map(Some);
            }
        }
        Ok(None)
    }

    /// False only if there is no branch of this name, and none below it. It starts no git where it need not.
    pub fn may_have_branch(&self, name: &str) -> bool {
        let reference = format!("refs/heads/{name}");
        let is_packed = match file::read_file(&self.common_directory.join("packed-refs")) {
            Ok(packed) => memchr::memmem::find(&packed, reference.as_bytes()).is_some(),
            Err(error) => error.kind() != ErrorKind::NotFound,
        };
        is_packed || self.uses_reftable() || self.common_directory.join(reference).exists()
    }

    pub fn ref_stamps(&self) -> RefStamps {
        let mut stamps = RefStamps::default();
        let mut ahead = ["refs", "packed-refs", "reftable/tables.list"].map(PathBuf::from).to_vec();
        while let Some(name) = ahead.pop() {
            let path = self.common_directory.join(&name);
            let Ok(found) = fs::symlink_metadata(&path) else { continue };
            if found.is_dir() {
                ahead.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|it| name.join(it.file_name())));
            } else {
                stamps.0.insert(name, (found.ino(), found.mtime(), found.mtime_nsec()));
            }
        }
        stamps
    }

    pub fn is_in_the_middle_of_something(&self) -> bool {
        UNDER_WAY.iter().any(|name| self.git_directory.join(name).exists())
    }

    pub fn open_index(&self) -> io::Result<File> {
        file::open(CWD, &self.git_directory.join("index"), OFlags::empty())
    }

    /// The mode, object and path of each entry of the index.
    pub fn staged(&self) -> io::Result<Vec<u8>> {
        command::run(&self.top, &LIST_STAGED)
    }

    /// The same for an index that was opened earlier. With none, nothing is staged.
    pub fn staged_in(&self, index: Option<&File>) -> io::Result<Vec<u8>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        command::run_with_index(&self.top, &LIST_STAGED, Some(index.try_clone()?))
    }

    /// Whether the index is still the file that was opened earlier, or still absent.
    pub fn has_index(&self, earlier: Option<&File>) -> bool {
        let identity = |found: fs::Metadata| (found.dev(), found.ino());
        let now = fs::metadata(self.git_directory.join("index")).ok();
        now.map(identity) == earlier.and_then(|file| file.metadata().ok()).map(identity)
    }

    /// Makes these bytes the index. It is replaced whole, as git does it.
    pub fn replace_index(&self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.git_directory.join("xmd-index.tmp");
        let (index, lock) = (self.git_directory.join("index"), self.git_directory.join("index.lock"));
        let replace = || {
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            sync_all(&file)?;
            if lock.exists() {
                return Err(io::Error::other("git is at work, or has left index.lock behind"));
            }
            fs::rename(&draft, index)
        };
        replace().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// Stages what the commit has, and nothing else.
    pub fn stage_commit(&self, commit: Option<&str>) -> io::Result<()> {
        command::run(&self.top, &["read-tree", commit.unwrap_or("--empty")]).map(drop)
    }

    /// Changes no file of the working tree. The commit that is left stays in git's reflog.
    pub fn move_head(&self, from: &Head, to: &Head) -> io::Result<()> {
        let git =
            |verb, rest: &[&str]| command::run(&self.top, &[&[verb, "-m", REFLOG_MESSAGE], rest].concat()).map(drop);
        let old = from.commit.as_deref().unwrap_or_default();
        match (&to.branch, &to.commit) {
            (Some(branch), _) if to.branch != from.branch => git("symbolic-ref", &["HEAD", branch]),
            (Some(branch), Some(commit)) => git("update-ref", &[branch, commit, old]),
            (Some(branch), None) => git("update-ref", &["-d", branch, old]),
            (None, Some(commit)) => git("update-ref", &["--no-deref", "HEAD", commit]),
            (None, None) => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn uses_reftable(&self) -> bool {
        self.common_directory.join("reftable").is_dir()
    }

    /// The one line that git prints, if it prints any.
    fn ask(&self, arguments: &[&str]) -> io::Result<Option<String>> {
        let printed = command::run(&self.top, arguments)?;
        Ok(Some(String::from_utf8_lossy(printed.trim_ascii()).into_owned()).filter(|line| !line.is_empty()))
    }
}

fn commit_in(line: &[u8]) -> io::Result<String> {
    let digits = line.trim_ascii();
    match !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit) {
        true => Ok(String::from_utf8_lossy(digits).into_owned()),
        false => Err(io::Error::new(ErrorKind::InvalidData, "a reference names no commit")),
    }
}
