//! Turns a job into something that can run: checks its document and settles its identities.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value as Json, json};
use xmd_runtime::base::{Diagnostic, Failure, digest, json};
use xmd_runtime::catalog::NoComponents;
use xmd_runtime::check::Program;
use xmd_runtime::history::Identities;
use xmd_runtime::plan::{REQUEST_LIMITS, ROOT_DOCUMENT, require_prompt};
use xmd_runtime::protocol::Limits;
use xmd_runtime::syntax::{Document, Source};

use super::{Task, Workspace};
use crate::ports::Questions;

static PLAN_ROOT: LazyLock<Arc<Program>> = LazyLock::new(|| {
    Arc::new(Program::check(Document::parse(Source::new("xmd plan", ROOT_DOCUMENT.into())), &NoComponents))
});

pub enum Prepared {
    Document { program: Arc<Program>, props: Json, is_plan: bool, target: Option<String> },
    Generated { text: Arc<str>, allow: Vec<String>, limits: Limits },
    Review { name: String, text: String },
}

impl Prepared {
    /// This blocks.
    pub fn new(
        task: Task,
        target: Option<String>,
        props: Map<String, Json>,
        workspace: &Workspace,
    ) -> Result<Self, Failure> {
        match task {
            Task::Plan(prompt) => {
                require_prompt(&prompt).map_err(|why| Failure::Usage(why.into()))?;
                workspace.load_vocabulary();
                Ok(Self::Document {
                    program: PLAN_ROOT.clone(),
                    props: json!({"prompt": prompt}),
                    is_plan: true,
                    target: None,
                })
            }
            Task::Evaluate { text, allow, limits } => Ok(Self::Generated { text, allow, limits }),
            Task::Review { name, text } => Ok(Self::Review { name, text }),
            Task::Run { name, text } => {
                let mut document = Document::parse(Source::shared(name, text));
                if let Some(target) = target.as_ref().filter(|_| document.problems.is_empty()) {
                    document.select(target).map_err(Failure::Usage)?;
                }
                let program = Program::check(document, &workspace.library());
                if program.diagnostics.iter().any(Diagnostic::is_error) {
                    return Err(Failure::Document(program.diagnostics));
                }
                let invalid = |why| Failure::Usage(format!("invalid props: {why}"));
                props.values().try_for_each(json::require_exact_integers).map_err(invalid)?;
                let given = props.into_iter().map(|(name, value)| (name, json::as_javascript_reads_it(value)));
                let props = program.document().declarations.complete_props(given.collect());
                let props = props.map_err(invalid)?;
                Ok(Self::Document { program: Arc::new(program), props, is_plan: false, target })
            }
        }
    }

    /// Refuses a run that would do half of its work and then find nobody to ask. This blocks.
    pub fn require_answers(&self, questions: Option<&dyn Questions>) -> Result<(), Failure> {
        let Self::Document { program, is_plan: false, .. } = self else { return Ok(()) };
        program.require_answers(|question| questions.is_some_and(|questions| questions.can_answer(question)))
    }

    /// This blocks.
    pub fn identities(&self, workspace: &Workspace) -> Identities {
        let (source, limits) = match self {
            // The packaged root document is not the user's source.
            Self::Document { props, is_plan: true, .. } => {
                (digest(["plan", props["prompt"].as_str().unwrap_or_default()]), REQUEST_LIMITS)
            }
            Self::Document { program, props, target, .. } => {
                let mut props = props.clone();
                props.sort_all_objects();
                let props = props.to_string();
                (
                    digest(["run", &props, target.as_deref().unwrap_or_default()].into_iter().chain(program.texts())),
                    REQUEST_LIMITS,
                )
            }
            Self::Generated { text, limits, .. } => (digest(["evaluate", text]), *limits),
            Self::Review { text, .. } => (digest(["review", text]), REQUEST_LIMITS),
        };
        let others = workspace.other_directories();
        Identities::new(source, &workspace.load_vocabulary(), &workspace.files.scope(), limits)
            .with_other_directories(others.iter().map(|other| [other.name.as_ref(), other.path.as_os_str()]))
    }
}
