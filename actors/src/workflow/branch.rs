//! A task on a branch: the worktree that its steps work in, and the commit that ends it.
//!
//! The branch is made last, in one step. So a task that fails or is killed leaves none.

use std::collections::HashMap;
use std::sync::Arc;

use xmd_runtime::base::{Failure, digest};
use xmd_runtime::plan::commit_message;
use xmd_runtime::protocol::{ActionKind, BranchCommit, ChangeKind, RunFailure, RunReport};

use super::document::Document;
use super::error::{TaskError, blocking};
use super::outcome::Ran;
use super::task::Task;
use crate::adapters::git::Branch;
use crate::adapters::state::{BranchRecord, PendingCommit};
use crate::adapters::worktree::{BranchError, Checkout, Worktree};

const UNCOMMITTED_WORK: &str = "the branch starts from a commit, so it lacks the uncommitted work of this checkout";
const SPARSE: &str = "this checkout is sparse, so the task sees and changes only the files that it has";

pub(super) struct OpenBranch {
    name: String,
    worktree: Worktree,
    /// Where the branch is, once it exists.
    tip: Option<String>,
    /// The parent of the next commit.
    base: String,
    /// Whether the branch has the last commit of the task's record.
    has_last_commit: bool,
    is_announced: bool,
}

/// What a repository has of a task's commits.
#[derive(PartialEq)]
pub(super) enum Found {
    NoBranch,
    /// The task was killed after it had recorded its last commit, and before the branch had that.
    EarlierCommit(String),
    LastCommit(String),
}

/// Fails if the branch exists, and is not the task's.
pub(super) async fn find(checkout: &Checkout, name: &str, record: &BranchRecord) -> Result<(Found, bool), BranchError> {
    let Some(Branch { tip, is_checked_out, .. }) = checkout.branch(name).await? else {
        return Ok((Found::NoBranch, false));
    };
    for (commit, found) in record.commits.iter().rev().zip([Found::LastCommit, Found::EarlierCommit]) {
        if commit.branch == name && checkout.git.leads_to(&commit.id, &tip).await? {
            return Ok((found(tip), is_checked_out));
        }
    }
    Err(BranchError::Exists(name.into()))
}

impl Task {
    /// Has the steps from now on work in a worktree for the branch `name`, or with `None` in the task's own directory.
    pub(super) async fn enter_branch(&mut self, name: Option<String>, record: &BranchRecord) -> Result<(), TaskError> {
        if self.branch.as_ref().map(|open| &open.name) != name.as_ref() {
            self.leave_branch().await;
        }
        if let Some(name) = name.filter(|_| self.branch.is_none()) {
            self.branch = Some(Box::new(self.open_branch(name, record).await?));
        }
        self.policy.worktree = self.branch.as_ref().map(|open| Arc::from(open.worktree.directory.as_path()));
        Ok(())
    }

    /// Removes the worktree. The next step makes another.
    pub(super) async fn leave_branch(&mut self) {
        self.policy.worktree = None;
        if let Some(open) = self.branch.take() {
            open.worktree.remove().await;
        }
    }

    async fn open_branch(&self, name: String, record: &BranchRecord) -> Result<OpenBranch, BranchError> {
        let checkout = Checkout::around(self.policy.directory()).await?;
        let (found, is_checked_out) = find(&checkout, &name, record).await?;
        if is_checked_out {
            return Err(BranchError::CheckedOut(name));
        }
        let has_last_commit = matches!(found, Found::LastCommit(_));
        let tip = match found {
            Found::NoBranch => None,
            Found::EarlierCommit(tip) | Found::LastCommit(tip) => Some(tip),
        };
        let pending = record.pending_on(&name, tip.as_deref());
        let base = match (pending, &tip) {
            (Some(pending), _) => pending.parent.clone(),
            (None, Some(tip)) => tip.clone(),
            (None, None) => checkout.head()?.to_owned(),
        };
        let worktree = checkout.add_worktree(&name, pending.map_or(&base, |pending| &pending.commit.id)).await?;
        Ok(OpenBranch { name, worktree, tip, base, has_last_commit, is_announced: false })
    }

    /// Readies the worktree for planning, and gives what the person must be told.
    pub(super) async fn prepare_branch_to_plan(&mut self) -> Result<Vec<String>, TaskError> {
        let Some(open) = &mut self.branch else { return Ok(Vec::new()) };
        if self.policy.has_check_command() {
            open.worktree.copy_dependencies().await?;
        }
        let is_news = !std::mem::replace(&mut open.is_announced, true);
        let notices = [(open.worktree.lacks_uncommitted_work(), UNCOMMITTED_WORK), (open.worktree.is_sparse(), SPARSE)];
        Ok(notices.into_iter().filter(|(holds, _)| is_news && *holds).map(|(_, notice)| notice.into()).collect())
    }

