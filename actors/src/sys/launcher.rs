//! The one place where a process is started, be it a command, a daemon or an agent.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

use super::ProcessGroup;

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
    ProcessGroup::led_by(command.process_group(0).spawn()?)
}
