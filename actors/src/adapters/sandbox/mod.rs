//! The sandbox of a run: what it allows, and its course from setting up to cleaning up.

mod compare;
mod copy;
mod credentials;
mod protected;
mod scratch;
mod survey;

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::{Failure, failed_teardown, panicked};

use self::copy::Manifest;
pub(crate) use self::credentials::secret_values;
use self::protected::Protected;
use self::scratch::Scratch;
use crate::sys::{Confined, Confinement, Entry, Environment, Policy, View};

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

    /// Whether a rehearsal uses an overlay where it can, as it does by default. A copy takes longer to make, but in an
    /// overlay the system call that renames a directory of the project fails.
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
    /// What a copy held when it was made.
    manifest: Manifest,
    /// An overlay has no path out here, and lasts only while it is held open.
    _overlay: Option<File>,
    scratch: Scratch,
}

impl OpenSandbox {
    /// `project` is canonical. Whatever was made is removed if this fails, so it must be awaited to its end.
    pub async fn open(
        sandbox: Sandbox,
        project: PathBuf,
        rehearses: bool,
        cancel: CancellationToken,
    ) -> Result<Self, Failure> {
        let (tries_overlay, allows_net) = (Confinement::MAY_OVERLAY && !sandbox.avoids_overlay, sandbox.allows_net);
        let surveying = cancel.clone();
        let (scratch, protected, policy) = blocking(move || {
            let writable = survey::writable(&project, &sandbox.writable)?;
            let protected = Protected::find(&project, &writable, &surveying)?;
            let scratch = Scratch::create(&project, &writable, rehearses).map_err(|error| unavailable(&error))?;
            let policy = survey::policy(project, writable, &protected, &scratch);
            Ok((scratch, protected, Policy { allows_net, ..policy }))
        })
        .await?;
        let started = match rehearses {
            true => start_rehearsal(policy, &scratch, tries_overlay, cancel).await,
            false => start(policy).await.map(|confinement| (confinement, None, Manifest::default())),
        };
        let (confinement, overlay, manifest) = match started {
            Ok(started) => started,
            Err(failure) => {
                let _the_first_failure_says_more = spawn_blocking(move || scratch.remove()).await;
                return Err(failure);
            }
        };
        let location = match &overlay {
            Some(overlay) => format!("/proc/{}/fd/{}", std::process::id(), overlay.as_raw_fd()).into(),
            None => confinement.view_from_outside(),
        };
        let (confinement, environment) = (Arc::new(confinement), credentials::environment(allows_net));
        Ok(Self { confinement, environment, location, protected, manifest, _overlay: overlay, scratch })
    }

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
            let Policy { project, view, .. } = &this.confinement.policy;
            let kept = this.protected.restore(project, &this.location);
            let touched = match view {
                View::Project => None,
                View::Copy(copy) => Some(this.manifest.touched_in(copy)),
                View::Overlay { upper, .. } => Some(compare::touched_in_overlay(project, &this.location, upper)),
            };
            let differences = touched.map(|touched| Differences::among(touched, &written, project, &this.location));
            let cleaned = ended.and(this.scratch.remove());
            cleaned.map_err(|error| failed_teardown(format!("the sandbox could not be removed: {error}"), None))?;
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

    /// Ends every process inside a rehearsal's view, and removes the view without looking at what has changed in it.
    pub async fn discard(self: &Arc<Self>) -> Result<(), Failure> {
        let ended = self.confinement.end().await;
        let this = self.clone();
        let cleaned = blocking(move || Ok(ended.and(this.scratch.remove()))).await?;
        cleaned.map_err(|error| failed_teardown(format!("the sandbox could not be removed: {error}"), None))
    }

    pub fn is_overlay(&self) -> bool {
        matches!(self.confinement.policy.view, View::Overlay { .. })
    }
}

async fn start(policy: Policy) -> Result<Confinement, Failure> {
    Confinement::start(policy).await.map_err(|why| unavailable(&why))
}

async fn start_rehearsal(
    policy: Policy,
    scratch: &Scratch,
    tries_overlay: bool,
    cancel: CancellationToken,
) -> Result<(Confinement, Option<File>, Manifest), Failure> {
    if tries_overlay && let Some((confinement, overlay)) = start_on_overlay(policy.clone(), scratch).await {
        return Ok((confinement, Some(overlay), Manifest::default()));
    }
    // Whether there can be a sandbox at all is known before the time is spent on a copy.
    let _nothing_ran_in_it = start(policy.clone()).await?.end().await;
    let (project, copy) = (policy.project.clone(), scratch.copy());
    let manifest = blocking(move || copy::copy_tree(&project, &copy, &cancel)).await?;
    Ok((start(Policy { view: View::Copy(scratch.copy()), ..policy }).await?, None, manifest))
}

/// An older bubblewrap or kernel has no overlays, and not every file system can be a part of one.
async fn start_on_overlay(policy: Policy, scratch: &Scratch) -> Option<(Confinement, File)> {
    let (project, upper, work) = (policy.project.clone(), scratch.upper(), scratch.work());
    let prepare = move || -> io::Result<View> {
        fs::create_dir(&upper).and(fs::create_dir(&work))?;
        // The top of the overlay has this one's mode.
        fs::set_permissions(&upper, fs::metadata(project)?.permissions())?;
        Ok(View::Overlay { upper, work })
    };
    let view = spawn_blocking(prepare).await.ok()?.ok()?;
    let confinement = Confinement::start(Policy { view, ..policy }).await.ok()?;
    let overlay = File::open(confinement.view_from_outside()).ok()?;
    Some((confinement, overlay))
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
