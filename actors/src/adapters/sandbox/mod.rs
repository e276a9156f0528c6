//! The sandbox of a run: what it allows, and its course from setting up to cleaning up.

mod caches;
mod compare;
mod copy;
mod credentials;
mod npmrc;
mod opening;
mod protected;
mod scratch;
mod surroundings;
mod survey;
mod view;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use tokio::task::spawn_blocking;
use xmd_runtime::base::{Failure, failed_teardown, panicked};

pub(crate) use self::copy::copy_tree;
pub(crate) use self::credentials::secret_values;
pub(crate) use self::opening::why_unavailable;
use self::protected::Protected;
use self::scratch::Scratch;
use self::view::OpenView;
use crate::sys::{Confined, Confinement, Entry, Environment, Policy};

pub(crate) use self::compare::Differences;

/// What a confined run may do. By default its commands write only in the project and in a private temporary directory,
/// have no network but a loopback of their own, and see none of the usual credentials.
///
/// ```
/// use xmd_actors::{Job, Sandbox};
///
/// let sandbox = Sandbox::new().allow_write("/var/cache/builds").allow_net(true);
/// let job = Job::run(".", "plan.md", "```sh exec\nmake test\n```\n").sandbox(sandbox).rehearse(true);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Sandbox {
    writable: Vec<PathBuf>,
    pub(crate) allows_net: bool,
    avoids_overlay: bool,
}

impl Sandbox {
    /// The default, which allows the least.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets commands write in this directory too, even in a rehearsal. A relative one starts from the project's.
    pub fn allow_write(mut self, directory: impl Into<PathBuf>) -> Self {
        self.writable.push(directory.into());
        self
    }

    /// Whether commands have the machine's network, and the document may use `<Fetch>` and `<Prompt>`.
    pub fn allow_net(self, allows_net: bool) -> Self {
        Self { allows_net, ..self }
    }

    /// Whether a rehearsal uses an overlay where it can, as it does by default. A copy takes longer to make, but in the
    /// overlay of a large project the system call that renames a directory fails.
    pub fn overlay(self, uses_overlay: bool) -> Self {
        Self { avoids_overlay: !uses_overlay, ..self }
    }

    /// What the writer of a Plan must know of it.
    pub(crate) fn describe(&self) -> String {
        let more: String = self.writable.iter().map(|directory| format!(", in {}", directory.display())).collect();
        let network = match self.allows_net {
            true => "",
            false => " They have no network, and neither `<Fetch>` nor `<Prompt>` can be used.",
        };
        format!(
            "The Plan runs in a sandbox. Its commands can write only in the working directory{more} and in $TMPDIR.\
             {network} Git's hooks and config, xmd.toml and .xmdignore cannot be changed."
        )
    }
}

/// A sandbox that has been set up for one run.
pub(crate) struct OpenSandbox {
    pub confinement: Arc<Confinement>,
    /// The variables that commands get.
    pub environment: Environment,
    /// Where this process reaches the files that commands have for the project.
    pub location: PathBuf,
    protected: Protected,
    /// The project's, in a rehearsal.
    view: Option<OpenView>,
    /// That of the repository's top, for a project below it.
    surroundings: Option<OpenView>,
    /// What a person should know of its end.
    pub notice: OnceLock<String>,
    has_lost_work: AtomicBool,
    scratch: Scratch,
}

impl OpenSandbox {
    /// The paths in the project, from there, that a component may not change beyond those that it knows by name.
    pub fn protected_paths(&self) -> Vec<PathBuf> {
        self.protected.paths_in(&self.confinement.policy.project)
    }

    /// The place of a process that works in `directory`, and may also write those `workplaces`.
    pub fn place(&self, directory: &Path, workplaces: Vec<PathBuf>, is_agent: bool) -> Confined {
        let entry = Entry { directory: self.confinement.path_inside(directory), workplaces, is_agent };
        Confined { confinement: self.confinement.clone(), entry }
    }

    /// Ends every process inside. For a rehearsal, in which components have `written` those paths, it gives what differs
    /// from the project. The second part is an error if a command did what no mount could prevent.
    pub async fn end(
        self: &Arc<Self>,
        written: Vec<String>,
    ) -> Result<(Option<Differences>, Result<(), Failure>), Failure> {
        let ended = self.confinement.end().await;
        let this = self.clone();
        blocking(move || {
            let project = &this.confinement.policy.project;
            let restored = this.protected.restore(project, &this.location);
            let around = this.surroundings.as_ref().map_or(Ok(None), |view| surroundings::judge(view, project));
            if let (Ok(Some(notice)), None) = (&around, &this.view) {
                this.notice.get_or_init(|| notice.clone());
            }
            this.has_lost_work.store(around.is_err(), Ordering::Relaxed);
            let kept = restored.and(around.map(drop));
            let differences =
                this.view.as_ref().map(|view| Differences::among(view.touched(), &written, project, &view.location));
            this.clean_up(ended)?;
            Ok((differences, kept))
        })
        .await
    }

    /// Takes these files of the project out of a rehearsal's view. No directory on the way to one may be a link.
    pub async fn remove_from_view(&self, files: &[PathBuf]) -> Result<io::Result<()>, Failure> {
        let files: Vec<_> = files.iter().map(|file| self.location.join(file)).collect();
        let remove = |file| match fs::remove_file(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        };
        blocking(move || Ok(files.into_iter().try_for_each(remove))).await
    }

    /// Whether commands are kept from reading this file of the project.
    pub fn hides(&self, file: &str) -> bool {
        let Policy { project, hidden_directories, hidden_files, stand_ins, logins, .. } = &self.confinement.policy;
        let file = project.join(file);
        let places = hidden_directories.iter().chain(hidden_files).chain(logins);
        let mut places = places.chain(stand_ins.iter().map(|(hidden, _)| hidden));
        // A project may itself lie in a hidden directory, and is then seen all the same.
        places.any(|place| file.starts_with(place) && !project.starts_with(place))
    }

    /// Whether commands changed files that were then thrown away, so that only a part of their work is in place.
    pub fn has_lost_work(&self) -> bool {
        self.has_lost_work.load(Ordering::Relaxed)
    }

    /// Ends every process inside a rehearsal's view, and removes the view without looking at what has changed in it.
    pub async fn discard(self: &Arc<Self>) -> Result<(), Failure> {
        let ended = self.confinement.end().await;
        let this = self.clone();
        blocking(move || this.clean_up(ended)).await
    }

    /// `ended` is how the end of its processes went. This blocks.
    fn clean_up(&self, ended: io::Result<()>) -> Result<(), Failure> {
        let cleaned = ended.and(self.scratch.remove());
        cleaned.map_err(|error| failed_teardown(format!("the sandbox could not be removed: {error}"), None))
    }

    pub fn is_overlay(&self) -> bool {
        self.view.as_ref().is_some_and(OpenView::is_overlay)
    }
}

async fn start(policy: Policy) -> Result<Confinement, Failure> {
    Confinement::start(policy).await.map_err(|why| unavailable(&why))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Failure> + Send + 'static) -> Result<T, Failure> {
    spawn_blocking(work).await.map_err(|_| panicked("the sandbox"))?
}

fn unavailable(why: &dyn std::fmt::Display) -> Failure {
    Failure::Sandbox(format!("the sandbox is not available, so nothing was run: {why}"))
}

/// The names in a directory, or none if it cannot be listed.
fn entries(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}
