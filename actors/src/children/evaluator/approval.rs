//! Makes the record of a review before that is shown, and holds a run to one.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use xmd_runtime::base::{EffectError, Failure};
use xmd_runtime::check::{Approval, Outline, Program};
use xmd_runtime::files::{Lookups, total_bytes};
use xmd_runtime::protocol::{InspectRequest, LiveWorld, Preview};

use crate::adapters::disk::{Privacy, PrivateFiles};
use crate::job::{Approvals, Guard, InspectedFiles, Workspace, approved_directory};

use super::Root;

/// A draft that has been checked, kept for its preview and its record, which would otherwise parse it again.
pub(super) struct Checked {
    pub draft: Arc<str>,
    pub program: Program,
    pub outline: Outline,
    /// What its preview was made from, if that left no file out.
    pub compared: Option<Compared>,
}

impl Checked {
    /// About how many bytes a preview goes through. Each step may go through all the files.
    pub fn weight(&self, lookups: &Lookups) -> usize {
        (self.draft.len() + total_bytes(lookups)).saturating_mul(self.outline.steps().max(1))
    }
}

pub(super) struct Compared {
    pub lookups: Lookups,
    /// False if the files were read with an agent's authority, and the user has not widened that.
    pub may_be_hidden: bool,
}

/// What making and checking a record take.
pub(super) struct Approver<'a> {
    pub root: &'a Root,
    pub workspace: &'a Arc<Workspace>,
    pub files: &'a dyn LiveWorld,
}

impl Approver<'_> {
    /// With a document's own authority, so that hidden files are among them.
    pub async fn look_up_all(&self, outline: &mut Outline) -> Result<Lookups, Failure> {
        Box::pin(outline.expand(self.files, &None)).await?;
        let request = InspectRequest::new(outline.named_paths(), InspectRequest::MAX_BYTES);
        if request.paths.is_empty() {
            return Ok(Lookups::new());
        }
        self.files.inspect(request).await.map_err(EffectError::into_failure)
    }

    /// The record for a review that is about to show `shown`.
    pub async fn record(&self, checked: Checked, shown: Preview) -> Result<Approval, Failure> {
        let Checked { draft, program, mut outline, compared } = checked;
        let is_of_shown = compared.is_some();
        let Compared { lookups, may_be_hidden } = match compared {
            Some(compared) => compared,
            None => self
                .look_up_all(&mut outline)
                .await
                .map(|lookups| Compared { may_be_hidden: !lookups.is_empty(), lookups })?,
        };
        let weight = draft.len() + total_bytes(&lookups);
        let workspace = self.workspace.clone();
        let record = move || {
            let directory = workspace.location(&None);
            InspectedFiles { program: &program, outline: &outline, lookups: &lookups, directory }.with(|inspection| {
                let of = if is_of_shown { Approval::of } else { Approval::of_other_preview };
                let mut approval = of(inspection, &shown);
                approval.directory.from_top = approved_directory::from_top(workspace.path(&None));
                if may_be_hidden {
                    approval.hide(inspection, &hidden_files(&approval, &workspace));
                }
                approval
            })
        };
        if may_be_hidden { self.root.look_up(record).await } else { self.root.workers.sized(weight, record).await }
    }

    /// Comes before the answer's record in a history, so that no Plan can be delivered without it.
    pub async fn keep(&self, approvals: &Approvals, approval: Approval, task: Option<String>) -> Result<(), Failure> {
        if !approvals.stores(&approval, task.is_some()) {
            return approvals.keep(self.workspace.path(&None), approval, task);
        }
        let (approvals, workspace) = (approvals.clone(), self.workspace.clone());
        self.root.look_up(move || approvals.keep(workspace.path(&None), approval, task)).await?
    }

    /// Fails if the run would make a change that its reviewer never saw.
    pub async fn require_approved_change(
        &self,
        guard: Guard,
        program: Arc<Program>,
        own_changes: HashSet<String>,
    ) -> Result<(), Failure> {
        // The review knew no props either.
        let outline = move || (Outline::of(&program, None, None, None), program);
        let (mut outline, program) = self.root.workers.run(outline).await?;
        let lookups = self.look_up_all(&mut outline).await?;
        let workspace = self.workspace.clone();
        let compare = move || {
            let directory = workspace.location(&None);
            let files = InspectedFiles { program: &program, outline: &outline, lookups: &lookups, directory };
            guard.other_changes(&files, &own_changes)
        };
        let errors = self.root.look_up(compare).await?;
        if errors.is_empty() { Ok(()) } else { Err(Failure::Document(errors)) }
    }
}

/// A file that the user lets the agent read is still not one to commit a digest of. This blocks.
fn hidden_files(approval: &Approval, workspace: &Workspace) -> HashSet<String> {
    let privacy = Privacy { readable: Vec::new(), ..workspace.project.privacy.clone() };
    let are_hidden = PrivateFiles::new(workspace.location(&None), privacy).are_hidden(approval.paths().map(Path::new));
    approval.paths().zip(are_hidden).filter(|(_, is_hidden)| *is_hidden).map(|(path, _)| path.to_owned()).collect()
}
