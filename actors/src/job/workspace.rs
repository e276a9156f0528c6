//! Where an invocation's effects happen. Every file that a run touches is reached from here, through [`Files`].

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;
use xmd_runtime::catalog::Vocabulary;
use xmd_runtime::protocol::Directory;

use super::search_path::SearchPath;
use super::{Project, RunLog};
use crate::adapters::disk::{Disk, Lanes, OtherDirectory, PrivateFiles, Sandboxed};
use crate::adapters::sandbox::OpenSandbox;
use crate::ports::{FileError, Files, TempDir};
use crate::sys::Confined;

pub struct Workspace {
    pub project: Project,
    directory: PathBuf,
    pub files: Arc<dyn Files>,
    pub has_provider: bool,
    /// Serves whatever a host's own provider leaves to the default.
    disk: Disk,
    temporary: Mutex<HashMap<PathBuf, Arc<dyn Files>>>,
    /// Loaded when first needed, and then the same for the whole invocation.
    pub vocabulary: OnceLock<Arc<Vocabulary>>,
    /// Told of every step, if the job has a report or a checkpoint.
    pub log: Option<Arc<RunLog>>,
    pub open_sandbox: Option<Arc<OpenSandbox>>,
    /// Whether the job has asked for a sandbox. It may then start no process outside one.
    is_sandboxed: bool,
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
        let disk = Disk::new(directory.clone(), project.privacy.clone(), lanes);
        let has_provider = provider.is_some();
        let files = provider.unwrap_or_else(|| Arc::new(disk.clone()));
        Ok(Self {
            project,
            directory,
            files,
            has_provider,
            disk,
            temporary: Mutex::default(),
            vocabulary: OnceLock::new(),
            log: None,
            open_sandbox: None,
            is_sandboxed: false,
        })
    }

    /// From now on, commands and files are those of the sandbox.
    pub fn enter(&mut self, sandbox: Arc<OpenSandbox>) {
        self.restrict(Sandboxed {
            location: sandbox.location.clone(),
            protected: sandbox.protected_paths(),
            temporary: sandbox.confinement.policy.workplaces.clone(),
        });
        self.open_sandbox = Some(sandbox);
    }

    /// All that a sandbox does for a job with no process: components cannot change these paths.
    pub fn protect(&mut self, protected: Vec<PathBuf>) {
        self.restrict(Sandboxed { location: self.directory.clone(), protected, temporary: env::temp_dir() });
    }

    fn restrict(&mut self, sandboxed: Sandboxed) {
        self.disk = self.disk.in_sandbox(sandboxed);
        if !self.has_provider {
            self.files = Arc::new(self.disk.clone());
        }
        self.is_sandboxed = true;
    }

    /// Whether the files are where commands find them: on the disk, and not in a rehearsal's view.
    pub fn is_on_disk(&self) -> bool {
        !self.has_provider && self.location(&None) == self.directory
    }

    /// A workspace for the throwaway view of `directory` that `sandbox` holds.
    pub fn view(&self, directory: &Directory, sandbox: Arc<OpenSandbox>) -> Self {
        let directory = self.path(directory).to_owned();
        let disk = self.disk.at(directory.clone());
        let mut view = Self {
            project: self.project.clone(),
            directory,
            files: self.files.clone(),
            has_provider: false,
            disk,
            temporary: Mutex::default(),
            vocabulary: OnceLock::new(),
            log: None,
            open_sandbox: None,
            is_sandboxed: false,
        };
        view.enter(sandbox);
        view
    }

    /// In a sandbox, the place of a process that works in `directory`.
    pub fn confined(&self, directory: &Directory, is_agent: bool) -> Result<Option<Confined>, &'static str> {
        let workplaces = || self.temporary().keys().cloned().collect();
        match &self.open_sandbox {
            Some(sandbox) => Ok(Some(sandbox.place(self.path(directory), workplaces(), is_agent))),
            None if self.is_sandboxed => Err("no sandbox was set up for it, because the check had found no process"),
            None => Ok(None),
        }
    }

    /// Where this process finds the files that commands have at [`path`](Self::path).
    pub fn location<'a>(&'a self, directory: &'a Directory) -> &'a Path {
        match (directory, &self.open_sandbox) {
            (None, Some(sandbox)) => &sandbox.location,
            _ => self.path(directory),
        }
    }

    /// What is hidden from agents that work in `directory`.
    pub fn private_files(&self, directory: &Directory) -> PrivateFiles {
        PrivateFiles::new(self.location(directory), self.project.privacy.clone())
    }

    /// The directories beside it that requests may read. This blocks.
    pub fn other_directories(&self) -> Vec<OtherDirectory> {
        if self.has_provider { Vec::new() } else { self.project.privacy.other_directories(&self.directory) }
    }

    pub fn files_in(&self, directory: &Directory) -> Result<Arc<dyn Files>, FileError> {
        let Some(directory) = directory else { return Ok(self.files.clone()) };
        let gone = || FileError::Broken("a <TempDir> was used after it had been removed".into());
        self.temporary().get(&**directory).cloned().ok_or_else(gone)
    }

    pub fn path<'a>(&'a self, directory: &'a Directory) -> &'a Path {
        directory.as_deref().unwrap_or(&self.directory)
    }

    /// Does slow work on what was read, in turn with the host's long file calls. The work must watch `cancel`.
    pub async fn long_call<T: Send + 'static>(
        &self,
        cancel: &CancellationToken,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, FileError> {
        self.disk.long_call(cancel, work).await
    }

    pub async fn make_temp_dir(&self) -> Result<Box<dyn TempDir>, FileError> {
        let directory = match self.files.temp_dir().await {
            Some(made) => made?,
            None => self.disk.make_temp_dir().await?,
        };
        self.temporary().insert(directory.path().into(), directory.files());
        Ok(directory)
    }

    pub async fn remove_temp_dir(&self, directory: Box<dyn TempDir>) -> Result<(), String> {
        self.temporary().remove(Path::new(directory.path()));
        directory.remove().await.map_err(|error| error.to_string())
    }

    /// This blocks, and so does the library.
    pub fn library(&self) -> SearchPath {
        SearchPath::new(
            self.files.components().unwrap_or_else(|| self.disk.component_files()),
            &self.project.search_path,
        )
    }

    /// This blocks the first time.
    pub fn load_vocabulary(&self) -> Arc<Vocabulary> {
        self.vocabulary.get_or_init(|| Arc::new(Vocabulary::load(&self.library()))).clone()
    }

    fn temporary(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<dyn Files>>> {
        self.temporary.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
