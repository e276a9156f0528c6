//! Follows `HEAD` through a run, and moves it back together with git's index.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::super::{At, Result, StateError};
use super::id::Id;
use super::objects::Objects;
use crate::adapters::git::{Head, RefStamps, Repository};

/// Where `HEAD` is, and what is staged there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Position {
    pub head: Head,
    /// The object with git's index file. Without one, what the commit has is staged.
    pub index: Option<Id>,
    /// A digest of the index's entries. The file itself changes with a mere `git status`.
    pub staged: Option<Id>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HeadMove {
    pub before: Position,
    pub after: Position,
}

/// Which references have changed, apart from the branch that `HEAD` was on.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct RefChanges {
    pub local: bool,
    pub remote: bool,
}

/// A repository as it was before a run's first command.
pub struct Watched {
    pub head: Head,
    /// Git replaces its index and never writes into it, so the open file stays as it was, at no cost.
    index: Option<File>,
    /// Not known for a run that was killed.
    refs: Option<RefStamps>,
}

impl Watched {
    /// `None` if there is no repository, or git itself could not use it.
    pub fn begin(root: &Path) -> Option<Self> {
        let repository = Repository::at(root)?;
        let index = repository.open_index().ok();
        Some(Self { head: repository.head().ok()?, index, refs: Some(repository.ref_stamps()) })
    }

    pub fn from_log(head: Head) -> Self {
        Self { head, index: None, refs: None }
    }

    pub fn end(&self, root: &Path, objects: &mut Objects) -> Result<(Option<HeadMove>, RefChanges)> {
        let Some(repository) = Repository::at(root) else { return Ok(Default::default()) };
        let mut refs = RefChanges { local: self.refs.is_none(), remote: self.refs.is_none() };
        for name in self.refs.iter().flat_map(|before| before.differences(&repository.ref_stamps())) {
            if name.starts_with("refs/remotes") {
                refs.remote = true;
            } else if self.head.branch.as_ref().is_none_or(|branch| name != Path::new(branch)) {
                refs.local = true;
            }
        }
        let Some(head) = repository.head().ok().filter(|head| *head != self.head) else { return Ok((None, refs)) };
        let index = self.index.as_ref().map(|file| store_index(file, root, objects)).transpose()?;
        let before = Position { head: self.head.clone(), index, staged: None };
        let after = Position { head, index: None, staged: staged(&repository).ok() };
        Ok((Some(HeadMove { before, after }), refs))
    }
}

/// What an undo can do about a move of `HEAD`.
#[derive(Debug, Clone, Default)]
pub enum HeadStep {
    #[default]
    Nothing,
    MoveTo(Box<Position>),
    /// Moving it back would lose this.
    WouldLose(&'static str),
}

impl HeadStep {
    pub fn back_from(done: Option<&HeadMove>, root: &Path, is_resumed: bool) -> Result<Self> {
        let (Some(HeadMove { before, after }), Some(repository)) = (done, Repository::at(root)) else {
            return Ok(Self::Nothing);
        };
        let now = repository.head().map_err(git_failed)?;
        let other_branch = before.head.branch.as_ref().filter(|branch| now.branch.as_ref() != Some(branch));
        let other_commit = other_branch.map(|branch| repository.commit_of(branch)).transpose().map_err(git_failed)?;
        Ok(if now == before.head {
            Self::Nothing
        } else if now != after.head {
            Self::WouldLose("HEAD has moved again since")
        } else if other_commit.is_some_and(|commit| commit != before.head.commit) {
            Self::WouldLose("the branch that it was on has moved too")
        } else if repository.is_in_the_middle_of_something() {
            Self::WouldLose("a merge, a rebase or the like is under way")
        } else if !is_resumed && Some(staged(&repository)?) != after.staged {
            Self::WouldLose("other changes have been staged since")
        } else {
            Self::MoveTo(Box::new(before.clone()))
        })
    }
}

impl HeadMove {
    /// The move from where `HEAD` is now. The index is stored, so that the move can be taken back.
    pub fn prepare(to: &Position, root: &Path, objects: &mut Objects) -> Result<Self> {
        let repository = repository(root)?;
        let index = repository.open_index().ok().map(|file| store_index(&file, root, objects)).transpose()?;
        let before = Position { head: repository.head().map_err(git_failed)?, index, staged: None };
        Ok(Self { before, after: to.clone() })
    }

    /// `HEAD` moves last, so until then a later undo finds that there is something left to do.
    pub fn apply(&mut self, root: &Path, objects: &Objects) -> Result<()> {
        let repository = repository(root)?;
        if repository.head().map_err(git_failed)? == self.before.head {
            match self.after.index {
                Some(id) => repository.replace_index(&objects.read(id)?).at(&repository.git_directory)?,
                None => repository.stage_commit(self.after.head.commit.as_deref()).map_err(git_failed)?,
            }
            repository.move_head(&self.before.head, &self.after.head).map_err(git_failed)?;
        }
        self.after.staged = Some(staged(&repository)?);
        Ok(())
    }

    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }
}

fn store_index(mut file: &File, root: &Path, objects: &mut Objects) -> Result<Id> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).at(root)?;
    objects.add_bytes(&bytes)
}

fn staged(repository: &Repository) -> Result<Id> {
    Ok(Id::of(&repository.staged().map_err(git_failed)?))
}

fn repository(root: &Path) -> Result<Repository> {
    Repository::at(root).ok_or_else(|| StateError::Git("the repository is gone".into()))
}

fn git_failed(error: std::io::Error) -> StateError {
    StateError::Git(error.to_string())
}
