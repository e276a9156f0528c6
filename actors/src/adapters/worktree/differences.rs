//! How a new worktree differs from its commit before any Plan has run. None of that may be committed.
//!
//! It has the checkout's `.xmdignore` files. Git also takes a file for changed that was committed before the rule for its
//! line endings or its filter.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::adapters::git::StatusEntry;
use crate::adapters::state::digest_of_file;

/// Its methods block.
#[derive(Clone)]
pub(super) struct Differences(Vec<(PathBuf, Option<Content>)>);

#[derive(Clone, PartialEq)]
enum Content {
    File { mode: u32, digest: Option<String> },
    Link(PathBuf),
}

impl Differences {
    pub fn note(entries: Vec<StatusEntry>, top: &Path) -> Self {
        let with_content = |StatusEntry { path, .. }| {
            let content = content_of(&top.join(&path));
            (path, content)
        };
        Self(entries.into_iter().map(with_content).collect())
    }

    /// Those that no run has changed since.
    pub fn untouched(self, top: &Path) -> Vec<PathBuf> {
        let untouched = self.0.into_iter().filter(|(path, content)| content_of(&top.join(path)) == *content);
        untouched.map(|(path, _)| path).collect()
    }
}

fn content_of(path: &Path) -> Option<Content> {
    let found = path.symlink_metadata().ok()?;
    match found.is_symlink() {
        true => fs::read_link(path).ok().map(Content::Link),
        false => {
            Some(Content::File { mode: found.mode(), digest: found.is_file().then(|| digest_of_file(path)).flatten() })
        }
    }
}
