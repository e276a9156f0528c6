//! Why a step could not begin. What goes wrong once it has begun is a [`Failure`].

use std::fmt;
use std::path::PathBuf;

use xmd_runtime::base::{AgentError, ErrorCode, ErrorReport, Failure, panicked};

use crate::adapters::settings::SettingsError;
use crate::adapters::state::StateError;
use crate::adapters::stores::PlanFileError;
use crate::adapters::worktree::BranchError;

/// Why a policy could not be resolved, or a step could not begin. Nothing has been changed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum TaskError {
    /// A settings file cannot be used.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The options do not fit together, or do not fit the project.
    #[error(transparent)]
    Options(#[from] OptionError),
    /// The options name an agent that cannot be set up.
    #[error(transparent)]
    Agent(#[from] AgentError),
    /// The state directory cannot give or keep what the step needs.
    #[error(transparent)]
    State(#[from] StateError),
    /// The Plan cannot be saved with its lock.
    #[error(transparent)]
    Saving(#[from] PlanFileError),
    /// The task cannot work on its branch.
    #[error(transparent)]
    Branch(#[from] BranchError),
    /// A run or a rehearsal was asked for, and there is nothing to run.
    #[error("no Plan has been approved yet. Say what one should do")]
    NoPlan,
    /// A fix was asked for, and no failed run is known.
    #[error("nothing to fix: no run in this directory failed with a checkpoint")]
    NothingToFix,
    /// A task was to be taken up, and none is kept: under this name, or at all.
    #[error("nothing to continue: {}. Begin a task with a Prompt", no_task(.0.as_deref()))]
    NothingToContinue(Option<String>),
    /// A round was to begin with no words from the person, and the last one left nothing open.
    #[error("the last round left nothing unfinished. Say what should happen next, as the Prompt")]
    NothingLeftOpen,
    /// This many rounds in a row have each asked for another, by a `<Replan />` or a ninth request. No more may.
    #[error("no Plan has finished the task: the agent asks for yet another round, and the limit is {0} in a row")]
    TooManyRounds(usize),
    /// The session of this name was begun for another Prompt.
    #[error("the session {0} is for another Prompt. Continue it without one, or choose another name")]
    SessionInUse(String),
    /// The step cannot be run as given, or xmd itself has failed.
    #[error(transparent)]
    Failed(#[from] Failure),
}

fn no_task(name: Option<&str>) -> String {
    match name {
        Some(name) => format!("there is no session {name} in this directory"),
        None => "no task is kept for this directory".into(),
    }
}

impl From<&TaskError> for ErrorReport {
    fn from(error: &TaskError) -> Self {
        match error {
            TaskError::Settings(error) => error.into(),
            TaskError::State(error) => error.into(),
            TaskError::Branch(error) => error.into(),
            TaskError::Failed(failure) => failure.into(),
            TaskError::Options(_) | TaskError::Agent(_) | TaskError::NoPlan | TaskError::NothingLeftOpen => {
                Self::new(ErrorCode::Usage, error)
            }
            TaskError::TooManyRounds(_) => Self::new(ErrorCode::TooManyRounds, error),
            TaskError::NothingToFix
            | TaskError::NothingToContinue(_)
            | TaskError::SessionInUse(_)
            | TaskError::Saving(_) => Self::new(ErrorCode::Failed, error),
        }
    }
}

/// Options that cannot be followed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// `allow_write` or `allow_net` is set, and there is no sandbox.
    NothingToWiden,
    /// `include` names this, which is no directory.
    NoSuchDirectory(PathBuf),
    /// `read` names this path outside the project, where there is nothing.
    NothingToRead(PathBuf),
    /// `model` or `base_url` is set, and the agent is a command line.
    ModelOfCommand,
    /// `undo_on_failure` is set, and `checkpoint` is false.
    UndoWithoutCheckpoint,
    /// `branch` is this, which git would not take for a name.
    BadBranchName(String),
    /// `branch` is set for a run that has a `history`.
    HistoryOnBranch,
    /// An earlier command approved the task's Plan with `yes`, which is not set now.
    ApprovedUnseen,
    /// `check` is set, and the Plan of the task of this name was approved without that command.
    ApprovedUnchecked(String),
    /// `locked` is set, and only one section is to run.
    LockedSection,
    /// `answer` has a name that no question of the document has.
    UnknownAnswer {
        /// The name.
        name: String,
        /// The names that the document's questions have.
        known: Vec<String>,
    },
}

impl OptionError {
    /// The cause and the next step, with each option's name as `spelled` gives it.
    pub fn describe(&self, spelled: impl Fn(&str) -> String) -> String {
        match self {
            Self::NothingToWiden => {
                let [write, net, sandbox] = ["allow_write", "allow_net", "sandbox"].map(spelled);
                format!("{write} and {net} widen the sandbox, and there is none. Add {sandbox}")
            }
            Self::NothingToRead(path) => {
                format!("{} {}: there is no such file or directory", spelled("read"), path.display())
            }
            Self::NoSuchDirectory(path) => {
                format!("{} {}: there is no such directory", spelled("include"), path.display())
            }
            Self::ModelOfCommand => {
                let [model, address, agent] = ["model", "base_url", "agent"].map(spelled);
                format!("{model} and {address} do not apply to the `agent-command` of your settings. Add {agent}")
            }
            Self::UndoWithoutCheckpoint => {
                let [undo, checkpoint] = ["undo_on_failure", "checkpoint"].map(spelled);
                format!("{undo} needs a checkpoint. Leave {checkpoint} out")
            }
            Self::BadBranchName(name) => {
                format!("{} {name:?}: git allows no such name. Choose one like fix/typos", spelled("branch"))
            }
            Self::HistoryOnBranch => {
                let [branch, history] = ["branch", "history"].map(spelled);
                format!("{branch} throws an unfinished run away, so {history} could not continue it. Leave one out")
            }
            Self::ApprovedUnseen => {
                format!("an earlier command approved this Plan unseen. Pass {} to run it", spelled("yes"))
            }
            Self::ApprovedUnchecked(task) => format!(
                "an earlier command approved this Plan without this check. Leave {} out to run it as it is, or plan \
                 anew after `xmd sessions remove {task}`",
                spelled("check")
            ),
            Self::LockedSection => {
                format!("{} runs a Plan whole, as it was approved. Leave the section out", spelled("locked"))
            }
            Self::UnknownAnswer { name, known } => {
                let next_step = match known.is_empty() {
                    true => "The document has no `<Elicit>`, so leave it out".into(),
                    false => format!("The names are {}", known.join(", ")),
                };
                format!("{} {name}: no question has that name. {next_step}", spelled("answer"))
            }
        }
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(|name| format!("`{name}`")))
    }
}

/// Does work that waits for the disk on another thread, since the caller's may serve many tasks.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, TaskError> + Send + 'static,
) -> Result<T, TaskError> {
    tokio::task::spawn_blocking(work).await.map_err(|_| panicked("a worker"))?
}
