//! Where a job's approval is kept or found, and the guard that holds a run to it. All of it blocks.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use xmd_runtime::base::{Diagnostic, Failure};
use xmd_runtime::check::{Approval, Inspection, Outline, Program, changed_since_approval, preview};
use xmd_runtime::files::Lookups;
use xmd_runtime::syntax::{Problem, Span};

use super::approved_directory;
use crate::adapters::state::{KeptApproval, Record, State, StateError, digest_of_file};

/// Whether an approval is kept in the state directory, where a later run finds it by the Plan's text alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeepApproval {
    /// It is, or planning fails. The Plan may be passed on without its lock.
    #[default]
    Always,
    /// It is if that is possible. The Plan is run by the same task, or saved with its lock.
    IfPossible,
    /// It is not, so only its lock guards the Plan.
    No,
}

/// What a job is told about approvals.
#[derive(Clone, Default)]
pub struct Approvals {
    pub state: Option<State>,
    /// For planning and a review.
    pub keeping: KeepApproval,
    /// Where planning or a review leaves its record, even if it fails afterwards.
    pub made: Option<Arc<OnceLock<Arc<Approval>>>>,
    /// For a run: the record that its own task has made.
    pub own: Option<Arc<Approval>>,
    /// For a run: the text of the Plan's lock.
    pub lock: Option<String>,
    /// For a run: the canonical directory of the Plan and its lock.
    pub saved_in: Option<PathBuf>,
    /// For a run: whether it must be of the approved text.
    pub is_locked: bool,
}

/// What a run is held to.
#[derive(Default)]
pub struct Guard {
    /// The Prompt that the Plan was written for, if that was kept.
    pub task: Option<String>,
    record: Option<Record>,
}

impl Approvals {
    /// For planning or a review whose record is wanted.
    pub fn to_make(keeping: KeepApproval) -> Self {
        Self { state: State::of_user().ok(), keeping, made: Some(Arc::default()), ..Self::default() }
    }

    /// Whether anyone has a use for the record of an approval.
    pub fn wants_record(&self) -> bool {
        self.state.is_some() || self.made.is_some()
    }

    /// Notes an approval that has just been given.
    pub fn keep(&self, directory: &Path, mut approval: Approval, task: Option<String>) -> Result<(), Failure> {
        let has_files = approval.paths().next().is_some();
        let kept = match &self.state {
            _ if !self.stores(&approval, task.is_some()) => Ok(()),
            Some(state) => {
                let earlier = self.kept(directory, &approval);
                approval.identify(earlier.as_ref().and_then(KeptApproval::approval), RandomState::new().hash_one(()));
                state.keep_approval(directory, &approval, task)
            }
            None => Err(StateError::NoHome),
        };
        self.hand_over(approval);
        match kept {
            Err(error) if has_files && self.keeping == KeepApproval::Always => {
                let cause = format!("the approval cannot be recorded, so nothing would hold a run to it: {error}");
                Err(Failure::Store(Arc::new(io::Error::other(cause))))
            }
            _ => Ok(()),
        }
    }

    /// Whether [`keep`](Self::keep) touches the disk.
    pub fn stores(&self, approval: &Approval, has_task: bool) -> bool {
        self.keeping != KeepApproval::No && (has_task || approval.paths().next().is_some())
    }

    /// Hands over the record of an approval that a history has replayed.
    pub fn recall(&self, directory: &Path, plan: &str) {
        Self::recalled(self.state.as_ref(), directory, plan).into_iter().for_each(|approval| self.hand_over(approval));
    }

    /// The record of an earlier approval. The files as they are now were never reviewed, so one that is gone is not
    /// made anew.
    pub fn recalled(state: Option<&State>, directory: &Path, plan: &str) -> Option<Approval> {
        match state.and_then(|state| state.approval(directory, plan).ok()?).map(|kept| kept.record) {
            Some(Record::Approval(approval)) => Some(approval),
            // It can have no lock, and a run finds it by itself.
            Some(Record::Files(_)) => None,
            None => Some(Approval::of_no_files(plan)),
        }
    }

    /// Whether a record is still awaited.
    pub fn lacks_record(&self) -> bool {
        self.made.as_ref().is_some_and(|made| made.get().is_none())
    }

    fn hand_over(&self, approval: Approval) {
        if let Some(made) = &self.made {
            made.get_or_init(|| Arc::new(approval));
        }
    }

