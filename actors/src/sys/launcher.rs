//! The one place where a process is started, be it a command, a daemon or an agent.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, io};

use tokio::process::Command;

use super::family::new_mark;
use super::watchdog::{self, Watch};
use super::{ProcessGroup, descriptors};

const LOADER_VARIABLES: &[&str] = &["LD_", "DYLD_", "GCONV_PATH"];

pub type Environment = BTreeMap<OsString, OsString>;

/// A process to start. Its standard error is always piped.
pub struct Launch<'a> {
    pub program: &'a str,
    pub arguments: &'a [String],
    pub directory: &'a Path,
    /// Takes the place of xmd's own environment.
    pub environment: Option<&'a Environment>,
    /// Added to the environment, whichever that is.
    pub variables: &'a [(String, String)],
    pub wrapper: Option<&'a Wrapper>,
    pub stdin: Stdio,
    pub stdout: Stdio,
}

impl Launch<'_> {
    fn finds_program(&self) -> bool {
        let added = self.variables.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.into());
        let inherited =
            || self.environment.map_or_else(|| env::var_os("PATH"), |it| it.get(OsStr::new("PATH")).cloned());
        which::which_in(self.program, added.or_else(inherited), self.directory).is_ok()
    }
}

/// A program that confines the one whose command line follows its own.
pub struct Wrapper {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    /// How many processes of its own stay, each the parent of the next, until the confined one has ended.
    pub layers: usize,
}

/// Starts it as the leader of a new process group.
pub fn launch(launch: Launch<'_>) -> io::Result<ProcessGroup> {
    spawn(launch, true)
}

/// The same for a program that usually ends sooner than the watchdog would start, and that ends by itself when nobody
/// reads its output. If it takes longer, the caller must call [`watchdog::start`].
pub fn launch_brief(launch: Launch<'_>) -> io::Result<ProcessGroup> {
    spawn(launch, false)
}

fn spawn(launch: Launch<'_>, starts_watchdog: bool) -> io::Result<ProcessGroup> {
    let mut command = match (launch.wrapper, launch.environment) {
        (Some(wrapper), Some(environment)) => wrapped(wrapper, launch.program, environment.clone())?,
        (Some(wrapper), None) => wrapped(wrapper, launch.program, env::vars_os().collect())?,
        (None, environment) => {
            let mut command = command_for(launch.program.as_ref(), || launch.finds_program());
            if let Some(environment) = environment {
                command.env_clear().envs(environment);
            }
            command
        }
    };
    command.args(launch.arguments).current_dir(launch.directory);
    command.env("PWD", launch.directory).envs(launch.variables.iter().cloned());
    command.stdin(launch.stdin).stdout(launch.stdout).stderr(Stdio::piped());
    let mark = new_mark();
    // Watched before it exists, so that there is no moment at which it could be left behind.
    let watch = Watch::marked(&mark);
    if starts_watchdog {
        watchdog::start();
    }
    let leader = command.env(&mark, "1").process_group(0).spawn()?;
    ProcessGroup::led_by(leader, mark, watch, launch.wrapper.map_or(0, |wrapper| wrapper.layers))
}

fn wrapped(wrapper: &Wrapper, program: &str, mut environment: Environment) -> io::Result<Command> {
    // The wrapper would report a missing program as a status, like any other.
    which::which_in(program, environment.get(OsStr::new("PATH")), "/").map_err(|_| io::ErrorKind::NotFound)?;
    let mut command = command_for(wrapper.program.as_ref(), || wrapper.program.exists());
    command.args(&wrapper.arguments);
    // The wrapper is not confined yet, so it must load no library from where a confined process may have put one.
    let loads_code = |name: &OsString| LOADER_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start));
    let held_back: Vec<_> = environment.extract_if(.., |name, _| loads_code(name)).collect();
    if !held_back.is_empty() {
        command
            .arg("/usr/bin/env")
            .args(held_back.into_iter().map(|(name, value)| [name, value].join(OsStr::new("="))));
    }
    command.arg(program).env_clear().envs(environment).envs(wrapper.variables.iter().cloned());
    Ok(command)
}

/// `exists` is asked only if a shell must come first, which would report a missing program as a status like any other.
fn command_for(program: &OsStr, exists: impl FnOnce() -> bool) -> Command {
    let Some((shell, arguments)) = descriptors::restoring().filter(|_| exists()) else { return Command::new(program) };
    let mut command = Command::new(shell);
    command.args(arguments).arg(program);
    command
}
