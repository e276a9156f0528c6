//! Starts an agent as its recipe says, and owns all that must be cleaned up afterwards.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::{env, mem};

use serde_json::{Map, Value};
use tempfile::TempDir;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;

use super::child::Child;
use super::isolation::Checkout;
use super::recipe::Recipe;
use super::routing::bypass_proxy_locally;
use super::setup::{Setup, as_text};
use crate::adapters::agents::{Options, WRITER_SYSTEM_PROMPT};
use crate::ports::{AgentError, Role};
use crate::sys::watchdog::Watch;
use crate::sys::{Confined, Environment, Hiding, Launch, Wrapper, launch};

const WRAPPER: &str = "wrapper";

pub(super) struct AgentProcess {
    pub recipe: Arc<Recipe>,
    pub role: Role,
    options: Options,
    /// The agent, or a probe before it. Declared before `prepared`, so that a drop kills first and removes second.
    child: Option<Child>,
    prepared: Arc<OnceLock<Prepared>>,
    /// File work goes on after a turn is dropped, so cleaning up waits for it.
    file_work: TaskTracker,
    confinement: Option<Wrapper>,
}

/// Where and as what an agent runs.
struct Prepared {
    /// Holds `files`, and a Plan writer's `directory`.
    scratch: TempDir,
    _watch: Watch,
    files: String,
    directory: PathBuf,
    program: Vec<String>,
    environment: Environment,
    /// What a Plan writer is kept from seeing.
    hiding: Option<Hiding>,
    /// Makes a worker ignore the settings of a project that is not trusted.
    distrust: Option<Setup>,
}

impl AgentProcess {
    pub fn new(recipe: Arc<Recipe>, options: Options, role: Role) -> Self {
        Self {
            recipe,
            role,
            options,
            child: None,
            prepared: Arc::default(),
            file_work: TaskTracker::new(),
            confinement: None,
        }
    }

    /// Starts the agent, and gives its working directory and its settings.
    pub async fn start(&mut self) -> Result<(PathBuf, Setup), AgentError> {
        let (recipe, role, slot) = (Arc::clone(&self.recipe), self.role.clone(), Arc::clone(&self.prepared));
        let options = self.options.clone();
        self.on_disk(move || Prepared::prepare(&recipe, &role, &options).map(|prepared| drop(slot.set(prepared))))
            .await?;
        let (recipe, slot) = (Arc::clone(&self.recipe), Arc::clone(&self.prepared));
        let prepared = slot.get().ok_or_else(closed)?;
        self.confinement = confinement(&self.role, prepared).await?;

        let mut setup = self.setup(prepared);
        if matches!(self.role, Role::PlanWriter { .. }) {
            for probe in &recipe.probes {
                let failed = |problem| {
                    recipe.cannot_disarm(&format!("`{} {}` {problem}", recipe.program, probe.arguments.join(" ")))
                };
                let output = self.spawn(prepared, &probe.arguments, &probe.environment)?.output().await;
                probe.apply(&output.map_err(failed)?, &mut setup).map_err(failed)?;
            }
        }
        if let Some(wrapper) = &setup.wrapper {
            setup.files.insert(WRAPPER.to_owned(), wrapper.script(&prepared.program, &setup).into());
            setup.environment.insert(wrapper.variable.clone(), format!("{}/{WRAPPER}", prepared.files).into());
        }
        let (directory, files) = (PathBuf::from(&prepared.files), mem::take(&mut setup.files));
        self.on_disk(move || files.iter().try_for_each(|(name, value)| write(&directory.join(name), &as_text(value))))
            .await?;
        self.spawn(prepared, &setup.arguments, &setup.environment)?;
        Ok((prepared.directory.clone(), setup))
    }

    pub fn child(&mut self) -> Result<&mut Child, AgentError> {
        self.child.as_mut().ok_or_else(closed)
    }

    pub async fn clean_up(&mut self) -> Result<(), AgentError> {
        let failed = |what, error| AgentError::Failed(format!("{what} of {} failed: {error}", self.recipe.name));
        let ended = match &mut self.child {
            Some(child) => child.end().await.map(drop),
            None => Ok(()),
        };
        self.file_work.close();
        self.file_work.wait().await;
        let removed = match Arc::into_inner(mem::take(&mut self.prepared)).and_then(|slot| slot.into_inner()) {
            Some(prepared) => spawn_blocking(|| prepared.remove()).await.unwrap_or_else(|panic| Err(panic.into())),
            None => Ok(()),
        };
        ended.map_err(|error| failed("ending the processes", error))?;
        removed.map_err(|error| failed("removing the temporary directory", error))
    }

    fn setup(&self, prepared: &Prepared) -> Setup {
        let (recipe, mut setup) = (&self.recipe, Setup::default());
        let blanks = [("{files}", prepared.files.as_str()), ("{system}", WRITER_SYSTEM_PROMPT)];
        setup.add(&recipe.always, &blanks);
        setup.add(if matches!(self.role, Role::PlanWriter { .. }) { &recipe.writer } else { &recipe.worker }, &blanks);
        prepared.distrust.iter().for_each(|layer| setup.add(layer, &blanks));
        let options =
            [("{model}", &recipe.model, &self.options.model), ("{base_url}", &recipe.base_url, &self.options.base_url)];
        for (placeholder, layer, value) in options {
            if let (Some(layer), Some(value)) = (layer, value) {
                setup.add(layer, &[(placeholder, value)]);
            }
        }
        setup
    }