    /// Readies it for a run or a rehearsal. Dependencies can be large, so only a Plan that starts a process gets them.
    pub(super) async fn prepare_branch_to_run(&mut self, document: &Document) -> Result<(), TaskError> {
        let project = self.project();
        let Some(open) = &mut self.branch else { return Ok(()) };
        if open.has_last_commit && self.rounds.record.branch().last_plan == Some(digest([document.text.as_str()])) {
            return Err(BranchError::AlreadyCommitted(open.name.clone()).into());
        }
        if open.worktree.lacks_dependencies() {
            let text = document.text.clone();
            let actions = blocking(move || Ok(project.check(Document::UNSAVED, &text).actions)).await?;
            if actions.iter().any(|action| matches!(action.kind, ActionKind::Command | ActionKind::Prompt)) {
                open.worktree.copy_dependencies().await?;
            }
        }
        Ok(())
    }

    /// Commits what a run has changed in the worktree, unless the run has failed. The worktree is of no further use,
    /// except after a `<Replan />`.
    pub(super) async fn end_run_on_branch(&mut self, plan: &str, ran: &mut Ran) {
        let replans = ran.replans();
        let report = ran.report.get_or_insert_default();
        if ran.outcome.is_ok()
            && let Err(error) = self.commit_run(plan, report, replans).await
        {
            let failure = not_committed(&error);
            report.failure.get_or_insert_with(RunFailure::default).message = failure.to_string();
            ran.outcome = Err(failure);
        }
        report.undone = ran.outcome.is_err();
    }

    /// A task may end in an answer after a `<Replan />`, with the work of its runs still to be put on the branch.
    pub(super) async fn end_answer_on_branch(&mut self) -> Result<Option<BranchCommit>, Failure> {
        let Some(open) = &self.branch else { return Ok(None) };
        let Some(pending) = self.rounds.record.branch().pending_on(&open.name, open.tip.as_deref()) else {
            return Ok(None);
        };
        let published = self.publish(pending.commit.clone(), None).await;
        self.leave_branch().await;
        published.map(Some).map_err(|error| not_committed(&error))
    }

    async fn commit_run(&mut self, plan: &str, report: &mut RunReport, replans: bool) -> Result<(), BranchError> {
        let Some(open) = &self.branch else { return Ok(()) };
        let earlier = self.rounds.record.branch().pending_on(&open.name, open.tip.as_deref()).cloned();
        let tree = open.worktree.write_tree().await?;
        let own = open.worktree.diff(earlier.as_ref().map_or(&open.base, |it| &it.commit.id), &tree).await?;

        let committed: HashMap<_, _> = own.files.iter().map(|file| (&file.path, file.change)).collect();
        let created = report.changes.iter().filter(|file| file.change == ChangeKind::Created).map(|file| &file.path);
        if let Some(replaced) = created.clone().find(|path| committed.get(path) == Some(&ChangeKind::Modified))
            && open.worktree.is_sparse()
        {
            return Err(BranchError::OutsideSparseCheckout(replaced.clone()));
        }
        let paths = created.filter(|path| !path.ends_with('/') && !committed.contains_key(path));
        report.not_committed = paths.filter(|path| open.worktree.directory.join(path).exists()).cloned().collect();
        report.changes.clone_from(&own.files);

        let mut pending = earlier.clone();
        if !own.files.is_empty() {
            let whole = if earlier.is_some() { open.worktree.diff(&open.base, &tree).await? } else { own };
            let message = earlier.map(|it| it.message + "\n").unwrap_or_default() + &commit_message(plan);
            let id = open.worktree.commit(&tree, &open.base, &message).await?;
            let commit = BranchCommit::new(&open.name, id, whole.files.len(), whole.added, whole.removed);
            let (parent, tip) = (open.base.clone(), open.tip.clone());
            pending = (commit.files > 0).then_some(PendingCommit { commit, message, parent, tip });
        }
        match pending {
            Some(PendingCommit { commit, .. }) if !replans => {
                report.commit = Some(self.publish(commit, Some(plan)).await?)
            }
            pending => self.rounds.record.branch_mut().pending = pending,
        }
        Ok(())
    }

    /// Moves the branch to the commit.
    async fn publish(&mut self, commit: BranchCommit, plan: Option<&str>) -> Result<BranchCommit, BranchError> {
        let before = self.rounds.record.branch().clone();
        // The commit is recorded first, so that a task which is killed next still knows the branch for its own.
        self.rounds.record.branch_mut().commits.push(commit.clone());
        self.rounds.record.branch_mut().last_plan = plan.map(|plan| digest([plan]));
        if self.rounds.is_stored {
            self.update_rounds(|rounds, directory| rounds.store(directory)).await;
        }
        if let Some(open) = &self.branch
            && let Err(error) = open.worktree.git.move_branch(&open.name, open.tip.as_deref(), &commit.id).await
        {
            *self.rounds.record.branch_mut() = before;
            return Err(error.into());
        }
        self.rounds.record.branch_mut().pending = None;
        Ok(commit)
    }
}

fn not_committed(error: &BranchError) -> Failure {
    Failure::Branch(format!("nothing was committed, because {error}"))
}
