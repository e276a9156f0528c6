//! What is remembered of a Plan that was approved, for whichever command later runs that same text.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xmd_runtime::base::without_bom;
use xmd_runtime::files::{FileChange, FileKind, FileVersion, WorkspacePath};
use xmd_runtime::protocol::{Action, ActionKind, Preview, Review};

use super::checkpoint::{hash, hash_of_file};
use super::{Result, State, durable, key, prune};

#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    /// Known only for a session.
    pub task: Option<String>,
    files: Vec<ReviewedFile>,
}

/// A file that the Plan replaces, deletes or edits.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReviewedFile {
    pub path: String,
    /// The line of the Plan.
    pub line: usize,
    /// The SHA-256 of the file as it was reviewed, and as the Plan leaves it if that is known. `None` is no file.
    expected: Vec<Option<String>>,
    /// Set for an edit, which may meet another version of the file as long as it makes the same diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Approval {
    fn of(review: &Review, task: Option<String>, directory: &Path) -> Self {
        let mut files: Vec<_> =
            review.actions.iter().filter_map(|action| ReviewedFile::of(action, &review.preview, directory)).collect();
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert((file.path.clone(), file.diff.is_some())));
        Self { task, files }
    }

    pub fn changed_since<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a ReviewedFile> {
        self.files.iter().filter(|file| !file.expected.contains(&hash_of_file(&directory.join(&file.path)).ok()))
    }
}

impl ReviewedFile {
    fn of(action: &Action, preview: &Preview, directory: &Path) -> Option<Self> {
        let path = WorkspacePath::parse(&action.subject).ok().filter(|_| !action.computed)?.as_str().to_owned();
        let shown = change_to(&path, preview);
        let diff = match action.kind {
            ActionKind::Write | ActionKind::Delete => None,
            ActionKind::Edit => Some(hash_of_diff(shown?)),
            _ => return None,
        };
        let digest = |version: &Option<FileVersion>| version.as_ref().map(|version| hash(&version.content));
        let expected = match shown {
            Some(change) => vec![digest(&change.before), digest(&change.after)],
            None => vec![hash_of_file(&directory.join(&path)).ok()],
        };
        Some(Self { path, line: action.line, expected, diff })
    }

    /// An edit that no longer applies at all has a conflict of its own, which says more.
    pub fn has_other_diff_in(&self, preview: &Preview) -> bool {
        change_to(&self.path, preview).is_some_and(|change| Some(hash_of_diff(change)) != self.diff)
    }
}

fn change_to<'a>(path: &str, preview: &'a Preview) -> Option<&'a FileChange> {
    let change = preview.changes.iter().find(|change| change.path == path && change.moved_from.is_none());
    change.filter(|change| change.before.as_ref().is_none_or(|before| before.kind != FileKind::Link))
}

/// Without the line numbers, which any change further up would shift.
fn hash_of_diff(change: &FileChange) -> String {
    let patch = change.git_patch("");
    hash(patch.split_inclusive('\n').filter(|line| !line.starts_with("@@")).collect::<String>().as_bytes())
}

impl State {
    /// `directory` is canonical.
    pub(crate) fn approval(&self, directory: &Path, plan: &str) -> Result<Option<Approval>> {
        let path = self.approval_path(directory, plan);
        if path.exists() && self.exists()? { durable::read_json(&path) } else { Ok(None) }
    }

    /// `directory` is canonical.
    pub(crate) fn keep_approval(&self, directory: &Path, review: &Review, task: Option<String>) -> Result<()> {
        let approval = Approval::of(review, task, directory);
        if approval.task.is_none() && approval.files.is_empty() {
            return Ok(());
        }
        self.create()?;
        let _tried_again_later = prune::if_due(self, None);
        durable::create_directory(&self.path.join("approvals"))?;
        durable::write_json(&self.approval_path(directory, &review.draft), &approval)
    }

    /// Reading a file drops its BOM, `$(xmd plan …)` drops the last line feeds, and it is still the same Plan.
    fn approval_path(&self, directory: &Path, plan: &str) -> PathBuf {
        let plan = hash(without_bom(plan).trim_end().as_bytes());
        self.path.join("approvals").join(format!("{}-{}.json", key(directory), &plan[..32]))
    }
}
