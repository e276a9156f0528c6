//! Follows `HEAD` and git's index through a run, and puts them back.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::super::{At, Result, StateError};
use super::id::Id;
use super::objects::Objects;
use crate::adapters::git::{Head, RefStamps, Repository};

const UNDER_WAY: &str = "a merge, a rebase or the like is under way, which git must first finish or abort";
const STAGED_SINCE: &str = "other changes have been staged since";

/// Where `HEAD` is, and what is staged there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Position {
    pub head: Head,
    /// The object with git's index file. Without one, what the commit has is staged.
    pub index: Option<Id>,
    /// A digest of the index's entries. The file itself changes with a mere `git status`.
    pub staged: Option<Id>,
    /// Whether a merge, a rebase or the like is under way.
    #[serde(default)]
    pub is_merging: bool,
}

/// Both ends have the same `head` if only the index changed, or a merge began.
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
    /// Set if the index may have changed too, and there is no copy of it.
    #[serde(skip)]
    pub index: bool,
}

/// A repository as it was before a run's first command.
pub struct Watched {
    pub head: Head,
    /// Git replaces its index and never writes into it, so the open file stays as it was, at no cost.
    index: Option<File>,
    is_merging: bool,
    /// Not known for a run that was killed, and neither is the index.
    refs: Option<RefStamps>,
}

impl Watched {
    /// `None` if there is no repository, or git itself could not use it.
    pub fn begin(root: &Path) -> Option<Self> {
        let repository = Repository::at(root)?;
        let index = repository.open_index().ok();
        Some(Self {
            head: repository.head().ok()?,
            index,
            is_merging: repository.is_in_the_middle_of_something(),
            refs: Some(repository.ref_stamps()),
        })
    }

    pub fn from_log(head: Head) -> Self {
        Self { head, index: None, is_merging: false, refs: None }
    }

    pub fn end(&self, root: &Path, objects: &mut Objects) -> Result<(Option<Box<HeadMove>>, RefChanges)> {
        let Some(repository) = Repository::at(root) else { return Ok(Default::default()) };
        let was_killed = self.refs.is_none();
        let mut refs = RefChanges { local: was_killed, remote: was_killed, index: was_killed };
        for name in self.refs.iter().flat_map(|before| before.differences(&repository.ref_stamps())) {
            if name.starts_with("refs/remotes") {
                refs.remote = true;
            } else if self.head.branch.as_ref().is_none_or(|branch| name != Path::new(branch)) {
                refs.local = true;
            }
        }
        let Ok(head) = repository.head() else { return Ok((None, refs)) };
        let is_merging = repository.is_in_the_middle_of_something();
        let is_in_place = head == self.head && is_merging == self.is_merging;
        // Most runs end here, without starting git.
        if is_in_place && (was_killed || repository.has_index(self.index.as_ref())) {
            return Ok((None, refs));
        }
        let was_staged = if was_killed { None } else { repository.staged_in(self.index.as_ref()).ok() };
        let (was_staged, is_staged) = (was_staged.map(|entries| Id::of(&entries)), staged(&repository).ok());
        if is_in_place && is_staged.is_some() && was_staged == is_staged {
            return Ok((None, refs));
        }
        let index = self.index.as_ref().map(|file| store_index(file, root, objects)).transpose()?;
        let before = Position { head: self.head.clone(), index, staged: was_staged, is_merging: self.is_merging };
        let after = Position { head, index: None, staged: is_staged, is_merging };
        Ok((Some(Box::new(HeadMove { before, after })), refs))
    }
}

/// What an undo can do about a move of `HEAD`, or a change to the index.
#[derive(Debug, Clone, Default)]
pub enum HeadStep {
    #[default]
    Nothing,
    MoveTo(Box<Position>),
    /// Moving it back would lose this.
    WouldLose(&'static str),
    /// `HEAD` is in its place, and only the index goes back.
    Stage(Box<Position>),
    /// The index stays as it is, for this reason, which does not stop the undo.
    LeaveIndex(&'static str),
}

impl HeadStep {
    pub fn back_from(done: Option<&HeadMove>, root: &Path, is_resumed: bool) -> Result<Self> {
        let (Some(HeadMove { before, after }), Some(repository)) = (done, Repository::at(root)) else {
            return Ok(Self::Nothing);
        };
        let now = repository.head().map_err(git_failed)?;
        if now == before.head || before.head == after.head {
            return Ok(Self::for_index(before, after, &now, &repository));
        }
        let other_branch = before.head.branch.as_ref().filter(|branch| now.branch.as_ref() != Some(branch));
        let other_commit = other_branch.map(|branch| repository.commit_of(branch)).transpose().map_err(git_failed)?;
        Ok(if now != after.head {
            Self::WouldLose("HEAD has moved again since")
        } else if other_commit.is_some_and(|commit| commit != before.head.commit) {
            Self::WouldLose("the branch that it was on has moved too")
        } else if repository.is_in_the_middle_of_something() {
            Self::WouldLose(UNDER_WAY)
        } else if !is_resumed && Some(staged(&repository)?) != after.staged {
            Self::WouldLose(STAGED_SINCE)
        } else {
            Self::MoveTo(Box::new(before.clone()))
        })
    }

    fn for_index(before: &Position, after: &Position, now: &Head, repository: &Repository) -> Self {
        let is_merging = repository.is_in_the_middle_of_something();
        if is_merging && after.is_merging && !before.is_merging {
            return Self::WouldLose(UNDER_WAY);
        } else if *now != before.head {
            return Self::LeaveIndex("HEAD has moved since");
        } else if is_merging != before.is_merging {
            return Self::LeaveIndex("a merge, a rebase or the like has begun or ended");
        }
        match staged(repository).ok() {
            None => Self::LeaveIndex("git cannot read the index"),
            now if now == before.staged || before.staged.is_none() => Self::Nothing,
            now if now == after.staged => Self::Stage(Box::new(before.clone())),
            _ => Self::LeaveIndex(STAGED_SINCE),
        }
    }

    /// Where `HEAD` and the index will be, if the undo changes either.
    pub fn target(&self) -> Option<&Position> {
        if let Self::MoveTo(position) | Self::Stage(position) = self { Some(position.as_ref()) } else { None }
    }
}

impl HeadMove {
    /// This move and a later one, as one.
    pub fn followed_by(self, mut later: Self) -> Self {
        if self.after.head != later.before.head {
            // Someone else moved it in between. An earlier move stays, and undo finds that HEAD has moved since.
            return if self.before.head == self.after.head { later } else { self };
        }
        if self.after.staged.zip(later.before.staged).is_some_and(|(left, found)| left != found) {
            // Someone else staged something in between, so no index counts as the runs' work alone.
            later.after.staged = None;
        }
        Self { after: later.after, ..self }
    }

    /// The move from where `HEAD` is now. The index is stored, so that the move can be taken back.
    pub fn prepare(to: &Position, root: &Path, objects: &mut Objects) -> Result<Self> {
        let repository = repository(root)?;
        let index = repository.open_index().ok().map(|file| store_index(&file, root, objects)).transpose()?;
        let before = Position {
            head: repository.head().map_err(git_failed)?,
            index,
            staged: staged(&repository).ok(),
            is_merging: repository.is_in_the_middle_of_something(),
        };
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
            if self.before.head != self.after.head {
                repository.move_head(&self.before.head, &self.after.head).map_err(git_failed)?;
            }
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
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).at(root)?;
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
