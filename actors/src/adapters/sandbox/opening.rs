//! Sets a sandbox up.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs};

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use xmd_runtime::base::Failure;

use super::caches::{self, Cache};
use super::protected::Protected;
use super::scratch::Scratch;
use super::survey::{self, is_in, outermost};
use super::view::{self, OpenView};
use super::{OpenSandbox, Sandbox, blocking, credentials, npmrc, start, surroundings, unavailable};
use crate::adapters::places::empty_directory;
use crate::sys::{Confinement, Environment, Policy};

/// Each is a mount, which takes three of the 9,000 arguments that bubblewrap accepts.
const MOST_GUARDED_PATHS: usize = 2800;

/// What a sandbox needs to know of this machine.
struct Surveyed {
    policy: Policy,
    protected: Protected,
    caches: Vec<Cache>,
    top: Option<PathBuf>,
    /// The caches and the top, which get an overlay where that works.
    overlaid: Vec<PathBuf>,
    /// Those that a rehearsal needs a view of.
    git_directories: Vec<PathBuf>,
}

impl OpenSandbox {
    /// `project` is canonical. Whatever was made is removed if this fails, so it must be awaited to its end.
    pub async fn open(
        sandbox: Sandbox,
        project: PathBuf,
        rehearses: bool,
        cancel: CancellationToken,
    ) -> Result<Self, Failure> {
        let tries_overlay = Confinement::CAN_MOUNT && !sandbox.avoids_overlay;
        let surveying = cancel.clone();
        let (surveyed, scratch) = blocking(move || Surveyed::of(&sandbox, project, rehearses, &surveying)).await?;
        let Surveyed { policy, protected, caches, top, overlaid, git_directories } = surveyed;
        let starting = async {
            let (confinement, view) = match rehearses {
                true => {
                    let started = view::rehearse(policy, git_directories, overlaid, tries_overlay, &scratch, &cancel);
                    started.await.map(|(confinement, view)| (confinement, Some(view)))?
                }
                false => (start(view::with_overlays(policy, overlaid, &scratch).await?).await?, None),
            };
            let cancel = cancel.clone();
            blocking(move || Ok((environment(&confinement, &caches, &cancel), confinement, view))).await
        };
        let (environment, confinement, view) = match starting.await {
            Ok(started) => started,
            Err(failure) => {
                let _the_first_failure_says_more = spawn_blocking(move || scratch.remove()).await;
                return Err(failure);
            }
        };
        Ok(Self {
            environment,
            location: view.as_ref().map_or(&confinement.policy.project, |view| &view.location).clone(),
            protected,
            view,
            surroundings: top.and_then(|top| OpenView::of_layer(&confinement, &top)),
            notice: OnceLock::new(),
            has_lost_work: false.into(),
            confinement: Arc::new(confinement),
            scratch,
        })
    }
}

impl Surveyed {
    /// This blocks.
    fn of(
        sandbox: &Sandbox,
        project: PathBuf,
        rehearses: bool,
        cancel: &CancellationToken,
    ) -> Result<(Self, Scratch), Failure> {
        let mut writable = survey::writable(&project, &sandbox.writable)?;
        let protected = Protected::find(&project, &writable, cancel)?;
        let mut git_directories =
            Vec::from_iter(surroundings::git_directory(&project).filter(|it| !is_in(it, &writable)));
        if !rehearses {
            writable = outermost(writable.into_iter().chain(git_directories.drain(..)));
        }
        let open = [&writable[..], std::slice::from_ref(&project)].concat();
        let caches = Cache::all(&project);
        let top = surroundings::top(&project).filter(|top| !is_in(top, &writable));
        let mut overlaid = survey::cache_places(&caches, &open);
        overlaid.retain(|place| Some(place) != top.as_ref());
        overlaid.extend(top.clone());
        overlaid.retain(|_| Confinement::CAN_MOUNT);

        let layered = [&overlaid[..], &git_directories].concat();
        let scratch = Scratch::create(&[&open[..], &layered].concat()).map_err(|error| unavailable(&error))?;
        let mut policy = survey::policy(project, writable, &layered, &protected, &scratch);
        policy.allows_net = sandbox.allows_net;
        if policy.read_only.len() + policy.pinned.len() > MOST_GUARDED_PATHS {
            let _nothing_is_in_it = scratch.remove();
            return Err(unavailable(&format!(
                "{} holds more repositories and settings files than it can protect. Run in a subdirectory",
                policy.project.display()
            )));
        }
        if let Some(file) = npmrc::of_user().filter(|file| policy.hidden_files.contains(file))
            && fs::write(scratch.npmrc(), npmrc::without_credentials(&file)).is_ok()
        {
            policy.stand_ins.push((file, scratch.npmrc()));
        }
        Ok((Self { policy, protected, caches, top, overlaid, git_directories }, scratch))
    }
}

