//! Why a task cannot work on its branch.

use std::io;
use std::path::{Path, PathBuf};

use xmd_runtime::base::{ErrorCode, ErrorReport};

use crate::adapters::git::GitError;

/// Why a task cannot work on its branch. The checkout is as it was.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum BranchError {
    /// This directory is in no repository.
    #[error("{} is in no git checkout, so it can have no branch. Name a checkout, or work without a branch", .0.display())]
    NoRepository(PathBuf),
    /// The commit that the branch would start from does not have this directory, or there is no commit yet.
    #[error("nothing in {} has been committed, and a branch starts from the last commit. Commit first", .0.display())]
    NothingCommitted(PathBuf),
    /// Git would refuse to commit.
    #[error(
        "git has no name and address to commit under. Set them with `git config --global user.name` and `user.email`"
    )]
    NoIdentity,
    /// A branch that the task has not made has this name, or a name that git cannot have beside the wanted one.
    #[error("the branch {0} already exists, and is not this task's. Choose another name, or delete that branch")]
    Exists(String),
    /// The branch of this name has the commit of the Plan that was to run.
    #[error("this Plan has already been run and committed on the branch {0}")]
    AlreadyCommitted(String),
    /// Moving the branch of this name would change a checkout.
    #[error(
        "the branch {0} is checked out, so a commit on it would change that checkout. Switch to another branch there"
    )]
    CheckedOut(String),
    /// Another task has a worktree for the branch of this name.
    #[error("another task is at work on the branch {0} of this repository. Wait for it to end, or choose another name")]
    Busy(String),
    /// The Plan has created this file, which the commit has and the checkout leaves out.
    #[error(
        "the Plan created {0}, which git already has outside the sparse checkout. Add its directory with `git sparse-checkout add`, and plan again"
    )]
    OutsideSparseCheckout(String),
    /// Git or the disk failed, with these words.
    #[error("{0}")]
    Failed(String),
}

impl BranchError {
    pub(super) fn at(path: &Path, cause: &io::Error) -> Self {
        Self::Failed(format!("the worktree cannot be set up: {}: {cause}", path.display()))
    }
}

impl From<GitError> for BranchError {
    fn from(error: GitError) -> Self {
        Self::Failed(format!("git failed: {error}"))
    }
}

impl From<&BranchError> for ErrorReport {
    fn from(error: &BranchError) -> Self {
        let code = match error {
            BranchError::NoRepository(_) | BranchError::NothingCommitted(_) => ErrorCode::NoRepository,
            BranchError::Exists(_) | BranchError::AlreadyCommitted(_) => ErrorCode::BranchExists,
            BranchError::Busy(_) => ErrorCode::Busy,
            BranchError::NoIdentity
            | BranchError::CheckedOut(_)
            | BranchError::OutsideSparseCheckout(_)
            | BranchError::Failed(_) => ErrorCode::Branch,
        };
        Self::new(code, error)
    }
}