    fn spawn(
        &mut self,
        prepared: &Prepared,
        arguments: &[String],
        variables: &Map<String, Value>,
    ) -> Result<&mut Child, AgentError> {
        let variables: Vec<_> = variables.iter().map(|(name, value)| (name.clone(), as_text(value))).collect();
        let started = launch(Launch {
            program: &prepared.program[0],
            arguments: &[&prepared.program[1..], arguments].concat(),
            directory: &prepared.directory,
            environment: Some(&prepared.environment),
            variables: &variables,
            wrapper: self.confinement.as_ref(),
            stdin: Stdio::piped(),
            stdout: Stdio::piped(),
        });
        let child = started.and_then(Child::new).map_err(|error| {
            let name = &self.recipe.name;
            AgentError::Unavailable(format!("{name} could not be started: {error}. Check that it runs by itself"))
        })?;
        Ok(self.child.insert(child))
    }

    async fn on_disk(&self, work: impl FnOnce() -> Result<(), AgentError> + Send + 'static) -> Result<(), AgentError> {
        self.file_work.spawn_blocking(work).await.map_err(|panic| no_scratch(panic.into()))?
    }
}

impl Prepared {
    fn prepare(recipe: &Recipe, role: &Role, options: &Options) -> Result<Self, AgentError> {
        let (Role::PlanWriter { checkout: project } | Role::Worker { directory: project, .. }) = role;
        let checkout = Checkout::around(project);
        let private = fs::Permissions::from_mode(0o700);
        let parent = match role {
            Role::Worker { confined: Some(confined), .. } => confined.confinement.policy.workplaces.clone(),
            _ => checkout.temporary_directory(),
        };
        let scratch = tempfile::Builder::new().prefix("xmd-").permissions(private).tempdir_in(parent);
        let scratch = scratch.map_err(no_scratch)?;
        let watch = Watch::directory(scratch.path());
        let subdirectory = |name| {
            let path = scratch.path().join(name);
            fs::create_dir(&path).map(|()| path).map_err(no_scratch)
        };
        let files = text(subdirectory("files")?)?;
        let mut environment = env::vars_os().collect();
        let (directory, distrust) = match role {
            Role::PlanWriter { .. } => {
                recipe.dotenv.iter().for_each(|file| file.add_variables(scratch.path(), &mut environment));
                checkout.hide_from(&mut environment, which::which("node").ok().as_deref());
                (subdirectory("plan")?, None)
            }
            Role::Worker { confined: Some(Confined { entry, .. }), .. } => {
                (entry.directory.clone(), distrust(recipe, &entry.directory)?)
            }
            Role::Worker { directory, .. } => {
                (std::path::absolute(directory).unwrap_or_else(|_| directory.clone()), distrust(recipe, directory)?)
            }
        };
        if let (Some(sign_in), Some(_)) = (&recipe.sign_in, &options.base_url) {
            sign_in.require_base_url_to_hold(&recipe.name, &directory)?;
        }
        bypass_proxy_locally(&mut environment, options.base_url.as_deref());
        let mut program = if let Some(program) = recipe.installed() {
            [vec![text(program)?], recipe.own_arguments.clone()].concat()
        } else {
            let npx = text(recipe.npx().ok_or_else(|| recipe.not_found())?)?;
            // Ends npm's search for a project, whose settings it would obey, above a Plan writer's directory.
            write(&scratch.path().join("package.json"), "{}")?;
            let packages = recipe.packages().iter().map(|package| format!("--package={package}")).collect();
            [vec![npx, "--yes".into(), "--prefer-offline".into()], packages, vec!["--".into(), recipe.program.clone()]]
                .concat()
        };
        let hiding = matches!(role, Role::PlanWriter { .. }).then(|| {
            program.iter_mut().for_each(|word| checkout.straighten(word));
            let command: Vec<_> = program.iter().map(PathBuf::from).chain(which::which("node")).collect();
            checkout.hiding(&command, &environment, scratch.path())
        });
        Ok(Self { scratch, _watch: watch, files, directory, program, environment, hiding, distrust })
    }

    fn remove(self) -> io::Result<()> {
        self.scratch.close().or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}

/// A worker in a sandbox is confined or does not start. The checkout is hidden from a Plan writer where that can be done.
async fn confinement(role: &Role, prepared: &Prepared) -> Result<Option<Wrapper>, AgentError> {
    match (role.clone(), prepared.hiding.clone()) {
        (Role::Worker { confined: Some(mut confined), .. }, _) => {
            confined.entry.workplaces.push(prepared.scratch.path().to_owned());
            confined.wrapper().map(Some).map_err(|error| AgentError::Unavailable(error.to_string()))
        }
        (_, Some(hiding)) => Ok(hiding.wrapper().await.ok()),
        (_, None) => Ok(None),
    }
}

fn distrust(recipe: &Recipe, directory: &Path) -> Result<Option<Setup>, AgentError> {
    let Some(settings) = &recipe.project_settings else { return Ok(None) };
    let ignoring = |found: PathBuf| settings.ignore.clone().ok_or_else(|| recipe.cannot_ignore(&found));
    settings.untrusted(directory).map(ignoring).transpose()
}

fn write(path: &Path, content: &str) -> Result<(), AgentError> {
    let file = OpenOptions::new().write(true).create_new(true).mode(0o700).open(path);
    file.and_then(|mut file| file.write_all(content.as_bytes())).map_err(no_scratch)
}

fn text(path: PathBuf) -> Result<String, AgentError> {
    let not_text = |path| AgentError::Unavailable(format!("the path {path:?} is not UTF-8. Rename it"));
    path.into_os_string().into_string().map_err(not_text)
}

fn no_scratch(error: io::Error) -> AgentError {
    AgentError::Unavailable(format!("the agent's temporary directory cannot be written: {error}. Check TMPDIR"))
}

fn closed() -> AgentError {
    AgentError::Failed("the conversation is closed".to_owned())
}
