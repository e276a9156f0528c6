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
use tokio::process::Command;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;

use super::child::Child;
use super::recipe::Recipe;
use super::seclusion::{Checkout, Environment};
use super::setup::{Setup, as_text};
use crate::agents::{AgentError, Options, Role, WRITER_SYSTEM_PROMPT};

const WRAPPER: &str = "wrapper";

pub(super) struct Launcher {
    pub recipe: Arc<Recipe>,
    pub role: Role,
    options: Options,
    /// The agent, or a probe before it. Declared before `site`, so that a drop kills first and removes second.
    child: Option<Child>,
    site: Arc<OnceLock<Site>>,
    /// File work goes on after a turn is dropped, so cleaning up waits for it.
    file_work: TaskTracker,
}

/// Where and as what an agent runs.
struct Site {
    /// Holds `files`, and a Plan writer's `directory`.
    scratch: TempDir,
    files: String,
    directory: PathBuf,
    program: Vec<String>,
    environment: Environment,
}

impl Launcher {
    pub fn new(recipe: Arc<Recipe>, options: Options, role: Role) -> Self {
        Self { recipe, role, options, child: None, site: Arc::default(), file_work: TaskTracker::new() }
    }

    /// Starts the agent, and gives its working directory and its settings.
    pub async fn start(&mut self) -> Result<(PathBuf, Setup), AgentError> {
        let (recipe, role, slot) = (Arc::clone(&self.recipe), self.role.clone(), Arc::clone(&self.site));
        self.on_disk(move || Site::prepare(&recipe, &role).map(|site| drop(slot.set(site)))).await?;
        let (recipe, slot) = (Arc::clone(&self.recipe), Arc::clone(&self.site));
        let site = slot.get().ok_or_else(closed)?;

        let mut setup = self.setup(site);
        if matches!(self.role, Role::PlanWriter { .. }) {
            for probe in &recipe.probes {
                let failed = |problem| {
                    recipe.cannot_disarm(&format!("`{} {}` {problem}", recipe.program, probe.arguments.join(" ")))
                };
                let output = self.spawn(site, &probe.arguments, &probe.environment)?.output().await;
                probe.apply(&output.map_err(failed)?, &mut setup).map_err(failed)?;
            }
        }
        if let Some(wrapper) = &setup.wrapper {
            setup.files.insert(WRAPPER.to_owned(), wrapper.script(&site.program, &setup).into());
            setup.environment.insert(wrapper.variable.clone(), format!("{}/{WRAPPER}", site.files).into());
        }
        let (directory, files) = (PathBuf::from(&site.files), mem::take(&mut setup.files));
        self.on_disk(move || files.iter().try_for_each(|(name, value)| write(&directory.join(name), &as_text(value))))
            .await?;
        self.spawn(site, &setup.arguments, &setup.environment)?;
        Ok((site.directory.clone(), setup))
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
        let removed = match Arc::into_inner(mem::take(&mut self.site)).and_then(|slot| slot.into_inner()) {
            Some(site) => spawn_blocking(|| site.remove()).await.unwrap_or_else(|panic| Err(panic.into())),
            None => Ok(()),
        };
        ended.map_err(|error| failed("ending the processes", error))?;
        removed.map_err(|error| failed("removing the temporary directory", error))
    }

    fn setup(&self, site: &Site) -> Setup {
        let (recipe, mut setup) = (&self.recipe, Setup::default());
        let blanks = [("{files}", site.files.as_str()), ("{system}", WRITER_SYSTEM_PROMPT)];
        setup.add(&recipe.always, &blanks);
        setup.add(if matches!(self.role, Role::PlanWriter { .. }) { &recipe.writer } else { &recipe.worker }, &blanks);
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
        site: &Site,
        arguments: &[String],
        variables: &Map<String, Value>,
    ) -> Result<&mut Child, AgentError> {
        let mut command = Command::new(&site.program[0]);
        command.args(&site.program[1..]).args(arguments).current_dir(&site.directory);
        command.env_clear().envs(&site.environment).env("PWD", &site.directory);
        command.envs(variables.iter().map(|(name, value)| (name, as_text(value))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = Child::spawn(&mut command).map_err(|error| {
            let name = &self.recipe.name;
            AgentError::Unavailable(format!("{name} could not be started: {error}. Check that it runs by itself"))
        })?;
        Ok(self.child.insert(child))
    }

    async fn on_disk(&self, work: impl FnOnce() -> Result<(), AgentError> + Send + 'static) -> Result<(), AgentError> {
        self.file_work.spawn_blocking(work).await.map_err(|panic| no_scratch(panic.into()))?
    }
}

impl Site {
    fn prepare(recipe: &Recipe, role: &Role) -> Result<Self, AgentError> {
        let (Role::PlanWriter { checkout: project } | Role::Worker { directory: project, .. }) = role;
        let checkout = Checkout::around(project);
        let private = fs::Permissions::from_mode(0o700);
        let scratch =
            tempfile::Builder::new().prefix("xmd-").permissions(private).tempdir_in(checkout.temporary_directory());
        let scratch = scratch.map_err(no_scratch)?;
        let subdirectory = |name| {
            let path = scratch.path().join(name);
            fs::create_dir(&path).map(|()| path).map_err(no_scratch)
        };
        let files = text(subdirectory("files")?)?;
        let mut environment = env::vars_os().collect();
        let directory = match role {
            Role::PlanWriter { .. } => {
                checkout.hide_from(&mut environment, which::which("node").ok().as_deref());
                subdirectory("plan")?
            }
            Role::Worker { directory, .. } => std::path::absolute(directory).unwrap_or_else(|_| directory.clone()),
        };
        let program = if let Some(program) = recipe.installed() {
            [vec![text(program)?], recipe.own_arguments.clone()].concat()
        } else {
            let npx = text(recipe.npx().ok_or_else(|| recipe.not_found())?)?;
            // Ends npm's search for a project, whose settings it would obey, above a Plan writer's directory.
            write(&scratch.path().join("package.json"), "{}")?;
            let packages = recipe.packages().iter().map(|package| format!("--package={package}")).collect();
            [vec![npx, "--yes".into(), "--prefer-offline".into()], packages, vec!["--".into(), recipe.program.clone()]]
                .concat()
        };
        Ok(Self { scratch, files, directory, program, environment })
    }

    fn remove(self) -> io::Result<()> {
        self.scratch.close().or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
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
