//! The git worktree in which a task on a branch plans and runs, so that the person's checkout stays as it is.
//!
//! It holds nothing that a commit does not, except during a run. So it can be removed between any two steps.

mod dependencies;
mod differences;
mod error;
mod folder;
mod hiding;

use std::collections::HashSet;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xmd_runtime::protocol::ChangedFile;

use self::differences::Differences;
pub use self::error::BranchError;
use self::folder::{Folder, Lock};
use super::git::{Branch, BranchSettings, Repository, TreeDiff, WorkingTree};

type Result<T> = std::result::Result<T, BranchError>;

/// The person's checkout. While this exists, no other task adds or removes a worktree of its repository.
pub struct Checkout {
    pub git: WorkingTree,
    repository: Arc<Repository>,
    /// The way from the top to the task's directory.
    below_top: PathBuf,
    common_directory: PathBuf,
    head: Option<String>,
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
    settings: BranchSettings,
    /// The commit that was checked out.
    start: String,
    differences: Differences,
    lacks_uncommitted_work: bool,
    /// Those of the checkout, from the top.
    dependencies: Vec<PathBuf>,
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
                repository: Arc::new(repository),
                common_directory,
                turn,
            })
        })
        .await
    }

    /// The commit that it has checked out.
    pub fn head(&self) -> Result<&str> {
        self.head.as_deref().ok_or_else(|| BranchError::NothingCommitted(self.repository.top.clone()))
    }

    /// Fails if there cannot be one of that name, as `a/b` cannot beside `a`.
    pub async fn branch(&self, name: &str) -> Result<Option<Branch>> {
        // Only a branch with the same first name can stand in its way.
        let first = name.split('/').next().unwrap_or(name);
        let (repository, wanted) = (self.repository.clone(), first.to_owned());
        if !blocking(move || Ok(repository.may_have_branch(&wanted))).await? {
            return Ok(None);
        }
        let near = self.git.branches(first).await?;
        let is_below = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('/'));
        match near.iter().find(|other| is_below(&other.name, name) || is_below(name, &other.name)) {
            Some(other) => Err(BranchError::Exists(other.name.clone())),
            None => Ok(near.into_iter().find(|branch| branch.name == name)),
        }
    }

    /// Checks `commit` out for work on `branch`, which is not made yet.
    pub async fn add_worktree(self, branch: &str, commit: &str) -> Result<Worktree> {
        let Self { git, repository, below_top, common_directory, turn, .. } = self;
        let checkout = repository.top.clone();
        let settings = blocking(move || Ok(repository.branch_settings())).await?;
        if !settings.has_identity && !git.has_identity().await? {
            return Err(BranchError::NoIdentity);
        }
        let status = git.brief_status().await?;
        let lacks_uncommitted_work = status.iter().any(|entry| &entry.letters != b"!!");
        let dependencies = dependencies::among(&status);

        let branch = branch.to_owned();
        let original = checkout.clone();
        let (top, folder) = blocking(move || {
            let folder = Folder::create(&common_directory, &branch)?;
            Ok((hiding::place_below_lists(&original, &folder.path)?, folder))
        })
        .await?;
        let not_text = || BranchError::Failed(format!("{} is not UTF-8, so it can hold no worktree", top.display()));
        git.add_worktree(top.to_str().ok_or_else(not_text)?, commit).await?;
        drop(turn);

        let directory: PathBuf = top.iter().chain(&below_top).collect();
        let places = (checkout.clone(), checkout.join(&below_top), top.clone(), directory.clone());
        let git = blocking(move || {
            let (checkout, original, top, directory) = places;
            if !directory.canonicalize().is_ok_and(|real| real == directory && real.is_dir()) {
                return Err(BranchError::NothingCommitted(original));
            }
            hiding::copy_lists(&checkout, &top)?;
            hiding::hide_untracked(&status, &checkout, &top)?;
            Ok(WorkingTree::at(&top)?)
        })
        .await?;
        let (unstaged, own_top) = (git.unstaged().await?, top.clone());
        Ok(Worktree {
            git,
            directory,
            top,
            below_top,
            checkout,
            settings,
            start: commit.to_owned(),
            differences: blocking(move || Ok(Differences::note(unstaged, &own_top))).await?,
            lacks_uncommitted_work,
            has_dependencies: dependencies.is_empty(),
            dependencies,
            folder,
        })
    }
}

impl Worktree {
    /// Whether the checkout has work that the worktree lacks.
    pub fn lacks_uncommitted_work(&self) -> bool {
        self.lacks_uncommitted_work
    }

    /// Whether it has only some of the commit's files, as its checkout does.
    pub fn is_sparse(&self) -> bool {
        self.settings.is_sparse
    }

    /// Whether the checkout has ignored dependencies, such as `node_modules`, that have not been copied yet.
    pub fn lacks_dependencies(&self) -> bool {
        !self.has_dependencies
    }

    pub async fn copy_dependencies(&mut self) -> Result<()> {
        if mem::replace(&mut self.has_dependencies, true) {
            return Ok(());
        }
        let directories = self.dependencies.clone();
        let (checkout, top) = (self.checkout.clone(), self.top.clone());
        blocking(move || dependencies::copy(&directories, &checkout, &top)).await
    }

    /// Gives the id of a tree with what runs have changed in it, less what git ignores.
    pub async fn write_tree(&self) -> Result<String> {
        let (differences, top) = (self.differences.clone(), self.top.clone());
        let mut left_out = blocking(move || Ok(differences.untouched(&top))).await?;
        left_out.extend(self.dependencies.iter().cloned());
        let are_left_out: HashSet<_> = left_out.iter().map(PathBuf::as_path).collect();

        let mut changed = self.git.unstaged().await?;
        changed.retain(|entry| !entry.path.ancestors().any(|path| are_left_out.contains(path)));
        self.git.stage(&changed).await?;
        // A command of the Plan may have staged them.
        self.git.stage_as_in(&self.start, &left_out).await?;
        Ok(self.git.write_tree().await?)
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
        Ok(self.git.commit(tree, parent, message, self.settings.signs_commits).await?)
    }

    pub async fn remove(self) {
        let _turn = Lock::wait_for(&self.folder.common_directory).await;
        let _a_panic_was_already_reported = tokio::task::spawn_blocking(move || drop(self)).await;
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| BranchError::Failed(error.to_string()))?
}
