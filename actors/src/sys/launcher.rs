//! The one place where a process is started, be it a command, a daemon or an agent.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::{env, io};

use tokio::process::Command;

use super::ProcessGroup;
use super::family::new_mark;
use super::watchdog::{self, Watch};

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
    pub stdin: Stdio,
    pub stdout: Stdio,
}

/// Starts it as the leader of a new process group.
pub fn launch(launch: Launch<'_>) -> io::Result<ProcessGroup> {
    let mut command = Command::new(launch.program);
    command.args(launch.arguments).current_dir(launch.directory);
    if let Some(environment) = launch.environment {
        command.env_clear().envs(environment);
    }
    command.env("PWD", launch.directory).envs(launch.variables.iter().cloned());
    command.stdin(launch.stdin).stdout(launch.stdout).stderr(Stdio::piped());
    let mark = new_mark();
    // Watched before it exists, so that there is no moment at which it could be left behind.
    let watch = Watch::marked(&mark);
    watchdog::start();
    ProcessGroup::led_by(command.env(&mark, "1").process_group(0).spawn()?, mark, watch)
}

/// A standard program that xmd runs for its own ends. It gets none of the user's variables or keys.
pub(super) fn system_tool(program: &str) -> std::process::Command {
    let mut path = OsString::from("/usr/bin:/bin");
    path.extend(env::var_os("PATH").iter().flat_map(|rest| [":".as_ref(), rest.as_os_str()]));
    let mut command = std::process::Command::new(program);
    command.env_clear().env("PATH", path);
    command
}