    /// Finds the record for a run in `directory`: the task's own, or else the lock, or else the state directory's.
    ///
    /// `force` passes over any record, whole or damaged, but does not excuse a locked run from having the approved text.
    pub fn guard(&self, program: &Program, directory: &Path, force: bool) -> Result<Guard, Vec<Diagnostic>> {
        let source = &program.document().source;
        let error = |code, message: String, hint: &str| {
            source.diagnostics_at_lines(vec![(1, Problem::new(code, Span::default(), message).hint(hint))])
        };
        let given = match (&self.own, self.lock.as_deref().map(str::parse::<Approval>)) {
            (Some(own), _) => Some(Approval::clone(own)),
            (None, Some(Ok(lock))) => Some(lock),
            (None, Some(Err(why))) if self.is_locked || !force => {
                let message = format!("{}.lock {why}, so what was approved is not known", source.name);
                return Err(error("damaged-approval", message, "restore the lock, or review the Plan again"));
            }
            (None, _) => None,
        };
        if self.is_locked {
            let no_lock = || error("no-lock", "the Plan has no lock".into(), "review the Plan, which writes one");
            let other_texts = given.as_ref().ok_or_else(no_lock)?.other_texts(program);
            if !other_texts.is_empty() {
                return Err(other_texts);
            }
        }
        let guard = match (given, &self.state) {
            (Some(given), _) => {
                let kept = self.kept(directory, &given);
                let saved_in = self.saved_in.as_deref();
                if self.own.is_none()
                    && !force
                    && let Some(other) =
                        approved_directory::other_than(directory, &given.directory, saved_in, kept.is_some())
                {
                    let message = format!(
                        "the Plan was approved to run in {}, and not in {}",
                        other.display(),
                        directory.display()
                    );
                    return Err(error("other-directory", message, "run it there, or review the Plan again here"));
                }
                Guard::completed(given, kept)
            }
            (None, None) => Guard::default(),
            (None, Some(state)) => match state.approval(directory, &source.text) {
                Ok(Some(KeptApproval { task, record })) => Guard { task, record: Some(record) },
                Err(why) if program.changes_files && !force => {
                    let message = format!("what was approved is not known: {why}");
                    return Err(error("damaged-approval", message, "review the Plan again, or force the run to go on"));
                }
                Ok(None) | Err(_) => Guard::default(),
            },
        };
        Ok(Guard { record: guard.record.filter(|_| !force), ..guard })
    }

    /// The last approval of the same text in this directory.
    fn kept(&self, directory: &Path, approval: &Approval) -> Option<KeptApproval> {
        self.state.as_ref()?.approval_by_digest(directory, approval.plan()).ok()?
    }
}

impl Guard {
    /// Where the approval was given, the state directory has the digests that its lock leaves out.
    fn completed(given: Approval, kept: Option<KeptApproval>) -> Self {
        let whole = kept.as_ref().and_then(KeptApproval::approval).filter(|whole| whole.is_source_of(&given)).cloned();
        Self { task: kept.and_then(|kept| kept.task), record: Some(Record::Approval(whole.unwrap_or(given))) }
    }

    pub fn is_set(&self) -> bool {
        self.record.is_some()
    }

    /// An error for each file to which the Plan would make a change that its reviewer never saw.
    pub fn other_changes(&self, files: &InspectedFiles<'_>, own_changes: &HashSet<String>) -> Vec<Diagnostic> {
        match &self.record {
            None => Vec::new(),
            Some(Record::Approval(approval)) => {
                files.with(|inspection| approval.other_changes(inspection, own_changes))
            }
            Some(Record::Files(reviewed)) => {
                let preview = preview(files.outline, files.lookups);
                let changed = reviewed.iter().filter(|file| {
                    !own_changes.contains(&file.path) && !file.is_as_reviewed(files.directory, &preview)
                });
                let problems = changed.map(|file| (file.line, changed_since_approval(&file.path, file.diff.is_none())));
                files.program.document().source.diagnostics_at_lines(problems.collect())
            }
        }
    }
}

/// A document, with what was found in `directory` at the paths that it may change.
pub struct InspectedFiles<'a> {
    pub program: &'a Program,
    pub outline: &'a Outline,
    pub lookups: &'a Lookups,
    pub directory: &'a Path,
}

impl InspectedFiles<'_> {
    pub fn with<T>(&self, work: impl FnOnce(Inspection<'_>) -> T) -> T {
        let Self { program, outline, lookups, directory } = *self;
        work(Inspection { program, outline, lookups, digest_unread: &|path| digest_of_file(&directory.join(path)) })
    }
}
