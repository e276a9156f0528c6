//! A document to run.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value as Json};
use xmd_runtime::base::Failure;
use xmd_runtime::protocol::{Preview, Report};

use crate::adapters::state::State;
use crate::job::{Approvals, Project};

/// A document to run, with what is known about it. Its text is trusted.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Document {
    /// What diagnostics call it.
    pub name: String,
    /// Its source, which the jobs that run it share.
    pub text: Arc<String>,
    /// The text of its lock, which holds it to the change that was approved.
    pub lock: Option<String>,
    /// The canonical directory of its file. Outside a repository, its lock says from there where it may run.
    pub saved_in: Option<PathBuf>,
    /// The one section to run, as it is written after `#`.
    pub target: Option<String>,
    /// The root props.
    pub props: Map<String, Json>,
    /// The Prompt that it was written for, which the Prompt of a fix repeats.
    pub task: Option<String>,
    /// The checkpoint of the failed run that it fixes. One undo then takes back both runs.
    pub fixes: Option<u64>,
    /// Has its `<Test>`s run. This is its own directory, where components are then looked for first.
    pub tests_in: Option<PathBuf>,
}

impl Document {
    /// What diagnostics call a Plan that is in no file.
    pub const UNSAVED: &str = "<plan>";

    /// The whole of a document that takes no props.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: Arc::new(text.into()), ..Self::default() }
    }

    /// Its [preview](Project::preview), with a conflict for whatever would stop a run that is held to its approval.
    /// `is_locked` stands for the option `locked`. This blocks.
    pub fn preview(&self, project: &Project, is_locked: bool) -> Result<(Report, Preview), Failure> {
        project.preview_as_approved(&self.name, &self.text, &self.approvals(is_locked))
    }

    pub(super) fn approvals(&self, is_locked: bool) -> Approvals {
        Approvals {
            state: State::of_user().ok(),
            lock: self.lock.clone(),
            saved_in: self.saved_in.clone(),
            is_locked,
            ..Approvals::default()
        }
    }
}
