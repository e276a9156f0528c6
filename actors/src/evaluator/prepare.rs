//! Turns a job into something that can run: finds its workspace, checks its document, and settles its identities.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use serde_json::{Map, Value as Json, json};
use xmd_runtime::check::Program;
use xmd_runtime::document::Document;
use xmd_runtime::effect::Directory;
use xmd_runtime::history::{Identities, digest};
use xmd_runtime::library::NoComponents;
use xmd_runtime::plan::{REQUEST_LIMITS, ROOT_DOCUMENT, require_prompt};
use xmd_runtime::syntax::Source;
use xmd_runtime::syntax::target::Outline;
use xmd_runtime::vocabulary::Vocabulary;

use crate::disk::{Disk, Lanes};
use crate::files::Files;
use crate::job::Task;
use crate::{Diagnostic, Failure, Limits, Project};

static PLAN_ROOT: LazyLock<Arc<Program>> = LazyLock::new(|| {
    Arc::new(Program::check(Document::parse(Source::new("xmd plan", ROOT_DOCUMENT.into())), &NoComponents))
});

/// Where an invocation's effects happen.
pub struct Workspace {
    pub project: Project,
    directory: PathBuf,
    files: Arc<dyn Files>,
    lanes: Lanes,
    /// Loaded when first needed, and then the same for the whole invocation.
    pub vocabulary: OnceLock<Arc<Vocabulary>>,
}

impl Workspace {
    /// This blocks.
    pub fn find(project: Project, provider: Option<Arc<dyn Files>>, lanes: Lanes) -> Result<Self, Failure> {
        let directory = match (project.directory.canonicalize(), &provider) {
            (Ok(canonical), _) => canonical,
            (Err(_), Some(_)) => project.directory.clone(),
            (Err(error), None) => {
                return Err(Failure::Provider(format!(
                    "the directory {} cannot be used: {error}",
                    project.directory.display()
                )));
            }
        };
        let files = provider.unwrap_or_else(|| Arc::new(Disk::new(directory.clone(), lanes.clone())));
        Ok(Self { project, directory, files, lanes, vocabulary: OnceLock::new() })
    }

    pub fn files(&self, directory: &Directory) -> Arc<dyn Files> {
        match directory {
            Some(temporary) => Arc::new(Disk::new(temporary.to_path_buf(), self.lanes.clone())),
            None => self.files.clone(),
        }
    }

    pub fn path<'a>(&'a self, directory: &'a Directory) -> &'a Path {
        directory.as_deref().unwrap_or(&self.directory)
    }

    /// This blocks the first time.
    pub fn load_vocabulary(&self) -> Arc<Vocabulary> {
        self.vocabulary.get_or_init(|| Arc::new(Vocabulary::load(&self.project.library()))).clone()
    }
}

pub enum Prepared {
    Document { program: Arc<Program>, props: Json, is_plan: bool, target: Option<String> },
    Generated { text: Arc<str>, allow: Vec<String>, limits: Limits },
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
            Task::Run { name, text } => {
                let mut document = Document::parse(Source::new(name, text));
                if let Some(target) = target.as_ref().filter(|_| document.problems.is_empty()) {
                    let outline = Outline::of(&document.source.text, &document.nodes);
                    document.nodes =
                        outline.select(std::mem::take(&mut document.nodes), target).map_err(Failure::Usage)?;
                }
                let program = Program::check(document, &workspace.project.library());
                if program.diagnostics.iter().any(Diagnostic::is_error) {
                    return Err(Failure::Document(program.diagnostics));
                }
                let given =
                    props.into_iter().map(|(name, value)| (name, xmd_runtime::json::as_javascript_reads_it(value)));
                let props = program.document().declarations.complete_props(given.collect());
                let props = props.map_err(|why| Failure::Usage(format!("invalid props: {why}")))?;
                Ok(Self::Document { program: Arc::new(program), props, is_plan: false, target })
            }
        }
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
        };
        Identities::new(source, &workspace.load_vocabulary(), &workspace.files.scope(), limits)
    }
}
