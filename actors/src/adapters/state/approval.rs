//! What is remembered of a Plan that was approved, for whichever command later runs that same text.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xmd_runtime::files::{FileKind, FileVersion, WorkspacePath};
use xmd_runtime::protocol::{Action, ActionKind, Review};

use super::checkpoint::{hash, hash_of_file};
use super::{Result, State, durable, key, prune};

#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    /// Known only for a session.
    pub task: Option<String>,
    files: Vec<ReplacedFile>,
}

/// A file that the Plan replaces or deletes. An edit needs no such guard, since it must match.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReplacedFile {
    pub path: String,
    /// The line of the Plan.
    pub line: usize,
    /// The SHA-256 of the file as it was reviewed, and as the Plan leaves it if that is known. `None` is no file.
    expected: Vec<Option<String>>,
}

impl Approval {
    fn of(review: &Review, task: Option<String>, directory: &Path) -> Self {
        let replaced = |action: &Action| {
            let path = WorkspacePath::parse(&action.subject).ok()?.as_str().to_owned();
            let digest = |version: &Option<FileVersion>| version.as_ref().map(|version| hash(&version.content));
            let shown = review.preview.changes.iter().find(|change| change.path == path && change.moved_from.is_none());
            let shown = shown.filter(|change| change.before.as_ref().is_none_or(|it| it.kind != FileKind::Link));
            let expected = match shown {
                Some(change) => vec![digest(&change.before), digest(&change.after)],
                None => vec![hash_of_file(&directory.join(&path)).ok()],
            };
            Some(ReplacedFile { path, line: action.line, expected })
        };
        let replaces =
            |action: &&Action| matches!(action.kind, ActionKind::Write | ActionKind::Delete) && !action.computed;
        Self { task, files: review.actions.iter().filter(replaces).filter_map(replaced).collect() }
    }

    pub fn changed_since<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a ReplacedFile> {
        self.files.iter().filter(|file| !file.expected.contains(&hash_of_file(&directory.join(&file.path)).ok()))
    }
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
        let plan = hash(plan.trim_start_matches('\u{feff}').trim_end().as_bytes());
        self.path.join("approvals").join(format!("{}-{}.json", key(directory), &plan[..32]))
    }
}
