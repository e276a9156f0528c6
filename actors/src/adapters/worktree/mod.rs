//! The git worktree in which a task on a branch plans and runs, so that the person's checkout stays as it is.
//!
//! It holds nothing that a commit does not, except during a run. So it can be removed between any two steps.

mod copies;
mod error;
mod folder;

use std::mem;
use std::path::{Path, PathBuf};

use xmd_runtime::protocol::ChangedFile;

use self::copies::Uncommitted;
pub use self::error::BranchError;
use self::folder::{Folder, Lock};
use super::git::{Branch, Repository, TreeDiff, WorkingTree};

type Result<T> = std::result::Result<T, BranchError>;

/// The person's checkout. While this exists, no other task adds or removes a worktree of its repository.
pub struct Checkout {
    pub git: WorkingTree,
    top: PathBuf,
    /// The way from the top to the task's directory.
    below_top: PathBuf,
    common_directory: PathBuf,
    head: Option<String>,
    signs_commits: bool,
    turn: Option<Lock>,
}

/// Dropping it removes it too, but blocks.
pub struct Worktree {
    pub git: WorkingTree,
    /// The task's directory in it.
    pub directory: PathBuf,
    top: PathBuf,
    below_top: PathBuf,
    checkout: PathBuf,
    signs_commits: bool,
    uncommitted: Uncommitted,
    has_dependencies: bool,
    folder: Folder,
}

impl Checkout {
    /// Also removes the worktrees that killed processes have left.
    pub async fn around(directory: &Path) -> Result<Self> {
        let directory = directory.to_owned();
        let (real, repository, common_directory) = blocking(move || {
            let real = directory.canonicalize().map_err(|cause| BranchError::at(&directory, &cause))?;
            let repository = Repository::around(&real).ok_or_else(|| BranchError::NoRepository(real.clone()))?;
            let common = repository.common_directory.canonicalize().map_err(|cause| BranchError::at(&real, &cause))?;
            Ok((real, repository, common))
        })
        .await?;
        let turn = Lock::wait_for(&common_directory).await;
        blocking(move || {
            let unreadable = |cause| BranchError::at(&repository.git_directory, &cause);
            folder::remove_abandoned(&common_directory);
            Ok(Self {
                git: WorkingTree::at(&repository.top)?,
                below_top: real.strip_prefix(&repository.top).unwrap_or(Path::new("")).into(),
                head: repository.head().map_err(unreadable)?.commit,
                signs_commits: repository.signs_commits(),
                top: repository.top,
                common_directory,
                turn,
            })
        })
        .await
    }

    /// The commit that it has checked out.
    pub fn head(&self) -> Result<&str> {
        self.head.as_deref().ok_or_else(|| BranchError::NothingCommitted(self.top.clone()))
    }

    /// Fails if there cannot be one of that name, as `a/b` cannot beside `a`.
    pub async fn branch(&self, name: &str) -> Result<Option<Branch>> {
        let near = self.git.branches_near(name).await?;
        let is_below = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('/'));
        match near.iter().find(|other| is_below(&other.name, name) || is_below(name, &other.name)) {
            Some(other) => Err(BranchError::Exists(other.name.clone())),
            None => Ok(near.into_iter().find(|branch| branch.name == name)),
        }
    }

    /// Checks `commit` out for work on `branch`, which is not made yet.
    pub async fn add_worktree(self, branch: &str, commit: &str) -> Result<Worktree> {
        let (has_identity, status) = tokio::join!(self.git.has_identity(), self.git.brief_status());
        let uncommitted = Uncommitted::among(status?);
        if !has_identity? {
            return Err(BranchError::NoIdentity);
        }
        let Self { git, top: checkout, below_top, common_directory, signs_commits, turn, .. } = self;
        let branch = branch.to_owned();
        let original = checkout.clone();
        let (top, folder) = blocking(move || {
            let folder = Folder::create(&common_directory, &branch)?;
            Ok((copies::place_below_lists(&original, &folder.path)?, folder))
        })
        .await?;
        let not_text = || BranchError::Failed(format!("{} is not UTF-8, so it can hold no worktree", top.display()));
        git.add_worktree(top.to_str().ok_or_else(not_text)?, commit).await?;
        drop(turn);

        blocking(move || {
            let directory: PathBuf = top.iter().chain(&below_top).collect();
            if !directory.canonicalize().is_ok_and(|real| real == directory && real.is_dir()) {
                return Err(BranchError::NothingCommitted(checkout.join(below_top)));
            }
            copies::copy_lists(&uncommitted.hiding_lists, &checkout, &top)?;
            Ok(Worktree {
                git: WorkingTree::at(&top)?,
                has_dependencies: uncommitted.dependencies.is_empty(),
                directory,
                top,
                below_top,
                checkout,
                signs_commits,
                uncommitted,
                folder,
            })
        })
        .await
    }
}

impl Worktree {
    /// Whether the checkout has work that the worktree lacks.
    pub fn lacks_uncommitted_work(&self) -> bool {
        self.uncommitted.has_work
    }

    /// Whether the checkout has ignored dependencies, such as `node_modules`, that have not been copied yet.
    pub fn lacks_dependencies(&self) -> bool {
        !self.has_dependencies
    }

    pub async fn copy_dependencies(&mut self) -> Result<()> {
        if mem::replace(&mut self.has_dependencies, true) {
            return Ok(());
        }
        let directories = self.uncommitted.dependencies.clone();
        let (checkout, top) = (self.checkout.clone(), self.top.clone());
        blocking(move || copies::copy_dependencies(&directories, &checkout, &top)).await
    }

    /// Gives the id of a tree with its files as they are now, less those that git ignores or that were copied in.
    pub async fn write_tree(&self) -> Result<String> {
        let Uncommitted { hiding_lists, dependencies, .. } = &self.uncommitted;
        let is_own = |path: &Path| !hiding_lists.iter().chain(dependencies).any(|copied| path.starts_with(copied));
        Ok(self.git.write_tree(is_own).await?)
    }

    /// Its paths start from the task's directory, as those of a report do.
    pub async fn diff(&self, from: &str, to: &str) -> Result<TreeDiff> {
        let mut diff = self.git.diff(from, to).await?;
        for ChangedFile { path, .. } in &mut diff.files {
            let mut ways = self.below_top.ancestors().enumerate();
            let way = ways.find_map(|(up, shared)| Some((up, Path::new(path).strip_prefix(shared).ok()?)));
            if let Some((up, down)) = way {
                *path = format!("{}{}", "../".repeat(up), down.display());
            }
        }
        Ok(diff)
    }

    pub async fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        Ok(self.git.commit(tree, parent, message, self.signs_commits).await?)
    }

    pub async fn remove(self) {
        let _turn = Lock::wait_for(&self.folder.common_directory).await;
        let _a_panic_was_already_reported = tokio::task::spawn_blocking(move || drop(self)).await;
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| BranchError::Failed(error.to_string()))?
}
