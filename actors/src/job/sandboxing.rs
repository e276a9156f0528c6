//! The sandbox that a job asks for, and what comes of a rehearsal.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xmd_runtime::base::{Diagnostic, Failure, panicked};
use xmd_runtime::check::Program;
use xmd_runtime::files::FileChange;
use xmd_runtime::protocol::{ChangeKind, ChangedFile, RunReport};

use super::{Job, Task, Workspace};
use crate::adapters::sandbox::{Differences, OpenSandbox, Sandbox};
use crate::adapters::state::FailedRun;

/// What a rehearsal changed in its view of the project, failed or not. Each list is in order of path.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The real diff: each file as it is in the project, and as the run left it. A move is a deletion and a creation.
    pub changes: Vec<FileChange>,
    /// The other files that were changed, which are too large to be compared or cannot be read.
    pub not_compared: Vec<ChangedFile>,
    /// Where commands changed what git ignores, or `.git` itself. A directory's path ends in `/`.
    pub ignored: Vec<String>,
    /// Whether the view was an overlay, and not a copy.
    pub used_overlay: bool,
    #[serde(skip)]
    failed: Option<FailedRun>,
}

impl Rehearsal {
    /// If the document failed, the Prompt for a Plan that replaces it whole, with the user's own `note`.
    pub fn fix_prompt(&self, note: Option<&str>) -> Option<String> {
        self.failed.as_ref().map(|failed| failed.prompt_after_rehearsal(note))
    }
}

/// Follows one job's sandbox from its opening to its end.
pub struct Sandboxing {
    sandbox: Sandbox,
    purpose: Purpose,
    open: OnceLock<Arc<OpenSandbox>>,
    opening: TaskTracker,
    cancel: CancellationToken,
}

enum Purpose {
    /// The sandbox is for the Plan, which a later job runs.
    Planning,
    Run,
    Rehearsal {
        source: Arc<String>,
    },
}

impl Sandboxing {
    pub fn of(job: &Job) -> Option<Arc<Self>> {
        let sandbox = job.wanted.sandbox.clone().or_else(|| job.wanted.rehearses.then(Sandbox::new))?;
        let purpose = match (&job.task, job.wanted.rehearses) {
            (Task::Plan(_) | Task::Review { .. }, _) => Purpose::Planning,
            (_, false) => Purpose::Run,
            (Task::Run { text, .. }, true) => Purpose::Rehearsal { source: text.clone() },
            (Task::Evaluate { text, .. }, true) => Purpose::Rehearsal { source: text.to_string().into() },
        };
        let (open, opening, cancel) = Default::default();
        Some(Arc::new(Self { sandbox, purpose, open, opening, cancel }))
    }

    pub fn rehearses(&self) -> bool {
        matches!(self.purpose, Purpose::Rehearsal { .. })
    }

    /// An error for each element of `program` that the sandbox does not allow.
    pub fn check(&self, program: &Program) -> Vec<Diagnostic> {
        if self.sandbox.allows_net { Vec::new() } else { program.network_uses() }
    }

    /// The host's `notes` for the first prompt, and what the Plan writer must know of the sandbox.
    pub fn with_notes(&self, notes: Option<&str>) -> String {
        notes.map(|notes| format!("{notes}\n\n")).unwrap_or_default() + &self.sandbox.describe()
    }

    /// Refuses a job that a rehearsal could not keep from leaving traces.
    pub fn require_fit(&self, job: &Job) -> Result<(), Failure> {
        let why = match (self.rehearses(), &job.stores.history, &job.files) {
            (true, Some(_), _) => "a rehearsal cannot have a history, which would report work that was thrown away",
            (true, _, Some(_)) => "a rehearsal needs the project on disk, and this job has a provider for its files",
            _ => return Ok(()),
        };
        Err(Failure::Usage(why.into()))
    }

    /// Puts `workspace` in the sandbox. Setting one up takes a dozen processes, so that is done only for a job that
    /// starts some itself or needs a view. Planning only finds out whether there can be one.
    pub async fn confine(self: &Arc<Self>, workspace: &mut Workspace, starts_processes: bool) -> Result<(), Failure> {
        let project = workspace.path(&None).to_owned();
        let sandbox = self.sandbox.clone();
        match self.purpose {
            Purpose::Planning => self.finish(async move { sandbox.require_possible(&project).await }).await?,
            Purpose::Run if !starts_processes => {
                workspace.protect(self.finish(sandbox.protected_paths(project, self.cancel.clone())).await?);
            }
            Purpose::Run | Purpose::Rehearsal { .. } => workspace.enter(self.open(project).await?),
        }
        Ok(())
    }

    async fn open(self: &Arc<Self>, project: PathBuf) -> Result<Arc<OpenSandbox>, Failure> {
        let this = self.clone();
        self.finish(async move {
            let open = OpenSandbox::open(this.sandbox.clone(), project, this.rehearses(), this.cancel.clone()).await?;
            Ok(this.open.get_or_init(|| Arc::new(open)).clone())
        })
        .await
    }

    /// The work goes on after its caller is dropped, so that it can remove what it made.
    async fn finish<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Failure>> + Send + 'static,
    ) -> Result<T, Failure> {
        self.opening.spawn(work).await.map_err(|_| panicked("the sandbox"))?
    }

    /// Comes after teardown, and may turn the outcome into a failure. Components have `written` those paths.
    pub async fn end<T>(&self, outcome: &mut Result<T, Failure>, written: Vec<String>) -> Option<Differences> {
        self.cancel.cancel();
        self.opening.close();
        self.opening.wait().await;
        let (differences, kept) = match self.open.get()?.end(written).await {
            Ok(ended) => ended,
            Err(failure) => (None, Err(failure)),
        };
        if let Err(failure) = kept
            && !matches!(outcome, Err(Failure::Teardown { .. }))
        {
            *outcome = Err(failure);
        }
        differences
    }

    pub fn has_lost_work(&self) -> bool {
        self.open.get().is_some_and(|open| open.has_lost_work())
    }

    /// What a person should know of the sandbox's end.
    pub fn notice(&self) -> Option<String> {
        self.open.get()?.notice.get().cloned()
    }

    /// Completes `report` with what commands changed.
    pub fn rehearsal(
        &self,
        differences: Differences,
        report: &mut RunReport,
        task: Option<String>,
        failure: Option<&Failure>,
    ) -> Rehearsal {
        let Differences { changes, not_compared, ignored } = differences;
        report.changes = changes.iter().map(changed_file).chain(not_compared.iter().cloned()).collect();
        report.changes.sort_by(|one, other| one.path.cmp(&other.path));
        let failed = match (&self.purpose, failure) {
            (Purpose::Rehearsal { source }, Some(Failure::Document(_))) => {
                Some(FailedRun::new(task, source.as_str(), report.clone()))
            }
            _ => None,
        };
        let used_overlay = self.open.get().is_some_and(|open| open.is_overlay());
        Rehearsal { changes, not_compared, ignored, used_overlay, failed }
    }
}

fn changed_file(change: &FileChange) -> ChangedFile {
    let kind = match (&change.before, &change.after) {
        (None, _) => ChangeKind::Created,
        (_, None) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    };
    ChangedFile::new(&change.path, kind)
}
