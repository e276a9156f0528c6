//! How far a task has come, and which steps may follow from there.

use std::sync::Arc;

use xmd_runtime::check::Approval;

use super::document::Document;
use crate::adapters::state::{FailedRun, Restrictions, Session};
use crate::job::Rehearsal;

/// A document that may run, with what must hold when it does.
#[derive(Clone)]
pub(super) struct Plan {
    pub document: Document,
    /// Those that it was approved under, such as its sandbox.
    pub restrictions: Restrictions,
    pub session: Option<Session>,
    /// Set if this task saw it approved. Unlike its lock, it has the digests of hidden files.
    pub approval: Option<Arc<Approval>>,
}

#[derive(Default)]
pub(super) enum Stage {
    #[default]
    Empty,
    /// It has not run, or its last run or rehearsal did not fail by a fault of its own.
    Approved(Arc<Plan>),
    RehearsalFailed(Arc<Plan>, Box<Rehearsal>),
    RunFailed(Arc<Plan>, Box<FailedRun>),
}

/// The steps that may follow a stage. Planning always may, and changes the stage only once a Plan is approved.
pub(super) struct Next<'a> {
    /// What a run or a rehearsal would execute.
    pub execute: Option<&'a Arc<Plan>>,
    pub fix: Fix<'a>,
}

/// What a fix would start from.
pub(super) enum Fix<'a> {
    /// The last failed run that the state directory has for the project, if any.
    StoredRun,
    Run(&'a Plan, &'a FailedRun),
    Rehearsal(&'a Plan, &'a Rehearsal),
}

impl Stage {
    pub fn next(&self) -> Next<'_> {
        match self {
            Self::Empty => Next { execute: None, fix: Fix::StoredRun },
            Self::Approved(plan) => Next { execute: Some(plan), fix: Fix::StoredRun },
            Self::RehearsalFailed(plan, rehearsal) => {
                Next { execute: Some(plan), fix: Fix::Rehearsal(plan, rehearsal) }
            }
            Self::RunFailed(plan, failed) => Next { execute: Some(plan), fix: Fix::Run(plan, failed) },
        }
    }
}
