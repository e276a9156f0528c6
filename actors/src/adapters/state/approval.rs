//! What is remembered of a Plan that was approved, for whichever command later runs that same text.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xmd_runtime::base::without_bom;
use xmd_runtime::check::Approval;
use xmd_runtime::files::{FileChange, FileKind};
use xmd_runtime::protocol::Preview;

use super::checkpoint::{hash, hash_of_file};
use super::{Result, State, StateError, durable, key, prune};

pub struct KeptApproval {
    /// Known only for a session.
    pub task: Option<String>,
    pub record: Record,
}

impl KeptApproval {
    /// Its record, unless that has format 1.
    pub fn approval(&self) -> Option<&Approval> {
        if let Record::Approval(approval) = &self.record { Some(approval) } else { None }
    }
}

pub enum Record {
    Approval(Approval),
    /// As format 1 has it.
    Files(Vec<ReviewedFile>),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    task: Option<String>,
    /// In the format of a lock, with the digests of hidden files too.
    #[serde(default)]
    lock: Option<String>,
    #[serde(default, skip_serializing)]
    files: Option<Vec<ReviewedFile>>,
}

/// A file that the Plan replaces, deletes or edits, in an approval of format 1.
#[derive(Deserialize)]
pub struct ReviewedFile {
    pub path: String,
    /// The line of the Plan.
    pub line: usize,
    /// The SHA-256 of the file as it was reviewed, and as the Plan leaves it if that is known. `None` is no file.
    expected: Vec<Option<String>>,
    /// Set for an edit, which may meet another version of the file as long as it makes the same diff.
    pub diff: Option<String>,
}

impl ReviewedFile {
    pub fn is_as_reviewed(&self, directory: &Path, preview: &Preview) -> bool {
        let is_own = |change: &&FileChange| {
            let is_link = change.before.as_ref().is_some_and(|before| before.kind == FileKind::Link);
            change.path == self.path && change.moved_from.is_none() && !is_link
        };
        self.expected.contains(&hash_of_file(&directory.join(&self.path)).ok())
            || self.diff.is_some() && preview.changes.iter().find(is_own).map(hash_of_diff) == self.diff
    }
}

fn hash_of_diff(change: &FileChange) -> String {
    let patch = change.git_patch("");
    hash(patch.split_inclusive('\n').filter(|line| !line.starts_with("@@")).collect::<String>().as_bytes())
}

/// For a file that is too large to be read whole.
pub fn digest_of_file(path: &Path) -> Option<String> {
    hash_of_file(path).ok()
}

/// In each method, `directory` is canonical.
impl State {
    /// The approval of a Plan with this text.
    pub(crate) fn approval(&self, directory: &Path, plan: &str) -> Result<Option<KeptApproval>> {
        match self.approval_by_digest(directory, &Approval::digest_of_plan(plan))? {
            // Format 1 names a Plan by another digest.
            None => self.approval_by_digest(directory, &hash(without_bom(plan).trim_end().as_bytes())[..32]),
            found => Ok(found),
        }
    }

    pub(crate) fn approval_by_digest(&self, directory: &Path, plan: &str) -> Result<Option<KeptApproval>> {
        let path = self.approval_path(directory, plan);
        if !path.exists() {
            return Ok(None);
        }
        self.exists()?;
        let Some(Stored { task, lock, files }) = durable::read_json(&path)? else { return Ok(None) };
        let record = match lock {
            Some(lock) => lock.parse().ok().map(Record::Approval),
            None => files.map(Record::Files),
        };
        Ok(Some(KeptApproval { task, record: record.ok_or(StateError::Damaged(path))? }))
    }

    pub(crate) fn keep_approval(&self, directory: &Path, approval: &Approval, task: Option<String>) -> Result<()> {
        self.create()?;
        let _tried_again_later = prune::if_due(self, None);
        durable::create_directory(&self.path.join("approvals"))?;
        let stored = Stored { task, lock: Some(approval.to_string()), files: None };
        durable::write_json(&self.approval_path(directory, approval.plan()), &stored)
    }

    fn approval_path(&self, directory: &Path, plan: &str) -> PathBuf {
        self.path.join("approvals").join(format!("{}-{plan}.json", key(directory)))
    }
}