/// This blocks.
fn environment(confinement: &Confinement, caches: &[Cache], cancel: &CancellationToken) -> Environment {
    let mut environment = credentials::environment(confinement.policy.allows_net);
    caches::add_variables(&mut environment, caches, confinement, cancel);
    for (_, stand_in) in confinement.policy.stand_ins.iter().filter(|_| !Confinement::CAN_MOUNT) {
        environment.extend(npmrc::VARIABLES.map(|name| (name.into(), stand_in.into())));
    }
    // Where the view is at another path, an active virtual environment must be the view's.
    for name in ["PATH", "VIRTUAL_ENV"].into_iter().filter(|_| !Confinement::CAN_MOUNT) {
        if let Some(list) = environment.get_mut(OsStr::new(name))
            && let Ok(inside) = env::join_paths(env::split_paths(list).map(|path| confinement.path_inside(&path)))
        {
            *list = inside;
        }
    }
    environment
}

impl Sandbox {
    /// Fails if no run could have it. `project` is canonical.
    pub(crate) async fn require_possible(&self, project: &Path) -> Result<(), Failure> {
        if let Some(why) = why_unavailable().await? {
            return Err(unavailable(&why));
        }
        let (project, asked) = (project.to_owned(), self.writable.clone());
        blocking(move || survey::writable(&project, &asked).map(drop)).await
    }

    /// What [`OpenSandbox::protected_paths`] would give, with nothing set up.
    pub(crate) async fn protected_paths(
        self,
        project: PathBuf,
        cancel: CancellationToken,
    ) -> Result<Vec<PathBuf>, Failure> {
        self.require_possible(&project).await?;
        blocking(move || {
            let writable = survey::writable(&project, &self.writable)?;
            Ok(Protected::find(&project, &writable, &cancel)?.paths_in(&project))
        })
        .await
    }
}

/// Why this machine cannot confine a command, if it cannot. Only a success is remembered, since a user who has been
/// told why may mend that while an editor keeps xmd running.
pub(crate) async fn why_unavailable() -> Result<Option<String>, Failure> {
    static HAS_WORKED: Mutex<bool> = Mutex::const_new(false);
    let mut has_worked = HAS_WORKED.lock().await;
    if *has_worked {
        return Ok(None);
    }
    let why = why_trial_fails().await?;
    *has_worked = why.is_none();
    Ok(why)
}

/// No project has a part in the trial, so none can make it fail.
async fn why_trial_fails() -> Result<Option<String>, Failure> {
    let make = || empty_directory().and_then(|made| Ok((made.path().canonicalize()?, made)));
    let (path, _removed_on_drop) = blocking(move || make().map_err(|error| unavailable(&error))).await?;
    let policy = Policy { project: path.clone(), temporary: path.clone(), workplaces: path, ..Policy::default() };
    Ok(match Confinement::start(policy).await {
        Ok(confinement) => confinement.end().await.ok().and(None),
        Err(why) => Some(why.to_string()),
    })
}
